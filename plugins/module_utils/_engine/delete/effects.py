"""Decides, from the owner graph, what must survive a delete, how, and what the garbage collector will take."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._base import kinds
from ..._base.data import Manifest, controller_of, is_terminating, owner_references_of, uid_of
from ..._base.fields.managed_fields import appliers_of_label
from ..._base.names import PART_OF
from ..._base.quick_dataclass import dataclass
from ..guards import Cause
from ..model import Identity, Target, keep_annotation
from .owner_graph import OwnerGraph, is_pvc_of


class OwnerLink(NamedTuple):
    """A dependent's reference to one of its owners."""

    dependent: Target
    owner_uid: str


@dataclass(frozen=True)
class Effects:
    """What one delete does to other objects."""

    orphan: bool = False  # the propagation policy is Orphan, not Background
    references_to_remove: Sequence[OwnerLink] = ()
    spared: Sequence[Target] = ()
    collected: Sequence[Target] = ()
    if_orphaned: Effects | None = None  # The fallback if an owner reference cannot be removed.


class PlannedDelete(NamedTuple):
    live: Manifest
    cause: Cause
    successor: Manifest | None = None


def effects_of(to_delete: Sequence[PlannedDelete], graph: OwnerGraph, wanted: Collection[Identity]) -> list[Effects]:
    """Return the effects of each delete of one batch. `wanted` are the objects of the input that are to exist."""
    batch = {uid_of(each.live) for each in to_delete}
    contents = {uid_of(each.manifest) for container in to_delete for each in graph.contents_of(container.live)}
    lasting = graph.outliving(batch | contents)
    # A dependent that one delete spares must not be collected through another owner in the batch. Sparing it there may
    # spare more objects, so this repeats until nothing is added.
    spared: set[str] = set()
    while True:
        found = [_DependentsWalk(each, graph, batch, wanted, spared, lasting).effects() for each in to_delete]
        more = {uid_of(each.manifest) for effects in found for each in effects.spared} - spared
        if not more or len(to_delete) == 1:
            break
        spared |= more
    collected_uids = _collected_uids(graph, batch | contents, (each for effects in found for each in effects.collected))
    return [
        replace(effects, collected=[each for each in effects.collected if uid_of(each.manifest) in collected_uids])
        for effects in found
    ]


def holds_data(live: Manifest) -> bool:
    """Whether deleting the object loses data.

    A PersistentVolumeClaim that a pod controls does not count. It is a generic ephemeral volume, and is meant to be
    deleted with the pod.
    """
    is_ephemeral = (controller_of(live) or {}).get("kind") == "Pod" and kinds.group_kind(live) == kinds.PVC
    return kinds.group_kind(live) in kinds.NEVER_AUTO_DELETED and not is_ephemeral


def is_kept(live: Manifest) -> bool:
    # A Deployment copies its annotations to its ReplicaSets, so the keep annotation on one of those does not count.
    is_a_copy = kinds.group_kind(live) == ("apps", "ReplicaSet") and controller_of(live) is not None
    return bool(keep_annotation(live)) and not is_a_copy


