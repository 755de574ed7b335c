"""The gate that every delete passes. No other code may call `send_delete` or `send_eviction`."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.data import Manifest, controller_of, describe, dig, owner_references_of, some_of, uid_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.fields.managed_fields import Ownership
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..guards import Cause, guard_skip_reason
from ..model import Holdings, Identity, Options, SkipReason, Target, owner_identity
from ..report.wording import count_of_objects
from ..wait.waiter import Waiter
from . import sparing
from .contents import CONTAINERS, Contents
from .deletion import MOST_LISTED, Deletion, names_of
from .effects import Effects, PlannedDelete, effects_of
from .owner_graph import OwnerGraph, OwnerSearch, PredictedReferences, deletes_its_pvcs, is_pvc_of
from .pod_usage import PodUsage


class Gate:
    """Safe to share between threads."""

    def __init__(self, cluster: Cluster, options: Options, waiter: Waiter, holdings: Holdings | None) -> None:
        self._cluster = cluster
        self._options = options
        self._waiter = waiter
        self._holdings = holdings
        self._lock = threading.Lock()
        self._predicted = PredictedReferences()
        wanted = holdings.wanted if holdings else ()
        self._staying = {*(target.identity for target in wanted), *(holdings.left_alone if holdings else ())}
        self._named_owners = {
            owner_identity(reference, namespace): target
            for target in wanted
            for reference in owner_references_of(target.manifest)
            for namespace in (target.namespace, None)
        }
        self._search: OwnerSearch | None = None
        self._counted: dict[Identity, str] = {}
        self._references_before: dict[str, list[Manifest]] = {}
        self._removed_links: set[tuple[str, str]] = set()  # the uids of a dependent and of its owner
        self.deleted: set[str] = set()  # the uids of what this run has deleted, or in check mode would have

    def note_prediction(self, before: Manifest, after: Manifest, is_recreated: bool) -> None:
        """Record a change that check mode did not make, so that a later delete is planned as if it had been made."""
        self._predicted.references[uid_of(before)] = owner_references_of(after)
        if is_recreated:
            self._predicted.replaced.add(uid_of(before))

    def change_by_sparing(self, live: Manifest) -> tuple[Manifest, Manifest] | None:
        """Return the object before and after, if sparing it removes an owner reference that our manager applied."""
        if (before := self._references_before.get(uid_of(live))) is None:
            return None
        after = [each for each in owner_references_of(live) if (uid_of(live), each["uid"]) not in self._removed_links]
        return with_metadata(live, ownerReferences=before), with_metadata(live, ownerReferences=after)

    def forget_dependents(self) -> None:
        """Drop the cached owner graph. Call this after writes or a wait, so that the next delete searches again."""
        self._search = None

    def skip_reason(self, target: Target, live: Manifest, cause: Cause) -> SkipReason | None:
        """Return why the object must not be deleted: its policy or a guard forbids it, or it owns an object of the
        input.
        """
        if skip_reason := target.policy.skip_reason(live) or guard_skip_reason(live, cause):
            return skip_reason
        if cause is Cause.PRUNE and (dependent := self._named_owners.get(target.identity)):
            return SkipReason(
                Reason.STILL_OWNER, f"It stays, because {describe(dependent.manifest)} names it as its owner."
            )
        return None

    def count(self, targets: Iterable[Target]) -> None:
        """Count objects that the run is going to delete, and raise if that makes more than max_deletions."""
        limit = self._options.max_deletions
        if limit is None:
            return
        with self._lock:
            counted = {**self._counted, **{target.identity: describe(target.manifest) for target in targets}}
            if len(counted) > limit:
                raise too_many_deletions(list(counted.values()), limit)
            self._counted = counted

    def with_effects(self, deletions: Sequence[Deletion]) -> list[Deletion]:
        """Work out what these deletes, taken together, do to other objects."""
        if self._options.successor_inherits and all(each.successor for each in deletions):
            return [replace(each, effects=Effects(orphan=True), is_handed_on=True) for each in deletions]
        if not self._holdings or not deletions:
            return list(deletions)
        with self._lock:
            graph = self._graph_around([each.target for each in deletions], self._holdings)
            to_delete = [PlannedDelete(each.live, each.cause, each.successor) for each in deletions]
            return [
                replace(each, effects=effects, unlisted=_unlisted_kinds(graph, each.target.namespace))
                for each, effects in zip(deletions, effects_of(to_delete, graph, self._staying))
            ]

    def in_use(self, pruned: Sequence[Target]) -> dict[Identity, SkipReason]:
        """Return the ConfigMaps and Secrets that must outlast this prune, because a pod still uses them."""
        if not self._holdings or not self._holdings.spares_what_pods_use:
            return {}
        going = self.deleted | {uid_of(each.live) for each in pruned if each.live}
        return {
            identity: SkipReason(
                Reason.IN_USE, f"It stays while the pod {pod} uses it. A later run prunes it.", warn=False
            )
            for identity, pod in PodUsage(self._cluster, going).users_of(pruned).items()
        }

    def check_contents(self, deletions: Sequence[Deletion]) -> list[str]:
        """Raise if a Namespace or a CRD would take other people's objects with it. Return the kinds not looked at."""
        if not self._holdings or self._options.delete_contents:
            return []
        containers = [each.target for each in deletions if each.target.kind in CONTAINERS]
        for found in (found for each in deletions for found in each.effects.collected if found.kind in CONTAINERS):
            containers.append(found.with_live(self._cluster.get(found.resource, None, found.name) or found.manifest))
        if not containers:
            return []
        going = self.deleted | {uid_of(each.live) for each in deletions}
        contents = Contents(self._cluster, self._holdings, self._options.namespaces, going)
        contents.raise_if_others_are_inside(containers, self._graph_around(containers, self._holdings))
        return sorted(contents.unlisted)

    def _graph_around(self, owners: Sequence[Target], holdings: Holdings) -> OwnerGraph:
        if self._search is None:
            self._search = OwnerSearch(self._cluster, holdings.kinds_in, self._options.namespaces, self._predicted)
        return self._search.explore(owners)

    def send(self, deletion: Deletion, write: Write) -> Deletion:
        """Spare what must stay, delete, and return what was done. A 409 means that the object must be read again."""
        self._raise_if_guarded(deletion)
        for dependent, owner_uid in deletion.effects.references_to_remove:
            ours = Ownership.of(dependent.manifest, write.manager).ours
            if any(owner_uid in key for key in dig(ours, "f:metadata", "f:ownerReferences", default={})):
                self._removed_links.add((uid_of(dependent.manifest), owner_uid))
                self._references_before.setdefault(uid_of(dependent.manifest), owner_references_of(dependent.manifest))
        deletion = self._spare_dependents(deletion, write)
        self._raise_if_guarded(deletion)  # Sparing may have waited, and then read the object again.
        if not self._cluster.is_predicted(deletion.target.resource, deletion.live):
            self._cluster.send_delete(deletion.target.resource, deletion.live, write, deletion.effects.orphan)
        self.deleted.add(uid_of(deletion.live))
        return deletion

    def replace_pod(self, pod: Manifest, write: Write, honours_budgets: bool) -> None:
        """End a pod so that its controller makes a new one. A budget's refusal is raised."""
        if not controller_of(pod):
            raise SteadyStateError("It was not deleted, because nothing would create it again.")
        if honours_budgets:
            self._cluster.send_eviction(pod, write)
        else:
            self._cluster.send_delete(PODS, pod, write, orphan=False)

    def _raise_if_guarded(self, deletion: Deletion) -> None:
        if skip_reason := self.skip_reason(deletion.target, deletion.live, deletion.cause):
            raise ApiError(409, {"reason": skip_reason.reason, "message": skip_reason.msg})

    def _spare_dependents(self, deletion: Deletion, write: Write) -> Deletion:
        if not deletion.effects.orphan:
            deletion, is_safe = self._remove_owner_references(deletion, write)
            if is_safe:
                return deletion
            if deletion.effects.if_orphaned is None:
                spared = some_of(names_of(link.dependent for link in deletion.effects.references_to_remove))
                raise SteadyStateError(
                    f"It was not deleted, because that would delete {spared}, whose owner cannot be removed.",
                    Reason.FORBIDDEN,
                )
            deletion = replace(deletion, effects=deletion.effects.if_orphaned)
        for link in deletion.effects.references_to_remove:
            sparing.remove_owner_reference(self._cluster, link, write)
        if deletion.target.kind != kinds.STATEFUL_SET or deletion.successor:
            return deletion
        if live := sparing.stop_pods(self._cluster, self._waiter, deletion.target, write):
            return _with_live(deletion, live)
        raise SteadyStateError(
            "It was not deleted. Its claims can be spared only once its pods have ended, and they have not. "
            "Run again, or allow list and patch on persistentvolumeclaims.",
            Reason.TIMEOUT,
        )

    def _remove_owner_references(self, deletion: Deletion, write: Write) -> tuple[Deletion, bool]:
        """Return the deletion with the object as it now is, and whether a Background delete has become safe."""
        links = deletion.effects.references_to_remove
        if deletes_its_pvcs(deletion.live) and any(is_pvc_of(link.dependent, deletion.live) for link in links):
            if not (live := sparing.retain_pvcs(self._cluster, self._waiter, deletion.target, write)):
                return deletion, False
            deletion = _with_live(deletion, live)
        return deletion, all(sparing.remove_owner_reference(self._cluster, link, write) for link in links)


def too_many_deletions(names: Sequence[str], limit: int) -> SteadyStateError:
    return SteadyStateError(
        f"The run would delete {count_of_objects(len(names))}, and max_deletions is {limit}: "
        f"{some_of(sorted(names), MOST_LISTED)}. Check the input, or raise the limit.",
        Reason.TOO_MANY_DELETIONS,
    )


def _with_live(deletion: Deletion, live: Manifest) -> Deletion:
    if uid_of(live) != uid_of(deletion.live):
        return deletion  # The object was recreated under the same name, so the delete's uid precondition will fail.
    return replace(deletion, target=replace(deletion.target, live=live))


def _unlisted_kinds(graph: OwnerGraph, namespace: str | None) -> list[str]:
    return sorted({kind for kind, scope in graph.unlisted if namespace is None or scope == namespace})
