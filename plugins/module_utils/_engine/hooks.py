"""Lets what the engine does with one object depend on the rest of the task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._base.data import Manifest
from .._base.errors import SteadyStateError
from .._cluster.discovery import Resource
from .model import Position, Target
from .plans import Plan


class Blocked(NamedTuple):
    """A write that another object may have made the server refuse."""

    target: Target
    error: SteadyStateError


class WriteHook:
    """The engine calls these in about this order, and from several threads. By default each does nothing."""

    def position(self, target: Target) -> Position | None:
        """Return when to apply the object, if not by its phase and kind alone."""
        return None

    def note_listed(self, resource: Resource, live: Manifest) -> None:
        """Take note of an object that a list came across, and that is no target."""

    def note_whole_list(self, resource: Resource, namespace: str | None) -> None:
        """Take note that every object of the kind has been listed there."""

    def must_wait_for_others(self, target: Target) -> bool:
        """Whether the object cannot be found unchanged before the earlier waves are written."""
        return False

    def departing(self) -> Sequence[Target]:
        """Return what the task will prune once the targets are applied. It counts towards max_deletions at once."""
        return ()

    def will_delete(self, targets: Sequence[Target]) -> None:
        """Take note of deletes before any is counted or sent. To stop them, raise."""

    def before_later_waves(self) -> None:
        """Namespaces and CRDs are in place, and nothing else is written yet."""

    def bound(self, target: Target, live: Manifest | None) -> Target:
        """Return the target to apply, now that the earlier waves are written."""
        return target

    def amended(self, target: Target, plan: Plan) -> Plan:
        """Return the plan to carry out. It is called only for a change."""
        return plan

    def note(self, target: Target, live: Manifest | None) -> None:
        """Take note of an object that was just read, written or waited for."""

    def unblock(self, blocked: Sequence[Blocked], may_delete: bool) -> list[Blocked]:
        """Clear what stands in the way of these writes, and return those that are worth another try.

        `may_delete` is false once an object has failed.
        """
        return []

    def note_pending(self, target: Target, why: str, may_delete: bool) -> None:
        """Take note of why an object that is waited for is not ready."""
