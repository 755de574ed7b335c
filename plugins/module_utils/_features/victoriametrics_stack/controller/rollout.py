"""Writes a parent's workloads stage by stage, and replaces the pods that Kubernetes does not.

Nothing is remembered between runs: one that starts in the middle finds the finished stages ready, and goes on.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from ...._base.data import Manifest, describe, dig, is_terminating, uid_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._cluster.discovery import PODS
from ...._cluster.errors import ApiError, is_connection_failure
from ...._cluster.retry import is_conflict_or_gone
from ...._controller.context import Context
from ...._controller.index import Index
from ...._controller.status import StatusWriter
from ...._engine import UNREAD, Causes, Engine, Identity, Outcome, Target
from . import progress
from .blockers import Blockers
from .child_objects import Applied
from .desired_objects import Desired
from .ownership import has_finalizer
from .progress import Unready
from .pvcs import Growth, Pvcs
from .targets import resuming


@dataclass(frozen=True)
class Progress:
    """How far one parent has got."""

    pvcs: Growth = field(default_factory=Growth)
    has_changed: bool = False  # whether this run has written anything of it
    workloads: Mapping[Identity, Outcome] = field(default_factory=dict)  # those that have been applied
    is_applied: bool = False  # all of them have
    unready: Unready | None = None  # the first that is not ready
    is_outdated: bool = False  # the parent was changed or deleted while the run waited
    failure: SteadyStateError | None = None

    @property
    def waits_for(self) -> str:
        return self.unready.why if self.unready else self.pvcs.growing

    @property
    def restarts(self) -> list[str]:
        """The workloads whose pod template has changed."""
        return [describe(each.target.manifest) for each in self.workloads.values() if _changes_template(each)]


@dataclass(frozen=True)
class Tools:
    """What all rollouts of a run share."""

    context: Context
    engine: Engine  # It has no report, since a refused eviction is no failure.
    statuses: StatusWriter
    blockers: Blockers
    pvcs: Pvcs
    may_wait: bool


class Rollout:
    def __init__(self, tools: Tools, desired: Desired, start: Progress) -> None:
        self._tools = tools
        self._report = tools.context.report
        self._dry_run = tools.context.dry_run
        self.desired = desired
        stages: dict[int, list[Target]] = {}
        for identity, workload in desired.workloads.items():
            stages.setdefault(workload.stage, []).append(desired.targets[identity])
        self._stages = [stages[number] for number in sorted(stages)]  # those that are not known to be ready
        self._is_written = False  # of the first of them
        self._replaced: set[str] = set()  # the uids of pods
        self.progress = replace(start, is_applied=not stages)
        self.index: Index | None = None  # its latest look at the cluster

    @property
    def is_active(self) -> bool:
        return not (self.progress.failure or self.progress.is_outdated)

    @property
    def held_back(self) -> list[Target]:
        return [target for stage in self._stages[self._is_written :] for target in stage]

    def fail(self, error: SteadyStateError | None) -> None:
        self.progress = replace(self.progress, failure=self.progress.failure or error)

    def look_again(self, parent: Manifest | None, index: Index) -> None:
        """Stop work on a parent that has changed, since a newer run may be at it already."""
        if not parent or _version_of(parent) != _version_of(self.desired.parent.manifest):
            self.progress = replace(self.progress, is_outdated=True)
        elif self.progress.pvcs.growing:
            found = self._tools.pvcs.bring_up_to_date(self.desired, index)
            pvcs = self.progress.pvcs._replace(growing="").joined(found)
            self.progress = replace(self.progress, pvcs=pvcs, has_changed=self.progress.has_changed or pvcs.has_changed)

    def due(self, index: Index) -> list[Target]:
        """Return the workloads to write now."""
        if self._is_written or not self._stages:
            return []
        self._is_written = True
        return [self._as_listed(target, index) for target in self._stages[0]]

    def take(self, applied: Applied) -> None:
        """Take in what became of the workloads that were due."""
        outcomes = applied.outcomes.values()
        has_changed = self.progress.has_changed or any(each.is_written for each in outcomes)
        workloads = {**self.progress.workloads, **applied.outcomes}
        self.progress = replace(self.progress, workloads=workloads, has_changed=has_changed)
        self.fail(applied.failure)
        if has_finalizer(self.desired.parent.manifest):
            for outcome in filter(_changes_template, outcomes):
                msg = "Its pod template differs from the operator's, so taking it over restarts its pods."
                self._report.warn(msg, outcome.target.manifest)

    def advance(self, index: Index) -> bool:
        """Do what can be done for the stage that is written, and return whether the next one is due."""
        self.index = index
        states = [self._step(target, index) for target in (self._stages[0] if self._stages else ())]
        unready = min(filter(None, states), key=lambda state: not state.is_failure, default=None)
        self.progress = replace(self.progress, unready=unready, is_applied=len(self._stages) <= 1)
        if unready and unready.is_failure:
            raise SteadyStateError(f"{unready.why}.", Reason.NOT_READY)
        if unready:
            return False
        self._stages, self._is_written = self._stages[1:], False
        return bool(self._stages)

    def explained(self, causes: Causes) -> Progress:
        """Add what only an event tells, such as a full quota, a node that fits no pod, or a Secret that is missing."""
        unready = self.progress.unready
        if unready and unready.suspect and (warning := causes.latest_warning(unready.suspect)):
            return replace(self.progress, unready=Unready(f"{unready.why}; {warning}"))
        return self.progress

    def _as_listed(self, target: Target, index: Index) -> Target:
        live = index.get(target.resource, target.namespace, target.name)
        if target.resource.kind == "StatefulSet" and (live is None or is_terminating(live)):
            pods = [_as_orphan(pod, live) for pod in index.in_namespace(PODS, target.namespace).values()]
            target = resuming(target, self.desired.workloads[target.identity], pods)
        return replace(target, live=live or (UNREAD if target.live else None))

    def _step(self, target: Target, index: Index) -> Unready | None:
        outcome = self.progress.workloads[target.identity]
        if outcome.has_changed("spec", "replicas"):
            self._tools.blockers.remove_autoscalers_of(self.desired, target)
        if self._dry_run and outcome.is_written:
            self._predict_replacements(target, outcome, index)
            state = progress.shortfall({**target.manifest, "status": {}})
        else:
            state = self._move_on(target, index)
        # Check mode takes it that a real run's wait would end well.
        would_be_outwaited = self._dry_run and self._tools.may_wait and self.progress.has_changed
        if state and not state.is_failure and would_be_outwaited:
            return None
        return state

    def _move_on(self, target: Target, index: Index) -> Unready | None:
        """Replace the pods that are due, and return what the workload waits for."""
        live = index.get(target.resource, target.namespace, target.name)
        if live is None or is_terminating(live):
            raise SteadyStateError(f"{describe(target.manifest)} was deleted while it rolled out.", Reason.NOT_READY)
        state = progress.shortfall(live)
        if not progress.is_observed(live) or not (state or progress.is_replaced_by_us(live)):
            return state
        pods = progress.pods_of(live, index.in_namespace(PODS, target.namespace).values())
        trouble = progress.trouble_among(live, pods)
        if trouble and trouble.is_failure:
            return trouble
        if progress.is_replaced_by_us(live):
            state = self._replace_pods(target, live, pods, index) or state
            if not state:
                self._record_revision(target, live)
        if not state or state.is_failure:
            return state
        # An old pod's trouble must not hide that no new pod can be created.
        if trouble and not progress.cannot_create_pods(live):
            state = state._replace(why=trouble.why, suspect=trouble.suspect)
        # Under OrderedReady the later pods are missing only because an earlier one is not ready.
        waits_in_line = trouble and live["spec"].get("podManagementPolicy") == "OrderedReady"
        return state._replace(suspect=live) if progress.is_short_of_pods(live) and not waits_in_line else state

    def _replace_pods(self, target: Target, live: Manifest, pods: Sequence[Manifest], index: Index) -> Unready | None:
        allowed = self.desired.workloads[target.identity].max_unavailable
        now = datetime.now(timezone.utc)
        outdated = progress.outdated_among(live, pods)
        is_predicted = self._dry_run and self._tools.may_wait
        for pod in outdated if is_predicted else progress.next_to_replace(live, pods, allowed, now):
            error = self._evict(pod, allowed != "100%" and progress.is_ready(pod), index)
            if error is None:
                continue
            if isinstance(error, ApiError) and error.is_refused_by_budget:
                why = f"{describe(pod)} is outdated, and a PodDisruptionBudget refuses its eviction"
                return Unready(why, ends_unseen=True)
            if is_conflict_or_gone(error):
                break
            if is_connection_failure(error):
                raise error
            raise SteadyStateError(f"{describe(pod)} could not be replaced: {error}", error.reason)
        waits_for_clock = bool(live["spec"].get("minReadySeconds"))
        if outdated:
            return Unready(f"{describe(live)} is not ready: its pods are being replaced", ends_unseen=waits_for_clock)
        if len(pods) < progress.replicas_of(live) or not all(progress.is_available(pod, live, now) for pod in pods):
            why = f"{describe(live)} is not ready: not all of its pods are available"
            return Unready(why, ends_unseen=waits_for_clock)
        return None

    def _evict(self, pod: Manifest, honour_budgets: bool, index: Index) -> SteadyStateError | None:
        if honour_budgets:
            self._tools.blockers.remove_budgets_of(self.desired, pod)
        outcome = self._tools.engine.evict(pod, honour_budgets=honour_budgets)
        index.take(outcome)
        if outcome.is_written:
            self._note_replaced(pod)
        return outcome.error

    def _note_replaced(self, pod: Manifest) -> None:
        if uid_of(pod) not in self._replaced and not is_terminating(pod):
            self._replaced.add(uid_of(pod))
            self.progress = replace(self.progress, has_changed=True)
            named = PODS.blank(pod["metadata"]["namespace"], pod["metadata"]["name"])
            msg = "Its StatefulSet creates it again, from the current template."
            self._report.changed("deleted", named, None, verified=not self._dry_run, msg=msg)

    def _record_revision(self, target: Target, listed: Manifest) -> None:
        """Under OnDelete, Kubernetes leaves the old revision as the current one."""
        revision = listed["status"].get("updateRevision")

        def fields_for(live: Manifest) -> Manifest:
            if dig(live, "status", "updateRevision") != revision or dig(live, "status", "currentRevision") == revision:
                return {}
            return {"currentRevision": revision, "currentReplicas": progress.replicas_of(live)}

        if not fields_for(listed):
            return
        self._report.note_side_effect(f"The status of {describe(listed)} records the finished rollout.")
        if error := self._tools.statuses.set(target.resource, listed, fields_for).error:
            raise error

    def _predict_replacements(self, target: Target, outcome: Outcome, index: Index) -> None:
        """Report the pods that would go after a write that check mode has left out."""
        before = target.live
        if not (before and progress.is_replaced_by_us(target.manifest) and self._tools.may_wait):
            return
        after = {**(outcome.live or before), "status": before.get("status")}
        pods = progress.pods_of(before, index.in_namespace(PODS, target.namespace).values())
        staying = pods[: progress.replicas_of(after)]
        for pod in staying if _changes_template(outcome) else progress.outdated_among(after, staying):
            self._note_replaced(pod)


def _changes_template(workload: Outcome) -> bool:
    return workload.has_changed("spec", "template")


def _version_of(parent: Manifest) -> tuple[str, int, bool]:
    return uid_of(parent), parent["metadata"]["generation"], is_terminating(parent)


def _as_orphan(pod: Manifest, owner: Manifest | None) -> Manifest:
    """Return the pod as it is once the garbage collector has let go of a StatefulSet that is being replaced."""
    references = [
        each for each in pod["metadata"].get("ownerReferences", []) if not owner or each["uid"] != uid_of(owner)
    ]
    return {**pod, "metadata": {**pod["metadata"], "ownerReferences": references}}
