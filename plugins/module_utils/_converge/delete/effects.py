"""Decides, from the owner graph, what must survive a delete, how, and what the garbage collector will take."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..._data import Manifest, controller_of, is_terminating, owner_references_of, uid_of
from .. import kinds
from ..load.manifests import PART_OF
from ..model import KEEP, Identity, Target, is_annotated
from ..plan.managed_fields import appliers_of_label
from .guards import Cause
from .owner_graph import OwnerGraph, is_claim_of


class Link(NamedTuple):
    """A dependent's reference to one of its owners."""

    dependent: Target
    owner_uid: str


@dataclass(frozen=True)
class Effects:
    """What one delete does to other objects."""

    orphan: bool = False  # the propagation policy is Orphan, not Background
    links_to_cut: Sequence[Link] = ()
    spared: Sequence[Target] = ()
    collected: Sequence[Target] = ()
    if_orphaned: Effects | None = None  # what happens instead where a link may not be cut


class PlannedDelete(NamedTuple):
    live: Manifest
    cause: Cause
    successor: Manifest | None = None


def effects_of(to_delete: Sequence[PlannedDelete], graph: OwnerGraph, wanted: Collection[Identity]) -> list[Effects]:
    """Return the effects of each delete of one batch. `wanted` are the objects of the input that are to exist."""
    batch = {uid_of(each.live) for each in to_delete}
    # What one delete spares must not be collected through another owner of the batch, and sparing that may spare more.
    spared: set[str] = set()
    while True:
        found = [_Walk(each, graph, batch, wanted, spared).effects() for each in to_delete]
        more = {uid_of(each.manifest) for effects in found for each in effects.spared} - spared
        if not more or len(to_delete) == 1:
            break
        spared |= more
    contents = {uid_of(each.manifest) for container in to_delete for each in graph.contents_of(container.live)}
    going = _collected_uids(graph, batch | contents, (each for effects in found for each in effects.collected))
    return [
        replace(effects, collected=[each for each in effects.collected if uid_of(each.manifest) in going])
        for effects in found
    ]


def holds_data(live: Manifest) -> bool:
    """Whether the object holds data. A claim that a pod controls is a generic ephemeral volume, made to go with it."""
    is_ephemeral = (controller_of(live) or {}).get("kind") == "Pod" and kinds.group_kind(live) == kinds.CLAIM
    return kinds.group_kind(live) in kinds.NEVER_AUTO_DELETED and not is_ephemeral


def is_kept(live: Manifest) -> bool:
    # A Deployment copies its annotations to its ReplicaSets.
    is_a_copy = kinds.group_kind(live) == ("apps", "ReplicaSet") and controller_of(live) is not None
    return is_annotated(live, KEEP) and not is_a_copy


