"""Turns a change into an entry of Ansible's `--diff`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._base import kinds
from ..._base.data import Manifest, describe
from ..._base.fields.compare import Location, content, differences
from ..._base.masking import masked
from ..._base.readable_yaml import Elided, to_yaml
from .excerpts import excerpts
from .schemas import with_summaries

_FIRST = ("apiVersion", "kind", "metadata")


def diff_entry(before: Manifest | None, after: Manifest | None, changed: Sequence[Location]) -> dict[str, str]:
    """Show a created or deleted object whole, and of an updated one the branches that differ, within the limits."""
    header = describe(after or before or {})
    with_status = any(location[:1] == ("status",) for location in changed)
    old = content(masked(before, after, "before"), with_status) if before else None
    new = content(masked(after, before, "after"), with_status) if after else None
    if kinds.group_kind(after or before or {}) == kinds.CRD:
        old, new = with_summaries(old, new)
        changed = differences(old, new, with_status) if old and new else changed
    if old and new:
        old, new = _with_excerpts(_changed_parts(old, changed), _changed_parts(new, changed))
    else:
        old = old and _with_identity_first(old)
        new = new and _with_identity_first(new)
    old_text, new_text = excerpts(to_yaml(old) if old else "", to_yaml(new) if new else "")
    return {"before_header": header, "after_header": header, "before": old_text, "after": new_text}


def _with_excerpts(old: Any, new: Any) -> tuple[Any, Any]:
    """Shorten each long text on its own, so that the keys which lead to it stay in the diff."""
    if isinstance(old, str) and isinstance(new, str):
        return excerpts(old, new)
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        both = {key: _with_excerpts(old[key], new[key]) for key in old.keys() & new.keys()}
        return {**old, **{key: both[key][0] for key in both}}, {**new, **{key: both[key][1] for key in both}}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        pairs = [_with_excerpts(*pair) for pair in zip(old, new)]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return old, new


def _with_identity_first(manifest: Manifest) -> Manifest:
    return {**{key: manifest[key] for key in _FIRST if key in manifest}, **manifest}


def _changed_parts(value: Any, locations: Sequence[Location]) -> Any:
    if () in locations or not isinstance(value, (dict, list)):
        return value
    below: dict[Any, list[Location]] = {}
    for location in locations:
        below.setdefault(location[0], []).append(location[1:])
    if isinstance(value, dict):
        shown = {key: _changed_parts(value[key], below[key]) for key in sorted(below) if key in value}
        return shown if shown or not value else Elided()
    return [
        _with_item_name(item, _changed_parts(item, below[index])) for index, item in enumerate(value) if index in below
    ]


def _with_item_name(item: Any, shown: Any) -> Any:
    """Keep a list item's name in the diff, so that the reader can tell which item changed."""
    return {"name": item["name"], **shown} if isinstance(item, dict) and "name" in item else shown
