"""One VMRule's groups."""

from __future__ import annotations

import re
from collections.abc import Hashable

from ...._base.data import Manifest
from ...._base.field_tables import (
    COUNT,
    FILLED,
    FLAG,
    NUMBER,
    PARAMS,
    TEXT,
    TEXT_MAP,
    checked,
    each,
    exactly_one,
    map_of,
    object_of,
    rows,
    then,
    with_unique_names,
)
from ..core.fields import needing
from ..core.scope import Scope
from ..languages.durations_and_sizes import duration_fault, forward_duration_fault, seconds
from ..languages.queries import expression_fault
from ..languages.templates import read_template
from ..languages.urls import header_fault

_TYPES = ("prometheus", "graphite", "vlogs")
_NEWER_WORDS = ("$type", "$interval", "$isPartial", "now", "formatTime")


def groups_of(scope: Scope, deduplicates: bool = False, namespace_label: str = "") -> list[Manifest]:
    spec = None if scope.faults else _SPEC(scope.kube_object.spec, scope)
    if not spec or scope.faults:
        return []
    groups: list[Manifest] = spec["groups"]
    for position, group in enumerate(groups):
        rules = list(enumerate(group["rules"]))
        if deduplicates:
            first_of = {_identity(rule): index for index, rule in reversed(rules)}
            rules = [(index, rule) for index, rule in rules if first_of[_identity(rule)] == index]
        seen: dict[Hashable, int] = {}
        for index, rule in rules:
            if namespace_label:
                rule["labels"] = {**rule.get("labels", {}), namespace_label: scope.kube_object.namespace}
            if (twin := seen.setdefault(_identity(rule), index)) != index:
                fault = f"has the name, the expr and the labels of rules[{twin}]."
                scope.refuse(fault, "groups", position, "rules", index)
        group["rules"] = [rule for index, rule in rules]
    return [] if scope.faults else groups


def _identity(rule: Manifest) -> Hashable:
    return rule.get("record"), rule.get("alert"), rule["expr"], frozenset(rule.get("labels", {}).items())


def _template(text: str, scope: Scope) -> str:
    if "{{" not in text:
        return text
    template = read_template(text)
    if template.fault and scope.checks_languages:
        scope.refuse(template.fault)
    for word in template.words.intersection(_NEWER_WORDS):
        scope.needs(word)
    return text


def _tenant_fault(tenant: str) -> str | None:
    if re.fullmatch("[0-9]{1,10}(:[0-9]{1,10})?", tenant) and all(int(part) < 2**32 for part in tenant.split(":")):
        return None
    return "must be one or two whole numbers below 2^32, joined by a colon."


def _type_fault(name: str) -> str | None:
    return None if name in _TYPES else f"must be one of {', '.join(_TYPES)}."


def _check_labels(source: Manifest, rule: Manifest, scope: Scope) -> None:
    if "__name__" in rule.get("labels", {}):
        scope.refuse("cannot be set by a rule.", "labels", "__name__")


def _check_group(source: Manifest, group: Manifest, scope: Scope) -> None:
    offset = seconds(group.get("eval_offset", "0")) or 0
    if abs(offset) > (seconds(group.get("interval", "0")) or 0):
        scope.refuse("must be no larger than the group's interval.", "eval_offset")
    if "eval_offset" in group and "eval_delay" in group:
        scope.refuse("cannot be given together with eval_delay.", "eval_offset")
    if offset < 0:
        scope.needs("a negative eval_offset", "eval_offset")
    if "tenant" in group:
        scope.warn("is known only to the enterprise vmalert. Any other refuses the whole file.", "tenant")
    for index, rule in enumerate(group["rules"] if scope.checks_languages else ()):
        if fault := expression_fault(rule["expr"], has_open_ranges=group.get("type") == "vlogs"):
            scope.refuse(fault, "rules", index, "expr")


_FORWARD = checked(forward_duration_fault)
_RULE = object_of(
    {
        **rows("record alert"),
        **rows("expr", FILLED),
        **rows("for keep_firing_for", _FORWARD),
        **rows("debug*", FLAG),
        **rows("update_entries_limit*", NUMBER),
        **rows("labels annotations", map_of(then(TEXT, _template))),
    },
    "expr",
    finish=[*exactly_one("record alert"), _check_labels],
)
_GROUP = object_of(
    {
        **rows("name", FILLED),
        **rows("rules*", each(_RULE)),
        **rows("interval", _FORWARD),
        **rows("eval_offset eval_delay", checked(duration_fault)),
        **rows("limit concurrency", COUNT),
        **rows("eval_alignment*", FLAG),
        **rows("labels", TEXT_MAP),
        **rows("tenant", needing("tenant", checked(_tenant_fault))),
        **rows("params", PARAMS),
        **rows("type", checked(_type_fault)),
        **rows("headers notifier_headers", each(checked(header_fault, even_if_empty=True))),
    },
    "name rules",
    finish=[_check_group],
)
_SPEC = object_of(rows("groups*", with_unique_names(_GROUP)), "groups")
