"""The programs that a parent describes, and the names of their workloads."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, dig
from ..core.objects import KubeObject
from ..core.results import base_name


class ClusterKind(NamedTuple):
    """A kind whose parent has a storage, a select and an insert component, and may have a balancer before them."""

    prefix: str  # of its programs' names
    section_prefix: str

    def program(self, role: str) -> str:
        return f"{self.prefix}{'clusterlb' if role == 'balancer' else role}"

    def path(self, role: str) -> tuple[str, ...]:
        return ("requestsLoadBalancer", "spec") if role == "balancer" else (f"{self.section_prefix}{role}",)

    def section(self, spec: Manifest, role: str) -> Manifest | None:
        """Return None if the parent has no such component."""
        section: Manifest | None = dig(spec, *self.path(role))
        if role == "balancer":
            return (section or {}) if dig(spec, "requestsLoadBalancer", "enabled") else None
        return section


CLUSTERS = {
    "VMCluster": ClusterKind("vm", "vm"),
    "VLCluster": ClusterKind("vl", "vl"),
    "VTCluster": ClusterKind("vt", ""),
}
ROLES = {kind.program(role): role for kind in CLUSTERS.values() for role in ("storage", "select", "insert", "balancer")}
SINGLES = {kind: kind.lower() for kind in ("VMSingle", "VLSingle", "VTSingle", "VLogs")}
# The program that holds each kind's data.
DATABASE_OF = {**SINGLES, **{name: kind.program("storage") for name, kind in CLUSTERS.items()}}
DATABASES = tuple(DATABASE_OF.values())


class Component(NamedTuple):
    program: str
    name: str  # of its workload and its main Service
    path: tuple[str, ...]  # of its section, below `spec`
    section: Manifest

    @property
    def role(self) -> str:
        """What it does in a cluster. It is empty for the other kinds."""
        return ROLES.get(self.program, "")

    @property
    def is_log_collector(self) -> bool:
        return self.program == "vlagent" and bool(dig(self.section, "k8sCollector", "enabled"))

    @property
    def is_daemon_set(self) -> bool:
        return self.is_log_collector or bool(self.section.get("daemonSetMode"))

    @property
    def is_stateful(self) -> bool:
        if self.program == "vlagent":
            return not self.is_log_collector
        return self.is_headless or (self.program == "vmagent" and bool(self.section.get("statefulMode")))

    @property
    def is_headless(self) -> bool:
        """Whether others reach each of its pods by name, so that its Service must stay headless."""
        return self.role == "storage" or self.program in ("vmselect", "vmalertmanager")


def components_of(parent: KubeObject, spec: Manifest) -> list[Component]:
    if not (kind := CLUSTERS.get(parent.kind)):
        return [Component(parent.kind.lower(), base_name(parent, spec), (), spec)]
    return [
        Component(kind.program(role), base_name_of(parent, spec, kind.program(role)), kind.path(role), section)
        for role in ("storage", "select", "insert", "balancer")
        if (section := kind.section(spec, role)) is not None
    ]


def is_balanced(component: Component, spec: Manifest) -> bool:
    """Whether the balancer has taken over its main Service."""
    balancer = spec.get("requestsLoadBalancer", {})
    is_exempt = balancer.get(f"disable{component.role.title()}Balancing")
    return component.role in ("select", "insert") and bool(balancer.get("enabled")) and not is_exempt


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
