"""The parts that several kinds have."""

from __future__ import annotations

from typing import Any

from ..._base.data import Manifest
from ..._base.field_tables import FLAG, TEXT, TEXT_MAP, TEXTS, Table, each, map_of, object_of
from .interpreter import NUMBER, Place, mapped, rows, snake

_MOUNTS = {"/etc/prometheus/secrets": "/etc/vm/secrets", "/etc/prometheus/configmaps": "/etc/vm/configs"}
_NEED_SOURCE_LABELS = ("keep", "drop", "hashmod")


def _with_vm_mount_path(path: str) -> str:
    return next((new + path[len(old) :] for old, new in _MOUNTS.items() if path.startswith(old)), path)


def _relabel_rule(rule: Any, place: Place) -> Manifest | None:
    """Convert a relabel rule.

    Drop one that lacks required sourceLabels, or vmagent would reject the whole scrape config.
    """
    dropped_before = len(place.dropped)
    converted: Manifest = _RELABEL_FIELDS(rule, place)
    if converted.get("action", "").lower() in _NEED_SOURCE_LABELS and not converted.get("sourceLabels"):
        del place.dropped[dropped_before:]  # the whole rule is named in place of its fields
        place.drop()
        return None
    if converted.get("regex") in ("null", "~"):  # vmagent's YAML reader takes these for a null
        converted["regex"] = f"(?:{converted['regex']})"
    return converted


def set_label(name: str, value: str) -> Manifest:
    return {"targetLabel": name, "replacement": value}


FILE = mapped(TEXT, _with_vm_mount_path)
KEY = object_of({**rows("name key"), **rows("optional", FLAG)})
# Many charts write one with an empty name and key.
KEY_IF_NAMED = mapped(KEY, lambda selector: selector if selector.get("name") or selector.get("key") else None)
SECRET_OR_CONFIG_MAP = object_of(rows("secret configMap", KEY))
BASIC_AUTH = object_of(rows("username password", KEY))
AUTHORIZATION = object_of({**rows("type credentialsFile"), **rows("credentials", KEY)})
PARAMS = map_of(TEXTS)
ATTACH_METADATA = rows("attachMetadata>attach_metadata", object_of(rows("node", FLAG)))
SELECTORS: Table = {
    **rows(
        "selector",
        object_of(
            {
                **rows("matchLabels", TEXT_MAP),
                **rows("matchExpressions", each(object_of({**rows("key operator"), **rows("values", TEXTS)}))),
            }
        ),
    ),
    **rows("namespaceSelector", object_of({**rows("any", FLAG), **rows("matchNames", TEXTS)})),
}
TLS = object_of(
    {
        **rows("ca cert", SECRET_OR_CONFIG_MAP),
        **rows("keySecret", KEY),
        **rows("serverName"),
        **rows("insecureSkipVerify", FLAG),
        **rows("caFile certFile keyFile", FILE),
    }
)
OAUTH2 = object_of(
    {
        **snake("clientId", SECRET_OR_CONFIG_MAP),
        **snake("clientSecret", KEY),
        **snake("tokenUrl proxyUrl"),
        **snake("endpointParams", TEXT_MAP),
        **snake("scopes", TEXTS),
        **snake("tlsConfig", TLS),
    }
)
AUTH: Table = {
    **rows("basicAuth", BASIC_AUTH),
    **rows("authorization", AUTHORIZATION),
    **rows("bearerTokenSecret", KEY_IF_NAMED),
    **rows("bearerTokenFile", FILE),
    **rows("tlsConfig", TLS),
    **rows("oauth2", OAUTH2),
}
_RELABEL_FIELDS = object_of(
    {**rows("action separator targetLabel regex replacement"), **rows("sourceLabels", TEXTS), **rows("modulus", NUMBER)}
)
RELABEL_RULES = mapped(each(_relabel_rule), lambda rules: [rule for rule in rules if rule is not None])
RELABELINGS = rows("relabelings>relabelConfigs metricRelabelings>metricRelabelConfigs", RELABEL_RULES)
