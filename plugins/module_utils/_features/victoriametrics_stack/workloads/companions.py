"""The optional objects beside a workload: budgets, autoscalers, a NetworkPolicy, an Ingress and an HTTPRoute."""

from __future__ import annotations

from ...._base.data import Manifest
from .manifests import SHARD_LABEL
from .parent import filled, manifest, picked, with_protocols
from .pod_builder import PodBuilder

_VPA = ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler")
_HTTP_ROUTE = ("gateway.networking.k8s.io/v1", "HTTPRoute")
_EVERY_PATH = {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}]}


def companions_of(builder: PodBuilder, service: Manifest) -> list[Manifest]:
    section = builder.section
    for field, (api_version, kind) in (("vpa", _VPA), ("httpRoute", _HTTP_ROUTE)):
        if field in section and not builder.parent.platform.serves(api_version, kind):
            builder.refuse(f"needs the kind {kind} of {api_version}, which the cluster does not serve.", field)
    objects = [] if builder.is_daemon_set else [*_budgets(builder), *_autoscalers(builder)]
    if "networkPolicy" in section:
        objects.append(_network_policy(builder, section["networkPolicy"]))
    if "ingress" in section:
        objects.append(_ingress(builder, section["ingress"]))
    if "httpRoute" in section:
        objects.append(_http_route(builder, section["httpRoute"], service))
    return objects


def _budgets(builder: PodBuilder) -> list[Manifest]:
    own = builder.section.get("podDisruptionBudget")
    if own is None:
        return []
    limits = {**picked(own, "minAvailable maxUnavailable"), **filled(**picked(own, "unhealthyPodEvictionPolicy"))}
    labels = own.get("selectorLabels") or builder.selector
    shards = {f"{builder.name}-{number}": {**labels, SHARD_LABEL: str(number)} for number in range(builder.shard_count)}
    return [
        manifest(
            "policy/v1",
            "PodDisruptionBudget",
            builder.parent.metadata(name, builder.labels),
            spec={**limits, "selector": {"matchLabels": selected}},
        )
        for name, selected in (shards or {builder.name: labels}).items()
    ]


def _autoscalers(builder: PodBuilder) -> list[Manifest]:
    """An agent is scaled through its VMAgent, whose scale is the number of shards."""
    parent = builder.parent
    target = {"apiVersion": "apps/v1", "kind": builder.kind, "name": builder.name}
    if builder.program == "vmagent":
        target = picked(parent.kube_object.owner_reference, "apiVersion kind name")
    metadata = parent.metadata(target["name"], builder.labels)
    objects = []
    if (hpa := builder.section.get("hpa")) is not None:
        behavior = hpa.get("behaviour", {})
        if builder.role == "storage":  # A pod that goes takes its data along.
            behavior = {**behavior, "scaleDown": {"selectPolicy": "Disabled"}}
        spec = {
            "scaleTargetRef": target,
            **picked(hpa, "minReplicas maxReplicas"),
            **filled(metrics=hpa.get("metrics"), behavior=behavior),
        }
        objects.append(manifest("autoscaling/v2", "HorizontalPodAutoscaler", metadata, spec=spec))
    if (vpa := builder.section.get("vpa")) is not None:
        objects.append(manifest(*_VPA, metadata, spec={"targetRef": target, **filled(**vpa)}))
    return objects


def _network_policy(builder: PodBuilder, own: Manifest) -> Manifest:
    rules = filled(**{side: [with_protocols(rule) for rule in own.get(side, ())] for side in ("ingress", "egress")})
    if not rules:
        builder.warn("has no rule, and so denies all ingress.", "networkPolicy")
    spec = {"podSelector": {"matchLabels": builder.selector}, **rules, **filled(policyTypes=[*map(str.title, rules)])}
    return manifest(
        "networking.k8s.io/v1", "NetworkPolicy", builder.parent.metadata(builder.name, builder.labels), spec=spec
    )


def _ingress(builder: PodBuilder, own: Manifest) -> Manifest:
    backend = {"service": {"name": builder.name, "port": {"name": "http"}}}
    paths = [{"path": path, "pathType": "Prefix", "backend": backend} for path in own.get("paths") or ["/"]]
    hosts, tls = [own.get("host")], []
    if own.get("tlsSecretName"):
        hosts = own.get("tlsHosts", [])
        tls = [filled(hosts=hosts, secretName=own["tlsSecretName"])]
    spec = filled(
        ingressClassName=own.get("class_name"),
        rules=[*(filled(host=host, http={"paths": paths}) for host in hosts), *own.get("extraRules", ())],
        tls=[*tls, *own.get("extraTls", ())],
    )
    metadata = builder.parent.metadata_with(builder.name, builder.program, own)
    return manifest("networking.k8s.io/v1", "Ingress", metadata, spec=spec)


def _http_route(builder: PodBuilder, own: Manifest, service: Manifest) -> Manifest:
    port = next(port["port"] for port in service["spec"]["ports"] if port.get("name") == "http")
    backends = [{"name": builder.name, "port": port}]
    rules = [{**rule, "backendRefs": backends} for rule in own.get("extraRules") or [_EVERY_PATH]]
    spec = filled(**picked(own, "parentRefs hostnames"), rules=rules)
    return manifest(*_HTTP_ROUTE, builder.parent.metadata_with(builder.name, builder.program, own), spec=spec)
