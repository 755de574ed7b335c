"""A VMAlertmanager's web, gossip and tracing sections."""

from __future__ import annotations

import re

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    TEXT,
    TEXT_MAP,
    TEXTS,
    Converter,
    Table,
    checked,
    map_of,
    object_of,
    one_of,
    rows,
    then,
)
from ..core.fields import needing
from ..core.references import SECRET_AS_FILE
from ..languages.durations_and_sizes import alertmanager_duration_fault


def _tls(items: str, table: Table) -> Converter:
    files: Table = {}
    for item in items.split():
        files.update({**rows(f"{item}_file"), **rows(f"{item}_secret_ref>{item}_file", SECRET_AS_FILE)})
    return object_of({**files, **table}, unless={f"{item}_file": f"{item}_secret_ref" for item in items.split()})


def _fraction_fault(text: str) -> str | None:
    is_number = re.fullmatch(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
    return None if is_number and float(text) <= 1 else "must be a number from 0 to 1, in quotes."


def _as_number(text: str, scope: object) -> float | None:
    return None if _fraction_fault(text) else float(text)


def _as_header(value: str, scope: object) -> Manifest:
    return {"values": [value]}


_CLIENT_TLS = _tls("ca cert key", {**rows("server_name"), **rows("insecure_skip_verify", FLAG)})
_SERVER_TLS = _tls(
    "client_ca cert key",
    {
        **rows("client_auth_type", one_of("NoClientCert RequireAndVerifyClientCert")),
        **rows("min_version max_version", one_of("TLS10 TLS11 TLS12 TLS13")),
        **rows("cipher_suites curve_preferences", TEXTS),
        **rows("prefer_server_cipher_suites", FLAG),
    },
)
_WEB: Table = {
    **rows("tls_server_config", _SERVER_TLS),
    **rows("http_server_config", object_of({**rows("http2", FLAG), **rows("headers", TEXT_MAP)})),
    **rows("basic_auth_users", TEXT_MAP),
}
_TRACING: Table = {
    **rows("endpoint", FILLED),
    **rows("client_type", one_of("http grpc")),
    **rows("insecure", FLAG),
    **rows("timeout", checked(alertmanager_duration_fault)),
    **rows("compression"),
    **rows("sampling_fraction*", then(checked(_fraction_fault), _as_number)),
    **rows("headers", map_of(then(TEXT, _as_header))),
    **rows("tls_config", _CLIENT_TLS),
}
SERVER_SECTIONS: Table = {
    **rows("webConfig*", object_of(_WEB)),
    **rows(
        "gossipConfig*", object_of({**rows("tls_server_config", _SERVER_TLS), **rows("tls_client_config", _CLIENT_TLS)})
    ),
    **rows("tracingConfig", needing("tracing", object_of(_TRACING, "endpoint"))),
}
