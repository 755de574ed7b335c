"""The parents, and all that they select and name, as read from a cluster."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from ...._base.data import Manifest
from ...._base.errors import SteadyStateError
from ...._cluster import discovery
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.index import Index, Listing, Query
from ..core.objects import Forbidden, KubeObject
from ..core.platform import Platform
from ..stack import PARENTS
from .kinds import CHILD_LABEL, OUTPUT_KINDS, STATEFUL_SETS, api_version_of, selected_kinds
from .ownership import has_child_label, trimmed
from .progress import orphans_of, replicas_among
from .referenced import Key, Referenced, named_by
from .running import RunningContainers

_REFERENCED = {"Secret": discovery.SECRETS, "ConfigMap": discovery.CONFIG_MAPS}
_TOKEN_TYPE = "kubernetes.io/service-account-token"


def queries_for(parent_kinds: Collection[str]) -> dict[str, Query]:
    """Children and pods are listed by their label. A kind that parents also select is listed only once, in whole."""
    by_label = ["Pod", *(kind for api_version, kind in OUTPUT_KINDS)]
    in_whole = [*PARENTS, *selected_kinds(parent_kinds)]
    return {
        **dict.fromkeys(by_label, Query(CHILD_LABEL)),
        **dict.fromkeys(in_whole, Query(trim=trimmed)),
        "Namespace": Query(metadata_only=True),
    }


class _Kind:
    """One list as the rules see it. They tell objects apart by identity, so each is wrapped once."""

    def __init__(self, listing: Listing) -> None:
        self.failures = listing.failures
        self.in_order = sorted(map(KubeObject, listing.items), key=lambda each: each.key)

    @cached_property
    def by_key(self) -> dict[str, KubeObject]:
        return {each.key: each for each in self.in_order}


class ClusterSource:
    def __init__(self, context: Context, index: Index) -> None:
        self._context = context
        self._index = index
        self._kinds: dict[str, _Kind] = {}
        self._referenced: dict[tuple[str, str, str], KubeObject | None] = {}
        self._namespaces: dict[str, Manifest | ApiError | None] = {}
        self._running = RunningContainers(context.cluster, index)
        self._holders = {
            kind: Referenced(context.cluster, resource, context.namespaces, lambda: self._named_by_inputs)
            for kind, resource in _REFERENCED.items()
        }

    def resource_of(self, kind: str) -> discovery.Resource | None:
        return self._context.cluster.discovery.find(api_version_of(kind), kind)

    def listed(self, kind: str) -> list[KubeObject]:
        """Return what could be listed of one of VictoriaMetrics' kinds."""
        return self._kind(kind).in_order

    def failure_in(self, kind: str, namespace: str) -> ApiError | None:
        failures = self._kind(kind).failures
        return failures.get(namespace) or failures.get(None)

    def has_listed(self, kind: str, namespace: str) -> bool:
        is_served = not self._context.namespaces or namespace in self._context.namespaces
        return is_served and not self.failure_in(kind, namespace)

    def of_kind(self, kind: str) -> Sequence[KubeObject]:
        if error := self._kind(kind).failures.get(None):
            raise SteadyStateError(f"The objects of the kind {kind} could not be listed: {error}", error.reason)
        return self.listed(kind)

    def unread(self, kind: str) -> Collection[str]:
        return [scope for scope in self._kind(kind).failures if scope]

    def get(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        try:
            if kind in _REFERENCED:
                return self._get_referenced(kind, namespace, name)
            if kind == "Namespace":
                return self._namespace(name)
            if kind == "StatefulSet":
                return self._stateful_set(namespace, name)
            if error := self.failure_in(kind, namespace):
                raise error
        except ApiError as error:
            raise (Forbidden(str(error), error.reason) if error.code == 403 else error) from None
        return self._kind(kind).by_key.get(f"{namespace}/{name}")

    def is_newer_than_lists(self, resource: discovery.Resource, child: Manifest) -> bool:
        """Whether a child that was read by its name would have been listed, had it been there at the run's start."""
        with suppress(ApiError):
            namespace, name = child["metadata"]["namespace"], child["metadata"]["name"]
            return has_child_label(child) and not self._index.get(resource, namespace, name)
        return False

    @property
    def platform(self) -> Platform:
        return Platform(
            serves=lambda api_version, kind: self._context.cluster.discovery.find(api_version, kind) is not None,
            has_sleep_action=lambda: self._version >= (1, 30),
            own_account=lambda: self._own_account,
            running=self._running.of,
            token_account=self._token_account,
        )

    def _kind(self, kind: str) -> _Kind:
        if kind not in self._kinds:
            resource = self.resource_of(kind)
            self._kinds[kind] = _Kind(self._index.listing(resource) if resource else Listing())
        return self._kinds[kind]

    def _get_referenced(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        """The first answer holds for the whole pass."""
        key = (kind, namespace, name)
        if key not in self._referenced:
            self._context.cluster.note_interest(_REFERENCED[kind], namespace, name)
            self._referenced[key] = self._child(kind, namespace, name) or self._holders[kind].get(namespace, name)
        return self._referenced[key]

    def _child(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        with suppress(ApiError):  # A get may be allowed where a list is not.
            if child := self._index.get(_REFERENCED[kind], namespace, name):
                return KubeObject(child)
        return None

    @cached_property
    def _named_by_inputs(self) -> set[Key]:
        return named_by(each for kind in self._kinds.values() for each in kind.in_order)

    def _stateful_set(self, namespace: str, name: str) -> KubeObject | None:
        """Between its delete and its create, its pods still tell how many replicas an autoscaler had given it."""
        if live := self._index.get(STATEFUL_SETS, namespace, name):
            return KubeObject(live)
        orphans = orphans_of(name, self._index.in_namespace(discovery.PODS, namespace).values())
        stand_in = {**STATEFUL_SETS.blank(namespace, name), "spec": {"replicas": replicas_among(orphans)}}
        return KubeObject(stand_in) if orphans else None

    def _token_account(self, namespace: str, name: str) -> str | None:
        secret = self.get("Secret", namespace, name)
        is_token = secret and secret.manifest.get("type") == _TOKEN_TYPE
        return secret.annotations.get("kubernetes.io/service-account.name") if secret and is_token else None

    def _namespace(self, name: str) -> KubeObject | None:
        """A Role in a namespace can allow a get of it, where none can allow a list or a watch."""
        if name not in self._namespaces:
            try:
                self._namespaces[name] = self._index.get(discovery.NAMESPACES, None, name)
            except ApiError as error:
                if error.code != 403:
                    raise
                self._namespaces[name] = self._get_namespace(name)
        found = self._namespaces[name]
        if isinstance(found, ApiError):
            raise found
        return KubeObject(found) if found else None

    def _get_namespace(self, name: str) -> Manifest | ApiError | None:
        try:
            return self._context.cluster.get_unwatched(discovery.NAMESPACES, None, name)
        except ApiError as error:
            return error

    @cached_property
    def _version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._context.cluster.version())[:2]))

    @cached_property
    def _own_account(self) -> tuple[str, str] | None:
        user = self._context.cluster.own_user().get("username", "")
        found = re.fullmatch(r"system:serviceaccount:([^:]+):([^:]+)", user)
        return (found[1], found[2]) if found else None
