"""Applies or deletes many objects concurrently. One object's failure does not stop the others."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from ..._base.errors import SteadyStateError
from ..._base.parallel import in_parallel
from ..._cluster.errors import ApiError, is_connection_failure
from ..model import Target
from ..report.journal import Journal
from .writer import Writer

Act = Callable[[Writer], None]
# Returns True if the caller handles the failure, which is then not reported.
Defer = Callable[[Target, SteadyStateError], bool]
# The run ends once this many objects cannot reach the server, because the rest would only time out as well.
_MAX_CONNECTION_FAILURES = 3
_RETRY_SECONDS = 0.25


class Batch:
    def __init__(self, new_writer: Callable[[Target], Writer], journal: Journal, concurrency: int) -> None:
        self._new_writer = new_writer
        self._journal = journal
        self._concurrency = concurrency
        self._connection_failures: list[SteadyStateError] = []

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

        outcomes = [outcome for outcome in in_parallel(write, targets, self._concurrency) if outcome]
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
        self._journal.failed(target, error, is_missing=_is_definite_rejection(error) and not target.live)
        if is_connection_failure(error):
            self._connection_failures.append(error)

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
        return None if writer.is_skipped else target.changed(live=writer.live, outgoing=writer.outgoing)


def _is_definite_rejection(error: SteadyStateError) -> bool:
    """Whether the write is known not to have happened. After a 5xx or a lost response, it may have."""
    return isinstance(error, ApiError) and error.code < 500 and not error.after_lost_answer
