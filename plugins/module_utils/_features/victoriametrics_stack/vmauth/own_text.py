"""What vmauth demands of a whole file that a VMAuth names."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest
from ...._base.field_tables import Converter, Finish, at_least_one, at_most_one
from ..core.metrics_keys import KEYS
from ..core.own_text import Format, among, field_that, pattern_that, refuse_type, required, text_that
from ..core.scope import Scope
from ..languages.pem import public_key_fault
from ..languages.regexes import anchored_fault, unanchored_fault
from ..languages.urls import header_fault, scheme_fault, url_fault
from .placeholders import check_jwt_placeholders
from .routes import check_label_names, query_condition_fault
from .users import identity_of

_WAYS = ("auth_token", "bearer_token", "username")
_URL = text_that(url_fault)
POLICY_FAULT = among("least_loaded first_available")


def _check_backends(urls: Any, scope: Scope) -> None:
    if not isinstance(urls, (str, list)):
        refuse_type(urls, scope, str, list)
    elif urls == []:
        scope.refuse("must not be empty.")
    elif isinstance(urls, str):
        _URL(urls, scope)
    else:
        for index, url in enumerate(urls):
            with scope.at(index):
                _URL(url, scope)


def _check_file(file: Manifest, converted: Manifest, scope: Scope) -> None:
    seen = set()
    for index, given in enumerate(file.get("users") or ()):
        user = {key: value for key, value in (given or {}).items() if value not in (None, "")}
        with scope.at("users", index):
            _check_sign_in(user, scope)
            at_least_one("url_prefix url_map")(user, user, scope)
        identity = ("token", user["auth_token"]) if "auth_token" in user else identity_of(user)
        if identity in seen:
            scope.refuse("has the credentials of an earlier user.", "users", index)
        seen.add(identity)
    if (anonymous := file.get("unauthorized_user")) is not None:
        with scope.at("unauthorized_user"):
            _check_anonymous(anonymous, scope)


def _check_sign_in(user: Manifest, scope: Scope) -> None:
    ways = [key for key in (*_WAYS, "jwt") if key in user]
    if len(ways) != 1:
        scope.refuse(f"needs exactly one of {', '.join(_WAYS)} and jwt.")
    elif "password" in user and "username" not in user:
        scope.refuse("needs username.", "password")


def _check_anonymous(user: Manifest, scope: Scope) -> None:
    for key in (*_WAYS, "jwt", "password", "name"):
        if user.get(key) not in (None, ""):
            scope.refuse("cannot be set for this user.", key)
    if user.get("default_url"):
        at_least_one("url_prefix url_map")(user, user, scope)
    elif not user.get("url_prefix") and not user.get("url_map"):
        scope.needs("an unauthorized_user with no address")


def _check_user(user: Manifest, converted: Manifest, scope: Scope) -> None:
    has_jwt = user.get("jwt") is not None
    check_jwt_placeholders(user, has_jwt, scope)
    for index, route in enumerate(user.get("url_map") or ()):
        with scope.at("url_map", index):
            check_jwt_placeholders(route or {}, has_jwt, scope)
    with scope.at("metric_labels"):
        check_label_names(user.get("metric_labels") or {}, scope)


def _check_jwt(jwt: Manifest, converted: Manifest, scope: Scope) -> None:
    for key in ("public_keys", "public_key_files", "skip_verify"):
        at_most_one(f"oidc {key}")(jwt, jwt, scope)


_VALUES: dict[str, Converter] = {
    "backends": _check_backends,
    "regex": pattern_that(anchored_fault),
    "claim": pattern_that(unanchored_fault, is_parsed_by_yaml=False),
    "header": text_that(header_fault),
    "query": pattern_that(query_condition_fault),
}
_POLICY = field_that("load_balancing_policy", POLICY_FAULT)
_RULES: dict[str, list[Finish]] = {
    "Users": [_check_file],
    "User": [_check_user, _POLICY],
    "Route": [required("url_prefix"), at_least_one("src_paths src_hosts src_query_args src_headers"), _POLICY],
    "JWT": [
        at_least_one("public_keys public_key_files skip_verify oidc"),
        field_that("public_keys", public_key_fault),
        _check_jwt,
    ],
    "OIDC": [required("issuer"), field_that("issuer", scheme_fault)],
}
# Only the enterprise edition has this key, so what it holds is not known.
_ENTERPRISE_KEYS = {name: f"{KEYS[name]} ip_filters:enterprise" for name in ("Users", "User")}
FILE = Format(
    {**KEYS, **_ENTERPRISE_KEYS}, {**_VALUES, "enterprise": lambda value, scope: scope.needs("ip_filters")}, _RULES
)
