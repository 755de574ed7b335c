"""A VMAlertmanager's web, gossip and tracing sections."""

from __future__ import annotations

import re

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    TEXT,
    TEXT_MAP,
    Converter,
    Finish,
    Table,
    checked,
    each,
    map_of,
    object_of,
    one_of,
    rows,
    then,
)
from ..core.credentials import loads_at_start
from ..core.fields import needing
from ..core.own_text import among
from ..core.references import SECRET_AS_FILE
from ..core.scope import Scope
from ..languages.durations_and_sizes import alertmanager_duration_fault

_CIPHER_SUITES = "TLS_AES_128_GCM_SHA256 TLS_AES_256_GCM_SHA384 TLS_CHACHA20_POLY1305_SHA256 " + " ".join(
    f"TLS_ECDHE_{key}_WITH_{cipher}"
    for key in ("ECDSA", "RSA")
    for cipher in (
        *("AES_128_CBC_SHA", "AES_256_CBC_SHA", "AES_128_GCM_SHA256", "AES_256_GCM_SHA384"),
        "CHACHA20_POLY1305_SHA256",
    )
)
_CURVES = "CurveP256 CurveP384 CurveP521 X25519"
# The headers that the web server may add, each with the values that it may have, if those are limited.
_HEADERS = {
    "Content-Security-Policy": "",
    "Strict-Transport-Security": "",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "deny sameorigin",
    "X-XSS-Protection": "",
}
_BCRYPT_HASH = re.compile(r"\$[0-2][^$]?\$(0[4-9]|[12][0-9]|3[01]).{53,}", re.DOTALL)


def _check_headers(headers: Manifest, scope: Scope) -> Manifest:
    for name, value in () if scope.types_only else headers.items():
        if name not in _HEADERS:
            scope.refuse(f"is none of the headers that may be set: {', '.join(_HEADERS)}.", name)
        elif _HEADERS[name] and (fault := among(_HEADERS[name])(value)):
            scope.refuse(fault, name)
    return headers


def _hash_fault(text: str) -> str | None:
    return None if _BCRYPT_HASH.fullmatch(text) else "must be the bcrypt hash of a password."


def _tls(items: str, table: Table, *finish: Finish) -> Converter:
    files: Table = {}
    for item in items.split():
        files.update({**rows(f"{item}_file"), **rows(f"{item}_secret_ref>{item}_file", SECRET_AS_FILE)})
    unless = {f"{item}_file": f"{item}_secret_ref" for item in items.split()}
    loads = loads_at_start(*(f"{item}_secret_ref>{item}_file" for item in items.split()))
    return object_of({**files, **table}, unless=unless, finish=[loads, *finish])


def _verifies_by_its_authority(source: Manifest, tls: Manifest, scope: Scope) -> None:
    if "client_ca_file" in tls and tls.get("client_auth_type") != "RequireAndVerifyClientCert":
        scope.refuse("must be RequireAndVerifyClientCert, since a CA of clients is given.", "client_auth_type")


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
        **rows("cipher_suites", each(checked(among(_CIPHER_SUITES), even_if_empty=True))),
        **rows("curve_preferences", each(checked(among(_CURVES), even_if_empty=True))),
        **rows("prefer_server_cipher_suites", FLAG),
    },
    _verifies_by_its_authority,
)
_WEB: Table = {
    **rows("tls_server_config", _SERVER_TLS),
    **rows("http_server_config", object_of({**rows("http2", FLAG), **rows("headers", then(TEXT_MAP, _check_headers))})),
    **rows("basic_auth_users", map_of(checked(_hash_fault, even_if_empty=True))),
}
_TRACING: Table = {
    **rows("endpoint", FILLED),
    **rows("client_type", one_of("http grpc")),
    **rows("insecure", FLAG),
    **rows("timeout", checked(alertmanager_duration_fault)),
    **rows("compression", checked(among("gzip"))),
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
