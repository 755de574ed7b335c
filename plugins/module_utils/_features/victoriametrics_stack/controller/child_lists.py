"""Lists the children. Where each namespace takes lists of its own, most kinds are listed only where parents live."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from ...._base.parallel import in_parallel
from ...._cluster.discovery import Resource
from ...._controller.index import Index

# A user's Secret and a parent's roles may be in any namespace.
_ANYWHERE = ("Secret", "Role", "RoleBinding")
# A program has a Service, so these show where parents live before any parent is read.
_SIGNS = ("Service",)


class ChildLists:
    """`homes` holds the namespaces in which parents are known to live, and is added to."""

    def __init__(self, index: Index, resources: Sequence[Resource], homes: set[str]) -> None:
        self._index = index
        self._resources = resources
        self._homes = homes
        self._only_at_home: list[Resource] = []

    def list_first(self) -> None:
        """Call it before anything is read that the children are made of."""
        is_done = in_parallel(self._index.list_across, self._resources)
        left = [each for each, done in zip(self._resources, is_done) if not done]
        self._only_at_home = [each for each in left if each.kind not in (*_ANYWHERE, *_SIGNS)]
        in_parallel(self._index.listing, [each for each in left if each not in self._only_at_home])
        if not self._only_at_home:
            return
        for listing in (self._index.listing(each) for each in self._resources if each.kind in _SIGNS):
            self._homes.update(live["metadata"]["namespace"] for live in listing.items)
            self._homes.update(filter(None, listing.failures))
        self._list_in(self._homes)

    def finds_more_in(self, namespaces: Collection[str]) -> bool:
        """List in these too. A child that only this finds may be newer than its parent as it was read."""
        new = set(namespaces) - self._homes
        self._homes.update(new)
        return self._list_in(new)

    def _list_in(self, namespaces: Collection[str]) -> bool:
        listings = in_parallel(partial(self._index.listing, scopes=sorted(namespaces)), self._only_at_home)
        return any(listing.items for listing in listings)
