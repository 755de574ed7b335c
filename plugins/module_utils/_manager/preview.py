"""The changes of a whole run as one comment for a pull request."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._base.data import some_of
from .._base.fields.ignored_fields import split_path
from .._engine import shortened
from .._features.converge.change_lines import DESTRUCTIVE, PREDICTED, readable_path, totals
from .markdown import code, fenced, unified

MOST_CHARACTERS = 65_000
_ROOM_FOR_NOTES = 2_000  # the headings, and what says how much was left out
_LONGEST_NAME = 300
_LONGEST_FAILURE = 2_000
_LONGEST_DIFF = 10_000
_MOST_FIELDS = 5


class TaskResult(NamedTuple):
    host: str
    task: str
    is_preview: bool
    result: Mapping[str, Any]  # as a callback gets it, so under no_log it says only whether the task has changed

    @property
    def is_ours(self) -> bool:
        return isinstance(self.result.get("changes"), list) and isinstance(self.result.get("summary"), Mapping)

    @property
    def rows(self) -> Sequence[Mapping[str, Any]]:
        return self.result["changes"] if self.is_ours else ()


def markdown(tasks: Sequence[TaskResult], failed: Sequence[TaskResult]) -> str:
    """The sections take the room in their order, so a delete is never left out for anything else."""
    has_many_hosts = len({each.host for each in tasks}) > 1
    sections = {
        "Deletes": _objects(tasks, DESTRUCTIVE, has_many_hosts),
        "Failures": [_failure(each) for each in failed],
        "Plans": [f"- {_title(each)}: {code(each.result['plan'])}" for each in tasks if _has_plan(each)],
        "Changes": _objects(tasks, ("updated", "created", "failed", "skipped"), has_many_hosts),
        "Other changes": [f"- {_title(each)}" for each in tasks if each.result.get("changed") and not each.rows],
        "Diffs": [diff for each in tasks for diff in _diffs(each, has_many_hosts)],
    }
    lines = _opening(tasks, failed)
    room = MOST_CHARACTERS - _ROOM_FOR_NOTES
    for heading, entries in sections.items():
        shown = []
        for entry in entries:
            if (room := room - _length(entry) - 1) < 0:
                break
            shown.append(entry)
        rest = ["", f"{len(entries) - len(shown):,} more do not fit here."] if len(shown) < len(entries) else []
        lines += ["", f"### {heading}", "", *shown, *rest] if entries else []
    return "\n".join(lines) + "\n"


def _length(text: str) -> int:
    """Hosts count in different units, and bytes are the smallest."""
    return len(text.encode(errors="replace"))


def _opening(tasks: Sequence[TaskResult], failed: Sequence[TaskResult]) -> list[str]:
    ours = [each for each in tasks if each.is_ours]
    is_preview = all(each.is_preview for each in ours or tasks)
    summary: Counter[str] = sum((Counter(each.result["summary"]) for each in ours), Counter())
    sentences = [f"Objects: {totals(summary, is_preview)}."] if summary else []
    if failed:
        sentences.append("**A task has failed, so this may not be everything.**")
    elif not any(each.result.get("changed") for each in tasks):
        sentences.append("Nothing would change." if is_preview else "Nothing has changed.")
    if omitted := sum(each.result.get("omitted", {}).get("changes", 0) for each in ours):
        sentences.append(f"{omitted:,} objects are not listed, because their task's result was too large.")
    return ["## Preview" if is_preview else "## Changes that were made", "", " ".join(sentences)]


def _objects(tasks: Sequence[TaskResult], actions: Sequence[str], names_host: bool) -> list[str]:
    lines = []
    for action in actions:
        for each in tasks:
            verb = PREDICTED.get(action, action) if each.is_preview else action
            place = f" on {_short_code(each.host)}" if names_host else ""
            lines += [f"- {verb} {_name(row)}{place}{_detail(row)}" for row in each.rows if row["action"] == action]
    return lines


def _name(row: Mapping[str, Any]) -> str:
    return _short_code(f"{row['kind']} {'/'.join(filter(None, [row['namespace'], row['name']]))}")


def _detail(row: Mapping[str, Any]) -> str:
    # A pointer cannot tell a position in a list from a key, which is shown in brackets either way.
    fields = [readable_path(split_path(pointer)) for pointer in row["fields"]]
    fields.sort(key=lambda path: "metadata" in path)
    parts = [f": {_short_code(some_of(fields, _MOST_FIELDS))}"] if fields else []
    parts += [f", and with it {_short_code(some_of(row['collected']))}"] if row.get("collected") else []
    parts += [f" ({_short_code(row['reason'])})"] if row.get("reason") else []
    return "".join(parts)


def _has_plan(task: TaskResult) -> bool:
    return task.is_ours and "plan" in task.result and bool(task.result.get("changed"))


def _title(task: TaskResult) -> str:
    return f"{_short_code(task.task)} on {_short_code(task.host)}"


def _failure(task: TaskResult) -> str:
    message = shortened(str(task.result.get("msg") or "Its message is hidden by no_log."), _LONGEST_FAILURE)
    return "\n".join([f"{_title(task)}:", "", *fenced("text", message), ""])


def _diffs(task: TaskResult, names_host: bool) -> Iterator[str]:
    """Another module's diff is left out, since it may show a file that is secret."""
    entries = task.result.get("diff") or () if task.is_ours else ()
    # Its name is not in the summary, since a code span does not work inside HTML.
    for entry in sorted(entries, key=lambda each: bool(each.get("after"))):
        block = fenced("diff", shortened(unified(entry), _LONGEST_DIFF))
        place = f" on {_short_code(task.host)}" if names_host else ""
        name = f"{_short_code(entry.get('after_header') or task.task)}{place}"
        yield "\n".join([name, "", "<details><summary>Diff</summary>", "", *block, "", "</details>", ""])


def _short_code(text: str) -> str:
    return code(shortened(str(text), _LONGEST_NAME))
