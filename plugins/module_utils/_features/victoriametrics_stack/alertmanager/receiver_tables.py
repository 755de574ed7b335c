"""The fields of each kind of receiver. What a kind takes from the base's `global` is in inheritance.py."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest, dig
from ...._base.field_tables import (
    ANYTHING,
    COUNT,
    FILLED,
    FLAG,
    NUMBER,
    TEXT,
    TEXT_MAP,
    TEXTS,
    Converter,
    Finish,
    Table,
    at_least_one,
    at_most_one,
    checked,
    each,
    exactly_one,
    filled,
    map_of,
    object_of,
    rows,
    then,
)
from ..core.fields import needing
from ..core.references import FILE, FILLED_SECRET, SECRET, UNREAD, secret_that
from ..core.scope import Scope
from ..core.versions import why_unsupported
from ..languages.durations_and_sizes import alertmanager_duration_fault, go_duration_fault
from ..languages.template_functions import PLAIN
from ..languages.templates import template_verdict
from ..languages.urls import host_and_port_fault, url_fault
from .http_tables import HTTP_CONFIG, TLS

SLACK_API = "https://slack.com/api/chat.postMessage"
_RESPONDER_TYPES = ("team", "teams", "user", "escalation", "schedule")
_VICTOROPS_FIELDS = "routing_key message_type entity_display_name state_message monitoring_tool"


def _among(*choices: str) -> Converter:
    return checked(lambda text: None if text in choices else f"must be one of {', '.join(choices)}.")


def responder_type_fault(text: str) -> str | None:
    if "{{" in text:
        return (template_verdict(text, PLAIN, (0, 28)) or (None,))[0]
    return None if text.lower() in _RESPONDER_TYPES else f"must be a template, or one of {', '.join(_RESPONDER_TYPES)}."


def header_names_fault(headers: Manifest) -> str | None:
    return "has names that differ only in case." if len({name.lower() for name in headers}) < len(headers) else None


def custom_fields_fault(fields: Manifest) -> str | None:
    reserved = sorted(set(fields) & {*_VICTOROPS_FIELDS.split(), "entity_id", "entity_state"})
    return f"cannot have a field named {reserved[0]}." if reserved else None


def webhook_url_fault(url: str, scope: Scope) -> str | None:
    if "{{" in url and not why_unsupported("a template in a URL", scope.program, scope.version):
        # The URL may hold a token, and a template's fault may quote a part of it.
        is_broken = scope.checks_languages and template_verdict(url, PLAIN, scope.version.release)
        return "is not a valid template with Go's own functions alone." if is_broken else None
    return url_fault(url)


def _webhook_url(url: str, scope: Scope) -> str:
    if not scope.types_only and (fault := webhook_url_fault(url, scope)):
        scope.refuse(fault)
    return url


def _secret_webhook_url(reference: Any, scope: Scope) -> Any:
    return secret_that(lambda url: webhook_url_fault(url, scope))(reference, scope)


def _check_update_message(source: Manifest, config: Manifest, scope: Scope) -> None:
    if "update_message" in config:
        scope.needs("update_message", "update_message")
    url = config.get("api_url")
    if config.get("update_message") and url is not UNREAD and url != SLACK_API:
        scope.refuse(f"needs the api_url {SLACK_API}.", "update_message")


def _has_both_keys_or_neither(source: Manifest, sigv4: Manifest, scope: Scope) -> None:
    if ("access_key" in sigv4) != ("secret_key" in sigv4):
        scope.refuse("needs an access key and a secret key together, or neither.")


def _has_authorization(source: Manifest, config: Manifest, scope: Scope) -> None:
    if not dig(source, "http_config", "authorization"):
        scope.refuse("is required.", "http_config", "authorization")


def has_one_token(source: Manifest, config: Manifest, scope: Scope) -> None:
    has_token = config.get("alert_source_token") or config.get("alert_source_token_file")
    has_authorization = dig(config, "http_config", "authorization") is not None
    if has_token and has_authorization:
        scope.refuse("cannot be given together with an alert source token.", "http_config", "authorization")
    elif not has_token and not has_authorization and config.get("http_config") is not None:
        scope.refuse("needs an alert source token, or http_config.authorization.")


def _receiver(table: Table, required: str = "", *finish: Finish) -> Converter:
    common = {**rows("send_resolved*", FLAG), **rows("http_config*", HTTP_CONFIG)}
    return each(object_of({**common, **table}, required, finish=finish))


def _with_one_url(plain: str, secret: str, target: str, table: Table, required: str = "") -> Converter:
    urls = {**rows(f"{plain}>{target}", _FILLED_URL), **rows(f"{secret}>{target}", _SECRET_URL)}
    return _receiver({**urls, **table}, required, *exactly_one(f"{plain} {secret}"))


def _objects(table: Table, required: str = "", **options: Any) -> Converter:
    return each(object_of(table, required, **options))


_URL = checked(url_fault)
_FILLED_URL = checked(url_fault, even_if_empty=True)
_SECRET_URL = secret_that(url_fault)
_GO_DURATION = checked(go_duration_fault)
_FILLED_VALUES = then(TEXT_MAP, lambda entries, scope: {key: value for key, value in entries.items() if value})
_DELIVERY: Table = {**rows("max_alerts", COUNT), **rows("timeout", _GO_DURATION)}
_WEBHOOK: Table = {**_DELIVERY, **rows("url", then(TEXT, _webhook_url)), **rows("url_secret>url", _secret_webhook_url)}
_SHORT = rows("short", FLAG)
_EMAIL: Table = {
    **rows("to", FILLED),
    **rows("from hello auth_username auth_identity html text"),
    **rows("smarthost", checked(host_and_port_fault)),
    **rows("auth_password auth_secret", SECRET),
    **rows("headers", checked(header_names_fault, TEXT_MAP)),
    **rows("send_resolved* require_tls*", FLAG),
    **rows("tls_config", TLS),
}
_SLACK_ACTION: Table = {
    **rows("type text", FILLED),
    **rows("url style name value"),
    **rows("confirm", object_of({**rows("text", FILLED), **rows("title ok_text dismiss_text")}, "text")),
}
_SLACK: Table = {
    **rows("api_url", _SECRET_URL),
    **rows("channel username color title title_link pretext text footer fallback callback_id"),
    **rows("icon_emoji icon_url image_url thumb_url"),
    **rows("link_names short_fields update_message*", FLAG),
    **rows("mrkdwn_in", TEXTS),
    **rows(
        "fields",
        _objects({**rows("title value", FILLED), **rows("short*", FLAG)}, "title value", always={"short": None}),
    ),
    **rows("actions", _objects(_SLACK_ACTION, "type text", finish=[at_least_one("url name")])),
}
_PAGERDUTY: Table = {
    **rows("routing_key service_key", FILLED_SECRET),
    **rows("url", _URL),
    **rows("description client client_url class component group severity"),
    **rows("details", _FILLED_VALUES),
    **rows("links", _objects(rows("href text"), "href")),
    **rows("images", _objects(rows("href alt source>src"), "source")),
}
_RESPONDER: Table = {**rows("id name username"), **rows("type", checked(responder_type_fault, even_if_empty=True))}
_OPSGENIE: Table = {
    **rows("api_key", FILLED_SECRET),
    **rows("apiURL>api_url", _URL),
    **rows("message description source tags note priority entity actions"),
    **rows("details", TEXT_MAP),
    **rows("update_alerts", FLAG),
    **rows("responders", _objects(_RESPONDER, "type", finish=[at_least_one("id name username")])),
}
_PUSHOVER: Table = {
    **rows("user_key token", FILLED_SECRET),
    **rows("title message url url_title sound priority"),
    **rows("retry expire", _GO_DURATION),
    **rows("html", FLAG),
}
_VICTOROPS: Table = {
    **rows(_VICTOROPS_FIELDS),
    **rows("routing_key", FILLED),
    **rows("api_key", FILLED_SECRET),
    **rows("api_url", _URL),
    **rows("custom_fields", checked(custom_fields_fault, _FILLED_VALUES)),
}
_WECHAT: Table = {
    **rows("api_secret", FILLED_SECRET),
    **rows("api_url", _URL),
    **rows("corp_id agent_id to_user to_party to_tag message"),
    **rows("message_type", _among("text", "markdown")),
}
_TELEGRAM: Table = {
    **rows("bot_token", FILLED_SECRET),
    **rows("api_url", _URL),
    **rows("chat_id", filled(NUMBER)),
    **rows("message_thread_id", NUMBER),
    **rows("message"),
    **rows("parse_mode", _among("Markdown", "MarkdownV2", "HTML")),
    **rows("disable_notifications*", FLAG),
}
_SIGV4 = object_of(
    {
        **rows("region profile role_arn access_key"),
        **rows("access_key_selector>access_key secret_key_selector>secret_key", SECRET),
    },
    unless={"access_key_selector": "access_key"},
    finish=[_has_both_keys_or_neither],
)
_SNS: Table = {
    **rows("api_url", _URL),
    **rows("topic_arn target_arn phone_number subject message"),
    **rows("attributes", TEXT_MAP),
    **rows("sigv4*", _SIGV4),
}
_JIRA: Table = {
    **rows("api_url", _FILLED_URL),
    **rows("project issue_type", FILLED),
    **rows("summary description priority reopen_transition resolve_transition wont_fix_resolution"),
    **rows("labels", TEXTS),
    **rows("reopen_duration", checked(alertmanager_duration_fault)),
    **rows("custom_fields>fields", map_of(ANYTHING)),
}
_ROCKETCHAT: Table = {
    **rows("api_url", _FILLED_URL),
    **rows("token token_id", FILLED_SECRET),
    **rows("channel color title title_link text emoji icon_url image_url thumb_url"),
    **rows("short_fields link_names", FLAG),
    **rows("fields", _objects({**rows("title value"), **_SHORT})),
    **rows("actions", _objects(rows("type url msg text"))),
}
_INCIDENTIO: Table = {
    **_DELIVERY,
    **rows("url", _URL),
    **rows("alert_source_token", FILLED_SECRET),
    **rows("url_file alert_source_token_file", FILE),
}
_ATTACHMENT: Table = {
    **rows("fallback color pretext text author_name author_link author_icon title title_link"),
    **rows("thumb_url footer footer_icon image_url"),
    **rows("fields", _objects({**rows("title value", FILLED), **_SHORT}, "title value")),
}
_MATTERMOST: Table = {
    **rows("username channel text icon_url icon_emoji"),
    **rows("props*", object_of(rows("card*"))),
    **rows("priority*", object_of({**rows("priority"), **rows("requested_ack* persistent_notifications*", FLAG)})),
    **rows("attachments", _objects(_ATTACHMENT)),
}
_WEBHOOK_URLS = ("webhook_url", "webhook_url_secret", "webhook_url")

RECEIVERS: Table = {
    **rows("webhook_configs", _receiver(_WEBHOOK, "", *exactly_one("url url_secret"))),
    **rows("email_configs", _objects(_EMAIL, "to")),
    **rows("slack_configs", _receiver(_SLACK, "", _check_update_message)),
    **rows("pagerduty_configs", _receiver(_PAGERDUTY, "", *exactly_one("routing_key service_key"))),
    **rows("opsgenie_configs", _receiver(_OPSGENIE)),
    **rows("pushover_configs", _receiver(_PUSHOVER, "user_key token")),
    **rows("victorops_configs", _receiver(_VICTOROPS, "routing_key")),
    **rows("wechat_configs", _receiver(_WECHAT)),
    **rows("telegram_configs", _receiver(_TELEGRAM, "bot_token chat_id")),
    **rows("msteams_configs msteamsv2_configs", _with_one_url(*_WEBHOOK_URLS, rows("title text"))),
    **rows("discord_configs", _with_one_url(*_WEBHOOK_URLS, rows("title message content username avatar_url"))),
    **rows("sns_configs", _receiver(_SNS, "", *exactly_one("topic_arn target_arn phone_number"))),
    **rows(
        "webex_configs",
        _receiver(
            {**rows("api_url", _FILLED_URL), **rows("room_id", FILLED), **rows("message")},
            "room_id",
            _has_authorization,
        ),
    ),
    **rows("jira_configs", needing("jira_configs", _receiver(_JIRA, "project issue_type"))),
    **rows("rocketchat_configs", _receiver(_ROCKETCHAT)),
    **rows(
        "incidentio_configs",
        needing(
            "incidentio_configs",
            _receiver(
                _INCIDENTIO,
                "",
                *exactly_one("url url_file"),
                at_most_one("alert_source_token alert_source_token_file"),
                has_one_token,
            ),
        ),
    ),
    **rows(
        "mattermost_configs",
        needing("mattermost_configs", _with_one_url("url", "url_secret", "webhook_url", _MATTERMOST, "text")),
    ),
}
