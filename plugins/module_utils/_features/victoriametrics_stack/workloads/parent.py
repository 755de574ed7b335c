"""A parent that has passed validation, and the metadata of its children."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ...._base.data import Manifest, dig
from ..core.platform import OPENSHIFT_KIND
from ..core.results import base_name
from ..core.scope import Scope
from ..parents.components import CLUSTERS, ROLES


@dataclass
class Parent:
    scope: Scope
    spec: Manifest
    passwords: dict[str, bytes] = field(default_factory=dict)  # files that flags name, apart from those for TLS

    def __post_init__(self) -> None:
        self.kube_object = self.scope.kube_object
        self.name = self.kube_object.name
        self.namespace = self.kube_object.namespace
        self.settings = self.scope.run.settings
        self.platform = self.scope.run.platform
        self.is_cluster = self.kube_object.kind in CLUSTERS

    @property
    def generated_account(self) -> str:
        if self.is_cluster and self.spec.get("useLegacyNaming"):
            return f"{self.name}-{self.kube_object.kind.lower()}"
        return base_name(self.kube_object, self.spec)

    @property
    def account(self) -> str:
        return str(self.spec.get("serviceAccountName") or self.generated_account)

    @property
    def domain(self) -> str:
        return str(self.spec.get("clusterDomainName") or self.settings.cluster_domain_name)

    @property
    def loopback(self) -> str:
        return self.settings.loopback or ("localhost" if self.settings.enable_tcp6 else "127.0.0.1")

    @cached_property
    def is_on_openshift(self) -> bool:
        mode = self.settings.openshift_compatibility
        return self.platform.serves(*OPENSHIFT_KIND) if mode == "auto" else mode == "enabled"

    def selector(self, program: str) -> dict[str, str]:
        return {
            "app.kubernetes.io/name": f"{program}-vmauth-balancer" if ROLES.get(program) == "balancer" else program,
            "app.kubernetes.io/instance": self.name,
            "app.kubernetes.io/component": "monitoring",
            "managed-by": "vm-operator",
        }

    def labels(self, program: str, added: Mapping[str, str] | None = None) -> dict[str, str]:
        """Return a child's labels. Those that are added win over all but the selector labels."""
        part_of = {"app.kubernetes.io/part-of": self.kube_object.kind.lower()} if self.is_cluster else {}
        managed = dig(self.spec, "managedMetadata", "labels", default={})
        return {**managed, **(added or {}), **part_of, **self.selector(program)}

    @property
    def annotations(self) -> dict[str, str]:
        return dict(dig(self.spec, "managedMetadata", "annotations", default={}))

    def metadata(self, name: str, labels: Mapping[str, str], annotations: Mapping[str, str] | None = None) -> Manifest:
        """Without `annotations`, the child has the managed ones."""
        own = self.annotations if annotations is None else annotations
        return {
            "name": name,
            "namespace": self.namespace,
            **self.with_common_metadata(labels, own),
            "ownerReferences": [self.kube_object.owner_reference],
        }

    def metadata_with(self, name: str, program: str, added: Manifest) -> Manifest:
        """Return the metadata of a child for which a section, such as `ingress`, has labels and annotations."""
        annotations = {**self.annotations, **added.get("annotations", {})}
        return self.metadata(name, self.labels(program, added.get("labels")), annotations)

    def with_common_metadata(self, labels: Mapping[str, str], annotations: Mapping[str, str]) -> Manifest:
        return filled(
            labels={**self.settings.common_labels, **labels},
            annotations={**self.settings.common_annotations, **annotations},
        )


def manifest(api_version: str, kind: str, metadata: Manifest, **body: object) -> Manifest:
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **filled(**body)}


def filled(**fields: object) -> Manifest:
    """Return the fields that are not null, empty, zero or false, which the API server would not store."""
    return {key: value for key, value in fields.items() if value}


def picked(source: Mapping[str, object], keys: str) -> Manifest:
    return {key: source[key] for key in keys.split() if key in source}


def without(source: Mapping[str, object], keys: str) -> Manifest:
    return {key: value for key, value in source.items() if key not in keys.split()}


def with_protocols(holder: Manifest) -> Manifest:
    """Server-side apply knows a port by its number and its protocol."""
    if not holder.get("ports"):
        return holder
    return {**holder, "ports": [{"protocol": "TCP", **port} for port in holder["ports"]]}
