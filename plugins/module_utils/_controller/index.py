"""The live objects that a run has listed. What could not be read raises, and so never passes for absent."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple, Optional

from .._base.data import Manifest, controller_of, uid_of
from .._base.quick_dataclass import dataclass
from .._cluster.client import PAGE_SIZE, Cluster
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError
from .._cluster.scope import ITEMS_PER_REQUEST, are_many, scope_holding, scopes_of
from .._cluster.watch import ListWatch
from .._engine import Action, Outcome, Target

OnFailure = Callable[[Resource, Optional[str], ApiError], None]


class Query(NamedTuple):
    """How one kind is listed."""

    selector: str = ""
    metadata_only: bool = False
    trim: Callable[[Manifest], Manifest] | None = None  # drops what the caller does not need, page by page


@dataclass
class Listing:
    """The objects that could be listed, and the error of each scope that could not."""

    items: list[Manifest] = field(default_factory=list)
    failures: dict[str | None, ApiError] = field(default_factory=dict)


@dataclass
class _Listed:
    """One kind in one scope."""

    by_namespace: dict[str | None, dict[str, Manifest]] = field(default_factory=dict)
    resource_version: str = ""
    error: ApiError | None = None
    is_part: bool = False  # of a list across the cluster

    def put(self, live: Manifest) -> None:
        metadata = live["metadata"]
        self.by_namespace.setdefault(metadata.get("namespace"), {})[metadata["name"]] = live

    @property
    def items(self) -> list[Manifest]:
        return [live for named in self.by_namespace.values() for live in named.values()]


class Index:
    """Lists each kind once in each scope, when it is first asked for. To see the cluster anew, make a new one.

    `queries` is keyed by kind. `on_failure` hears once of each list that fails. Refused credentials are raised.
    Many namespaces are read by one list across the cluster where that works, and all others' objects are dropped.
    Threads may share an index as long as they ask for different kinds.
    """

    def __init__(
        self,
        cluster: Cluster,
        namespaces: Sequence[str],
        queries: Mapping[str, Query] | None = None,
        on_failure: OnFailure | None = None,
        dry_run: bool = False,
    ) -> None:
        self._cluster = cluster
        self._namespaces = namespaces
        self._queries = queries or {}
        self._on_failure = on_failure
        self._dry_run = dry_run
        self._listed: dict[tuple[Resource, str | None], _Listed] = {}
        self._tried_across: set[Resource] = set()
        self._by_controller: dict[str, list[Target]] | None = None

    def get(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        return self.in_namespace(resource, namespace).get(name)

    def in_namespace(self, resource: Resource, namespace: str | None) -> Mapping[str, Manifest]:
        """Return a namespace's objects by name, or with None those of a cluster-wide kind."""
        listed = self._list(resource, self._scope_holding(namespace))
        if listed.error:
            raise listed.error
        return listed.by_namespace.get(namespace, {})

    def listing(self, resource: Resource, scopes: Sequence[str | None] | None = None) -> Listing:
        """Return the kind's objects in these scopes, by default in all. A scope that fails stops no other."""
        if scopes is None:
            scopes = scopes_of(self._namespaces if resource.namespaced else ())
        listing = Listing()
        for scope in scopes:
            listed = self._list(resource, scope)
            listing.items += listed.items
            if listed.error:
                listing.failures[scope] = listed.error
        return listing

    def controlled_by(self, owner: Manifest) -> list[Target]:
        """Return what the owner controls, among what has been listed so far."""
        if self._by_controller is None:
            self._by_controller = {}
            for (resource, scope), listed in self._listed.items():
                for live in listed.items:
                    if controller := controller_of(live):
                        self._by_controller.setdefault(controller["uid"], []).append(Target(resource, live, live))
        return self._by_controller.get(uid_of(owner), [])

    def take(self, outcome: Outcome) -> None:
        """Take in what the engine has read or written. The index holds what is stored, and so no prediction."""
        target = outcome.target
        listed = self._listed.get((target.resource, self._scope_holding(target.namespace)))
        if listed is None or listed.error or outcome.error or (self._dry_run and outcome.is_written):
            return
        if outcome.action is Action.DELETED:
            listed.by_namespace.get(target.namespace, {}).pop(target.name, None)
        elif outcome.live:
            listed.put(outcome.live)
        self._by_controller = None

    def watches(self) -> dict[ListWatch, str]:
        """Return how to follow each list that was made, and from which resourceVersion."""
        watches = {}
        for (resource, scope), listed in self._listed.items():
            if not listed.error:
                where = None if listed.is_part else scope
                watch = ListWatch(self._cluster, resource, where, self._query(resource).selector, metadata_only=True)
                watches[watch] = listed.resource_version
        return watches

    def list_across(self, resource: Resource) -> bool:
        """List the kind in all scopes at once, if that can be done. Return whether no scope is left to list."""
        if not (self._namespaces and resource.namespaced):
            self._list(resource, None)
            return True
        self._try_across(resource)
        return all((resource, scope) in self._listed for scope in self._namespaces)

    def _scope_holding(self, namespace: str | None) -> str | None:
        return scope_holding(namespace, self._namespaces) if namespace else None

    def _query(self, resource: Resource) -> Query:
        return self._queries.get(resource.kind, Query())

    def _list(self, resource: Resource, scope: str | None) -> _Listed:
        if scope:
            self._try_across(resource)
        if (resource, scope) not in self._listed:
            try:
                listed = self._read(resource, scope)
            except ApiError as error:
                if error.code == 401:
                    raise
                if self._on_failure:
                    self._on_failure(resource, scope, error)
                listed = _Listed(error=error)
            self._listed[resource, scope] = listed
            self._by_controller = None
        return self._listed[resource, scope]

    def _read(self, resource: Resource, scope: str | None) -> _Listed:
        query = self._query(resource)
        listed = _Listed()
        for page in self._cluster.pages(resource, scope, query.selector, metadata_only=query.metadata_only):
            if page.is_first:
                listed = _Listed(resource_version=page.resource_version)
            for live in page.items:
                listed.put(query.trim(live) if query.trim else live)
        return listed

    def _try_across(self, resource: Resource) -> None:
        """Whatever goes wrong, even for another namespace's object, each namespace is then asked on its own."""
        if resource in self._tried_across or not are_many(self._namespaces):
            return
        self._tried_across.add(resource)
        try:
            parts = self._read_across(resource)
        except ApiError as error:
            if error.code == 401:
                raise
            return
        self._listed.update({(resource, namespace): part for namespace, part in parts.items()})
        self._by_controller = None

    def _read_across(self, resource: Resource) -> dict[str, _Listed]:
        """Return each namespace's part, or none once the rest of the cluster costs more than their own lists would."""
        query = self._query(resource)
        parts: dict[str, _Listed] = {}
        budget = max(len(self._namespaces) * ITEMS_PER_REQUEST, PAGE_SIZE)
        for page in self._cluster.pages(resource, None, query.selector, metadata_only=query.metadata_only):
            if page.is_first:
                parts = {
                    name: _Listed(resource_version=page.resource_version, is_part=True) for name in self._namespaces
                }
            for live in page.items:
                if part := parts.get(live["metadata"].get("namespace")):
                    part.put(query.trim(live) if query.trim else live)
                else:
                    budget -= 1
            if budget <= 0 and not page.is_last:
                return {}
        return parts