class _DependentsWalk:
    """Walks the dependents of one object that is to be deleted."""

    def __init__(
        self,
        to_delete: PlannedDelete,
        graph: OwnerGraph,
        batch: Collection[str],
        wanted: Collection[Identity],
        spared_elsewhere: Collection[str],
        lasting: Collection[str],
    ) -> None:
        self._lasting = lasting  # another owner keeps these alive, and with them whatever they own
        self._planned = to_delete
        self._graph = graph
        self._batch = batch
        self._wanted = wanted
        self._spared_elsewhere = spared_elsewhere
        self._contents = [each for each in graph.contents_of(to_delete.live) if not is_terminating(each.manifest)]
        self._content_uids = {uid_of(each.manifest) for each in self._contents}
        self._descendants = self._descendants_of([to_delete.live, *(each.manifest for each in self._contents)])
        self._staying = self._find_staying()

    def effects(self) -> Effects:
        root = self._planned.live
        dependents = self._dependents(root)
        orphaned = Effects(
            orphan=True,
            # The garbage collector may not have seen a new owner reference or kind yet, and would then fail to orphan
            # the dependent. So we remove these references ourselves.
            references_to_remove=[OwnerLink(each, uid_of(root)) for each in dependents if not _controls(root, each)],
            spared=self._without_own_rows(self._descendants_of([root], through_batch=False)),
            collected=self._without_own_rows(self._contents),
        )
        if self._needs_orphan(dependents):
            return orphaned
        links, collected = self._links_and_collected()
        spared = [link.dependent for link in links]
        spared += self._descendants_of(
            [each.manifest for each in spared if uid_of(each.manifest) not in self._batch], through_batch=False
        )
        return Effects(
            references_to_remove=links,
            spared=self._without_own_rows(spared),
            collected=self._without_own_rows(collected),
            if_orphaned=None if self._contents else orphaned,
        )

    def _needs_orphan(self, dependents: Sequence[Target]) -> bool:
        if self._contents:
            return False
        return (
            self._may_own_unlisted_pvcs()
            or self._successor_inherits_data()
            or self._controls_a_staying_dependent(dependents)
        )

    def _may_own_unlisted_pvcs(self) -> bool:
        """Whether the object may own PersistentVolumeClaims that must stay, and that we may not list.

        Of Kubernetes' own workloads only a StatefulSet does, and the pods of the others must not be orphaned.
        """
        root = self._planned.live
        kind, namespace = kinds.group_kind(root), root["metadata"].get("namespace")
        if self._planned.cause is Cause.ABSENT or not self._graph.cannot_see_pvcs(namespace):
            return False
        if kind in kinds.POD_SPECS:
            return kind == kinds.STATEFUL_SET
        return kinds.is_custom(kind) or self._graph.may_have_collector(namespace)

    def _successor_inherits_data(self) -> bool:
        """Whether the object is recreated, and owns data or kept objects that the new one can adopt."""
        root = self._planned.live
        successor = self._planned.successor
        owns_data = any(holds_data(each.manifest) or is_kept(each.manifest) for each in self._descendants)
        if not successor or not owns_data:
            return False
        return kinds.group_kind(root) != kinds.STATEFUL_SET or selector_matches_old_pods(successor, root)

    def _controls_a_staying_dependent(self, dependents: Sequence[Target]) -> bool:
        """Whether the object's controller would restore an owner reference that we remove.

        A StatefulSet's PersistentVolumeClaims do not count, because its retention policy can prevent that.
        """
        root = self._planned.live
        return any(
            uid_of(each.manifest) in self._staying and _controls(root, each) and not is_pvc_of(each, root)
            for each in dependents
        )

    def _links_and_collected(self) -> tuple[list[OwnerLink], list[Target]]:
        links: list[OwnerLink] = []
        collected = {uid_of(each.manifest): each for each in self._contents}
        queue = [self._planned.live, *(each.manifest for each in self._contents)]
        for owner in queue:
            for each in self._dependents(owner):
                uid = uid_of(each.manifest)
                if uid in self._staying:
                    links.append(OwnerLink(each, uid_of(owner)))
                elif uid not in collected and uid not in self._batch and uid not in self._lasting:
                    collected[uid] = each
                    queue.append(each.manifest)
        return links, list(collected.values())

    def _find_staying(self) -> set[str]:
        """Return the uids of the dependents that the garbage collector must not delete."""
        staying = {uid_of(each.manifest) for each in self._descendants if self._is_protected(each)}
        staying |= self._uids_with_own_delete()
        # The retention policy covers all PersistentVolumeClaims of a StatefulSet. If one must stay, they all do.
        pvcs = {uid_of(each.manifest) for each in self._descendants if is_pvc_of(each, self._planned.live)}
        if pvcs & staying:
            staying |= pvcs
        return self._with_their_controllers(staying)

    def _uids_with_own_delete(self) -> set[str]:
        """Return the dependents whose own delete in this batch has objects to spare, so they must not be collected."""
        return {
            uid_of(each.manifest)
            for each in self._descendants
            if uid_of(each.manifest) in self._batch and self._may_own_protected_objects(each.manifest)
        }

    def _with_their_controllers(self, uids: set[str]) -> set[str]:
        """A controller would restore an owner reference that we remove. So if an object stays, its controller does."""
        descendants = {uid_of(each.manifest) for each in self._descendants}
        found = set(uids)
        queue = list(uids)
        for uid in queue:
            controllers = (descendants & set(_controller_uids(self._graph.objects[uid]))) - found
            found |= controllers
            queue += controllers
        return found

    def _may_own_protected_objects(self, live: Manifest) -> bool:
        is_stateful_set = kinds.group_kind(live) == kinds.STATEFUL_SET
        return is_stateful_set or any(
            holds_data(each.manifest) or self._is_protected(each) for each in self._descendants_of([live])
        )

    def _is_protected(self, found: Target) -> bool:
        live = found.manifest
        cause = self._planned.cause
        if uid_of(live) in self._batch:
            return False
        is_declared = found.identity in self._wanted or bool(appliers_of_label(live, PART_OF))
        if is_declared or is_kept(live) or uid_of(live) in self._spared_elsewhere:
            return True
        if cause is Cause.RECREATE and (found.kind in (kinds.SECRET, kinds.CONFIG_MAP) or not controller_of(live)):
            return True  # No controller would create it again, or not with the same content.
        return cause is not Cause.ABSENT and holds_data(live)

    def _dependents(self, owner: Manifest) -> list[Target]:
        return [
            each
            for each in self._graph.dependents_of(owner)
            if not is_terminating(each.manifest)
            and uid_of(each.manifest) not in self._content_uids
            and uid_of(each.manifest) != uid_of(self._planned.live)
        ]

    def _descendants_of(self, owners: Sequence[Manifest], through_batch: bool = True) -> list[Target]:
        """Return all descendants.

        Without `through_batch`, stop at other objects of the batch, which have their own delete.
        """
        found: dict[str, Target] = {}
        queue = list(owners)
        for owner in queue:
            for each in self._dependents(owner):
                if uid_of(each.manifest) not in found:
                    found[uid_of(each.manifest)] = each
                    if through_batch or uid_of(each.manifest) not in self._batch:
                        queue.append(each.manifest)
        return list(found.values())

    def _without_own_rows(self, objects: Iterable[Target]) -> list[Target]:
        """Return each object once, except those that have their own row in the result."""
        unique = {uid_of(each.manifest): each for each in objects}
        return [each for uid, each in unique.items() if uid not in self._batch and each.identity not in self._wanted]


