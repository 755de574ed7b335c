"""Check-mode results as a Markdown report."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..._converge.report import WRITES

_VERBS = {"created": "missing", "updated": "differs", "recreated": "differs (immutable)", "deleted": "surplus"}


def markdown(results: Mapping[str, Mapping[str, Any]]) -> str:
    drifted = [name for name, result in results.items() if result.get("changed")]
    failed = [name for name, result in results.items() if result.get("failed") or not result]
    verdict = [f"Drift in: {', '.join(drifted)}."] if drifted else []
    verdict += [f"Could not be checked in full: {', '.join(failed)}."] if failed else []
    lines = ["# Drift report", "", " ".join(verdict) or "Nothing has drifted."]
    for name, result in results.items():
        lines += ["", f"## {name}", "", *_section(result)]
    return "\n".join(lines) + "\n"


def _section(result: Mapping[str, Any]) -> Iterator[str]:
    if not result:
        yield "The run did not come this far."
        return
    if result.get("skipped"):
        yield f"Skipped. {_text(result.get('msg', ''))}"
        return
    summary = result.get("summary", {})
    yield f"{sum(summary.get(action, 0) for action in WRITES)} drifted, {summary.get('unchanged', 0)} in step."
    if result.get("changes"):
        yield from ("", "| Object | State | Detail |", "|---|---|---|")
    for row in result.get("changes", []):
        name = f"{row['kind']} {'/'.join(filter(None, [row['namespace'], row['name']]))}"
        detail = ", ".join(row["fields"]) or row.get("msg", "")
        yield f"| {_text(name)} | {_VERBS.get(row['action'], row['action'])} | {_text(detail)} |"
    if omitted := result.get("omitted", {}).get("changes"):
        yield from ("", f"{omitted} more objects are not listed.")
    if result.get("failed"):
        yield from ("", "It failed:", "", *_fenced("text", str(result.get("msg", ""))))
    if diffs := result.get("diff"):
        yield from ("", *_fenced("diff", "\n".join(map(_unified, diffs))))


def _unified(entry: Mapping[str, str]) -> str:
    if "prepared" in entry:
        return entry["prepared"].rstrip("\n")
    before, after = entry["before"].splitlines(), entry["after"].splitlines()
    return "\n".join(difflib.unified_diff(before, after, f"live: {entry['before_header']}", "desired", lineterm=""))


def _fenced(language: str, text: str) -> list[str]:
    """The fence is longer than any run of backticks inside, so that users' text cannot close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return [fence + language, text, fence]


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
