"""A saved ledger in Prometheus's text format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._base.errors import MissingLibrary
from .applications import COUNTERS, GAUGE, STEM, TIMINGS
from .ledger import MAX_BYTES, Ledger
from .rules import FAILURE_METRIC, RUNNING_METRIC, SUCCESS_METRIC

try:
    import prometheus_client
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
except ImportError:
    prometheus_client = None  # type: ignore[assignment]


def _families() -> Iterator[tuple[str, str, str]]:
    """Yield the name, the type and the help of each of the operator's metrics."""
    yield FAILURE_METRIC, "counter", "Total number of failed Spark executors"
    yield RUNNING_METRIC, "gauge", "Total number of running Spark executors"
    yield SUCCESS_METRIC, "counter", "Total number of successful Spark executors"
    yield STEM + GAUGE.name, "gauge", GAUGE.description
    for metric in COUNTERS.values():
        yield STEM + metric.name, "counter", metric.description
    for metric in TIMINGS.values():
        yield STEM + metric.name, "summary", metric.description
        if metric.bounds:
            yield f"{STEM}{metric.name}_histogram", "histogram", metric.description


_SUFFIXES = {"summary": ("_sum", "_count"), "histogram": ("_bucket", "_sum", "_count")}


def require_client() -> None:
    if prometheus_client is None:
        raise MissingLibrary("prometheus-client")


@dataclass(frozen=True)
class Snapshot:
    """A ledger's counts at one moment. It also implements prometheus_client's collector interface."""

    ledger: str
    prefix: str
    samples: list[dict[str, Any]]  # of the executors, with only the counters that are above 0
    from_zero: list[dict[str, Any]]  # the same, as they are published
    application_samples: list[dict[str, Any]]
    gaps: int
    usage: float

    @classmethod
    def of(cls, title: str, ledger: Ledger, text: str) -> Snapshot:
        usage = round(len(text) / MAX_BYTES, 2)
        samples = (ledger.samples(), ledger.samples(from_zero=True), ledger.application_samples())
        return cls(title, ledger.settings.naming.prefix, *samples, ledger.gaps, usage)

    def exposition(self) -> bytes:
        # prometheus_client appends _total to a counter's name, which the Spark operator's names lack. So the counters
        # are rendered as untyped, and their TYPE lines are corrected afterwards.
        text = prometheus_client.generate_latest(self)  # type: ignore[arg-type]
        for metric, kind, description in _families():
            if kind == "counter":
                header = f"\n# TYPE {self.prefix}{metric} ".encode()
                text = text.replace(header + b"untyped\n", header + b"counter\n")
        return text

    def collect(self) -> Iterator[Metric]:
        published = [*self.from_zero, *self.application_samples]
        for metric, kind, description in _families():
            family = Metric(self.prefix + metric, description, "unknown" if kind == "counter" else kind)
            names = {family.name + suffix for suffix in _SUFFIXES.get(kind, ("",))}
            for sample in published:
                if sample["name"] in names:
                    family.add_sample(sample["name"], sample["labels"], sample["value"])
            if family.samples:
                yield family
        gaps = CounterMetricFamily(
            "steadystate_spark_gaps",
            "Times that events were lost; above 0, counts are lower bounds",
            labels=["ledger"],
        )
        gaps.add_metric([self.ledger], self.gaps)
        yield gaps
        usage = GaugeMetricFamily(
            "steadystate_spark_ledger_usage_ratio", "How full the ledger is; counting stops at 1", labels=["ledger"]
        )
        usage.add_metric([self.ledger], self.usage)
        yield usage
