"""What a reconcile run did, for people and for programs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.errors import InputError
from .._base.quick_dataclass import dataclass
from .._base.table import table
from .._cluster.errors import KindNotServed
from .._engine import ACTIONS

_COLUMNS = ("created", "updated", "deleted", "unchanged", "skipped", "failed")
HEADINGS = ("controller", "status", *_COLUMNS, "seconds")


@dataclass(frozen=True)
class Run:
    """`results` maps each controller to its task's result, which is empty if the run did not come to it."""

    results: Mapping[str, Mapping[str, Any]]
    started: float
    seconds: float
    version: str
    server_version: str
    standby_for: str = ""  # who had the lease, if this run did not get it

    @property
    def failures(self) -> dict[str, str]:
        return {name: str(result.get("msg", "")) for name, result in self.results.items() if result.get("failed")}

    @property
    def succeeded(self) -> bool:
        is_finished = bool(self.server_version) and all(self.results.values())
        return bool(self.standby_for) or (is_finished and not self.failures)

    def summary(self) -> dict[str, Any]:
        controllers = {name: _controller(result) for name, result in self.results.items()}
        return {
            "success": self.succeeded,
            "skipped": bool(self.standby_for),
            "changed": any(result.get("changed", False) for result in self.results.values()),
            "seconds": round(self.seconds, 2),
            "version": self.version,
            "server_version": self.server_version,
            "totals": {action: sum(entry[action] for entry in controllers.values()) for action in ACTIONS},
            "controllers": controllers,
        }

    def lines(self) -> list[str]:
        """The closing table."""
        if self.standby_for:
            return [f"Skipped: another run, {self.standby_for}, holds the lease."]
        controllers = self.summary()["controllers"]
        rows = [row_of(name, entry) for name, entry in controllers.items()]
        notes = [
            f"{name} was skipped. {entry['msg']}" for name, entry in controllers.items() if entry["status"] == "skipped"
        ]
        footer = (
            f"Kubernetes {self.server_version or 'not reached'}, steadystate.k8s {self.version}, {self.seconds:.1f} s"
        )
        return [*table([HEADINGS, *rows]), *notes, footer]


def row_of(controller: str, entry: Mapping[str, Any]) -> tuple[object, ...]:
    """Return the cells under HEADINGS. A recreated object counts as updated."""
    counts = (entry[column] + (entry["recreated"] if column == "updated" else 0) for column in _COLUMNS)
    return (controller, entry["status"], *counts, f"{entry['seconds']:.2f}")


def check_results(results: Mapping[str, Any]) -> None:
    if strays := [name for name, result in results.items() if not isinstance(result, dict)]:
        raise InputError(f"results.{strays[0]} must be a task's registered result.")


def was_skipped(result: Mapping[str, Any]) -> bool:
    """Whether the task did nothing, because of a `when` or because the cluster lacks its CRDs.

    From 2.23, ansible-core deprecates a module's own `skipped`, so a missing CRD is known by the reason too.
    """
    has_objects = any(result.get("summary", {}).values())
    lacks_crd = result.get("reason") == KindNotServed.reason and not result.get("failed") and not has_objects
    return lacks_crd or bool(result.get("skipped"))


def status_of(result: Mapping[str, Any]) -> str:
    if not result:
        return "not_run"
    if result.get("failed"):
        return "failed"
    if was_skipped(result):
        return "skipped"
    return "changed" if result.get("changed") else "ok"


def _controller(result: Mapping[str, Any]) -> dict[str, Any]:
    status = status_of(result)
    counts = {action: result.get("summary", {}).get(action, 0) for action in ACTIONS}
    message = {"msg": str(result.get("msg", ""))[:1000]} if status in ("failed", "skipped") else {}
    return {"status": status, **counts, "seconds": result.get("seconds", 0), "api": result.get("api", {}), **message}
