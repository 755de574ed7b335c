"""What a database's workload says of its data: where it is, which version writes it, and how much of it is kept."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...._base.data import Manifest, dig
from .progress import replicas_of
from .retention import Limits, limits_of

_USUAL_VOLUMES = ("data", "vmstorage-db", "vlstorage-db", "vtstorage-db")
_FLAG = "-storageDataPath="


class Keeping(NamedTuple):
    """How data is kept."""

    image: str
    folder: str  # inside its volume
    limits: Limits


@dataclass(frozen=True)
class Database:
    workload: Manifest
    volume: Manifest | None  # its source, or None for data that is lost with each pod anyway
    keeping: Keeping
    replicas: int

    @classmethod
    def of(cls, workload: Manifest, program: str) -> Database:
        containers = workload["spec"]["template"]["spec"]["containers"]
        container = next((each for each in containers if each["name"] == program), containers[0])
        volume, folder = _place(workload, container)
        keeping = Keeping(container.get("image", ""), folder, limits_of(container))
        return cls(workload, volume, keeping, replicas_of(workload))

    @property
    def claims(self) -> list[str]:
        """The names of those that hold the data."""
        if template := dig(self.volume, "claimTemplate"):
            return self._claims_of(template)
        name = dig(self.volume, "persistentVolumeClaim", "claimName")
        return [name] if name else []

    @property
    def all_claims(self) -> list[str]:
        templates = self.workload["spec"].get("volumeClaimTemplates", [])
        return [*self.claims, *(name for each in templates for name in self._claims_of(each["metadata"]["name"]))]

    def has_started_in(self, pods: Iterable[Manifest]) -> bool | None:
        """Whether its image has started in one of these pods, and so may have written data. None if no pod has it."""
        statuses: list[Manifest] = [
            next((each for each in dig(pod, "status", "containerStatuses", default=()) if each["name"] == name), {})
            for pod in pods
            for name in (each["name"] for each in pod["spec"]["containers"] if each.get("image") == self.keeping.image)
        ]
        if not statuses:
            return None
        return any(
            dig(each, "lastState", "terminated") or {"running", "terminated"} & set(each.get("state", ()))
            for each in statuses
        )

    def has_volume_of(self, live: Database) -> bool:
        return self.volume is not None and _is_part_of(self.volume, live.volume)

    def _claims_of(self, template: str) -> list[str]:
        return [f"{template}-{self.workload['metadata']['name']}-{ordinal}" for ordinal in range(self.replicas)]


def _place(workload: Manifest, container: Manifest) -> tuple[Manifest | None, str]:
    mounts = sorted(container.get("volumeMounts", []), key=lambda mount: -len(_absolute(mount["mountPath"])))
    paths = [flag.partition("=")[2] for flag in container.get("args", []) if flag.startswith((_FLAG, f"-{_FLAG}"))]
    paths = paths or [mount["mountPath"] for mount in mounts if mount["name"] in _USUAL_VOLUMES]
    for mount in mounts if paths else ():
        below = posixpath.relpath(_absolute(paths[-1]), _absolute(mount["mountPath"]))
        if below.split("/")[0] != "..":
            volume = _source_of(mount["name"], workload)
            folder = posixpath.normpath(posixpath.join(mount.get("subPath") or mount.get("subPathExpr", ""), below))
            return (None if volume.keys() & {"emptyDir", "ephemeral"} or not volume else volume), folder
    return None, ""


def _source_of(name: str, workload: Manifest) -> Manifest:
    templates = workload["spec"].get("volumeClaimTemplates", [])
    if any(dig(template, "metadata", "name") == name for template in templates):
        return {"claimTemplate": name}
    volumes = workload["spec"]["template"]["spec"].get("volumes", [])
    volume: Manifest = next((each for each in volumes if each["name"] == name), {})
    return {key: value for key, value in volume.items() if key != "name"}


def _is_part_of(wanted: Any, live: Any) -> bool:
    """The live volume also has the server's defaults."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_is_part_of(value, live.get(key)) for key, value in wanted.items() if value)
    return bool(wanted == live)


def _absolute(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}")
