"""The reasons why an object is not deleted. Each guard is a pure function of the live object and the cause."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum

from .._base import kinds
from .._base.data import Manifest
from .._base.reasons import Reason
from .model import SkipReason, keep_annotation


class Cause(Enum):
    ABSENT = "state=absent"  # The user named the object, and no set.
    REMOVAL = "the removal of its set"  # As a prune, but since the user named the object, it may hold data.
    PRUNE = "prune"
    RECREATE = "recreate"
    RECORD = "bookkeeping"  # The object is a record of the task's own. It gets no row, and is not counted.


def holds_data(live: Manifest, cause: Cause) -> SkipReason | None:
    if cause in (Cause.ABSENT, Cause.REMOVAL) or kinds.group_kind(live) not in kinds.NEVER_AUTO_DELETED:
        return None
    if cause is Cause.RECREATE:
        return SkipReason(Reason.SPARED, f"Restore the field: recreate never deletes a {live['kind']}.")
    return SkipReason(
        Reason.SPARED, f"It left the set, but a {live['kind']} is never pruned. Delete it with state=absent."
    )


def is_kept(live: Manifest, cause: Cause) -> SkipReason | None:
    if cause is Cause.ABSENT or not (annotation := keep_annotation(live)):
        return None
    if cause is Cause.RECREATE:
        return SkipReason(Reason.KEPT, f"Restore the field: recreate never deletes an object annotated {annotation}.")
    return kept_because_of(annotation)


def kept_because_of(annotation: str) -> SkipReason:
    why = (
        f"It is no longer wanted, and stays because of {annotation}. To delete it, use state=absent with no apply_set."
    )
    return SkipReason(Reason.KEPT, why, warn=False)


GUARDS: tuple[Callable[[Manifest, Cause], SkipReason | None], ...] = (holds_data, is_kept)


def guard_skip_reason(live: Manifest, cause: Cause) -> SkipReason | None:
    """Return the first reason of the guards that hold for every feature."""
    return next(filter(None, (guard(live, cause) for guard in GUARDS)), None)
