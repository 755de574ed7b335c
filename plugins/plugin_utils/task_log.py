"""What the json_log callback says about a task's result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_DETAILS = ("reason", "summary", "api", "seconds")


class Entry(NamedTuple):
    level: str
    msg: str
    details: Mapping[str, Any]


def result_attribute(result: Any, name: str) -> Any:
    """ansible-core 2.18 has a callback's result only under private names."""
    return getattr(result, name if hasattr(result, name) else f"_{name}")


def task_entries(task: str, host: str, status: str, result: Mapping[str, Any], speaks: bool) -> Iterator[Entry]:
    """`speaks` is true of a task whose purpose is its message."""
    where = {"task": task, "host": host}
    for warning in result.get("warnings") or []:
        # ansible-core 2.19 wraps the text.
        yield Entry("warn", str(getattr(getattr(warning, "event", None), "msg", warning)), where)
    changes = result.get("changes")
    for change in changes if isinstance(changes, list) else []:
        if isinstance(change, Mapping) and {"action", "kind", "name"} <= change.keys():
            yield _change_entry(change, where)
    message = result.get("msg") if status != "skipped" or "reason" in result else None
    details = {key: result[key] for key in _DETAILS if key in result}
    has_news = status == "changed" or "summary" in details or (speaks and status == "ok")
    level = "error" if status in ("failed", "unreachable") else "info" if has_news else "debug"
    text = "\n".join(map(str, message)) if isinstance(message, list) else str(message or task)
    yield Entry(level, text, {**where, "status": status, **details})


def diff_entries(result: Mapping[str, Any]) -> Iterator[Entry]:
    for outcome in result.get("results") or [result]:
        diffs = outcome.get("diff") or []
        for diff in diffs if isinstance(diffs, list) else [diffs]:
            yield Entry("info", str(diff.get("after_header", "diff")), {"diff": dict(diff)})


def _change_entry(change: Mapping[str, Any], where: Mapping[str, str]) -> Entry:
    name = "/".join(filter(None, [change.get("namespace"), change["name"]]))
    text = f"{change['kind']} {name}: {change['action']}" + (f". {change['msg']}" if change.get("msg") else "")
    details = {key: value for key, value in change.items() if key != "msg"}
    return Entry("error" if change["action"] == "failed" else "info", text, {**where, **details})
