"""The addresses by which a cluster's select and insert components reach its storage pods."""

from __future__ import annotations

from ...._base.data import Manifest, dig
from ..core.scope import Scope
from .components import CLUSTERS, base_name_of

# vmstorage has a port for each side. The other programs take both on their HTTP port.
SIDE_PORTS = {"insert": ("vmInsertPort", "8400"), "select": ("vmSelectPort", "8401")}


class StorageNodes:
    """The storage component as one side sees it. `side` is "select" or "insert"."""

    def __init__(self, spec: Manifest, storage: Manifest, side: str, scope: Scope) -> None:
        cluster, settings = scope.kube_object, scope.run.settings
        program = CLUSTERS[cluster.kind].program("storage")
        field, usual = SIDE_PORTS[side] if program == "vmstorage" else ("port", settings.defaults_of(program).port)
        self.name = base_name_of(cluster, spec, program)
        self.service_address = service_address(self.name, storage.get(field) or usual, spec, scope)
        self.written_count = int(storage.get("replicaCount", dig(storage, "hpa", "minReplicas", default=1)))
        self._resting = set(storage.get(f"maintenance{side.title()}NodeIDs", ()))

    def addresses(self, count: int) -> list[str]:
        numbers = (number for number in range(count) if number not in self._resting)
        return [f"{self.name}-{number}.{self.service_address}" for number in numbers]


def service_address(service: str, port: int | str, spec: Manifest, scope: Scope) -> str:
    """Return what follows a pod's name in its address."""
    domain = spec.get("clusterDomainName") or scope.run.settings.cluster_domain_name
    return f"{service}.{scope.kube_object.namespace}{f'.svc.{domain}' if domain else ''}:{port}"
