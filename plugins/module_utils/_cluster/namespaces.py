"""Tells a namespace that is empty from one that does not exist. The server answers a list in either with no items."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .._base.data import Manifest
from .._base.errors import SteadyStateError
from .client import Cluster, Page
from .discovery import NAMESPACES, Resource
from .scope import are_many
from .settings import Settings


class NamespaceTrackingCluster(Cluster):
    """Remembers where it has read an object, so that only the namespaces that gave nothing cost a request."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        super().__init__(settings, warn)
        self.seen_namespaces: set[str] = set()

    def get(self, resource: Resource, namespace: str | None, name: str, *more: Any, **options: Any) -> Manifest | None:
        found = super().get(resource, namespace, name, *more, **options)
        if found and resource == NAMESPACES:
            self.seen_namespaces.add(name)
        elif found and namespace and resource.namespaced:
            self.seen_namespaces.add(namespace)
        return found

    def pages(self, resource: Resource, namespace: str | None = None, *more: Any, **options: Any) -> Iterator[Page]:
        for page in super().pages(resource, namespace, *more, **options):
            if resource.namespaced:
                self.seen_namespaces.update(item["metadata"].get("namespace") or "" for item in page.items)
            yield page

    def missing_namespaces(self, names: Iterable[str]) -> list[str]:
        """Return those that are known not to exist."""
        unseen = [name for name in names if name not in self.seen_namespaces]
        if are_many(unseen):
            with suppress(SteadyStateError):
                present = {each["metadata"]["name"] for each in self.list(NAMESPACES, metadata_only=True).items}
                return [name for name in unseen if name not in present]
        return [name for name in unseen if self._is_missing(name)]

    def _is_missing(self, name: str) -> bool:
        try:
            return self.get(NAMESPACES, None, name) is None
        except SteadyStateError:
            # Few who hold only Roles may read a Namespace, and the task's own work does not need it.
            return False


def missing_namespace_warning(name: str) -> str:
    return f"The namespace {name} does not exist, so nothing was found in it. Correct its name, or create it."
