"""Applies or deletes many objects concurrently. One object's failure does not stop the others."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Callable, TypeVar

from ..._base.errors import SteadyStateError
from ..._cluster.errors import ApiError, is_connection_failure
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
            written = self._run_one(act, target, defer)
            return written if written and is_wanted(written) else None

        outcomes = [outcome for outcome in self.map(write, targets) if outcome]
        if self._server_is_unreachable:
            raise SteadyStateError(
                "The run stopped there; the next one finishes it.", self._connection_failures[0].reason
            )
        return outcomes

    def run_until(
        self, act: Act, targets: Sequence[Target], is_transient: Callable[[SteadyStateError], bool], seconds: float
    ) -> list[Target]:
        """Like `run`, but retry transient errors for up to `seconds`."""
        deadline = time.monotonic() + seconds
        done: list[Target] = []
        to_retry: list[Target] = []

        def retry_if_transient(target: Target, error: SteadyStateError) -> bool:
            if is_transient(error) and time.monotonic() < deadline:
                to_retry.append(target)
            return target in to_retry

        while targets:
            done += self.run(act, targets, defer=retry_if_transient)
            targets = list(to_retry)
            to_retry.clear()
            if targets:
                time.sleep(_RETRY_SECONDS)
        return done

    def fail(self, target: Target, error: SteadyStateError) -> None:
        self._report.failed(target.manifest, error, target.live)
        self._failed.add(target.identity)
        if _is_definite_rejection(error) and not target.live:
            self.never_written.add(target.identity)
        if is_connection_failure(error):
            self._connection_failures.append(error)

    def failed_among(self, targets: Iterable[Target]) -> list[Target]:
        return [target for target in targets if target.identity in self._failed]

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        items = list(items)
        if len(items) <= 1:
            return [work(item) for item in items]
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            return list(pool.map(work, items))
        finally:
            pool.shutdown(cancel_futures=True)

    @property
    def _server_is_unreachable(self) -> bool:
        return len(self._connection_failures) >= _MAX_CONNECTION_FAILURES

    def _run_one(self, act: Act, target: Target, defer: Defer) -> Target | None:
        """Return the target with its latest live object, or None if it failed or was skipped."""
        if self._server_is_unreachable:
            return None
        writer = self._new_writer(target)
        try:
            act(writer)
        except SteadyStateError as error:
            failed = replace(target, live=writer.live)
            if not defer(failed, error):
                self.fail(failed, error)
            return None
        if not writer.is_skipped:
            return replace(target, live=writer.live)
        if not writer.live:
            self.never_written.add(target.identity)
        return None


def _is_definite_rejection(error: SteadyStateError) -> bool:
    """Whether the write is known not to have happened. After a 5xx or a lost response, it may have."""
    return isinstance(error, ApiError) and error.code < 500 and not error.after_lost_answer
