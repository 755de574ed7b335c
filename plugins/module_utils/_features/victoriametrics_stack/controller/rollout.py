"""Writes a parent's workloads stage by stage, and replaces the pods that Kubernetes does not.

Nothing is remembered between runs: one that starts in the middle finds the finished stages ready, and goes on.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone

from ...._base.data import Manifest, describe, is_terminating, uid_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._cluster.client import Write
from ...._cluster.discovery import PODS
from ...._cluster.errors import ApiError
from ...._cluster.retry import is_conflict_or_gone
from ...._controller.context import Context
from ...._engine import UNREAD, Engine, Target
from . import progress
from .blockers import Blockers
from .kinds import FIELD_MANAGER
from .lists import Lists
from .parent_state import ParentState
from .progress import Unready
from .targets import resuming

_WRITE = Write(FIELD_MANAGER)


@dataclass(eq=False)
class Rollout:
    context: Context
    engine: Engine
    blockers: Blockers
    family: ParentState
    may_wait: bool
    _stages: list[list[Target]] = field(init=False)  # those that are not known to be ready
    _is_written: bool = False  # of the first of them
    _replaced: set[str] = field(default_factory=set)  # the uids of pods

    def __post_init__(self) -> None:
        stages: dict[int, list[Target]] = {}
        for identity, workload in self.family.workloads.items():
            stages.setdefault(workload.stage, []).append(self.family.targets[identity])
        self._stages = [stages[number] for number in sorted(stages)]
        self.family.is_applied = not stages

    @property
    def held_back(self) -> list[Target]:
        return [target for stage in self._stages[self._is_written :] for target in stage]

    def due(self, lists: Lists) -> list[Target]:
        """Return the workloads to write now."""
        if self._is_written or not self._stages:
            return []
        self._is_written = True
        return [self._as_listed(target, lists) for target in self._stages[0]]

    def advance(self, lists: Lists) -> bool:
        """Do what can be done for the stage that is written, and return whether the next one is due."""
        self.family.is_applied = len(self._stages) <= 1
        states = [self._step(target, lists) for target in (self._stages[0] if self._stages else ())]
        unready = sorted(filter(None, states), key=lambda state: not state.is_failure)
        self.family.unready = unready[0].why if unready else ""
        if unready and unready[0].is_failure:
            raise SteadyStateError(f"{unready[0].why}.", Reason.NOT_READY)
        if unready:
            return False
        self._stages, self._is_written = self._stages[1:], False
        return bool(self._stages)

    def _as_listed(self, target: Target, lists: Lists) -> Target:
        live = lists.named_in(target.resource, target.namespace).get(target.name)
        if target.resource.kind == "StatefulSet" and (live is None or is_terminating(live)):
            pods = [_as_orphan(pod, live) for pod in lists.named_in(PODS, target.namespace).values()]
            target = resuming(target, self.family.workloads[target.identity], pods)
        return replace(target, live=live or (UNREAD if target.live else None))

    def _step(self, target: Target, lists: Lists) -> Unready | None:
        if "/spec/replicas" in self.context.report.row_of(target.manifest).get("fields", ()):
            self.blockers.remove_autoscalers_of(self.family, target)
        live = lists.named_in(target.resource, target.namespace).get(target.name)
        if self.context.dry_run and self.context.report.row_of(target.manifest).get("action"):
            return self._predict(target, lists)
        if live is None or is_terminating(live):
            raise SteadyStateError(f"{describe(target.manifest)} was deleted while it rolled out.", Reason.NOT_READY)
        state = progress.shortfall(live)
        if not progress.is_observed(live):
            return self._unless_outwaited(state)
        if not state and not progress.is_replaced_by_us(live):
            return None
        pods = progress.pods_of(live, lists.named_in(PODS, target.namespace).values())
        trouble = progress.trouble_among(live, pods)
        if trouble and trouble.is_failure:
            return trouble
        if progress.is_replaced_by_us(live):
            state = self._replace_pods(target, live, pods) or state
            if not state:
                self._record_revision(target, live)
        if state and state.is_failure:
            return state
        return self._unless_outwaited(trouble or state if state else None)

    def _replace_pods(self, target: Target, live: Manifest, pods: Sequence[Manifest]) -> Unready | None:
        allowed = self.family.workloads[target.identity].max_unavailable
        now = datetime.now(timezone.utc)
        outdated = progress.outdated_among(live, pods)
        is_predicted = self.context.dry_run and self.may_wait
        for pod in outdated if is_predicted else progress.next_to_replace(live, pods, allowed, now):
            try:
                self._replace(pod, honours_budgets=allowed != "100%")
            except ApiError as error:
                if error.is_refused_by_budget:
                    return Unready(f"{describe(pod)} is outdated, and a PodDisruptionBudget refuses its eviction")
                if not is_conflict_or_gone(error):
                    raise SteadyStateError(f"{describe(pod)} could not be replaced: {error}", error.reason) from None
                if error.after_lost_answer:
                    self._note_replaced(pod)
                break
        if outdated:
            return Unready(f"{describe(live)} is not ready: its pods are being replaced")
        if len(pods) < progress.replicas_of(live) or not all(progress.is_available(pod, live, now) for pod in pods):
            return Unready(f"{describe(live)} is not ready: not all of its pods are available")
        return None

    def _replace(self, pod: Manifest, honours_budgets: bool) -> None:
        if honours_budgets:
            self.blockers.remove_budgets_of(self.family, pod)
        if not self.context.dry_run:
            self.engine._gate.replace_pod(pod, _WRITE, honours_budgets)
        self._note_replaced(pod)

    def _note_replaced(self, pod: Manifest) -> None:
        if uid_of(pod) not in self._replaced and not is_terminating(pod):
            self._replaced.add(uid_of(pod))
            self.family.has_changed = True
            named = PODS.blank(pod["metadata"]["namespace"], pod["metadata"]["name"])
            msg = "Its StatefulSet creates it again, from the current template."
            self.context.report.changed("deleted", named, None, verified=not self.context.dry_run, msg=msg)

    def _record_revision(self, target: Target, live: Manifest) -> None:
        """Under OnDelete, Kubernetes leaves the old revision as the current one."""
        revision = live["status"].get("updateRevision")
        if live["status"].get("currentRevision") == revision:
            return
        self.context.report.note_side_effect(f"The status of {describe(live)} records the finished rollout.")
        fields = {"currentRevision": revision, "currentReplicas": progress.replicas_of(live)}
        steps = [{"op": "add", "path": f"/status/{name}", "value": value} for name, value in fields.items()]
        # The test takes the place of a resourceVersion, which Kubernetes' own writes to the status keep moving.
        guard = {"op": "test", "path": "/status/updateRevision", "value": revision}
        if not self.context.dry_run:
            self.context.cluster.patch(target.resource, live, [guard, *steps], _WRITE, subresource="status")

    def _predict(self, target: Target, lists: Lists) -> Unready | None:
        """Say what follows from a write that check mode has left out."""
        before = target.live
        if before and progress.is_replaced_by_us(target.manifest) and self.may_wait:
            pods = progress.pods_of(before, lists.named_in(PODS, target.namespace).values())
            staying = pods[: progress.replicas_of(self.family.targets[target.identity].live or before)]
            after = {**(self.family.targets[target.identity].live or before), "status": before.get("status")}
            for pod in staying if changes_template(self.context, target) else progress.outdated_among(after, staying):
                self._note_replaced(pod)
        return self._unless_outwaited(progress.shortfall({**target.manifest, "status": {}}))

    def _unless_outwaited(self, state: Unready | None) -> Unready | None:
        """Check mode takes it that a real run's wait would end well."""
        return None if self.context.dry_run and self.may_wait and self.family.has_changed else state


def changes_template(context: Context, workload: Target) -> bool:
    return any(path.startswith("/spec/template") for path in context.report.row_of(workload.manifest).get("fields", ()))


def _as_orphan(pod: Manifest, owner: Manifest | None) -> Manifest:
    """Return the pod as it is once the garbage collector has let go of a StatefulSet that is being replaced."""
    references = [
        each for each in pod["metadata"].get("ownerReferences", []) if not owner or each["uid"] != uid_of(owner)
    ]
    return {**pod, "metadata": {**pod["metadata"], "ownerReferences": references}}
