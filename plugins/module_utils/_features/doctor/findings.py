"""The doctor's output: faults, the findings that tie them to objects, and the readable report."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ..._base.data import Manifest, describe

ERROR = "error"
WARNING = "warning"
INFO = "info"
# The codes are public: add to them, rename none.
SEVERITIES = {
    "config-invalid": ERROR,
    "config-incomplete": ERROR,
    "unreadable": WARNING,
    "namespace-missing": WARNING,
    "stopped": INFO,
    "not-examined": INFO,
    "metric-invalid": ERROR,
    "query-invalid": ERROR,
    "never-scales": ERROR,
    "scaled-object-absent": ERROR,
    "scaled-object-not-ready": ERROR,
    "deployment-absent": ERROR,
    "image-lacks-processor": ERROR,
    "sidecar-crashes": ERROR,
    "mode-not-standard": ERROR,
    "autoscaler-not-keda": ERROR,
    "query-not-exported": WARNING,
    "inject-missing": ERROR,
    "inject-disabled": ERROR,
    "inject-no-collector": ERROR,
    "inject-ambiguous": ERROR,
    "inject-other-collector": WARNING,
    "collector-absent": ERROR,
    "collector-differs": WARNING,
    "pod-no-sidecar": ERROR,
    "pod-stale-sidecar": WARNING,
    "path-ignored": WARNING,
    "port-invalid": ERROR,
    "port-not-exposed": WARNING,
    "port-overwritten": ERROR,
    "path-overwritten": WARNING,
    "switch-means-off": ERROR,
    "no-queue-proxy": WARNING,
    "pod-not-injected": ERROR,
    "variable-repeated": WARNING,
}
_WIDTH = 100
_PODS_SHOWN = 5


class Fault(NamedTuple):
    code: str
    cause: str
    fix: str


def shown_by(
    pods: Iterable[Manifest | None], check: Callable[[Any], Iterable[Fault]]
) -> Iterator[tuple[Fault, list[str]]]:
    """Yield each fault that the check finds once, with the names of the pods that show it."""
    names: dict[Fault, list[str]] = {}
    for pod in pods:
        for fault in check(pod):
            names.setdefault(fault, []).extend([pod["metadata"]["name"]] if pod else [])
    yield from names.items()


def finding(fault: Fault, subject: Manifest, component: str | None = None, pods: Sequence[str] = ()) -> Manifest:
    return {
        "code": fault.code,
        "severity": SEVERITIES[fault.code],
        "object": describe(subject),
        "kind": subject["kind"],
        "namespace": subject["metadata"].get("namespace"),
        "name": subject["metadata"]["name"],
        "component": component,
        "pods": sorted(pods),
        "cause": fault.cause,
        "fix": fault.fix,
    }


def report_lines(findings: Sequence[Manifest], services: int, workloads: int) -> list[str]:
    """Format the findings in the order given, which follows the metrics from the model server to their consumer."""
    lines = []
    for (subject, component), group in groupby(findings, lambda each: (each["object"], each["component"])):
        lines.append(f"{subject}, {component}" if component else subject)
        for each in group:
            lines.append(f"  {each['severity'].upper()} {each['code']}")
            more = len(each["pods"]) - _PODS_SHOWN
            pods = ", ".join(each["pods"][:_PODS_SHOWN]) + (f" and {more} more" if more > 0 else "")
            for label, text in (("Cause:", each["cause"]), ("Pods: ", pods), ("Fix:  ", each["fix"])):
                lines += textwrap.wrap(
                    text,
                    _WIDTH,
                    initial_indent=f"    {label} ",
                    subsequent_indent=" " * 11,
                    break_on_hyphens=False,
                    break_long_words=False,
                )
    counts = Counter(each["severity"] for each in findings)
    found = f"Errors: {counts[ERROR]}. Warnings: {counts[WARNING]}." if findings else "No fault found."
    of_workloads = f"Workloads examined: {workloads}. " if workloads else ""
    return [*lines, f"InferenceServices examined: {services}. {of_workloads}{found}"]
