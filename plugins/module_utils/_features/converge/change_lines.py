"""One short line for each object that a task writes, with what matters most first."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._base.data import describe, some_of
from ..._base.fields.compare import MISSING, Difference, named_differences
from ..._base.masking import holds_credential, is_secret, without_credentials
from ..._base.redaction import could_be_content
from ..._engine import ACTIONS, Outcome, one_line

MOST_LINES = 50  # apart from those of deletes and recreates
DESTRUCTIVE = ("deleted", "recreated")
PREDICTED = {
    "created": "would create",
    "updated": "would update",
    "recreated": "would recreate",
    "deleted": "would delete",
}
_MOST_FIELDS = 3
_LONGEST_LINE = 260
_LONGEST_VALUE = 40
_FIRST_FIELDS = ("image", "replicas")
_SOUNDS_SECRET = re.compile("pass|pwd|secret|token|key|credential|auth|private|cert|dsn|salt|cookie", re.IGNORECASE)
_FREE_TEXT = ("args", "command", "binaryData")  # A credential there has no name of its own.


class ChangeLines:
    """It is told of each write. A row is an action and a text, and is plain data, so that calls can be joined."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []

    def add(self, outcome: Outcome) -> None:
        before, after = outcome.before, outcome.after
        subject = after or before or {}
        text = describe(subject)
        if before and after and (found := sorted(named_differences(before, after), key=_rank)):
            shown = [_field(each, hides_values=is_secret(subject)) for each in found[:_MOST_FIELDS]]
            text += ": " + some_of([*shown, *[""] * (len(found) - len(shown))], _MOST_FIELDS)
        self.rows.append([outcome.action.value, one_line(text, _LONGEST_LINE)])


def worded(rows: Iterable[Sequence[str]], summary: Mapping[str, int], is_preview: bool) -> list[str]:
    """Every delete and recreate is named, and comes first. Several objects get a last line of totals."""
    order = [*DESTRUCTIVE, "updated", "created"]
    unique = sorted(set(map(tuple, rows)), key=lambda row: (order.index(row[0]), row[1]))
    shown = MOST_LINES + sum(action in DESTRUCTIVE for action, text in unique)
    lines = [f"{PREDICTED[action] if is_preview else action} {text}" for action, text in unique[:shown]]
    if rest := unique[shown:]:
        lines.append(f"and {len(rest):,} more: {totals(Counter(action for action, text in rest), is_preview)}")
    return [*lines, f"in all: {totals(summary, is_preview)}"] if sum(summary.values()) > 1 else lines


def totals(summary: Mapping[str, int], is_preview: bool) -> str:
    def word(action: str) -> str:
        return PREDICTED[action].replace("would", "to") if is_preview and action in PREDICTED else action

    return ", ".join(f"{summary[action]:,} {word(action)}" for action in ACTIONS if summary.get(action))


def readable_path(steps: Iterable[str | int]) -> str:
    """A step that could be mistaken for several goes in brackets, as does a position in a list."""
    text = "".join(f".{step}" if re.fullmatch(r"[A-Za-z_][\w-]*", str(step)) else f"[{step}]" for step in steps)
    return text.removeprefix(".")


def _rank(difference: Difference) -> int:
    path = difference.path
    if "labels" in path or "annotations" in path or path[0] == "metadata":
        return len(_FIRST_FIELDS) + 1
    return _FIRST_FIELDS.index(path[-1]) if path[-1] in _FIRST_FIELDS else len(_FIRST_FIELDS)


def _field(difference: Difference, hides_values: bool) -> str:
    path, old, new = difference
    name = readable_path(path)
    is_named_like_a_secret = any(_SOUNDS_SECRET.search(str(step)) or step in _FREE_TEXT for step in path)
    if path[-1] == "image" and isinstance(old, str) and isinstance(new, str):
        is_named_like_a_secret = False
        old, new = _without_common_registry(old, new)
    if hides_values or is_named_like_a_secret or not (_may_be_shown(old) and _may_be_shown(new)):
        return name + (" (added)" if old is MISSING else " (removed)" if new is MISSING else "")
    return f"{name} {_shown(old)} -> {_shown(new)}"


def _without_common_registry(old: str, new: str) -> tuple[str, str]:
    (old_place, _slash, old_name), (new_place, _slash, new_name) = old.rpartition("/"), new.rpartition("/")
    names = (old_name, new_name) if old_place == new_place else (old, new)
    old, new = (re.sub(r"(@sha256:[0-9a-f]{7})[0-9a-f]+", r"\1", name) for name in names)
    return old, new


def _may_be_shown(value: Any) -> bool:
    if not isinstance(value, str):
        return not isinstance(value, (dict, list))
    if len(value) > _LONGEST_VALUE or could_be_content(value) or holds_credential(value):
        return False
    return without_credentials(value) == value and not re.search(rf"(?:{_SOUNDS_SECRET.pattern})\w*\s*=", value.lower())


def _shown(value: Any) -> str:
    if value is MISSING:
        return "(none)"
    return (
        value if isinstance(value, str) and re.fullmatch(r"[^\s,]+", value) else json.dumps(value, ensure_ascii=False)
    )
