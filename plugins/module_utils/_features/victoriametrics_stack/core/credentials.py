"""The blocks for TLS and for signing in, which all the programs spell alike."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    TEXT_MAP,
    TEXTS,
    Converter,
    Finish,
    Table,
    checked,
    object_of,
    rows,
    snake,
)
from ..languages.pem import tls_faults
from ..languages.urls import any_url_fault, proxy_url_fault
from .references import EITHER_AS_FILE, FILE, SECRET, SECRET_AS_FILE, SECRET_IF_NAMED, SECRET_OR_CONFIG_MAP
from .scope import Scope
from .yaml_text import null_fault

TLS_FORMS = {"ca": "caFile", "cert": "certFile", "keySecret": "keyFile"}
_TLS: Table = {
    **snake("serverName"),
    **snake("insecureSkipVerify", FLAG),
    **snake("caFile certFile keyFile", FILE),
    **rows("ca>ca_file cert>cert_file", EITHER_AS_FILE),
    **rows("keySecret>key_file", SECRET_AS_FILE),
}
ANY_URL = checked(null_fault, checked(any_url_fault))
PROXY_URL = checked(proxy_url_fault, even_if_empty=True)


def tls_block(*finish: Finish) -> Converter:
    return object_of(_TLS, unless=TLS_FORMS, finish=finish)


def basic_block(*finish: Finish) -> Converter:
    table = {**rows("username password", SECRET_IF_NAMED), **rows("password_file", FILE)}
    return object_of(table, finish=[_has_one_password, *finish])


def authorization_block(*finish: Finish) -> Converter:
    table = {**rows("type"), **rows("credentials", SECRET), **snake("credentialsFile", FILE)}
    return object_of(table, unless={"credentialsFile": "credentials"}, finish=[*finish, _add_type])


def oauth2_block(tls: Converter, *finish: Finish) -> Converter:
    table = {
        **rows("client_id", SECRET_OR_CONFIG_MAP),
        **rows("client_secret", SECRET),
        **rows("client_secret_file", FILE),
        **rows("token_url", FILLED),
        **rows("proxy_url", ANY_URL),
        **rows("scopes", TEXTS),
        **rows("endpoint_params", TEXT_MAP),
        **rows("tls_config", tls),
    }
    unless = {"client_secret_file": "client_secret"}
    return object_of(table, "client_id token_url", unless=unless, finish=[_has_client_id, *finish])


def loads_at_start(authority: str, certificate: str, key: str) -> Finish:
    """Return a check of the TLS files that we store, for a program that stops if it cannot load them.

    Each argument is a field and the key that it is written as, such as `ca>ca_file`.
    """
    fields, names = zip(*(each.split(">") for each in (authority, certificate, key)))

    def check(source: Manifest, block: Manifest, scope: Scope) -> None:
        stored = [block.get(name, "").removeprefix(f"{scope.tls_folder}/") for name in names]
        faults = tls_faults(*map(scope.files.get, stored))
        for field, fault in zip(fields, faults):
            if fault and source.get(field):
                scope.refuse(f"names a value that {fault}", field)

    return check


def _has_one_password(source: Manifest, block: Manifest, scope: Scope) -> None:
    if (source.get("password") or {}).get("name") and "password_file" in block:
        scope.refuse("cannot be given together with password.", "password_file")


def _add_type(source: Manifest, block: Manifest, scope: Scope) -> None:
    if source.get("credentials") or "credentials_file" in block:
        block.setdefault("type", "Bearer")
    else:
        block.clear()


def _has_client_id(source: Manifest, block: Manifest, scope: Scope) -> None:
    if "client_id" not in block:
        scope.refuse("must name a Secret or a ConfigMap, with a value that is not empty.", "client_id")


TLS = tls_block()
