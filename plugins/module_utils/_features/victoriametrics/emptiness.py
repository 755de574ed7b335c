"""Drops empty values from a converted spec. They are not written, and are not drift when others write them."""

from __future__ import annotations

from typing import Any

from ..._base.data import MAX_DEPTH

# These sets use the field names of the VictoriaMetrics kinds.
_KEPT_WHEN_EMPTY = {"replacement", "separator", "endpoints", "podMetricsEndpoints", "groups", "rules"}
_OMITTED_WHEN_FALSE = {
    *("honorLabels", "insecureSkipVerify", "any", "continue", "html", "short_fields", "link_names", "update_alerts"),
    *("proxyFromEnvironment", "includeParameters"),
}
_FREE_FORM_MAPS = {
    *("labels", "annotations", "matchLabels", "params", "headers", "details", "custom_fields", "attributes"),
    *("nodeMeta", "endpoint_params", "proxyConnectHeader"),
}
# The operator adds these to a relabel rule whenever it rewrites an object.
_SNAKE_CASE_ALIASES = {"source_labels": "sourceLabels", "target_label": "targetLabel"}


def essence(value: Any, is_free_form: bool = False, depth: int = 0) -> Any:
    """Return a copy without empty fields, including those that become empty. No list item is removed."""
    if isinstance(value, list) and depth <= MAX_DEPTH:
        return [essence(item, False, depth + 1) for item in value]
    if not isinstance(value, dict) or depth > MAX_DEPTH:
        return value
    if is_free_form:
        return {key: essence(item, False, depth + 1) for key, item in value.items()}
    fields = ((key, essence(item, key in _FREE_FORM_MAPS, depth + 1)) for key, item in value.items())
    return {
        key: item
        for key, item in fields
        if _is_significant(key, item)
        and (key not in _SNAKE_CASE_ALIASES or item != value.get(_SNAKE_CASE_ALIASES[key]))
    }


def _is_significant(key: str, value: Any) -> bool:
    if value is False:
        return key not in _OMITTED_WHEN_FALSE
    return bool(value) or (value is not None and key in _KEPT_WHEN_EMPTY)
