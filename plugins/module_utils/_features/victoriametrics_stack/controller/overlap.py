"""A slow run never undoes a newer one. It writes a child only over the version that it read before the input."""

from __future__ import annotations

from dataclasses import replace

from ...._base.data import Manifest, is_terminating, uid_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._engine import ObjectPolicy, PolicyWrapper, SkipReason, Target

MOST_PASSES = 4
OVERTAKEN = SkipReason(Reason.CONFLICT, "Someone changed it after this run had read it.", warn=False)


class _AsItWasRead(PolicyWrapper):
    def __init__(self, inner: ObjectPolicy, seen: Manifest | None) -> None:
        super().__init__(inner)
        self._version = _version_of(seen)

    def reason_not_to_write(self, live: Manifest | None) -> SkipReason | None:
        return None if _version_of(live) == self._version else OVERTAKEN


def only_over(seen: Manifest | None, target: Target) -> Target:
    return replace(target, policy=_AsItWasRead(target.policy, seen))


def is_overtaken(failure: SteadyStateError | None) -> bool:
    """Whether the parent should be read and rendered again."""
    return failure is not None and failure.reason == Reason.CONFLICT


def _version_of(live: Manifest | None) -> object:
    """A new status does not count. What is being deleted is as good as gone."""
    if not live or is_terminating(live):
        return None
    return uid_of(live), live["metadata"].get("generation") or live["metadata"].get("resourceVersion")


class ReadAgain(Exception):
    """What the pass has read may be out of date. It has written nothing yet but the users' Secrets."""
