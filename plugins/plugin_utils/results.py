"""Picks up the results that the controllers' roles registered.

They are read from the task's variables as they are. Through a template, 10,000 changes would take many seconds.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..module_utils._base.data import plain

RUN_KEY = "reconcile_run"  # under reconcile, a controller's result has the id of its run here
OUTCOME = ("changed", "failed", "skipped", "reason", "msg", "summary", "api", "seconds")
DETAIL = ("changes", "diff", "omitted")


def with_results(arguments: dict[str, Any], variables: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    """Return the arguments with `results` filled in for `controllers`. One that did not run has an empty result."""
    controllers = arguments.get("controllers")
    if not isinstance(controllers, list):
        return arguments
    results = {}
    for name in controllers:
        result = variables.get(f"{name}_result") or {}
        # A registered variable outlives its role, so it may be from an earlier run of the same play.
        is_current = not arguments.get("run") or result.get(RUN_KEY) == arguments["run"]
        results[name] = {key: plain(result[key]) for key in keys if key in result and is_current}
    return {"results": results, **arguments}
