"""Grows claims in place. None is ever replaced."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from ...._base.data import Manifest, annotations_of, describe, dig, is_terminating, labels_of, uid_of
from ...._base.fields.compare import pointer
from ...._base.quantity import value_of
from ...._cluster.client import Write, version_guard
from ...._cluster.discovery import PVCS
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from .kinds import FIELD_MANAGER
from .lists import Lists
from .parent_state import ParentState, failure_of
from .progress import replicas_of

_EXPANSION = "operator.victoriametrics.com/pvc-allow-volume-expansion"
_REQUEST = ("spec", "resources", "requests", "storage")


def bring_up_to_date(context: Context, family: ParentState, lists: Lists) -> None:
    """Raise each claim's size, and note in the family what is still growing and what cannot."""
    family.growing = ""
    for wanted, listed in list(_claims_of(family, lists)):
        if is_terminating(listed):
            context.report.warn("It is being deleted, and goes with its data when its pod next restarts.", listed)
            continue
        live = _updated(context, family, wanted, listed)
        if not context.dry_run:
            lists.note(PVCS, live)
        capacity = _size(live, "status", "capacity", "storage")
        if capacity and capacity < min(_size(live, *_REQUEST), _size(wanted, *_REQUEST)):
            is_predicted = context.dry_run and live is not listed
            why = "" if is_predicted else f"{describe(live)} has not grown to {dig(live, *_REQUEST)} yet"
            family.growing = family.growing or why


def _updated(context: Context, family: ParentState, wanted: Manifest, listed: Manifest) -> Manifest:
    grows = _may_grow(context, family, wanted, listed)
    is_applied = wanted.get("kind") == PVCS.kind  # unlike a template's claims, it gets its metadata by an apply

    def steps_for(live: Manifest) -> list[Manifest]:
        steps = [*(() if is_applied else _metadata_steps(wanted, live)), *(_size_steps(wanted, live) if grows else ())]
        return [version_guard(live), *steps] if steps and uid_of(live) == uid_of(listed) else []

    if not steps_for(listed):
        return listed
    family.has_changed = True
    if written := context.edit(PVCS, listed, steps_for, FIELD_MANAGER):
        return written
    raise failure_of(listed, context.report)


def _claims_of(family: ParentState, lists: Lists) -> Iterator[tuple[Manifest, Manifest]]:
    """Yield what each claim that exists should be, and the claim."""
    for target in family.targets.values():
        if target.resource.kind == PVCS.kind:
            if live := lists.named_in(PVCS, target.namespace).get(target.name):
                yield target.manifest, live
        elif target.resource.kind == "StatefulSet":
            spec = target.manifest["spec"]
            selector = spec["selector"]["matchLabels"]
            is_autoscaled = family.workloads[target.identity].is_autoscaled and target.live
            replicas = replicas_of(target.live if is_autoscaled and target.live else target.manifest)
            for template in spec.get("volumeClaimTemplates", []):
                pvcs = lists.named_in(PVCS, target.namespace)
                metadata = {**template["metadata"], "labels": {**labels_of(template), **selector}}
                for ordinal in range(replicas):
                    live = pvcs.get(f"{metadata['name']}-{target.name}-{ordinal}")
                    if live and selector.items() <= labels_of(live).items():
                        yield {**template, "metadata": metadata}, live


def _may_grow(context: Context, family: ParentState, wanted: Manifest, live: Manifest) -> bool:
    size, present = dig(wanted, *_REQUEST), dig(live, *_REQUEST)
    is_left_to_others = {**annotations_of(live), **annotations_of(wanted)}.get(_EXPANSION) == "false"
    if is_left_to_others or not size or _size(wanted, *_REQUEST) == _size(live, *_REQUEST):
        return False
    if _size(wanted, *_REQUEST) < _size(live, *_REQUEST):
        family.notes[f"{describe(live)} stays at {present}, since a claim cannot shrink to {size}."] = None
        return False
    if dig(live, "status", "phase") != "Bound":
        family.growing = family.growing or f"{describe(live)} can grow to {size} only once it is bound"
        return False
    # The server knows the claim's class and the quotas, so its answer needs no right to read either.
    try:
        context.cluster.patch(PVCS, live, _size_steps(wanted, live), Write(FIELD_MANAGER, dry_run=True))
    except ApiError as error:
        if error.code not in (403, 422):
            raise
        why = str(error).rpartition("is forbidden: ")[2].rstrip(".")
        family.notes[f"{describe(live)} stays at {present}, and cannot grow to {size}: {why}."] = None
        return False
    return True


def _size_steps(wanted: Manifest, live: Manifest) -> list[Manifest]:
    is_larger = _size(wanted, *_REQUEST) > _size(live, *_REQUEST)
    return [{"op": "replace", "path": pointer(_REQUEST), "value": dig(wanted, *_REQUEST)}] if is_larger else []


def _metadata_steps(wanted: Manifest, live: Manifest) -> Iterator[Manifest]:
    for section in ("labels", "annotations"):
        present = dig(live, "metadata", section, default={})
        merged = {**present, **dig(wanted, "metadata", section, default={})}
        if merged != present:
            yield {"op": "add", "path": f"/metadata/{section}", "value": merged}


def _size(pvc: Manifest, *path: str) -> Fraction:
    return value_of(str(dig(pvc, *path, default=0))) or Fraction(0)
