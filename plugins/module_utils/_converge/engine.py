"""Applies or deletes many objects: in waves, concurrently inside a wave, and past any one object's failure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError, ConfigError, Unreachable
from .._errors import SteadyStateError
from . import kinds
from .dependents import Dependents
from .model import UNREAD, Options, Target
from .observe import Census, Observer, grouped
from .planner import Planner
from .prerequisites import Prerequisites
from .readiness import pending
from .report import Report
from .waiting import Waiter
from .writer import Writer

T = TypeVar("T")
R = TypeVar("R")
_OUTAGE = 3  # this many objects that cannot reach the server end the run: the rest would only wait in turn


class Engine:
    """Outcomes go to the report. Only what ends the whole run, such as a server that is gone, is raised."""

    def __init__(self, cluster: Cluster, options: Options, report: Report, census: Census | None = None) -> None:
        self._cluster = cluster
        self._options = options
        self._report = report
        self._observer = Observer(cluster, bool(options.namespaces), census)
        self._waiter = Waiter(cluster, options, report)
        self._dependents = Dependents(cluster) if cluster.operator_resource else None
        self._outages: list[SteadyStateError] = []
        self.prerequisites = Prerequisites(cluster, options)
        self._planner = Planner(cluster, options, self.prerequisites)

    def apply(
        self, targets: Sequence[Target], keep: bool = False, after_first_wave: Callable[[], None] | None = None
    ) -> list[Target]:
        """With `keep`, return the targets with their resulting objects. Otherwise those are dropped, to save memory."""
        if self._dependents:
            targets = [self._dependents.marked(target) for target in targets]
        # The first wave decides which kinds are served, so the rest is not read before it.
        is_first = grouped(targets, lambda target: _wave(target) == kinds.FIRST_WAVE)
        applied = self._apply(is_first.get(True, []), keep)
        if not self._options.dry_run:
            self._waiter.until_served(
                [target for target in applied if target.kind == kinds.CRD and self._is_unserved(target)]
            )
        if after_first_wave:
            after_first_wave()
        applied += self._apply(is_first.get(False, []), keep)
        if self._dependents and not self._options.dry_run:
            self._dependents.start_watches()
        if self._options.wait and not self._options.dry_run:
            applied = self._waiter.until_ready(applied)
        return applied if keep else []

    def delete(self, targets: Sequence[Target]) -> None:
        if self._dependents:
            targets = [self._dependents.guarded(target) for target in targets]
        waves = grouped(self._observe(targets, lambda target: True), _wave)
        deleted = [
            target for number in sorted(waves, reverse=True) for target in self._write(Writer.delete, waves[number])
        ]
        if self._options.wait and not self._options.dry_run:
            self._waiter.until_gone([target for target in deleted if target.live])

    def _apply(self, targets: Sequence[Target], keep: bool) -> list[Target]:
        """Observe all at once, then write wave by wave. Return the targets whose objects are still needed."""
        done: list[Target] = []

        def is_wanted(target: Target) -> bool:
            return (
                keep
                or target.kind == kinds.CRD
                or (self._options.wait and pending(target.live or target.manifest) is not None)
            )

        def needs_work(target: Target) -> bool:
            live = target.live
            if (
                live is UNREAD
                or live is None
                or target.steward.objection(live)
                or not self._planner.is_settled(target, live)
            ):
                return True
            self._report.unchanged()
            done.extend(filter(is_wanted, [target]))
            return False

        unsettled = grouped(self._observe(targets, needs_work), _wave)
        for number in sorted(unsettled):
            done += self._write(Writer.apply, unsettled[number], is_wanted)
        return done

    def _is_unserved(self, crd: Target) -> bool:
        return self.prerequisites.has_written(crd) or pending(crd.live or {}) is not None

    def _observe(self, targets: Sequence[Target], needs_work: Callable[[Target], bool]) -> list[Target]:
        def observe(group: tuple[Resource | None, list[Target]]) -> list[Target]:
            resource, members = group
            return list(filter(needs_work, self._observer.observe(resource, members) if resource else members))

        groups = grouped(targets, lambda target: self.prerequisites.readable(target) if target.live is UNREAD else None)
        return [target for found in self._concurrently(observe, groups.items()) for target in found]

    def _write(
        self, act: Callable[[Writer], None], targets: Sequence[Target], is_wanted: Callable[[Target], bool] = bool
    ) -> list[Target]:
        def write(target: Target) -> Target | None:
            if len(self._outages) >= _OUTAGE:
                return None
            writer = Writer(self._cluster, self._options, self._planner, self.prerequisites, self._report, target)
            try:
                act(writer)
            except SteadyStateError as error:
                self._report.failed(target.manifest, error, writer.live)
                if isinstance(error, (Unreachable, ConfigError)) or (isinstance(error, ApiError) and error.code == 401):
                    self._outages.append(error)
                return None
            outcome = replace(target, live=writer.live)
            return outcome if not writer.is_skipped and is_wanted(outcome) else None

        outcomes = [outcome for outcome in self._concurrently(write, targets) if outcome]
        if len(self._outages) >= _OUTAGE:
            raise SteadyStateError("The run stopped there; the next one finishes it.", self._outages[0].reason)
        return outcomes

    def _concurrently(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        pool = ThreadPoolExecutor(self._options.concurrency)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)


def _wave(target: Target) -> int:
    return kinds.wave_of(target.kind)
