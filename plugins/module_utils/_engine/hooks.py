"""Lets what is written for one object of a task depend on what has become of the others."""

from __future__ import annotations

from .._base.data import Manifest
from .model import Target
from .plan.plans import Plan


class WriteHook:
    """The engine calls these from several threads. By default each does nothing."""

    def must_wait_for_others(self, target: Target) -> bool:
        """Whether the object cannot be found unchanged before the earlier waves are written."""
        return False

    def bound(self, target: Target, live: Manifest | None) -> Target:
        """Return the target to apply, now that the earlier waves are written."""
        return target

    def amended(self, target: Target, plan: Plan) -> Plan:
        """Return the plan to carry out. It is called only for a change."""
        return plan

    def note(self, target: Target, live: Manifest | None) -> None:
        """Take note of an object that was just read, written or waited for."""
