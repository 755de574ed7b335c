"""A scrape class fills the gaps in an endpoint's credentials. The endpoint's types have not been checked yet."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...._base.data import Manifest, dig
from ..core.credentials import TLS_FORMS

_WAYS = {
    "basicAuth": "basic",
    "bearerTokenFile": "bearer",
    "bearerTokenSecret": "bearer",
    "authorization": "authorization",
    "oauth2": "oauth2",
}


def with_class(endpoint: Any, scrape_class: Manifest) -> Any:
    if not scrape_class or not isinstance(endpoint, dict):
        return endpoint
    own_ways = _ways_of(endpoint)
    merged = dict(endpoint)
    for key in ("tlsConfig", *_WAYS):
        # vmagent skips a job that signs in two ways.
        if key not in scrape_class or (own_ways and key in _WAYS and _WAYS[key] not in own_ways):
            continue
        merged[key] = _merged(endpoint.get(key), scrape_class[key], _MERGES.get(key))
    return merged


def _ways_of(endpoint: Manifest) -> set[str]:
    sources: dict[str, list[tuple[str, ...]]] = {
        "basicAuth": [("username", "name"), ("password", "name"), ("password_file",)],
        "bearerTokenFile": [()],
        "bearerTokenSecret": [("name",)],
        "authorization": [("credentials",), ("credentialsFile",)],
        "oauth2": [()],
    }
    return {_WAYS[key] for key, paths in sources.items() if any(dig(endpoint, key, *path) for path in paths)}


def _merged(own: Any, offered: Any, merge: Callable[[Manifest, Manifest], Manifest] | None) -> Any:
    if own is None or (own == "" and isinstance(offered, str)):
        return offered
    return merge(own, offered) if merge and isinstance(own, dict) else own


def _taking(own: Manifest, offered: Manifest, *groups: tuple[str, ...]) -> Manifest:
    """Take each group of fields of which the endpoint has none."""
    gaps = (key for group in groups if all(own.get(key) in (None, "", {}, []) for key in group) for key in group)
    return {**own, **{key: offered[key] for key in gaps if key in offered}}


def _tls(own: Manifest, offered: Manifest) -> Manifest:
    return _taking(own, offered, *TLS_FORMS.items(), ("serverName",))


def _basic(own: Manifest, offered: Manifest) -> Manifest:
    unnamed = [key for key in ("username", "password") if isinstance(own.get(key), dict) and not own[key].get("name")]
    return _taking({**own, **dict.fromkeys(unnamed)}, offered, ("username",), ("password", "password_file"))


def _authorization(own: Manifest, offered: Manifest) -> Manifest:
    merged = _taking(own, offered, ("credentials",))
    return merged if merged.get("credentials") else _taking(merged, offered, ("credentialsFile",))


def _oauth2(own: Manifest, offered: Manifest) -> Manifest:
    single = [(key,) for key in ("client_id", "token_url", "scopes", "endpoint_params", "proxy_url")]
    merged = _taking(own, offered, ("client_secret", "client_secret_file"), *single)
    if "tls_config" in offered:
        merged["tls_config"] = _merged(own.get("tls_config"), offered["tls_config"], _tls)
    return merged


_MERGES = {"tlsConfig": _tls, "basicAuth": _basic, "authorization": _authorization, "oauth2": _oauth2}
