"""Says whose fields an update touches: whom it undoes, what an adoption removes, and what stays against our wish."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..._data import Manifest, some_of
from ..load.manifests import LAST_APPLIED
from . import fieldsets
from .compare import MISSING
from .fieldsets import FieldSet
from .managed_fields import CONTROL_PLANE, Ownership, fields_in

_BOOKKEEPING: FieldSet = {"f:status": {}, "f:metadata": {"f:annotations": {f"f:{LAST_APPLIED}": {}}}}
_MOST_NAMED = 20


def undone_managers(owners: Ownership, before: Manifest, after: Manifest) -> list[str]:
    """Return the other managers that had set a value which the update changes or removes."""
    return sorted(
        {
            entry.get("manager", "")
            for entry in owners.entries
            if entry.get("manager") != owners.manager and any(_changed(before, after, _content(entry)))
        }
    )


def adoption_warnings(adopted: Sequence[Manifest], declared: FieldSet, before: Manifest, after: Manifest) -> list[str]:
    """Name the fields that go because their manager is adopted and the manifest lacks them."""
    return [
        f"Taking it over from {entry['manager']} removes {some_of(paths, _MOST_NAMED)}. "
        "To set only a part of an object, use state=patched."
        for entry in adopted
        if (paths := list(_changed(before, after, _content(entry), declared)))
    ]


def shared_field_warnings(old: FieldSet, new: Ownership, after: Manifest) -> list[str]:
    """Name the fields that we let go of, and that stay because someone else owns them too."""
    return [
        f"{some_of(paths, _MOST_NAMED)} left the manifest, but stays because {entry['manager']} owns it too. "
        f"To remove it, add {entry['manager']} to adopt_managers."
        for entry in new.entries
        if not new.is_ours(entry) and not entry.get("subresource") and entry.get("manager") not in CONTROL_PLANE
        if (paths := list(_staying(after, old, new.ours, fields_in(entry))))
    ]


def _content(entry: Manifest) -> FieldSet:
    return fieldsets.subtract(fields_in(entry), _BOOKKEEPING)


def _changed(
    before: Any, after: Any, fields: FieldSet, declared: FieldSet | None = None, at: str = ""
) -> Iterator[str]:
    """Yield the paths of the fields that are gone or have another value, but for the declared ones."""
    remaining = {key: item for name, key, item in fieldsets.members(after, fields) if key}
    for name, key, item in fieldsets.members(before, fields):
        if not key or key not in fields or remaining.get(key, MISSING) == item:
            continue
        path, is_declared = fieldsets.member_path(at, key), key in (declared or {})
        if not fields[key] or (key not in remaining and not key.startswith("f:")):
            # Owning an empty map says nothing about what others put into it later.
            yield from [] if is_declared or _is_filled_map(item, remaining.get(key)) else [path]
        else:
            yield from _changed(item, remaining.get(key), fields[key], (declared or {}).get(key), path)


def _is_filled_map(before: Any, after: Any) -> bool:
    return before == {} and isinstance(after, dict)


def _staying(value: Any, old: FieldSet, new: FieldSet, theirs: FieldSet, at: str = "") -> Iterator[str]:
    for name, key, item in fieldsets.members(value, old):
        if not key or key not in old or key not in theirs:
            continue
        path = fieldsets.member_path(at, key)
        if key not in new and (not key.startswith("f:") or not (old[key] or theirs[key])):
            yield path
        elif old[key]:
            yield from _staying(item, old[key], new.get(key, {}), theirs[key], path)
