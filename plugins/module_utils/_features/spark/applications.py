"""How events on SparkApplications become the Spark operator's application metrics."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..._base.data import Manifest, dig, type_name
from ..._base.errors import InputError
from ..._cluster.discovery import Resource
from .rules import COMPLETED, FAILED, RUNNING, UNKNOWN, Event, Fault, Known, Naming, Origin, Remembered, Values

APPLICATIONS = Resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications", namespaced=True)
STEM = "spark_application_"
RESERVED_LABELS = ("le", "quantile")

NEW = "NEW"  # the empty state
SUBMITTED = "SUBMITTED"
SUBMISSION_FAILED = "SUBMISSION_FAILED"
OTHER = UNKNOWN  # The states that count nothing need not be told apart.
STATES = (NEW, SUBMITTED, SUBMISSION_FAILED, RUNNING, COMPLETED, FAILED, OTHER)


class Metric(NamedTuple):
    name: str
    description: str
    bounds: tuple[float, ...] = ()  # of its histogram, in seconds


# Both by the state on entering which they change. A ledger stores their values in this order.
COUNTERS = {
    NEW: Metric("count", "SparkApplications that were created"),
    SUBMITTED: Metric("submit_count", "Submissions of SparkApplications"),
    SUBMISSION_FAILED: Metric("failed_submission_count", "Submissions of SparkApplications that failed"),
    COMPLETED: Metric("success_count", "SparkApplications that completed"),
    FAILED: Metric("failure_count", "SparkApplications that failed"),
}
TIMINGS = {
    COMPLETED: Metric("success_execution_time_seconds", "Time from the last submission to success"),
    FAILED: Metric("failure_execution_time_seconds", "Time from the last submission to failure"),
    SUBMITTED: Metric(
        "submit_latency_seconds", "Time from creation to the first submission", (0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)
    ),
    RUNNING: Metric("start_latency_seconds", "Time from creation to the first start", tuple(range(30, 301, 30))),
}
GAUGE = Metric("running_count", "SparkApplications that are running")
_ATTEMPTS_FIELD = {SUBMITTED: "submissionAttempts", RUNNING: "executionAttempts"}


def application_event(naming: Naming, application: Manifest, deleted: bool = False) -> Event:
    """Reduce an application to what the metrics depend on. A bad time leaves out only that observation."""
    metadata = application["metadata"]
    state, milliseconds, fault = OTHER, None, None
    try:
        state = _state_of(application)
        if state in (COMPLETED, FAILED):
            milliseconds = _execution_time(application)
        elif state in _ATTEMPTS_FIELD:
            milliseconds = _latency(application, _ATTEMPTS_FIELD[state])
    except InputError as error:
        outcome = "It counts nothing." if state == OTHER else f"It is counted as {state}, but its time is not."
        fault = Fault(APPLICATIONS.blank(metadata["namespace"], metadata["name"]), f"{error} {outcome}")
    return Event(metadata["uid"], Known(state, naming.values_of(application)), deleted, milliseconds, fault)


def _state_of(application: Manifest) -> str:
    state = dig(application, "status", "applicationState", "state", default="")
    if not isinstance(state, str):
        raise InputError(f"status.applicationState.state must be text, not {type_name(state)}.")
    if not state:
        return NEW
    return state if state in STATES and state != NEW else OTHER


def _execution_time(application: Manifest) -> int | None:
    start, end = (
        _time(dig(application, "status", name), f"status.{name}")
        for name in ("lastSubmissionAttemptTime", "terminationTime")
    )
    if start is None or end is None:
        return None
    if end < start:
        raise InputError("status.terminationTime is before status.lastSubmissionAttemptTime.")
    return (end - start) // timedelta(milliseconds=1)


def _latency(application: Manifest, attempts_field: str) -> int | None:
    """In the event that changes the state, the entry of managedFields that has the state says when that was."""
    attempts = dig(application, "status", attempts_field, default=0)
    if attempts.__class__ is not int:
        raise InputError(f"status.{attempts_field} must be a whole number, not {type_name(attempts)}.")
    if attempts != 1:
        return None
    created = _time(application["metadata"].get("creationTimestamp"), "metadata.creationTimestamp")
    writes = [
        _time(entry.get("time"), "metadata.managedFields.time")
        for entry in dig(application, "metadata", "managedFields", default=[])
        if dig(entry, "fieldsV1", "f:status", "f:applicationState", "f:state") is not None
    ]
    entered = max(filter(None, writes), default=None)
    if created is None or entered is None or entered < created:  # The clocks of two API servers may differ.
        return None
    return (entered - created) // timedelta(milliseconds=1)


def _time(value: Any, where: str) -> datetime | None:
    if value is None:
        return None
    with suppress(ValueError):
        if isinstance(value, str) and (moment := datetime.fromisoformat(value.upper())).tzinfo:
            return None if moment.year == 1 else moment  # the zero time of Go, which means "not set"
    raise InputError(f"{where} is not a date and time with an offset.")


@dataclass
class Timing:
    count: int = 0
    milliseconds: int = 0
    buckets: list[int] = field(default_factory=list)  # not cumulative, and only up to the last that is not empty

    def observe(self, milliseconds: int, bounds: Sequence[float]) -> None:
        self.count += 1
        self.milliseconds += milliseconds
        bucket = bisect_left(bounds, milliseconds / 1000)
        if bucket < len(bounds):
            self.buckets += [0] * (bucket + 1 - len(self.buckets))
            self.buckets[bucket] += 1


@dataclass
class Counts:
    entered: dict[str, int] = field(default_factory=lambda: dict.fromkeys(COUNTERS, 0))
    timings: dict[str, Timing] = field(default_factory=lambda: {state: Timing() for state in TIMINGS})


@dataclass
class ApplicationSeries:
    """Every series that was ever touched. The gauge's values follow from the remembered applications."""

    counts: dict[Values, Counts] = field(default_factory=dict)

    def apply(self, applications: Remembered, event: Event, origin: Origin = Origin.WATCH) -> None:
        """Count the event and update `applications`. What the first list finds happened before counting began."""
        before = applications.pop(event.uid, None)
        state, values = event.known
        if not event.deleted:
            applications[event.uid] = event.known
        if values not in self.counts:
            self.counts[values] = Counts()
        if origin is Origin.FIRST_LIST or (before and before.state == state):
            return
        counts = self.counts[values]
        if before is None:
            counts.entered[NEW] += 1
        if state in COUNTERS and state != NEW:
            counts.entered[state] += 1
        # A list shows a later write than the one that changed the state, so it has no latency.
        is_timed = origin is Origin.WATCH or state not in _ATTEMPTS_FIELD
        if is_timed and event.milliseconds is not None:
            counts.timings[state].observe(event.milliseconds, TIMINGS[state].bounds)

    def rows(self, applications: Iterable[Known]) -> list[Values]:
        return sorted({*(application.values for application in applications), *self.counts})

    def samples(self, naming: Naming, applications: Sequence[Known]) -> list[dict[str, Any]]:
        """Return every metric of every series, from 0."""
        running = Counter(application.values for application in applications if application.state == RUNNING)
        samples = []
        for values, counts in sorted(self.counts.items()):
            labels = dict(zip(naming.names, values))
            for name, more_labels, value in [(GAUGE.name, {}, running[values]), *_values_of(counts)]:
                samples.append(
                    {"name": naming.prefix + STEM + name, "labels": {**labels, **more_labels}, "value": value}
                )
        return samples


def _values_of(counts: Counts) -> Iterator[tuple[str, dict[str, str], float]]:
    for state, metric in COUNTERS.items():
        yield metric.name, {}, counts.entered[state]
    for state, metric in TIMINGS.items():
        timing = counts.timings[state]
        yield f"{metric.name}_sum", {}, timing.milliseconds / 1000
        yield f"{metric.name}_count", {}, timing.count
        if not metric.bounds:
            continue
        histogram = f"{metric.name}_histogram"
        for number, bound in enumerate(metric.bounds, 1):
            yield f"{histogram}_bucket", {"le": f"{bound:g}"}, sum(timing.buckets[:number])
        yield f"{histogram}_bucket", {"le": "+Inf"}, timing.count
        yield f"{histogram}_sum", {}, timing.milliseconds / 1000
        yield f"{histogram}_count", {}, timing.count
