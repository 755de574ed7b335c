"""Works on many objects at once, and past any one object's failure."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Callable, TypeVar

from ..._cluster.errors import ApiError, ConfigError, Unreachable
from ..._errors import SteadyStateError
from ..model import Identity, Target
from ..report.report import Report
from .writer import Writer

T = TypeVar("T")
R = TypeVar("R")
Act = Callable[[Writer], None]
Defer = Callable[[Target, SteadyStateError], bool]  # takes a failure over, so that it is not reported
_OUTAGE = 3  # this many objects that cannot reach the server end the run: the rest would only wait in turn
_PAUSE = 0.25


class Batch:
    def __init__(self, new_writer: Callable[[Target], Writer], report: Report, concurrency: int) -> None:
        self._new_writer = new_writer
        self._report = report
        self._concurrency = concurrency
        self._outages: list[SteadyStateError] = []
        self._failed: set[Identity] = set()
        self.never_written: set[Identity] = set()  # objects that were refused or skipped, and that we have not seen

    def run(
        self,
        act: Act,
        targets: Sequence[Target],
        is_wanted: Callable[[Target], bool] = bool,
        defer: Defer = lambda target, error: False,
    ) -> list[Target]:
        """Return the wanted ones of the targets that succeeded, each with its object as last seen."""

        def write(target: Target) -> Target | None:
            if len(self._outages) >= _OUTAGE:
                return None
            writer = self._new_writer(target)
            try:
                act(writer)
            except SteadyStateError as error:
                if not defer(replace(target, live=writer.live), error):
                    self.fail(replace(target, live=writer.live), error)
                return None
            if writer.is_skipped and not writer.live:
                self.never_written.add(target.identity)
            outcome = replace(target, live=writer.live)
            return outcome if not writer.is_skipped and is_wanted(outcome) else None

        outcomes = [outcome for outcome in self.map(write, targets) if outcome]
        if len(self._outages) >= _OUTAGE:
            raise SteadyStateError("The run stopped there; the next one finishes it.", self._outages[0].reason)
        return outcomes

    def run_until(
        self, act: Act, targets: Sequence[Target], will_pass: Callable[[SteadyStateError], bool], seconds: float
    ) -> list[Target]:
        """Like `run`, but for some seconds try again after the errors that will pass."""
        deadline, done = time.monotonic() + seconds, []
        again: list[Target] = []

        def defer(target: Target, error: SteadyStateError) -> bool:
            again.extend([target] if will_pass(error) and time.monotonic() < deadline else [])
            return target in again

        while targets:
            done += self.run(act, targets, defer=defer)
            targets, again[:] = list(again), []
            time.sleep(_PAUSE if targets else 0)
        return done

    def fail(self, target: Target, error: SteadyStateError) -> None:
        self._report.failed(target.manifest, error, target.live)
        self._failed.add(target.identity)
        is_refusal = isinstance(error, ApiError) and error.code < 500 and not error.after_lost_answer
        if is_refusal and not target.live:
            self.never_written.add(target.identity)
        if isinstance(error, (Unreachable, ConfigError)) or (isinstance(error, ApiError) and error.code == 401):
            self._outages.append(error)

    def failed_among(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if target.identity in self._failed]

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)
