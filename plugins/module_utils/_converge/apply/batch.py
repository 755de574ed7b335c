"""Applies or deletes many objects concurrently. One object's failure does not stop the others."""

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
# Returns True if the caller handles the failure, which is then not reported.
Defer = Callable[[Target, SteadyStateError], bool]
# The run ends once this many objects cannot reach the server, because the rest would only time out as well.
_MAX_CONNECTION_FAILURES = 3
_RETRY_SECONDS = 0.25


class Batch:
    def __init__(self, new_writer: Callable[[Target], Writer], report: Report, concurrency: int) -> None:
        self._new_writer = new_writer
        self._report = report
        self._concurrency = concurrency
        self._connection_failures: list[SteadyStateError] = []
        self._failed: set[Identity] = set()
        # Objects that were rejected or skipped, and that are not known to exist.
        self.never_written: set[Identity] = set()

    def run(
        self,
        act: Act,
        targets: Sequence[Target],
        is_wanted: Callable[[Target], bool] = bool,
        defer: Defer = lambda target, error: False,
    ) -> list[Target]:
        """Run `act` on each target.

        Return those that succeeded and pass `is_wanted`, each with its latest live object.
        """

        def write(target: Target) -> Target | None:
            if len(self._connection_failures) >= _MAX_CONNECTION_FAILURES:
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
        if len(self._connection_failures) >= _MAX_CONNECTION_FAILURES:
            raise SteadyStateError(
                "The run stopped there; the next one finishes it.", self._connection_failures[0].reason
            )
        return outcomes

    def run_until(
        self, act: Act, targets: Sequence[Target], is_transient: Callable[[SteadyStateError], bool], seconds: float
    ) -> list[Target]:
        """Like `run`, but retry transient errors for up to `seconds`."""
        deadline = time.monotonic() + seconds
        done = []
        again: list[Target] = []

        def defer(target: Target, error: SteadyStateError) -> bool:
            again.extend([target] if is_transient(error) and time.monotonic() < deadline else [])
            return target in again

        while targets:
            done += self.run(act, targets, defer=defer)
            targets = list(again)
            again[:] = []
            time.sleep(_RETRY_SECONDS if targets else 0)
        return done

    def fail(self, target: Target, error: SteadyStateError) -> None:
        self._report.failed(target.manifest, error, target.live)
        self._failed.add(target.identity)
        is_rejected = isinstance(error, ApiError) and error.code < 500 and not error.after_lost_answer
        if is_rejected and not target.live:
            self.never_written.add(target.identity)
        if isinstance(error, (Unreachable, ConfigError)) or (isinstance(error, ApiError) and error.code == 401):
            self._connection_failures.append(error)

    def failed_among(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if target.identity in self._failed]

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)
