"""Asks the API server what happened to the executors, or the applications, of one scope."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import PODS, Resource
from ..._cluster.errors import ApiError, Unreachable
from ..._cluster.watch import ListWatch, WatchEvent
from .applications import APPLICATIONS, application_event
from .ledger import EVERYWHERE, Ledger, Replay, Settings, Tally, Watch
from .rules import Event, Remembered, executor_event

_WATCH_SECONDS = 1
_TRIES = 3


def sources_of(cluster: Cluster, settings: Settings) -> list[Source]:
    kinds = [PODS, APPLICATIONS] if settings.applications else [PODS]
    return [Source(cluster, settings, resource, scope) for resource in kinds for scope in settings.scopes]


@dataclass(frozen=True, eq=False)
class Source:
    cluster: Cluster
    settings: Settings
    resource: Resource
    scope: str

    @property
    def has_executors(self) -> bool:
        return self.resource is PODS

    @property
    def noun(self) -> str:
        return "pod" if self.has_executors else APPLICATIONS.kind

    def tally_in(self, ledger: Ledger) -> Tally[Any]:
        return ledger.executors if self.has_executors else ledger.applications

    @property
    def place(self) -> str:
        return "the cluster" if self.scope == EVERYWHERE else f"namespace {self.scope}"

    @property
    def gap_warning(self) -> str:
        return (
            f"There is a gap: the API server no longer has every {self.noun} event of {self.place} since the ledger's "
            "cursor. The running count is exact again; the counters are now lower bounds."
        )

    def since(self, watch: Watch) -> Replay:
        """Return what leads from the watch's state to the present, leaving the watch as it is."""
        listed, present = self._list()
        if watch.cursor is None or watch.cursor > present:
            return Replay(watch.cursor, present, listed=listed)
        events: list[tuple[int, Event]] = []
        try:
            if (end := self._catch_up(watch.cursor, present, watch.objects, listed, events)) is not None:
                return Replay(watch.cursor, end, events)
        except ApiError as error:
            if error.code != 410:
                raise
        listed, present = self._list()
        return Replay(watch.cursor, present, events, listed)

    def follow(self, cursor: int, seconds: int, is_wanted: Callable[[], bool]) -> Iterator[tuple[int, Event | None]]:
        """Yield each event with its resourceVersion, until the server ends a watch early. A bookmark has no event."""
        return map(self._read, self._objects.follow(str(cursor), seconds, is_wanted))

    def _read(self, event: WatchEvent) -> tuple[int, Event | None]:
        found = self._event(event.object, event.is_deleted) if event.object else None
        return int(event.resource_version), found

    def _event(self, live: Manifest, deleted: bool = False) -> Event:
        reduce = executor_event if self.has_executors else application_event
        return reduce(self.settings.naming, live, deleted)

    def _catch_up(
        self, cursor: int, present: int, known: Remembered, listed: Sequence[Event], events: list[tuple[int, Event]]
    ) -> int | None:
        """Add to `events`, and return the version they lead to, or None if they do not lead to the listed objects."""
        failures = 0
        while cursor < present:
            start, started = cursor, time.monotonic()
            try:
                for version, event in map(self._read, self._objects.watch(str(cursor), _WATCH_SECONDS)):
                    events += [(version, event)] if event else []
                    cursor = max(cursor, version)
                    if cursor >= present:
                        return cursor
                # A server that is shutting down ends its watches normally too, but early.
                if cursor == start and time.monotonic() - started < 0.9 * _WATCH_SECONDS:
                    raise Unreachable(
                        f"The API server keeps ending the {self.noun} watch of {self.place} early. Run again."
                    )
            except Unreachable:
                failures += 1
                if failures >= _TRIES:
                    raise
                continue
            if cursor == start:
                # Silence means "caught up" only if the cache lags by under a second. The list is a check on that.
                if _lead_to(known, events, listed):
                    return present
                failures += 1
                if failures >= _TRIES:
                    return None
        return cursor

    def _list(self) -> tuple[list[Event], int]:
        listed: list[Event] = []
        version = 0
        try:
            for page in self._objects.pages():
                if page.is_first:
                    listed, version = [], int(page.resource_version)
                listed += map(self._event, page.items)
        except ApiError as error:
            if error.code != 404 or self.has_executors:
                raise
            raise SteadyStateError(
                f"The cluster does not serve {APPLICATIONS.kind} in {APPLICATIONS.api_version}. "
                "Install the Spark operator's CRDs, or turn applications off.",
                Reason.KIND_NOT_SERVED,
            ) from None
        return listed, version

    @property
    def _objects(self) -> ListWatch:
        namespace = None if self.scope == EVERYWHERE else self.scope
        return ListWatch(self.cluster, self.resource, namespace, self.settings.selector if self.has_executors else "")


def _lead_to(known: Remembered, events: Sequence[tuple[int, Event]], listed: Sequence[Event]) -> bool:
    reached = dict(known)
    for version, event in events:
        reached[event.uid] = event.known
        if event.deleted:
            del reached[event.uid]
    return reached == {event.uid: event.known for event in listed}
