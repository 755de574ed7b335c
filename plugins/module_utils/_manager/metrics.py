"""A reconcile run as Prometheus gauges."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from .._base.errors import MissingLibrary
from .._base.textfile import write_textfile
from .._engine import ACTIONS
from .outcomes import Run

_PREFIX = "steadystate_reconcile_"
_LONGEST_NAME = 120  # of a cluster inside a file name, which may have 255 bytes


class Gauge(NamedTuple):
    name: str
    help: str
    samples: list[tuple[dict[str, str], float]]


def write_metrics(run: Run, path: str, cluster: str = "") -> None:
    """In a fleet each cluster has a file of its own, so that a run on some clusters leaves the others' metrics."""
    try:
        # Not at the top: it costs every run a tenth of a second.
        from prometheus_client import CollectorRegistry, generate_latest
        from prometheus_client import Gauge as Family
    except ImportError:
        raise MissingLibrary("prometheus-client") from None
    registry = CollectorRegistry()
    common = {"cluster": cluster} if cluster else {}
    for gauge in gauges(run):
        if samples := [({**common, **labels}, value) for labels, value in gauge.samples]:
            family = Family(gauge.name, gauge.help, list(samples[0][0]), registry=registry)
            for labels, value in samples:
                (family.labels(**labels) if labels else family).set(value)
    write_textfile(path_for_cluster(path, cluster) if cluster else path, generate_latest(registry))


def path_for_cluster(path: str, cluster: str) -> str:
    """A host's name may hold slashes, as an EKS cluster's does, so it is percent-encoded."""
    name = quote(cluster, safe="")
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    stem, extension = os.path.splitext(path)
    return f"{stem}.{name}{extension}"


def gauges(run: Run) -> Iterator[Gauge]:
    controllers = run.summary()["controllers"].items()
    versions = {"version": run.version, "server_version": run.server_version}
    yield Gauge(f"{_PREFIX}info", "Versions of the collection and of the server", [(versions, 1)])
    yield Gauge(f"{_PREFIX}start_time_seconds", "When the last run started, in Unix time", [({}, run.started)])
    yield Gauge(f"{_PREFIX}duration_seconds", "How long the last run took", [({}, run.seconds)])
    yield Gauge(f"{_PREFIX}success", "Whether the last run succeeded", [({}, int(run.succeeded))])
    yield Gauge(
        f"{_PREFIX}controller_success",
        "Whether the controller succeeded, or was skipped, in the last run",
        [({"controller": name}, int(entry["status"] not in ("failed", "not_run"))) for name, entry in controllers],
    )
    yield Gauge(
        f"{_PREFIX}controller_duration_seconds",
        "How long the controller took in the last run",
        [({"controller": name}, entry["seconds"]) for name, entry in controllers],
    )
    yield Gauge(
        f"{_PREFIX}objects",
        "Objects by outcome in the last run",
        [({"controller": name, "action": action}, entry[action]) for name, entry in controllers for action in ACTIONS],
    )
    yield Gauge(
        f"{_PREFIX}requests",
        "API requests by type in the last run",
        [
            ({"controller": name, "type": kind}, count)
            for name, entry in controllers
            for kind, count in entry["api"].items()
        ],
    )
