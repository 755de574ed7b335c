"""Finds who owns whom around the objects that are to be deleted. It reads metadata alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import field

from ..._base import kinds
from ..._base.data import Manifest, dig, group_of, is_terminating, labels_of, owner_references_of, uid_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.names import PART_OF
from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster
from ..._cluster.discovery import CONFIG_MAPS, CRDS, NAMESPACES, PVCS, SECRETS, VOLUMES, Resource
from ..._cluster.errors import ApiError
from ..crds import served_by
from ..model import Target

_ALWAYS_SEARCHED = (PVCS, SECRETS, CONFIG_MAPS, NAMESPACES, VOLUMES, CRDS)


@dataclass
class OwnerGraph:
    """Objects by uid. The `live` of each is its metadata."""

    objects: dict[str, Target] = field(default_factory=dict)
    unlisted: set[tuple[str, str | None]] = field(default_factory=set)  # kind and namespace of each refused list
    _dependents: dict[str, list[Target]] = field(default_factory=dict)

    def add(self, resource: Resource, live: Manifest) -> None:
        if uid_of(live) not in self.objects:
            self.objects[uid_of(live)] = found = Target(resource, live, live)
            for reference in owner_references_of(live):
                self._dependents.setdefault(reference["uid"], []).append(found)

    def dependents_of(self, owner: Manifest) -> list[Target]:
        """Return what the object owns. A StatefulSet also gets the claims that its controller is about to give it."""
        owned = self._dependents.get(uid_of(owner), [])
        if not deletes_its_pvcs(owner):
            return owned
        known = {uid_of(found.manifest) for found in owned}
        return owned + [found for uid, found in self.objects.items() if uid not in known and is_pvc_of(found, owner)]

    def contents_of(self, container: Manifest) -> list[Target]:
        """Return what the server deletes with a Namespace or a CRD, whoever owns it."""
        kind = kinds.group_kind(container)
        if kind in (kinds.NAMESPACE, kinds.PROJECT):
            return [found for found in self.objects.values() if found.namespace == container["metadata"]["name"]]
        defined = {(resource.group, resource.kind) for resource in served_by(container)} if kind == kinds.CRD else ()
        return [found for found in self.objects.values() if found.kind in defined] if defined else []

    def outliving(self, deleted: Collection[str]) -> set[str]:
        """Return the uids of the objects that have no owner, or a chain of owners that these deletes do not break."""
        queue = [found for found in self.objects.values() if not owner_references_of(found.manifest)]
        lasting: set[str] = set()
        for owner in queue:
            uid = uid_of(owner.manifest)
            if uid not in lasting and uid not in deleted and not is_terminating(owner.manifest):
                lasting.add(uid)
                # The garbage collector does not honour an owner in another namespace.
                queue += [each for each in self._dependents.get(uid, []) if owner.namespace in (None, each.namespace)]
        return lasting

    def may_have_collector(self, namespace: str | None) -> bool:
        """An API server on its own, as in a user's tests, collects nothing and never finishes an Orphan delete.

        The controller manager shows itself by the ConfigMap that it puts into every namespace.
        """
        return (CONFIG_MAPS.kind, namespace) in self.unlisted or any(
            found.identity[1::2] == (CONFIG_MAPS.kind, "kube-root-ca.crt") for found in self.objects.values()
        )

    def cannot_see_pvcs(self, namespace: str | None) -> bool:
        return (PVCS.kind, namespace) in self.unlisted


@dataclass
class PredictedReferences:
    """What the writes that check mode has left out would have done to owner references."""

    references: dict[str, list[Manifest]] = field(default_factory=dict)  # by the uid of the dependent
    replaced: set[str] = field(default_factory=set)  # the uids of recreated objects, which nothing names any more

    def applied_to(self, live: Manifest) -> Manifest:
        references = self.references.get(uid_of(live), owner_references_of(live))
        return with_metadata(live, ownerReferences=[each for each in references if each["uid"] not in self.replaced])


class OwnerSearch:
    """Grows one graph, and lists each kind in each namespace at most once."""

    def __init__(
        self,
        cluster: Cluster,
        kinds_in: Callable[[str | None], Iterable[Resource]],
        namespaces: Sequence[str],
        predicted: PredictedReferences,
    ) -> None:
        self._predicted = predicted
        self.graph = OwnerGraph()
        self._cluster = cluster
        self._kinds_in = kinds_in
        self._namespaces = namespaces
        self._listed: set[tuple[str, str, str | None]] = set()

    def explore(self, owners: Sequence[Target]) -> OwnerGraph:
        """List wherever these objects may have dependents, and then follow the owners of what was found upwards."""
        # Cluster-wide owners come first, since their lists cover the namespaces of the others.
        for namespace in sorted({owner.namespace or "" for owner in owners}):
            for resource in self._searched_in(namespace or None):
                if resource.namespaced or not namespace:
                    self._list(resource, namespace or None)
        for owner in owners:
            if owner.kind in (kinds.NAMESPACE, kinds.PROJECT):
                for resource in filter(lambda each: each.namespaced, self._searched_in(owner.name)):
                    self._list(resource, owner.name)
            elif owner.kind == kinds.CRD:
                for resource in served_by(owner.live or {})[:1]:
                    self._list(resource, None)
        while self._follow_owners():
            pass
        return self.graph

    def _searched_in(self, namespace: str | None) -> list[Resource]:
        return list(
            {(each.group, each.kind): each for each in (*self._kinds_in(namespace), *_ALWAYS_SEARCHED)}.values()
        )

    def _follow_owners(self) -> bool:
        """List the kinds of the owners that are not known yet, and return whether that found anything."""
        size = len(self.graph.objects)
        unknown = {
            (reference["apiVersion"], reference["kind"], found.namespace)
            for found in self.graph.objects.values()
            for reference in owner_references_of(found.manifest)
            if reference["uid"] not in self.graph.objects
        }
        discovery = self._cluster.discovery
        for api_version, kind, namespace in unknown:
            try:
                resource = discovery.find(api_version, kind) or discovery.preferred(
                    group_of({"apiVersion": api_version}), kind
                )
                if resource and (namespace or not resource.namespaced):
                    self._list(resource, namespace if resource.namespaced else None)
            except SteadyStateError:
                # The owner of some stranger's object may be of an API that is down. That must not stop every delete.
                self.graph.unlisted.add((kind, namespace))
        return len(self.graph.objects) > size

    def _list(self, resource: Resource, namespace: str | None) -> None:
        if resource.namespaced and self._namespaces and namespace not in self._namespaces:
            for allowed in self._namespaces if namespace is None else ():
                self._list(resource, allowed)
            return
        is_covered = (resource.group, resource.kind, None) in self._listed and (
            (resource.kind, None) not in self.graph.unlisted
        )
        if is_covered or (resource.group, resource.kind, namespace) in self._listed:
            return
        try:
            for page in self._cluster.pages(resource, namespace, metadata_only=True):
                for live in page.items:
                    self.graph.add(resource, _trimmed(self._predicted.applied_to(live)))
        except ApiError as error:
            if error.code not in (403, 404, 405):
                raise SteadyStateError(
                    f"It was not deleted, because what it may own cannot be listed: {error}", error.reason
                ) from None
            if error.code == 403:
                self.graph.unlisted.add((resource.kind, namespace))
        self._listed.add((resource.group, resource.kind, namespace))


def deletes_its_pvcs(live: Manifest) -> bool:
    policy = dig(live, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
    return kinds.group_kind(live) == kinds.STATEFUL_SET and policy == "Delete"


def is_pvc_of(found: Target, stateful_set: Manifest) -> bool:
    """Whether it is a claim that one of the StatefulSet's templates gives. An object of another kind has none."""
    metadata = stateful_set["metadata"]
    is_pair = (kinds.group_kind(stateful_set), found.kind) == (kinds.STATEFUL_SET, kinds.PVC)
    return (
        is_pair
        and found.namespace == metadata["namespace"]
        and any(
            re.fullmatch(re.escape(f"{dig(template, 'metadata', 'name')}-{metadata['name']}-") + r"\d+", found.name)
            for template in dig(stateful_set, "spec", "volumeClaimTemplates", default=[])
        )
    )


def _trimmed(live: Manifest) -> Manifest:
    """A search may meet every Secret of a cluster, and managedFields matter only for a dependent or a member."""
    named = {key: live[key] for key in ("apiVersion", "kind", "metadata")}
    return (
        named if owner_references_of(live) or PART_OF in labels_of(live) else with_metadata(named, managedFields=None)
    )
