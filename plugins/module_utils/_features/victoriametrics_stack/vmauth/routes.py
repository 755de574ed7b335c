"""The options and the routes that a VMUser and the unauthorized user both have."""

from __future__ import annotations

import base64
import re
from collections.abc import Sequence
from typing import Any

from ...._base.data import Manifest
from ...._base.errors import InputError
from ...._base.field_tables import (
    FLAG,
    HERE,
    NUMBER,
    TEXT_MAP,
    TEXTS,
    Table,
    at_least_one,
    checked,
    each,
    exactly_one,
    object_of,
    one_of,
    rows,
    then,
    unwritten,
    with_prefix,
)
from ...._base.masking import holds_credential
from ..core.credentials import TLS
from ..core.fields import in_language, needing
from ..core.marks import SecretText
from ..core.own_text import step_of, text_of
from ..core.references import SECRET
from ..core.scope import Scope
from ..core.yaml_text import TAKEN_FOR_NULL, null_fault, parse_yaml
from ..languages.regexes import anchored_fault
from ..languages.syntax import Release
from ..languages.urls import header_fault, named_header_fault, url_fault
from .addresses import TARGETS, UNREAD_URL, object_url, suffix_fault, with_suffix
from .placeholders import check_jwt_placeholders

ANY_PATH = "/.*"
_API = "/prometheus/api/v1"
_INSERT_PATHS = ["/newrelic/.*", "/opentelemetry/.*", f"{_API}/write", f"{_API}/import.*", "/influx/.*", "/datadog/.*"]
_SELECT_PATHS = [
    *("/vmui.*", "/vmui.*", "/graph.*", "/prometheus/graph.*", "/prometheus/vmui.*"),
    *(
        f"{_API}/{name}"
        for name in ("label.*", "query.*", "rules", "alerts", "metadata", "series.*", "status.*", "export.*")
    ),
    *("/prometheus/federate", "/admin/tenants", "/api/v1/status/.*", "/api/v1/rules"),
    *("/internal/resetRollupResultCache", f"{_API}/admin/.*", "/prometheus.*-debug", "/prometheus/prettify-query"),
    *(f"{_API}/notifiers", f"{_API}/query_exemplars"),
]
_HEADER_LISTS = ("headers", "response_headers")


def query_condition_fault(text: str, release: Release) -> str | None:
    """vmauth reads the value as YAML once more, and takes the result for a pattern."""
    value = text.partition("=")[2]
    pattern = value[1:] if value.startswith("~") else re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value)
    try:
        read = parse_yaml(pattern)
    except InputError:
        read = {}
    if isinstance(read, (dict, list)) or read in TAKEN_FOR_NULL:
        return "has a value that vmauth cannot read, since it parses that as YAML. Write it as name=~(pattern)."
    return anchored_fault(text_of(read), release)


def check_label_names(labels: Manifest, scope: Scope) -> Manifest:
    for name in labels:
        if not re.fullmatch("[a-zA-Z_:.][a-zA-Z0-9_:.]*", name):
            scope.refuse("is not the name of a label.", step_of(name, labels))
    return labels


def _crd_urls(crd: Manifest, scope: Scope) -> Manifest:
    is_named = "name" in crd or "namespace" in crd or "objects" not in crd
    urls = [object_url(crd["kind"], crd, scope)] if is_named else []
    for index, reference in enumerate(crd.get("objects", ())):
        with scope.at("objects", index):
            urls.append(object_url(crd["kind"], reference, scope))
    return {"url_prefix": urls, "component": crd["kind"].partition("/")[2]}


def _basic_header(login: Manifest, scope: Scope) -> str:
    encoded = base64.b64encode(f"{login.get('username', '')}:{login.get('password', '')}".encode())
    return SecretText(f"Authorization: Basic {encoded.decode()}")


def _finish_route(source: Manifest, route: Manifest, scope: Scope) -> None:
    suffix = route.pop("target_path_suffix", "")
    query_args = route.pop("query_args", [])
    added = len(suffix) + sum(len(each["name"]) + len(value) for each in query_args for value in each["values"])
    if (suffix or query_args) and scope.has_room_for((added + len(query_args)) * len(route.get("url_prefix", ()))):
        route["url_prefix"] = [with_suffix(url, suffix, query_args) for url in route.get("url_prefix", ())]
    if "targetRefBasicAuth" in route:
        route["headers"] = [*route.get("headers", ()), route.pop("targetRefBasicAuth")]
    if route.get("src_paths") in (["/"], ["/*"]):
        route["src_paths"] = [ANY_PATH]
    route["default_paths"] = _default_paths(route.pop("component", ""), bool(suffix))


def _default_paths(component: str, has_suffix: bool) -> list[str]:
    if component == "vmselect":
        return _SELECT_PATHS if has_suffix else ["/select/.*", "/admin/.*"]
    if component == "vminsert" and has_suffix:
        return _INSERT_PATHS
    return [f"/{component[2:]}/.*"] if component.endswith(("insert", "select")) else [ANY_PATH]


