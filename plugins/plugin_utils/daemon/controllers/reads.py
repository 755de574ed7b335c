"""Records what a run reads. Since a controller is a function of that, nothing else can call for another run."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....module_utils._base.data import Manifest, dig
from ....module_utils._cluster.client import Cluster, Page, name_selector
from ....module_utils._cluster.discovery import Resource
from ....module_utils._cluster.settings import Settings

_MOST_BY_NAME = 4  # of one kind; past that, one watch of them all is cheaper


class Watched(NamedTuple):
    """One watch."""

    resource: Resource
    namespace: str | None
    label_selector: str = ""
    field_selector: str = ""


# The objects of each watch that matter, by namespace and name. None means all of them.
Interests = Mapping[Watched, "frozenset[tuple[str | None, str]] | None"]


@dataclass
class Reads:
    lists: set[Watched] = field(default_factory=set)
    names: set[tuple[Resource, str | None, str]] = field(default_factory=set)
    written: set[tuple[Resource, str | None, str]] = field(default_factory=set)
    versions: set[tuple[str, str]] = field(default_factory=set)  # the uid and resourceVersion after each write

    def interests(self, namespaces_only: bool) -> Interests:
        """With `namespaces_only`, no namespaced kind is watched across the cluster."""
        whole = {each[:2] for each in self.lists if not each.label_selector and not each.field_selector}

        def is_covered(resource: Resource, namespace: str | None) -> bool:
            return bool({(resource, namespace), (resource, None)} & whole)

        interests: dict[Watched, Any] = {
            each: None for each in self.lists if each == Watched(*each[:2]) or not is_covered(*each[:2])
        }
        listed = {each.resource for each in self.lists}
        by_resource: dict[Resource, set[tuple[str | None, str]]] = {}
        for resource, namespace, name in self.names:
            # An output that was looked for and then created is in the next run's list.
            is_output = resource in listed and (resource, namespace, name) in self.written
            if not is_output and not is_covered(resource, namespace):
                by_resource.setdefault(resource, set()).add((namespace, name))
        for resource, names in by_resource.items():
            for namespace, name in names:
                if len(names) <= _MOST_BY_NAME:  # RBAC may allow only these names
                    interests[Watched(resource, namespace, field_selector=name_selector(name))] = None
                else:
                    watched = Watched(resource, namespace if namespaces_only else None)
                    interests.setdefault(watched, frozenset(names))
        return interests


class RecordingCluster(Cluster):
    """A read that was refused is not recorded: its watch would be refused too."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        super().__init__(settings, warn)
        self.reads = Reads()

    def get(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        found = super().get(resource, namespace, name)
        self.note_interest(resource, namespace, name)
        return found

    def note_interest(self, resource: Resource, namespace: str | None, name: str) -> None:
        self.reads.names.add((resource, namespace if resource.namespaced else None, name))

    def pages(
        self,
        resource: Resource,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        *more: Any,
        **options: Any,
    ) -> Iterator[Page]:
        name = field_selector.removeprefix("metadata.name=")
        for page in super().pages(resource, namespace, label_selector, field_selector, *more, **options):
            if name != field_selector and "," not in name and (namespace or not resource.namespaced):
                self.note_interest(resource, namespace, name)
            else:
                self.reads.lists.add(Watched(resource, namespace, label_selector, field_selector))
            yield page

    def _call(self, method: str, resource: Resource, path: str, **request: Any) -> Manifest:
        answer = super()._call(method, resource, path, **request)
        if method in ("POST", "PUT", "PATCH") and not dig(request, "query", "dryRun"):
            with suppress(KeyError):  # an eviction is answered with a Status
                metadata = answer["metadata"]
                self.reads.versions.add((metadata["uid"], metadata["resourceVersion"]))
                self.reads.written.add((resource, metadata.get("namespace"), metadata["name"]))
        return answer