class _Walk:
    """Goes down from one object that is to be deleted."""

    def __init__(
        self,
        to_delete: PlannedDelete,
        graph: OwnerGraph,
        batch: Collection[str],
        wanted: Collection[Identity],
        spared_elsewhere: Collection[str],
    ) -> None:
        self._planned = to_delete
        self._graph = graph
        self._batch = batch
        self._wanted = wanted
        self._spared_elsewhere = spared_elsewhere
        self._contents = [each for each in graph.contents_of(to_delete.live) if not is_terminating(each.manifest)]
        self._inside = {uid_of(each.manifest) for each in self._contents}
        self._descendants = self._below([to_delete.live, *(each.manifest for each in self._contents)])
        self._staying = self._find_staying()

    def effects(self) -> Effects:
        root = self._planned.live
        dependents = self._dependents(root)
        orphaned = Effects(
            orphan=True,
            # The collector may not have heard of a new reference or kind yet, and would then miss the dependent.
            links_to_cut=[Link(each, uid_of(root)) for each in dependents if not _controls(root, each)],
            spared=self._named(self._below([root], past_the_batch=False)),
            collected=self._named(self._contents),
        )
        if self._needs_orphan(dependents):
            return orphaned
        links, collected = self._cut_and_collect()
        spared = [link.dependent for link in links]
        spared += self._below(
            [each.manifest for each in spared if uid_of(each.manifest) not in self._batch], past_the_batch=False
        )
        return Effects(False, links, self._named(spared), self._named(collected), None if self._contents else orphaned)

    def _needs_orphan(self, dependents: Sequence[Target]) -> bool:
        root, cause, successor = self._planned
        if self._contents:
            return False
        is_stateful_set = kinds.group_kind(root) == kinds.STATEFUL_SET
        is_blind = is_stateful_set and self._graph.cannot_see_claims(root["metadata"].get("namespace"))
        if is_blind and cause is not Cause.ABSENT:
            return True
        owns_data = any(holds_data(each.manifest) or is_kept(each.manifest) for each in self._descendants)
        if successor and owns_data and (not is_stateful_set or adopts_the_pods(successor, root)):
            return True
        # A controller would put its reference back. A StatefulSet's can be told not to, by its retention policy.
        return any(
            uid_of(each.manifest) in self._staying and _controls(root, each) and not is_claim_of(each, root)
            for each in dependents
        )

    def _cut_and_collect(self) -> tuple[list[Link], list[Target]]:
        links: list[Link] = []
        collected = {uid_of(each.manifest): each for each in self._contents}
        queue = [self._planned.live, *(each.manifest for each in self._contents)]
        for owner in queue:
            for each in self._dependents(owner):
                uid = uid_of(each.manifest)
                if uid in self._staying:
                    links.append(Link(each, uid_of(owner)))
                elif uid not in collected and uid not in self._batch:
                    collected[uid] = each
                    queue.append(each.manifest)
        return links, list(collected.values())

    def _find_staying(self) -> set[str]:
        """Return the uids of the protected dependents, and of those that a protected one cannot be cut loose from."""
        staying = {uid_of(each.manifest) for each in self._descendants if self._is_protected(each)}
        # An object of the same batch has a delete of its own, which the collector must not forestall.
        staying |= {
            uid_of(each.manifest)
            for each in self._descendants
            if uid_of(each.manifest) in self._batch and self._shelters_anything(each.manifest)
        }
        # A retention policy is for all the claims of a StatefulSet, so one that stays keeps the others.
        claims = {uid_of(each.manifest) for each in self._descendants if is_claim_of(each, self._planned.live)}
        staying |= claims if claims & staying else set()
        queue = list(staying)
        reachable = {uid_of(each.manifest) for each in self._descendants}
        for uid in queue:
            controllers = (reachable & set(_controller_uids(self._graph.objects[uid]))) - staying
            staying |= controllers
            queue += controllers
        return staying

    def _shelters_anything(self, live: Manifest) -> bool:
        is_stateful_set = kinds.group_kind(live) == kinds.STATEFUL_SET
        return is_stateful_set or any(
            holds_data(each.manifest) or self._is_protected(each) for each in self._below([live])
        )

    def _is_protected(self, found: Target) -> bool:
        live, cause = found.manifest, self._planned.cause
        if uid_of(live) in self._batch:
            return False
        is_asked_for = found.identity in self._wanted or bool(appliers_of_label(live, PART_OF))
        if is_asked_for or is_kept(live) or uid_of(live) in self._spared_elsewhere:
            return True
        if cause is Cause.RECREATE and (found.kind in (kinds.SECRET, kinds.CONFIG_MAP) or not controller_of(live)):
            return True  # nothing would make it again, or not with the same content
        return cause is not Cause.ABSENT and holds_data(live)

    def _dependents(self, owner: Manifest) -> list[Target]:
        return [
            each
            for each in self._graph.dependents_of(owner)
            if not is_terminating(each.manifest)
            and uid_of(each.manifest) not in self._inside
            and uid_of(each.manifest) != uid_of(self._planned.live)
        ]

    def _below(self, owners: Sequence[Manifest], past_the_batch: bool = True) -> list[Target]:
        """Return all descendants. What lies past another object of the batch is for that one's delete to decide."""
        found: dict[str, Target] = {}
        queue = list(owners)
        for owner in queue:
            for each in self._dependents(owner):
                if uid_of(each.manifest) not in found:
                    found[uid_of(each.manifest)] = each
                    queue += [each.manifest] if past_the_batch or uid_of(each.manifest) not in self._batch else []
        return list(found.values())

    def _named(self, objects: Iterable[Target]) -> list[Target]:
        """Leave out the objects that have rows of their own."""
        unique = {uid_of(each.manifest): each for each in objects}
        return [each for uid, each in unique.items() if uid not in self._batch and each.identity not in self._wanted]


def adopts_the_pods(successor: Manifest, stateful_set: Manifest) -> bool:
    """Under another selector, orphaned pods would hold the names that the new StatefulSet needs for its own."""
    labels = stateful_set["spec"]["template"].get("metadata", {}).get("labels", {})
    selector = successor["spec"].get("selector", {})
    if selector.get("matchExpressions"):
        return bool(selector == stateful_set["spec"]["selector"])
    return bool(selector.get("matchLabels", {}).items() <= labels.items())


def _controls(owner: Manifest, dependent: Target) -> bool:
    return is_claim_of(dependent, owner) or uid_of(owner) in _controller_uids(dependent)


def _controller_uids(dependent: Target) -> list[str]:
    """Older servers do not mark a StatefulSet as the controller of its claims, though it acts as one."""
    return [
        reference["uid"]
        for reference in owner_references_of(dependent.manifest)
        if reference.get("controller") or (dependent.kind == kinds.CLAIM and _is_named_after(dependent, reference))
    ]


def _is_named_after(claim: Target, owner: Manifest) -> bool:
    return owner["kind"] == "StatefulSet" and claim.name.rpartition("-")[0].endswith(f"-{owner['name']}")


def _collected_uids(graph: OwnerGraph, deleted: set[str], candidates: Iterable[Target]) -> set[str]:
    """The collector takes an object only once none of its owners is left."""
    going = deleted | {uid_of(each.manifest) for each in candidates}
    while survivors := {
        uid
        for uid in going - deleted
        for reference in owner_references_of(graph.objects[uid].manifest)
        if reference["uid"] in graph.objects and reference["uid"] not in going
    }:
        going -= survivors
    return going
