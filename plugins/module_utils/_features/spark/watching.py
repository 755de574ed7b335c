"""Asks the API server what happened to the executors of one scope."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..._cluster.client import Cluster
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError, Unreachable
from ..._cluster.watch import ListWatch, WatchEvent
from .ledger import EVERYWHERE, Replay, Watch
from .rules import EXECUTOR_LABELS, Event, Naming, Remembered, Series

_SELECTOR = ",".join(f"{key}={value}" for key, value in EXECUTOR_LABELS.items())
_WATCH_SECONDS = 1
_TRIES = 3


@dataclass(frozen=True)
class Executors:
    cluster: Cluster
    naming: Naming
    scope: str

    @property
    def place(self) -> str:
        return "the cluster" if self.scope == EVERYWHERE else f"namespace {self.scope}"

    @property
    def gap_warning(self) -> str:
        return (
            f"There is a gap: the API server no longer has every pod event of {self.place} since the ledger's cursor. "
            "The running count is exact again; the success and failure counts are now lower bounds."
        )

    def since(self, watch: Watch) -> Replay:
        """Return what leads from the watch's state to the present, leaving the watch as it is."""
        listed, present = self._list()
        if watch.cursor is None or watch.cursor > present:
            return Replay(watch.cursor, present, listed=listed)
        events: list[tuple[int, Event]] = []
        try:
            if (end := self._catch_up(watch.cursor, present, watch.pods, listed, events)) is not None:
                return Replay(watch.cursor, end, events)
        except ApiError as error:
            if error.code != 410:
                raise
        listed, present = self._list()
        return Replay(watch.cursor, present, events, listed)

    def follow(self, cursor: int, seconds: int, is_wanted: Callable[[], bool]) -> Iterator[tuple[int, Event | None]]:
        """Yield each event with its resourceVersion, until the server ends a watch early. A bookmark has no event."""
        return map(self._read, self._pods.follow(str(cursor), seconds, is_wanted))

    def _read(self, event: WatchEvent) -> tuple[int, Event | None]:
        found = self.naming.event(event.object, deleted=event.is_deleted) if event.object else None
        return int(event.resource_version), found

    def _catch_up(
        self, cursor: int, present: int, pods: Remembered, listed: Sequence[Event], events: list[tuple[int, Event]]
    ) -> int | None:
        """Add to `events`, and return the version they lead to, or None if they do not lead to the listed pods."""
        failures = 0
        while cursor < present:
            start, started = cursor, time.monotonic()
            try:
                for version, event in map(self._read, self._pods.watch(str(cursor), _WATCH_SECONDS)):
                    events += [(version, event)] if event else []
                    cursor = max(cursor, version)
                    if cursor >= present:
                        return cursor
                # A server that is shutting down ends its watches normally too, but early.
                if cursor == start and time.monotonic() - started < 0.9 * _WATCH_SECONDS:
                    raise Unreachable(f"The API server keeps ending the pod watch of {self.place} early. Run again.")
            except Unreachable:
                failures += 1
                if failures >= _TRIES:
                    raise
                continue
            if cursor == start:
                # Silence means "caught up" only if the cache lags by under a second. The list is a check on that.
                if _lead_to(pods, events, listed):
                    return present
                failures += 1
                if failures >= _TRIES:
                    return None
        return cursor

    def _list(self) -> tuple[list[Event], int]:
        listed: list[Event] = []
        version = 0
        for page in self._pods.pages():
            if page.is_first:
                listed, version = [], int(page.resource_version)
            listed += map(self.naming.event, page.items)
        return listed, version

    @property
    def _pods(self) -> ListWatch:
        return ListWatch(self.cluster, PODS, None if self.scope == EVERYWHERE else self.scope, _SELECTOR)


def _lead_to(pods: Remembered, events: Sequence[tuple[int, Event]], listed: Sequence[Event]) -> bool:
    reached, scratch = dict(pods), Series()
    for version, event in events:
        scratch.apply(reached, event)
    return reached == {event.uid: event.executor for event in listed}
