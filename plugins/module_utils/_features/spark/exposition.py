"""A saved ledger in Prometheus's text format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..._base.errors import MissingLibrary
from .ledger import MAX_BYTES, Ledger
from .rules import FAILURE_METRIC, RUNNING_METRIC, SUCCESS_METRIC

try:
    import prometheus_client
    from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
except ImportError:
    prometheus_client = None  # type: ignore[assignment]

_FAMILIES = {
    FAILURE_METRIC: ("unknown", "Total number of failed Spark executors"),
    RUNNING_METRIC: ("gauge", "Total number of running Spark executors"),
    SUCCESS_METRIC: ("unknown", "Total number of successful Spark executors"),
}


def require_client() -> None:
    if prometheus_client is None:
        raise MissingLibrary("prometheus-client")


@dataclass(frozen=True)
class Snapshot:
    """A ledger's counts at one moment. It also implements prometheus_client's collector interface."""

    ledger: str
    prefix: str
    samples: list[dict[str, Any]]
    gaps: int
    usage: float

    @classmethod
    def of(cls, title: str, ledger: Ledger, text: str) -> Snapshot:
        usage = round(len(text) / MAX_BYTES, 2)
        return cls(title, ledger.settings.naming.prefix, ledger.samples(), ledger.gaps, usage)

    def exposition(self) -> bytes:
        # prometheus_client appends _total to a counter's name, which the Spark operator's names lack. So the counters
        # are rendered as untyped, and their TYPE lines are corrected afterwards.
        text = prometheus_client.generate_latest(self)  # type: ignore[arg-type]
        for metric in (FAILURE_METRIC, SUCCESS_METRIC):
            header = f"\n# TYPE {self.prefix}{metric} ".encode()
            text = text.replace(header + b"untyped\n", header + b"counter\n")
        return text

    def collect(self) -> Iterator[Metric]:
        for metric, (kind, description) in _FAMILIES.items():
            family = Metric(self.prefix + metric, description, kind)
            for sample in self.samples:
                if sample["name"] == family.name:
                    family.add_sample(family.name, sample["labels"], sample["value"])
            if family.samples:
                yield family
        gaps = CounterMetricFamily(
            "steadystate_spark_gaps",
            "Times that pod events were lost; above 0, counts are lower bounds",
            labels=["ledger"],
        )
        gaps.add_metric([self.ledger], self.gaps)
        yield gaps
        usage = GaugeMetricFamily(
            "steadystate_spark_ledger_usage_ratio", "How full the ledger is; counting stops at 1", labels=["ledger"]
        )
        usage.add_metric([self.ledger], self.usage)
        yield usage
