"""Passes the outcomes of the engine and of the reconciler on to the run's report."""

from __future__ import annotations

from typing import Any

from ...._base.data import Manifest, describe
from ...._base.errors import SteadyStateError
from ...._engine import Report

MANAGERS_ANNOTATION = "vmoperator.jdrupes.org/version"
_ADVICE_FOR_CONVERGE = " To set only a part of an object, use state=patched."


class ChildReport(Report):
    """Remembers each object's outcome.

    A VM that starts over looks at its children twice, so the unchanged ones are counted at its end.
    """

    def __init__(self, report: Report) -> None:
        super().__init__(report.with_diff)
        self._report = report
        self._actions: dict[str, str] = {}

    def action_on(self, manifest: Manifest) -> str | None:
        return self._actions.get(describe(manifest))

    def count_unchanged(self, children: list[Manifest]) -> None:
        self._report.unchanged(sum(not self.action_on(child) for child in children))

    def changed(self, action: str, before: Manifest | None, after: Manifest | None, *more: Any, **options: Any) -> None:
        self._actions[describe(after or before or {})] = action
        self._report.changed(action, before, after, *more, **options)

    def unchanged(self, count: int = 1) -> None:
        """See count_unchanged."""

    def skipped(self, manifest: Manifest, reason: str, msg: str, warn: bool = True) -> None:
        self._actions[describe(manifest)] = "skipped"
        self._report.skipped(manifest, reason, msg, warn)

    def failed(self, manifest: Manifest, error: SteadyStateError, live: Manifest | None = None) -> None:
        self._actions[describe(manifest)] = "failed"
        self._report.failed(manifest, error, live)

    def note_side_effect(self, note: str) -> None:
        self._report.note_side_effect(note)

    def warn(self, message: str, about: Manifest | None = None) -> None:
        # Every hand-over removes this annotation, which nothing reads.
        if f"removes metadata.annotations.{MANAGERS_ANNOTATION}. " not in message:
            self._report.warn(message.replace(_ADVICE_FOR_CONVERGE, ""), about)
