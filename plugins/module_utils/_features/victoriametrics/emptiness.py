"""Which values of a target's spec say nothing. They are not written, and are no difference when others write them."""

from __future__ import annotations

from typing import Any

from ..._data import MAX_DEPTH

# All by the target's names.
_KEPT_WHEN_EMPTY = {"replacement", "separator", "endpoints", "podMetricsEndpoints", "groups", "rules"}
_OMITTED_WHEN_FALSE = {
    *("honorLabels", "insecureSkipVerify", "any", "continue", "html", "short_fields", "link_names", "update_alerts"),
    *("proxyFromEnvironment", "includeParameters"),
}
_USERS_MAPS = {
    *("labels", "annotations", "matchLabels", "params", "headers", "details", "custom_fields", "attributes"),
    *("nodeMeta", "endpoint_params", "proxyConnectHeader"),
}
# The operator adds these to a relabel rule whenever it rewrites an object.
_TWINS = {"source_labels": "sourceLabels", "target_label": "targetLabel"}


def essence(value: Any, is_users_map: bool = False, depth: int = 0) -> Any:
    """Return a copy without the fields that say nothing, from the innermost outwards. List items all stay."""
    if isinstance(value, list) and depth <= MAX_DEPTH:
        return [essence(item, False, depth + 1) for item in value]
    if not isinstance(value, dict) or depth > MAX_DEPTH:
        return value
    if is_users_map:
        return {key: essence(item, False, depth + 1) for key, item in value.items()}
    fields = ((key, essence(item, key in _USERS_MAPS, depth + 1)) for key, item in value.items())
    return {
        key: item
        for key, item in fields
        if _says_something(key, item) and (key not in _TWINS or item != value.get(_TWINS[key]))
    }


def _says_something(key: str, value: Any) -> bool:
    if value is False:
        return key not in _OMITTED_WHEN_FALSE
    return bool(value) or (value is not None and key in _KEPT_WHEN_EMPTY)
