"""Interprets the errors with which the API server rejects an update."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..._cluster.errors import ApiError
from ..._data import Manifest
from ..._errors import SteadyStateError
from .. import kinds
from . import fieldsets
from .fieldsets import FieldSet

_IMMUTABLE = re.compile(
    r"immutable|may not change|cannot change|can ?not be (changed|modified|updated)|may not be (changed|updated)"
    r"|updates to .* are forbidden|must not be changed|is not mutable",
    re.IGNORECASE,
)
_UNION_VIOLATION = re.compile(
    r"may not be (specified|used|set)|may not specify more than|only allowed (for|when)"
    r"|may only be (set|used|specified)|must not be (set|specified|present)|(should not|cannot) be (set|specified)"
    r"|mutually exclusive|(exactly|only|at most) one|cannot (be both|both be|set both)|can only be set",
    re.IGNORECASE,
)
_NAME_CLASH_REASONS = ("FieldValueDuplicate", "FieldValueRequired")
_ITEM_NAME = re.compile(r"(\w+)\[\d+\]\.name$")
_MANAGER = re.compile(r'conflicts? with "((?:[^"\\]|\\.)*)"')


def is_invalid(error: ApiError) -> bool:
    """Whether the kind's own validation refused it. Admission policies answer 422 too, but about something else."""
    return error.code == 422 and not is_admission_error(error)


def is_admission_error(error: SteadyStateError) -> bool:
    """Whether a webhook or an admission policy refused the request, or a webhook could not be asked."""
    return "AdmissionPolicy" in str(error) or "admission webhook" in str(error) or is_webhook_failure(error)


def is_webhook_failure(error: SteadyStateError) -> bool:
    return "failed calling webhook" in str(error)


def webhook_was_unreachable(error: SteadyStateError, configuration: Manifest) -> bool:
    """Whether the request failed because a webhook of this configuration did not answer."""
    hooks = configuration.get("webhooks") or [] if kinds.is_admission(kinds.group_kind(configuration)) else []
    return any(f'failed calling webhook "{hook["name"]}"' in str(error) for hook in hooks)


def is_immutable(error: ApiError) -> bool:
    return is_invalid(error) and any(_IMMUTABLE.search(cause.get("message", "")) for cause in error.causes)


def conflicting_manager(cause: dict[str, str]) -> str:
    named = _MANAGER.search(cause.get("message", ""))
    return named[1] if named else "another manager"


def stale_union_members(error: ApiError, desired: Manifest, live: Manifest, known: FieldSet, force: bool) -> FieldSet:
    """Return the live members of a union, such as a volume's source, other than the one that the manifest sets."""
    causes = (
        [cause for cause in error.causes if _UNION_VIOLATION.search(cause.get("message", ""))]
        if is_invalid(error)
        else []
    )
    return fieldsets.union(
        fieldsets.from_keys(keys)
        for cause in causes
        if (path := re.findall(r"[^.\[\]]+", cause.get("field", "")))
        for keys, is_owned in _stale_fields(desired, live, path, known, _words_of(cause), ())
        if force or not is_owned
    )


def _words_of(cause: dict[str, str]) -> set[str]:
    """Return the words of the reason, without the refused value that the server quotes before it."""
    return set(re.findall(r"\w+", cause.get("message", "").rpartition(": ")[2]))


def items_with_changed_key(error: ApiError, desired: Manifest, live: Manifest, known: FieldSet) -> FieldSet:
    """Return the live list items that match one of ours by name but not by merge key, such as a renumbered port.

    The server would keep both items, and then reject the name that they share, or that they both lack.
    """
    reported = (
        _ITEM_NAME.search(cause.get("field", ""))
        for cause in error.causes
        if cause.get("reason") in _NAME_CLASH_REASONS
    )
    lists = {f"f:{match[1]}" for match in reported if match} if is_invalid(error) else set()
    return fieldsets.union(
        fieldsets.from_keys(keys) for keys in _same_name_items(desired, live, known, ()) if keys[-2] in lists
    )


def _same_name_items(desired: Any, live: Any, known: FieldSet, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    found = {key: item for name, key, item in fieldsets.members(live, known) if key}
    absent = []
    for name, key, item in fieldsets.members(desired, known):
        if key and key in found:
            yield from _same_name_items(item, found.pop(key), known.get(key, {}), (*keys, key))
        elif isinstance(item, dict):
            absent.append(item.get("name"))
    yield from ((*keys, key) for key, item in found.items() if key.startswith("k:") and item.get("name") in absent)


def _stale_fields(
    desired: Any, live: Any, path: list[str], known: FieldSet, words: set[str], keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Yield each field that must go, and whether someone owns it."""
    if isinstance(desired, list) and isinstance(live, list):
        # The server counts positions in the merged list, so try each of our items.
        live_items = dict(zip(fieldsets.item_keys(live, known), live))
        for position, key, item in fieldsets.members(desired, known):
            if key and key in live_items and (str(position) == path[0] or len(live) != len(desired)):
                yield from _stale_fields(item, live_items[key], path[1:] or [""], known[key], words, (*keys, key))
    elif isinstance(desired, dict) and isinstance(live, dict):
        if len(path) > 1 or (isinstance(desired.get(path[0]), dict) and path[0] in live):
            key = f"f:{path[0]}"
            yield from _stale_fields(
                desired.get(path[0]), live.get(path[0]), path[1:] or [""], known.get(key, {}), words, (*keys, key)
            )
        elif any(live.get(name) != value for name, value in desired.items()):
            names = _other_union_members(desired, live, path[0], words, is_nested=len(keys) > 1)
            yield from (((*keys, f"f:{name}"), f"f:{name}" in known) for name in names)


def _other_union_members(
    desired: dict[str, Any], live: dict[str, Any], reported: str, words: set[str], is_nested: bool
) -> list[str]:
    """Return the live fields that conflict with the union member which the manifest sets.

    The server may report either member. If it reports ours, the other is a field that its message names, or else any
    undeclared map, or an env variable's `value`.
    """
    undeclared = [name for name in live if name not in desired]
    if reported in undeclared:
        return [reported]
    named = [name for name in undeclared if name in words]
    structures = [name for name in undeclared if isinstance(live[name], dict) or name == "value"]
    return named or (structures if is_nested else [])
