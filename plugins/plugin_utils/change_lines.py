"""Shows what a converge task has changed, once all its calls have ended."""

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from ..module_utils._features.converge.change_lines import worded
from ..module_utils._features.converge.plan import digest_of
from ..module_utils._features.converge.turns import FOR_ACTION
from .failures import prints_json


def with_lines_shown(result: dict[str, Any], task: Any, host: str) -> dict[str, Any]:
    """Take out what the calls of converge have left for their action, and join their plans."""
    told = result.pop(FOR_ACTION, None)
    if told is None:
        return result
    # A callback that prints JSON has the rows already, and other lines would spoil its stream.
    if not task.no_log and not prints_json():
        for line in worded(told["lines"], result.get("summary", {}), bool(task.check_mode)):
            Display().display(f"[{host}] {line}")
    return {**result, "plan": digest_of(told["plan_parts"])} if "plan_parts" in told else result
