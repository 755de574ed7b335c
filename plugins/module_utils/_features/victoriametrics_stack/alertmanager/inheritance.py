"""What selected receivers take from the base's `global`: what they need from it, and what they must not get."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest, dig
from ..core.scope import Scope

# For each kind, its fields that it must have unless one of these global keys is set.
_NEEDED = {
    "email_configs": {"from": ["smtp_from"], "smarthost": ["smtp_smarthost"]},
    "slack_configs": {"api_url": ["slack_api_url", "slack_api_url_file", "slack_app_token", "slack_app_token_file"]},
    "opsgenie_configs": {"api_key": ["opsgenie_api_key", "opsgenie_api_key_file"]},
    "victorops_configs": {"api_key": ["victorops_api_key", "victorops_api_key_file"]},
    "wechat_configs": {
        "api_secret": ["wechat_api_secret", "wechat_api_secret_file"],
        "corp_id": ["wechat_api_corp_id"],
    },
    "telegram_configs": {"bot_token": ["telegram_bot_token", "telegram_bot_token_file"]},
    "mattermost_configs": {"webhook_url": ["mattermost_webhook_url", "mattermost_webhook_url_file"]},
    "jira_configs": {"api_url": ["jira_api_url"]},
    "rocketchat_configs": {
        "token": ["rocketchat_token", "rocketchat_token_file"],
        "token_id": ["rocketchat_token_id", "rocketchat_token_id_file"],
    },
}
# The global credentials that a kind inherits, each with the field that takes its place. Each has a `_file` twin.
_CREDENTIALS = {
    "email_configs": {"smtp_auth_password": "auth_password", "smtp_auth_secret": "auth_secret"},
    # The URL holds a token, which a proxy of one's own would see.
    "slack_configs": {"slack_api_url": "api_url", "slack_app_token": "api_url"},
    "opsgenie_configs": {"opsgenie_api_key": "api_key"},
    "victorops_configs": {"victorops_api_key": "api_key"},
    "wechat_configs": {"wechat_api_secret": "api_secret"},
    "rocketchat_configs": {"rocketchat_token": "token", "rocketchat_token_id": "token_id"},
}
# Newer versions hand these even to a receiver that has its own value, and then prefer the file.
_OVERRIDING = ("smtp_auth_secret_file", "rocketchat_token_file", "rocketchat_token_id_file")
# The keys of an HTTP or TLS section that give the server nothing secret. A proxy's login goes only to the proxy.
_HARMLESS = {
    *("proxy_url", "no_proxy", "proxy_from_environment", "proxy_connect_header", "follow_redirects", "enable_http2"),
    *("ca", "ca_file", "ca_ref", "server_name", "insecure_skip_verify", "min_version", "max_version"),
}


def check_inheritance(receivers: list[Manifest], defaults: Manifest, scope: Scope) -> None:
    for position, receiver in enumerate(receivers):
        for kind, configs in receiver.items():
            for index, config in enumerate(configs if kind != "name" else ()):
                with scope.at("receivers", position, kind, index):
                    _check_config(kind, config, defaults, scope)


def check_needs(kind: str, config: Manifest, defaults: Manifest, scope: Scope) -> None:
    """`config` has no empty field. In the base, a file may stand for a field, and a Slack app's token for its URL."""
    has_app_token = kind == "slack_configs" and ("app_token" in config or "app_token_file" in config)
    for field, keys in _NEEDED.get(kind, {}).items():
        if not {field, f"{field}_file"} & set(config) and not has_app_token and not any(map(defaults.get, keys)):
            scope.refuse(f"is required, because the base has no global {keys[0]}.", field)
    if kind == "slack_configs" and "api_url" not in config and not has_app_token:
        _check_inherited_app_token(config, defaults, scope)


def _check_inherited_app_token(config: Manifest, defaults: Manifest, scope: Scope) -> None:
    """A receiver with an authorization of its own does not get the token, and so needs a URL."""
    has_url = "api_url_file" in config or defaults.get("slack_api_url") or defaults.get("slack_api_url_file")
    has_token = defaults.get("slack_app_token") or defaults.get("slack_app_token_file")
    if has_token and not has_url and _is_authorized(config.get("http_config")):
        scope.refuse("is required, because a receiver with its own authorization gets no slack_app_token.", "api_url")
    elif has_token and "http_config" not in config and _is_authorized(defaults.get("http_config")):
        scope.refuse(
            "is required, because the base's global one has an authorization beside slack_app_token.", "http_config"
        )


def _is_authorized(client: Any) -> bool:
    return any(dig(client, key) not in (None, "") for key in ("authorization", "bearer_token", "bearer_token_file"))


def _check_config(kind: str, config: Manifest, defaults: Manifest, scope: Scope) -> None:
    check_needs(kind, config, defaults, scope)
    if not _names_its_server(kind, config):
        return
    for key, field in _inherited_credentials(kind, config, defaults).items():
        lack = "" if field in config else f" and has no {field}"
        what = f"names its own server{lack}, so that server would get the base's global {key}"
        if scope.file_ban:
            scope.refuse(f"{what}, and {scope.file_ban}")
        else:
            scope.warn(f"{what}.")


def _inherited_credentials(kind: str, config: Manifest, defaults: Manifest) -> dict[str, str]:
    """Return their global keys, each with the receiver's field."""
    inherited = {}
    for name, field in _CREDENTIALS.get(kind, {}).items():
        for key in (name, f"{name}_file"):
            if defaults.get(key) and (field not in config or key in _OVERRIDING):
                inherited[key] = field
    key, field = ("smtp_tls_config", "tls_config") if kind == "email_configs" else ("http_config", "http_config")
    if field not in config and _may_hold_credential(defaults.get(key)):
        inherited[key] = field
    return inherited


def _may_hold_credential(section: Any) -> bool:
    if not isinstance(section, dict):
        return bool(section)
    return any(
        _may_hold_credential(value) if key == "tls_config" else value and key not in _HARMLESS
        for key, value in section.items()
    )


def _names_its_server(kind: str, config: Manifest) -> bool:
    # Pushover's url is a link in the message.
    keys = ("smarthost", "api_url", "webhook_url", "url_file", *(() if kind == "pushover_configs" else ("url",)))
    return any(key in config for key in keys) or bool(dig(config, "http_config", "proxy_url"))
