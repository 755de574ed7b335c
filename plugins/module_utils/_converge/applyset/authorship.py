"""Tells an object that a set made from someone else's object to which it only added fields."""

from __future__ import annotations

from ..._data import Manifest
from ..plan import fieldsets
from ..plan.fieldsets import FieldSet
from ..plan.managed_fields import CONTROL_PLANE, Ownership, body_of, fields_in
from ..plan.marks import marks_of


def looks_made_by_another(live: Manifest, owners: Ownership) -> bool:
    """Judge by managedFields, for an object with no record of who made it. Where that is unclear, the answer is yes."""
    created = live["metadata"].get("creationTimestamp", "")
    our_time = next((entry.get("time") for entry in owners.entries if owners.is_ours(entry)), None)
    # An entry's time is that of its manager's last change, so this shows that we were there when it was created.
    were_first = bool(our_time) and our_time <= created
    return any(
        _may_be_the_maker(entry, owners.ours)
        for entry in _other_entries(owners)
        if not were_first or entry.get("time", "") <= created or _came_before(entry, owners.ours)
    )


def adds_nothing(live: Manifest, owners: Ownership) -> bool:
    """Whether each part of the object that we declare is one that its maker had declared too."""
    marks = fieldsets.union(fieldsets.from_keys(["f:metadata", f"f:{at}", f"f:{key}"]) for at, key in marks_of(live))
    ours = fieldsets.leaves(body_of(owners.ours) or fieldsets.subtract(owners.ours, marks))
    theirs = fieldsets.leaves(fieldsets.union(map(fields_in, _other_entries(owners))))
    return {path[0] for path in ours} == {path[0] for path in ours & theirs if path[-1] != "."}


def _other_entries(owners: Ownership) -> list[Manifest]:
    return [
        entry for entry in owners.entries if entry.get("manager") != owners.manager and not entry.get("subresource")
    ]


def _may_be_the_maker(entry: Manifest, ours: FieldSet) -> bool:
    if entry.get("operation") == "Apply":
        return entry.get("manager") not in CONTROL_PLANE
    has_more = len(fieldsets.leaves(body_of(fields_in(entry)))) > len(fieldsets.leaves(body_of(ours)))
    return has_more or _came_before(entry, ours)


def _came_before(entry: Manifest, ours: FieldSet) -> bool:
    """An update owns only what it changed. If it shares a value with us, or made a map that we fill, it was first."""
    if entry.get("operation") == "Apply":
        return False
    mine = fieldsets.leaves(ours)
    filled = {(*path[:depth], ".") for path in mine for depth in range(1, len(path))}
    # A controller often makes the first annotation, and a later manifest may add another.
    evidence = (mine | filled) - {("f:metadata", "f:annotations", ".")}
    return not evidence.isdisjoint(fieldsets.leaves(fields_in(entry)))
