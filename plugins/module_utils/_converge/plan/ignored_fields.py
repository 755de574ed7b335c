"""Implements `ignore_fields`: the manifest's value is used on create, and the live value is kept afterwards."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..._data import Manifest
from ..._errors import InputError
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


def parse_path(text: str) -> Path:
    """Return the path of an entry of `ignore_fields`, or raise InputError."""
    path = split_path(text)
    if not path or path in _IDENTITY:
        raise InputError(
            f"ignore_fields: {text!r} is not a field that can be ignored. "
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
        values = [
            item for value in values for name, key, item in fieldsets.members(value, {}) if step in ("*", str(name))
        ]
    return tuple(steps)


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
        if known is None or live is MISSING:
            return live
        # We send exactly the part that we own. Omitting it would reset it, and sending what others own would make us a
        # co-owner.
        return MISSING if ours is None else fieldsets.extract(live, ours)
    if isinstance(desired, list):
        return _keep_in_list(desired, live if isinstance(live, list) else [], path, ours, known)
    if not isinstance(desired, dict) and not (desired is MISSING and isinstance(live, dict)):
        return desired
    wanted = {} if desired is MISSING else desired
    found = live if isinstance(live, dict) else {}
    kept = dict(wanted)
    for name in {**wanted, **found} if path[0] == "*" else [path[0]]:
        inner = _keep(
            wanted.get(name, MISSING),
            found.get(name, MISSING),
            path[1:],
            *_field_sets_below(f"f:{name}", path, ours, known),
        )
        kept[name] = inner
    kept = {name: item for name, item in kept.items() if item is not MISSING}
    # If a map held only ignored keys, it is omitted too, unless the manifest has it empty or it is inside an atomic
    # value.
    return kept if kept or desired == {} or (known is None and desired is not MISSING) else MISSING


def _keep_in_list(
    desired: list[Any], live: list[Any], path: Path, ours: FieldSet | None, known: FieldSet | None
) -> list[Any]:
    is_keyed = known is not None and not fieldsets.is_leaf(known)
    by_key = dict(zip(fieldsets.item_keys(live, known or {}), live))
    kept = []
    for position, key, item in fieldsets.members(desired, known or {}):
        live_item = (
            (by_key.get(key, MISSING) if key else MISSING) if is_keyed else _matching_live_item(item, position, live)
        )
        # An item that does not exist yet is being created, so the manifest's value is used.
        if path[0] in ("*", str(position)) and live_item is not MISSING:
            kept.append(
                _keep(
                    item,
                    live_item,
                    path[1:],
                    *(_field_sets_below(key or "", path, ours, known) if is_keyed else (None, None)),
                )
            )
        else:
            kept.append(item)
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
