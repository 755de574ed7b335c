"""Writes the status of parents and of what they select, each only if it differs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timezone
from functools import partial

from ...._base.data import Manifest, describe, is_terminating, uid_of
from ...._base.errors import InputError
from ...._base.parallel import in_parallel
from ...._cluster.client import Write, version_guard
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._cluster.retry import retry_on_conflict
from ...._controller.context import Context
from ...._engine import Engine, shortened
from ..core.objects import KubeObject, Problem
from ..core.status import condition_type, parent_status, selected_status
from ..stack import PARENTS, SELECTED_KINDS
from .kinds import FIELD_MANAGER
from .ownership import has_finalizer
from .parent_state import ParentState
from .source import ClusterSource

_LONGEST_REASON = 1000


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def _state_of(family: ParentState, context: Context) -> tuple[str, str]:
    """Return the parent's updateStatus and reason."""
    if family.failure:
        return "failed", shortened(context.report.masked_text(str(family.failure)), _LONGEST_REASON)
    if family.children is None:
        return "paused", ""
    sentences = [f"{family.waits_for}."] if family.waits_for else []
    reason = shortened(" ".join([*sentences, *family.notes]), _LONGEST_REASON)
    return "expanding" if family.waits_for else "operational", reason


def conclude(context: Context, family: ParentState) -> dict[str, str]:
    """Write the parent's last status, report its outcome, and return its row of `parents`."""
    report, parent = context.report, family.parent
    if family.is_outdated:
        report.warn("It changed while this run waited for it. The next run goes on.", parent.manifest)
    else:
        with family.failing_alone():
            write_parent(context, family)
    _report_status(context, parent.manifest, family.live)
    for note in family.notes:
        report.warn(note, parent.manifest)
    if family.failure:
        report.failed_afterwards(parent.manifest, family.failure)
    elif family.waits_for and context.run_again:
        context.run_again()
    elif family.waits_for and not family.is_outdated:
        report.warn(f"It is still expanding, and the next run goes on: {family.waits_for}.", parent.manifest)
    state, reason = _state_of(family, context)
    return {"kind": parent.kind, "namespace": parent.namespace, "name": parent.name, "status": state, "reason": reason}


def write_parent(context: Context, family: ParentState) -> None:
    """Bring `family.live` up to date. The caller reports the outcome, since a run may write it more than once."""
    extra = family.children.status if family.children else {}
    generation = family.parent.metadata.get("generation", 0)

    def status_for(live: Manifest) -> Manifest:
        status = parent_status(live.get("status") or {}, *_state_of(family, context), generation, extra, now())
        if not has_finalizer(live):
            status.pop("lastAppliedSpec", None)  # the operator's, which would be stale if it came back
        return status

    family.live = _write(context, family.resource, family.live, status_for)


def write_selected(
    context: Context, engine: Engine, source: ClusterSource, families: Sequence[ParentState], kinds: Collection[str]
) -> None:
    """Give each selected object its parents' verdicts, and report those that are broken."""
    decided = [family for family in families if family.is_configured]
    verdicts: dict[str, dict[str, list[Problem]]] = {}
    for family in decided:
        for child, problems in family.children.configuration.verdicts if family.children else ():
            verdicts.setdefault(str(child), {})[condition_type(family.parent)] = problems
    undecided = _Undecided(source, kinds, {condition_type(family.parent) for family in decided})
    selected = {str(each): each for kind in selected_kinds(kinds) for each in source.listed(kind)}
    self_scrapes = {
        describe(target.manifest): KubeObject({**target.live, "metadata": {"generation": 1, **target.live["metadata"]}})
        for family in decided
        for target in family.targets.values()
        if target.resource.kind in SELECTED_KINDS and target.live
    }
    time = now()
    due = []
    for name, child in {**selected, **self_scrapes}.items():
        own = verdicts.get(name, {})
        status = selected_status(child, own, undecided, time)
        if status != (child.manifest.get("status") or None) and not is_terminating(child.manifest):
            due.append((child, own))
        elif own and name not in self_scrapes:
            context.report.unchanged()

    def write(pair: tuple[KubeObject, dict[str, list[Problem]]]) -> None:
        _write_selected(context, source, *pair, undecided)

    in_parallel(write, due)
    for name, own in verdicts.items():
        messages = dict.fromkeys(problem.msg for found in own.values() for problem in found)
        if messages and (broken := self_scrapes.get(name) or selected.get(name)):
            context.report.failed_afterwards(broken.manifest, InputError(" ".join(messages)))


