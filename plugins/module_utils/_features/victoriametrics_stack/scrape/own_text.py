"""What vmagent demands of a parent's own jobs, relabel rules and aggregations, and vmalert of its notifiers' file."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest
from ...._base.field_tables import Converter, FaultOf, Finish, at_least_one, at_most_one, exactly_one
from ..core.metrics_keys import KEYS
from ..core.own_text import (
    Format,
    among,
    at_most_one_given,
    field_that,
    pattern_that,
    refuse_type,
    required,
    text_of,
    text_that,
)
from ..core.scope import Scope
from ..core.yaml_text import NULL_FAULT, TAKEN_FOR_NULL
from ..languages.durations_and_sizes import duration_fault, size_fault
from ..languages.metricsql import series_selector_fault
from ..languages.pem import tls_faults
from ..languages.regexes import regex_fault
from ..languages.urls import any_url_fault, header_fault, proxy_url_fault
from .aggregation import check_aggregation
from .relabeling import action_fault, check_action


def _texts_that(fault_of: FaultOf) -> Converter:
    check_text = text_that(fault_of, is_parsed_by_yaml=False)

    def check(value: Any, scope: Scope) -> None:
        if value in TAKEN_FOR_NULL:
            scope.refuse(NULL_FAULT)
        for index, item in enumerate(value if isinstance(value, list) else [value]):
            with scope.at(*([index] if isinstance(value, list) else [])):
                if isinstance(item, str):
                    check_text(item, scope)
                else:
                    refuse_type(item, scope, str)

    return check


def _check_selectors(value: Any, scope: Scope) -> None:
    if value == []:
        scope.refuse("must not be empty.")
    _texts_that(lambda text: series_selector_fault(text, scope.version.release))(value, scope)


def _joined(value: Any) -> Any:
    """vmagent joins a list of patterns before it parses them."""
    if not isinstance(value, list):
        return "null" if value is None else value if isinstance(value, (str, dict)) else text_of(value)
    parts = [_joined(item) for item in value]
    if not all(isinstance(part, str) for part in parts):
        return {}
    return next((type(part) for part in parts if part.__class__ is not str), str)("|".join(parts))


def _check_regexes(value: Any, scope: Scope) -> None:
    pattern_that(regex_fault, is_parsed_by_yaml=not isinstance(value, list))(_joined(value), scope)


def _check_relabeling(rule: Manifest, converted: Manifest, scope: Scope) -> None:
    action = text_of(rule.get("action")) or "replace"
    if "%{" in action:
        return
    if fault := action_fault(action):
        scope.refuse(fault, "action")
        return
    given = {key: value for key, value in rule.items() if value not in (None, "", [], {})}
    given.update({key: _joined(rule[key]) for key in ("regex", "replacement") if rule.get(key) is not None})
    given["action"] = action
    check_action(given, given, scope)


def _check_tls(tls: Manifest, converted: Manifest, scope: Scope) -> None:
    ca, cert, key = (text_of(tls.get(name)).encode() for name in ("ca", "cert", "key"))
    if any(b"%{" in each for each in (ca, cert, key)):
        return
    pair = (cert, key) if cert or key else (None, None)
    for name, fault in zip(("ca", "cert", "key"), tls_faults(ca or None, *pair)):
        if fault:
            scope.refuse(fault, name)


def _has_user_name(login: Manifest, converted: Manifest, scope: Scope) -> None:
    if any(login.values()) and not login.get("username") and not login.get("username_file"):
        scope.needs("basic authentication without a user name")


def _client_rules(prefix: str) -> list[Finish]:
    ways = ("authorization", "basic_auth", "bearer_token", "bearer_token_file", "oauth2")
    return [at_most_one_given(" ".join(prefix + way for way in ways)), field_that(f"{prefix}headers", header_fault)]


def _check_notifier_addresses(file: Manifest, converted: Manifest, scope: Scope) -> None:
    """Relabel rules may still make an address of anything."""
    scheme = file.get("scheme") or "http"
    check = field_that("targets", lambda target: any_url_fault(target if "://" in target else f"{scheme}://{target}"))
    for index, static in enumerate(() if file.get("relabel_configs") else file.get("static_configs") or ()):
        with scope.at("static_configs", index):
            check(static or {}, {}, scope)


TLS_VERSION_FAULT = among("TLS10 TLS11 TLS12 TLS13", str.upper)
_VALUES: dict[str, Converter] = {
    "duration": text_that(duration_fault),
    "secret": text_that(lambda text: None),
    "proxy": text_that(proxy_url_fault),
    "selectors": _check_selectors,
    "regexes": _check_regexes,
    "zones": _texts_that(lambda zone: None),
}
_RULES: dict[str, list[Finish]] = {
    "Job": [field_that("scheme", among("http https", str.lower)), field_that("max_scrape_size", size_fault)],
    "Relabel": [_check_relabeling],
    "Aggregation": [check_aggregation],
    "Client": _client_rules(""),
    "ProxyClient": _client_rules("proxy_"),
    "Authorization": [at_most_one("credentials credentials_file")],
    "BasicAuth": [
        at_least_one("username username_file password password_file"),
        at_most_one("username username_file"),
        at_most_one("password password_file"),
        _has_user_name,
    ],
    "OAuth2": [
        required("client_id token_url"),
        *exactly_one("client_secret client_secret_file"),
        field_that("proxy_url", any_url_fault),
        field_that("headers", header_fault),
    ],
    "TLS": [_check_tls, field_that("min_version", TLS_VERSION_FAULT)],
}
SCRAPING = Format(KEYS, _VALUES, _RULES)
# vmalert leaves out a login or an OAuth 2 client that is empty.
_NOTIFIER_RULES: dict[str, list[Finish]] = {
    "Notifiers": [_check_notifier_addresses],
    "Relabel": _RULES["Relabel"],
    "TLS": _RULES["TLS"],
    "BasicAuth": _RULES["BasicAuth"][1:],
    "Client": [at_most_one("basic_auth bearer_token bearer_token_file")],
}
NOTIFIERS = Format(KEYS, _VALUES, _NOTIFIER_RULES)
