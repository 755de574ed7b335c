"""Long lists that one run leaves to the next, which then reads only the objects that a watch has named since."""

from __future__ import annotations

import marshal
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._base.data import Manifest
from ....module_utils._cluster.client import Page
from .interests import Name

SHORTEST_KEPT = 100
_ITEMS_PER_READ = 20  # reading one object takes about as long as listing this many


@dataclass
class KeptList:
    """The daemon only holds the pages. Runs pack and unpack them."""

    resource_version: str
    pages: list[bytes] = field(default_factory=list)
    length: int = 0
    newer: dict[Name, bytes] = field(default_factory=dict)  # each is a page with the object, or an empty one
    changed: set[Name] = field(default_factory=set)  # to be read again

    @property
    def is_worth_keeping(self) -> bool:
        return len(self.changed | self.newer.keys()) * _ITEMS_PER_READ <= self.length

    def add(self, page: Page) -> None:
        self.pages.append(packed(page.items))
        self.length += len(page.items)

    def note_change(self, name: Name, version: str) -> None:
        """An event that is no newer than the list is in it already."""
        is_comparable = version.isdecimal() and self.resource_version.isdecimal()
        if not (is_comparable and int(version) <= int(self.resource_version)):
            self.changed.add(name)

    def catch_up(self, read: Callable[[Name], list[Manifest]]) -> None:
        self.newer.update({name: packed(read(name)) for name in self.changed})
        self.changed = set()

    def as_pages(self) -> Iterator[Page]:
        for number, page in enumerate(self.pages):
            items = [item for item in unpacked(page) if name_of(item) not in self.newer]
            yield Page(items, self.resource_version, is_first=number == 0, is_last=False)
        items = [item for page in self.newer.values() for item in unpacked(page)]
        yield Page(items, self.resource_version, is_first=False)


def name_of(live: Manifest) -> Name:
    return live["metadata"].get("namespace"), live["metadata"]["name"]


def packed(value: Any) -> bytes:
    return zlib.compress(marshal.dumps(value), 1)


def unpacked(data: bytes) -> Any:
    return marshal.loads(zlib.decompress(data))
