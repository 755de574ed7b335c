"""Tells whether a change would start a database on an empty disk."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...._base.data import Manifest, describe, dig, labels_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ..workloads.model import Workload

_FLAG = "-storageDataPath="


class Place(NamedTuple):
    """Where a program keeps its data."""

    volume: Manifest  # a volume's source
    folder: str  # inside the volume


def raise_if_data_is_left_behind(workload: Workload, live_workloads: Iterable[Manifest]) -> None:
    """`live_workloads` are all that the parent controls."""
    if workload.data_volume is None:
        return
    wanted = workload.manifest
    for live in live_workloads:
        if labels_of(live).get("app.kubernetes.io/name") != workload.program:
            continue
        if describe(live) != describe(wanted):
            why = f"{describe(wanted)} would take its place"
        elif (old := _place(live, workload)) and not _is_same(_place(wanted, workload), old):
            why = "its data would be on another volume, or in another folder"
        else:
            continue
        raise SteadyStateError(
            f"The change would leave the data of {describe(live)} behind, since {why}. It was not applied. "
            f"Undo the change, or delete the {live['kind']} to start on an empty disk.",
            Reason.DATA_LEFT_BEHIND,
        )


def _place(manifest: Manifest, workload: Workload) -> Place | None:
    """Return None for data that is lost with each pod anyway."""
    pod = manifest["spec"]["template"]["spec"]
    container = next((each for each in pod["containers"] if each["name"] == workload.program), pod["containers"][0])
    mounts = sorted(container.get("volumeMounts", []), key=lambda mount: -len(_absolute(mount["mountPath"])))
    paths = [flag.partition("=")[2] for flag in container.get("args", []) if flag.startswith((_FLAG, f"-{_FLAG}"))]
    paths = paths or [mount["mountPath"] for mount in mounts if mount["name"] == workload.data_volume]
    for mount in mounts if paths else ():
        below = posixpath.relpath(_absolute(paths[-1]), _absolute(mount["mountPath"]))
        if below.split("/")[0] != "..":
            volume = _source_of(mount["name"], manifest)
            folder = posixpath.normpath(posixpath.join(mount.get("subPath") or mount.get("subPathExpr", ""), below))
            return None if volume.keys() & {"emptyDir", "ephemeral"} or not volume else Place(volume, folder)
    return None


def _source_of(name: str, workload: Manifest) -> Manifest:
    templates = workload["spec"].get("volumeClaimTemplates", [])
    if any(dig(template, "metadata", "name") == name for template in templates):
        return {"claimTemplate": name}
    volumes = workload["spec"]["template"]["spec"].get("volumes", [])
    volume: Manifest = next((each for each in volumes if each["name"] == name), {})
    return {key: value for key, value in volume.items() if key != "name"}


def _is_same(wanted: Place | None, live: Place) -> bool:
    return wanted is not None and wanted.folder == live.folder and _is_part_of(wanted.volume, live.volume)


def _is_part_of(wanted: Any, live: Any) -> bool:
    """The live volume also has the server's defaults."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_is_part_of(value, live.get(key)) for key, value in wanted.items() if value)
    return bool(wanted == live)


def _absolute(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}")
