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
    with_unique_names,
)
from ..core.fields import check_language, needing
from ..core.scope import Scope
from ..languages import graphite, logsql, metricsql
from ..languages.durations_and_sizes import duration_fault, forward_duration_fault, seconds
from ..languages.syntax import Release, Verdict
from ..languages.template_functions import VMALERT
from ..languages.templates import template_verdict
from ..languages.urls import header_fault
from .program import Vmalert

_TYPES = {
    "prometheus": metricsql.expression_verdict,
    "graphite": graphite.expression_verdict,
    "vlogs": logsql.expression_verdict,
}
_NEEDS_BOTH_BRACES_SINCE = (1, 108)  # to take a text for a template


def groups_of(scope: Scope, vmalert: Vmalert) -> list[Manifest]:
    spec = None if scope.faults else _SPEC(scope.kube_object.spec, scope)
    if not spec or scope.faults:
        return []
    groups: list[Manifest] = spec["groups"]
    for position, group in enumerate(groups):
        with scope.at("groups", position):
            _check_languages(group, scope, vmalert)
        rules = list(enumerate(group["rules"]))
        if vmalert.deduplicates:
            first_of = {_identity(rule): index for index, rule in reversed(rules)}
            rules = [(index, rule) for index, rule in rules if first_of[_identity(rule)] == index]
        seen: dict[Hashable, int] = {}
        for index, rule in rules:
            if vmalert.namespace_label:
                rule["labels"] = {**rule.get("labels", {}), vmalert.namespace_label: scope.kube_object.namespace}
            if (twin := seen.setdefault(_identity(rule), index)) != index:
                fault = f"has the name, the expr and the labels of rules[{twin}]."
                scope.refuse(fault, "groups", position, "rules", index)
        group["rules"] = [rule for index, rule in rules]
    return [] if scope.faults else groups


def _identity(rule: Manifest) -> Hashable:
    return rule.get("record"), rule.get("alert"), rule["expr"], frozenset(rule.get("labels", {}).items())


def _check_languages(group: Manifest, scope: Scope, vmalert: Vmalert) -> None:
    expression_verdict = _TYPES.get(group.get("type") or vmalert.default_type) if vmalert.checks_expressions else None
    for index, rule in enumerate(group["rules"]):
        if expression_verdict:
            check_language(expression_verdict, rule["expr"], scope, "rules", index, "expr")
        for field in ("labels", "annotations"):
            for name, text in rule.get(field, {}).items():
                if vmalert.checks_templates and "{{" in text:
                    check_language(_template_verdict, text, scope, "rules", index, field, name)


def _template_verdict(text: str, release: Release) -> Verdict | None:
    if "}}" not in text and release >= _NEEDS_BOTH_BRACES_SINCE:
        return None
    return template_verdict(text, VMALERT, release)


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


_FORWARD = checked(forward_duration_fault)
_RULE = object_of(
    {
        **rows("record alert"),
        **rows("expr", FILLED),
        **rows("for keep_firing_for", _FORWARD),
        **rows("debug*", FLAG),
        **rows("update_entries_limit*", NUMBER),
        **rows("labels annotations", map_of(TEXT)),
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
