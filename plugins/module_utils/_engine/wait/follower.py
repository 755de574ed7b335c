"""Follows objects as they change: by a watch, and by reading them again and again where watching is not allowed."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._base.data import Manifest, dig
from ..._base.errors import SteadyStateError
from ..._cluster.client import Cluster, name_selector
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError, Unreachable
from ..._cluster.watch import ListWatch
from ..model import UNREAD, Identity, Target, identity_of
from ..plan.observe import MAX_SINGLE_GETS, Observer, grouped

_WATCH_SECONDS = 30
_MOST_WATCHES = 32
_BROKEN_WATCHES = 3  # after this many that bring nothing, something between us and the server does not carry watches
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0


def read_again(cluster: Cluster, targets: Sequence[Target], confined: bool) -> Iterator[Target]:
    """Yield each target with its object as it now is. A kind that is no longer served has no objects."""
    unread = [replace(target, live=UNREAD) for target in targets]
    for resource, group in grouped(unread, lambda target: target.resource).items():
        for target in Observer(cluster, confined).observe(resource, group):
            if target.live is UNREAD:
                yield replace(target, live=cluster.get_current(resource, target.namespace, target.name))
            else:
                yield target


class Follower:
    """Hands out each new state of the targets, in order. Each target comes with its `live` as it was last seen."""

    def __init__(self, cluster: Cluster, targets: Sequence[Target], confined: bool, may_watch: bool) -> None:
        self._cluster = cluster
        self._confined = confined
        self._followed = {target.identity: target for target in targets}
        self._updates: queue.Queue[Target | SteadyStateError] = queue.Queue()
        self._stopped = threading.Event()
        scopes = _by_scope(targets, confined)
        if may_watch and len(scopes) <= _MOST_WATCHES:
            for scope, group in scopes.items():
                threading.Thread(target=self._follow, args=(group, scope), daemon=True).start()
        else:
            threading.Thread(target=self._follow, args=(targets, None), daemon=True).start()

    def next_update(self, timeout: float) -> Target | None:
        try:
            update = self._updates.get(timeout=max(timeout, 0))
        except queue.Empty:
            return None
        if isinstance(update, SteadyStateError):
            raise update
        return update

    def drop(self, target: Target) -> None:
        self._followed.pop(target.identity, None)

    def close(self) -> None:
        """A thread that is inside a watch ends with its next event, and sends no further request."""
        self._followed.clear()
        self._stopped.set()

    def _follow(self, targets: Sequence[Target], scope: tuple[Resource, str | None] | None) -> None:
        try:
            if scope:
                self._watch(targets, *scope)
            pause = _FIRST_PAUSE
            while not self._stopped.wait(pause) and (targets := self._still_followed(targets)):
                for target in read_again(self._cluster, targets, self._confined):
                    self._updates.put(target)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
        except SteadyStateError as error:
            self._updates.put(error)

    def _watch(self, targets: Sequence[Target], resource: Resource, namespace: str | None) -> None:
        """Return when there is nothing left to follow, or when watching does not work."""
        # Starting at the oldest version that we have seen replays all since, even for an object that is gone by now.
        seen = {target.identity: _version(target.live) for target in targets}
        cursor = min(seen.values())
        broken = 0
        selector = name_selector(targets[0].name) if len(targets) == 1 else ""
        source = ListWatch(self._cluster, resource, namespace, field_selector=selector)

        def is_wanted() -> bool:
            return not self._stopped.is_set()

        while cursor and broken < _BROKEN_WATCHES and self._still_followed(targets):
            broken += 1
            try:
                for event in source.follow(str(cursor), _WATCH_SECONDS, is_wanted):
                    cursor = max(cursor, _number(event.resource_version))
                    broken = 0
                    if event.object and cursor > seen.get(identity_of(resource, event.object), cursor):
                        self._hand_out(resource, event.object, event.is_deleted)
            except ApiError as error:
                if error.code != 410:
                    return
                cursor = self._catch_up(targets, seen, cursor, namespace)
                broken = 0
            except Unreachable:
                continue

    def _catch_up(
        self, targets: Sequence[Target], seen: dict[Identity, int], expired: int, namespace: str | None
    ) -> int:
        """The server has forgotten the events since `expired`. Read the present, and return where to watch from."""
        try:
            present = ListWatch(self._cluster, targets[0].resource, namespace).present_version()
        except ApiError:
            return 0
        replay_from = []
        for target in read_again(self._cluster, self._still_followed(targets), self._confined):
            if not target.live and seen[target.identity] > expired:
                replay_from.append(seen[target.identity])  # its own last events may still be there
            else:
                seen[target.identity] = max(seen[target.identity], _version(target.live))
                self._updates.put(target)
        return min(replay_from, default=_number(present))

    def _hand_out(self, resource: Resource, live: Manifest, is_deleted: bool) -> None:
        """A deleted object's last state comes first, since it may show that a Job has completed."""
        if target := self._followed.get(identity_of(resource, live)):
            self._updates.put(replace(target, live=live))
            if is_deleted:
                self._updates.put(replace(target, live=None))

    def _still_followed(self, targets: Sequence[Target]) -> list[Target]:
        return [target for target in targets if target.identity in self._followed]


def _by_scope(targets: Sequence[Target], confined: bool) -> dict[tuple[Resource, str | None], list[Target]]:
    scopes: dict[tuple[Resource, str | None], list[Target]] = {}
    for resource, group in grouped(targets, lambda target: target.resource).items():
        by_namespace = grouped(group, lambda target: target.namespace)
        if len(by_namespace) > MAX_SINGLE_GETS and not confined:
            by_namespace = {None: group}
        scopes.update({(resource, namespace): members for namespace, members in by_namespace.items()})
    return scopes


def _version(live: Manifest | None) -> int:
    return _number(dig(live, "metadata", "resourceVersion", default=""))


def _number(resource_version: str) -> int:
    """An aggregated API may have versions that are not numbers. They give 0, and its objects are polled."""
    return int(resource_version) if resource_version.isdecimal() else 0
