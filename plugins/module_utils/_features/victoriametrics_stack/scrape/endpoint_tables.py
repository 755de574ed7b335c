"""The fields that every endpoint of every scrape kind has."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import (
    FLAG,
    HERE,
    NUMBER,
    PARAMS,
    TEXT,
    Converter,
    Table,
    checked,
    each,
    object_of,
    one_of,
    rows,
    snake,
    with_prefix,
)
from ..core.credentials import PROXY_URL, TLS, authorization_block, basic_block, oauth2_block
from ..core.references import FILE, SECRET, SECRET_IF_NAMED
from ..core.scope import Scope
from ..languages.durations_and_sizes import duration_fault, size_fault
from ..languages.urls import header_fault
from .relabeling import RELABEL_RULES

_WAYS_TO_SIGN_IN = ("basic_auth", "bearer_token", "bearer_token_file", "authorization", "oauth2")


def _has_client_secret(source: Manifest, block: Manifest, scope: Scope) -> None:
    if "client_secret" not in block and "client_secret_file" not in block:
        scope.refuse("needs client_secret, with a value that is not empty, or client_secret_file.")


def _note_missing_user_name(source: Manifest, block: Manifest, scope: Scope) -> None:
    if block and "username" not in block:
        scope.needs("basic authentication without a user name")


def signs_in_one_way(source: Manifest, target: Manifest, scope: Scope) -> None:
    ways = [way for way in _WAYS_TO_SIGN_IN if target.get(way)]
    if len(ways) > 1:
        scope.refuse(f"signs in two ways, by {ways[0]} and by {ways[1]}. Keep one.")


DURATION = checked(duration_fault)
BASIC = basic_block(_note_missing_user_name)
AUTHORIZATION = authorization_block()
OAUTH2 = oauth2_block(TLS, _has_client_secret)
ATTACH_METADATA = object_of(rows("node* namespace*", FLAG))
PROXY = with_prefix(
    "proxy_",
    object_of(
        {
            **rows("basic_auth", BASIC),
            **rows("tls_config", TLS),
            **rows("bearer_token", SECRET),
            **rows("bearer_token_file", FILE),
            **rows("authorization", AUTHORIZATION),
            **rows("oauth2", OAUTH2),
        },
        unless={"bearer_token_file": "bearer_token"},
        finish=[signs_in_one_way],
    ),
)
CREDENTIALS: Table = {
    **snake("tlsConfig", TLS),
    **snake("basicAuth", BASIC),
    **rows("authorization", AUTHORIZATION),
    **rows("oauth2", OAUTH2),
    **snake("bearerTokenFile", FILE),
    **rows("bearerTokenSecret>bearer_token", SECRET_IF_NAMED),
}
LIMITS = snake("sampleLimit seriesLimit", NUMBER)
_SCRAPE_PARAMS = object_of(
    {
        **rows("scrape_align_interval* scrape_offset*", checked(duration_fault, even_if_empty=True)),
        **rows("stream_parse* disable_compression* no_stale_markers* disable_keep_alive*>disable_keepalive", FLAG),
        **rows("headers", each(checked(header_fault, TEXT, even_if_empty=True))),
        **rows(f"proxy_client_config>{HERE}", PROXY),
    }
)
ENDPOINT: Table = {
    **CREDENTIALS,
    **LIMITS,
    **snake("honorLabels honorTimestamps* follow_redirects*", FLAG),
    **rows("scrape_interval interval>scrape_interval scrapeTimeout>scrape_timeout", DURATION),
    **rows("path>metrics_path"),
    **snake("proxyURL*", PROXY_URL),
    **rows("scheme", one_of("http https HTTP HTTPS", lower=True)),
    **rows("params", PARAMS),
    **rows("max_scrape_size", checked(size_fault)),
    **rows(f"vm_scrape_params>{HERE}", _SCRAPE_PARAMS),
    **snake("relabelConfigs metricRelabelConfigs", RELABEL_RULES),
}


def endpoint_of(table: Table, required: str = "") -> Converter:
    """Return a converter for an endpoint. It gives the start of a job, and whatever else the table adds."""
    unless = {"interval": "scrape_interval", "bearerTokenSecret": "bearerTokenFile"}
    return object_of(table, required, unless=unless, finish=[signs_in_one_way])


def attached_metadata(asked: Manifest, role: str, scope: Scope) -> Manifest:
    """Return the key `attach_metadata` of a Kubernetes discovery, with what the role can have of what was asked."""
    allowed = {"node": role in ("pod", "endpoints", "endpointslice"), "namespace": role != "node"}
    attached = {key: True for key, is_allowed in allowed.items() if is_allowed and asked.get(key)}
    if "namespace" in attached:
        scope.needs("attach_metadata.namespace", "attach_metadata", "namespace")
    return {"attach_metadata": attached} if attached else {}