URL = checked(url_fault, even_if_empty=True)
PATTERNS = each(checked(null_fault, in_language(anchored_fault)))
METRIC_LABELS = rows("metric_labels", then(TEXT_MAP, check_label_names))
_SHARED: Table = {
    **rows(" ".join(_HEADER_LISTS), each(checked(named_header_fault, even_if_empty=True))),
    **rows("retry_status_codes", each(NUMBER)),
    **rows("discover_backend_ips*", FLAG),
    **rows("drop_src_path_prefix_parts*", NUMBER),
    **rows("load_balancing_policy*", one_of("least_loaded first_available")),
}
ROUTE_FIELDS: Table = {
    **_SHARED,
    **rows("src_headers", each(checked(header_fault, even_if_empty=True))),
    **rows("src_query_args", each(checked(null_fault, in_language(query_condition_fault)))),
}
_ACCESS_LOG = object_of(rows("filters", object_of(rows("skip_status_codes", each(NUMBER)))))
OPTIONS: Table = {
    **_SHARED,
    **rows("default_url", each(URL)),
    **rows("max_concurrent_requests*", NUMBER),
    **rows("dump_request_on_errors*", FLAG),
    **rows("ip_filters", needing("ip_filters", object_of(rows("allow_list deny_list", TEXTS)))),
    **rows("access_log*", needing("access_log", _ACCESS_LOG, even_if_empty=True)),
    **rows(f"tlsConfig>{HERE}", with_prefix("tls_", TLS)),
}
_OBJECT: Table = {**rows("name namespace"), **rows("useExtraService", FLAG)}
_CRD = object_of(
    {**_OBJECT, **rows("kind", one_of(" ".join(TARGETS))), **rows("objects", each(object_of(_OBJECT)))}, "kind"
)
_STATIC = object_of(
    {
        **rows("url>url_prefix", then(checked(url_fault), lambda url, scope: url and [url])),
        **rows("urls>url_prefix", each(URL)),
    },
    unless={"urls": "url"},
    finish=[at_least_one("url urls")],
)
_REF: Table = {
    **ROUTE_FIELDS,
    **unwritten("name"),
    **rows(f"static>{HERE}", _STATIC),
    **rows(f"crd>{HERE}", then(_CRD, _crd_urls)),
    **rows("paths>src_paths hosts>src_hosts", PATTERNS),
    **rows("target_path_suffix", checked(suffix_fault)),
    **rows("query_args", each(object_of({**rows("name*"), **rows("values*", TEXTS)}, "name values"))),
    **rows(
        "targetRefBasicAuth", then(object_of(rows("username password", SECRET), "username password"), _basic_header)
    ),
}
TARGET_REF = object_of(_REF, finish=[*exactly_one("static crd"), _finish_route])


def routes_of(refs: Any, defaults: Sequence[Manifest] | None, scope: Scope, has_jwt: bool = False) -> Any:
    """Convert a list of target refs. `defaults` is None if the parent is not known."""

    def convert(ref: Any, scope: Scope) -> Any:
        if not isinstance(ref, dict) or not isinstance(name := ref.get("name"), str) or not name:
            return TARGET_REF(ref, scope)
        # Without the parent, a stand-in supplies the target that its item may well have.
        stand_in = {} if ref.get("static") or ref.get("crd") else {"static": {"url": UNREAD_URL}}
        default = stand_in if defaults is None else next((each for each in defaults if each.get("name") == name), None)
        if default is None:
            return scope.refuse("names none of the parent's defaultTargetRefs.", "name")
        if scope.file_ban and _takes_credential_elsewhere(ref, default):
            scope.refuse(f"names its own server, which would get a credential of the parent's, and {scope.file_ban}")
        return TARGET_REF(_laid_over(default, ref), scope)

    def check(route: Manifest, scope: Scope) -> Manifest:
        check_jwt_placeholders(route, has_jwt, scope, [_field_of_urls(refs[scope.path[-1]])])
        return route

    return each(then(convert, check))(refs, scope)


def _field_of_urls(ref: Manifest) -> str:
    """Return the field that is the likeliest to have given a placeholder."""
    fields = ("target_path_suffix", "query_args", "static")
    return next((field for field in fields if "{{" in str(ref.get(field))), "static" if "static" in ref else "name")


def _takes_credential_elsewhere(ref: Manifest, default: Manifest) -> bool:
    merged = _laid_over(default, ref)
    has_own_server = any(merged.get(key) != default.get(key) for key in ("static", "crd"))
    inherited = [] if ref.get("headers") else default.get("headers") or []
    return has_own_server and any(holds_credential(str(header)) for header in inherited)


def _laid_over(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return {**below, **{key: _laid_over(below.get(key), value) for key, value in above.items()}}
    return below if below is not None and above in (None, "", []) else above


def add_headers(user: Manifest, routes: Sequence[Manifest]) -> None:
    """vmauth applies a user's own headers only where no item of its `url_map` matches, so each route gets them too."""
    for route in routes:
        route.update({key: user[key] + route.get(key, []) for key in _HEADER_LISTS if key in user})


def add_routes(user: Manifest, routes: Sequence[Manifest]) -> None:
    default_paths = [route.pop("default_paths") for route in routes]
    add_headers(user, routes)
    if len(routes) > 1 or routes[0].get("src_paths", [ANY_PATH]) != [ANY_PATH]:
        user["url_map"] = [{"src_paths": paths, **route} for route, paths in zip(routes, default_paths)]
        return
    route = {key: value for key, value in routes[0].items() if key != "src_paths"}
    if any(key.startswith("src_") for key in route):
        user["url_map"] = [{**route, "src_paths": [ANY_PATH]}]
    else:
        user.update(route)


def check_retry_codes(source: Manifest, user: Manifest, scope: Scope) -> None:
    refs = source.get("targetRefs")
    for index, ref in enumerate(refs if isinstance(refs, list) and "retry_status_codes" in user else ()):
        if isinstance(ref, dict) and ref.get("retry_status_codes"):
            scope.refuse("cannot be set both here and for the whole user.", "targetRefs", index, "retry_status_codes")
