"""Everything that the doctor has read about one component. The checks read nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from ..._base.data import Manifest, dig
from ..kserve.components import STANDARD, Component
from ..otel.rules import CollectorConfig
from ..pod_metrics.rules import MetricsConfig


@dataclass(frozen=True)
class Case:
    """A field is None if it could not be read. A check that needs that field reports nothing."""

    component: Component
    mode: str | None
    annotations: Mapping[str, str]
    runtime: Manifest | None
    pods: Sequence[Manifest]
    namespace_annotations: Mapping[str, str] | None
    collectors_in: Callable[[str], Mapping[str, Manifest] | None]
    planned_collectors: Set[str]  # The collectors in its namespace that a reconcile run would keep.
    has_collector_crd: bool
    collector_config: CollectorConfig | None
    metrics_config: MetricsConfig | None

    @property
    def metrics(self) -> list[Manifest]:
        return metrics_of(self.component)

    @property
    def uses_collector(self) -> bool:
        return uses_collector(self.component)

    @property
    def is_standard(self) -> bool | None:
        return None if self.mode is None else self.mode == STANDARD


def metrics_of(component: Component) -> list[Manifest]:
    metrics = dig(component.spec, "autoScaling", "metrics")
    return [metric for metric in metrics if isinstance(metric, dict)] if isinstance(metrics, list) else []


def uses_collector(component: Component) -> bool:
    """Whether the component has a PodMetric, even a malformed one, and so is meant to have a collector."""
    return any(metric.get("type") == "PodMetric" for metric in metrics_of(component))


def containers_of(pod: Manifest) -> list[Manifest]:
    return [*dig(pod, "spec", "containers", default=[]), *dig(pod, "spec", "initContainers", default=[])]
