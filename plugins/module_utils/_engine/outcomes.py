"""What the engine tells its caller: one outcome for each target. The user's report is made from the same."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from types import MappingProxyType
from typing import NamedTuple

from .._base.data import Manifest
from .._base.errors import SteadyStateError
from .._base.fields.compare import Location
from .model import Identity, SkipReason, Target


class Action(Enum):
    CREATED = "created"
    UPDATED = "updated"
    RECREATED = "recreated"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    FAILED = "failed"


_WRITES = (Action.CREATED, Action.UPDATED, Action.RECREATED, Action.DELETED)


class Outcome(NamedTuple):
    target: Target
    action: Action
    live: Manifest | None = None  # afterwards, or as predicted; kept only when asked for
    changed: Sequence[Location] = ()
    error: SteadyStateError | None = None  # also of an object that was written, and then did not become ready
    skip_reason: SkipReason | None = None
    is_missing: bool = False  # It failed or was skipped, and is known not to exist.
    # The rest is for the report. An engine that has one keeps neither `before` nor `after`.
    before: Manifest | None = None
    after: Manifest | None = None
    is_verified: bool = True
    remark: str = ""
    details: Mapping[str, list[str]] = MappingProxyType({})
    warnings: Sequence[str] = ()

    @property
    def is_written(self) -> bool:
        return self.action in _WRITES

    def as_failure(self, error: SteadyStateError) -> Outcome:
        return Outcome(self.target, Action.FAILED, self.live, error=error)

    def has_changed(self, *path: str) -> bool:
        """Whether the write changed this field, or something below it."""
        return any(location[: len(path)] == path for location in self.changed)


class Outcomes:
    """The outcomes of one call, in the order of its targets."""

    def __init__(self, targets: Sequence[Target], known: Mapping[Identity, Outcome]) -> None:
        """A target with no known outcome is unchanged. Most are, and their outcomes are made only when asked for."""
        self._targets = targets
        self._known = known

    def __iter__(self) -> Iterator[Outcome]:
        return map(self.of, self._targets)

    def of(self, target: Target) -> Outcome:
        return self._known.get(target.identity) or Outcome(target, Action.UNCHANGED)

    @property
    def eventful(self) -> list[Outcome]:
        """Those that were written, skipped or have failed."""
        return [each for each in self._known.values() if each.error or each.action is not Action.UNCHANGED]

    @property
    def failed(self) -> list[Outcome]:
        return [each for each in self._known.values() if each.error]

    def raise_first_error(self) -> None:
        for outcome in self._known.values():
            if outcome.error:
                raise outcome.error
