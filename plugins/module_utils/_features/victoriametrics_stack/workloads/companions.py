"""The optional objects beside a workload: budgets, autoscalers, a NetworkPolicy, an Ingress and an HTTPRoute."""

from __future__ import annotations

from ...._base.data import Manifest
from .draft import Draft
from .manifests import SHARD_LABEL
from .parent import filled, manifest, picked, with_protocols

_VPA = ("autoscaling.k8s.io/v1", "VerticalPodAutoscaler")
_HTTP_ROUTE = ("gateway.networking.k8s.io/v1", "HTTPRoute")
_EVERY_PATH = {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}]}


def companions_of(draft: Draft, service: Manifest) -> list[Manifest]:
    section = draft.section
    for field, (api_version, kind) in (("vpa", _VPA), ("httpRoute", _HTTP_ROUTE)):
        if field in section and not draft.parent.platform.serves(api_version, kind):
            draft.refuse(f"needs the kind {kind} of {api_version}, which the cluster does not serve.", field)
    objects = [] if draft.is_daemon_set else [*_budgets(draft), *_autoscalers(draft)]
    if "networkPolicy" in section:
        objects.append(_network_policy(draft, section["networkPolicy"]))
    if "ingress" in section:
        objects.append(_ingress(draft, section["ingress"]))
    if "httpRoute" in section:
        objects.append(_http_route(draft, section["httpRoute"], service))
    return objects


def _budgets(draft: Draft) -> list[Manifest]:
    own = draft.section.get("podDisruptionBudget")
    if own is None:
        return []
    limits = {**picked(own, "minAvailable maxUnavailable"), **filled(**picked(own, "unhealthyPodEvictionPolicy"))}
    labels = own.get("selectorLabels") or draft.selector
    shards = {f"{draft.name}-{number}": {**labels, SHARD_LABEL: str(number)} for number in range(draft.shard_count)}
    return [
        manifest(
            "policy/v1",
            "PodDisruptionBudget",
            draft.parent.metadata(name, draft.labels),
            spec={**limits, "selector": {"matchLabels": selected}},
        )
        for name, selected in (shards or {draft.name: labels}).items()
    ]


def _autoscalers(draft: Draft) -> list[Manifest]:
    """An agent is scaled through its VMAgent, whose scale is the number of shards."""
    parent = draft.parent
    target = {"apiVersion": "apps/v1", "kind": draft.kind, "name": draft.name}
    if draft.program == "vmagent":
        target = picked(parent.resource.owner_reference, "apiVersion kind name")
    metadata = parent.metadata(target["name"], draft.labels)
    objects = []
    if (hpa := draft.section.get("hpa")) is not None:
        spec = {
            "scaleTargetRef": target,
            **picked(hpa, "minReplicas maxReplicas"),
            **filled(metrics=hpa.get("metrics"), behavior=hpa.get("behaviour")),
        }
        objects.append(manifest("autoscaling/v2", "HorizontalPodAutoscaler", metadata, spec=spec))
    if (vpa := draft.section.get("vpa")) is not None:
        objects.append(manifest(*_VPA, metadata, spec={"targetRef": target, **filled(**vpa)}))
    return objects


def _network_policy(draft: Draft, own: Manifest) -> Manifest:
    rules = filled(**{side: [with_protocols(rule) for rule in own.get(side, ())] for side in ("ingress", "egress")})
    spec = {"podSelector": {"matchLabels": draft.selector}, **rules, **filled(policyTypes=[*map(str.title, rules)])}
    return manifest("networking.k8s.io/v1", "NetworkPolicy", draft.parent.metadata(draft.name, draft.labels), spec=spec)


def _ingress(draft: Draft, own: Manifest) -> Manifest:
    backend = {"service": {"name": draft.name, "port": {"name": "http"}}}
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
    metadata = draft.parent.metadata_with(draft.name, draft.program, own)
    return manifest("networking.k8s.io/v1", "Ingress", metadata, spec=spec)


def _http_route(draft: Draft, own: Manifest, service: Manifest) -> Manifest:
    port = next(port["port"] for port in service["spec"]["ports"] if port.get("name") == "http")
    backends = [{"name": draft.name, "port": port}]
    rules = [{**rule, "backendRefs": backends} for rule in own.get("extraRules") or [_EVERY_PATH]]
    spec = filled(**picked(own, "parentRefs hostnames"), rules=rules)
    return manifest(*_HTTP_ROUTE, draft.parent.metadata_with(draft.name, draft.program, own), spec=spec)
