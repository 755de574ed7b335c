"""What is refused in any component's section."""

from __future__ import annotations

import json
import re

from ...._base.data import Manifest, dig
from ..core.scope import Scope
from ..core.settings import is_port
from .components import Component, internal_service_name, is_balanced
from .volumes import check_volumes

_LONGEST_SERVICE_NAME = 63
_LONGEST_STATEFUL_SET_NAME = 52  # each pod's label controller-revision-hash is this name and 11 more characters
_PORTS = ("port", "vmInsertPort", "vmSelectPort", "clusterNativeListenPort", "internalListenPort")
_ROLLING = ("rollingUpdateStrategyBehavior", "statefulRollingUpdateStrategyBehavior")


def check_component(component: Component, spec: Manifest, scope: Scope) -> None:
    _check_name_lengths(component, spec, scope)
    with scope.at(*component.path):
        _check_service(component, scope)
        _check_scaling(component.section, scope)
        _check_syslog(component.section, scope)
        check_volumes(component, spec, scope)


def _check_name_lengths(component: Component, spec: Manifest, scope: Scope) -> None:
    section = component.section
    shards = 0 if section.get("daemonSetMode") else section.get("shardCount", 0)
    workload = f"{component.name}-{shards - 1}" if shards > 0 else component.name
    services = [component.name]
    if has_second_service(component) and not dig(section, "serviceSpec", "metadata", "name"):
        services.append(f"{component.name}-additional-service")
    if is_balanced(component, spec):
        services.append(internal_service_name(scope.kube_object, spec, component.program))
    if component.is_stateful and len(workload) > _LONGEST_STATEFUL_SET_NAME:
        scope.refuse_name(
            f"gives the StatefulSet {workload}, whose name passes {_LONGEST_STATEFUL_SET_NAME} characters."
        )
    elif len(longest := max(services, key=len)) > _LONGEST_SERVICE_NAME:
        scope.refuse_name(f"gives the Service {longest}, whose name passes {_LONGEST_SERVICE_NAME} characters.")


def has_second_service(component: Component) -> bool:
    service = component.section.get("serviceSpec")
    return service is not None and not service.get("useAsDefault") and component.role != "balancer"


def _check_service(component: Component, scope: Scope) -> None:
    service = component.section.get("serviceSpec", {})
    name = dig(service, "metadata", "name", default="")
    if name == component.name:
        scope.refuse("is the name of the main Service.", "serviceSpec", "metadata", "name")
    if has_second_service(component) and len(name) > _LONGEST_SERVICE_NAME:
        scope.refuse(f"passes {_LONGEST_SERVICE_NAME} characters.", "serviceSpec", "metadata", "name")
    kind = dig(service, "spec", "type")
    stays_headless = kind == "ClusterIP" and service["spec"].get("clusterIP") == "None"
    if component.is_headless and service.get("useAsDefault") and kind and not stays_headless:
        fault = "must keep the Service headless with useAsDefault: leave it out, or set clusterIP to None."
        scope.refuse(fault, "serviceSpec", "spec", "type")


def check_ports(section: Manifest, scope: Scope) -> None:
    paths = [
        *((key,) for key in _PORTS),
        *(("insertPorts", key) for key in section.get("insertPorts", ()) if key.endswith("Port")),
    ]
    for path in paths:
        port = str(dig(section, *path, default=""))
        if port and not is_port(port):
            scope.refuse("must be a number from 1 to 65535, in quotes.", *path)


def _check_scaling(section: Manifest, scope: Scope) -> None:
    sleep = section.get("preStopSleepSeconds")
    grace = section.get("terminationGracePeriodSeconds")
    if sleep is not None and grace is not None and sleep >= grace:
        scope.refuse("must be below terminationGracePeriodSeconds.", "preStopSleepSeconds")
    hpa = section.get("hpa", {})
    if "minReplicas" in hpa and hpa["minReplicas"] > hpa.get("maxReplicas", 0):
        scope.refuse("must not be above maxReplicas.", "hpa", "minReplicas")
    for path in (("updatePolicy", "updateMode"), ("resourcePolicy", "containerPolicies")):
        if "vpa" in section and not dig(section, "vpa", *path):
            scope.refuse("is required.", "vpa", *path)
    for key in _ROLLING:
        if not is_allowance(dig(section, key, "maxUnavailable", default=1)):
            scope.refuse("must be 1 or more, or from 1% to 100%.", key, "maxUnavailable")


def _check_syslog(section: Manifest, scope: Scope) -> None:
    for key, listeners in section.get("syslogSpec", {}).items():
        for index, listener in enumerate(listeners):
            for field in ("streamFields", "ignoreFields", "decolorizeFields"):
                names = from_json(listener.get(field) or "[]")
                if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
                    scope.refuse('must be a JSON list of strings, such as ["a","b"].', "syslogSpec", key, index, field)


def from_json(text: str) -> object:
    """Return None for text that is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def is_allowance(value: int | str) -> bool:
    return value > 0 if isinstance(value, int) else bool(re.fullmatch("0*([1-9][0-9]?|100)%", value))
