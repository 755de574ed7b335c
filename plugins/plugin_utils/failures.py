"""Has a failure's text printed only once."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

from ansible import constants

from .events import RUNNER_VARIABLE


def with_failure_said_once(result: dict[str, Any], task: Any) -> dict[str, Any]:
    """Ansible prints a failed result whole, and since 2.19 its `msg` before that. Each failed row repeats it too."""
    if not result.get("failed") or "reason" not in result or prints_json() or RUNNER_VARIABLE in os.environ:
        return result
    if "changes" in result and not _is_kept(task):
        for row in result["changes"]:
            if row["action"] == "failed":
                row.pop("msg", None)
    with suppress(ImportError):
        from ansible.module_utils._internal._messages import ErrorSummary, Event

        result["exception"] = ErrorSummary(event=Event(msg=f"{result['reason']}. The msg below says why."))
    return result


def prints_json() -> bool:
    return "json" in str(constants.DEFAULT_STDOUT_CALLBACK)


def _is_kept(task: Any) -> bool:
    """Whether a later task can read the result, from a variable or in a `rescue`."""
    parent = task
    while parent is not None and not getattr(parent, "rescue", None):
        parent = getattr(parent, "_parent", None)
    return bool(task.register) or parent is not None
