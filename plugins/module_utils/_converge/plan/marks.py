"""The labels and the annotations that decide whether an object may be deleted.

They are written even where nothing else is: on a create-only object, and under `ignore_fields`.
"""

from __future__ import annotations

from typing import Dict, Tuple

from ..._data import Manifest, dig, with_metadata
from ..load.manifests import PART_OF, SHARE
from ..model import HELM_POLICY, KEEP
from . import fieldsets
from .fieldsets import FieldSet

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


def marks_are_current(desired: Manifest, live: Manifest, ours: FieldSet) -> bool:
    """Whether the object has each desired mark, and none that we wrote and no longer want."""
    wanted = marks_of(desired)
    found = marks_of(live)
    is_left_over = (fieldsets.has(ours, ("metadata", *mark)) for mark in found.keys() - wanted.keys())
    return wanted.items() <= found.items() and not any(is_left_over)
