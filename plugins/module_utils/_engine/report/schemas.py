"""Puts a summary in the place of a CRD's schema, which often has thousands of lines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._base.data import Manifest, dig, some_of

_MOST_FIELDS_SHOWN = 20  # a schema with no more than these is shown as it is
_BELOW = ("properties", "items", "additionalProperties")


def with_summaries(before: Manifest | None, after: Manifest | None) -> tuple[Manifest | None, Manifest | None]:
    old, new = (_fields_by_version(crd) for crd in (before, after))
    summaries: dict[Any, tuple[str, str]] = {}
    for name in {*old, *new}:
        was, now = old.get(name, {}), new.get(name, {})
        if max(len(was), len(now)) > _MOST_FIELDS_SHOWN:
            changes = _changes(was, now) if was and now else ""
            summaries[name] = (f"a schema of {len(was) - 1:,} fields", f"a schema of {len(now) - 1:,} fields{changes}")
    return _summarised(before, summaries, 0), _summarised(after, summaries, 1)


def _versions(crd: Manifest | None) -> list[Any]:
    versions = dig(crd, "spec", "versions")
    return versions if isinstance(versions, list) else []


def _fields_by_version(crd: Manifest | None) -> dict[str, dict[str, Any]]:
    return {
        str(dig(each, "name")): dict(_fields(dig(each, "schema", "openAPIV3Schema"), "")) for each in _versions(crd)
    }


def _fields(schema: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield each field's path with its own keywords. The root's path is empty."""
    if not isinstance(schema, dict):
        return
    yield path, {key: value for key, value in schema.items() if key not in _BELOW or not isinstance(value, dict)}
    properties = schema.get("properties")
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        yield from _fields(inner, f"{path}.{name}".lstrip("."))
    yield from _fields(schema.get("items"), f"{path}[]")
    yield from _fields(schema.get("additionalProperties"), f"{path}.*")


def _changes(was: dict[str, Any], now: dict[str, Any]) -> str:
    groups = {
        "removed": [path for path in was if path not in now],
        "added": [path for path in now if path not in was],
        "changed": [path or "its root" for path in now if was.get(path, now[path]) != now[path]],
    }
    return "".join(f"; {what} {some_of(paths)}" for what, paths in groups.items() if paths)


def _summarised(crd: Manifest | None, summaries: dict[Any, tuple[str, str]], side: int) -> Manifest | None:
    if not crd or not summaries:
        return crd
    versions = [
        {**each, "schema": summaries[name][side]} if (name := str(dig(each, "name"))) in summaries else each
        for each in _versions(crd)
    ]
    return {**crd, "spec": {**crd["spec"], "versions": versions}}
