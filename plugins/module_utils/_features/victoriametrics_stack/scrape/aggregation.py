"""What vmagent and vmsingle demand of one rule of stream aggregation."""

from __future__ import annotations

import re

from ...._base.data import Manifest
from ..core.own_text import text_of
from ..core.scope import Scope
from ..languages.durations_and_sizes import go_duration_fault, go_seconds

_OUTPUTS = (
    *("avg", "count_samples", "count_series", "histogram_bucket", "increase", "increase_prometheus", "last", "max"),
    *("min", "rate_avg", "rate_sum", "stddev", "stdvar", "sum_samples", "sum_samples_total", "total"),
    *("total_prometheus", "unique_samples"),
)
_QUANTILES = re.compile(r"quantiles\((.*)\)", re.DOTALL)
_FRACTION = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DURATIONS = ("interval", "dedup_interval", "staleness_interval", "ignore_first_sample_interval")


def check_aggregation(source: Manifest, rule: Manifest, scope: Scope) -> None:
    if not scope.checks_languages:
        return
    _check_intervals(source, rule, scope)
    outputs = [text_of(output) for output in rule.get("outputs") or ()]
    _check_outputs(outputs, scope)
    if rule.get("by") and rule.get("without"):
        scope.refuse("cannot be given together with by.", "without")
    gives_several = len(outputs) > 1 or any(output == "histogram_bucket" or "," in output for output in outputs)
    if rule.get("keep_metric_names") and gives_several:
        scope.refuse("needs a single output that gives a single series.", "keep_metric_names")


def deduplication_fault(interval: float, deduplication: float) -> str | None:
    if deduplication > 0 and round(interval * 1e9) % max(round(deduplication * 1e9), 1):
        return "must divide the interval of the aggregation evenly."
    return None


def _check_intervals(source: Manifest, rule: Manifest, scope: Scope) -> None:
    lengths = {}
    for key in _DURATIONS:
        text = text_of(rule.get(key))
        if (text or key == "interval") and "%{" not in text:
            if (length := go_seconds(text)) is None:
                scope.refuse(go_duration_fault(text) or "", key if key in source or not text else _camel(key))
            else:
                lengths[key] = length
    if (interval := lengths.get("interval")) is None:
        return
    if interval < 1:
        scope.refuse("must be 1s or more.", "interval")
    elif fault := deduplication_fault(interval, lengths.get("dedup_interval", 0)):
        scope.refuse(fault, "dedup_interval")
    if lengths.get("staleness_interval", interval) < interval:
        scope.refuse("must not be shorter than interval.", "staleness_interval")


def _camel(key: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), key)


def _check_outputs(outputs: list[str], scope: Scope) -> None:
    if not outputs:
        scope.refuse("must not be empty.", "outputs")
    seen = set()
    for index, output in enumerate(outputs):
        quantiles = _QUANTILES.fullmatch(output)
        name = "quantiles" if quantiles else output
        if name in seen:
            scope.refuse("is the function of an earlier output too.", "outputs", index)
        elif "%{" in output:
            continue
        elif quantiles:
            if not all(_FRACTION.fullmatch(each.strip()) and 0 <= float(each) <= 1 for each in quantiles[1].split(",")):
                scope.refuse("must list numbers from 0 to 1.", "outputs", index)
        elif output == "sum_samples_total":
            scope.needs(output, "outputs", index)
        elif output not in _OUTPUTS:
            report = scope.warn if scope.version.is_beyond_tables else scope.refuse
            report(f"is none of quantiles(...), {', '.join(_OUTPUTS)}.", "outputs", index)
        seen.add(name)
