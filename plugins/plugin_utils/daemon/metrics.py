"""The daemon's own metrics. They are in prometheus_client's default registry, beside those of the process."""

from __future__ import annotations

import re
import time
from collections import Counter as Tally
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...module_utils._cluster.transport import Request
from ...module_utils._engine import ACTIONS
from ...module_utils._features.victoriametrics_stack.stack import SELECTED_KINDS

STACK = "victoriametrics_stack"
_PARENT_STATES = ("operational", "expanding", "failed", "paused")
_series: dict[Any, set[tuple[str, ...]]] = {}  # the labels of the stack's series, by gauge

with suppress(ImportError):  # ansible-test imports each file without dependencies. `__main__` reports them.
    from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

    disable_created_metrics()  # type: ignore[no-untyped-call]

    VERSION = Gauge("steadystate_daemon_version_info", "The collection's version", ["version", "short_version"])
    START_TIME = Gauge("steadystate_daemon_start_time_seconds", "When the daemon started, in Unix time")
    UPTIME = Gauge("steadystate_daemon_uptime_seconds", "How long the daemon has run")
    LEADER = Gauge(
        "steadystate_daemon_leader", "Whether this replica may write and count; always 1 without leader election"
    )
    OBJECTS = Gauge("steadystate_daemon_objects", "Objects that a controller holds in memory", ["controller"])
    ERRORS = Counter("steadystate_daemon_errors", "Errors, by where they arose and why", ["controller", "reason"])
    LOG_MESSAGES = Counter("steadystate_daemon_log_messages", "Lines logged", ["level"])
    CONFIG_MALFORMED = Gauge(
        "steadystate_daemon_kserve_config_malformed", "Whether KServe's ConfigMap is malformed at present"
    )
    SETTINGS_REFUSED = Gauge(
        "steadystate_daemon_settings_refused", "Whether the settings file is unusable, and the last good one in use"
    )
    SETTINGS_RELOADS = Counter("steadystate_daemon_settings_reloads", "Changes of the settings file that were taken up")
    POLLED_LISTS = Gauge(
        "steadystate_controller_polled_lists", "Lists of a controller that find no room for a watch", ["controller"]
    )
    ADMISSIONS = Counter("steadystate_admission_requests", "Admission requests, by how they were answered", ["result"])
    ADMISSION_SECONDS = Histogram(
        "steadystate_admission_duration_seconds",
        "Time to read and answer an admission request",
        buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10),
    )
    RUNS = Counter("steadystate_controller_runs", "Runs of a controller, by how they ended", ["controller", "result"])
    RUN_SECONDS = Histogram(
        "steadystate_controller_run_duration_seconds",
        "Time that a controller's run takes",
        ["controller"],
        buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120),
    )
    RUN_OBJECTS = Gauge(
        "steadystate_controller_objects", "What a controller's last run did with its objects", ["controller", "action"]
    )
    LAST_SUCCESS = Gauge(
        "steadystate_controller_last_success_time_seconds",
        "When a controller last ran with no failure, in Unix time",
        ["controller"],
    )
    PARENT_STATUS = Gauge(
        "steadystate_victoriametrics_parent_status",
        "Whether a parent has this status",
        ["kind", "namespace", "name", "status"],
    )
    BROKEN_OBJECTS = Gauge(
        "steadystate_victoriametrics_broken_objects",
        "Selected objects that a parent leaves out for a fault of theirs",
        ["kind", "namespace"],
    )
    REQUEST_SECONDS = Histogram(
        "rest_client_request_duration_seconds", "Time until the API server starts to answer", ["method", "resource"]
    )


def record_start(version: str) -> None:
    short = re.search(r"\d+\.\d+\.\d+", version)
    VERSION.labels(version, f"v{short[0]}" if short else "").set(1)
    START_TIME.set_to_current_time()
    started = time.monotonic()
    UPTIME.set_function(lambda: time.monotonic() - started)


def record_request(request: Request, seconds: float) -> None:
    REQUEST_SECONDS.labels(request.method, request.resource).observe(seconds)


def declare_controller(name: str) -> None:
    for result in ("success", "failure", "skipped"):
        RUNS.labels(name, result)
    LAST_SUCCESS.labels(name)


def record_run(name: str, result: str, seconds: float, summary: Mapping[str, int]) -> None:
    RUN_SECONDS.labels(name).observe(seconds)
    for action, count in summary.items():
        RUN_OBJECTS.labels(name, action).set(count)
    if result != "failure":
        LAST_SUCCESS.labels(name).set_to_current_time()
    RUNS.labels(name, result).inc()


def record_stack(parents: Sequence[Mapping[str, str]], problems: Sequence[Mapping[str, str]]) -> None:
    states = {
        (row["kind"], row["namespace"], row["name"], state): int(row["status"] == state)
        for row in parents
        for state in _PARENT_STATES
    }
    broken = {(row["kind"], row["namespace"], row["name"]) for row in problems if row["kind"] in SELECTED_KINDS}
    _replace_series(PARENT_STATUS, states)
    _replace_series(BROKEN_OBJECTS, dict(Tally((kind, namespace) for kind, namespace, name in broken)))


def _replace_series(gauge: Gauge, values: Mapping[Any, int]) -> None:
    """Clearing the gauge first would let a scrape find it empty."""
    for labels, value in values.items():
        gauge.labels(*labels).set(value)
    for labels in _series.get(gauge, set()) - values.keys():
        gauge.remove(*labels)
    _series[gauge] = set(values)


def forget_controller(name: str) -> None:
    """Only the leader has objects, so that a sum over replicas is right."""
    for action in ACTIONS:
        RUN_OBJECTS.labels(name, action).set(0)
    if name == STACK:
        record_stack((), ())
