"""Applies or deletes many objects: in waves, concurrently inside a wave, and past any one object's failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .._base import kinds
from .._base.data import Manifest, is_terminating, with_metadata
from .._base.errors import SteadyStateError
from .._cluster.client import Cluster, Write
from .._cluster.discovery import Resource
from .._features.converge.input_owners import InputOwners
from .delete.deletion import Deletion
from .delete.gate import Gate
from .guards import Cause
from .hooks import WriteHook
from .model import DEFAULT_PHASE, FIRST_PHASE, UNREAD, Holdings, Options, Position, Target
from .plan import rejections
from .plan.observe import Observer, SeenMembers, grouped
from .plan.planner import Planner
from .plan.prerequisites import Prerequisites
from .report.report import Report
from .wait.readiness import pending, reports_nothing
from .wait.waiter import Waiter
from .write.batch import Batch
from .write.blockers import Blocked, may_be_blocked
from .write.handover import Handover
from .write.operator_sdk import OperatorResource
from .write.phases import Phases
from .write.remover import Remover
from .write.writer import Run, Writer

_RETRY_PAUSE = 0.25


class Engine:
    """Outcomes go to the report. Only what ends the whole run, such as a server that is gone, is raised."""

    def __init__(
        self,
        cluster: Cluster,
        options: Options,
        report: Report,
        seen_members: SeenMembers | None = None,
        owners: InputOwners | None = None,
        links: Sequence[WriteHook] = (),
        holdings: Holdings | None = None,
    ) -> None:
        self._cluster = cluster
        self._options = options
        self._report = report
        self._owners = owners
        self._observer = Observer(cluster, bool(options.namespaces), seen_members)
        self._waiter = Waiter(cluster, options, report)
        self._operator_resource = OperatorResource(cluster) if cluster.operator_resource else None
        self.prerequisites = Prerequisites(cluster, options)
        self._planner = Planner(cluster, options, self.prerequisites)
        self.gate = Gate(cluster, options, self._waiter, holdings)
        links = [owners, *links] if owners else links
        handover = Handover(cluster, self.gate, holdings.namespace or "default") if holdings else None
        self._run = run = Run(
            cluster, options, report, self.prerequisites, self._planner, self.gate, self._waiter, links, handover
        )
        self.batch = Batch(partial(Writer, run), report, options.concurrency)
        self._remover = Remover(options, report, self.gate, self._waiter, self.batch)
        self.phases = Phases(run, self.batch, self._position)
        self._parent_deadline: float | None = None

    def apply(
        self,
        targets: Sequence[Target],
        keep: bool = False,
        before_later_waves: Callable[[list[Target]], None] | None = None,
    ) -> list[Target]:
        """With `keep`, return the targets with their resulting objects. Otherwise those are dropped, to save memory.

        `before_later_waves` gets the targets that may need work, once Namespaces and CRDs are in place.
        """
        if self._operator_resource:
            targets = [self._operator_resource.marked(target) for target in targets]
        is_wanted = partial(self._is_needed_later, keep)
        self.phases.waits_for_webhooks = len({target.phase or DEFAULT_PHASE for target in targets}) > 1
        # The first wave decides which kinds are served, so the rest is not read before it.
        is_first = grouped(targets, lambda target: self._position(target).phase == FIRST_PHASE)
        unsettled, applied = self._sort_out(is_first.get(True, []), is_wanted)
        applied += self.phases.apply_waves(unsettled, is_wanted)
        if not self._options.dry_run:
            self._waiter.until_served(
                [target for target in applied if target.kind == kinds.CRD and self._is_unserved(target)]
            )
        unsettled, settled = self._sort_out(is_first.get(False, []), is_wanted)
        if before_later_waves:
            before_later_waves(unsettled)
        applied = self.phases.apply(unsettled, [*applied, *settled], is_wanted)
        if self._operator_resource and not self._options.dry_run:
            self._operator_resource.start_watches()
        return applied if keep else []

    def apply_one(self, target: Target) -> Manifest | None:
        """Apply one object whose kind is served, and return it as it is afterwards. A failure is raised."""
        writer = Writer(self._run, target)
        writer.apply()
        return writer.live

    def delete(
        self, targets: Sequence[Target], pruned: Sequence[Target] = (), wait: bool = False, cause: Cause = Cause.ABSENT
    ) -> None:
        """Delete the objects that the user named, and prune others. The guards of the gate hold for each."""
        named = self.read(targets)
        requests = [
            *(Deletion(each, cause) for each in named),
            *(Deletion(each, Cause.PRUNE) for each in pruned),
        ]
        if self._operator_resource:
            requests = [replace(each, target=self._operator_resource.guarded(each.target)) for each in requests]
        self._remover.remove(requests, wait or self._options.wait)

    def prune(self, targets: Sequence[Target]) -> None:
        """Delete listed objects that the user did not name, and that are no longer wanted."""
        self.delete([], targets)

    def delete_aside(self, target: Target) -> None:
        """Delete a listed object of our own bookkeeping. It gets no row, and does not count towards max_deletions."""
        [deletion] = self.gate.with_effects([Deletion(target, Cause.ABSENT)])
        done = self.gate.send(deletion, Write(self._options.field_manager, self._options.dry_run))
        if collected := done.details["collected"]:
            self._report.warn(f"Deleting it also deletes {', '.join(collected)}.", target.manifest)

    def read(self, targets: Sequence[Target]) -> list[Target]:
        """Return the targets with their objects. One that cannot be read is reported as failed, and left out."""
        is_unread = grouped(self._observe(targets, lambda target: True), lambda target: target.live is UNREAD)
        return is_unread.get(False, []) + self.batch.run(Writer.read, is_unread.get(True, []))

    def recreations_among(self, targets: Sequence[Target]) -> list[Target]:
        """Find out by dry runs which of the targets would be deleted and created again."""

        def is_recreated(target: Target) -> bool:
            with suppress(SteadyStateError):  # the write that follows meets the same error, and reports it
                live = target.live
                if not target.options(self._options).recreate:
                    return False
                if live is UNREAD:
                    live = self._cluster.get(target.resource, target.namespace, target.name)
                if live and not is_terminating(live):
                    trial = replace(target, manifest=with_metadata(target.manifest, ownerReferences=None))
                    write = Write(self._options.field_manager, True, lambda text: None)
                    return self._planner.update(trial, live, write).action == "recreated"
            return False

        return [target for target, found in zip(targets, self.batch.map(is_recreated, targets)) if found]

    def unblock(self, target: Target, error: SteadyStateError) -> bool:
        """Clear what stands in the way of one write, and return whether another try is worthwhile."""
        if may_be_blocked(error) and self.phases.unblocked([Blocked(target, error)]):
            return True
        if not (self._options.wait or self.phases.waits_for_webhooks) or not rejections.is_webhook_down(error):
            return False
        self._parent_deadline = self._parent_deadline or time.monotonic() + self._options.wait_timeout
        time.sleep(_RETRY_PAUSE)
        return self._options.dry_run or time.monotonic() < self._parent_deadline

    def _sort_out(
        self, targets: Sequence[Target], is_wanted: Callable[[Target], bool]
    ) -> tuple[list[Target], list[Target]]:
        """Observe all at once. Return those that may need work, and the settled ones whose objects are still needed."""
        settled: list[Target] = []

        def needs_work(target: Target) -> bool:
            live = target.live
            if live is UNREAD or live is None or not self._is_settled(target, live):
                return True
            self._run.note(target, live)
            self._report.unchanged()
            settled.extend(filter(is_wanted, [target]))
            return False

        return self._observe(targets, needs_work), settled

    def _is_settled(self, target: Target, live: Manifest) -> bool:
        if any(link.must_wait_for_others(target) for link in self._run.links):
            return False
        return not target.policy.skip_reason(live) and self._planner.is_settled(target, live)

    def _is_needed_later(self, keep: bool, target: Target) -> bool:
        live = target.live or target.manifest
        is_awaited = target.options(self._options).wait and (pending(live) is not None or reports_nothing(live))
        return keep or target.kind == kinds.CRD or is_awaited or bool(target.wait_for)

    def _is_unserved(self, crd: Target) -> bool:
        return self.prerequisites.has_written(crd) or pending(crd.live or {}) is not None

    def _position(self, target: Target) -> Position:
        return self._owners.position(target) if self._owners else target.stage

    def _observe(self, targets: Sequence[Target], needs_work: Callable[[Target], bool]) -> list[Target]:
        def observe(group: tuple[Resource | None, list[Target]]) -> list[Target]:
            resource, members = group
            return list(filter(needs_work, self._observer.observe(resource, members) if resource else members))

        groups = grouped(targets, lambda target: self.prerequisites.readable(target) if target.live is UNREAD else None)
        return [target for found in self.batch.map(observe, groups.items()) for target in found]
