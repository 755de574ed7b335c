"""The user that serves requests with no credentials. It is the parent's, so a fault in it fails the parent."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest
from ...._base.field_tables import (
    ANYTHING,
    at_least_one,
    at_most_one,
    each,
    filled,
    object_of,
    rows,
    text_or_list,
    then,
    unwritten,
)
from ..core.scope import Scope
from .placeholders import check_jwt_placeholders
from .routes import (
    METRIC_LABELS,
    OPTIONS,
    PATTERNS,
    ROUTE_FIELDS,
    URL,
    add_headers,
    add_routes,
    check_retry_codes,
    routes_of,
)


def _as_list(urls: Any, scope: Scope) -> Any:
    return [urls] if isinstance(urls, str) else urls


def _has_no_placeholder(source: Manifest, holder: Manifest, scope: Scope) -> None:
    check_jwt_placeholders(holder, False, scope)


_URL_MAP = each(
    object_of(
        {
            **ROUTE_FIELDS,
            **rows("src_paths src_hosts", PATTERNS),
            **rows("url_prefix", filled(then(text_or_list(URL), _as_list))),
        },
        "url_prefix",
        finish=[at_least_one("src_paths src_hosts src_headers src_query_args"), _has_no_placeholder],
    )
)
_ACCESS = object_of(
    {
        **OPTIONS,
        **METRIC_LABELS,
        **rows("url_prefix", text_or_list(URL)),
        **rows("url_map", _URL_MAP),
        **unwritten("targetRefs", each(ANYTHING)),
    },
    finish=[
        at_least_one("targetRefs url_map url_prefix"),
        at_most_one("targetRefs url_map"),
        at_most_one("targetRefs url_prefix"),
        check_retry_codes,
        _has_no_placeholder,
    ],
)
_OLD_ACCESS = object_of(
    {**OPTIONS, **rows("unauthorizedAccessConfig>url_map", _URL_MAP)}, finish=[_has_no_placeholder], is_partial=True
)


def unauthorized_user(parent: Scope, spec: Manifest) -> Manifest | None:
    access = spec.get("unauthorizedUserAccessSpec")
    if access is None and not spec.get("unauthorizedAccessConfig"):
        return None
    if access is None:
        old: Manifest = _OLD_ACCESS(spec, parent)
        add_headers(old, [] if parent.faults else old["url_map"])
        return old
    with parent.at("unauthorizedUserAccessSpec"):
        user: Manifest = _ACCESS(access, parent)
        if parent.faults:
            return user
        if not access.get("targetRefs"):
            add_headers(user, user.get("url_map", []))
            return user
        defaults = [_without_login(ref) for ref in spec.get("defaultTargetRefs", ())]
        with parent.at("targetRefs"):
            routes = routes_of([_without_login(ref) for ref in access["targetRefs"]], defaults, parent)
        if not parent.faults:
            add_routes(user, routes)
    return user


def _without_login(ref: Any) -> Any:
    return {**ref, "targetRefBasicAuth": None} if isinstance(ref, dict) else ref
