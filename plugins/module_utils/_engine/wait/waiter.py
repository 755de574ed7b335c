"""Waits until objects are ready, served or gone, and reports why any of them is not."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Callable, Optional, Tuple

from ..._base import kinds
from ..._base.data import Manifest, describe, dig, is_terminating, some_of, uid_of
from ..._base.errors import SteadyStateError
from ..._base.masking import scrubbed
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..crds import served_by
from ..model import Identity, Options, Target
from ..report.journal import Journal
from ..report.wording import count_of_objects
from .causes import Causes, why_it_lingers
from .follower import Follower, read_again
from .pods import running_containers
from .readiness import Pending, pending, reports_nothing

Check = Callable[[Target], Optional[Pending]]
Sighting = Tuple[Target, Optional[Pending]]  # an object as it was last seen, and why it did not reach the goal
PROGRESS_SECONDS = 3.0
_MOST_EXPLAINED = 20  # looking for the cause of a failure costs up to three requests


class Waiter:
    """Each method takes targets with their last known `live`."""

    def __init__(self, cluster: Cluster, options: Options, journal: Journal) -> None:
        self._cluster = cluster
        self._options = options
        self._journal = journal
        self._causes = Causes(cluster)

    def until_ready(
        self, targets: Sequence[Target], on_pending: Callable[[Target, str], None] | None = None
    ) -> list[Target]:
        """Report as failed those that do not become ready. Return all as they were last seen."""

        def check(target: Target) -> Pending | None:
            if not target.live:
                return _deleted_while_waiting(target)
            state = pending(target.live, target.wait_for) or _outgoing_container(target, target.live)
            is_pvc = target.kind == kinds.PVC and not target.wait_for and not is_terminating(target.live)
            if state and is_pvc and self._causes.waits_for_first_consumer(target.live):
                return None
            if state and on_pending:
                on_pending(target, state.why)
            return state

        seen = self.until(targets, check, "ready")
        self._report_unready([(target, state) for target, state in seen if state])
        self._warn_of_missing_status(targets)
        return [target for target, state in seen]

    def until_checked(self, targets: Sequence[Target], check: Check) -> list[Target]:
        """Like `until_ready`, with the caller's own test."""
        seen = self.until(targets, check, "ready")
        self._report_unready([(target, state) for target, state in seen if state])
        return [target for target, state in seen]

    def until_gone(self, targets: Sequence[Target]) -> list[Target]:
        """Report as failed those that stay, and return them."""
        staying = [(target, state) for target, state in self.watch_deletion(targets) if state]
        for target, state in staying:
            self._fail(target, state, "gone")
        return [target for target, state in staying]

    def watch_deletion(self, targets: Sequence[Target]) -> list[Sighting]:
        def check(target: Target) -> Pending | None:
            if target.live and uid_of(target.live) == uids[target.identity]:
                return Pending(why_it_lingers(target.live))
            return None

        uids = {target.identity: uid_of(target.live or target.manifest) for target in targets}
        # Most objects are gone at once, and need no watch.
        return self.until(self._read_again(targets), check, "gone")

    def until_served(self, crds: Sequence[Target]) -> None:
        def check(target: Target) -> Pending | None:
            if not target.live:
                return _deleted_while_waiting(target)
            if waiting := pending(target.live):
                return waiting
            wanted = served_by(target.manifest)
            if all(self._cluster.discovery.find(resource.api_version, resource.kind) for resource in wanted):
                return None
            self._cluster.discovery.forget()
            return Pending("discovery does not list its kind")

        # No event tells of a change in discovery, so this wait polls.
        for target, state in self.until(crds, check, "served", may_watch=False):
            if state:
                self._fail(target, state, "served")

    def until(self, targets: Sequence[Target], check: Check, goal: str, may_watch: bool = True) -> list[Sighting]:
        """Wait, for at most wait_timeout, until `check` returns None or a final state for each object.

        Report nothing.
        """
        seen = {target.identity: (target, check(target)) for target in targets}
        waiting = {identity: None for identity, (target, state) in seen.items() if _should_keep_waiting(state)}
        if waiting and self._options.wait_timeout:
            self._follow(seen, waiting, check, goal, may_watch)
            # A proxy may buffer a watch's events, so each object is read once more before it counts as failed.
            for target in self._read_again([seen[identity][0] for identity in waiting]):
                seen[target.identity] = (target, check(target))
        return list(seen.values())

    def _follow(
        self,
        seen: dict[Identity, Sighting],
        waiting: dict[Identity, None],
        check: Check,
        goal: str,
        may_watch: bool,
    ) -> None:
        started = time.monotonic()
        deadline = started + self._options.wait_timeout
        next_progress = started + PROGRESS_SECONDS
        targets = [seen[identity][0] for identity in waiting]

        def check_again(target: Target, follower: Follower) -> None:
            if target.identity not in waiting:
                return
            state = check(target)
            seen[target.identity] = (target, state)
            if not _should_keep_waiting(state):
                del waiting[target.identity]
                follower.drop(target)

        with closing(Follower(self._cluster, targets, bool(self._options.namespaces), may_watch)) as follower:
            while waiting and time.monotonic() < deadline:
                update = follower.next_update(min(deadline, next_progress) - time.monotonic())
                is_progress_due = time.monotonic() >= next_progress
                # A check's result can change while its object does not, as when an Event appears. So all objects are
                # checked again with each progress line.
                due = [seen[identity][0] for identity in waiting] if is_progress_due else []
                if update:
                    due.append(update)
                for target in due:
                    check_again(target, follower)
                if is_progress_due and waiting:
                    next_progress = time.monotonic() + PROGRESS_SECONDS
                    # The objects take turns, so that a slow one does not hide one that is broken.
                    shown = next(iter(waiting))
                    waiting[shown] = waiting.pop(shown)
                    self._show_progress(seen[shown], len(waiting), goal, time.monotonic() - started)

    def _show_progress(self, sighting: Sighting, left: int, goal: str, seconds: float) -> None:
        target, state = sighting
        hints = self._causes.why_unready(target.live) if target.live and goal == "ready" else ""
        why = scrubbed((state.why if state else "") + hints, target.manifest, target.live)
        objects = count_of_objects(left)
        line = f"Waiting for {objects} to be {goal} ({seconds:.0f} s). {describe(target.manifest)}: {why}."
        self._journal.progress(line)

    def _report_unready(self, failures: Sequence[tuple[Target, Pending]]) -> None:
        for count, (target, state) in enumerate(failures):
            hints = self._causes.why_unready(target.live) if target.live and count < _MOST_EXPLAINED else ""
            self._fail(target, state._replace(why=state.why + hints), "ready")

    def _warn_of_missing_status(self, targets: Sequence[Target]) -> None:
        names = [
            describe(target.manifest)
            for target in targets
            if not target.wait_for and reports_nothing(target.live or target.manifest)
        ]
        if names:
            self._journal.warn(
                f"With no status to read, {some_of(sorted(names))} counted as "
                "ready. To wait for a condition or a value, give a rule with wait_for in rules."
            )

    def _read_again(self, targets: Sequence[Target]) -> list[Target]:
        return list(read_again(self._cluster, targets, bool(self._options.namespaces)))

    def _fail(self, target: Target, state: Pending, goal: str) -> None:
        if state.is_final:
            error = SteadyStateError(f"It will not become {goal}: {state.why}.", Reason.NOT_READY)
        else:
            error = SteadyStateError(
                f"Timed out: not {goal} after {self._options.wait_timeout:g} s (wait_timeout): {state.why}.",
                Reason.TIMEOUT,
            )
        self._journal.failed_afterwards(target, error)


def _should_keep_waiting(state: Pending | None) -> bool:
    return state is not None and not state.is_final


def _outgoing_container(target: Target, live: Manifest) -> Pending | None:
    """A Pod that has been given another image stays Ready until the kubelet has ended the old container."""
    if target.outgoing and (old := target.outgoing & running_containers(live)):
        return Pending(f"the container {min(old).name} still runs the earlier image")
    return None


def _deleted_while_waiting(target: Target) -> Pending:
    if dig(target.manifest, "spec", "ttlSecondsAfterFinished") is None:
        return Pending("it has vanished", is_final=True)
    why = "it was deleted before its end was seen. Allow watch on jobs, or raise ttlSecondsAfterFinished"
    return Pending(why, is_final=True)
