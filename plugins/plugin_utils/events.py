"""Keeps a result small enough for ansible-runner, which AWX and the Operator SDK use.

The runner replaces a result of more than 700,000 characters by an empty one, counts and message included.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..module_utils._engine import shortened

RUNNER_VARIABLE = "AWX_ISOLATED_DATA_DIR"
_BUDGETS = {"changes": 200_000, "diff": 80_000, "warnings": 40_000}
_MESSAGE_BUDGET = 40_000
_FIRST_ROWS = {"failed": 0, "deleted": 1, "recreated": 2}


def fit_for_runner(result: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
    """Under the runner, cut long lists and count what was cut in `omitted`. Failures and deletes are kept first."""
    if RUNNER_VARIABLE not in environ:
        return result
    fitted, omitted = dict(result), {}
    for key, budget in _BUDGETS.items():
        entries = result.get(key) or []
        if key == "changes":
            entries = sorted(entries, key=lambda row: _FIRST_ROWS.get(row["action"], len(_FIRST_ROWS)))
        kept = _first(entries, budget)
        if len(kept) < len(entries):
            fitted[key], omitted[key] = kept, len(entries) - len(kept)
    if "diff" in omitted:
        fitted["diff"].append(
            {"prepared": f"{omitted['diff']} more objects change; their diffs are too large for one event.\n"}
        )
    if "msg" in result:
        fitted["msg"] = shortened(result["msg"], _MESSAGE_BUDGET)
    return {**fitted, "omitted": omitted} if omitted else fitted


def _first(entries: list[Any], budget: int) -> list[Any]:
    for count, entry in enumerate(entries):
        budget -= len(json.dumps(entry, default=str))
        if budget < 0:
            return entries[:count]
    return entries
