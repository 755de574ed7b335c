"""Distinguishes an object that a set created from an existing object to which it only added fields."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.fields import fieldsets
from ...._base.fields.fieldsets import FieldSet
from ...._base.fields.managed_fields import CONTROL_PLANE, Ownership, body_of, fields_in
from ...._engine import marks_of


def looks_created_by_others(live: Manifest, owners: Ownership) -> bool:
    """Guess from managedFields whether another manager created the object. If that is unclear, return True."""
    created = live["metadata"].get("creationTimestamp", "")
    our_time = next((entry.get("time") for entry in owners.entries if owners.is_ours(entry)), None)
    # A managedFields entry has the time of its manager's last change. If ours is no later than the creationTimestamp,
    # we wrote the object in the second in which it was created.
    applied_at_creation = bool(our_time) and our_time <= created
    return any(
        _may_be_the_creator(entry, owners.ours)
        for entry in _other_entries(owners)
        if not applied_at_creation or entry.get("time", "") <= created or _predates_our_apply(entry, owners.ours)
    )


def adds_nothing(live: Manifest, owners: Ownership) -> bool:
    """Whether each top-level field that we declare overlaps with fields that another manager owns."""
    marks = fieldsets.union(fieldsets.from_keys(["f:metadata", f"f:{at}", f"f:{key}"]) for at, key in marks_of(live))
    ours = fieldsets.leaves(body_of(owners.ours) or fieldsets.subtract(owners.ours, marks))
    theirs = fieldsets.leaves(fieldsets.union(map(fields_in, _other_entries(owners))))
    return {path[0] for path in ours} == {path[0] for path in ours & theirs if path[-1] != "."}


def _other_entries(owners: Ownership) -> list[Manifest]:
    return [
        entry for entry in owners.entries if entry.get("manager") != owners.manager and not entry.get("subresource")
    ]


def _may_be_the_creator(entry: Manifest, ours: FieldSet) -> bool:
    if entry.get("operation") == "Apply":
        return entry.get("manager") not in CONTROL_PLANE
    has_more = len(fieldsets.leaves(body_of(fields_in(entry)))) > len(fieldsets.leaves(body_of(ours)))
    return has_more or _predates_our_apply(entry, ours)


def _predates_our_apply(entry: Manifest, ours: FieldSet) -> bool:
    """Whether an Update entry must be older than our apply.

    An Update owns only the fields that it changed. So it came first if it shares a field with us, or if it created a
    map in which we own keys.
    """
    if entry.get("operation") == "Apply":
        return False
    mine = fieldsets.leaves(ours)
    filled = {(*path[:depth], ".") for path in mine for depth in range(1, len(path))}
    # The annotations map is no evidence: a controller often creates it, and a later manifest may add a key.
    evidence = (mine | filled) - {("f:metadata", "f:annotations", ".")}
    return not evidence.isdisjoint(fieldsets.leaves(fields_in(entry)))
