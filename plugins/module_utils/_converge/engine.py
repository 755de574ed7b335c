"""Applies or deletes many objects: in waves, concurrently inside a wave, and past any one object's failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .._cluster.client import Cluster, Write
from .._cluster.discovery import Resource
from .._data import Manifest, is_terminating, with_metadata
from .._errors import SteadyStateError
from . import kinds
from .apply.batch import Batch
from .apply.input_owners import InputOwners
from .apply.operator_sdk import OperatorResource
from .apply.writer import Run, Writer
from .delete.blockers import Blocked, Blockers, may_be_blocked
from .delete.deletion import Deletion
from .delete.gate import Gate
from .delete.guards import Cause
from .delete.remover import Remover
from .model import UNREAD, Options, Target
from .plan.observe import Observer, SeenMembers, grouped
from .plan.planner import Planner
from .plan.prerequisites import Prerequisites
from .report.report import Report
from .wait.readiness import pending, reports_nothing
from .wait.waiter import Waiter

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
        self.gate = Gate(cluster, options, self._waiter)
        run = Run(cluster, options, report, self.prerequisites, self._planner, self.gate, self._waiter, owners)
        self.batch = Batch(partial(Writer, run), report, options.concurrency)
        self._remover = Remover(options, report, self.gate, self._waiter, self.batch)
        self.blockers: Blockers | None = None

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
        # The first wave decides which kinds are served, so the rest is not read before it.
        is_first = grouped(targets, lambda target: self._position(target)[0] == kinds.FIRST_WAVE)
        applied = self._apply(is_first.get(True, []), is_wanted, None)
        if not self._options.dry_run:
            self._waiter.until_served(
                [target for target in applied if target.kind == kinds.CRD and self._is_unserved(target)]
            )
        applied += self._apply(is_first.get(False, []), is_wanted, before_later_waves)
        if self._operator_resource and not self._options.dry_run:
            self._operator_resource.start_watches()
        if not self._options.dry_run:
            is_awaited = grouped(applied, lambda target: self._options.wait or bool(target.wait_for))
            on_pending = self.blockers.make_room_for_pods if self.blockers else None
            applied = is_awaited.get(False, []) + self._waiter.until_ready(is_awaited.get(True, []), on_pending)
        return applied if keep else []

    def delete(self, targets: Sequence[Target], pruned: Sequence[Target] = (), wait: bool = False) -> None:
        """Delete the objects that the user named, and prune others. The guards of the gate hold for each."""
        named = self.read(targets)
        requests = [
            *(Deletion(each, Cause.ABSENT) for each in named),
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
        return bool(may_be_blocked(error) and self._unblocked([Blocked(target, error)]))

    def _apply(
        self,
        targets: Sequence[Target],
        is_wanted: Callable[[Target], bool],
        before_writes: Callable[[list[Target]], None] | None,
    ) -> list[Target]:
        """Observe all at once, then write wave by wave. Return the targets whose objects are still needed."""
        done: list[Target] = []

        def needs_work(target: Target) -> bool:
            live = target.live
            if live is UNREAD or live is None or not self._is_settled(target, live):
                return True
            if self._owners:
                self._owners.note(target, live)
            self._report.unchanged()
            done.extend(filter(is_wanted, [target]))
            return False

        unsettled = self._observe(targets, needs_work)
        if before_writes:
            before_writes(unsettled)
        waves = grouped(unsettled, self._position)
        for position in sorted(waves):
            self.gate.forget_dependents()
            done += self._apply_wave(waves[position], is_wanted)
        return done

    def _apply_wave(self, targets: Sequence[Target], is_wanted: Callable[[Target], bool]) -> list[Target]:
        done: list[Target] = []
        blocked: list[Blocked] = []

        def defer(target: Target, error: SteadyStateError) -> bool:
            is_deferred = bool(self.blockers) and may_be_blocked(error)
            blocked.extend([Blocked(target, error)] if is_deferred else [])
            return is_deferred

        while targets:
            done += self.batch.run(Writer.apply, targets, is_wanted, defer)
            again = {each.target.identity: each.target for each in self._unblocked(blocked)}
            for target, error in blocked:
                if target.identity not in again:
                    self.batch.fail(target, error)
            targets = [replace(target, live=UNREAD) for target in again.values()]
            blocked.clear()
        return done

    def _unblocked(self, blocked: Sequence[Blocked]) -> list[Blocked]:
        again = self.blockers.clear(blocked) if self.blockers and blocked else []
        if self._options.dry_run:
            return [each for each in again if self.prerequisites.note_unblocked(each.target)]
        if again:
            time.sleep(_RETRY_PAUSE)
        return again

    def _is_settled(self, target: Target, live: Manifest) -> bool:
        # Its owner may yet be made again, and get another uid.
        awaits_owner = self._owners is not None and self._owners.has_owners_in_input(target)
        return not awaits_owner and not target.policy.skip_reason(live) and self._planner.is_settled(target, live)

    def _is_needed_later(self, keep: bool, target: Target) -> bool:
        live = target.live or target.manifest
        is_awaited = self._options.wait and (pending(live) is not None or reports_nothing(live))
        return keep or target.kind == kinds.CRD or is_awaited or bool(target.wait_for)

    def _is_unserved(self, crd: Target) -> bool:
        return self.prerequisites.has_written(crd) or pending(crd.live or {}) is not None

    def _position(self, target: Target) -> tuple[int, int]:
        return self._owners.position(target) if self._owners else (kinds.wave_of(target.kind), 0)

    def _observe(self, targets: Sequence[Target], needs_work: Callable[[Target], bool]) -> list[Target]:
        def observe(group: tuple[Resource | None, list[Target]]) -> list[Target]:
            resource, members = group
            return list(filter(needs_work, self._observer.observe(resource, members) if resource else members))

        groups = grouped(targets, lambda target: self.prerequisites.readable(target) if target.live is UNREAD else None)
        return [target for found in self.batch.map(observe, groups.items()) for target in found]
