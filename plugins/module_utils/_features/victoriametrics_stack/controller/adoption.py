"""Takes a parent over from the operator. The parent's finalizer goes last, so a run that ends early starts over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ...._cluster.client import version_guard
from ...._cluster.discovery import CLAIMS, Resource
from ...._controller.context import Context
from ...._converge.model import Target
from ...._data import Manifest, describe, dig, owner_references_of, uid_of
from .family import Family, failure_of
from .kinds import FIELD_MANAGER
from .lists import Lists
from .ownership import FINALIZER, has_finalizer
from .source import ClusterSource


def release_claims(context: Context, family: Family, lists: Lists) -> None:
    """The operator owns a database's claim, and relies on its finalizer to spare it when the parent is deleted."""
    parent = family.parent
    if parent.kind not in ("VMSingle", "VLSingle") or (
        parent.kind == "VMSingle" and dig(parent.spec, "removePvcAfterDelete") is True
    ):
        return
    uid = uid_of(parent.manifest)

    def without_parent(claim: Manifest) -> list[Manifest]:
        others = [owner for owner in owner_references_of(claim) if owner["uid"] != uid]
        step = {"op": "add", "path": "/metadata/ownerReferences", "value": others}
        return [version_guard(claim), step] if others != owner_references_of(claim) else []

    claims = dict(lists.named_in(CLAIMS, parent.namespace))
    claims.update({each.name: each.live for each in family.targets.values() if each.resource == CLAIMS and each.live})
    for claim in claims.values():
        if without_parent(claim):
            family.has_changed = True
            if not (written := context.edit(CLAIMS, claim, without_parent, FIELD_MANAGER)):
                raise failure_of(claim, context.report)
            lists.note(CLAIMS, written)


def without_finalizer(context: Context, resource: Resource, live: Manifest) -> Manifest:
    """Remove the operator's finalizer, and no other. Return the object as it then is."""

    def steps_for(found: Manifest) -> list[Manifest]:
        if not has_finalizer(found) or uid_of(found) != uid_of(live):
            return []
        position = found["metadata"]["finalizers"].index(FINALIZER)
        return [version_guard(found), {"op": "remove", "path": f"/metadata/finalizers/{position}"}]

    if not has_finalizer(live):
        return live
    if written := context.edit(resource, live, steps_for, FIELD_MANAGER):
        return written
    raise failure_of(live, context.report)


def released(context: Context, targets: Iterable[Target]) -> list[Target]:
    return [replace(each, live=without_finalizer(context, each.resource, each.live or {})) for each in targets]


def finish(context: Context, source: ClusterSource, family: Family, unwanted: Iterable[Target]) -> list[Target]:
    """Remove the finalizer from the children, from what the parent selects, and last from the parent."""
    released(context, [each for each in family.targets.values() if each.live])
    unwanted = released(context, unwanted)
    own = {describe(each.manifest) for each in family.targets.values()}
    for selected, problems in family.children.configuration.verdicts if family.children else ():
        if str(selected) not in own and (resource := source.resource_of(selected.kind)):
            selected.manifest = without_finalizer(context, resource, selected.manifest)
    family.live = without_finalizer(context, family.resource, family.live)
    return unwanted
