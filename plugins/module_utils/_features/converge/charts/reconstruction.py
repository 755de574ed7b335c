"""The first revision of a chart whose objects are in the cluster, and which has no record."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Optional

from ...._base import kinds
from ...._base.data import Manifest, dig
from ...._base.fields.ignored_fields import with_live_values
from ...._engine import Identity
from .comparison import Disagreement, checked
from .revision import Revision, part_for, written_identity

LiveObjects = Mapping[Identity, Optional[Manifest]]

_CHECKSUM = re.compile(r"[0-9a-f]{32,}")
_POD_ANNOTATIONS = ("spec", "template", "metadata", "annotations")


def as_once_rendered(revision: Revision, found: Disagreement, live: LiveObjects) -> Revision:
    """Return the revision with the random values that are in the cluster.

    A checksum of the configuration may be random too, and yet be steady now that `lookup` finds the passwords.
    Its one purpose is to restart the pods when the configuration changes, so it stays unless that does.
    """
    revision = _with_live_values(revision, found.fields, live)
    manifests = {written_identity(each): each for each in map(checked, revision.documents(revision.parts))}
    if any(_changes_configuration(each, live.get(identity)) for identity, each in manifests.items()):
        return revision
    checksums = {identity: _checksums(each, live.get(identity)) for identity, each in manifests.items()}
    return _with_live_values(revision, checksums, live)


def _changes_configuration(manifest: Manifest, live: Manifest | None) -> bool:
    if not live or kinds.group_kind(manifest) not in (kinds.CONFIG_MAP, kinds.SECRET):
        return False
    return any(
        dig(live, section, key, default="") != value
        for section in ("data", "binaryData")
        for key, value in (manifest.get(section) or {}).items()
    )


def _checksums(manifest: Manifest, live: Manifest | None) -> list[kinds.Path]:
    wanted, found = (dig(each, *_POD_ANNOTATIONS, default={}) for each in (manifest, live))
    return [(*_POD_ANNOTATIONS, key) for key in wanted if _CHECKSUM.fullmatch(str(found.get(key)))]


def _with_live_values(
    revision: Revision, fields: Mapping[Identity, Sequence[kinds.Path]], live: LiveObjects
) -> Revision:
    def mended(manifest: Manifest) -> Manifest:
        identity = written_identity(manifest)
        found = live.get(identity)
        return with_live_values(manifest, found, fields.get(identity, ())) if found else manifest

    parts = []
    for part in revision.parts:
        manifests = [checked(each) for each in revision.documents([part])]
        with_values = list(map(mended, manifests))
        parts.append(part if with_values == manifests else part_for(part.template, with_values))
    return revision.with_parts(parts)
