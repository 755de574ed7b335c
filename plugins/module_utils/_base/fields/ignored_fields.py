"""Implements `ignore_fields`: the manifest's value is used on create, and the live value is kept afterwards."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..data import Manifest
from ..errors import InputError
from ..kinds import Path
from . import fieldsets
from .compare import MISSING
from .fieldsets import FieldSet

_IDENTITY = {
    ("apiVersion",),
    ("kind",),
    ("metadata",),
    ("metadata", "name"),
    ("metadata", "namespace"),
    ("metadata", "*"),
    ("*",),
}


def split_path(text: str) -> Path:
    """Split a JSON Pointer, or a dotted path whose list positions are written `.0` or `[0]`. Malformed, it is empty."""
    if text.startswith("/"):
        path = tuple(step.replace("~1", "/").replace("~0", "~") for step in text[1:].split("/"))
    else:
        path = tuple(re.sub(r"\[(\d+|\*)\]", r".\1", text).split("."))
    is_malformed = "" in path or (not text.startswith("/") and re.search(r"[][]", "".join(path)))
    return () if is_malformed else path


def parse_path(text: str, option: str = "ignore_fields") -> Path:
    """Return the path of an entry of `ignore_fields`, or raise InputError."""
    path = split_path(text)
    if not path or path in _IDENTITY:
        raise InputError(
            f"{option}: {text!r} is not a field that can be ignored. "
            "Write spec.replicas, spec.ports[*].nodePort or /metadata/annotations/example.com~1key."
        )
    return path


def join_dotted_keys(path: Path, *objects: Manifest) -> Path:
    """Join steps that are really one key with dots in it, as in `data.app.properties`."""
    values: list[Any] = list(objects)
    steps: list[str] = []
    while path:
        keys = {key for value in values if isinstance(value, dict) for key in value}
        length = next((length for length in range(len(path), 1, -1) if ".".join(path[:length]) in keys), 1)
        step = ".".join(path[:length])
        path = path[length:]
        steps.append(step)
        values = _one_step_down(values, step)
    return tuple(steps)


def values_at(manifest: Manifest, path: Path) -> list[Any]:
    """Return what the object has at a path that a user wrote. With `*` in it, there may be several values."""
    values: list[Any] = [manifest]
    for step in join_dotted_keys(path, manifest):
        values = _one_step_down(values, step)
    return values


def _one_step_down(values: list[Any], step: str) -> list[Any]:
    return [item for value in values for name, key, item in fieldsets.members(value, {}) if step in ("*", str(name))]


def keeping_live(desired: Manifest, live: Manifest, paths: Sequence[Path], ours: FieldSet, known: FieldSet) -> Manifest:
    """Return the manifest that leaves the live values at these paths as they are."""
    for path in paths:
        desired = _keep(desired, live, path, ours, known)
    return desired


def with_live_values(desired: Manifest, live: Manifest, paths: Sequence[Path]) -> Manifest:
    """Return the manifest for recreating the object. It has the live values at these paths, whoever owns them."""
    for path in paths:
        desired = _keep(desired, live, join_dotted_keys(path, desired, live), None, None)
    return desired


def _keep(desired: Any, live: Any, path: Path, ours: FieldSet | None, known: FieldSet | None) -> Any:
    """Return `desired`, changed so that applying it keeps the live value at `path`.

    `known` is None inside an atomic value, and `ours` is None where we own nothing.
    """
    if not path:
        return _value_to_send(live, ours, known)
    if isinstance(desired, list):
        return _keep_in_list(desired, live if isinstance(live, list) else [], path, ours, known)
    if isinstance(desired, dict) or (desired is MISSING and isinstance(live, dict)):
        return _keep_in_map(desired, live if isinstance(live, dict) else {}, path, ours, known)
    return desired


def _value_to_send(live: Any, ours: FieldSet | None, known: FieldSet | None) -> Any:
    """Return what to apply for the ignored field itself, or MISSING to omit it."""
    is_inside_atomic_value = known is None
    if is_inside_atomic_value or live is MISSING:
        return live
    # We send exactly the part that we own. Omitting it would reset it, and sending more would make us a co-owner.
    return MISSING if ours is None else fieldsets.extract(live, ours)


def _keep_in_map(desired: Any, live: Manifest, path: Path, ours: FieldSet | None, known: FieldSet | None) -> Any:
    wanted = {} if desired is MISSING else desired
    names = list({**wanted, **live}) if path[0] == "*" else [path[0]]
    kept = dict(wanted)
    for name in names:
        ours_below, known_below = _field_sets_below(f"f:{name}", path, ours, known)
        kept[name] = _keep(wanted.get(name, MISSING), live.get(name, MISSING), path[1:], ours_below, known_below)
    kept = {name: item for name, item in kept.items() if item is not MISSING}
    # A map that held only ignored keys is omitted too, unless it is declared empty or is part of an atomic value.
    keep_even_if_empty = desired == {} or (known is None and desired is not MISSING)
    return kept if kept or keep_even_if_empty else MISSING


def _keep_in_list(
    desired: list[Any], live: list[Any], path: Path, ours: FieldSet | None, known: FieldSet | None
) -> list[Any]:
    has_merge_keys = known is not None and not fieldsets.is_leaf(known)
    by_key = dict(zip(fieldsets.item_keys(live, known or {}), live))
    kept = []
    for position, key, item in fieldsets.members(desired, known or {}):
        if has_merge_keys:
            live_item = by_key.get(key, MISSING) if key else MISSING
        else:
            live_item = _matching_live_item(item, position, live)
        # An item that does not exist yet is being created, so the manifest's value is used.
        if live_item is MISSING or path[0] not in ("*", str(position)):
            kept.append(item)
        elif has_merge_keys:
            kept.append(_keep(item, live_item, path[1:], *_field_sets_below(key or "", path, ours, known)))
        else:
            kept.append(_keep(item, live_item, path[1:], None, None))
    return [item for item in kept if item is not MISSING]


def _matching_live_item(item: Any, position: int, live: list[Any]) -> Any:
    if isinstance(item, dict) and "name" in item:
        return next((other for other in live if isinstance(other, dict) and other.get("name") == item["name"]), MISSING)
    return live[position] if position < len(live) else MISSING


def _field_sets_below(
    key: str, path: Path, ours: FieldSet | None, known: FieldSet | None
) -> tuple[FieldSet | None, FieldSet | None]:
    if known is None or (len(path) > 1 and known.get(key) == {}):
        return None, None
    return (ours or {}).get(key), known.get(key, {})
