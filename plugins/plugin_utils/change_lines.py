"""Words a result as one short line for each changed object."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._base.data import some_of
from ..module_utils._engine import WRITES, one_line

MOST_LINES = 50
_MOST_FIELDS = 3
_LONGEST_LINE = 200


def change_lines(result: Mapping[str, Any]) -> list[str]:
    rows = [row for row in result.get("changes", []) if row["action"] in WRITES][:MOST_LINES]
    lines = [_line(row) for row in rows]
    left = (
        {action: result["summary"][action] - sum(row["action"] == action for row in rows) for action in WRITES}
        if rows
        else {}
    )
    if counts := ", ".join(f"{count:,} {action}" for action, count in left.items() if count):
        lines.append(f"and {sum(left.values()):,} more: {counts}")
    return lines


def _line(row: Mapping[str, Any]) -> str:
    name = "/".join(filter(None, [row["namespace"], row["name"]]))
    line = f"{row['action']} {row['kind']} {name}" + (
        f": {some_of(row['fields'], _MOST_FIELDS)}" if row["fields"] else ""
    )
    return one_line(line, _LONGEST_LINE)
