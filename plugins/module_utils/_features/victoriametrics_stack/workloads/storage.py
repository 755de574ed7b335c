"""A component's data volume, and the claim or claim templates behind it."""

from __future__ import annotations

import posixpath

from ...._base.data import Manifest, dig
from ..parents.volumes import data_volume_name, has_pvc
from .parent import filled, manifest, picked, without
from .pod_builder import PodBuilder, empty_dir, mount

_ACCESS = {"accessModes": ["ReadWriteOnce"]}


def add_single_storage(builder: PodBuilder, path: str) -> None:
    """A claim that has an owner is deleted with it, so only a VMSingle's removePvcAfterDelete gives it one."""
    section = builder.section
    source = None
    if has_pvc(section):
        metadata = builder.parent.metadata_with(builder.name, builder.program, section.get("storageMetadata", {}))
        if not (builder.program == "vmsingle" and section.get("removePvcAfterDelete")):
            metadata = without(metadata, "ownerReferences")
        builder.pvc = manifest("v1", "PersistentVolumeClaim", metadata, spec={**_ACCESS, **section["storage"]})
        source = {"persistentVolumeClaim": {"claimName": builder.name}}
    _add_volume(builder, source, "data")
    add_replaceable_mount(builder, path)


def add_stateful_storage(builder: PodBuilder, storage: Manifest | None, group: str = "data") -> None:
    if storage is None or "emptyDir" in storage:
        _add_volume(builder, storage and picked(storage, "emptyDir"), group)
    else:
        _refuse_own_volume(builder)
        template = storage.get("volumeClaimTemplate", {})
        metadata = {**template.get("metadata", {}), "name": volume_name_of(builder)}
        builder.data_template = _pvc_template({"metadata": metadata, "spec": {**_ACCESS, **template.get("spec", {})}})


def add_data_mount(builder: PodBuilder, path: str, **fields: str) -> None:
    builder.mounts["data"].append({**mount(volume_name_of(builder), path, read_only=False), **fields})


def add_replaceable_mount(builder: PodBuilder, path: str) -> None:
    """Mount the data volume, unless the user mounts it at or above the path."""
    name = volume_name_of(builder)
    mounts = builder.section.get("volumeMounts", ())
    for index, own in enumerate(mounts):
        holds_data = _is_at_or_above(own["mountPath"], path)
        if holds_data and own["name"] != name:
            builder.refuse(f"must be {name}, since this mount holds the data path.", "volumeMounts", index, "name")
        elif own["name"] == name and not holds_data:
            builder.refuse(
                f"must be at or above the data path, for the volume {name}.", "volumeMounts", index, "mountPath"
            )
    if not any(own["name"] == name for own in mounts):
        add_data_mount(builder, path)


def pvc_templates(builder: PodBuilder) -> list[Manifest]:
    data = [builder.data_template] if builder.data_template else []
    others = [_pvc_template(pvc) for pvc in builder.section.get("claimTemplates", ())]
    for index, pvc in enumerate(others):
        if not dig(pvc, "metadata", "name"):
            builder.refuse("is required, since it names the pod's volume.", "claimTemplates", index, "metadata", "name")
    return others + data if builder.program == "vmalertmanager" else data + others


def volume_name_of(builder: PodBuilder) -> str:
    return data_volume_name(builder.component, builder.parent.scope)


def _pvc_template(pvc: Manifest) -> Manifest:
    return filled(metadata=filled(**pvc.get("metadata", {})), spec=pvc.get("spec"))


def _add_volume(builder: PodBuilder, source: Manifest | None, group: str) -> None:
    """Without a source, the user's volume of that name is used, or else an emptyDir."""
    name = volume_name_of(builder)
    if source:
        _refuse_own_volume(builder)
    own = [volume["name"] for volume in builder.section.get("volumes", ())]
    pvcs = builder.section.get("claimTemplates", ()) if builder.kind == "StatefulSet" else ()
    if source or name not in (*own, *(dig(pvc, "metadata", "name") for pvc in pvcs)):
        builder.add_volume(name, source or empty_dir(), group=group)


def _refuse_own_volume(builder: PodBuilder) -> None:
    for index, volume in enumerate(builder.section.get("volumes", ())):
        if volume["name"] == volume_name_of(builder):
            builder.refuse("is the name of the data volume, which the storage section gives.", "volumes", index, "name")


def _is_at_or_above(folder: str, path: str) -> bool:
    above, below = (posixpath.normpath("/" + each.lstrip("/")).rstrip("/") + "/" for each in (folder, path))
    return below.startswith(above)
