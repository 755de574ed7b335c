"""A component's Services."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, dig, is_object_name
from ..core.objects import GROUP
from ..parents.common_checks import has_second_service
from ..parents.components import internal_service_name
from .draft import Draft, Port
from .parent import filled, manifest, picked, with_protocols, without

ADDITIONAL_LABEL = f"{GROUP}/additional-service"
BALANCER_ROLE_LABEL = f"{GROUP}/vmauthlb-proxy-name"
BALANCER_JOB_LABEL = f"{GROUP}/vmauthlb-proxy-job-name"
_NOT_OF_HEADLESS = (
    "clusterIPs externalName externalTrafficPolicy healthCheckNodePort allocateLoadBalancerNodePorts "
    "loadBalancerClass loadBalancerIP loadBalancerSourceRanges"
)


class _Service(NamedTuple):
    name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    spec: Manifest


def services_of(draft: Draft, balancer: Draft | None) -> list[Manifest]:
    """Return the main Service first."""
    own = draft.section.get("serviceSpec", {})
    if own and not has_second_service(draft.component) and dig(own, "metadata", "name"):
        draft.warn("is ignored, since this serviceSpec describes the main Service.", "serviceSpec", "metadata", "name")
    labels = {**draft.labels, BALANCER_ROLE_LABEL: "vmauth"} if draft is balancer else draft.labels
    spec = {"type": "ClusterIP", "selector": draft.selector, "ports": [port.of_service for port in draft.service_ports]}
    if draft.kind == "StatefulSet":
        spec.update(clusterIP="None", **filled(publishNotReadyAddresses=draft.component.is_headless))
    services = [_with_own_spec(draft, _Service(draft.name, labels, draft.parent.annotations, spec))]
    if balancer and _is_balanced(draft):
        services = [_internal(draft, services[0]), _public(draft, balancer)]
    if has_second_service(draft.component):
        services.append(_second(draft, services[0]))
    metadata = draft.parent.metadata
    return [
        manifest("v1", "Service", metadata(each.name, each.labels, each.annotations), spec=with_protocols(each.spec))
        for each in services
    ]


def second_service_name(draft: Draft) -> str:
    return str(dig(draft.section, "serviceSpec", "metadata", "name") or f"{draft.name}-additional-service")


def _is_balanced(draft: Draft) -> bool:
    switch = {"vmselect": "disableSelectBalancing", "vminsert": "disableInsertBalancing"}.get(draft.program)
    return switch is not None and not draft.parent.spec["requestsLoadBalancer"].get(switch)


def _with_own_spec(draft: Draft, ours: _Service) -> _Service:
    own = draft.section.get("serviceSpec")
    if own is None or has_second_service(draft.component):
        return ours
    spec = {"type": "ClusterIP", **picked(ours.spec, "publishNotReadyAddresses"), **own["spec"]}
    if spec["type"] == "ClusterIP":
        spec = {**picked(ours.spec, "clusterIP"), **spec}
    taken = {port.get("name") for port in spec.get("ports", ())}
    ports = [*spec.get("ports", ()), *(port for port in ours.spec["ports"] if port["name"] not in taken)]
    return _Service(
        ours.name,
        {**dig(own, "metadata", "labels", default={}), **ours.labels},
        {**dig(own, "metadata", "annotations", default={}), **ours.annotations},
        {**spec, "selector": ours.spec["selector"], "ports": ports},
    )


def _second(draft: Draft, main: _Service) -> _Service:
    own = draft.section["serviceSpec"]
    if not is_object_name(second_service_name(draft)):
        draft.refuse("must be lower-case letters, digits and '-'.", "serviceSpec", "metadata", "name")
    return _Service(
        second_service_name(draft),
        {**dig(own, "metadata", "labels", default={}), **main.labels, ADDITIONAL_LABEL: "managed"},
        {**main.annotations, **dig(own, "metadata", "annotations", default={})},
        {**picked(main.spec, "selector ports type"), **own["spec"]},
    )


def _internal(draft: Draft, main: _Service) -> _Service:
    ports = [without(port, "nodePort") for port in main.spec["ports"]]
    return _Service(
        internal_service_name(draft.parent.resource, draft.parent.spec, draft.program),
        {**main.labels, BALANCER_JOB_LABEL: draft.name},
        main.annotations,
        {**without(main.spec, _NOT_OF_HEADLESS), "type": "ClusterIP", "clusterIP": "None", "ports": ports},
    )


def _public(draft: Draft, balancer: Draft) -> _Service:
    labels = {**draft.labels, BALANCER_ROLE_LABEL: draft.program.removeprefix("vm")}
    port = Port("http", draft.port, target=balancer.port)
    spec = {"type": "ClusterIP", "selector": balancer.selector, "ports": [port.of_service]}
    return _with_own_spec(draft, _Service(draft.name, labels, draft.parent.annotations, spec))
