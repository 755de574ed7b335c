"""Relabel rules: those that users write, and the short forms of those that we write."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ...._base.data import Manifest
from ...._base.field_tables import COUNT, TEXT_MAP, TEXTS, checked, each, object_of, rows, snake, text_or_list
from ..core.fields import in_language
from ..core.scope import Scope
from ..languages.queries import series_selector_fault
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


def _action_fault(action: str) -> str | None:
    return None if action.lower() in _ACTIONS else f"must be one of {', '.join(_ACTIONS)}."


def _check_action(source: Manifest, rule: Manifest, scope: Scope) -> None:
    name = rule.get("action", "replace").lower()
    action = _ACTIONS[name]
    for choice in action.needs.split():
        if not any(map(rule.get, choice.split("|"))):
            keys = [_SPELLINGS.get(key, key) for key in choice.split("|")]
            scope.refuse(f"{''.join(f'or {key} ' for key in keys[1:])}is required by the action {name}.", keys[0])
    for key in action.forbids.split():
        if key in rule:
            scope.refuse(f"cannot be used with the action {name}.", key if key in source else _SPELLINGS[key])
    if name.endswith("_if_equal") and len(rule.get("source_labels", ())) == 1:
        scope.refuse(f"must name two labels or more for the action {name}.", "sourceLabels")


RELABEL_RULES = each(
    object_of(
        {
            **snake("sourceLabels source_labels", TEXTS),
            **snake("targetLabel target_label separator* replacement* match"),
            **rows("action", checked(_action_fault)),
            **rows("modulus", COUNT),
            **rows("labels", TEXT_MAP),
            **rows("regex*", text_or_list(REGEX)),
            **rows("if*", text_or_list(in_language(series_selector_fault, even_if_empty=True))),
        },
        unless=_SPELLINGS,
        finish=[_check_action],
    )
)


@lru_cache(maxsize=1024)
def label_name(key: str) -> str:
    return re.sub("[^a-zA-Z0-9_]", "_", key)


def keep(source: str, regex: str | int, action: str = "keep") -> Manifest:
    return {"action": action, "source_labels": [source], "regex": regex}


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
    rules = [keep(f"{META}{role}_label_{label_name(key)}", value) for key, value in labels]
    for term in selector.get("matchExpressions", ()):
        name = label_name(term["key"])
        operator = term["operator"]
        action = "keep" if operator in ("In", "Exists") else "drop"
        if operator in ("In", "NotIn"):
            rules.append(keep(f"{META}{role}_label_{name}", "|".join(term["values"]), action))
        elif operator in ("Exists", "DoesNotExist"):
            rules.append(keep(f"{META}{role}_labelpresent_{name}", "true", action))
    return rules


def container_port(port: str | int | None) -> list[Manifest]:
    if not port:
        return []
    return [keep(f"{META}pod_container_port_{'name' if isinstance(port, str) else 'number'}", str(port))]
