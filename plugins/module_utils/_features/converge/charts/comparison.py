"""Compares two renderings of a chart. Where they disagree, a value is random or is only for an install."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Dict, Tuple

from ...._base import kinds
from ...._base.data import Manifest, dig
from ...._base.documents import Document
from ...._base.fields.compare import differences
from ...._base.fields.ignored_fields import values_at
from ...._base.quick_dataclass import dataclass
from ...._engine import Identity
from ..targets.manifests import normalise
from ..targets.nulls import without_idle_nulls
from .revision import Part, Revision, written_identity

_CHECKSUM = re.compile(r"[0-9a-f]{32,}")
_POD_ANNOTATIONS = ("spec", "template", "metadata", "annotations")
# By identity, with the namespace as the template wrote it: the template's name and the manifest.
Objects = Dict[Identity, Tuple[str, Manifest]]


@dataclass
class Disagreement:
    fields: dict[Identity, list[kinds.Path]] = field(default_factory=dict)  # where the first has a value
    only_in_first: set[Identity] = field(default_factory=set)
    has_additions: bool = False  # A template gives the second more objects.


def parts_not_in(other: Revision, revision: Revision) -> list[Part]:
    """Most documents are the same text in both, and need not be parsed twice."""
    texts = {each.text.strip() for each in other.parts}
    return [each for each in revision.parts if each.text.strip() not in texts]


def objects_in(revision: Revision, parts: Sequence[Part]) -> Objects:
    return {
        written_identity(document.manifest): (part.template, checked(document))
        for part in parts
        for document in revision.documents([part])
    }


def checked(document: Document) -> Manifest:
    return normalise(without_idle_nulls(document))


def disagreement(first: Revision, second: Revision) -> Disagreement:
    ours, theirs = objects_in(first, parts_not_in(second, first)), objects_in(second, parts_not_in(first, second))
    found = Disagreement()
    # An object with a random name, or with the revision in its name, takes the place of another.
    new = Counter((template, identity[:2]) for identity, (template, manifest) in theirs.items() if identity not in ours)
    for identity, (template, manifest) in ours.items():
        if identity in theirs:
            paths = [tuple(map(str, at)) for at in differences(manifest, theirs[identity][1])]
            found.fields[identity] = [path for path in paths if values_at(manifest, path)]
        elif new[template, identity[:2]] and identity[:2] not in (kinds.JOB, kinds.POD):
            found.fields[identity] = content_paths(manifest)
        else:
            found.only_in_first.add(identity)
        if identity not in theirs and new[template, identity[:2]]:
            new[template, identity[:2]] -= 1
    found.has_additions = any(new.values())
    return found


def content_paths(manifest: Manifest) -> list[kinds.Path]:
    return [(key,) for key in manifest if key not in ("apiVersion", "kind", "metadata")]


def differs_steadily(recorded: Revision, render: Callable[[], Revision]) -> bool:
    """Whether two renderings agree on something that the record does not have. Chance cannot explain that."""
    first = render()
    if not (changed := parts_not_in(recorded, first)) and not parts_not_in(first, recorded):
        return False
    old, new, second = objects_in(recorded, parts_not_in(first, recorded)), objects_in(first, changed), render()
    again = objects_in(second, parts_not_in(recorded, second))
    return any(_differs_steadily(identity, old, new, again) for identity in new) or len(old) > len(new)


def _differs_steadily(
    identity: Identity, old: Objects, new: Objects, again: Mapping[Identity, tuple[str, Manifest]]
) -> bool:
    if identity not in again or identity not in old:
        return identity in again
    random = [*differences(new[identity][1], again[identity][1]), *checksums_in(old[identity][1])]
    return any(at not in random for at in differences(old[identity][1], new[identity][1]))


def checksums_in(workload: Manifest | None) -> list[kinds.Path]:
    """A checksum of the configuration may be random in an install, and steady once `lookup` finds the passwords.

    It is only there to restart the pods when another object changes, so by itself it is no change.
    """
    annotations = dig(workload, *_POD_ANNOTATIONS, default={})
    return [(*_POD_ANNOTATIONS, key) for key, value in annotations.items() if _CHECKSUM.fullmatch(str(value))]
