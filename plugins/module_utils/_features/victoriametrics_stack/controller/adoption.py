"""Takes a parent over from the operator. The parent's finalizer goes last, so a run that ends early starts over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...._base.data import Manifest, describe, dig, is_terminating, owner_references_of, uid_of, with_metadata
from ...._cluster.client import Write, version_guard
from ...._cluster.discovery import PVCS, SECRETS, Resource
from ...._controller.context import Context
from ...._engine import Target
from .kinds import FIELD_MANAGER
from .lists import Lists
from .ownership import FINALIZER, has_finalizer
from .parent_state import ParentState, failure_of
from .source import ClusterSource


def release_pvcs(context: Context, family: ParentState, lists: Lists) -> None:
    """The operator owns a database's claim, and relies on its finalizer to spare it when the parent is deleted."""
    parent = family.parent
    if parent.kind not in ("VMSingle", "VLSingle") or (
        parent.kind == "VMSingle" and dig(parent.spec, "removePvcAfterDelete") is True
    ):
        return
    uid = uid_of(parent.manifest)

    def without_parent(pvc: Manifest) -> list[Manifest]:
        others = [owner for owner in owner_references_of(pvc) if owner["uid"] != uid]
        step = {"op": "add", "path": "/metadata/ownerReferences", "value": others}
        return [version_guard(pvc), step] if others != owner_references_of(pvc) else []

    pvcs = dict(lists.named_in(PVCS, parent.namespace))
    pvcs.update({each.name: each.live for each in family.targets.values() if each.resource == PVCS and each.live})
    for pvc in pvcs.values():
        if without_parent(pvc):
            family.has_changed = True
            if not (written := context.edit(PVCS, pvc, without_parent, FIELD_MANAGER)):
                raise failure_of(pvc, context.report)
            if not context.dry_run:
                lists.note(PVCS, written)


def without_finalizer(context: Context, resource: Resource, live: Manifest) -> Manifest:
    """Remove the operator's finalizer, and no other. Return the object as it then is."""

    def steps_for(found: Manifest) -> list[Manifest]:
        if not has_finalizer(found) or uid_of(found) != uid_of(live):
            return []
        position = found["metadata"]["finalizers"].index(FINALIZER)
        return [version_guard(found), {"op": "remove", "path": f"/metadata/finalizers/{position}"}]

    if not has_finalizer(live):
        return live
    if is_terminating(live) and resource != PVCS:  # `edit` leaves such an object alone
        context.cluster.patch(resource, live, steps_for(live), Write(FIELD_MANAGER, context.dry_run))
        left = [each for each in live["metadata"]["finalizers"] if each != FINALIZER]
        context.report.changed("updated", live, with_metadata(live, finalizers=left))
        return with_metadata(live, finalizers=left)
    if written := context.edit(resource, live, steps_for, FIELD_MANAGER):
        return written
    raise failure_of(live, context.report)


def released(context: Context, targets: Iterable[Target]) -> list[Target]:
    return [
        replace(each, live=without_finalizer(context, each.resource, _as_stored(context, each))) for each in targets
    ]


def _as_stored(context: Context, child: Target) -> Manifest:
    """In check mode a child is as predicted. Beside that, the answer to a dry run would seem to undo the prediction."""
    live = child.live or {}
    is_predicted = context.dry_run and has_finalizer(live) and bool(context.report.row_of(live))
    return (is_predicted and context.cluster.get_current(child.resource, child.namespace, child.name)) or live


def finish(context: Context, source: ClusterSource, family: ParentState) -> None:
    """Remove the finalizer from the children, from what the parent selects, and last from the parent."""
    released(context, [each for each in family.targets.values() if each.live])
    family.former = {each.identity: each for each in released(context, family.former.values())}
    own = {describe(each.manifest) for each in family.targets.values()}
    for selected, problems in family.children.configuration.verdicts if family.children else ():
        if str(selected) not in own and (resource := source.resource_of(selected.kind)):
            selected.manifest = without_finalizer(context, resource, selected.manifest)
    for secret in family.children.configuration.credential_secrets if family.children else ():
        if found := source.get("Secret", secret["metadata"]["namespace"], secret["metadata"]["name"]):
            found.manifest = without_finalizer(context, SECRETS, found.manifest)
    family.live = without_finalizer(context, family.resource, family.live)
