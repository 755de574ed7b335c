"""Reads the Secrets and ConfigMaps that the inputs name, in few requests, and holds few of those that they do not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from ...._cluster.client import LOOKUP_PAGE_SIZE, Cluster
from ...._cluster.discovery import SECRETS, Resource
from ...._cluster.errors import ApiError
from ...._cluster.scope import ITEMS_PER_REQUEST, are_many
from ..core.objects import KubeObject
from .ownership import trimmed

Key = tuple[str, str]  # namespace and name
_MOST_GETS = 8  # past this many names, a list is worth a try
# A cluster's Helm releases can be larger than all its other Secrets together.
_NO_RELEASES = "type!=helm.sh/release.v1"
_RELEASE_PREFIX = "sh.helm.release."


class Referenced:
    """The objects of one kind. `expected` only says which are worth holding: any other is read when it is asked for."""

    def __init__(
        self, cluster: Cluster, resource: Resource, namespaces: Sequence[str], expected: Callable[[], Collection[Key]]
    ) -> None:
        self._cluster = cluster
        self._resource = resource
        self._namespaces = namespaces
        self._expected = expected
        self._held: dict[Key, KubeObject | None] = {}
        self._passed_over: set[Key] = set()
        self._gets: Counter[str] = Counter()  # by namespace
        self._is_whole: dict[str | None, bool] = {}  # of each scope whose list was tried

    def get(self, namespace: str, name: str) -> KubeObject | None:
        key = namespace, name
        if key not in self._held:
            self._list_if_worth_it(namespace)
        if key not in self._held and not self._is_absent(namespace, name):
            self._gets[namespace] += 1
            live = self._cluster.get(self._resource, namespace, name)
            self._held[key] = KubeObject(live) if live else None
        return self._held.get(key)

    def _is_absent(self, namespace: str, name: str) -> bool:
        is_listed = self._is_whole.get(None) or self._is_whole.get(namespace)
        return bool(is_listed) and (namespace, name) not in self._passed_over and not name.startswith(_RELEASE_PREFIX)

    def _list_if_worth_it(self, namespace: str) -> None:
        if len(self._held) < _MOST_GETS:
            return
        if not self._namespaces or are_many(self._namespaces):
            self._list_once(None)
        # A namespace from which one object is needed is not worth a list.
        if not self._is_whole.get(None) and self._gets[namespace] and namespace in (self._namespaces or [namespace]):
            self._list_once(namespace)

    def _list_once(self, scope: str | None) -> None:
        if scope in self._is_whole:
            return
        self._is_whole[scope] = False
        try:
            self._is_whole[scope] = self._list(scope)
        except ApiError as error:
            if error.code == 401:  # After any other error, the gets decide.
                raise

    def _list(self, scope: str | None) -> bool:
        """Return whether the list was read to its end. It is given up once gets would be cheaper."""
        wasted = 0
        selector = _NO_RELEASES if self._resource == SECRETS else ""
        for page in self._cluster.pages_for_lookup(self._resource, scope, selector):
            is_small = page.is_last and len(self._held) + len(page.items) <= LOOKUP_PAGE_SIZE
            while page.items:  # This frees the page before the next one is read.
                live = page.items.pop()
                key = live["metadata"]["namespace"], live["metadata"]["name"]
                if is_small or key in self._expected():
                    self._held.setdefault(key, KubeObject(trimmed(live)))
                else:
                    self._passed_over.add(key)
                    wasted += 1
            if not page.is_last and wasted >= ITEMS_PER_REQUEST * self._count_expected(scope):
                return False
        return True

    def _count_expected(self, scope: str | None) -> int:
        return sum(scope in (None, namespace) for namespace, name in self._expected())


def named_by(inputs: Iterable[KubeObject]) -> set[Key]:
    """Return what looks like a reference: nearly every one is a mapping with a name and a key."""
    return {(each.namespace, name) for each in inputs for name in _names_in(each.spec)}


def _names_in(spec: Any) -> Iterator[str]:
    values = [spec]
    while values:
        value = values.pop()
        if isinstance(value, dict):
            if "key" in value and isinstance(value.get("name"), str):
                yield value["name"]
            values += value.values()
        elif isinstance(value, list):
            values += value
