"""Which objects are asked for, and one reading of them."""

from __future__ import annotations

from dataclasses import dataclass

from ..._base.data import Manifest
from ..._cluster.client import Cluster, name_selector
from ..._cluster.discovery import Resource
from ..._cluster.kind_names import resource_named
from ..._cluster.watch import ListWatch


@dataclass(frozen=True)
class Query:
    kind: str
    api_version: str | None = None
    name: str | None = None
    namespace: str | None = None
    label_selector: str = ""
    field_selector: str = ""

    def resource(self, cluster: Cluster) -> Resource | None:
        return resource_named(cluster.discovery, self.kind, self.api_version)

    @property
    def why_not_served(self) -> str:
        return f"The server has no kind {self.kind}" + (f" in {self.api_version}." if self.api_version else ".")

    def source(self, cluster: Cluster, resource: Resource) -> ListWatch:
        """A name is looked for in one namespace, since another may have another object of that name."""
        namespace = self.namespace or (cluster.default_namespace or "default" if self.name else None)
        fields = ",".join(filter(None, [self.name and name_selector(self.name), self.field_selector]))
        return ListWatch(cluster, resource, namespace, self.label_selector, fields)

    def read(self, cluster: Cluster, resource: Resource) -> list[Manifest]:
        source = self.source(cluster, resource)
        if not self.name or self.label_selector or self.field_selector:
            return cluster.list(resource, source.namespace, source.label_selector, source.field_selector).items
        get = cluster.get_current if cluster.operator_resource else cluster.get
        found = get(resource, source.namespace, self.name)
        return [found] if found else []
