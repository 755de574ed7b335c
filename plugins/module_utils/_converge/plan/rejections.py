"""Reads the server's reasons for refusing an update."""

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
_TWO_BRANCHES = re.compile(
    r"may not be (specified|used|set)|may not specify more than|only allowed (for|when)"
    r"|may only be (set|used|specified)|must not be (set|specified|present)|(should not|cannot) be (set|specified)"
    r"|mutually exclusive|(exactly|only|at most) one|cannot (be both|both be|set both)|can only be set",
    re.IGNORECASE,
)
_CLASHES = ("FieldValueDuplicate", "FieldValueRequired")
_ITEM_NAME = re.compile(r"(\w+)\[\d+\]\.name$")
_MANAGER = re.compile(r'conflicts? with "((?:[^"\\]|\\.)*)"')


def is_invalid(error: ApiError) -> bool:
    """Whether the kind's own validation refused it. Admission policies answer 422 too, but about something else."""
    return error.code == 422 and not is_by_admission(error)


def is_by_admission(error: SteadyStateError) -> bool:
    """Whether a webhook or an admission policy refused the request, or a webhook could not be asked."""
    return "AdmissionPolicy" in str(error) or "admission webhook" in str(error) or is_webhook_failure(error)


def is_webhook_failure(error: SteadyStateError) -> bool:
    return "failed calling webhook" in str(error)


def could_not_call(error: SteadyStateError, configuration: Manifest) -> bool:
    """Whether the request failed because a webhook of this configuration did not answer."""
    hooks = configuration.get("webhooks") or [] if kinds.is_admission(kinds.group_kind(configuration)) else []
    return any(f'failed calling webhook "{hook["name"]}"' in str(error) for hook in hooks)


def is_immutable(error: ApiError) -> bool:
    return is_invalid(error) and any(_IMMUTABLE.search(cause.get("message", "")) for cause in error.causes)


def conflicting_manager(cause: dict[str, str]) -> str:
    named = _MANAGER.search(cause.get("message", ""))
    return named[1] if named else "another manager"


def abandoned_branches(error: ApiError, desired: Manifest, live: Manifest, known: FieldSet, force: bool) -> FieldSet:
    """Return the live fields that belong to another branch of a choice than the one the manifest picks."""
    causes = (
        [cause for cause in error.causes if _TWO_BRANCHES.search(cause.get("message", ""))] if is_invalid(error) else []
    )
    return fieldsets.union(
        fieldsets.from_keys(keys)
        for cause in causes
        if (path := re.findall(r"[^.\[\]]+", cause.get("field", "")))
        for keys, is_owned in _leftovers(desired, live, path, known, _words_of(cause), ())
        if force or not is_owned
    )


def _words_of(cause: dict[str, str]) -> set[str]:
    """Return the words of the reason, without the refused value that the server quotes before it."""
    return set(re.findall(r"\w+", cause.get("message", "").rpartition(": ")[2]))


def renumbered_items(error: ApiError, desired: Manifest, live: Manifest, known: FieldSet) -> FieldSet:
    """Return the live list items that are one of ours under another key, such as a port whose number was edited.

    The server would keep both, and then refuses the name that they share, or that they both lack.
    """
    blamed = (_ITEM_NAME.search(cause.get("field", "")) for cause in error.causes if cause.get("reason") in _CLASHES)
    lists = {f"f:{match[1]}" for match in blamed if match} if is_invalid(error) else set()
    return fieldsets.union(
        fieldsets.from_keys(keys) for keys in _namesakes(desired, live, known, ()) if keys[-2] in lists
    )


def _namesakes(desired: Any, live: Any, known: FieldSet, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    found = {key: item for name, key, item in fieldsets.members(live, known) if key}
    absent = []
    for name, key, item in fieldsets.members(desired, known):
        if key and key in found:
            yield from _namesakes(item, found.pop(key), known.get(key, {}), (*keys, key))
        elif isinstance(item, dict):
            absent.append(item.get("name"))
    yield from ((*keys, key) for key, item in found.items() if key.startswith("k:") and item.get("name") in absent)


def _leftovers(
    desired: Any, live: Any, path: list[str], known: FieldSet, words: set[str], keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Yield each field that must go, and whether someone owns it."""
    if isinstance(desired, list) and isinstance(live, list):
        # The server counts positions in the merged list, so try each of our items.
        twins = dict(zip(fieldsets.item_keys(live, known), live))
        for position, key, item in fieldsets.members(desired, known):
            if key and key in twins and (str(position) == path[0] or len(live) != len(desired)):
                yield from _leftovers(item, twins[key], path[1:] or [""], known[key], words, (*keys, key))
    elif isinstance(desired, dict) and isinstance(live, dict):
        if len(path) > 1 or (isinstance(desired.get(path[0]), dict) and path[0] in live):
            key = f"f:{path[0]}"
            yield from _leftovers(
                desired.get(path[0]), live.get(path[0]), path[1:] or [""], known.get(key, {}), words, (*keys, key)
            )
        elif any(live.get(name) != value for name, value in desired.items()):
            names = _rivals(desired, live, path[0], words, is_nested=len(keys) > 1)
            yield from (((*keys, f"f:{name}"), f"f:{name}" in known) for name in names)


def _rivals(desired: dict[str, Any], live: dict[str, Any], blamed: str, words: set[str], is_nested: bool) -> list[str]:
    """The server blames either branch. The other is one that it names, else a structure (or an env's `value`)."""
    undeclared = [name for name in live if name not in desired]
    if blamed in undeclared:
        return [blamed]
    named = [name for name in undeclared if name in words]
    structures = [name for name in undeclared if isinstance(live[name], dict) or name == "value"]
    return named or (structures if is_nested else [])
