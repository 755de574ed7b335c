"""Checks the last part of the way: the query, and the ScaledObject that asks it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..._base.data import Manifest, dig
from ..._engine import condition_of, one_line
from ..otel.autoscaling import INSTALL_KEDA, METRIC_NAME
from .case import Case, is_of_kserve_0_15
from .findings import Fault

AUTOSCALER_ANNOTATION = "serving.kserve.io/autoscalerClass"
# What a counter's or a histogram's series have after the name of their metric.
_SUFFIXES = ("", "_total", "_sum", "_count", "_bucket")
_PAIR = r"[^=,{}!~]+=[^=,{}~]*"
_SELECTION = re.compile(rf"(?P<name>{METRIC_NAME.pattern})(\{{{_PAIR}(,{_PAIR})*\}})?")
_AGGREGATION = re.compile(r"(?:sum|avg|min|max|count)\((.*)\)")
_LONGEST_QUOTE = 300


def component_faults(case: Case) -> Iterator[Fault]:
    """KServe makes a ScaledObject only in Standard mode and for the class keda, which have findings of their own."""
    if not (case.needs_keda and case.is_standard and case.annotations.get(AUTOSCALER_ANNOTATION) == "keda"):
        return
    component = case.component
    least, most = dig(component.spec, "minReplicas", default=1), component.spec.get("maxReplicas")
    if not most or (isinstance(most, int) and isinstance(least, int) and most <= least):
        yield never_scales(f"spec.{component.role}.maxReplicas", most or "unset", least)
    if (found := case.scaled_objects_in(component.namespace)) is not None:
        fix = "Mend the faults above, if any, and read the service's events and the log of KServe's controller."
        yield from scaled_object_faults(component.name, found.get(component.name), fix if case.has_keda() else "")


def never_scales(field: str, most: object, least: object) -> Fault:
    return Fault("never-scales", f"{field} is {most}, so it stays at {least}.", f"Set {field} to more than {least}.")


def scaled_object_faults(name: str, live: Manifest | None, how_to_make: str) -> Iterator[Fault]:
    """`how_to_make` is empty if the cluster lacks KEDA."""
    if live is None:
        cause = f"There is no ScaledObject {name}, so nothing reads the metrics."
        yield Fault("scaled-object-absent", cause, how_to_make or f"The cluster lacks that kind. {INSTALL_KEDA}")
        return
    ready = condition_of(live, "Ready") or {}
    if ready.get("status") != "True":
        why = one_line(ready.get("message") or ready.get("reason") or "KEDA has not reported on it", _LONGEST_QUOTE)
        yield Fault(
            "scaled-object-not-ready",
            f"The ScaledObject {name} is not Ready: {why.rstrip('.')}.",
            "See that KEDA and its OpenTelemetry scaler run, and read the log of KEDA's operator.",
        )


def component_query_faults(case: Case, names: Sequence[str]) -> Iterator[Fault]:
    for metric in (dig(each, "podmetric", "metric") for each in case.metrics if each.get("type") == "PodMetric"):
        if dig(metric, "backend") != "opentelemetry":
            continue
        query = dig(metric, "query", default="")
        if is_of_kserve_0_15(case.own_collector):
            yield from whole_query_faults(query, names)
        elif isinstance(query, str) and METRIC_NAME.fullmatch(query):
            yield from _export_faults(query, names, "metricNames")
        else:
            yield Fault(
                "query-invalid",
                f"The query is {_quoted(query)}. KServe adds sum() and labels to it, which needs a bare name.",
                "Make the query the bare name of a metric.",
            )


def whole_query_faults(query: Any, names: Sequence[str]) -> Iterator[Fault]:
    """Judge a query as the scaler gets it. With no `names`, every metric is exported."""
    text = str(query).strip()
    aggregated = _AGGREGATION.fullmatch(text)
    if not (selection := _SELECTION.fullmatch(aggregated[1] if aggregated else text)):
        yield Fault(
            "query-invalid",
            f"The query is {_quoted(query)}, which the scaler cannot read.",
            "Use at most one aggregation, of a metric's name with a list of key=value.",
        )
    elif names:
        yield from _export_faults(selection["name"], names, "the collector's metric names")


def _export_faults(metric: str, names: Sequence[str], where: str) -> Iterator[Fault]:
    names = [str(name) for name in names]
    if not any(metric == name + suffix or name == metric + suffix for name in names for suffix in _SUFFIXES):
        cause = f"The query is {metric}, but the collector exports only {', '.join(names)}."
        yield Fault("query-not-exported", cause, f"Add {metric} to {where}.")


def _quoted(query: Any) -> str:
    return one_line(repr(query), _LONGEST_QUOTE) if query else "missing"
