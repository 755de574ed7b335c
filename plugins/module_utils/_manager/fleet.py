"""The runs on several clusters as one outcome."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any

from .._base.data import some_of
from .._base.errors import InputError
from .._base.quick_dataclass import dataclass
from .._base.table import table
from .._engine import ACTIONS
from .outcomes import HEADINGS, row_of

_STATUSES = ("ok", "changed", "skipped", "not_run", "failed")


@dataclass(frozen=True)
class ClusterRun:
    """What the role reconcile has left in one host's variables."""

    name: str
    run: Mapping[str, Any] = field(default_factory=dict)  # its reconcile_result
    results: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by controller
    error: str = ""  # what stopped the run, apart from a controller's failure
    standby_for: str = ""
    namespaces: Sequence[str] = ()
    missing_namespaces: Sequence[str] = ()
    notes: Sequence[str] = ()
    connection: str = ""  # equal for hosts whose variables choose the same cluster
    why_stopped: str = ""  # An earlier batch has kept it from starting.

    @property
    def failures(self) -> list[str]:
        if self.why_stopped:
            return []
        failed = [f"{name}: {result.get('msg', '')}" for name, result in self.results.items() if result.get("failed")]
        known = [*failed, self.error] if self.error else failed
        return known or ([] if self.run.get("success") else ["The run did not finish."])

    @property
    def status(self) -> str:
        if self.failures:
            return "failed"
        if self.why_stopped:
            return "not_run"
        if self.standby_for:
            return "skipped"
        return "changed" if self.run["changed"] else "ok"


def stop_reason(failed: Sequence[str], batch: Sequence[str], given: Any) -> str:
    """As with Ansible's keyword, the percentage must be passed, and not only reached."""
    text = str(given).removesuffix("%")
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?", text) or float(text) > 100:
        raise InputError("reconcile_max_fail_percentage must be a number from 0 to 100.")
    if len(failed) * 100 <= float(text) * len(batch):
        return ""
    return (
        f"Stopped, because {len(failed)} of {len(batch)} in an earlier batch failed ({some_of(failed)}), and "
        f"reconcile_max_fail_percentage is {text}."
    )


def summary(clusters: Sequence[ClusterRun]) -> dict[str, Any]:
    runs = [cluster.run for cluster in clusters if cluster.run]
    return {
        "success": not any(cluster.failures for cluster in clusters),
        "changed": any(run["changed"] for run in runs),
        "totals": {action: sum(run["totals"][action] for run in runs) for action in ACTIONS},
        "clusters": {cluster.name: _entry(cluster) for cluster in clusters},
    }


def lines(clusters: Sequence[ClusterRun]) -> list[str]:
    """The closing table."""
    rows = [(cluster.name, *row) for cluster in clusters for row in _rows(cluster)]
    notes = [f"{cluster.name}: {note}" for cluster in clusters for note in _notes(cluster)]
    notes += dict.fromkeys(cluster.why_stopped for cluster in clusters if cluster.why_stopped)
    counts = Counter(cluster.status for cluster in clusters)
    footer = "Clusters: " + ", ".join(f"{counts[status]} {status}" for status in _STATUSES if counts[status])
    return [*table([("cluster", *HEADINGS), *rows]), *notes, footer]


def shared_cluster_warnings(clusters: Sequence[ClusterRun]) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for cluster in clusters:
        if cluster.connection:
            names.setdefault(cluster.connection, []).append(cluster.name)
    for sharing in names.values():
        if len(sharing) > 1:
            yield (
                f"These hosts have the same reconcile_kubeconfig and reconcile_context, and so are one cluster: "
                f"{', '.join(sharing)}. If they should differ, set the variables for each host, and not with -e."
            )


def _entry(cluster: ClusterRun) -> dict[str, Any]:
    if cluster.why_stopped:
        return {"success": False, "skipped": True, "changed": False, "msg": cluster.why_stopped}
    if not cluster.failures:
        return dict(cluster.run)
    return {**cluster.run, "success": False, "msg": "\n".join(cluster.failures)[:1000]}


def _rows(cluster: ClusterRun) -> list[tuple[object, ...]]:
    controllers = cluster.run.get("controllers", {})
    if all(entry["status"] == "not_run" for entry in controllers.values()):
        return [("-", cluster.status, *("-" for heading in HEADINGS[2:]))]
    return [row_of(name, entry) for name, entry in controllers.items()]


def _notes(cluster: ClusterRun) -> Iterator[str]:
    if cluster.standby_for:
        yield f"Skipped: another run, {cluster.standby_for}, holds the lease."
    for name, entry in cluster.run.get("controllers", {}).items():
        if entry["status"] == "skipped":
            yield f"{name} was skipped. {entry['msg']}"
    if cluster.error:
        yield " ".join(cluster.error.split())
