"""What Alertmanager demands of the base. Its routes' names and its root are judged in base.py."""

from __future__ import annotations

import re
from typing import Any

from ...._base.data import Manifest, dig
from ...._base.field_tables import Converter, FaultOf, Finish, at_least_one, at_most_one, exactly_one, strictly
from ..core.marks import marked
from ..core.own_text import (
    Format,
    among,
    at_most_one_given,
    field_that,
    pattern_that,
    required,
    step_of,
    text_of,
    text_that,
)
from ..core.scope import Scope
from ..core.yaml_text import null_fault
from ..languages.durations_and_sizes import alertmanager_duration_fault, alertmanager_period_fault, go_duration_fault
from ..languages.matchers import matchers_fault
from ..languages.pem import tls_faults
from ..languages.regexes import anchored_fault
from ..languages.urls import any_url_fault, host_and_port_fault, url_fault
from .http_tables import RESERVED_HEADERS
from .inheritance import check_needs
from .intervals import SPAN
from .keys import KEYS
from .receiver_tables import (
    SLACK_API,
    custom_fields_fault,
    has_one_token,
    header_names_fault,
    responder_type_fault,
    webhook_url_fault,
)
from .routes import all_routes, group_by_fault

_LABEL_NAME = re.compile("[a-zA-Z_][a-zA-Z0-9_]*")
_GO_DURATION = text_that(go_duration_fault)
_STRICT_SPAN = strictly(SPAN)
_SPAN_KEYS = Format(
    {
        "Span": "times:[Times] weekdays:any months:any days_of_month:any years:any location",
        "Times": "start_time end_time",
    },
    {},
    {},
)


