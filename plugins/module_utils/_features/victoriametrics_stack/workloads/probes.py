"""The probes of a component's main container."""

from __future__ import annotations

from ...._base.data import Manifest
from .parent import picked
from .pod_builder import PodBuilder

_WITH_LIVENESS = ("vmagent", "vlagent", "vmalert", "vmalertmanager", "vmauth")
_HANDLERS = {"httpGet", "tcpSocket", "exec", "grpc"}
_NUMBERS = {"periodSeconds": 5, "timeoutSeconds": 5, "failureThreshold": 10, "successThreshold": 1}


def probes_of(builder: PodBuilder) -> Manifest:
    probes = picked(builder.section, "readinessProbe livenessProbe startupProbe")
    if builder.role == "balancer":
        probes.setdefault("startupProbe", {} if builder.uses_proxy else {"httpGet": {}})
    if builder.uses_tls and not probes:
        probes = {"startupProbe": {}}
    elif builder.program in _WITH_LIVENESS or builder.role in ("select", "insert"):
        probes = {"readinessProbe": {}, "livenessProbe": {}, **probes}
    else:
        if probes.pop("livenessProbe", None) is not None:
            builder.warn(f"is ignored, since a {builder.program} has no liveness probe.", "livenessProbe")
        probes.setdefault("readinessProbe", {})
    if builder.section.get("listenLocal"):
        # The kubelet cannot reach the pod's loopback address.
        probes = {name: probe for name, probe in probes.items() if _HANDLERS & set(probe)}
    return {name: _completed(builder, probe, name == "startupProbe") for name, probe in probes.items()}


def _completed(builder: PodBuilder, own: Manifest, is_startup: bool) -> Manifest:
    probe: Manifest = {**_NUMBERS, **own}
    if not _HANDLERS & set(probe):
        probe["tcpSocket" if is_startup or builder.uses_proxy else "httpGet"] = {}
    is_alertmanager = builder.program == "vmalertmanager"
    if "httpGet" in probe:
        path = builder.http_path("/-/healthy" if is_alertmanager else "/health")
        probe["httpGet"] = {"path": path, "scheme": "HTTPS" if builder.uses_tls else "HTTP", **probe["httpGet"]}
    port = builder.own_port.target or builder.own_port.number
    for handler in {"httpGet", "tcpSocket"} & set(probe):
        probe[handler] = {**probe[handler], "port": probe[handler].get("port") or port}
    return probe
