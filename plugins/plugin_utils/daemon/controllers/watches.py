"""Tells a controller that something it read has changed. Only metadata is watched."""

from __future__ import annotations

import logging
import random
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ....module_utils._base.data import labels_of
from ....module_utils._base.errors import SteadyStateError
from ....module_utils._cluster.client import Cluster
from ....module_utils._cluster.discovery import Discovery
from ....module_utils._cluster.errors import ApiError
from ....module_utils._cluster.watch import ListWatch
from .. import metrics
from ..retrying import BackOff, in_background, keep_watching
from ..watch_slots import WatchSlots
from .interests import Interests, Name, Watched, by_priority, can_be_narrowed, narrowed, widened
from .kept_lists import KeptList, name_of

log = logging.getLogger(__name__)

_WATCH_SECONDS = (120, 240)  # spread, so that the watches are not all renewed at once
_DISCOVERY_SECONDS = 5


class _Event(NamedTuple):
    watched: Watched
    name: Name
    labels: Mapping[str, str]
    uid: str
    version: str
    is_deleted: bool


@dataclass
class _Watch:
    stop: threading.Event = field(default_factory=threading.Event)
    is_open: bool = False


class Watches:
    """Events are judged only between runs, when it is known what the last one read and wrote."""

    def __init__(self, controller: str, cluster: Cluster, slots: WatchSlots) -> None:
        self._controller = controller
        self._cluster = cluster
        self._slots = slots
        self._lock = threading.Lock()
        self._watches: dict[Watched, _Watch] = {}
        self._refused: set[Watched] = set()  # across the cluster
        self._followed: Interests = {}  # `interests`, by the watches that stand for them
        self._served: Mapping[str, Sequence[str]] = {}
        self._own_versions: list[set[tuple[str, str]]] = []  # of the last runs, since an event may come late
        self._kept: dict[Watched, KeptList] = {}
        self._events: list[_Event] = []
        self._has_gap = False
        self._closed = threading.Event()
        self.interests: Interests = {}
        self.unwatched = 0  # how many found no room. The caller must look for their changes by running again.
        self.news = threading.Event()
        in_background(self._poll_discovery, f"{controller}-discovery")

    def follow(self, interests: Interests, served: Mapping[str, Sequence[str]], own: set[tuple[str, str]]) -> None:
        self.interests, self._served = interests, served
        self._own_versions = [*self._own_versions[-1:], own]
        room = self._slots.for_each_controller
        interests = narrowed(interests, self._refused) if self._refused else interests
        self._followed = interests if len(interests) <= room else widened(interests, self._refused)
        chosen = by_priority(self._followed)[:room]
        for watched in self._watches.keys() - set(chosen):
            self._watches.pop(watched).stop.set()
        for watched in chosen:
            if watched not in self._watches and self._slots.take():
                self._watches[watched] = watch = _Watch()
                in_background(partial(self._keep_watching, watched, watch), f"{self._controller}-watch")
        self._report_unwatched(len(self._followed) - len(self._watches))

    def keep(self, lists: Mapping[Watched, KeptList]) -> None:
        self._kept = {watched: each for watched, each in lists.items() if each.is_worth_keeping}

    def take_kept(self) -> dict[Watched, KeptList]:
        """Return the lists of the last run that have been watched without a break since."""
        open_watches = {watched for watched, watch in self._watches.items() if watch.is_open}
        self.take_changes()
        kept, self._kept = self._kept, {}
        return {watched: each for watched, each in kept.items() if {watched, watched.across} & open_watches}

    def take_changes(self) -> int:
        """Return how many changes by others have been seen since the last call."""
        with self._lock:
            self.news.clear()
            events, has_gap = self._events, self._has_gap
            self._events, self._has_gap = [], False
        for event in events:
            for namespace in (None, event.name[0]):
                if kept := self._kept.get(Watched(event.watched.resource, namespace)):
                    kept.note_change(event.name, event.version)
        if has_gap or events:
            self._kept = {
                watched: each for watched, each in self._kept.items() if each.is_worth_keeping and not has_gap
            }
        return has_gap + sum(map(self._matters, events))

    def close(self) -> None:
        self._closed.set()
        self.follow({}, {}, set())

    def _report_unwatched(self, count: int) -> None:
        if count and not self.unwatched:
            log.info("%s: %d lists find no room for a watch, and are polled.", self._controller, count)
        self.unwatched = count
        metrics.POLLED_LISTS.labels(self._controller).set(count)

    def _matters(self, event: _Event) -> bool:
        interest = self._followed.get(event.watched)
        is_own = not event.is_deleted and any((event.uid, event.version) in own for own in self._own_versions)
        return bool(interest and not is_own and interest.includes(event.name, event.labels))

    def _keep_watching(self, watched: Watched, watch: _Watch) -> None:
        place = f" in {watched.namespace}" if watched.namespace else ""
        back_off = BackOff(self._controller, f"Watching {watched.resource.plural}{place} for {self._controller}")

        def follow() -> None:
            try:
                self._watch(watched, watch, back_off)
            except ApiError as error:
                if error.code == 404:  # its CRD is gone, and the next run will not read it
                    self._note(None)
                    watch.stop.wait(_DISCOVERY_SECONDS)
                elif error.code == 403 and self._has_narrower(watched):
                    self._refused.add(watched)
                    self._note(None)
                    watch.stop.wait(_WATCH_SECONDS[0])  # it is stopped after the next run
                else:
                    raise
            finally:
                watch.is_open = False

        try:
            keep_watching(follow, back_off, watch.stop)
        finally:
            self._slots.give_back()

    def _has_narrower(self, watched: Watched) -> bool:
        if interest := self.interests.get(watched):
            return can_be_narrowed(watched, interest)
        return any(each.across == watched for each in self.interests)

    def _watch(self, watched: Watched, watch: _Watch, back_off: BackOff) -> None:
        source = ListWatch(self._cluster, *watched, metadata_only=True)
        present = source.present_version()
        self._note(None)  # whatever happened before this, the next run reads it
        watch.is_open = True
        for event in source.follow(present, random.randint(*_WATCH_SECONDS), lambda: not watch.stop.is_set()):
            back_off.reset()
            if live := event.object:
                uid = live["metadata"].get("uid", "")
                self._note(
                    _Event(watched, name_of(live), labels_of(live), uid, event.resource_version, event.is_deleted)
                )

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
