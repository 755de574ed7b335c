"""Finds a parent's PVCs, and grows them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...._base.data import Manifest, annotations_of, describe, dig, is_terminating, labels_of
from ...._cluster.discovery import PVCS
from ...._controller.context import Context
from ...._controller.index import Index
from ...._controller.volumes import PvcWriter, can_request, capacity_of, is_bound, is_less, request_of
from ...._engine import Options
from .desired_objects import Desired
from .failures import raise_unless_done
from .kinds import FIELD_MANAGER
from .overlap import is_overtaken
from .progress import replicas_of

_EXPANSION = "operator.victoriametrics.com/pvc-allow-volume-expansion"


class Growth(NamedTuple):
    has_changed: bool = False
    growing: str = ""  # the first PVC that has yet to grow
    notes: tuple[str, ...] = ()  # about PVCs that stay as they are

    def joined(self, other: Growth) -> Growth:
        notes = tuple(dict.fromkeys([*self.notes, *other.notes]))
        return Growth(self.has_changed or other.has_changed, self.growing or other.growing, notes)


@dataclass
class Pvcs:
    context: Context

    def __post_init__(self) -> None:
        self._writer = PvcWriter(self.context.cluster, Options(FIELD_MANAGER, self.context.dry_run), may_retry=False)

    def bring_up_to_date(self, desired: Desired, index: Index) -> Growth:
        growth = Growth()
        for wanted, live in list(_pvcs_of(desired, index)):
            if is_terminating(live):
                msg = "It is being deleted, and goes with its data when its pod next restarts."
                self.context.report.warn(msg, live)
            else:
                growth = growth.joined(self._update(wanted, live, index))
        return growth

    def _update(self, wanted: Manifest, listed: Manifest, index: Index) -> Growth:
        is_left_to_others = {**annotations_of(listed), **annotations_of(wanted)}.get(_EXPANSION) == "false"
        size, present = None if is_left_to_others else request_of(wanted), request_of(listed)
        outcome, refusal = self._writer.grow(listed, size, lambda live: _missing_metadata(wanted, live))
        if outcome.is_written or (outcome.error and not is_overtaken(outcome.error)):
            self.context.report.record(outcome)
        raise_unless_done(outcome)
        index.take(outcome)

        name = describe(listed)
        notes = []
        if refusal:
            verb = "grow" if is_less(present, size) else "shrink"
            why = str(refusal).rpartition("is forbidden: ")[2].rstrip(".")
            notes.append(f"{name} stays at {present}, and cannot {verb} to {size}: {why}.")
        elif size and is_less(size, present) and not can_request(listed, size, FIELD_MANAGER):
            is_growing = (
                is_bound(listed) and not is_less(capacity_of(listed), size) and is_less(capacity_of(listed), present)
            )
            way_back = f" From Kubernetes 1.32, its request can fall to any size above {capacity_of(listed)}."
            notes.append(
                f"{name} stays at {present}, since a claim cannot shrink to {size}.{way_back if is_growing else ''}"
            )
        growing = ""
        is_predicted = self.context.dry_run and outcome.is_written
        if is_less(present, size) and not is_bound(listed):
            growing = f"{name} can grow to {size} only once it is bound"
        elif outcome.live and not is_predicted and _has_yet_to_grow(outcome.live, request_of(wanted)):
            growing = f"{name} has not grown to {request_of(outcome.live)} yet"
        return Growth(outcome.is_written, growing, tuple(notes))


def _pvcs_of(desired: Desired, index: Index) -> Iterator[tuple[Manifest, Manifest]]:
    """Yield what each PVC that exists should be, and the PVC."""
    for target in desired.targets.values():
        if target.resource.kind == PVCS.kind:
            if live := index.get(PVCS, target.namespace, target.name):
                yield target.manifest, live
        elif target.resource.kind == "StatefulSet":
            spec = target.manifest["spec"]
            selector = spec["selector"]["matchLabels"]
            counted = target.manifest
            if desired.workloads[target.identity].is_autoscaled:
                counted = index.get(target.resource, target.namespace, target.name) or counted
            for template in spec.get("volumeClaimTemplates", []):
                pvcs = index.in_namespace(PVCS, target.namespace)
                metadata = {**template["metadata"], "labels": {**labels_of(template), **selector}}
                for ordinal in range(replicas_of(counted)):
                    live = pvcs.get(f"{metadata['name']}-{target.name}-{ordinal}")
                    if live and selector.items() <= labels_of(live).items():
                        yield {**template, "metadata": metadata}, live


def _missing_metadata(wanted: Manifest, live: Manifest) -> Manifest:
    """Unlike the PVCs of a template, one that is a child itself gets its metadata by an apply."""
    if wanted.get("kind") == PVCS.kind:
        return {}
    sections = {name: dig(wanted, "metadata", name, default={}) for name in ("labels", "annotations")}
    return {
        name: entries
        for name, entries in sections.items()
        if not entries.items() <= dig(live, "metadata", name, default={}).items()
    }


def _has_yet_to_grow(live: Manifest, size: Any) -> bool:
    capacity = capacity_of(live)
    return is_less(0, capacity) and is_less(capacity, request_of(live)) and is_less(capacity, size)
