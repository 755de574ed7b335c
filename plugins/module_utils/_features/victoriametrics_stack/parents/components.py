"""The programs that a parent describes, and the names of their workloads."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, dig
from ..core.objects import KubeObject
from ..core.results import base_name

DATABASES = ("vmsingle", "vlsingle", "vmstorage")
CLUSTER_SECTIONS = ("vmstorage", "vmselect", "vminsert")


class Component(NamedTuple):
    program: str
    name: str  # of its workload and its main Service
    path: tuple[str, ...]  # of its section, below `spec`
    section: Manifest

    @property
    def is_stateful(self) -> bool:
        is_stateful_agent = self.program == "vmagent" and bool(self.section.get("statefulMode"))
        return is_stateful_agent or self.is_headless

    @property
    def is_headless(self) -> bool:
        return self.program in ("vmstorage", "vmselect", "vmalertmanager")


def components_of(parent: KubeObject, spec: Manifest) -> list[Component]:
    if parent.kind != "VMCluster":
        return [Component(parent.kind.lower(), base_name(parent, spec), (), spec)]
    paths: dict[str, tuple[str, ...]] = {name: (name,) for name in CLUSTER_SECTIONS if name in spec}
    if dig(spec, "requestsLoadBalancer", "enabled"):
        paths["vmclusterlb"] = ("requestsLoadBalancer", "spec")
    return [
        Component(program, base_name_of(parent, spec, program), path, dig(spec, *path, default={}))
        for program, path in paths.items()
    ]


def base_name_of(cluster: KubeObject, spec: Manifest, program: str) -> str:
    return f"{cluster.name}-{program}" if spec.get("useLegacyNaming") else f"{program}-{cluster.name}"


def internal_service_name(cluster: KubeObject, spec: Manifest, program: str) -> str:
    """Behind the request load balancer, a component's main Service has this name."""
    return f"{cluster.name}-{program}-internal" if spec.get("useLegacyNaming") else f"{program}internal-{cluster.name}"


def uses_tls(section: Manifest) -> bool:
    return is_switched_on(section, "tls")


def is_switched_on(section: Manifest, flag: str) -> bool:
    """Whether `extraArgs` sets a flag for the first listen address."""
    return str(dig(section, "extraArgs", flag, default="")).partition(",")[0].lower() == "true"
