"""Keeps the labels and annotations that others have added to a pod template when its StatefulSet is replaced.

We create the successor, so its managedFields call them ours. An annotation on the StatefulSet says that they are not.
"""

from __future__ import annotations

from dataclasses import replace

from ...._base.data import annotations_of, dig, with_annotations
from ...._base.fields import fieldsets
from ...._base.fields.managed_fields import Ownership
from ...._engine import Target
from .kinds import FIELD_MANAGER
from .targets import must_be_replaced

CARRIED_OVER = "steadystate.k8s/carried-over"
_METADATA = ("spec", "template", "metadata")


def _added_by_others(target: Target) -> list[str]:
    """Return each as `labels:KEY` or `annotations:KEY`."""
    adopted = target.overrides.get("adopt_managers", ())
    theirs = Ownership.of(target.live or {}, FIELD_MANAGER).adopting(adopted).others
    return [
        f"{section}:{key}"
        for section in ("labels", "annotations")
        for key in dig(target.live, *_METADATA, section, default={})
        if key not in dig(target.manifest, *_METADATA, section, default={})
        and fieldsets.has(theirs, (*_METADATA, section, key))
    ]


def with_additions(target: Target) -> Target:
    """An update leaves them alone anyway, so only a replacement records them, until the parent sets them."""
    added = _added_by_others(target) if must_be_replaced(target) else []
    earlier = annotations_of(target.live or {}).get(CARRIED_OVER, "").split()
    paths = {name: (*_METADATA, *name.split(":", 1)) for name in sorted({*earlier, *added})}
    kept = {name: path for name, path in paths.items() if dig(target.manifest, *path) is None}
    if not kept:
        return target
    manifest = with_annotations(target.manifest, {CARRIED_OVER: " ".join(kept)})
    return replace(target, manifest=manifest, ignore_fields=[*target.ignore_fields, *kept.values()])
