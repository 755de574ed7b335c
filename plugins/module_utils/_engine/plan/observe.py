"""Reads live objects in bulk: by lists where that is cheaper than asking for each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ..._cluster.client import PAGE_SIZE, Cluster
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from ..hooks import WriteHook
from ..model import Identity, Target, identity_of

K = TypeVar("K")
MAX_SINGLE_GETS = 4  # up to this many objects are fetched by name, and up to this many namespaces listed one by one
_ITEMS_PER_GET = 10  # a get costs both sides about as much as this many listed items


class Observer:
    def __init__(self, cluster: Cluster, confined: bool, hooks: Sequence[WriteHook] = ()) -> None:
        self._cluster = cluster
        self._confined = confined
        self._hooks = hooks

    def observe(self, resource: Resource, targets: Sequence[Target]) -> Iterator[Target]:
        """Yield each target of one resource once: with `live` if a list resolved it, and otherwise still UNREAD.

        They are yielded as pages arrive, so that a caller who drops what needs no work holds one page at a time.
        """
        wanted = {target.identity: target for target in targets}
        if len({target.namespace for target in targets}) > MAX_SINGLE_GETS and not self._confined:
            yield from self._read_by_list(resource, None, wanted)
        for namespace, group in grouped(list(wanted.values()), lambda target: target.namespace).items():
            wanted = {target.identity: target for target in group}
            if len(wanted) > MAX_SINGLE_GETS:
                yield from self._read_by_list(resource, namespace, wanted)
            yield from wanted.values()

    def _read_by_list(
        self, resource: Resource, namespace: str | None, wanted: dict[Identity, Target]
    ) -> Iterator[Target]:
        """Yield the targets that a list resolves, and remove them from `wanted`.

        Stop once single GETs would be cheaper, or if the list is forbidden.
        """
        budget = len(wanted) * _ITEMS_PER_GET
        try:
            for page in self._cluster.pages(resource, namespace, first_limit=min(budget, PAGE_SIZE)):
                for live in page.items:
                    if target := wanted.pop(identity_of(resource, live), None):
                        yield target.with_live(live)
                        continue
                    for hook in self._hooks:
                        hook.note_listed(resource, live)
                budget -= len(page.items)
                if page.is_last:
                    break
                if budget <= 0 or not wanted:
                    return
        except ApiError as error:
            if error.code == 401:
                raise
            return
        for hook in self._hooks:
            hook.note_whole_list(resource, namespace)
        yield from (target.with_live(None) for target in wanted.values())
        wanted.clear()


def grouped(targets: Sequence[Target], key: Callable[[Target], K]) -> dict[K, list[Target]]:
    groups: dict[K, list[Target]] = {}
    for target in targets:
        groups.setdefault(key(target), []).append(target)
    return groups
