"""AlertmanagerConfig."""

from __future__ import annotations

from typing import Any

from ..._base.data import Manifest
from ..._base.field_tables import FLAG, TEXT, TEXT_MAP, TEXTS, Row, Table, each, map_of, object_of
from .common_tables import AUTHORIZATION, BASIC_AUTH, KEY, KEY_IF_NAMED, OAUTH2, TLS
from .interpreter import NUMBER, Place, mapped, pairs_to_map, rows, snake, within_depth

_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", '"': '\\"'})
_MATCHER_FIELDS = object_of({**rows("name value matchType"), **rows("regex", FLAG)}, always={"name": "", "value": ""})
_HTTP_FIELDS = object_of(
    {
        **rows("authorization", AUTHORIZATION),
        **rows("noProxy proxyUrl proxyURL"),
        **rows("proxyFromEnvironment", FLAG),
        **rows("proxyConnectHeader", map_of(each(KEY))),
        **rows("oauth2", OAUTH2),
        **snake("basicAuth", BASIC_AUTH),
        **snake("bearerTokenSecret", KEY_IF_NAMED),
        **snake("followRedirects", FLAG),
        **snake("tlsConfig", TLS),
    }
)


def _matcher(source: Any, place: Place) -> str:
    matcher = _MATCHER_FIELDS(source, place)
    operator = matcher.get("matchType") or ("=~" if matcher.get("regex") else "=")
    if matcher.get("regex") and "~" not in operator:
        place.drop("regex")
    return f'{matcher["name"]}{operator}"{matcher["value"].translate(_ESCAPES)}"'


def _http_config(source: Any, place: Place) -> Manifest:
    """Convert an httpConfig. The source accepts both proxyUrl and proxyURL, and proxyUrl wins."""
    config: Manifest = _HTTP_FIELDS(source, place)
    if preferred := config.pop("proxyUrl", None):
        if config.get("proxyURL", preferred) != preferred:
            place.drop("proxyURL")
        config["proxyURL"] = preferred
    return config


_MATCHERS = each(_matcher)
_PAIRS = pairs_to_map("key", "value", TEXT, absent="")
_FIELDS = rows("fields", each(object_of({**rows("title value"), **rows("short", FLAG)})))
_SLACK_ACTION: Table = {
    **rows("type text url style name value"),
    **rows("confirm", object_of(snake("text title okText dismissText"))),
}
_SIGV4: Table = {
    **snake("region profile roleArn"),
    **rows("accessKey>access_key_selector secretKey>secret_key_selector", KEY),
}

_RECEIVERS: dict[str, Table] = {
    "email": {
        **snake("to from hello smarthost authUsername authIdentity html text"),
        **snake("authPassword authSecret", KEY),
        **snake("requireTLS", FLAG),
        **snake("headers", _PAIRS),
        **snake("tlsConfig", TLS),
    },
    "pagerduty": {
        **snake("url client clientURL description severity class group component"),
        **snake("routingKey serviceKey", KEY),
        **snake("details", _PAIRS),
        **rows("pagerDutyImageConfigs>images", each(object_of(rows("href alt src>source")))),
        **rows("pagerDutyLinkConfigs>links", each(object_of(rows("href alt>text")))),
    },
    "pushover": {
        **snake("title message url urlTitle sound priority retry expire"),
        **snake("userKey token", KEY),
        **snake("html", FLAG),
    },
    "slack": {
        **snake("channel username color title titleLink pretext text footer fallback callbackId"),
        **snake("iconEmoji iconURL imageURL thumbURL"),
        **snake("apiURL", KEY),
        **snake("shortFields linkNames updateMessage", FLAG),
        **snake("mrkdwnIn", TEXTS),
        **snake("actions", each(object_of(_SLACK_ACTION))),
        **_FIELDS,
    },
    "opsgenie": {
        **snake("message description source tags note priority entity actions"),
        **rows("apiURL"),
        **snake("apiKey", KEY),
        **snake("updateAlerts", FLAG),
        **snake("responders", each(object_of(rows("id name username type")))),
        **snake("details", _PAIRS),
    },
    "webhook": {**snake("url timeout"), **snake("urlSecret", KEY), **snake("maxAlerts", NUMBER)},
    "victorops": {
        **snake("apiUrl routingKey messageType entityDisplayName stateMessage monitoringTool"),
        **snake("apiKey", KEY),
        **snake("customFields", _PAIRS),
    },
    "wechat": {**snake("apiURL corpID agentID toUser toParty toTag message messageType"), **snake("apiSecret", KEY)},
    "telegram": {
        **snake("apiURL message parseMode"),
        **snake("botToken", KEY),
        **snake("chatID messageThreadID", NUMBER),
        **snake("disableNotifications", FLAG),
    },
    "msteams": {**snake("title text"), **rows("webhookUrl>webhook_url_secret", KEY)},
    "msteamsv2": {**snake("title text"), **rows("webhookURL>webhook_url_secret", KEY)},
    "discord": {**snake("title message content username avatarURL"), **rows("apiURL>webhook_url_secret", KEY)},
    "sns": {
        **snake("apiURL topicARN targetARN subject phoneNumber message"),
        **snake("attributes", TEXT_MAP),
        **snake("sigv4", object_of(_SIGV4)),
    },
    "webex": snake("apiURL roomID message"),
    "rocketchat": {
        **snake("apiURL channel color emoji iconURL imageURL thumbURL title titleLink text"),
        **snake("token tokenID", KEY),
        **snake("shortFields linkNames", FLAG),
        **snake("actions", each(object_of(rows("text url msg")))),
        **_FIELDS,
    },
}
_ANY_RECEIVER: Table = {**snake("sendResolved", FLAG), **snake("httpConfig", _http_config)}
_RECEIVER: Table = {
    **rows("name"),
    **{
        f"{name}Configs": Row(f"{name}_configs", each(object_of({**_ANY_RECEIVER, **table})), keeps_empty=True)
        for name, table in _RECEIVERS.items()
    },
}

_ROUTE: Table = {
    **snake("receiver groupWait groupInterval repeatInterval"),
    **snake("continue", FLAG),
    **snake("groupBy muteTimeIntervals activeTimeIntervals", TEXTS),
    **snake("matchers", _MATCHERS),
}
_ROUTE.update(rows("routes", each(within_depth(object_of(_ROUTE)))))

_INHIBIT_RULE: Table = {
    **rows("sourceMatch>source_matchers targetMatch>target_matchers", _MATCHERS),
    **rows("equal", TEXTS),
}
_DAYS = mapped(object_of(rows("start end", NUMBER), always={"start": 0, "end": 0}), "{start}:{end}".format_map)
_TIME_INTERVAL: Table = {
    **snake("weekdays months years", TEXTS),
    **snake("times", each(object_of(snake("startTime endTime")))),
    **snake("daysOfMonth", each(_DAYS)),
}
_NAMED_INTERVALS: Table = {**rows("name"), **snake("timeIntervals", each(object_of(_TIME_INTERVAL)))}

ALERTMANAGER_CONFIG = object_of(
    {
        **rows("route", object_of(_ROUTE)),
        **snake("inhibitRules", each(object_of(_INHIBIT_RULE))),
        **rows("muteTimeIntervals>time_intervals", each(object_of(_NAMED_INTERVALS))),
        **rows("receivers", each(object_of(_RECEIVER))),
    }
)
