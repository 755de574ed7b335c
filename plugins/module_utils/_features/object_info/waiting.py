"""Waits until a query has objects, and all are ready. The objects, and even their kind, may be still to come."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ..._base import kinds
from ..._base.data import Manifest, describe, is_terminating
from ..._base.errors import SteadyStateError
from ..._base.masking import scrubbed
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError, Unreachable
from ..._engine import Causes, Identity, Pending, WaitFor, condition_of, identity_of, pending
from .query import Query

_WATCH_SECONDS = 30
_FIRST_PAUSE = 0.1


class Goal(NamedTuple):
    wait_for: WaitFor | None
    reason: str | None  # that its condition must have
    timeout: float
    longest_pause: float  # between two readings, where there can be no watch


class Waiter:
    def __init__(self, cluster: Cluster, query: Query, goal: Goal, progress: Callable[[str], None]) -> None:
        self._cluster = cluster
        self._query = query
        self._goal = goal
        self._progress = progress
        self._causes = Causes(cluster)
        self._deadline = time.monotonic() + goal.timeout
        self._objects: dict[Identity, Manifest] = {}
        self._unready: dict[Identity, Pending] = {}

    def ready_objects(self) -> list[Manifest]:
        resource = self._served_resource()
        for _turn in self._turns():
            self._take_all(resource, self._query.read(self._cluster, resource))
            if not self._is_over() and time.monotonic() < self._deadline:
                self._progress(f"Waiting. {self._why()}")
                with suppress(ApiError, Unreachable):  # The next reading says whether that matters.
                    self._watch(resource)
            if self._is_over():
                break
        if self._unready or not self._objects:
            raise self._failure()
        return [live for identity, live in sorted(self._objects.items())]

    def _turns(self) -> Iterator[None]:
        """Yield at once, and then after longer and longer pauses. The last turn is at the deadline."""
        pause = _FIRST_PAUSE
        yield
        while (left := self._deadline - time.monotonic()) > 0:
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, self._goal.longest_pause)
            yield

    def _served_resource(self) -> Resource:
        """No event tells of a change in discovery, so this polls."""
        for _turn in self._turns():
            if resource := self._query.resource(self._cluster):
                return resource
            self._cluster.discovery.forget()
        raise self._timeout(self._query.why_not_served)

    def _watch(self, resource: Resource) -> None:
        source = self._query.source(self._cluster, resource)
        listed = self._cluster.list(resource, source.namespace, source.label_selector, source.field_selector)
        self._take_all(resource, listed.items)
        seconds = min(math.ceil(self._deadline - time.monotonic()), _WATCH_SECONDS)
        if self._is_over() or seconds <= 0:
            return
        for event in source.watch(listed.resource_version, seconds):
            if event.object:
                self._take(resource, event.object, event.is_deleted)
            if self._is_over():
                return

    def _take_all(self, resource: Resource, objects: Iterable[Manifest]) -> None:
        self._objects, self._unready = {}, {}
        for live in objects:
            self._take(resource, live)

    def _take(self, resource: Resource, live: Manifest, is_deleted: bool = False) -> None:
        identity = identity_of(resource, live)
        self._unready.pop(identity, None)
        self._objects.pop(identity, None)
        if not is_deleted:
            self._objects[identity] = live
            if state := self._pending(live):
                self._unready[identity] = state

    def _pending(self, live: Manifest) -> Pending | None:
        wait_for, reason = self._goal.wait_for, self._goal.reason
        state = pending(live, wait_for)
        if not wait_for:
            is_idle_claim = state and kinds.group_kind(live) == kinds.PVC and not is_terminating(live)
            return None if is_idle_claim and self._causes.waits_for_first_consumer(live) else state
        if not state and reason and condition_of(live, wait_for.condition).get("reason") != reason:
            return Pending(f"its condition {wait_for.condition} does not have the reason {reason}")
        return state

    def _is_over(self) -> bool:
        """One failed object of several may yet be replaced, as a pod is."""
        has_failed = self._query.name and any(state.is_final for state in self._unready.values())
        return bool(has_failed or (self._objects and not self._unready))

    def _why(self) -> str:
        if not self._objects:
            return f"There is no such {self._query.kind} yet."
        identity, state = min(self._unready.items())
        live = self._objects[identity]
        why = scrubbed(state.why + self._causes.why_unready(live), live)
        count = f"{len(self._unready)} of {len(self._objects)} are not ready. " if len(self._objects) > 1 else ""
        return f"{count}{describe(live)}: {why}."

    def _failure(self) -> SteadyStateError:
        if self._is_over():
            return SteadyStateError(f"It will not become ready. {self._why()}", Reason.NOT_READY)
        return self._timeout(self._why())

    def _timeout(self, why: str) -> SteadyStateError:
        return SteadyStateError(f"Timed out after {self._goal.timeout:g} s (wait_timeout). {why}", Reason.TIMEOUT)
