"""Gives Helm's hook annotations their meaning."""

from __future__ import annotations

import re
from dataclasses import replace

from ...._base import kinds
from ...._base.data import Manifest, dig, with_annotations
from ...._base.reasons import Reason
from ...._engine import CREATE_ONLY, ObjectPolicy, Phase, SkipReason, Target, keep_annotation

_HOOK = "helm.sh/hook"
_WEIGHT = "helm.sh/hook-weight"
_NEVER_RUN = re.compile(r"(pre|post)-(delete|rollback)|test(-success|-failure)?")
_INSTALL = {"pre-install", "post-install"}


def events_of(manifest: Manifest) -> set[str]:
    given = dig(manifest, "metadata", "annotations", _HOOK)
    return set(re.findall(r"[^,\s]+", given.lower())) if isinstance(given, str) else set()


def is_skipped_hook(manifest: Manifest) -> bool:
    """Whether the object is only for a delete, a rollback or a test. Applying it could, say, wipe the data."""
    events = events_of(manifest)
    return bool(events) and all(_NEVER_RUN.fullmatch(event) for event in events)


def phase_of_hook(manifest: Manifest) -> Phase | None:
    """Return the phase of a hook for an install or an upgrade. One that follows an install needs what is installed."""
    events = events_of(manifest)
    order = {"pre-install": -1, "post-install": 1, "pre-upgrade": -1, "post-upgrade": 1}
    side = next((side for event, side in order.items() if event in events), None)
    weight = str(dig(manifest, "metadata", "annotations", _WEIGHT, default=0))
    return Phase(side, int(weight) if re.fullmatch(r"[-+]?\d{1,18}", weight) else 0) if side else None


def as_hook(target: Target) -> Target:
    """Return an object of a chart with the settings that follow if it is a hook."""
    if (phase := phase_of_hook(target.manifest)) is None:
        return target
    if target.kind == kinds.JOB:
        return replace(target, phase=phase, runs_once=True)
    if {event for event in events_of(target.manifest) if not _NEVER_RUN.fullmatch(event)} <= _INSTALL:
        # Helm never touches it after the install. Charts count on that to generate a password only once.
        return replace(target, phase=phase, manifest=with_annotations(target.manifest, {CREATE_ONLY: "true"}))
    return replace(target, phase=phase, overrides={**target.overrides, "recreate": True})


def kept_by_its_chart(target: Target) -> Target:
    """For state=absent. A user who names a chart does not mean the objects that `helm uninstall` would leave."""
    return replace(target, policy=_KeptByChart()) if target.release else target


class _KeptByChart(ObjectPolicy):
    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if keep_annotation(live) is None:
            return None
        return SkipReason(
            Reason.KEPT, "Its chart is removed, but it is annotated to be kept. To delete it, name it.", warn=False
        )
