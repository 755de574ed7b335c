"""The one list-then-watch."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._base.data import Manifest
from .._base.quick_dataclass import dataclass
from .client import Cluster, Page
from .discovery import Resource


class WatchEvent(NamedTuple):
    """`object` is None for a bookmark, which only moves the resourceVersion on."""

    resource_version: str
    object: Manifest | None = None
    is_deleted: bool = False


@dataclass(frozen=True)
class ListWatch:
    """Some objects of one kind. A watch from a resourceVersion that the server has forgotten raises ApiError 410."""

    cluster: Cluster
    resource: Resource
    namespace: str | None
    label_selector: str = ""
    field_selector: str = ""
    metadata_only: bool = False  # of its events

    def present_version(self) -> str:
        """Return a resourceVersion to watch from, without reading the objects."""
        selectors = (self.label_selector, self.field_selector)
        pages = self.cluster.pages(self.resource, self.namespace, *selectors, first_limit=1, metadata_only=True)
        return next(pages).resource_version

    def pages(self) -> Iterator[Page]:
        return self.cluster.pages(self.resource, self.namespace, self.label_selector, self.field_selector)

    def watch(self, resource_version: str, seconds: int) -> Iterator[WatchEvent]:
        """Yield the events of one request."""
        options = (self.label_selector, self.field_selector, self.metadata_only)
        for event in self.cluster.watch(self.resource, self.namespace, resource_version, seconds, *options):
            found = None if event["type"] == "BOOKMARK" else event["object"]
            yield WatchEvent(event["object"]["metadata"]["resourceVersion"], found, event["type"] == "DELETED")

    def follow(self, resource_version: str, seconds: int, is_wanted: Callable[[], bool]) -> Iterator[WatchEvent]:
        """Yield the events of one request after another, and a bookmark after each.

        It returns when the server ends a watch early. That server is going away, and the next may have other data.
        """
        while is_wanted():
            started = time.monotonic()
            for event in self.watch(resource_version, seconds):
                if not is_wanted():
                    return
                resource_version = event.resource_version
                yield event
            if time.monotonic() - started < seconds / 2:
                return
            yield WatchEvent(resource_version)

    def list_then_watch(
        self, on_list: Callable[[list[Manifest]], None], seconds: int, is_wanted: Callable[[], bool]
    ) -> Iterator[WatchEvent]:
        """Hand over the present objects, and then follow their changes."""
        listed = self.cluster.list(self.resource, self.namespace, self.label_selector, self.field_selector)
        on_list(listed.items)
        yield from self.follow(listed.resource_version, seconds, is_wanted)
