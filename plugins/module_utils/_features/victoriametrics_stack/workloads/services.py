"""A component's Services."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest, dig, is_object_name
from ..core.objects import GROUP
from ..parents.common_checks import has_second_service
from ..parents.components import internal_service_name, is_balanced
from .parent import filled, manifest, picked, with_protocols, without
from .pod_builder import PodBuilder, Port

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


def services_of(builder: PodBuilder, balancer: PodBuilder | None) -> list[Manifest]:
    """Return the main Service first."""
    own = builder.section.get("serviceSpec", {})
    if own and not has_second_service(builder.component) and dig(own, "metadata", "name"):
        builder.warn(
            "is ignored, since this serviceSpec describes the main Service.", "serviceSpec", "metadata", "name"
        )
    labels = {**builder.labels, BALANCER_ROLE_LABEL: "vmauth"} if builder is balancer else builder.labels
    spec = {
        "type": "ClusterIP",
        "selector": builder.selector,
        "ports": [port.of_service for port in builder.service_ports],
    }
    publishes_all = builder.component.is_headless or builder.role == "select"
    if publishes_all or builder.kind == "StatefulSet" or builder.program == "vlagent":
        spec.update(clusterIP="None", **filled(publishNotReadyAddresses=publishes_all))
    services = [_with_own_spec(builder, _Service(builder.name, labels, builder.parent.annotations, spec))]
    if balancer and is_balanced(builder.component, builder.parent.spec):
        services = [_internal(builder, services[0]), _public(builder, balancer)]
    if has_second_service(builder.component):
        services.append(_second(builder, services[0]))
    metadata = builder.parent.metadata
    return [
        manifest("v1", "Service", metadata(each.name, each.labels, each.annotations), spec=with_protocols(each.spec))
        for each in services
    ]


def second_service_name(builder: PodBuilder) -> str:
    return str(dig(builder.section, "serviceSpec", "metadata", "name") or f"{builder.name}-additional-service")


def _with_own_spec(builder: PodBuilder, ours: _Service) -> _Service:
    own = builder.section.get("serviceSpec")
    if own is None or has_second_service(builder.component):
        return ours
    spec = {"type": "ClusterIP", **own["spec"]}
    if spec["type"] == "ClusterIP":
        spec = {**picked(ours.spec, "clusterIP"), **spec}
    if spec.get("clusterIP") == "None":
        spec = {**picked(ours.spec, "publishNotReadyAddresses"), **spec}
    taken = {port.get("name") for port in spec.get("ports", ())}
    ports = [*spec.get("ports", ()), *(port for port in ours.spec["ports"] if port["name"] not in taken)]
    return _Service(
        ours.name,
        {**dig(own, "metadata", "labels", default={}), **ours.labels},
        {**dig(own, "metadata", "annotations", default={}), **ours.annotations},
        {**spec, "selector": ours.spec["selector"], "ports": ports},
    )


def _second(builder: PodBuilder, main: _Service) -> _Service:
    own = builder.section["serviceSpec"]
    if not is_object_name(second_service_name(builder)):
        builder.refuse("must be lower-case letters, digits and '-'.", "serviceSpec", "metadata", "name")
    return _Service(
        second_service_name(builder),
        {**dig(own, "metadata", "labels", default={}), **main.labels, ADDITIONAL_LABEL: "managed"},
        {**main.annotations, **dig(own, "metadata", "annotations", default={})},
        {**picked(main.spec, "selector ports type"), **own["spec"]},
    )


def _internal(builder: PodBuilder, main: _Service) -> _Service:
    ports = [without(port, "nodePort") for port in main.spec["ports"]]
    return _Service(
        internal_service_name(builder.parent.kube_object, builder.parent.spec, builder.program),
        {**main.labels, BALANCER_JOB_LABEL: builder.name},
        main.annotations,
        {**without(main.spec, _NOT_OF_HEADLESS), "type": "ClusterIP", "clusterIP": "None", "ports": ports},
    )


def _public(builder: PodBuilder, balancer: PodBuilder) -> _Service:
    labels = {**builder.labels, BALANCER_ROLE_LABEL: builder.role}
    port = Port("http", builder.port, target=balancer.port)
    spec = {"type": "ClusterIP", "selector": balancer.selector, "ports": [port.of_service]}
    return _with_own_spec(builder, _Service(builder.name, labels, builder.parent.annotations, spec))
