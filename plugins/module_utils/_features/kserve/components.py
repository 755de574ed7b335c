"""What KServe makes of an InferenceService: its mode, and its components with their names, annotations and metrics."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..._base.data import Manifest, annotations_of, dig, type_name
from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass

STANDARD = "Standard"
SERVICE_LABEL = "serving.kserve.io/inferenceservice"
MODE_ANNOTATION = "serving.kserve.io/deploymentMode"
STOP_ANNOTATION = "serving.kserve.io/stop"
PORT_ANNOTATION = "prometheus.kserve.io/port"
PATH_ANNOTATION = "prometheus.kserve.io/path"
DEFAULT_PORT = "8080"
DEFAULT_PATH = "/metrics"

_ROLES = ("predictor", "transformer", "explainer")
_MODES = {
    STANDARD: STANDARD,
    "RawDeployment": STANDARD,
    "Knative": "Knative",
    "Serverless": "Knative",
    "ModelMesh": "ModelMesh",
}
_NOT_PROPAGATED = {
    "kubectl.kubernetes.io/last-applied-configuration",
    "autoscaling.knative.dev/min-scale",
    "autoscaling.knative.dev/max-scale",
    "modelFormat",
    "internal.serving.kserve.io/storage-initializer-sourceuri",
}
# These annotations control how the InferenceService itself is managed. Copied to a collector, they would change how the
# collector is managed.
_BOOKKEEPING_PREFIXES = ("steadystate.k8s/", "operator-sdk/")


@dataclass(frozen=True)
class Component:
    service: Manifest
    role: str

    @property
    def spec(self) -> Manifest:
        spec: Manifest = self.service["spec"][self.role]
        return spec

    @property
    def namespace(self) -> str:
        return str(self.service["metadata"]["namespace"])

    @property
    def name(self) -> str:
        """The name of its Deployment and of its collector."""
        variant = self.spec.get("name") if self.role == "predictor" else None
        return "-".join(filter(None, [self.service["metadata"]["name"], variant, self.role]))

    def annotations(self, of_runtime: Mapping[str, str], disallowed: Collection[str]) -> dict[str, str]:
        """Return what its pods and its collector are annotated with."""
        inherited = of_runtime if self.role == "predictor" else {}
        merged = {**inherited, **annotations_of(self.service), **(self.spec.get("annotations") or {})}
        return {
            key: value
            for key, value in merged.items()
            if key not in _NOT_PROPAGATED and key not in disallowed and not key.startswith(_BOOKKEEPING_PREFIXES)
        }

    def metric_names(self) -> list[str]:
        """Return the OpenTelemetry metrics that it autoscales on."""
        return [name for field, metric in self._pod_metrics() for name in _otel_names(metric, field)]

    def _pod_metrics(self) -> Iterator[tuple[str, Any]]:
        for index, metric in enumerate(dig(self.spec, "autoScaling", "metrics", default=[])):
            if dig(metric, "type") == "PodMetric":
                field = f"spec.{self.role}.autoScaling.metrics[{index}].podmetric"
                if metric.get("podmetric") is None:
                    raise InputError(f"{field} is missing, though the type is PodMetric. It is spelled in lower case.")
                yield field, dig(metric, "podmetric", "metric")


def components_of(service: Manifest) -> list[Component]:
    return [Component(service, role) for role in _ROLES if isinstance(dig(service, "spec", role), dict)]


def declared_mode(service: Manifest) -> str | None:
    """Return Standard, Knative or ModelMesh, or None if the cluster's default decides."""
    recorded = dig(service, "status", "deploymentMode")
    return mode_named(recorded) if recorded else _MODES.get(annotations_of(service).get(MODE_ANNOTATION, ""))


def mode_named(name: str) -> str:
    return _MODES.get(name, name or "Knative")


def is_stopped(annotations: Mapping[str, str]) -> bool:
    return annotations.get(STOP_ANNOTATION, "").lower() == "true"


def _otel_names(metric: Any, field: str) -> list[str]:
    names = dig(metric, "metricNames", default=[]) if dig(metric, "backend") == "opentelemetry" else []
    if not isinstance(names, list):
        raise InputError(f"{field}.metric.metricNames must be a list, not {type_name(names)}.")
    return names
