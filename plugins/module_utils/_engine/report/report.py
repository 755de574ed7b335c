"""The one result shape: what was done to which object, or would be."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from ..._base.data import Manifest, describe
from ..._base.errors import SteadyStateError
from ..._base.fields.compare import differences, pointer
from ..._base.masking import Masking, scrubbed
from ..._base.quick_dataclass import dataclass
from ..._base.reasons import AnyReason
from ..outcomes import Action, Outcome
from .diffs import diff_entry

WRITES = ("created", "updated", "recreated", "deleted")
ACTIONS = (*WRITES, "unchanged", "skipped", "failed")
_MAX_MESSAGE = 2000
_MAX_PROGRESS_LINE = 700


@dataclass(frozen=True)
class _Entry:
    subject: str
    row: dict[str, Any]
    diff: dict[str, str] | None = None

    @property
    def identity(self) -> tuple[Any, ...]:
        return str(self.row["api_version"]).rpartition("/")[0], self.subject


class Report:
    """Safe to share between threads. It keeps short rows, never objects, and masks Secrets as they come in."""

    def __init__(self, with_diff: bool = False) -> None:
        self.with_diff = with_diff
        self.show: Callable[[str], None] = lambda line: None
        self._maskings: list[Masking] = []
        self._advice: dict[str, str] = {}
        self._listeners: list[Callable[[Outcome], None]] = []
        self._lock = threading.Lock()
        self._entries: list[_Entry] = []
        self._unchanged = 0
        self._warnings: dict[str, dict[str, None]] = {}
        self._notes: list[str] = []
        self._late_failures: dict[tuple[Any, ...], _Entry] = {}

    def progress(self, line: str) -> None:
        """Show a line at once, during a long wait."""
        self.show(one_line(line, _MAX_PROGRESS_LINE))

    def add_masking(self, masking: Masking) -> None:
        """Hide more in the diffs and failures that are recorded from now on."""
        self._maskings.append(masking)

    def add_advice(self, failure: str, advice: str) -> None:
        """Say what to do about each object that fails with exactly this message."""
        self._advice[failure] = advice

    def tell_of_writes(self, listener: Callable[[Outcome], None]) -> None:
        """Have it called with each outcome that is recorded as a write, with both sides of the object."""
        self._listeners.append(listener)

    def masked_text(self, text: str) -> str:
        for masking in self._maskings:
            text = masking.text(text)
        return text

    def record(self, outcome: Outcome) -> None:
        manifest = outcome.target.manifest
        for warning in outcome.warnings:
            self.warn(warning, manifest)
        if outcome.is_written:
            self._changed(outcome)
        elif outcome.skip_reason:
            self.skipped(manifest, *outcome.skip_reason)
        elif outcome.action is Action.UNCHANGED:
            self.unchanged()
        if outcome.error:
            add = self.failed if outcome.action is Action.FAILED else self.failed_afterwards
            add(manifest, outcome.error, outcome.live)

    def record_again(self, outcome: Outcome) -> None:
        """Take in a second outcome of an object, which still counts once."""
        if outcome.is_written:
            self._amend(outcome._replace(error=None))
        if outcome.error:
            self.failed_afterwards(outcome.target.manifest, outcome.error, outcome.live)

    def _changed(self, outcome: Outcome) -> None:
        for listener in self._listeners:
            listener(outcome)
        self.changed(
            outcome.action.value,
            outcome.before,
            outcome.after,
            outcome.is_verified,
            outcome.remark,
            with_status=any(location[0] == "status" for location in outcome.changed),
            details=outcome.details,
        )

    def changed(
        self,
        action: str,
        before: Manifest | None,
        after: Manifest | None,
        verified: bool = True,
        msg: str = "",
        with_status: bool = False,
        details: Mapping[str, list[str]] | None = None,
    ) -> None:
        """Record one of WRITES. `verified` is false for a prediction that the server could not check."""
        subject = after or before or {}
        locations = differences(before, after, with_status) if before and after else []
        row = _row(action, subject, fields=[pointer(location) for location in locations])
        row.update({} if verified else {"verified": False})
        row.update({"msg": msg} if msg else {})
        row.update({key: names for key, names in (details or {}).items() if names})
        diff = None
        if self.with_diff:
            entry = diff_entry(*self._masked_sides(before, after), locations)
            diff = {key: self.masked_text(text) for key, text in entry.items()}
        if diff and before and after and (not locations or diff["before"] == diff["after"]):
            diff = {**diff, "prepared": f"{describe(subject)}: {msg or action}\n"}
        if diff and (lines := [line for masking in self._maskings for line in masking.summary(before, after)]):
            diff = {**diff, "prepared": self.masked_text("\n".join([f"{describe(subject)}:", *lines, ""]))}
        self._add(_Entry(describe(subject), row, diff))

    def note_side_effect(self, note: str) -> None:
        """Record a write that is to none of the task's objects, such as to a set's parent."""
        self._notes.append(note)

    def unchanged(self, count: int = 1) -> None:
        with self._lock:
            self._unchanged += count

    def skipped(self, manifest: Manifest, reason: AnyReason, msg: str, warn: bool = True) -> None:
        """Record an object that was left alone on purpose."""
        self._add(_Entry(describe(manifest), _row("skipped", manifest, reason=str(reason), msg=msg)))
        if warn:
            self.warn(msg, manifest)

    def failed(self, manifest: Manifest, error: SteadyStateError, live: Manifest | None = None) -> None:
        """Record an object's failure. The run goes on, and the task fails at its end."""
        self._add(self._failure(manifest, error, live))

    def failed_afterwards(self, manifest: Manifest, error: SteadyStateError, live: Manifest | None = None) -> None:
        """Record the failure of an object that was already counted, as written or as unchanged. It counts once."""
        entry = self._failure(manifest, error, live)
        with self._lock:
            self._late_failures.setdefault(entry.identity, entry)

    def warn(self, message: str, about: Manifest | None = None) -> None:
        """Pass a warning on, once for each object."""
        with self._lock:
            self._warnings.setdefault(scrubbed(message, about), {})[describe(about) if about else ""] = None

    def _amend(self, outcome: Outcome) -> None:
        """Join a second write of an object to its first row, or take it out of the unchanged ones."""
        subject = describe(outcome.target.manifest)
        first = next((entry for entry in self._entries if entry.subject == subject), None)
        if first is None:
            self.unchanged(-1)
            self.record(outcome)
        elif first.row["action"] == Action.UPDATED.value:
            first.row["fields"] = list(dict.fromkeys([*first.row["fields"], *map(pointer, outcome.changed)]))

    @property
    def warnings(self) -> list[str]:
        return [
            f"{subject}: {message}" if subject else message
            for message, subjects in self._warnings.items()
            for subject in sorted(subjects)
        ]

    def as_result(self) -> dict[str, Any]:
        late = dict(self._late_failures)
        entries = [_ending_in(entry, late.pop(entry.identity, None)) for entry in self._entries]
        entries = sorted([*entries, *late.values()], key=lambda entry: entry.subject)
        counts = Counter(entry.row["action"] for entry in entries)
        counts["unchanged"] = self._unchanged - len(late)
        result: dict[str, Any] = {
            "changed": bool(self._notes) or any(entry.row["action"] in WRITES for entry in self._entries),
            "summary": {action: counts[action] for action in ACTIONS},
            "changes": [entry.row for entry in entries],
        }
        if self.with_diff:
            result["diff"] = [entry.diff for entry in entries if entry.diff] or [
                {"prepared": f"{note}\n"} for note in self._notes
            ]
        if counts["failed"]:
            failures = [entry for entry in entries if entry.row["action"] == "failed"]
            result.update(failed=True, reason=failures[0].row["reason"], msg=_failure_message(failures))
        return result

    def _masked_sides(self, before: Manifest | None, after: Manifest | None) -> tuple[Manifest | None, Manifest | None]:
        for masking in self._maskings:
            masked_before = before and masking.manifest(before, after, "before")
            masked_after = after and masking.manifest(after, before, "after")
            before, after = masked_before, masked_after
        return before, after

    def _add(self, entry: _Entry) -> None:
        with self._lock:
            self._entries.append(entry)

    def _failure(self, manifest: Manifest, error: SteadyStateError, live: Manifest | None) -> _Entry:
        msg = shortened(self.masked_text(scrubbed(str(error), manifest, live)), _MAX_MESSAGE)
        msg = f"{msg}. {self._advice[msg]}" if msg in self._advice else msg
        return _Entry(describe(manifest), _row("failed", manifest, reason=str(error.reason), msg=msg))


