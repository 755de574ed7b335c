"""The ScaledObject by which KEDA scales a Deployment on the metrics that its sidecars send."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._base.data import Manifest
from ..._base.errors import InputError
from ..._base.options import checked
from ..._base.quick_dataclass import dataclass
from ..._base.redaction import shown

SCALED_OBJECTS = ("keda.sh/v1alpha1", "ScaledObject")
INSTALL_KEDA = "Install KEDA, and its OpenTelemetry scaler (otel-add-on)."
# The scaler's queries have no quoting, so a name with any other character would change the query.
METRIC_NAME = re.compile(r"[a-zA-Z_:][a-zA-Z0-9_:.]*")
_OPERATION = {"type": "str", "choices": ["last_one", "avg", "min", "max", "rate", "count"]}
_MOST_REPLICAS = 2**31 - 1
_LONGEST_NAME = 63 - len("keda-hpa-")  # KEDA names its HorizontalPodAutoscaler so, and makes that a label's value.


class Metric(NamedTuple):
    name: str
    target: str
    operation_over_time: str | None


@dataclass(frozen=True)
class Autoscaling:
    deployment: str
    min_replicas: int
    max_replicas: int
    metrics: Sequence[Metric]


def parse_autoscaling(given: Mapping[str, Any], deployment: str | None) -> Autoscaling:
    if deployment is None:
        raise InputError("autoscaling needs deployment, the name of the Deployment to scale.")
    if len(deployment) > _LONGEST_NAME:
        raise InputError(f"deployment: KEDA takes a name of at most {_LONGEST_NAME} characters.")
    least = _replicas(1 if given["min_replicas"] is None else given["min_replicas"], "min_replicas", 0)
    most = _replicas(given["max_replicas"], "max_replicas", max(least, 1))
    if not given["metrics"]:
        raise InputError("autoscaling.metrics needs at least one metric, with its name and target.")
    metrics = [_metric(each, f"autoscaling.metrics[{index}]") for index, each in enumerate(given["metrics"])]
    return Autoscaling(deployment, least, most, metrics)


def scaled_object(namespace: str, autoscaling: Autoscaling, scaler_endpoint: str) -> Manifest:
    deployment = autoscaling.deployment
    triggers = []
    for metric in autoscaling.metrics:
        metadata = {
            "scalerAddress": scaler_endpoint,
            "metricQuery": f'sum({metric.name}{{namespace="{namespace}", deployment="{deployment}"}})',
            "targetValue": metric.target,
        }
        if metric.operation_over_time:
            metadata["operationOverTime"] = metric.operation_over_time
        triggers.append({"type": "external", "metadata": metadata})
    return {
        "apiVersion": SCALED_OBJECTS[0],
        "kind": SCALED_OBJECTS[1],
        "metadata": {"name": deployment, "namespace": namespace},
        "spec": {
            "scaleTargetRef": {"name": deployment},
            "minReplicaCount": autoscaling.min_replicas,
            "maxReplicaCount": autoscaling.max_replicas,
            "triggers": triggers,
        },
    }


def scaled_deployment(live: Manifest) -> str | None:
    """Return the name of the Deployment that a ScaledObject scales, or None if it scales another kind."""
    reference = live.get("spec", {}).get("scaleTargetRef", {})
    return reference.get("name") if (reference.get("kind") or "Deployment") == "Deployment" else None


def _replicas(given: Any, key: str, least: int) -> int:
    count: int = checked({"type": "int", "required": True}, given, f"autoscaling.{key}")
    if not least <= count <= _MOST_REPLICAS:
        raise InputError(f"autoscaling.{key} must be from {least} to {_MOST_REPLICAS}.")
    return count


def _metric(given: Mapping[str, Any], field: str) -> Metric:
    name = checked({"type": "str", "required": True}, given["name"], f"{field}.name")
    if not METRIC_NAME.fullmatch(name):
        raise InputError(
            f"{field}.name: {shown(name)} is not a metric's name. "
            "Use letters, digits, '_', ':' and '.', with no labels and no function."
        )
    target = checked({"type": "float", "required": True}, given["target"], f"{field}.target")
    if isinstance(given["target"], bool) or not (math.isfinite(target) and target > 0):
        raise InputError(f"{field}.target must be a number above 0.")
    operation = checked(_OPERATION, given["operation_over_time"], f"{field}.operation_over_time")
    return Metric(name, str(int(target) if target.is_integer() else target), operation)
