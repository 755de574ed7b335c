"""The containers that a program runs now, whose versions no default may change."""

from __future__ import annotations

from collections.abc import Mapping

from ...._base.data import Manifest, controller_of, dig, is_terminating
from ...._cluster.client import Cluster
from ...._cluster.discovery import PODS, PVCS, Resource
from ...._controller.index import Index
from ..parents.components import DATABASES
from .data_records import data_record_of
from .kinds import WORKLOAD_KINDS
from .labelled import Labelled
from .ownership import INSTANCE, NAME


class RunningContainers:
    def __init__(self, cluster: Cluster, index: Index) -> None:
        self._cluster = cluster
        self._objects = Labelled(index)

    def of(self, namespace: str, selector: Mapping[str, str]) -> Mapping[str, Manifest]:
        """With no workload, the pods that it has left may tell, or else a database's claim."""
        if containers := self.of_workload(namespace, selector):
            return containers
        for pod in self._labelled(PODS, namespace, selector):
            if not controller_of(pod) and not is_terminating(pod):
                return _by_name(pod["spec"])
        claims = self._labelled(PVCS, namespace, selector) if selector[NAME] in DATABASES else []
        for record in map(data_record_of, claims):
            if record and record.keeping and record.is_in_use:
                return {selector[NAME]: {"image": record.keeping.image}}
        return {}

    def of_workload(self, namespace: str, selector: Mapping[str, str]) -> Mapping[str, Manifest]:
        for kind in WORKLOAD_KINDS:
            for workload in self._labelled(self._cluster.resource("apps/v1", kind), namespace, selector):
                return _by_name(dig(workload, "spec", "template", "spec"))
        return {}

    def _labelled(self, resource: Resource, namespace: str, selector: Mapping[str, str]) -> list[Manifest]:
        return self._objects.of(resource, namespace, selector[NAME], selector[INSTANCE])


def _by_name(pod: Manifest) -> dict[str, Manifest]:
    return {container["name"]: container for container in pod["containers"]}
