"""Cuts two long texts down to where they differ, in time that is proportional to their length.

Ansible compares what it is given with difflib, whose time grows with the square.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

MAX_LINES = 200
MAX_LINE_LENGTH = 1000
_CONTEXT_LINES = 2
_CONTEXT_CHARACTERS = 60
_GAP = "[...]"


def excerpts(before: str, after: str) -> tuple[str, str]:
    """Return texts within the limits as they are."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if max(len(old), len(new)) > MAX_LINES and old and new:
        old, new = _near_changes(old, new)
    if len(old) == len(new):
        pairs = [_line_excerpts(*pair) for pair in zip(old, new)]
        old, new = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return _cut(old), _cut(new)


def _near_changes(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    start, end = _common_ends(old, new)
    middles = [range(start, len(lines) - end) for lines in (old, new)]
    counts = [Counter(lines[start : len(lines) - end]) for lines in (old, new)]
    # A line that only one side has is surely a change. If there is none, lines were moved or repeated.
    marked = [
        [position for position in middle if lines[position] not in other]
        for lines, middle, other in zip((old, new), middles, reversed(counts))
    ]
    if len(marked[0]) != len(marked[1]) or not marked[0]:
        fits = max(map(len, middles)) <= MAX_LINES or not any(marked)
        marked = [[*middle] or [start] for middle in middles] if fits else marked
    return _with_context(old, marked[0]), _with_context(new, marked[1])


def _with_context(lines: list[str], positions: list[int]) -> list[str]:
    near = {each for position in positions for each in range(position - _CONTEXT_LINES, position + _CONTEXT_LINES + 1)}
    kept = []
    for position, line in enumerate(lines):
        if position in near:
            kept.append(line)
        elif position == 0 or position - 1 in near:
            kept.append(f"{_GAP}\n")
    return kept


def _line_excerpts(old: str, new: str) -> tuple[str, str]:
    if max(len(old), len(new)) <= MAX_LINE_LENGTH or old == new:
        return old, new
    start = max(_common_ends(old, new)[0] - _CONTEXT_CHARACTERS, 0)
    return (_GAP + old[start:], _GAP + new[start:]) if start else (old, new)


def _common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Return how many items are equal at the start, and then at the end."""
    shorter = min(len(old), len(new))
    start = next((count for count in range(shorter) if old[count] != new[count]), shorter)
    end = next((count for count in range(shorter - start) if old[-1 - count] != new[-1 - count]), shorter - start)
    return start, end


def _cut(lines: list[str]) -> str:
    shown = [
        line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]}{_GAP}\n" for line in lines[:MAX_LINES]
    ]
    return "".join(shown) + (f"[{len(lines) - MAX_LINES:,} more lines]\n" if len(lines) > MAX_LINES else "")
