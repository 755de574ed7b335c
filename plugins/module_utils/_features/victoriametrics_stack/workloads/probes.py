"""The probes of a component's main container."""

from __future__ import annotations

from ...._base.data import Manifest
from .draft import Draft
from .parent import picked

_WITH_LIVENESS = ("vmselect", "vminsert", "vmagent", "vmalert", "vmalertmanager", "vmauth")
_HANDLERS = {"httpGet", "tcpSocket", "exec", "grpc"}
_NUMBERS = {"periodSeconds": 5, "timeoutSeconds": 5, "failureThreshold": 10, "successThreshold": 1}


def probes_of(draft: Draft) -> Manifest:
    probes = picked(draft.section, "readinessProbe livenessProbe startupProbe")
    if draft.program == "vmclusterlb":
        probes.setdefault("startupProbe", {} if draft.uses_proxy else {"httpGet": {}})
    if draft.uses_tls and not probes:
        probes = {"startupProbe": {}}
    elif draft.program in _WITH_LIVENESS:
        probes = {"readinessProbe": {}, "livenessProbe": {}, **probes}
    else:
        if probes.pop("livenessProbe", None) is not None:
            draft.warn(f"is ignored, since a {draft.program} has no liveness probe.", "livenessProbe")
        probes.setdefault("readinessProbe", {})
    if draft.section.get("listenLocal"):
        # The kubelet cannot reach the pod's loopback address.
        probes = {name: probe for name, probe in probes.items() if _HANDLERS & set(probe)}
    return {name: _completed(draft, probe, name == "startupProbe") for name, probe in probes.items()}


def _completed(draft: Draft, own: Manifest, is_startup: bool) -> Manifest:
    probe: Manifest = {**_NUMBERS, **own}
    if not _HANDLERS & set(probe):
        probe["tcpSocket" if is_startup or draft.uses_proxy else "httpGet"] = {}
    is_alertmanager = draft.program == "vmalertmanager"
    if "httpGet" in probe:
        path = draft.http_path("/-/healthy" if is_alertmanager else "/health")
        probe["httpGet"] = {"path": path, "scheme": "HTTPS" if draft.uses_tls else "HTTP", **probe["httpGet"]}
    port = draft.own_port.target or draft.own_port.number
    for handler in {"httpGet", "tcpSocket"} & set(probe):
        probe[handler] = {**probe[handler], "port": probe[handler].get("port") or port}
    return probe
