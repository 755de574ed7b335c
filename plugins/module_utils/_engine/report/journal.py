"""Collects an engine's outcomes for its caller, and passes each on to the report as it comes."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..model import UNREAD, Identity, SkipReason, Target
from ..outcomes import Action, Outcome, Outcomes
from .report import Report


class Journal:
    """Safe to share between threads. With no report, each outcome is kept whole, for the caller to record."""

    def __init__(self, report: Report | None, has_failures: bool = False) -> None:
        self._report = report
        self._outcomes: dict[Identity, Outcome] = {}
        self.has_failures = has_failures

    def add(self, outcome: Outcome) -> Outcome:
        """Record the outcome of a target of a batch, for `take` to return."""
        outcome = self.pass_on(outcome)
        self._outcomes[outcome.target.identity] = outcome
        return outcome

    def pass_on(self, outcome: Outcome) -> Outcome:
        """Report an outcome, and return as much of it as the caller gets."""
        self.has_failures = self.has_failures or outcome.error is not None
        if not self._report:
            return outcome
        self._report.record(outcome)
        return outcome._replace(before=None, after=None)

    def unchanged(self, target: Target, warnings: Sequence[str] = ()) -> None:
        if warnings or not self._report:
            self.add(Outcome(target, Action.UNCHANGED, warnings=warnings))
        else:
            self._report.unchanged()

    def skipped(self, target: Target, reason: SkipReason) -> None:
        self.add(Outcome(target, Action.SKIPPED, _live_of(target), skip_reason=reason, is_missing=target.live is None))

    def failed(self, target: Target, error: SteadyStateError, is_missing: bool = False) -> None:
        self.add(Outcome(target, Action.FAILED, _live_of(target), error=error, is_missing=is_missing))

    def failed_afterwards(self, target: Target, error: SteadyStateError) -> None:
        """Record the failure of an object that has had its outcome, as when it does not become ready."""
        self.has_failures = True
        earlier = self._outcomes.get(target.identity) or Outcome(target, Action.UNCHANGED)
        self._outcomes[target.identity] = earlier._replace(live=_live_of(target), error=earlier.error or error)
        if self._report:
            self._report.failed_afterwards(target.manifest, error, _live_of(target))

    def has_failed(self, target: Target) -> bool:
        outcome = self._outcomes.get(target.identity)
        return outcome is not None and outcome.error is not None

    def take(self, targets: Sequence[Target], latest: Sequence[Target] = ()) -> Outcomes:
        """Return the targets' outcomes, with the objects of `latest`, and forget them."""
        identities = (target.identity for target in (targets if self._outcomes else ()))
        known = {identity: self._outcomes.pop(identity) for identity in identities if identity in self._outcomes}
        for target in latest:
            outcome = known.get(target.identity) or Outcome(target, Action.UNCHANGED)
            known[target.identity] = outcome._replace(live=_live_of(target))
        return Outcomes(targets, known)

    def warn(self, message: str, about: Manifest | None = None) -> None:
        """Pass on a warning that is part of no outcome."""
        if self._report:
            self._report.warn(message, about)

    def note_side_effect(self, note: str) -> None:
        if self._report:
            self._report.note_side_effect(note)

    def progress(self, line: str) -> None:
        if self._report:
            self._report.progress(line)


def _live_of(target: Target) -> Manifest | None:
    return None if target.live is UNREAD else target.live
