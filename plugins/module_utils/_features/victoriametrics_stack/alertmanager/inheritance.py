"""What selected receivers take from the base's `global`: what they need from it, and what they must not get."""

from __future__ import annotations

from ...._base.data import Manifest, dig
from ..core.scope import Scope

# For each kind, its fields that it must have unless one of these global keys is set.
_NEEDED = {
    "email_configs": {"from": ["smtp_from"], "smarthost": ["smtp_smarthost"]},
    "slack_configs": {"api_url": ["slack_api_url", "slack_api_url_file"]},
    "opsgenie_configs": {"api_key": ["opsgenie_api_key", "opsgenie_api_key_file"]},
    "victorops_configs": {"api_key": ["victorops_api_key", "victorops_api_key_file"]},
    "wechat_configs": {"api_secret": ["wechat_api_secret"], "corp_id": ["wechat_api_corp_id"]},
    "jira_configs": {"api_url": ["jira_api_url"]},
    "rocketchat_configs": {
        "token": ["rocketchat_token", "rocketchat_token_file"],
        "token_id": ["rocketchat_token_id", "rocketchat_token_id_file"],
    },
}
# The credentials that a kind inherits, each from this global key or its `_file` twin.
_CREDENTIALS = {
    "email_configs": {"auth_password": "smtp_auth_password", "auth_secret": "smtp_auth_secret"},
    "slack_configs": {"api_url": "slack_api_url"},  # It holds a token, which a proxy of one's own would see.
    "opsgenie_configs": {"api_key": "opsgenie_api_key"},
    "victorops_configs": {"api_key": "victorops_api_key"},
    "wechat_configs": {"api_secret": "wechat_api_secret"},
    "rocketchat_configs": {"token": "rocketchat_token", "token_id": "rocketchat_token_id"},
}


def check_inheritance(receivers: list[Manifest], defaults: Manifest, scope: Scope) -> None:
    for position, receiver in enumerate(receivers):
        for kind, configs in receiver.items():
            for index, config in enumerate(configs if kind != "name" else ()):
                with scope.at("receivers", position, kind, index):
                    _check_config(kind, config, defaults, scope)


def _check_config(kind: str, config: Manifest, defaults: Manifest, scope: Scope) -> None:
    for field, keys in _NEEDED.get(kind, {}).items():
        if field not in config and not any(map(defaults.get, keys)):
            scope.refuse(f"is required, because the base has no global {keys[0]}.", field)
    if not _names_its_server(kind, config):
        return
    transport = {"tls_config": "smtp_tls_config"} if kind == "email_configs" else {"http_config": "http_config"}
    credentials = {**_CREDENTIALS.get(kind, {}), **transport}
    for field, key in credentials.items():
        if field not in config and (defaults.get(key) or defaults.get(f"{key}_file")):
            what = f"names its own server and has no {field}, so that server would get the base's global {key}"
            if scope.file_ban:
                scope.refuse(f"{what}, and {scope.file_ban}")
            else:
                scope.warn(f"{what}.")


def _names_its_server(kind: str, config: Manifest) -> bool:
    # Pushover's url is a link in the message.
    keys = ("smarthost", "api_url", "webhook_url", "url_file", *(() if kind == "pushover_configs" else ("url",)))
    return any(key in config for key in keys) or bool(dig(config, "http_config", "proxy_url"))