def as_go_reads(value: Any) -> Any:
    """Alertmanager takes any scalar where it wants text, as in `group_wait: 0`."""
    if isinstance(value, dict):
        return {key: item if key == "continue" else as_go_reads(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_go_reads(item) for item in value]
    return text_of(value) if isinstance(value, (int, float)) else value


def _filled(mapping: Any) -> Manifest:
    return {key: value for key, value in (mapping or {}).items() if value not in (None, "")}


def _or_file(words: str, rule: Any = at_most_one) -> list[Finish]:
    return [rule(f"{word} {word}_file") for word in words.split()]


def _one_form(words: str) -> list[Finish]:
    return [at_most_one(f"{word} {word}_file {word}_ref") for word in words.split()]


def _needed_once(words: str) -> list[Finish]:
    return [*_or_file(words), *_or_file(words, at_least_one)]


def _whole(key: str, fault_of: FaultOf) -> Finish:
    def rule(mapping: Manifest, converted: Manifest, scope: Scope) -> None:
        if mapping.get(key) and (fault := fault_of(mapping[key])):
            scope.refuse(fault, key)

    return rule


def _label_fault(name: str) -> str | None:
    return None if name else "must not be empty."


def _has_label_names(words: str) -> Finish:
    def rule(mapping: Manifest, converted: Manifest, scope: Scope) -> None:
        for key in words.split():
            for name, value in (mapping.get(key) or {}).items():
                if not _LABEL_NAME.fullmatch(name):
                    scope.refuse("is not the name of a label.", key, step_of(name, mapping))
                elif value is None and key.endswith("_re"):
                    scope.refuse("must be a regular expression.", key, step_of(name, mapping))

    return rule


def _check_file(file: Manifest, converted: Manifest, scope: Scope) -> None:
    defaults = _filled(file.get("global"))
    used = {text_of(route.get("receiver")) for steps, route in all_routes(file.get("route") or {})}
    for position, receiver in enumerate(file.get("receivers") or ()):
        for kind, configs in (receiver or {}).items():
            for index, config in enumerate(configs if isinstance(configs, list) else ()):
                with scope.at("receivers", position, str(kind), index):
                    if config is None:
                        scope.refuse("must be a mapping, not null.")
                    check_needs(kind, _filled(config), defaults, scope)
                    # A receiver that no route names is never made.
                    if text_of(receiver.get("name")) in used:
                        _check_tls_values(dig(config, "http_config", "tls_config"), scope, "http_config")
    # Each selected receiver may take this one.
    _check_tls_values(dig(defaults, "http_config", "tls_config"), scope, "global", "http_config")
    _check_tls_values(dig(file, "tracing", "tls_config"), scope, "tracing")


def _check_tls_values(section: Any, scope: Scope, *steps: str) -> None:
    tls = _filled(section)
    names = ("ca", "cert", "key")
    faults = dict(zip(names, tls_faults(*(text_of(tls.get(name)).encode() or None for name in names))))
    faults.update({f"{name}_ref": "needs a secret manager." for name in names if f"{name}_ref" in tls})
    if text_of(tls.get("max_version", "TLS13")) < text_of(tls.get("min_version")):
        faults["max_version"] = "must not be below min_version."
    for name, fault in faults.items():
        if fault:
            scope.refuse(fault, *steps, "tls_config", name)


def _check_global(section: Manifest, converted: Manifest, scope: Scope) -> None:
    given = _filled(section)
    has_token = "slack_app_token" in given or "slack_app_token_file" in given
    has_url = "slack_api_url" in given or "slack_api_url_file" in given
    if has_token and has_url and given.get("slack_api_url") != given.get("slack_app_url", SLACK_API):
        scope.refuse("cannot have both a Slack app's token and another slack_api_url.")


def _check_certificate(tls: Manifest, converted: Manifest, scope: Scope) -> None:
    if len({any(tls.get(f"{name}{form}") for form in ("", "_file", "_ref")) for name in ("cert", "key")}) > 1:
        scope.refuse("needs a certificate and its key together, or neither.")


def _check_proxy(proxy: Manifest, converted: Manifest, scope: Scope) -> None:
    if proxy.get("no_proxy") and proxy.get("proxy_url") is None:
        scope.refuse("needs proxy_url.", "no_proxy")
    if proxy.get("proxy_connect_header") and not proxy.get("proxy_url") and not proxy.get("proxy_from_environment"):
        scope.refuse("needs proxy_url or proxy_from_environment.", "proxy_connect_header")


def _reserved_header_fault(headers: Manifest) -> str | None:
    reserved = sorted(RESERVED_HEADERS & {name.lower() for name in headers})
    return f"cannot set the header {reserved[0]}." if reserved else None


def _check_email(email: Manifest, converted: Manifest, scope: Scope) -> None:
    if not dig(email, "threading", "enabled"):
        return
    if {"references", "in-reply-to"} & {name.lower() for name in email.get("headers") or ()}:
        scope.refuse("cannot set References or In-Reply-To together with threading.", "headers")
    if email["threading"].get("thread_by_date") not in ("none", "daily"):
        scope.refuse("must be one of none, daily.", "threading", "thread_by_date")


def _check_slack(slack: Manifest, converted: Manifest, scope: Scope) -> None:
    has_token = slack.get("app_token") or slack.get("app_token_file")
    if has_token and dig(slack, "http_config", "authorization") is not None:
        scope.refuse("cannot be given together with an app's token.", "http_config", "authorization")


def _has_authorization(config: Manifest, converted: Manifest, scope: Scope) -> None:
    if all(dig(config, "http_config", key) is None for key in ("authorization", "bearer_token", "bearer_token_file")):
        scope.refuse("is required.", "http_config", "authorization")


def _check_sigv4(sigv4: Manifest, converted: Manifest, scope: Scope) -> None:
    if bool(text_of(sigv4.get("access_key"))) != bool(text_of(sigv4.get("secret_key"))):
        scope.refuse("needs an access key and a secret key together, or neither.")
    if sigv4.get("external_id") and not sigv4.get("role_arn"):
        scope.refuse("needs role_arn.", "external_id")


def _check_go_duration(value: Any, scope: Scope) -> None:
    if value.__class__ not in (int, float):  # A number counts nanoseconds.
        _GO_DURATION(value, scope)


def _check_span(span: Any, scope: Scope) -> None:
    faults = scope.faults
    _STRICT_SPAN(as_go_reads(marked(span, str)), scope)
    if scope.faults == faults:  # That passes over a key whose value is null, whatever its name.
        _SPAN_KEYS.check(span, "Span", scope)


def _check_url_template(value: Any, scope: Scope) -> None:
    text_that(lambda url: webhook_url_fault(url, scope) if url else None)(value, scope)


_VALUES: dict[str, Converter] = {
    "url": text_that(url_fault),
    "any-url": text_that(any_url_fault),
    "url-template": _check_url_template,
    "period": text_that(alertmanager_duration_fault),
    "go-duration": _check_go_duration,
    "go-duration-text": _GO_DURATION,
    "address": text_that(lambda text: host_and_port_fault(text) if text else None),
    "matchers": pattern_that(matchers_fault, is_parsed_by_yaml=False),
    "regex": pattern_that(anchored_fault),
    "tls-version": text_that(among("TLS10 TLS11 TLS12 TLS13")),
    "span": _check_span,
}
_RULES: dict[str, list[Finish]] = {
    "File": [_check_file],
    "Global": [
        *_or_file("slack_app_token slack_api_url opsgenie_api_key victorops_api_key telegram_bot_token"),
        *_or_file("smtp_auth_password smtp_auth_secret rocketchat_token rocketchat_token_id wechat_api_secret"),
        *_or_file("mattermost_webhook_url"),
        *(field_that(key, null_fault) for key in ("rocketchat_token", "rocketchat_token_id")),
        _check_global,
    ],
    "Client": [
        at_most_one_given("basic_auth oauth2 authorization bearer_token bearer_token_file"),
        _whole("http_headers", _reserved_header_fault),
    ],
    "BasicAuth": _one_form("username password"),
    "Authorization": [
        *_one_form("credentials"),
        field_that(
            "type", lambda text: "cannot be basic. Use basic_auth." if text.strip().lower() == "basic" else None
        ),
    ],
    "OAuth2": [required("client_id token_url"), *_one_form("client_secret client_certificate_key")],
    "TLS": [*_one_form("ca cert key"), _check_certificate],
    "Proxy": [at_most_one("proxy_from_environment proxy_url"), _check_proxy],
    "Route": [
        _has_label_names("match match_re"),
        field_that("group_by", _label_fault),
        _whole("group_by", group_by_fault),
        *(field_that(key, alertmanager_period_fault) for key in ("group_interval", "repeat_interval")),
    ],
    "InhibitRule": [
        _has_label_names("source_match source_match_re target_match target_match_re"),
        field_that("equal", _label_fault),
    ],
    "Discord": _needed_once("webhook_url"),
    "MSTeams": _needed_once("webhook_url"),
    "MSTeamsV2": _needed_once("webhook_url"),
    "Mattermost": _or_file("webhook_url"),
    "MattermostField": [required("title value")],
    "Email": [required("to"), _whole("headers", header_names_fault), _check_email],
    "Pagerduty": [
        at_least_one("routing_key routing_key_file service_key service_key_file"),
        *_or_file("routing_key service_key"),
    ],
    "Slack": [at_most_one("api_url api_url_file app_token app_token_file"), _check_slack],
    "SlackField": [required("title value")],
    "SlackAction": [required("type text"), at_least_one("url name")],
    "SlackConfirmation": [required("text")],
    "Webhook": _needed_once("url"),
    "Incidentio": [*_needed_once("url"), *_or_file("alert_source_token"), has_one_token],
    "OpsGenie": _or_file("api_key"),
    "Responder": [at_least_one("id name username"), required("type"), field_that("type", responder_type_fault)],
    "Wechat": [*_or_file("api_secret"), field_that("message_type", among("text markdown"))],
    "Pushover": [*_needed_once("user_key token"), at_most_one("html monospace")],
    "VictorOps": [required("routing_key"), *_or_file("api_key"), _whole("custom_fields", custom_fields_fault)],
    "SNS": exactly_one("topic_arn target_arn phone_number"),
    "SigV4": [_check_sigv4],
    "Telegram": [
        *_or_file("bot_token"),
        *_needed_once("chat_id"),
        field_that("parse_mode", among("Markdown MarkdownV2 HTML")),
    ],
    "Webex": [required("room_id"), _has_authorization],
    "Jira": [required("project issue_type"), field_that("api_type", among("auto cloud datacenter"))],
    "Rocketchat": [*_or_file("token token_id"), field_that("token", null_fault), field_that("token_id", null_fault)],
    "Tracing": [
        required("endpoint"),
        field_that("compression", among("gzip")),
        field_that("client_type", among("http grpc")),
    ],
}
BASE = Format(KEYS, _VALUES, _RULES)
