"""The sidecar collector that KServe would make for a component."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._base.data import Manifest, type_name
from ..._base.errors import InputError
from ..._base.options import checked
from ..._base.quantity import canonical
from ..._base.quick_dataclass import dataclass
from ..._options import OPTIONS
from ..kserve.components import DEFAULT_PORT, PORT_ANNOTATION
from ..kserve.config import Section

COLLECTORS = ("opentelemetry.io/v1beta1", "OpenTelemetryCollector")
_METRIC_NAMES = OPTIONS["otel_collector"]["workloads"]["options"]["metric_names"]
_RESOURCE_FIELDS = {
    "requests": {"cpu": "cpuRequest", "memory": "memoryRequest"},
    "limits": {"cpu": "cpuLimit", "memory": "memoryLimit"},
}
# KEDA's query selects by these three labels.
_LABELS = {"namespace": "k8s.namespace.name", "deployment": "k8s.deployment.name", "pod": "k8s.pod.name"}


@dataclass(frozen=True)
class CollectorConfig:
    scrape_interval: str
    endpoint: str
    resources: Mapping[str, Mapping[str, str]]
    scaler_endpoint: str = ""  # for the ScaledObject

    @classmethod
    def parse(cls, section: Section) -> CollectorConfig:
        scaler_endpoint = section.text("metricScalerEndpoint")
        resources = {
            group: {
                name: canonical(text, section.field("resource", field))
                for name, field in fields.items()
                if (text := section.text("resource", field))
            }
            for group, fields in _RESOURCE_FIELDS.items()
        }
        given = {group: quantities for group, quantities in resources.items() if quantities}
        return cls(section.text("scrapeInterval"), section.text("metricReceiverEndpoint"), given, scaler_endpoint)


def collector(metadata: Mapping[str, Any], metric_names: Sequence[str] | None, config: CollectorConfig) -> Manifest:
    """Return the OpenTelemetryCollector. Only the name, namespace and annotations of `metadata` are copied."""
    annotations = metadata.get("annotations") or {}
    _check_metadata(metadata, annotations)
    checked(_METRIC_NAMES, metric_names or [], "metric_names", converts=())
    identity = {key: metadata[key] for key in ("name", "namespace") if metadata.get(key)}
    resources = {group: dict(quantities) for group, quantities in config.resources.items()}
    return {
        "apiVersion": COLLECTORS[0],
        "kind": COLLECTORS[1],
        "metadata": {**identity, "annotations": dict(annotations)} if annotations else identity,
        "spec": {
            "mode": "sidecar",
            **({"resources": resources} if resources else {}),
            "config": _pipeline(annotations.get(PORT_ANNOTATION, DEFAULT_PORT), metric_names, config),
        },
    }


def _pipeline(port: str, metric_names: Sequence[str] | None, config: CollectorConfig) -> Manifest:
    job = {
        "job_name": "otel-collector",
        "scrape_interval": config.scrape_interval,
        "static_configs": [{"targets": [f"localhost:{port}"]}],
    }
    statements = [f'set(attributes["{label}"], resource.attributes["{source}"])' for label, source in _LABELS.items()]
    processors: Manifest = {
        "resourcedetection/env": {"detectors": ["env"], "timeout": "2s", "override": False},
        "transform": {"metric_statements": [{"context": "datapoint", "statements": statements}]},
    }
    if metric_names:
        processors["filter/metrics"] = {
            "metrics": {"include": {"match_type": "strict", "metric_names": [*metric_names]}}
        }
    pipeline = {"receivers": ["prometheus"], "processors": list(processors), "exporters": ["otlp"]}
    return {
        "receivers": {"prometheus": {"config": {"scrape_configs": [job]}}},
        "processors": processors,
        "exporters": {"otlp": {"endpoint": config.endpoint, "compression": "none", "tls": {"insecure": True}}},
        "service": {"pipelines": {"metrics": pipeline}},
    }


def _check_metadata(metadata: Mapping[str, Any], annotations: Any) -> None:
    if not metadata.get("name") or not isinstance(metadata["name"], str):
        raise InputError("name is missing, or is not text.")
    if not isinstance(annotations, dict):
        raise InputError(f"annotations must be a mapping, not {type_name(annotations)}.")
    for key, value in annotations.items():
        if not isinstance(value, str):
            raise InputError(f"annotations.{key} must be text, not {type_name(value)}. Put it in quotes.")
