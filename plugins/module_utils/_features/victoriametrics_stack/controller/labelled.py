"""Finds a program's objects by their labels, with one pass over each namespace however many parents ask."""

from __future__ import annotations

from ...._base.data import Manifest, labels_of
from ...._cluster.discovery import Resource
from ...._controller.index import Index
from .ownership import INSTANCE, NAME


class Labelled:
    """It keeps what the index held when it was first asked."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._grouped: dict[tuple[Resource, str], dict[tuple[object, object], list[Manifest]]] = {}

    def of(self, resource: Resource, namespace: str, program: str, instance: str) -> list[Manifest]:
        """Return them in the order of their names."""
        if (resource, namespace) not in self._grouped:
            groups: dict[tuple[object, object], list[Manifest]] = {}
            for name, live in sorted(self.index.in_namespace(resource, namespace).items()):
                groups.setdefault((labels_of(live).get(NAME), labels_of(live).get(INSTANCE)), []).append(live)
            self._grouped[resource, namespace] = groups
        return self._grouped[resource, namespace].get((program, instance), [])
