"""Everything that the doctor has read about one component. The checks read nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from ..._base.data import Manifest, dig, labels_of
from ..kserve.components import STANDARD, Component
from ..otel.policies import SOURCE_LABEL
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
    scaled_objects_in: Callable[[str], Mapping[str, Manifest] | None]
    has_keda: Callable[[], bool]

    @property
    def metrics(self) -> list[Manifest]:
        return metrics_of(self.component)

    @property
    def uses_collector(self) -> bool:
        return uses_collector(self.component)

    @property
    def needs_keda(self) -> bool:
        """External metrics, such as Prometheus's, need no collector, but they too are read by KEDA alone."""
        return any(metric.get("type") in ("PodMetric", "External") for metric in self.metrics)

    @property
    def own_collector(self) -> Manifest | None:
        return (self.collectors_in(self.component.namespace) or {}).get(self.component.name)

    @property
    def is_standard(self) -> bool | None:
        return None if self.mode is None else self.mode == STANDARD


def is_of_kserve_0_15(collector: Manifest | None) -> bool:
    """That release has one processor, and passes a query on to the scaler as it is."""
    processors = dig(collector, "spec", "config", "processors")
    is_ours = SOURCE_LABEL in labels_of(collector or {})
    return isinstance(processors, dict) and list(processors) == ["filter/ottl"] and not is_ours


def metrics_of(component: Component) -> list[Manifest]:
    metrics = dig(component.spec, "autoScaling", "metrics")
    return [metric for metric in metrics if isinstance(metric, dict)] if isinstance(metrics, list) else []


def uses_collector(component: Component) -> bool:
    """Whether the component has a PodMetric, even a malformed one, and so is meant to have a collector."""
    return any(metric.get("type") == "PodMetric" for metric in metrics_of(component))
