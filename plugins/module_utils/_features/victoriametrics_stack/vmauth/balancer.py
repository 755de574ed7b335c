"""The configuration of a cluster's request load balancer, which is a vmauth."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..parents.components import CLUSTERS, base_name_of, internal_service_name, uses_tls


class _Routes(NamedTuple):
    paths: dict[str, list[str]]  # by the role that serves them
    lookup: str  # what stands before a Service's name


_OF_METRICS = _Routes({"insert": ["/insert/.*"], "select": ["/.*"]}, "srv+")
_OF_LOGS = _Routes({"insert": ["/insert/.*", "/internal/insert"], "select": [".*"]}, "")


def generate(parent: Scope, spec: Manifest) -> Configuration:
    cluster = parent.kube_object
    kind = CLUSTERS[cluster.kind]
    if kind.section(spec, "balancer") is None:
        return Configuration.of(parent, [], [])
    routes = _OF_METRICS if cluster.kind == "VMCluster" else _OF_LOGS
    url_map = [
        {"src_paths": paths, "url_prefix": _url(parent, spec, role, routes.lookup), "discover_backend_ips": True}
        for role, paths in routes.paths.items()
    ]
    data = {"unauthorized_user": {"url_map": url_map}}
    name = base_name_of(cluster, spec, kind.program("balancer"))
    return Configuration.of(parent, [Document("Secret", name, "config.yaml", data, parent.run.writer.text(data))], [])


def _url(parent: Scope, spec: Manifest, role: str, lookup: str) -> str:
    cluster = parent.kube_object
    kind = CLUSTERS[cluster.kind]
    section = kind.section(spec, role) or {}
    service = internal_service_name(cluster, spec, kind.program(role))
    domain = spec.get("clusterDomainName") or parent.run.settings.cluster_domain_name
    host = f"{service}.{cluster.namespace}.svc" + (f".{domain}" if domain else "")
    port = section.get("port") or parent.run.settings.defaults_of(kind.program(role)).port
    return f"{'https' if uses_tls(section) else 'http'}://{lookup}{host}:{port}"
