"""The configuration of a VMCluster's request load balancer, which is a vmauth."""

from __future__ import annotations

from ...._base.data import Manifest, dig
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..parents.components import base_name_of, internal_service_name, uses_tls


def generate(parent: Scope, spec: Manifest) -> Configuration:
    if not dig(spec, "requestsLoadBalancer", "enabled"):
        return Configuration.of(parent, [], [])
    url_map = [
        {"src_paths": [path], "url_prefix": _url(parent, spec, component), "discover_backend_ips": True}
        for component, path in (("vminsert", "/insert/.*"), ("vmselect", "/.*"))
    ]
    data = {"unauthorized_user": {"url_map": url_map}}
    name = base_name_of(parent.kube_object, spec, "vmclusterlb")
    return Configuration.of(parent, [Document("Secret", name, "config.yaml", data, parent.run.writer.text(data))], [])


def _url(parent: Scope, spec: Manifest, component: str) -> str:
    cluster = parent.kube_object
    section = spec.get(component, {})
    service = internal_service_name(cluster, spec, component)
    domain = spec.get("clusterDomainName") or parent.run.settings.cluster_domain_name
    host = f"{service}.{cluster.namespace}.svc" + (f".{domain}" if domain else "")
    port = section.get("port") or parent.run.settings.defaults_of(component).port
    return f"{'https' if uses_tls(section) else 'http'}://srv+{host}:{port}"
