"""Finds other people's objects inside a Namespace or a CRD, which the server would delete with it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..._base import kinds
from ..._base.data import Manifest, describe, is_terminating, labels_of, owner_references_of, some_of, uid_of
from ..._base.errors import SteadyStateError
from ..._base.fields.managed_fields import appliers_of_label
from ..._base.names import PART_OF, SHARE
from ..._base.reasons import Reason
from ..._cluster.client import Cluster
from ..._cluster.discovery import CONFIG_MAPS, PVCS, SECRETS, Resource
from ..._cluster.errors import ApiError
from ..crds import served_by
from ..model import Holdings, Target
from .effects import is_kept
from .owner_graph import OwnerGraph

CONTAINERS = (kinds.NAMESPACE, kinds.PROJECT, kinds.CRD)
# Few users may list every kind. A Namespace whose data cannot be seen is not deleted, though.
_MUST_BE_SEEN = (SECRETS, CONFIG_MAPS, PVCS)
_WAY_OUT = "Delete or move them first, leave it out with a skip rule, or set delete_contents=true."


class Contents:
    def __init__(self, cluster: Cluster, holdings: Holdings, namespaces: Sequence[str], going: Collection[str]) -> None:
        """`going` are the uids of the objects that the task deletes one by one."""
        self._cluster = cluster
        self._holdings = holdings
        self._namespaces = namespaces
        self._going = going
        self.unlisted: set[str] = set()  # the kinds that could not be looked at

    def raise_if_others_are_inside(self, containers: Sequence[Target], graph: OwnerGraph) -> None:
        findings = [
            f"deleting {describe(container.manifest)} would also delete {some_of(sorted(found), 20)}"
            for container in containers
            if (
                found := self._in_crd(container, graph)
                if container.kind == kinds.CRD
                else self._in_namespace(container)
            )
        ]
        if findings:
            why = f"{'; '.join(findings)}. Those are kept, or are not this task's."
            raise SteadyStateError(f"Nothing was deleted, because {why} {_WAY_OUT}", Reason.HAS_CONTENTS)

    def _in_namespace(self, container: Target) -> list[str]:
        if self._namespaces and container.name not in self._namespaces:
            return ["whatever it holds, which is outside namespaces"]
        resources, silent_groups = self._cluster.discovery.deletable_in_namespaces()
        self.unlisted.update(silent_groups)
        found = []
        for resource in resources:
            try:
                found += [
                    describe(each.manifest) for each in self._listed(resource, container.name) if self._must_stay(each)
                ]
            except ApiError as error:
                if resource in _MUST_BE_SEEN:
                    found.append(f"its {resource.plural}, which cannot be listed")
                elif error.code not in (404, 405):
                    self.unlisted.add(resource.kind)
        return found

    def _listed(self, resource: Resource, namespace: str) -> Iterator[Target]:
        if resource.kind != "Event":
            for page in self._cluster.pages(resource, namespace, metadata_only=True, is_quiet=True):
                yield from (Target(resource, live, live) for live in page.items)

    def _in_crd(self, container: Target, graph: OwnerGraph) -> list[str]:
        crd = container.live or {}
        found = [
            describe(each.manifest)
            for each in graph.contents_of(crd)
            if self._must_stay(each) or not (self._is_gone_anyway(each.manifest, graph) or self._is_ours(each.manifest))
        ]
        for resource in served_by(crd)[:1]:
            if (resource.kind, None) in graph.unlisted or (self._namespaces and resource.namespaced):
                found.append(f"every {resource.kind} that this task cannot list")
        return found

    def _must_stay(self, found: Target) -> bool:
        live = found.manifest
        if uid_of(live) in self._going or is_terminating(live):
            return False
        is_of_another_set = bool(appliers_of_label(live, PART_OF)) and labels_of(live)[PART_OF] != self._holdings.set_id
        return is_of_another_set or is_kept(live) or found.identity in self._holdings.left_alone

    def _is_ours(self, live: Manifest) -> bool:
        labels = labels_of(live)
        is_member = labels.get(PART_OF) == self._holdings.set_id and bool(appliers_of_label(live, PART_OF))
        return is_member and labels.get(SHARE) != "part"

    def _is_gone_anyway(self, live: Manifest, graph: OwnerGraph, seen: tuple[str, ...] = ()) -> bool:
        """Whether the task deletes the object, or all its owners."""
        if uid_of(live) in self._going or is_terminating(live):
            return True
        owners = [graph.objects.get(each["uid"]) for each in owner_references_of(live) if each["uid"] not in seen]
        return bool(owners) and all(
            owner and self._is_gone_anyway(owner.manifest, graph, (*seen, uid_of(live))) for owner in owners
        )
