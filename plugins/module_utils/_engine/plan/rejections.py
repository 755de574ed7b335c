"""Interprets the errors with which the API server rejects an update."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from ..._base import kinds
from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.quantity import value_of
from ..._cluster.errors import ApiError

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
_QUOTA = re.compile(r"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s)]+)")
_LIMIT_RANGE = re.compile(r"(minimum|maximum) \S+ usage per |limit to request ratio per ")
_MANAGER = re.compile(r'conflicts? with "((?:[^"\\]|\\.)*)"')


def is_invalid(error: ApiError) -> bool:
    """Whether the kind's own validation refused it. Admission policies answer 422 too, but about something else."""
    return error.code == 422 and not is_admission_error(error)


def is_admission_error(error: SteadyStateError) -> bool:
    """Whether a webhook or an admission policy refused the request, or a webhook could not be asked."""
    return "AdmissionPolicy" in str(error) or "admission webhook" in str(error) or is_webhook_failure(error)


def is_webhook_failure(error: SteadyStateError) -> bool:
    return "failed calling webhook" in str(error)


def is_webhook_down(error: SteadyStateError) -> bool:
    """Whether a webhook for admission, or for a CRD's conversion, gave no answer."""
    return is_webhook_failure(error) or bool(re.search(r"conversion webhook for .* failed: Post", str(error)))


def webhook_was_unreachable(error: SteadyStateError, configuration: Manifest) -> bool:
    """Whether the request failed because a webhook of this configuration did not answer."""
    if not kinds.is_admission(kinds.group_kind(configuration)):
        return False
    webhooks = configuration.get("webhooks") or []
    return any(f'failed calling webhook "{webhook["name"]}"' in str(error) for webhook in webhooks)


def cannot_read_live(error: ApiError) -> bool:
    """Whether the stored object no longer fits its schema, as when a field has changed its type."""
    return error.code == 500 and str(error).startswith(("failed to create typed live", "failed to create manager"))


def has_set_of_objects(error: ApiError) -> bool:
    """Whether the object has a list of the type `set` with maps or lists in it, which an apply cannot read."""
    return error.code == 500 and bool(re.search(r"without keys has an element that's a (map|list)", str(error)))


def names_removed_version(error: ApiError) -> bool:
    """Whether an entry of managedFields is of a version that the CRD has dropped."""
    return error.code == 500 and "request to convert CR" in str(error) and "invalid group/version" in str(error)


def refuses_resource_version(error: ApiError) -> bool:
    """Whether an aggregated server, such as Calico's, refuses a create because it carries a resourceVersion."""
    return error.code in (400, 422, 500) and bool(re.search(r"resource ?version", str(error), re.IGNORECASE))


def says_immutable(cause: dict[str, str]) -> bool:
    return bool(_IMMUTABLE.search(cause.get("message", "")))


class ExceededQuota(NamedTuple):
    """The amounts in a ResourceQuota's refusal, by the name of each resource that is short."""

    name: str
    requested: dict[str, Fraction]
    used: dict[str, Fraction]
    limited: dict[str, Fraction]

    def excess(self, resource: str) -> Fraction:
        return self.requested[resource] + self.used.get(resource, 0) - self.limited.get(resource, 0)


def exceeded_quota(why: str) -> ExceededQuota | None:
    def amounts(text: str) -> dict[str, Fraction]:
        pairs = (pair.partition("=") for pair in text.split(","))
        return {name: value_of(amount) or Fraction(0) for name, sign, amount in pairs}

    found = _QUOTA.search(why)
    return ExceededQuota(found[1], amounts(found[2]), amounts(found[3]), amounts(found[4])) if found else None


def breaks_limit_range(why: str) -> bool:
    return bool(_LIMIT_RANGE.search(why))


def names_as_holder(why: str, namespace: str | None, name: str) -> bool:
    """Whether a refusal says that this object already has something unique, such as a host or the default mark."""
    holder = f"{namespace}/{name}" if namespace else name
    reason = why.partition(": ")[2]
    return "already" in reason and bool(re.search(rf"(?<![\w./-]){re.escape(holder)}(?![\w/-])", reason))


def field_names(cause: dict[str, str]) -> list[str]:
    """Return the steps of the path that the server reported, with list positions as text."""
    return re.findall(r"[^.\[\]]+", cause.get("field", ""))


def conflicting_manager(cause: dict[str, str]) -> str:
    named = _MANAGER.search(cause.get("message", ""))
    return named[1] if named else "another manager"


def stale_union_members(error: ApiError, desired: Manifest, live: Manifest, known: FieldSet, force: bool) -> FieldSet:
    """Return the live members of a union, such as a volume's source, other than the one that the manifest sets."""
    if not is_invalid(error):
        return {}
    stale = []
    for cause in error.causes:
        path = field_names(cause)
        if not path or not _UNION_VIOLATION.search(cause.get("message", "")):
            continue
        for field in _stale_fields(desired, live, path, known, _words_of(cause), ()):
            if force or not field.is_owned:
                stale.append(fieldsets.from_keys(field.keys))
    return fieldsets.union(stale)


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
    found = fieldsets.members_by_key(live, known)
    absent = []
    for name, key, item in fieldsets.members(desired, known):
        if key and key in found:
            yield from _same_name_items(item, found.pop(key), known.get(key, {}), (*keys, key))
        elif isinstance(item, dict):
            absent.append(item.get("name"))
    yield from ((*keys, key) for key, item in found.items() if key.startswith("k:") and item.get("name") in absent)


class _StaleField(NamedTuple):
    keys: tuple[str, ...]  # its path in a field set
    is_owned: bool


def _stale_fields(
    desired: Any, live: Any, path: list[str], known: FieldSet, words: set[str], keys: tuple[str, ...]
) -> Iterator[_StaleField]:
    """Follow the path that the server reported down to the union, and yield the members that must be removed."""
    if isinstance(desired, list) and isinstance(live, list):
        yield from _stale_fields_in_list(desired, live, path, known, words, keys)
    elif isinstance(desired, dict) and isinstance(live, dict):
        yield from _stale_fields_in_map(desired, live, path, known, words, keys)


def _stale_fields_in_list(
    desired: list[Any], live: list[Any], path: list[str], known: FieldSet, words: set[str], keys: tuple[str, ...]
) -> Iterator[_StaleField]:
    # The server reports a position in the merged list. If the lengths differ, that could be any of our items.
    positions_may_differ = len(live) != len(desired)
    live_items = dict(zip(fieldsets.item_keys(live, known), live))
    for position, key, item in fieldsets.members(desired, known):
        if key and key in live_items and (positions_may_differ or str(position) == path[0]):
            yield from _stale_fields(item, live_items[key], path[1:] or [""], known[key], words, (*keys, key))


def _stale_fields_in_map(
    desired: Manifest, live: Manifest, path: list[str], known: FieldSet, words: set[str], keys: tuple[str, ...]
) -> Iterator[_StaleField]:
    step = path[0]
    union_is_deeper = len(path) > 1 or (isinstance(desired.get(step), dict) and step in live)
    if union_is_deeper:
        key = f"f:{step}"
        rest = path[1:] or [""]
        yield from _stale_fields(desired.get(step), live.get(step), rest, known.get(key, {}), words, (*keys, key))
    elif any(live.get(name) != value for name, value in desired.items()):
        for name in _other_union_members(desired, live, step, words, is_nested=len(keys) > 1):
            yield _StaleField((*keys, f"f:{name}"), is_owned=f"f:{name}" in known)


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