def _row(action: str, manifest: Manifest, **details: Any) -> dict[str, Any]:
    metadata = manifest.get("metadata", {})
    identity = {"api_version": manifest.get("apiVersion"), "kind": manifest.get("kind")}
    return {
        "action": action,
        **identity,
        "namespace": metadata.get("namespace"),
        "name": metadata.get("name"),
        "fields": [],
        **details,
    }


def _ending_in(entry: _Entry, failure: _Entry | None) -> _Entry:
    """An object that was written and then failed keeps the fields and the diff of that write."""
    if failure is None:
        return entry
    return _Entry(entry.subject, {**entry.row, **failure.row, "fields": entry.row["fields"]}, entry.diff)


def _failure_message(failures: list[_Entry]) -> str:
    """Name every failed object, and give a reason that several share once."""
    subjects: dict[str, list[str]] = {}
    for entry in failures:
        subjects.setdefault(entry.row["msg"], []).append(entry.subject)
    lines = [f"{', '.join(names)}: {message}" for message, names in subjects.items()]
    return lines[0] if len(lines) == 1 else "\n".join([f"{len(failures)} objects failed.", *lines])


def shortened(message: str, limit: int) -> str:
    """Cut the middle out of a message that quotes a whole object; the reason is at its ends."""
    half = limit // 2
    return message if len(message) <= limit else f"{message[:half]} [...] {message[-half:]}"


def one_line(text: str, limit: int) -> str:
    """Make text fit for a terminal. Someone else's text may hold line breaks or a terminal's escapes."""
    return shortened("".join(each if each.isprintable() else " " for each in text), limit)
