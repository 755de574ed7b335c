"""The collector rule, as a filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: otel_collector
short_description: Build the sidecar collector that KServe would make
version_added: 0.1.0
description:
  - Returns an C(OpenTelemetryCollector) that scrapes the pod it is injected into and pushes to KEDA's scaler. It needs no cluster.
author:
  - The steadystate.k8s contributors (!UNKNOWN)
positional: metric_names, kserve_config
options:
  _input:
    description: The component's metadata. C(name), C(namespace) and C(annotations) are used.
    type: dict
    required: true
  metric_names:
    description: The metrics to export. With none, all are exported.
    type: list
    elements: str
    default: []
  kserve_config:
    description:
      - The JSON under C(opentelemetryCollector) in KServe's ConfigMap, as a mapping or as text.
      - As in KServe, an absent field is empty, and does not fall back on the shipped value.
    type: raw
"""

EXAMPLES = r"""
- name: Show a collector
  ansible.builtin.debug:
    msg: "{{ metadata | steadystate.k8s.otel_collector(metric_names=['queue_depth'], kserve_config=config) }}"
  vars:
    metadata: {name: iris-predictor, namespace: models}
    config: {scrapeInterval: 5s, metricReceiverEndpoint: "keda-otel-scaler.keda.svc:4317"}
"""

RETURN = r"""
_value:
  description: The collector's manifest.
  type: dict
"""

from typing import Any

from ..module_utils._base.data import Manifest
from ..module_utils._features.kserve.config import Section
from ..module_utils._features.otel.rules import CollectorConfig, collector
from ..plugin_utils.filters import as_filter


def otel_collector(metadata: Manifest, metric_names: Any = None, kserve_config: Any = None) -> Manifest:
    return collector(metadata, metric_names, CollectorConfig.parse(Section.parse(kserve_config)))


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"otel_collector": as_filter(otel_collector)}
