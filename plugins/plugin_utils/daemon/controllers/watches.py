"""Tells a controller that something it read has changed. Only metadata is watched, and no object is kept."""

from __future__ import annotations

import random
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ....module_utils._base.errors import SteadyStateError
from ....module_utils._cluster.client import Cluster
from ....module_utils._cluster.discovery import Discovery
from ....module_utils._cluster.errors import ApiError
from ....module_utils._cluster.watch import ListWatch
from ..retrying import BackOff, in_background, keep_watching
from .reads import Interests, Watched

_WATCH_SECONDS = (120, 240)  # spread, so that the watches are not all renewed at once
_DISCOVERY_SECONDS = 5


class _Event(NamedTuple):
    watched: Watched
    name: tuple[str | None, str]
    version: tuple[str, str]


class Watches:
    """Events are judged only between runs, when it is known what the last one read and wrote."""

    def __init__(self, controller: str, cluster: Cluster) -> None:
        self._controller = controller
        self._cluster = cluster
        self._lock = threading.Lock()
        self._stops: dict[Watched, threading.Event] = {}
        self._interests: Interests = {}
        self._served: Mapping[str, Sequence[str]] = {}
        self._own_versions: list[set[tuple[str, str]]] = []  # of the last runs, since an event may come late
        self._events: list[_Event] = []
        self._has_gap = False
        self._closed = threading.Event()
        self.news = threading.Event()
        in_background(self._poll_discovery, f"{controller}-discovery")

    def follow(self, interests: Interests, served: Mapping[str, Sequence[str]], own: set[tuple[str, str]]) -> None:
        self._interests, self._served = interests, served
        self._own_versions = [*self._own_versions[-1:], own]
        for watched in self._stops.keys() - interests.keys():
            self._stops.pop(watched).set()
        for watched in interests.keys() - self._stops.keys():
            stop = self._stops[watched] = threading.Event()
            place = f" in {watched.namespace}" if watched.namespace else ""
            back_off = BackOff(self._controller, f"Watching {watched.resource.plural}{place} for {self._controller}")
            follow = partial(self._watch, watched, back_off, stop)
            in_background(partial(keep_watching, follow, back_off, stop), f"{self._controller}-watch")

    @property
    def interests(self) -> Interests:
        return self._interests

    def take_changes(self) -> int:
        """Return how many changes by others have been seen since the last call."""
        with self._lock:
            self.news.clear()
            events, has_gap = self._events, self._has_gap
            self._events, self._has_gap = [], False
        return has_gap + sum(map(self._matters, events))

    def close(self) -> None:
        self._closed.set()
        self.follow({}, {}, set())

    def _matters(self, event: _Event) -> bool:
        names = self._interests.get(event.watched, ())
        return (names is None or event.name in names) and not any(event.version in own for own in self._own_versions)

    def _watch(self, watched: Watched, back_off: BackOff, stop: threading.Event) -> None:
        source = ListWatch(self._cluster, *watched, metadata_only=True)
        try:
            present = source.present_version()
        except ApiError as error:
            if error.code != 404:  # its CRD is gone, and the next run will not read it
                raise
            self._note(None)
            stop.wait(_DISCOVERY_SECONDS)
            return
        self._note(None)  # whatever happened before this, the next run reads it
        for event in source.follow(present, random.randint(*_WATCH_SECONDS), lambda: not stop.is_set()):
            back_off.reset()
            if event.object:
                metadata = event.object["metadata"]
                version = (metadata.get("uid", ""), "" if event.is_deleted else metadata["resourceVersion"])
                self._note(_Event(watched, (metadata.get("namespace"), metadata["name"]), version))

    def _poll_discovery(self) -> None:
        """Watching the CRDs would take a right across the cluster, and everyone may ask what is served."""
        while not self._closed.wait(_DISCOVERY_SECONDS):
            with suppress(SteadyStateError):  # the watches and the runs report a server that is away
                if Discovery(self._cluster.transport).differs_from(self._served):
                    self._note(None)

    def _note(self, event: _Event | None) -> None:
        with self._lock:
            self._has_gap |= event is None
            self._events += [event] if event else []
            self.news.set()
