"""Records in a set's parent which objects of its input could not be created, since those leave no other trace."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ...._base.data import Manifest, describe, is_object_name
from ...._base.redaction import could_be_content
from ...._cluster.errors import ApiError
from .parent import ApplySet

_KEY = "not_created"  # in the parent's data, with one object on each line
_MOST_RECORDED = 200


def unapplied_in(members: ApplySet) -> list[str]:
    return members.data.get(_KEY, "").splitlines()


def record_unapplied(members: ApplySet, failed: Sequence[Manifest], tried: Iterable[Manifest] | None) -> None:
    """Several tasks may each apply a part of a set. `tried` is this task's part, or None if it has the whole set."""
    recorded = unapplied_in(members)
    of_other_tasks = set(recorded) - set(map(_line, tried)) if recorded and tried is not None else set()
    lines = sorted({*of_other_tasks, *map(_line, failed)})[:_MOST_RECORDED]
    if lines != recorded:
        with suppress(ApiError):  # What refused the objects may refuse this too, and the task has said so.
            members.update_data({_KEY: "\n".join(lines) or None}, "the record of what could not be created changes")


def _line(manifest: Manifest) -> str:
    name = manifest["metadata"]["name"]
    is_safe_to_store = is_object_name(name) or not could_be_content(name)
    return describe(manifest) if is_safe_to_store else str(manifest["kind"])