def selected_kinds(parent_kinds: Collection[str]) -> list[str]:
    return list(dict.fromkeys(kind for parent in parent_kinds for kind in PARENTS[parent].selects))


class _Undecided:
    """Holds the condition type of each parent that may still select an object, though this run cannot tell."""

    def __init__(self, source: ClusterSource, kinds: Collection[str], decided: set[str]) -> None:
        self._source = source
        self._kinds = {kind.lower(): kind for kind in kinds}
        self._decided = decided
        self._present = {condition_type(parent) for kind in kinds for parent in source.listed(kind)}

    def __contains__(self, name: object) -> bool:
        if name in self._decided:
            return False
        parts = str(name).split(".")  # NAME.NAMESPACE.KIND.victoriametrics.com/Applied
        if name in self._present or len(parts) < 5 or parts[-3] not in self._kinds:
            return True
        return not self._source.has_listed(self._kinds[parts[-3]], parts[-4])


def _write_selected(
    context: Context,
    source: ClusterSource,
    child: KubeObject,
    verdicts: dict[str, list[Problem]],
    undecided: _Undecided,
) -> None:
    def status_for(live: Manifest) -> Manifest | None:
        if live["metadata"].get("generation") != child.metadata.get("generation"):
            return live.get("status")  # the verdict is about another spec
        return selected_status(KubeObject(live), verdicts, undecided, now())

    resource = source.resource_of(child.kind)
    try:
        written = _write(context, resource, child.manifest, status_for) if resource else child.manifest
    except ApiError as error:
        if error.code == 401:
            raise
        context.report.failed(child.manifest, error)
    else:
        _report_status(context, child.manifest, written)


def _report_status(context: Context, before: Manifest, after: Manifest) -> None:
    before, after = _as_shown(before), _as_shown(after)
    if before == after:
        context.report.unchanged()
    else:
        context.report.changed("updated", before, after, with_status=True)


def _as_shown(live: Manifest) -> Manifest:
    """Return the status alone, and without its times, which check mode could not predict."""
    status = dict(sorted((live.get("status") or {}).items()))
    if "conditions" in status:
        status["conditions"] = [
            {key: each[key] for key in sorted(each) if not key.endswith("Time")} for each in status["conditions"]
        ]
    metadata = {key: live["metadata"][key] for key in ("namespace", "name")}
    named = {"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}
    return {**named, "status": status} if status else named


def _write(
    context: Context, resource: Resource, listed: Manifest, status_for: Callable[[Manifest], Manifest | None]
) -> Manifest:
    """Return the object as it then is. One that is gone is returned as it was."""
    write = Write(FIELD_MANAGER, warn=partial(context.report.warn, about=listed))
    namespace, name = listed["metadata"]["namespace"], listed["metadata"]["name"]

    def attempt(is_retry: bool) -> Manifest:
        live = context.cluster.get_current(resource, namespace, name) if is_retry else listed
        if not live or uid_of(live) != uid_of(listed) or is_terminating(live):
            return listed
        status = status_for(live)
        if status == live.get("status"):
            return live
        if context.dry_run:
            return {**live, "status": status}
        steps = [version_guard(live), {"op": "add", "path": "/status", "value": status}]
        return context.cluster.patch(resource, live, steps, write, subresource="status")

    try:
        return retry_on_conflict(attempt)
    except ApiError as error:
        if error.code == 404:
            return listed
        raise
