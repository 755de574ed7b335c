"""Reports how an update affects other field managers: what it overrides, what it removes, and what they keep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..._base.data import Manifest, some_of
from ..._base.fields import fieldsets
from ..._base.fields.compare import MISSING
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import CONTROL_PLANE, Ownership, fields_in
from ..._base.names import LAST_APPLIED
from ..model import Options

_NOT_CONTENT: FieldSet = {"f:status": {}, "f:metadata": {"f:annotations": {f"f:{LAST_APPLIED}": {}}}}
# Helm adds these to every object of a release.
_HELMS_MARKS: FieldSet = {
    "f:metadata": {
        "f:annotations": {"f:meta.helm.sh/release-name": {}, "f:meta.helm.sh/release-namespace": {}},
        "f:labels": {"f:app.kubernetes.io/managed-by": {}},
    }
}
_MOST_NAMED = 20


def overridden_managers(owners: Ownership, before: Manifest, after: Manifest) -> list[str]:
    """Return the other managers that had set a value which the update changes or removes."""
    return sorted(
        {
            entry.get("manager", "")
            for entry in owners.entries
            if entry.get("manager") != owners.manager and any(changed_paths(before, after, _content(entry)))
        }
    )


def adoption_warnings(
    adopted: Sequence[Manifest], declared: FieldSet, before: Manifest, after: Manifest, options: Options
) -> list[str]:
    """Name the fields that go because their manager is adopted and the manifest lacks them."""
    warnings = []
    if adopted and options.empty_is_disposable:
        before, after = _without_empty_fields(before), _without_empty_fields(after)
    for entry in adopted:
        fields = fieldsets.subtract(fieldsets.subtract(_content(entry), _HELMS_MARKS), options.disposable_fields)
        if paths := list(changed_paths(before, after, fields, declared)):
            loss = f"Taking it over from {entry['manager']} removes {some_of(paths, _MOST_NAMED)}."
            warnings.append(f"{loss} {options.adoption_advice}".rstrip())
    return warnings


def _without_empty_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empty_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _without_empty_fields(item) for key, item in value.items()}
    return {key: item for key, item in fields.items() if item not in (None, {}, [], "")}


def shared_field_warnings(old: FieldSet, new: Ownership, after: Manifest) -> list[str]:
    """Warn of the fields that left the manifest, but stay because another manager owns them too."""
    return [
        f"{some_of(paths, _MOST_NAMED)} left the manifest, but stays because {entry['manager']} owns it too. "
        f"To remove it, add {entry['manager']} to adopt_managers."
        for entry in new.entries
        if not new.is_ours(entry) and not entry.get("subresource") and entry.get("manager") not in CONTROL_PLANE
        if (paths := list(_co_owned_paths(after, old, new.ours, fields_in(entry))))
    ]


def _content(entry: Manifest) -> FieldSet:
    return fieldsets.subtract(fields_in(entry), _NOT_CONTENT)


def changed_paths(
    before: Any, after: Any, fields: FieldSet, declared: FieldSet | None = None, at: str = ""
) -> Iterator[str]:
    """Yield the paths of the fields that are gone or have another value, but for the declared ones."""
    remaining = fieldsets.members_by_key(after, fields)
    for name, key, item in fieldsets.members(before, fields):
        if not key or key not in fields or remaining.get(key, MISSING) == item:
            continue
        path = fieldsets.member_path(at, key)
        is_declared = key in (declared or {})
        if not fields[key] or (key not in remaining and not key.startswith("f:")):
            # A manager that owns an empty map does not own the keys that others add to it later.
            if not is_declared and not _is_filled_map(item, remaining.get(key)):
                yield path
        else:
            yield from changed_paths(item, remaining.get(key), fields[key], (declared or {}).get(key), path)


def _is_filled_map(before: Any, after: Any) -> bool:
    return before == {} and isinstance(after, dict)


def _co_owned_paths(value: Any, old: FieldSet, new: FieldSet, theirs: FieldSet, at: str = "") -> Iterator[str]:
    for name, key, item in fieldsets.members(value, old):
        if not key or key not in old or key not in theirs:
            continue
        path = fieldsets.member_path(at, key)
        if key not in new and (not key.startswith("f:") or not (old[key] or theirs[key])):
            yield path
        elif old[key]:
            yield from _co_owned_paths(item, old[key], new.get(key, {}), theirs[key], path)
