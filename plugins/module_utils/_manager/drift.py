"""Check-mode results as a Markdown report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._base.quick_dataclass import dataclass
from .._base.reasons import Reason
from .._cluster.namespaces import missing_namespace_warning
from .._engine import WRITES
from .markdown import escaped, fenced, unified
from .outcomes import was_skipped

MAX_RETURNED = 100_000  # characters of a report in a task's result
_VERBS = {"created": "missing", "updated": "differs", "recreated": "differs (immutable)", "deleted": "surplus"}


@dataclass(frozen=True)
class Scope:
    """Where the controllers looked. With no `namespaces`, that is not known or not limited."""

    namespaces: Sequence[str] = ()
    missing_namespaces: Sequence[str] = ()
    notes: Sequence[str] = ()


def checked(results: Mapping[str, Mapping[str, Any]]) -> list[str]:
    return [name for name, result in results.items() if result and not (was_skipped(result) or result.get("failed"))]


def why_nothing_was_checked(results: Mapping[str, Mapping[str, Any]], scope: Scope) -> str:
    """Return nothing if a controller did compare something, or failed, which is reported in its own right."""
    if not results:
        return "No controller ran. Turn one on, for example with converge_enabled=true."
    if all(was_skipped(result) for result in results.values()):
        return " ".join(f"{name} was skipped. {result.get('msg', '')}".strip() for name, result in results.items())
    has_objects = any(any(result.get("summary", {}).values()) for result in results.values())
    if scope.namespaces and set(scope.namespaces) <= set(scope.missing_namespaces) and not has_objects:
        return f"None of the namespaces exists: {', '.join(scope.namespaces)}. Correct their names."
    return ""


def markdown(results: Mapping[str, Mapping[str, Any]], scope: Scope) -> str:
    return "\n".join(["# Drift report", "", *findings(results, scope, "##")]) + "\n"


def findings(results: Mapping[str, Mapping[str, Any]], scope: Scope, heading: str) -> list[str]:
    """Return the lines about one cluster. `heading` is the mark that starts each controller's section."""
    drifted = [name for name, result in results.items() if result.get("changed")]
    failed = [name for name, result in results.items() if result.get("failed") or not result]
    verdict = [f"Drift in: {', '.join(drifted)}."] if drifted else []
    if left_behind := with_left_behind(results):
        verdict.append(f"Objects have outlived their source in: {', '.join(left_behind)}.")
    verdict += [f"Could not be checked in full: {', '.join(failed)}."] if failed else []
    if reason := why_nothing_was_checked(results, scope):
        verdict.append(f"Nothing was checked. {reason}")
    lines = [" ".join(verdict) or "Nothing has drifted.", "", *_coverage(results, scope)]
    for name, result in results.items():
        lines += ["", f"{heading} {name}", "", *_section(result)]
    return lines


def with_left_behind(results: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Return the controllers that have objects whose source is gone, and that do not prune them."""
    return [
        name
        for name, result in results.items()
        if any(row.get("reason") == Reason.SOURCE_GONE for row in result.get("changes", []))
    ]


def _coverage(results: Mapping[str, Mapping[str, Any]], scope: Scope) -> Iterator[str]:
    yield f"- Checked: {', '.join(checked(results)) or 'nothing'}."
    if scope.namespaces:
        yield f"- Namespaces: {escaped(', '.join(scope.namespaces))}."
    for note in [*map(missing_namespace_warning, scope.missing_namespaces), *scope.notes]:
        yield f"- Warning: {escaped(note)}"


def _section(result: Mapping[str, Any]) -> Iterator[str]:
    if not result:
        yield "The run did not come this far."
        return
    if was_skipped(result):
        yield f"Skipped. {escaped(result.get('msg', ''))}"
        return
    summary = result.get("summary", {})
    yield f"{sum(summary.get(action, 0) for action in WRITES)} drifted, {summary.get('unchanged', 0)} in step."
    if result.get("changes"):
        yield from ("", "| Object | State | Detail | Changed by |", "|---|---|---|---|")
    for row in result.get("changes", []):
        name = f"{row['kind']} {'/'.join(filter(None, [row['namespace'], row['name']]))}"
        detail = ", ".join(row["fields"]) or row.get("msg", "")
        managers = ", ".join(row.get("managers", []))
        state = _VERBS.get(row["action"], row["action"])
        yield f"| {escaped(name)} | {state} | {escaped(detail)} | {escaped(managers)} |"
    if omitted := result.get("omitted", {}).get("changes"):
        yield from ("", f"{omitted} more objects are not listed.")
    if result.get("failed"):
        yield from ("", "It failed:", "", *fenced("text", str(result.get("msg", ""))))
    if diffs := result.get("diff"):
        yield from ("", *fenced("diff", "\n".join(map(unified, diffs))))
