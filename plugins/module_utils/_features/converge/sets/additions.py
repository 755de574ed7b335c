"""Records which fields a set has added to someone else's object, since only those may be taken back.

managedFields cannot tell. An apply comes to own a field that it overwrites, and all patches share one field manager.
The record is an annotation that holds the fields' names. Without one, the set added whatever its manager owns.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace

from ...._base.data import Manifest, annotations_of, labels_of, with_annotations
from ...._base.fields import fieldsets
from ...._base.fields.fieldsets import FieldSet
from ...._base.fields.managed_fields import Ownership
from ...._base.fields.recorded_fields import is_tree
from ...._base.names import PART_OF, SHARE
from ...._engine import OUR_PREFIX, Options, Plan, Target, WriteHook

_PREFIX = f"{OUR_PREFIX}added-by-"


def record_key(set_id: str) -> str:
    return _PREFIX + hashlib.sha256(set_id.encode()).hexdigest()[:12]


def recorded_additions(live: Manifest, key: str) -> FieldSet | None:
    """A record that someone has spoilt says that nothing was added."""
    if key not in annotations_of(live):
        return None
    try:
        fields: FieldSet = json.loads(annotations_of(live)[key])
        return fields if is_tree(fields) else {}
    except (ValueError, RecursionError):
        return {}


def bookkeeping_of(live: Manifest, set_id: str) -> FieldSet:
    """Return the fields with which the set marks the object."""
    labels = (PART_OF, SHARE) if labels_of(live).get(PART_OF) == set_id else ()
    paths = [("annotations", record_key(set_id)), *(("labels", label) for label in labels)]
    return fieldsets.union(fieldsets.from_keys(["f:metadata", f"f:{at}", f"f:{key}"]) for at, key in paths)


def overwritten(owners: Ownership, added: FieldSet, bookkeeping: FieldSet) -> FieldSet:
    """Return our fields that the set did not add, or nothing if other managers would keep them all alive."""
    rest = fieldsets.subtract(fieldsets.subtract(owners.ours, added), bookkeeping)
    ours_alone = fieldsets.leaves(rest) - fieldsets.leaves(owners.others)
    return rest if any(path[-1] != "." for path in ours_alone) else {}


class Additions(WriteHook):
    def __init__(self, set_id: str, options: Options) -> None:
        self._set_id = set_id
        self._key = record_key(set_id)
        self._options = options

    def amended(self, target: Target, plan: Plan) -> Plan:
        before, after = plan.before, plan.after
        if not (before and after and plan.body) or plan.action != "updated":
            return plan
        if labels_of(after).get(SHARE) != "part" and not self._options.patch_only:
            return plan
        owners = Ownership.of(after, self._options.field_manager)
        bookkeeping = bookkeeping_of(after, self._set_id)
        # Where the plan is a local estimate, its managedFields are still the old ones.
        declared = fieldsets.fields_of(_content(plan.body), owners.all_fields)
        new = fieldsets.missing_from(before, fieldsets.union([owners.ours, declared]))
        added = fieldsets.subtract(fieldsets.union([self._added_earlier(before), new]), bookkeeping)
        is_implied = not self._options.patch_only and not overwritten(owners, added, bookkeeping)
        if is_implied and self._key not in annotations_of(before):
            return plan
        record = {self._key: json.dumps(added, separators=(",", ":"), sort_keys=True)}
        return replace(plan, body=with_annotations(plan.body, record), after=with_annotations(after, record))

    def _added_earlier(self, live: Manifest) -> FieldSet:
        ours = Ownership.of(live, self._options.field_manager).ours
        if self._options.patch_only:
            if (recorded := recorded_additions(live, self._key)) is not None:
                return recorded
            return ours if labels_of(live).get(PART_OF) == self._set_id else {}
        # The object may come from another set of the same manager, whose fields this apply takes over.
        keys = [key for key in annotations_of(live) if key.startswith(_PREFIX)]
        own = [key for key in keys if fieldsets.has(ours, ("metadata", "annotations", key))]
        return fieldsets.union(recorded_additions(live, key) or {} for key in own) if own else ours


def _content(body: Manifest) -> Manifest:
    return {key: value for key, value in body.items() if key not in ("apiVersion", "kind")}
