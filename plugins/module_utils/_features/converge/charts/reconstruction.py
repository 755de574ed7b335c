"""The first revision of a chart whose objects are in the cluster, and which has no record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Optional

from ...._base import kinds
from ...._base.data import Manifest, dig
from ...._base.fields.ignored_fields import with_live_values
from ...._engine import Identity
from .comparison import Disagreement, checked, checksums_in
from .revision import Revision, part_for, written_identity

LiveObjects = Mapping[Identity, Optional[Manifest]]


def as_once_rendered(revision: Revision, found: Disagreement, live: LiveObjects) -> Revision:
    """Return the revision with the cluster's random values, and with its checksums unless the configuration changes."""
    revision = _with_live_values(revision, found.fields, live)
    manifests = {written_identity(each): each for each in map(checked, revision.documents(revision.parts))}
    if any(_changes_configuration(each, live.get(identity)) for identity, each in manifests.items()):
        return revision
    checksums = {
        identity: [path for path in checksums_in(live.get(identity)) if dig(each, *path)]
        for identity, each in manifests.items()
    }
    return _with_live_values(revision, checksums, live)


def _changes_configuration(manifest: Manifest, live: Manifest | None) -> bool:
    if not live or kinds.group_kind(manifest) not in (kinds.CONFIG_MAP, kinds.SECRET):
        return False
    return any(
        dig(live, section, key, default="") != value
        for section in ("data", "binaryData")
        for key, value in (manifest.get(section) or {}).items()
    )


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
