"""Records what a run reads. Since a controller is a function of that, nothing else can call for another run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._base.data import Manifest, dig, labels_of
from ....module_utils._base.label_selectors import Requirement, matches
from ....module_utils._cluster.client import Cluster, Page, name_selector
from ....module_utils._cluster.discovery import Resource
from ....module_utils._cluster.errors import ApiError
from ....module_utils._cluster.settings import Settings
from .interests import Interest, Interests, Name, Selector, Watched
from .kept_lists import SHORTEST_KEPT, KeptList, name_of

_MOST_BY_NAME = 4  # of one kind; past that, one watch of them all is cheaper
_WRITES = ("POST", "PUT", "PATCH")


@dataclass
class Reads:
    lists: list[Watched] = field(default_factory=list)
    in_use: set[Watched] = field(default_factory=set)  # the lists that had objects
    names: set[tuple[Resource, str | None, str]] = field(default_factory=set)
    selections: dict[Resource, dict[str | None, set[Selector]]] = field(default_factory=dict)
    written: set[tuple[Resource, str | None, str]] = field(default_factory=set)
    versions: set[tuple[str, str]] = field(default_factory=set)  # the uid and resourceVersion after each write

    def interests(self, namespaces: Sequence[str]) -> Interests:
        """With `namespaces`, a kind is watched across the cluster only if it was listed so, and only for those."""
        interests = self._of_lists(namespaces)
        listed = {each.resource for each in self.lists}
        unlisted: dict[Resource, set[Name]] = {}
        for resource, namespace, name in self.names:
            if watched := _whole_list(interests, resource, namespace):
                interests[watched].names.add((namespace, name))
            # An output that was looked for and then created is in the next run's list.
            elif resource not in listed or (resource, namespace, name) not in self.written:
                unlisted.setdefault(resource, set()).add((namespace, name))
        for resource, names in unlisted.items():
            for namespace, name in names:
                if len(names) <= _MOST_BY_NAME:  # RBAC may allow only these names
                    watched = Watched(resource, namespace, field_selector=name_selector(name))
                else:
                    watched = Watched(resource, namespace if namespaces else None)
                interests.setdefault(watched, Interest(is_in_use=True)).names.add((namespace, name))
        return interests

    def _of_lists(self, namespaces: Sequence[str]) -> dict[Watched, Interest]:
        def scopes_of(watched: Watched) -> Sequence[str | None]:
            is_confined = namespaces and watched.resource.namespaced and not watched.namespace
            return namespaces if is_confined else [watched.namespace]

        times_listed = Counter((each.resource, scope) for each in self.lists for scope in scopes_of(each))
        interests: dict[Watched, Interest] = {}
        lists = set(self.lists)
        for watched in lists:
            resource = watched.resource
            interest = interests.setdefault(_whole_list(lists, *watched[:2]) or watched, Interest())
            interest.is_in_use |= watched in self.in_use
            noted = self.selections.get(resource, {})
            for scope in scopes_of(watched):
                # Whoever listed the kind a second time may have used any object.
                if times_listed[resource, scope] > 1 or not {scope, None} & noted.keys():
                    interest.add(Interest(selectors={scope: {()}}))
                elif scope:
                    interest.add(Interest(selectors={scope: {*noted.get(scope, ()), *noted.get(None, ())}}))
                else:
                    interest.add(Interest(selectors=noted))
        return interests


def _whole_list(lists: Collection[Watched], resource: Resource, namespace: str | None) -> Watched | None:
    return next((each for each in (Watched(resource, None), Watched(resource, namespace)) if each in lists), None)


class NeedsFreshLists(Exception):
    """A run that has used a kept list is about to delete something."""


class RecordingCluster(Cluster):
    """A read that was refused is not recorded: its watch would be refused too.

    It serves each of `earlier` once, in place of a list. `kept` has the lists of `kept_kinds` for the next run.
    """

    def __init__(
        self,
        settings: Settings,
        warn: Callable[[str], None],
        kept_kinds: Collection[str],
        earlier: Mapping[Watched, KeptList],
    ) -> None:
        super().__init__(settings, warn)
        self.reads = Reads()
        self.kept: dict[Watched, KeptList] = {}
        self._kept_kinds = kept_kinds
        self._earlier = dict(earlier)
        self._has_used_kept = False

    def get(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        found = super().get(resource, namespace, name)
        self.note_interest(resource, namespace, name)
        return found

    def note_interest(self, resource: Resource, namespace: str | None, name: str) -> None:
        self.reads.names.add((resource, namespace if resource.namespaced else None, name))

    def note_selection(
        self, resource: Resource, namespace: str | None, selector: Sequence[Requirement], listed: Iterable[Manifest]
    ) -> None:
        self.reads.selections.setdefault(resource, {}).setdefault(namespace, set()).add(tuple(selector))
        if selector:  # An object that matches now matters also when it loses its labels.
            names = (name_of(live) for live in listed if matches(tuple(selector), labels_of(live)))
            self.reads.names.update((resource, *name) for name in names if namespace in (None, name[0]))

    def pages(
        self,
        resource: Resource,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        *more: Any,
        **options: Any,
    ) -> Iterator[Page]:
        watched = Watched(resource, namespace, label_selector, field_selector)
        pages = super().pages(*watched, *more, **options)
        is_whole = not (label_selector or field_selector or more or any(options.values()))
        if is_whole and resource.kind in self._kept_kinds:
            pages = self._from_earlier_run(watched) or self._keeping(watched, pages)
        name = field_selector.removeprefix("metadata.name=")
        is_by_name = name != field_selector and "," not in name and (namespace or not resource.namespaced)
        for page in pages:
            if is_by_name:
                self.note_interest(resource, namespace, name)
            elif page.is_first:
                self.reads.lists.append(watched)
            if page.items:
                self.reads.in_use.add(watched)
            yield page

    def _note_write(self, resource: Resource, live: Manifest) -> None:
        """The next run must see it, even if its event is late."""
        namespace, name = name_of(live)
        for watched in (Watched(resource, None), Watched(resource, namespace)):
            if kept := self.kept.get(watched):
                kept.changed.add((namespace, name))

    def _from_earlier_run(self, watched: Watched) -> Iterator[Page] | None:
        def read(name: Name) -> list[Manifest]:
            pages = Cluster.pages(self, watched.resource, name[0], field_selector=name_selector(name[1]))
            return [item for page in pages for item in page.items]

        if not (kept := self._earlier.pop(watched, None)):
            return None
        try:
            kept.catch_up(read)
        except ApiError:  # The list decides what that means.
            return None
        self.kept[watched], self._has_used_kept = kept, True
        return kept.as_pages()

    def _keeping(self, watched: Watched, pages: Iterator[Page]) -> Iterator[Page]:
        self.kept.pop(watched, None)
        kept = KeptList("")
        for page in pages:
            if page.is_first:
                kept = KeptList(page.resource_version)
            yield page  # The controller now trims the objects, and what it drops need not be kept.
            if kept.length + len(page.items) >= SHORTEST_KEPT or not page.is_last:
                kept.add(page)
                if page.is_last:
                    self.kept[watched] = kept

    def _call(self, method: str, resource: Resource, path: str, **request: Any) -> Manifest:
        if method not in ("GET", *_WRITES) or path.endswith("/eviction"):
            if self._has_used_kept:
                raise NeedsFreshLists
            self._earlier, self.kept = {}, {}  # They may hold what goes.
        answer = super()._call(method, resource, path, **request)
        if method in _WRITES and not dig(request, "query", "dryRun"):
            with suppress(KeyError):  # an eviction is answered with a Status
                metadata = answer["metadata"]
                self.reads.versions.add((metadata["uid"], metadata["resourceVersion"]))
                self.reads.written.add((resource, *name_of(answer)))
                self._note_write(resource, answer)
        return answer
