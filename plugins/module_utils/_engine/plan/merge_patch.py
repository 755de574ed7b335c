"""Gives `state: patched` the meaning of a merge patch, though it is sent as an apply.

Maps are merged even where the server holds them atomic, and a null removes its field.
"""

from __future__ import annotations

from typing import Any

from ..._base.data import Manifest, dig
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.names import PART_OF, SHARE
from ..model import OUR_PREFIX


def with_atomic_maps_completed(desired: Any, live: Any, known: FieldSet | None) -> Any:
    """Add the live keys to each map that an apply would replace whole, such as a Service's selector."""
    if isinstance(desired, dict) and isinstance(live, dict) and known == {}:
        return {
            **live,
            **{name: with_atomic_maps_completed(item, live.get(name), {}) for name, item in desired.items()},
        }
    if not known or not isinstance(desired, (dict, list)):
        return desired
    found = fieldsets.members_by_key(live, known)
    completed = {
        name: with_atomic_maps_completed(item, found.get(key or ""), known.get(key or ""))
        for name, key, item in fieldsets.members(desired, known)
    }
    return completed if isinstance(desired, dict) else list(completed.values())


def with_permitted_nulls(patch: Manifest, live: Manifest) -> Manifest:
    """Return the patch without the nulls that would remove our own records, or what only the server writes."""
    body = {key: value for key, value in patch.items() if key not in ("apiVersion", "kind", "status")}
    body = _sparing_our_metadata(body, live)
    if isinstance(template := dig(body, "spec", "template"), dict) and "metadata" in template:
        template = _sparing_our_metadata(template, dig(live, "spec", "template", default={}))
        body["spec"] = {**body["spec"], "template": template}
    if live["kind"] == "Secret" and isinstance(body.get("stringData"), dict):
        body["data"] = {**(body.get("data") or {}), **body["stringData"]}
    return body


def nulled_fields(patch: Any, live: Any, known: FieldSet) -> FieldSet:
    """Return the live fields at which the patch has a null. One inside an atomic value is no field of its own."""
    found = fieldsets.members_by_key(live, known)
    fields: FieldSet = {}
    for name, key, item in fieldsets.members(patch, known):
        if not key or found.get(key) is None:
            continue
        if item is None:
            fields[key] = {}
        elif known.get(key) != {} and (below := nulled_fields(item, found[key], known.get(key, {}))):
            fields[key] = below
    return fields


def without_nulled(body: Any, patch: Any, known: FieldSet) -> Any:
    """Return what to apply: the body without the nulled fields, and without the maps that only led to them."""
    given = fieldsets.members_by_key(patch, known)
    rest = {}
    for name, key, item in fieldsets.members(body, known):
        if not key or key not in given or not isinstance(given[key], (dict, list, type(None))):
            rest[name] = item
        elif given[key] is not None:
            inner = without_nulled(item, given[key], known.get(key, {}))
            is_atomic = known.get(key) == {}
            if inner != {} or given[key] == {} or is_atomic:
                rest[name] = inner
    if isinstance(body, list):
        return list(rest.values())
    return rest if isinstance(body, dict) else body


def _sparing_our_metadata(patch: Manifest, live: Manifest) -> Manifest:
    given = patch["metadata"] or {"labels": None, "annotations": None}
    metadata = {key: given[key] for key in ("finalizers", "ownerReferences") if key in given}
    for section in ("labels", "annotations"):
        if section not in given:
            continue
        entries = given[section] if given[section] is not None else dict.fromkeys(dig(live, "metadata", section) or {})
        metadata[section] = {key: value for key, value in entries.items() if not _is_ours(section, key)}
    return {**patch, "metadata": metadata}


def _is_ours(section: str, key: str) -> bool:
    return key.startswith(OUR_PREFIX) if section == "annotations" else key in (PART_OF, SHARE)
