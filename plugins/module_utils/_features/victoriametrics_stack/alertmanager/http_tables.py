"""A receiver's `http_config`."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import (
    FLAG,
    TEXTS,
    at_least_one,
    at_most_one,
    each,
    map_of,
    object_of,
    rows,
    snake,
    strictly,
    then,
)
from ..core.credentials import (
    ANY_URL,
    TLS_FORMS,
    authorization_block,
    basic_block,
    loads_at_start,
    oauth2_block,
    tls_block,
)
from ..core.references import FILE, FILLED_SECRET, SECRET
from ..core.scope import Scope
from ..languages.urls import is_header_name

RESERVED_HEADERS = {
    *("authorization", "host", "content-encoding", "content-length", "content-type", "user-agent", "connection"),
    *("keep-alive", "proxy-authenticate", "proxy-authorization", "www-authenticate", "accept-encoding"),
    *("x-prometheus-remote-write-version", "x-prometheus-remote-read-version", "x-prometheus-scrape-timeout-seconds"),
    *("x-amz-date", "x-amz-security-token", "x-amz-content-sha256"),
}


def _has_certificate_with_key(source: Manifest, block: Manifest, scope: Scope) -> None:
    if ("cert_file" in block) != ("key_file" in block):
        scope.refuse("needs a certificate and its key together, or neither.")


def _is_not_basic(source: Manifest, block: Manifest, scope: Scope) -> None:
    if block.get("type", "").strip().lower() == "basic":
        scope.refuse("cannot be basic. Use basic_auth.", "type")


def _has_one_client_id(source: Manifest, block: Manifest, scope: Scope) -> None:
    with scope.at("client_id"):
        at_most_one("secret configMap")(source["client_id"], block, scope)


def _check_header_names(headers: Manifest, scope: Scope) -> Manifest:
    for name in headers:
        if not is_header_name(name) or name.lower() in RESERVED_HEADERS:
            scope.refuse("is not the name of a header that may be set.", name)
    return headers


def _check_proxy(source: Manifest, config: Manifest, scope: Scope) -> None:
    if "no_proxy" in config and "proxy_url" not in config:
        scope.refuse("needs proxyURL.", "noProxy")
    if "proxy_connect_header" in config and "proxy_url" not in config and "proxy_from_environment" not in config:
        scope.refuse("needs proxyURL or proxyFromEnvironment.", "proxyConnectHeader")


def _signs_in_one_way(source: Manifest, config: Manifest, scope: Scope) -> None:
    # Alertmanager counts an empty basic_auth too.
    given = {**source, "basic_auth": "basic_auth" in config}
    at_most_one("basic_auth oauth2 authorization bearer_token_secret bearer_token_file")(given, config, scope)


_TLS_CHECKS = [*(at_most_one(" ".join(forms)) for forms in TLS_FORMS.items()), _has_certificate_with_key]
TLS = tls_block(*_TLS_CHECKS)  # Its files are read only when a message is sent.
_TLS_OF_CLIENT = tls_block(*_TLS_CHECKS, loads_at_start("ca>ca_file", "cert>cert_file", "keySecret>key_file"))
_HEADER = object_of({**rows("values", TEXTS), **rows("files", each(FILE)), **rows("secrets", each(SECRET))})
HTTP_CONFIG = strictly(
    object_of(
        {
            **rows("tls_config", _TLS_OF_CLIENT),
            **rows("basic_auth*", basic_block()),
            **rows("authorization", authorization_block(at_least_one("credentials credentialsFile"), _is_not_basic)),
            **rows("oauth2", oauth2_block(TLS, _has_one_client_id)),
            **rows(
                "bearer_token_secret>authorization", then(FILLED_SECRET, lambda token, scope: {"credentials": token})
            ),
            **rows(
                "bearer_token_file>authorization", then(FILE, lambda path, scope: path and {"credentials_file": path})
            ),
            **rows("http_headers", then(map_of(_HEADER), _check_header_names)),
            **snake("proxyURL", ANY_URL),
            **snake("noProxy"),
            **snake("proxyFromEnvironment follow_redirects*", FLAG),
            **snake("proxyConnectHeader", map_of(each(SECRET))),
        },
        finish=[_signs_in_one_way, at_most_one("proxyURL proxyFromEnvironment"), _check_proxy],
    )
)
