"""The live children and their pods. Each kind is listed once, when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...._base.data import Manifest, dig
from ...._cluster.client import Cluster
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._cluster.scope import Listing, list_in
from .kinds import CHILD_LABEL


@dataclass
class Listed:
    by_namespace: dict[str | None, dict[str, Manifest]] = field(default_factory=dict)
    failures: dict[str | None, ApiError] = field(default_factory=dict)

    def add(self, live: Manifest) -> None:
        self.by_namespace.setdefault(dig(live, "metadata", "namespace"), {})[live["metadata"]["name"]] = live

    def __iter__(self) -> Iterator[Manifest]:
        return (live for named in self.by_namespace.values() for live in named.values())


class Lists:
    def __init__(self, cluster: Cluster, scopes: Sequence[str | None], selector: str = CHILD_LABEL) -> None:
        self._cluster = cluster
        self._scopes = scopes
        self._selector = selector
        self._listed: dict[Resource, Listed] = {}

    def of(self, resource: Resource) -> Listed:
        if resource not in self._listed:
            scopes = self._scopes if resource.namespaced else [None]
            self.take(resource, list_in(self._cluster, resource, scopes, self._selector))
        return self._listed[resource]

    def take(self, resource: Resource, listing: Listing) -> None:
        """Use a list that has been made already."""
        listed = Listed(failures=listing.failures)
        for live in listing.items:
            listed.add(live)
        self._listed[resource] = listed

    def named_in(self, resource: Resource, namespace: str | None) -> dict[str, Manifest]:
        """Return a namespace's objects by name. Raise if they could not be listed."""
        listed = self.of(resource)
        if error := listed.failures.get(namespace) or listed.failures.get(None):
            raise error
        return listed.by_namespace.get(namespace, {})

    def note(self, resource: Resource, written: Manifest) -> None:
        self.of(resource).add(written)
