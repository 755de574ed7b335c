"""Decides when one controller runs, and reports each run. Every controller has a thread, so none holds up another."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from ....module_utils._base.errors import SteadyStateError
from ....module_utils._cluster.client import Cluster
from ....module_utils._cluster.errors import Unreachable
from ....module_utils._engine import ACTIONS, WRITES
from .. import metrics
from ..election import Election
from ..health import Duty
from ..retrying import BackOff
from ..watch_slots import WatchSlots
from .interests import joined
from .process import Order, Outcome, ProcessFailed, run_apart
from .watches import Watches

log = logging.getLogger(__name__)

GRACE_SECONDS = 6  # for a run that is under way when the daemon is told to stop
_TICK = 0.1
# A run starts this long after the first change, for each change that has come. So one goes quickly, and a burst as one.
_PAUSE_FOR_A_CHANGE = 0.05
_LONGEST_PAUSE = 2.0
_UNFINISHED_SECONDS = 10  # a wait may end with no event, as when someone else's budget allows an eviction
# What has no watch is polled, by running again. The pause is some runs long, so that the server is mostly left alone.
_SHORTEST_POLL_SECONDS = 5
_POLL_PAUSE_IN_RUNS = 3
_MOST_FAILED_PROCESSES = 3  # in a row, until the daemon says that it is down


class ControllerLoop:
    def __init__(
        self,
        name: str,
        arguments: Mapping[str, Any],
        cluster: Cluster,
        election: Election | None,
        slots: WatchSlots,
        resync: float,
        patience: float,
    ) -> None:
        self.name = name
        self._arguments = arguments
        self._cluster = cluster
        self._election = election
        self._slots = slots
        self.duty = Duty(f"The controller {name}", patience)
        self._failed_processes = 0
        self._memo = b""
        self._wrote_many = False
        self._listed_at = 0.0  # when a run last began that used no kept list
        self._resync = resync or math.inf
        self._back_off = BackOff(name, f"The controller {name}")
        self._has_run = False
        self._logged: set[str] = set()
        self._stops_at = math.inf
        metrics.declare_controller(name)

    @property
    def is_ready(self) -> bool:
        return self._has_run or bool(self._election and self._election.is_follower)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if not self._leads:
                stop.wait(_TICK)
                continue
            watches = Watches(self.name, self._cluster, self._slots)
            try:
                while self._leads and not stop.is_set():
                    self._wait(watches, time.monotonic() + self._run_once(watches, stop), stop)
            finally:
                watches.close()
                self.duty.is_well()
                metrics.forget_controller(self.name)

    @property
    def _leads(self) -> bool:
        return self._election is None or self._election.is_leader

    def _wait(self, watches: Watches, due: float, stop: threading.Event) -> None:
        changes, first = 0, math.inf
        while self._leads and not stop.is_set():
            changes += watches.take_changes()
            first = min(first, time.monotonic()) if changes else first
            left = min(due, first + min(changes * _PAUSE_FOR_A_CHANGE, _LONGEST_PAUSE)) - time.monotonic()
            if left <= 0:
                return
            watches.news.wait(min(left, _TICK))

    def _run_once(self, watches: Watches, stop: threading.Event) -> float:
        """Return the seconds until the next run, if nothing changes."""
        started = time.monotonic()
        outcome = self._outcome(watches, stop)
        if outcome is None:
            log.warning("A run of %s was cut off. The next one finishes it.", self.name)
            return 0
        if outcome.needs_fresh_lists:
            watches.follow(watches.interests, outcome.served, outcome.versions)
            self._log(outcome)
            return 0
        # A run that ended early has not read all that it depends on.
        earlier = watches.interests if outcome.error and not outcome.is_skipped else {}
        watches.follow(joined(earlier, outcome.interests), outcome.served, outcome.versions)
        watches.keep(outcome.kept)
        self._memo = outcome.memo or self._memo
        self._has_run |= outcome.error is None or outcome.error[1] != Unreachable.reason
        self._log(outcome)
        failure = _failure_of(outcome)
        result = "failure" if failure else "skipped" if outcome.is_skipped else "success"
        summary = outcome.result.get("summary") or dict.fromkeys(ACTIONS, 0)
        if self.name == metrics.STACK and (outcome.details or outcome.is_skipped):
            metrics.record_stack(outcome.details.get("parents", ()), outcome.details.get("problems", ()))
        metrics.record_run(self.name, result, time.monotonic() - started, summary)
        pause = self._pause_after(outcome, watches, time.monotonic() - started)
        # A run that fails for some objects is at work. One that ends early, or can read nothing, is not.
        if failure and (outcome.error or not outcome.interests):
            self.duty.failed(at_once=self._failed_processes >= _MOST_FAILED_PROCESSES)
        else:
            self.duty.is_well()
        if failure:
            return min(pause, self._back_off.failed(failure))
        self._back_off.reset()
        return pause

    def _outcome(self, watches: Watches, stop: threading.Event) -> Outcome | None:
        kept = watches.take_kept()
        if not kept or time.monotonic() >= self._listed_at + self._resync:
            kept, self._listed_at = {}, time.monotonic()
        self.duty.is_at_work()
        failed_before, self._failed_processes = self._failed_processes, 0
        try:
            order = Order(self.name, self._arguments, kept, self._memo)
            return run_apart(order, self._cluster, self._may_go_on(stop), self.duty.is_at_work)
        except SteadyStateError as error:
            if isinstance(error, ProcessFailed):
                self._failed_processes = failed_before + 1
            return Outcome(error=(str(error), error.reason))

    def _pause_after(self, outcome: Outcome, watches: Watches, seconds: float) -> float:
        pauses = [self._resync]
        if outcome.is_unfinished:
            pauses.append(_UNFINISHED_SECONDS)
        if watches.unwatched:
            pauses.append(max(_SHORTEST_POLL_SECONDS, _POLL_PAUSE_IN_RUNS * seconds))
        wrote_many = not all(each.is_worth_keeping for each in outcome.kept.values())
        if wrote_many and not self._wrote_many:  # Listing them now spares the next change that wait.
            pauses.append(0)
        self._wrote_many = wrote_many
        return min(pauses)

    def _may_go_on(self, stop: threading.Event) -> Callable[[], bool]:
        def may_go_on() -> bool:
            if stop.is_set():
                self._stops_at = min(self._stops_at, time.monotonic() + GRACE_SECONDS)
            return self._leads and time.monotonic() < self._stops_at

        return may_go_on

    def _log(self, outcome: Outcome) -> None:
        """Each change is logged, but a warning or a fault only when it is new."""
        lasting = dict.fromkeys(outcome.warnings, logging.WARNING)
        if outcome.error and outcome.is_skipped:
            lasting[f"It is skipped until its CRD is installed. {outcome.error[0]}"] = logging.INFO
        for row in outcome.result.get("changes", ()):
            subject = f"{row['kind']} {'/'.join(filter(None, [row['namespace'], row['name']]))}"
            if row["action"] in WRITES:
                is_status = row["fields"] and all(path.startswith("/status") for path in row["fields"])
                log.log(logging.DEBUG if is_status else logging.INFO, "%s: %s %s", self.name, row["action"], subject)
            elif row["action"] == "failed":
                lasting[f"{subject}: {row['msg']}"] = logging.ERROR
        for text, level in lasting.items():
            if text not in self._logged:
                log.log(level, "%s: %s", self.name, text)
        self._logged = set(lasting)


def _failure_of(outcome: Outcome) -> SteadyStateError | None:
    if outcome.error:
        return None if outcome.is_skipped else SteadyStateError(*outcome.error)
    if outcome.failures:
        return SteadyStateError(f"{len(outcome.failures)} of its objects failed.", outcome.failures[0]["reason"])
    return None
