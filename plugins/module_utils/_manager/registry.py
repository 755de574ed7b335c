"""The one list of controllers. It imports none of them, since Ansible compiles whatever it imports on every run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._base.errors import InputError


class Entry(NamedTuple):
    name: str  # of the module, and of its role
    page: str  # in docs/
    is_on_by_default: bool = False
    package: str = ""  # the Python module below _features that has its CONTROLLER, if not NAME.controller


# In the order in which they run. The user's own manifests come first, since they may hold what the others read.
REGISTRY = (
    Entry("converge", "converge.md"),
    Entry("otel_collector", "otel-collector.md", is_on_by_default=True, package="otel.controller"),
    Entry("pod_metrics", "pod-metrics.md"),
    Entry(
        "victoriametrics_convert",
        "prometheus-to-victoriametrics.md",
        is_on_by_default=True,
        package="victoriametrics.controller",
    ),
    Entry("victoriametrics_stack", "victoriametrics-stack.md", package="victoriametrics_stack.controller.run"),
    Entry("spark_executor_metrics", "spark-metrics.md", package="spark.controller"),
    Entry("vmoperator_cleanup", "virtual-machines.md", package="vmoperator.controller"),
    # After the cleanup, which looks for pods. Check mode could not predict it if pods came and went before it.
    Entry("vmoperator_runner", "virtual-machines.md", package="vmoperator.runner.controller"),
)
CONTROLLERS = tuple(entry.name for entry in REGISTRY)


def chosen(switches: Mapping[str, bool], disabled: Sequence[str]) -> list[str]:
    """Return the controllers to run. One that has no switch is on."""
    names = [name.strip() for name in disabled if name.strip()]
    if unknown := [name for name in names if name not in CONTROLLERS]:
        raise InputError(
            f"reconcile_disabled_controllers: {unknown[0]!r} is not a controller. "
            f"The controllers are: {', '.join(CONTROLLERS)}."
        )
    return [name for name in CONTROLLERS if switches.get(name, True) and name not in names]
