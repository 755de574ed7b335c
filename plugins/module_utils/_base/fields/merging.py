"""Merges values locally in the way that server-side apply does, with the list keys that a field set gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .fieldsets import FieldSet, is_leaf, members, members_by_key


def remove(value: Any, dropped: FieldSet, kept: FieldSet) -> Any:
    """Return the value as the server leaves it when one manager gives up `dropped`, while `kept` still has owners."""
    if not isinstance(value, (dict, list)):
        return value
    rest = {}
    for name, key, item in members(value, dropped):
        if key not in dropped:
            rest[name] = item
        elif key in kept:
            rest[name] = remove(item, dropped[key], kept[key])
    return rest if isinstance(value, dict) else list(rest.values())


def extended(owned: Any, desired: Any, fields: FieldSet) -> Any:
    """Return what `fieldsets.extract` gave, with the desired values set on top."""
    if is_leaf(fields) or type(owned) is not type(desired) or not isinstance(desired, (dict, list)):
        return desired
    if isinstance(desired, dict):
        merged = {name: extended(owned.get(name), item, fields.get(f"f:{name}", {})) for name, item in desired.items()}
        return {**owned, **merged}
    items: dict[Any, Any] = {key: item for position, key, item in members(owned, fields)}
    for position, key, item in members(desired, fields):
        items[key or position] = extended(items.get(key), item, fields[key]) if key else item
    return list(items.values())


def in_order_of(live: Any, value: Any, known: FieldSet) -> Any:
    """Return the value with the items of each keyed list in their live order, and new items last."""
    if is_leaf(known) or not isinstance(value, (dict, list)):
        return value
    found = members_by_key(live, known)
    ordered = [
        (name, key, in_order_of(found[key], item, known.get(key, {})) if key and key in found else item)
        for name, key, item in members(value, known)
    ]
    if isinstance(value, dict):
        return {name: item for name, key, item in ordered}
    places: dict[str | None, int] = {key: place for place, key in enumerate(found)}
    return [item for name, key, item in sorted(ordered, key=lambda member: places.get(member[1], len(places)))]


def overlay(live: Any, desired: Any, known: FieldSet | None) -> Any:
    """Estimate the server's merge. It is used where the server cannot do the merge itself."""
    if known == {} or type(live) is not type(desired) or not isinstance(desired, (dict, list)):
        return desired
    known = known or {}
    if isinstance(desired, dict):
        return {
            **live,
            **{name: overlay(live.get(name), item, known.get(f"f:{name}")) for name, item in desired.items()},
        }
    if is_leaf(known):
        return desired
    others = {key or position: item for position, key, item in members(live, known)}
    merged = [
        overlay(others.pop(key or "", None), item, known.get(key or ""))
        for position, key, item in members(desired, known)
    ]
    return [*merged, *others.values()]


def restore_emptied(merged: Any, desired: Any, live: Any, known: FieldSet) -> Any:
    """Put back each map or list that the manifest empties: the server drops one whose last member it removes."""
    if desired in ({}, []):
        return desired if merged is None and live else merged
    if not isinstance(merged, (dict, list)):
        return merged
    wanted = members_by_key(desired, known)
    old = members_by_key(live, known)

    def restored(key: str | None, item: Any) -> Any:
        if key and key in wanted and key in old:
            return restore_emptied(item, wanted[key], old[key], known.get(key, {}))
        return item

    if isinstance(merged, list):
        return [restored(key, item) for position, key, item in members(merged, known)]
    found = {key[2:]: restored(key, merged.get(key[2:])) for key in wanted if key.startswith("f:")}
    return {**merged, **{name: item for name, item in found.items() if item is not None}}


def emptied(desired: Any, live: Any, merged: Any, known: FieldSet) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Yield where the merge takes the last member of a live map or keyed list, with the empty value that is left."""
    if desired in ({}, []):
        if live and merged == desired and not is_leaf(known):
            yield (), desired
        return
    wanted = members_by_key(desired, known)
    left = members_by_key(merged, known)
    for name, key, item in members(live, known):
        if key and key in wanted and key in left:
            yield from (
                ((name, *path), empty) for path, empty in emptied(wanted[key], item, left[key], known.get(key, {}))
            )
