"""The labels and the annotations that decide whether an object may be deleted.

They are written even where nothing else is: on a create-only object, and under `ignore_fields`. So are all our own
annotations under `ignore_fields`, since a record that cannot be written would be found out of date on every run.
"""

from __future__ import annotations

from typing import Dict, Tuple

from ..._base.data import Manifest, annotations_of, dig, with_metadata
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.names import PART_OF, SHARE
from ..model import HELM_POLICY, KEEP, OUR_PREFIX, SWITCHES

Marks = Dict[Tuple[str, str], str]  # by section of the metadata, and key
_MARKS = (("labels", PART_OF), ("labels", SHARE), ("annotations", KEEP), ("annotations", HELM_POLICY))


def marks_of(manifest: Manifest) -> Marks:
    return {mark: value for mark in _MARKS if (value := dig(manifest, "metadata", *mark)) is not None}


def with_marks(manifest: Manifest, marks: Marks) -> Manifest:
    """Return the manifest with these marks and no others."""
    sections = {section: dict(dig(manifest, "metadata", section, default={})) for section, key in _MARKS}
    for section, key in _MARKS:
        sections[section].pop(key, None)
    for (section, key), value in marks.items():
        sections[section][key] = value
    return with_metadata(manifest, **sections)


def with_own_metadata_of(desired: Manifest, manifest: Manifest) -> Manifest:
    """Return the manifest with the marks and our own annotations as `desired` has them, on a pod template too."""
    manifest = _with_our_annotations_of(desired, with_marks(manifest, marks_of(desired)))
    wanted, template = (dig(each, "spec", "template") for each in (desired, manifest))
    if not isinstance(wanted, dict) or _our_annotations(wanted) == _our_annotations(template or {}):
        return manifest
    template = _with_our_annotations_of(wanted, template or {})
    return {**manifest, "spec": {**manifest.get("spec", {}), "template": template}}


def without_records(patch: Manifest) -> Manifest:
    """Return a user's patch without our own records, which a copy of the live object would bring along."""

    def cleaned(part: Manifest) -> Manifest:
        records = _our_annotations(part).keys() - set(SWITCHES)
        others = {key: value for key, value in annotations_of(part).items() if key not in records}
        return with_metadata(part, annotations=others) if records else part

    template = dig(patch, "spec", "template")
    if isinstance(template, dict) and _our_annotations(template):
        patch = {**patch, "spec": {**patch["spec"], "template": cleaned(template)}}
    return cleaned(patch)


def _with_our_annotations_of(desired: Manifest, manifest: Manifest) -> Manifest:
    others = {key: value for key, value in annotations_of(manifest).items() if not key.startswith(OUR_PREFIX)}
    return with_metadata(manifest, annotations={**others, **_our_annotations(desired)})


def _our_annotations(manifest: Manifest) -> dict[str, str]:
    return {key: value for key, value in annotations_of(manifest).items() if key.startswith(OUR_PREFIX)}


def marks_are_current(desired: Manifest, live: Manifest, ours: FieldSet) -> bool:
    """Whether the object has each desired mark, and none that we wrote and no longer want."""
    wanted = marks_of(desired)
    found = marks_of(live)
    is_left_over = (fieldsets.has(ours, ("metadata", *mark)) for mark in found.keys() - wanted.keys())
    return wanted.items() <= found.items() and not any(is_left_over)
