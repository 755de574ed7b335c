"""A component's data volume, and the claim or claim templates behind it."""

from __future__ import annotations

import posixpath

from ...._base.data import Manifest, dig
from ..parents.volumes import data_volume_name, has_claim
from .draft import Draft, empty_dir, mount
from .parent import filled, manifest, picked, without

_ACCESS = {"accessModes": ["ReadWriteOnce"]}


def add_single_storage(draft: Draft, path: str) -> None:
    """A claim that has an owner is deleted with it, so only removePvcAfterDelete gives it one."""
    section = draft.section
    source = None
    if has_claim(section):
        metadata = draft.parent.metadata_with(draft.name, draft.program, section.get("storageMetadata", {}))
        metadata = metadata if section.get("removePvcAfterDelete") else without(metadata, "ownerReferences")
        draft.claim = manifest("v1", "PersistentVolumeClaim", metadata, spec={**_ACCESS, **section["storage"]})
        source = {"persistentVolumeClaim": {"claimName": draft.name}}
    _add_volume(draft, source, "data")
    add_replaceable_mount(draft, path)


def add_stateful_storage(draft: Draft, storage: Manifest | None, group: str = "data") -> None:
    if storage is None or "emptyDir" in storage:
        _add_volume(draft, storage and picked(storage, "emptyDir"), group)
    else:
        _refuse_own_volume(draft)
        template = storage.get("volumeClaimTemplate", {})
        metadata = {**template.get("metadata", {}), "name": volume_name_of(draft)}
        draft.data_template = _claim_template({"metadata": metadata, "spec": {**_ACCESS, **template.get("spec", {})}})


def add_data_mount(draft: Draft, path: str, **fields: str) -> None:
    draft.mounts["data"].append({**mount(volume_name_of(draft), path, read_only=False), **fields})


def add_replaceable_mount(draft: Draft, path: str) -> None:
    """Mount the data volume, unless the user mounts it at or above the path."""
    name = volume_name_of(draft)
    mounts = draft.section.get("volumeMounts", ())
    for index, own in enumerate(mounts):
        holds_data = _is_at_or_above(own["mountPath"], path)
        if holds_data and own["name"] != name:
            draft.refuse(f"must be {name}, since this mount holds the data path.", "volumeMounts", index, "name")
        elif own["name"] == name and not holds_data:
            draft.refuse(
                f"must be at or above the data path, for the volume {name}.", "volumeMounts", index, "mountPath"
            )
    if not any(own["name"] == name for own in mounts):
        add_data_mount(draft, path)


def claim_templates(draft: Draft) -> list[Manifest]:
    data = [draft.data_template] if draft.data_template else []
    others = [_claim_template(claim) for claim in draft.section.get("claimTemplates", ())]
    for index, claim in enumerate(others):
        if not dig(claim, "metadata", "name"):
            draft.refuse("is required, since it names the pod's volume.", "claimTemplates", index, "metadata", "name")
    return others + data if draft.program == "vmalertmanager" else data + others


def volume_name_of(draft: Draft) -> str:
    return data_volume_name(draft.component, draft.parent.scope)


def _claim_template(claim: Manifest) -> Manifest:
    return filled(metadata=filled(**claim.get("metadata", {})), spec=claim.get("spec"))


def _add_volume(draft: Draft, source: Manifest | None, group: str) -> None:
    """Without a source, the user's volume of that name is used, or else an emptyDir."""
    name = volume_name_of(draft)
    if source:
        _refuse_own_volume(draft)
    own = [volume["name"] for volume in draft.section.get("volumes", ())]
    claims = draft.section.get("claimTemplates", ()) if draft.kind == "StatefulSet" else ()
    if source or name not in (*own, *(dig(claim, "metadata", "name") for claim in claims)):
        draft.add_volume(name, source or empty_dir(), group=group)


def _refuse_own_volume(draft: Draft) -> None:
    for index, volume in enumerate(draft.section.get("volumes", ())):
        if volume["name"] == volume_name_of(draft):
            draft.refuse("is the name of the data volume, which the storage section gives.", "volumes", index, "name")


def _is_at_or_above(folder: str, path: str) -> bool:
    above, below = (posixpath.normpath("/" + each.lstrip("/")).rstrip("/") + "/" for each in (folder, path))
    return below.startswith(above)
