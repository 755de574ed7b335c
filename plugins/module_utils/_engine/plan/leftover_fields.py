"""Finds what other managers own of a block that leaves the manifest, such as the period of a probe that is removed.

The apply keeps such a remnant, which is often invalid without the rest.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base import kinds
from ..._base.data import dig
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import fields_in
from ..._cluster.errors import ApiError
from . import rejections
from .updates import Update


class Remnant(NamedTuple):
    fields: FieldSet
    path: str
    managers: list[str]


def remnants_named_by(error: ApiError, update: Update) -> list[Remnant]:
    """Return the remnants that lie on the path of a field which the server found invalid."""
    if not rejections.is_invalid(error):
        return []
    owners = update.owners_after_takeover
    reported = [[step for step in rejections.field_names(cause) if not step.isdecimal()] for cause in error.causes]
    found = [
        keys
        for keys in _shared_blocks_that_leave(update.body, update.live, owners.ours, owners.others, ())
        if any(_overlap([key[2:] for key in keys if key.startswith("f:")], path) for path in reported)
    ]
    return [
        Remnant(
            fieldsets.from_keys(keys),
            fieldsets.path_of(keys),
            sorted({entry["manager"] for entry in owners.entries if _is_anothers(update, entry, keys)}),
        )
        for keys in [*found, *_keys_that_change_section(update)]
    ]


def _shared_blocks_that_leave(
    desired: Any, live: Any, ours: FieldSet, theirs: FieldSet, keys: tuple[str, ...]
) -> Iterator[tuple[str, ...]]:
    wanted = fieldsets.members_by_key(desired, ours)
    for key, item in fieldsets.members_by_key(live, ours).items():
        if key not in ours or key not in theirs:
            continue
        # The manifest's identity is in no field set, so spec and metadata are looked into even if they leave whole.
        if key in wanted or not keys:
            yield from _shared_blocks_that_leave(wanted.get(key), item, ours[key], theirs[key], (*keys, key))
        elif isinstance(item, (dict, list)):
            yield (*keys, key)


def _keys_that_change_section(update: Update) -> list[tuple[str, ...]]:
    """A ConfigMap's key may be in data or in binaryData, but not in both."""
    sections = (("data", "binaryData"), ("binaryData", "data")) if update.target.kind == kinds.CONFIG_MAP else ()
    return [
        (f"f:{old}", f"f:{key}")
        for old, new in sections
        for key in dig(update.body, new, default={})
        if fieldsets.has(update.owners_after_takeover.others, (old, key)) and dig(update.body, old, key) is None
    ]


def _overlap(one: list[str], other: list[str]) -> bool:
    """Whether one path leads to the other. A rule on the whole object is reported with no path, or as <nil>."""
    return other == ["<nil>"] or all(left == right for left, right in zip(one, other))


def _is_anothers(update: Update, entry: dict[str, Any], keys: tuple[str, ...]) -> bool:
    return not update.owners.is_ours(entry) and dig(fields_in(entry), *keys) is not None
