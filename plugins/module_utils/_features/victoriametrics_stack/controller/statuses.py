"""Writes the status of parents and of what they select, each only if it differs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

from ...._base.data import Manifest, describe, is_terminating
from ...._base.errors import InputError, SteadyStateError
from ...._base.parallel import in_parallel
from ...._base.reasons import AnyReason, Reason
from ...._cluster.discovery import Resource
from ...._controller.context import Context
from ...._controller.status import StatusWriter
from ...._engine import Outcome
from ..core.objects import KubeObject
from ..core.results import Configuration
from ..core.status import Judgement, condition_type, parent_status, selected_status
from ..stack import SELECTED_KINDS
from .events import Events
from .failures import failing_alone
from .kinds import FIELD_MANAGER, selected_kinds
from .ownership import has_finalizer
from .source import ClusterSource


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Finding(NamedTuple):
    """What a run has found of a parent."""

    update_status: str
    reason: str
    extra: Manifest  # the fields that only some kinds have
    failure: SteadyStateError | None


class Statuses:
    def __init__(self, context: Context, source: ClusterSource, kinds: Collection[str]) -> None:
        self.writer = StatusWriter(context.cluster, FIELD_MANAGER, context.dry_run, asks_server=False)
        self._events = None if context.dry_run else Events(context.cluster)
        self._report = context.report
        self._source = source
        self._kinds = kinds

    def write_parent(self, resource: Resource, listed: Manifest, generation: int, found: Finding) -> Manifest:
        """Return the parent as it then is. The caller reports the change, since a run may write it more than once."""

        def status_for(live: Manifest) -> Manifest:
            if live["metadata"].get("generation", 0) != generation:
                return live.get("status") or {}  # A newer run may have written it.
            before = live.get("status") or {}
            status = parent_status(before, found.update_status, found.reason, generation, found.extra, now())
            if not has_finalizer(live):
                status.pop("lastAppliedSpec", None)  # the operator's, which would be stale if it came back
            return status

        return self._write(resource, listed, status_for, found.failure.reason if found.failure else Reason.FAILED)

    def write_selected(self, configurations: Sequence[Configuration], children: Iterable[Outcome]) -> None:
        """Give each selected object its parents' verdicts, and report those that are broken.

        `configurations` are those that have been written, and `children` holds the self-scrapes as they now are.
        """
        verdicts: dict[str, dict[str, Judgement]] = {}
        for configuration in configurations:
            for each, problems in configuration.verdicts:
                judgement = Judgement(problems, configuration.remarks.get(each, ""))
                verdicts.setdefault(str(each), {})[condition_type(configuration.parent)] = judgement
        undecided = _Undecided(self._source, self._kinds, {condition_type(each.parent) for each in configurations})
        listed = {str(each): each for kind in selected_kinds(self._kinds) for each in self._source.listed(kind)}
        self_scrapes = {
            describe(each.live): KubeObject({**each.live, "metadata": {"generation": 1, **each.live["metadata"]}})
            for each in children
            if each.target.resource.kind in SELECTED_KINDS and each.live
        }
        selectable = {**listed, **self_scrapes}
        time = now()
        due = []
        for name, selected in selectable.items():
            own = verdicts.get(name, {})
            status = selected_status(selected, own, undecided, time)
            if status != (selected.manifest.get("status") or None) and not is_terminating(selected.manifest):
                due.append((selected, own))
            elif own and name not in self_scrapes:
                self._report.unchanged()
        in_parallel(lambda pair: self._write_verdicts(*pair, undecided), due)
        for name, own in verdicts.items():
            messages = dict.fromkeys(problem.msg for found in own.values() for problem in found.problems)
            if messages and (broken := selectable.get(name)):
                self._report.failed_afterwards(broken.manifest, InputError(" ".join(messages)))

    def report_change(self, before: Manifest, after: Manifest) -> None:
        before, after = _as_shown(before), _as_shown(after)
        if before == after:
            self._report.unchanged()
        else:
            self._report.changed("updated", before, after, with_status=True)

    def _write_verdicts(self, selected: KubeObject, verdicts: dict[str, Judgement], undecided: _Undecided) -> None:
        def status_for(live: Manifest) -> Manifest | None:
            if live["metadata"].get("generation") != selected.metadata.get("generation"):
                return live.get("status")  # the verdict is about another spec
            return selected_status(KubeObject(live), verdicts, undecided, now())

        listed = selected.manifest
        resource = self._source.resource_of(selected.kind)
        with failing_alone(lambda error: self._report.failed(listed, error)):
            self.report_change(
                listed, self._write(resource, listed, status_for, Reason.BAD_INPUT) if resource else listed
            )

    def _write(
        self, resource: Resource, listed: Manifest, status_for: Callable[[Manifest], Manifest | None], reason: AnyReason
    ) -> Manifest:
        """Replace the whole status, and return the object as it then is. One that is gone is returned as it was."""

        def fields_for(live: Manifest) -> Manifest:
            if is_terminating(live) or not resource.has_status:
                return {}
            return {**dict.fromkeys(live.get("status") or {}), **(status_for(live) or {})}

        outcome = self.writer.set(resource, listed, fields_for)
        for warning in outcome.warnings:
            self._report.warn(warning, listed)
        if outcome.error:
            raise outcome.error
        if self._events and outcome.is_written and outcome.before and outcome.live:
            self._events.tell(outcome.before, outcome.live, reason, now())
        return outcome.live or listed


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
