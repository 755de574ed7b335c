"""The reasons why an object is not deleted. Each guard is a pure function of the live object and the cause."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from ..._data import Manifest
from .. import kinds
from ..model import KEEP, SkipReason, is_annotated


class Cause(Enum):
    ABSENT = "state=absent"  # The user named the object.
    PRUNE = "prune"
    RECREATE = "recreate"


def holds_data(live: Manifest, cause: Cause) -> SkipReason | None:
    if cause is Cause.ABSENT or kinds.group_kind(live) not in kinds.NEVER_AUTO_DELETED:
        return None
    if cause is Cause.RECREATE:
        return SkipReason("Spared", f"Restore the field: recreate never deletes a {live['kind']}.")
    return SkipReason("Spared", f"It left the set, but a {live['kind']} is never pruned. Delete it with state=absent.")


def is_kept(live: Manifest, cause: Cause) -> SkipReason | None:
    if cause is Cause.ABSENT or not is_annotated(live, KEEP):
        return None
    if cause is Cause.RECREATE:
        return SkipReason("Kept", f"Restore the field: recreate never deletes an object annotated {KEEP}.")
    return SkipReason("Kept", f"It is no longer wanted, and stays because of {KEEP}.", warn=False)


GUARDS: tuple[Callable[[Manifest, Cause], SkipReason | None], ...] = (holds_data, is_kept)


def guard_skip_reason(live: Manifest, cause: Cause) -> SkipReason | None:
    """Return the first reason of the guards that hold for every feature."""
    return next(filter(None, (guard(live, cause) for guard in GUARDS)), None)
