"""Sets of fields in the format of a managedFields entry (FieldsV1).

A set is a tree of dicts. `f:name` is a map's key, `k:{"port":80}` a list's item by its key fields,
`v:"x"` a list's item by value, and `.` the node itself. An empty dict is a leaf, owned whole.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, Dict

from ..data import dig

FieldSet = Dict[str, Any]


def is_leaf(fields: FieldSet) -> bool:
    return not fields or (len(fields) == 1 and "." in fields)


def union(sets: Iterable[FieldSet]) -> FieldSet:
    merged: FieldSet = {}
    for fields in sets:
        for key, inner in fields.items():
            if key not in merged:
                merged[key] = inner
            elif merged[key] or inner:
                merged[key] = union([merged[key] or {".": {}}, inner or {".": {}}])
    return merged


def subtract(fields: FieldSet, removed: FieldSet) -> FieldSet:
    """Return the fields that are neither in `removed` nor below one of its leaves."""
    rest: FieldSet = {}
    for key, inner in fields.items():
        if key not in removed:
            rest[key] = inner
        elif removed[key] and not is_leaf(left := subtract(inner, removed[key])):
            rest[key] = left
    return rest


def from_keys(keys: Sequence[str]) -> FieldSet:
    """Return the set that holds one field."""
    return {keys[0]: from_keys(keys[1:])} if keys else {}


def has(fields: FieldSet, path: Sequence[str]) -> bool:
    """Whether the set holds the field at a path of map keys."""
    return dig(fields, *(f"f:{step}" for step in path)) is not None


def leaves(fields: FieldSet) -> set[tuple[str, ...]]:
    """Return the keys that lead to each leaf. A node that is itself owned gives a path that ends in `.`."""
    return {(key, *rest) for key, inner in fields.items() for rest in (leaves(inner) if inner else [()])}


def item_keys(items: Sequence[Any], fields: FieldSet) -> list[str | None]:
    """Return, for each item of a list, the key under which the set holds it."""
    keys, names, index = _keys_among(tuple(fields))
    if not keys:
        return [None] * len(items)
    if keys[0].startswith("v:"):
        return [next((key for key in keys if _parsed(key) == item), None) for item in items]

    def key_of(item: Any) -> str | None:
        if not isinstance(item, dict):
            return None
        return index.get(repr([item.get(name) for name in names])) or _defaulted_key(item, keys, fields)

    return [key_of(item) for item in items]


@lru_cache(maxsize=256)
def _keys_among(members: tuple[str, ...]) -> tuple[list[str], tuple[str, ...], dict[str, str]]:
    """Return the keys of a list's items, the fields that make up a key, and each key by the values of those."""
    keys = [key for key in members if key.startswith(("k:", "v:"))]
    if not keys or keys[0].startswith("v:"):
        return keys, (), {}
    names = tuple(_parsed(keys[0]))
    return keys, names, {repr([_parsed(key).get(name) for name in names]): key for key in keys}


def _defaulted_key(item: dict[str, Any], keys: list[str], fields: FieldSet) -> str | None:
    """Find the key of an item that leaves a key field to its default, as a port does with its protocol."""

    def is_default(key: str, name: str, value: Any) -> bool:
        return f"f:{name}" not in fields[key] or (name, value) == ("protocol", "TCP")

    for key in keys:
        parts = _parsed(key).items()
        if all(item[name] == value if name in item else is_default(key, name, value) for name, value in parts):
            return key
    return None


@lru_cache(maxsize=4096)
def _parsed(key: str) -> Any:
    return json.loads(key[2:])


def members(value: Any, fields: FieldSet) -> list[tuple[Any, str | None, Any]]:
    """Return a map's or a list's members as (name or position, key in a set, value)."""
    if isinstance(value, dict):
        return [(name, f"f:{name}", item) for name, item in value.items()]
    if isinstance(value, list):
        return list(zip(range(len(value)), item_keys(value, fields), value))
    return []


def members_by_key(value: Any, fields: FieldSet) -> dict[str, Any]:
    """Return a map's or a list's members by their key in a set. List items that the set lacks are left out."""
    return {key: item for name, key, item in members(value, fields) if key}


def extract(value: Any, fields: FieldSet) -> Any:
    """Return the part of a value that the set holds."""
    if is_leaf(fields) or not isinstance(value, (dict, list)):
        return value
    held = {name: extract(item, fields[key]) for name, key, item in members(value, fields) if key in fields}
    return held if isinstance(value, dict) else list(held.values())


def missing_from(value: Any, fields: FieldSet) -> FieldSet:
    """Return those of the fields that the value does not have."""
    found = members_by_key(value, fields)
    missing: FieldSet = {}
    for key, inner in fields.items():
        if key != "." and key not in found:
            missing[key] = inner
        elif key != "." and (below := missing_from(found[key], inner)):
            missing[key] = below
    return missing


def member_path(parent: str, key: str) -> str:
    """Name a member for people, as in `spec.ports[port=80,protocol=TCP].name`."""
    if key.startswith("f:"):
        return f"{parent}.{key[2:]}" if parent else key[2:]
    parsed = _parsed(key)
    selector = ",".join(f"{name}={value}" for name, value in parsed.items()) if isinstance(parsed, dict) else parsed
    return f"{parent}[{selector}]"


def path_of(keys: Sequence[str]) -> str:
    return reduce(member_path, keys, "")


def fields_of(value: Any, known: FieldSet) -> FieldSet:
    """Return the fields that applying the value would own, taking lists' keys from the fields already `known`."""
    return {key: fields_of(item, known.get(key, {})) for name, key, item in members(value, known) if key}


def empty_lists(desired: Any, live: Any) -> FieldSet:
    """Return the lists that are empty in both. An apply does not come to own an empty list that merges by key."""
    if not isinstance(desired, dict) or not isinstance(live, dict):
        return {}
    below = {name: empty_lists(item, live.get(name)) for name, item in desired.items()}
    return {f"f:{name}": found for name, found in below.items() if found or desired[name] == live.get(name) == []}


def locate(desired: Any, path: Sequence[str], known: FieldSet) -> FieldSet:
    """Return the known fields at a path (`*` is any member), cut short where a value is owned whole.

    Of a list, only the desired items count.
    """
    if isinstance(desired, list):
        candidates = members(desired, known)
    else:
        candidates = [(key[2:], key, dig(desired, key[2:])) for key in known if key.startswith("f:")]
    found: FieldSet = {}
    for name, key, item in candidates:
        if key and path[0] in ("*", str(name)):
            if len(path) == 1 or not known[key]:
                found[key] = {}
            elif below := locate(item, path[1:], known[key]):
                found[key] = below
    return found
