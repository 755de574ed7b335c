"""A parent's status, and a selected object's, in which each parent that selects it keeps one condition."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from ...._base.data import Manifest, dig
from ...._base.reasons import Reason
from .objects import KubeObject, Problem

_SUFFIX = ".victoriametrics.com/Applied"


class Judgement(NamedTuple):
    """What one parent says of an object that it selects."""

    problems: Sequence[Problem]
    remark: str = ""  # on an object that is loaded


def condition_type(parent: KubeObject) -> str:
    return f"{parent.name}.{parent.namespace}.{parent.kind.lower()}{_SUFFIX}"


def selected_status(
    selected: KubeObject, verdicts: Mapping[str, Judgement], undecided: Container[str], now: str
) -> Manifest | None:
    """Return the status that the selected object should have, which equals the one it has if nothing changed.

    `verdicts` is keyed by the condition type of each parent that selects it. The conditions of the `undecided` parents,
    such as those that failed or are paused, stay as they are. Those of all other parents go.
    """
    status = selected.manifest.get("status") or {}
    before = {condition["type"]: condition for condition in dig(status, "conditions", default=[])}
    conditions = {
        name: condition
        for name, condition in before.items()
        if name in verdicts or name in undecided or not name.endswith(_SUFFIX)
    }
    if not verdicts and conditions == before:
        return status or None
    generation = selected.metadata.get("generation", 0)
    for name, judgement in verdicts.items():
        conditions[name] = _condition(name, judgement, before.get(name, {}), generation, now)
    ours = [condition for name, condition in conditions.items() if name.endswith(_SUFFIX)]
    messages = sorted(condition.get("message", "") for condition in ours if condition["status"] != "True")
    state = "ignored" if not ours else "failed" if len(messages) == len(ours) else "operational"
    fields = {
        "conditions": list(conditions.values()),
        "observedGeneration": generation,
        "updateStatus": state,
        "reason": messages[0] if messages else None,
    }
    return {key: value for key, value in {**status, **fields}.items() if value or key not in fields}


def parent_status(before: Manifest, state: str, reason: str, generation: int, extra: Manifest, now: str) -> Manifest:
    """`state` is the updateStatus, and `extra` holds the fields that only some kinds have. A null goes."""
    conditions = {condition["type"]: condition for condition in before.get("conditions") or []}
    ready = {"type": "Ready", "status": str(state == "operational"), "reason": state.capitalize()}
    conditions["Ready"] = _with_times(ready, conditions.get("Ready", {}), generation, now)
    fields = {"updateStatus": state, "observedGeneration": generation, "conditions": list(conditions.values())}
    status = {**before, **extra, **fields, "reason": reason or None}
    return {key: value for key, value in status.items() if value is not None}


def fault_in(live: Manifest) -> str:
    """Return what the status says is wrong. A selected object that only some parents refuse is operational."""
    conditions = dig(live, "status", "conditions", default=())
    is_refused = any(each["type"].endswith(_SUFFIX) and each["status"] != "True" for each in conditions)
    has_failed = is_refused or dig(live, "status", "updateStatus") == "failed"
    return str(dig(live, "status", "reason", default="")) if has_failed else ""


def ready_condition(parent: Manifest) -> Manifest:
    """The operator writes none, and keeps ours. So it tells what we last found of the parent."""
    conditions = dig(parent, "status", "conditions", default=())
    return next((each for each in conditions if each.get("type") == "Ready"), {})


def _condition(name: str, judgement: Judgement, before: Manifest, generation: int, now: str) -> Manifest:
    problems, remark = judgement
    message = {"message": problems[0].msg if problems else remark} if problems or remark else {}
    condition = {"type": name, "status": str(not problems), **message, "reason": Reason.CONFIG_PARSED_AND_APPLIED.value}
    return _with_times(condition, before, generation, now)


def _with_times(condition: Manifest, before: Manifest, generation: int, now: str) -> Manifest:
    has_same_status = before.get("status") == condition["status"]
    is_current = has_same_status and before.get("observedGeneration") == generation
    return {
        **condition,
        "observedGeneration": generation,
        "lastTransitionTime": before.get("lastTransitionTime", now) if has_same_status else now,
        "lastUpdateTime": before.get("lastUpdateTime", now) if is_current else now,
    }
