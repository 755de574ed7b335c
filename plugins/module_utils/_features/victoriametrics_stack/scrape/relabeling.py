"""Relabel rules: those that users write, and the short forms of those that we write."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ...._base.data import Manifest
from ...._base.field_tables import (
    COUNT,
    TEXT_MAP,
    TEXTS,
    Converter,
    checked,
    each,
    object_of,
    rows,
    snake,
    text_or_list,
)
from ..core.fields import in_language
from ..core.scope import Scope
from ..core.yaml_text import NULL_FAULT, TAKEN_FOR_NULL
from ..languages.metricsql import series_selector_fault
from ..languages.regexes import regex_fault

META = "__meta_kubernetes_"
REGEX = in_language(regex_fault)


class _Action(NamedTuple):
    needs: str = ""  # `a|b` is either
    forbids: str = "match labels"


def _actions(names: str, action: _Action) -> dict[str, _Action]:
    return dict.fromkeys(names.split(), action)


_ACTIONS = {
    "replace": _Action("target_label"),
    **_actions("keepequal dropequal", _Action("target_label", "regex match labels")),
    **_actions("replace_all uppercase lowercase", _Action("source_labels target_label")),
    "hashmod": _Action("source_labels target_label modulus"),
    **_actions("keep_if_contains drop_if_contains", _Action("source_labels target_label", "regex match labels")),
    **_actions("keep drop", _Action("source_labels|if")),
    **_actions("keep_metrics drop_metrics", _Action("regex|if", "source_labels match labels")),
    **_actions("keep_if_equal drop_if_equal", _Action("source_labels", "target_label regex match labels")),
    "graphite": _Action("match labels", "source_labels target_label regex replacement"),
    **_actions("labelmap labelmap_all labeldrop labelkeep", _Action()),
}
_SPELLINGS = {"source_labels": "sourceLabels", "target_label": "targetLabel"}


def one_or_several(convert: Converter) -> Converter:
    """Return a converter for text or a list of it. Alone, some text is taken for a null, but not in a list."""
    convert_either = text_or_list(convert)

    def convert_unless_null(value: Any, scope: Scope) -> Any:
        converted = convert_either(value, scope)
        if value in TAKEN_FOR_NULL and not scope.types_only:
            scope.refuse(NULL_FAULT)
        return [converted] if converted in TAKEN_FOR_NULL and isinstance(value, list) else converted

    return convert_unless_null


def action_fault(action: str) -> str | None:
    return None if action.lower() in _ACTIONS else f"must be one of {', '.join(_ACTIONS)}."


def check_action(source: Manifest, rule: Manifest, scope: Scope) -> None:
    """In a parent's own text the source is the rule, and has only vmagent's spellings."""
    spellings = {} if source is rule else _SPELLINGS
    name = rule.get("action", "replace").lower()
    action = _ACTIONS[name]
    for choice in action.needs.split():
        if not any(map(rule.get, choice.split("|"))):
            keys = [spellings.get(key, key) for key in choice.split("|")]
            scope.refuse(f"{''.join(f'or {key} ' for key in keys[1:])}is required by the action {name}.", keys[0])
    for key in action.forbids.split():
        if key in rule:
            scope.refuse(f"cannot be used with the action {name}.", key if key in source else spellings[key])
    if name.endswith("_if_equal") and len(rule.get("source_labels", ())) == 1:
        key = spellings.get("source_labels", "source_labels")
        scope.refuse(f"must name two labels or more for the action {name}.", key)


SERIES_SELECTORS = one_or_several(in_language(series_selector_fault, even_if_empty=True))
RELABEL_RULES = each(
    object_of(
        {
            **snake("sourceLabels source_labels", TEXTS),
            **snake("targetLabel target_label separator* replacement* match"),
            **rows("action", checked(action_fault)),
            **rows("modulus", COUNT),
            **rows("labels", TEXT_MAP),
            **rows("regex*", one_or_several(REGEX)),
            **rows("if*", SERIES_SELECTORS),
        },
        unless=_SPELLINGS,
        finish=[check_action],
    )
)


@lru_cache(maxsize=1024)
def label_name(key: str) -> str:
    return re.sub("[^a-zA-Z0-9_]", "_", key)


def keep(source: str, regex: str | int, action: str = "keep") -> Manifest:
    return {"action": action, "source_labels": [source], "regex": [regex] if regex in TAKEN_FOR_NULL else regex}


def copy(source: str, target: str) -> Manifest:
    return {"source_labels": [source], "target_label": target}


def set_label(target: str, value: str) -> Manifest:
    return {"target_label": target, "replacement": value}


def fill(role: str, key: str, target: str | None = None) -> Manifest:
    """Copy a label of the discovered object, if it has that label."""
    name = label_name(key)
    return {**copy(f"{META}{role}_label_{name}", target or name), "regex": "(.+)", "replacement": "${1}"}


def selecting(role: str, selector: Manifest) -> list[Manifest]:
    labels = sorted(selector.get("matchLabels", {}).items())
    rules = [_by_value(role, label_name(key), [value], "keep") for key, value in labels]
    for term in selector.get("matchExpressions", ()):
        name = label_name(term["key"])
        operator = term["operator"]
        action = "keep" if operator in ("In", "Exists") else "drop"
        if operator in ("In", "NotIn"):
            rules.append(_by_value(role, name, term["values"], action))
        elif operator in ("Exists", "DoesNotExist"):
            rules.append(keep(f"{META}{role}_labelpresent_{name}", "true", action))
    return rules


def _by_value(role: str, name: str, values: list[str], action: str) -> Manifest:
    value = f"{META}{role}_label_{name}"
    if all(values):
        return keep(value, "|".join(values), action)
    # A label that is absent reads as empty too.
    sources = [value, f"{META}{role}_labelpresent_{name}"]
    return {"action": action, "source_labels": sources, "regex": f"({'|'.join(values)});true"}


def container_port(port: str | int | None) -> list[Manifest]:
    if not port:
        return []
    return [keep(f"{META}pod_container_port_{'name' if isinstance(port, str) else 'number'}", str(port))]
