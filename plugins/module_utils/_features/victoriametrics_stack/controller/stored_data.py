"""Finds the data that a parent has, for the guard, and keeps the records of it current."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...._base.consent import Loss
from ...._base.data import Manifest, annotations_of, describe, is_terminating, labels_of, uid_of, with_annotations
from ...._cluster.discovery import PODS, PVCS, Resource
from ...._controller.context import Context
from ...._controller.index import Index
from ...._engine import Engine, Options, Target
from ..core.objects import KubeObject
from ..parents.components import DATABASE_OF
from .data_guard import Situation, losses_in
from .data_records import CLAIMS, DATA, RECORDS_MANAGER, DataRecord, claim_uids_text, data_record_of
from .databases import Database
from .desired_objects import Desired
from .failures import raise_unless_done
from .kinds import WORKLOAD_KINDS
from .labelled import Labelled
from .ownership import NAME
from .progress import orphans_of, replicas_among

EPHEMERAL = "It has no storage, so its data lasts only as long as its pod."


def losses_of(desired: Desired, objects: Labelled) -> list[Loss]:
    if not (program := DATABASE_OF.get(desired.parent.kind)):
        return []
    workloads = [each.manifest for each in desired.former if each.resource.kind in WORKLOAD_KINDS]
    workloads += filter(None, (desired.targets[identity].live for identity in desired.workloads))
    live = [Database.of(each, program) for each in workloads if labels_of(each).get(NAME) == program]
    due = [each.name for each in desired.targets.values() if each.resource == PVCS and not each.live]
    wanted, claims = _wanted(desired, objects.index), _claims_of(desired.parent, objects)
    live = [_as_it_has_run(each, wanted, claims, desired.parent, objects) for each in live]
    parent_uid = uid_of(desired.parent.manifest)
    return losses_in(Situation(parent_uid, program, wanted, live, claims, due, is_new=not workloads))


def _as_it_has_run(
    live: Database, wanted: Database | None, claims: Mapping[str, Manifest], parent: KubeObject, objects: Labelled
) -> Database:
    """An image that has never started, as with a mistyped tag, has written nothing. The claims know which one has."""
    if not wanted or wanted.keeping.image == live.keeping.image:
        return live
    images = {_image_before(live, data_record_of(claims[name])) for name in live.claims if name in claims}
    if len(images) != 1 or "" in images or live.has_started_in(_pods_of(parent, objects)) is not False:
        return live
    return replace(live, keeping=live.keeping._replace(image=images.pop()))


def _image_before(live: Database, record: DataRecord | None) -> str:
    if not (record and record.keeping):
        return ""
    return record.image_before if record.keeping.image == live.keeping.image else record.keeping.image


def notes_of(desired: Desired) -> list[str]:
    target = _target_of(desired)
    return [EPHEMERAL] if target and not Database.of(target.manifest, DATABASE_OF[desired.parent.kind]).volume else []


def with_first_record(claim: Target, desired: Desired) -> Target:
    """A run may end between a claim and its workload, and the next must not take the claim for an old one."""
    target = _target_of(desired)
    if claim.live or not target:
        return claim
    record = DataRecord(Database.of(target.manifest, DATABASE_OF[desired.parent.kind]).keeping, is_in_use=True)
    return replace(claim, manifest=with_annotations(claim.manifest, {DATA: record.text}))


class Recorder:
    """For parents that have passed the guard. The records are bookkeeping, and get no row."""

    def __init__(self, context: Context) -> None:
        self._report = context.report
        self._engine = Engine(context.cluster, Options(RECORDS_MANAGER, context.dry_run))
        self._objects: dict[Index, Labelled] = {}

    def record(self, desired: Desired, index: Index) -> None:
        if not (program := DATABASE_OF.get(desired.parent.kind)):
            return
        target, wanted = _target_of(desired), _wanted(desired, index)
        workload = index.get(target.resource, target.namespace, target.name) if target else None
        live = Database.of(workload, program) if workload and not is_terminating(workload) else None
        objects = self._objects.setdefault(index, Labelled(index))
        claims = _claims_of(desired.parent, objects)
        in_use = {name: claims[name] for name in (live.claims if live else ()) if name in claims}
        spoken_for = {name for each in (live, wanted) if each for name in each.all_claims}
        for name, claim in claims.items():
            if is_terminating(claim):
                continue
            record = data_record_of(claim)
            earlier = record.keeping if record else None
            if live and name in in_use:
                before = _image_before(live, record)
                if before and live.has_started_in(_pods_of(desired.parent, objects)):
                    before = ""
                self._annotate(PVCS, claim, DATA, DataRecord(live.keeping, True, before).text)
            elif name not in spoken_for:
                self._annotate(PVCS, claim, DATA, DataRecord(earlier, is_in_use=False).text)
        if target and live:
            self._annotate(target.resource, live.workload, CLAIMS, claim_uids_text(in_use) if in_use else None)

    def _annotate(self, resource: Resource, listed: Manifest, key: str, text: str | None) -> None:
        as_listed = annotations_of(listed).get(key)

        def patch_for(live: Manifest) -> Manifest | None:
            is_as_listed = uid_of(live) == uid_of(listed) and annotations_of(live).get(key) == as_listed
            return {"metadata": {"annotations": {key: text}}} if is_as_listed else None

        if as_listed != text:
            outcome = self._engine.edit(resource, listed, patch_for)
            raise_unless_done(outcome)
            if outcome.is_written:
                self._report.note_side_effect(f"{describe(listed)} gets its record {key}.")


def _target_of(desired: Desired) -> Target | None:
    program = DATABASE_OF.get(desired.parent.kind)
    return next((desired.targets[key] for key, each in desired.workloads.items() if each.program == program), None)


def _wanted(desired: Desired, index: Index) -> Database | None:
    if not (target := _target_of(desired)):
        return None
    database = Database.of(target.manifest, DATABASE_OF[desired.parent.kind])
    most = desired.workloads[target.identity].most_replicas
    if most is None:
        return database
    # The count is the autoscaler's. Between a StatefulSet's delete and its create, only its pods tell it.
    if target.live:
        count = target.live["spec"]["replicas"]
    else:
        count = replicas_among(orphans_of(target.name, index.in_namespace(PODS, target.namespace).values()))
    return replace(database, replicas=min(count or database.replicas, most))


def _claims_of(parent: KubeObject, objects: Labelled) -> Mapping[str, Manifest]:
    claims = objects.of(PVCS, parent.namespace, DATABASE_OF[parent.kind], parent.name)
    return {claim["metadata"]["name"]: claim for claim in claims}


def _pods_of(parent: KubeObject, objects: Labelled) -> list[Manifest]:
    return objects.of(PODS, parent.namespace, DATABASE_OF[parent.kind], parent.name)
