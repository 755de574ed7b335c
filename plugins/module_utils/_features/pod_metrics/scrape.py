"""The object that has an agent scrape the model pods. Neither operator's agent reads `prometheus.io/*`."""

from __future__ import annotations

import re

from ..._base.data import Manifest
from ..._base.fields.managed_fields import appliers_of
from ..._base.reasons import Reason
from ..._engine import ObjectPolicy, SkipReason
from ..kserve.components import DEFAULT_PORT, PATH_ANNOTATION, PORT_ANNOTATION, SERVICE_LABEL
from .manifests import FIELD_MANAGER, NAME
from .rules import PORT_ENTRY
from .selection import Selection

# By kind: its apiVersion, and what it calls an endpoint's relabel rules.
_DIALECTS = {
    "VMPodScrape": ("operator.victoriametrics.com/v1beta1", "relabelConfigs"),
    "PodMonitor": ("monitoring.coreos.com/v1", "relabelings"),
}
_MODEL_CONTAINER = "kserve-container"
_KNATIVE_LABEL = "serving.knative.dev/revision"


class OurScrapeObject(ObjectPolicy):
    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if FIELD_MANAGER in appliers_of(live, ("spec",)):
            return None
        return SkipReason(Reason.NOT_OURS, "Someone else made it, so it was left as it is.")


def scrape_object(kind: str, namespace: str, selection: Selection) -> Manifest:
    api_version, rules_field = _DIALECTS[kind]
    namespaces = {"matchNames": sorted(selection.namespaces)} if selection.namespaces else {"any": True}
    return {
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": NAME, "namespace": namespace},
        "spec": {
            "namespaceSelector": namespaces,
            "selector": {"matchExpressions": [each.expression for each in selection.requirements]},
            "podTargetLabels": [SERVICE_LABEL, "component"],
            "podMetricsEndpoints": [{"port": PORT_ENTRY["name"]}, {rules_field: _model_server_rules()}],
        },
    }


def _model_server_rules() -> list[Manifest]:
    """Runtimes do not declare their metrics port, so the address is put together from the pod's annotation."""
    address = [_meta("ip"), _meta(f"annotation_{PORT_ANNOTATION}")]
    return [
        {"action": "keep", "sourceLabels": [_meta("container_name")], "regex": _MODEL_CONTAINER},
        {"action": "drop", "sourceLabels": [_meta(f"labelpresent_{_KNATIVE_LABEL}")], "regex": "true"},
        _replace(address, "([^:]+);", "__address__", f"$1:{DEFAULT_PORT}"),
        _replace(address, "([^:]+);(.+)", "__address__", "$1:$2"),
        _replace(address, "(.*:.*);", "__address__", f"[$1]:{DEFAULT_PORT}"),
        _replace(address, "(.*:.*);(.+)", "__address__", "[$1]:$2"),
        _replace([_meta(f"annotation_{PATH_ANNOTATION}")], "(.+)", "__metrics_path__", "$1"),
    ]


def _replace(sources: list[str], regex: str, target: str, replacement: str) -> Manifest:
    return {
        "action": "replace",
        "sourceLabels": list(sources),
        "regex": regex,
        "targetLabel": target,
        "replacement": replacement,
    }


def _meta(name: str) -> str:
    return "__meta_kubernetes_pod_" + re.sub(r"\W", "_", name)