def selector_matches_old_pods(successor: Manifest, stateful_set: Manifest) -> bool:
    """Whether the new StatefulSet would adopt the old one's pods.

    If it would not, the orphaned pods would hold the names that it needs for its own.
    """
    labels = stateful_set["spec"]["template"].get("metadata", {}).get("labels", {})
    selector = successor["spec"].get("selector", {})
    if selector.get("matchExpressions"):
        return bool(selector == stateful_set["spec"]["selector"])
    return bool(selector.get("matchLabels", {}).items() <= labels.items())


def _controls(owner: Manifest, dependent: Target) -> bool:
    return is_pvc_of(dependent, owner) or uid_of(owner) in _controller_uids(dependent)


def _controller_uids(dependent: Target) -> list[str]:
    """Return the uids of the dependent's controllers.

    Older servers do not mark a StatefulSet as the controller of its PersistentVolumeClaims, though it acts as one.
    """
    return [
        reference["uid"]
        for reference in owner_references_of(dependent.manifest)
        if reference.get("controller")
        or (dependent.kind == kinds.PVC and _has_stateful_set_pvc_name(dependent, reference))
    ]


def _has_stateful_set_pvc_name(pvc: Target, owner: Manifest) -> bool:
    return owner["kind"] == "StatefulSet" and pvc.name.rpartition("-")[0].endswith(f"-{owner['name']}")


def _collected_uids(graph: OwnerGraph, deleted: set[str], candidates: Iterable[Target]) -> set[str]:
    """Return the uids of all that will be gone.

    The garbage collector deletes an object only when it has no owner left.
    """
    collected_uids = deleted | {uid_of(each.manifest) for each in candidates}
    while survivors := {
        uid
        for uid in collected_uids - deleted
        for reference in owner_references_of(graph.objects[uid].manifest)
        if reference["uid"] in graph.objects and reference["uid"] not in collected_uids
    }:
        collected_uids -= survivors
    return collected_uids
