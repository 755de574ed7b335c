"""Stands in for managedFields on an object for which the server cannot keep them.

The server drops managedFields from an object that has a set of objects. An annotation then holds the names of the
fields that each of our field managers has set, so that one which leaves the manifest can still be removed.
"""

from __future__ import annotations

import json
from typing import Any

from ..data import Manifest, annotations_of, dig, with_annotations, with_metadata
from ..names import RECORDED_FIELDS
from .fieldsets import FieldSet, fields_of

_VERSION = 1
_IDENTITY = ("apiVersion", "kind", "name", "namespace")


def entries_of(live: Manifest) -> list[Manifest]:
    """Return the object's managedFields, with an entry for each manager in the annotation."""
    entries: list[Manifest] = live["metadata"].get("managedFields") or []
    if not (recorded := recorded_in(live)):
        return entries
    blank = {"operation": "Apply", "apiVersion": live["apiVersion"], "fieldsType": "FieldsV1"}
    others = [entry for entry in entries if entry.get("manager") not in recorded]
    return others + [{**blank, "manager": manager, "fieldsV1": fields} for manager, fields in recorded.items()]


def recorded_in(live: Manifest) -> dict[str, FieldSet]:
    """Return the fields by manager. An annotation that someone has spoilt records nothing."""
    if RECORDED_FIELDS not in annotations_of(live):
        return {}
    try:
        record = json.loads(annotations_of(live)[RECORDED_FIELDS])
        managers: dict[str, FieldSet] = dig(record, "managers")
        return managers if dig(record, "version") == _VERSION and is_tree(managers) else {}
    except (ValueError, RecursionError):
        return {}


def with_record(whole: Manifest, declared: Manifest, manager: str) -> Manifest:
    """Return the object with a record that the manager has set the declared fields."""
    metadata = {key: value for key, value in declared["metadata"].items() if key not in _IDENTITY}
    body = {key: value for key, value in {**declared, "metadata": metadata}.items() if key not in _IDENTITY}
    fields = fields_of({key: value for key, value in body.items() if key != "metadata" or value}, {})
    record = {"version": _VERSION, "managers": {**recorded_in(whole), manager: fields}}
    return with_annotations(whole, {RECORDED_FIELDS: json.dumps(record, separators=(",", ":"), sort_keys=True)})


def without_record(whole: Manifest) -> Manifest:
    annotations = {key: value for key, value in annotations_of(whole).items() if key != RECORDED_FIELDS}
    return with_metadata(whole, annotations=annotations)


def is_tree(value: Any) -> bool:
    return isinstance(value, dict) and all(map(is_tree, value.values()))
