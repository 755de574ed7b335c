"""The one list of controllers, and which of them a run has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._errors import InputError

# In the order they run. Users' own manifests come first, since they may hold what the others read.
CONTROLLERS = (
    "converge",
    "otel_collector",
    "pod_metrics",
    "victoriametrics_convert",
    "spark_executor_metrics",
    "vmoperator_cleanup",
)


def chosen(switches: Mapping[str, bool], disabled: Sequence[str]) -> list[str]:
    """Return the controllers to run. One that has no switch is on."""
    names = [name.strip() for name in disabled if name.strip()]
    if unknown := [name for name in names if name not in CONTROLLERS]:
        raise InputError(
            f"reconcile_disabled_controllers: {unknown[0]!r} is not a controller. "
            f"The controllers are: {', '.join(CONTROLLERS)}."
        )
    return [name for name in CONTROLLERS if switches.get(name, True) and name not in names]
