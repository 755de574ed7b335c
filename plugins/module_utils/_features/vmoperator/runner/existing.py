"""The names and labels of a VM's children, and the objects that a namespace already holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...._base.data import Manifest, annotations_of, labels_of
from ...._base.label_selectors import Requirement, parse_selector

CONFIG_MAP = "ConfigMap"
SECRET = "Secret"
PVC = "PersistentVolumeClaim"
POD = "Pod"
SERVICE = "Service"
DATA_VOLUME = "runner-data"
DISK = "steadystate.k8s/disk"  # on a disk's template, it takes the place of what the name or position would give

NAME = "app.kubernetes.io/name"
INSTANCE = "app.kubernetes.io/instance"
_COMPONENT = "app.kubernetes.io/component"
_BASE = {NAME: "vm-runner", "app.kubernetes.io/managed-by": "vm-operator"}
_LABELS = {
    CONFIG_MAP: _BASE,
    SECRET: {NAME: "vm-runner", _COMPONENT: "display-secret"},
    PVC: _BASE,
    POD: {**_BASE, _COMPONENT: "vm-runner"},
    SERVICE: _BASE,
}


def labels_for(kind: str, vm_name: str) -> dict[str, str]:
    return {**_LABELS[kind], INSTANCE: vm_name}


def child_selector(kind: str) -> list[Requirement]:
    """Return what matches the children of every VM."""
    return parse_selector(_LABELS[kind])


def is_child(live: Manifest, vm_name: str) -> bool:
    return labels_for(live["kind"], vm_name).items() <= labels_of(live).items()


def name_of(manifest: Manifest) -> str:
    return str(manifest["metadata"]["name"])


def version_of(live: Manifest | None) -> str:
    return str(live["metadata"].get("resourceVersion", "")) if live else ""


def secret_name(vm_name: str) -> str:
    return f"{vm_name}-display-secret"


def record_name(vm_name: str) -> str:
    """No VM's name has a dot, so this is the name of no VM's own ConfigMap."""
    return f"{vm_name}.record"


class Volume(NamedTuple):
    """The runner's data, or a disk."""

    name: str
    vm_name: str
    position: int = -1  # of a disk, in spec.vm.disks
    template: Manifest | None = None

    @property
    def field(self) -> str:
        return f"spec.vm.disks[{self.position}].volumeClaimTemplate" if self.template else "metadata.name"

    @property
    def is_positional(self) -> bool:
        if not self.template:
            return False
        return not self.template["metadata"].get("name") and DISK not in annotations_of(self.template)

    @property
    def pvc_name(self) -> str:
        return f"{self.vm_name}-{self.name}"

    @property
    def legacy_pvc_name(self) -> str:
        """The name from the time when a StatefulSet ran each VM."""
        return f"{self.name}-{self.vm_name}-0"


def volumes_of(vm_name: str, spec: Manifest) -> list[Volume]:
    """Return the runner's data, and then the disks."""
    entries = [(index, disk) for index, disk in enumerate(spec["vm"]["disks"]) if "volumeClaimTemplate" in disk]
    volumes = [Volume(DATA_VOLUME, vm_name)]
    for number, (index, disk) in enumerate(entries):
        template = disk["volumeClaimTemplate"]
        given = template["metadata"].get("name")
        name = annotations_of(template).get(DISK, f"{given}-disk" if given else f"disk-{number}")
        volumes.append(Volume(name, vm_name, index, template))
    return volumes


class Existing:
    """Some objects of one namespace. Kinds that no child has are ignored.

    `on_lookup` hears of each kind and name that is asked for, whether or not there is such an object.
    """

    def __init__(
        self, objects: Iterable[Manifest] = (), on_lookup: Callable[[str, str], None] = lambda kind, name: None
    ) -> None:
        self._on_lookup = on_lookup
        self._by_name: dict[tuple[str, str], Manifest] = {}
        self._by_instance: dict[tuple[str, str], dict[str, Manifest]] = {}
        self._reserved: dict[tuple[str, str], Manifest] = {}
        for each in objects:
            self._add(each)

    def reserve(self, manifest: Manifest) -> None:
        """Note an object that this run is going to create."""
        self._reserved[manifest["kind"], name_of(manifest)] = manifest

    def holder_of(self, kind: str, name: str) -> Manifest | None:
        """Return the object that has this name, or is going to."""
        return self.named(kind, name) or self._reserved.get((kind, name))

    def _add(self, manifest: Manifest) -> None:
        kind = manifest["kind"]
        self._by_name[kind, name_of(manifest)] = manifest
        if kind in (POD, SECRET, PVC) and (instance := labels_of(manifest).get(INSTANCE)):
            self._by_instance.setdefault((kind, instance), {})[name_of(manifest)] = manifest

    def named(self, kind: str, name: str) -> Manifest | None:
        self._on_lookup(kind, name)
        return self._by_name.get((kind, name))

    def labelled(self, kind: str, vm_name: str) -> list[Manifest]:
        """Return the VM's pods, Secrets or PVCs, whatever their names, with the smallest name first."""
        found = self._by_instance.get((kind, vm_name), {})
        return [found[name] for name in sorted(found) if is_child(found[name], vm_name)]

    def pvc(self, volume: Volume) -> Manifest | None:
        return self.named(PVC, volume.legacy_pvc_name) or self.named(PVC, volume.pvc_name)

    def volume_names(self, vm_name: str) -> list[str]:
        """Return the volumes for which the VM has a PVC, whether or not it uses them."""
        pvcs = [name_of(pvc) for pvc in self.labelled(PVC, vm_name)]
        names = [name for pvc in pvcs for name in (pvc.removesuffix(f"-{vm_name}-0"), pvc.removeprefix(f"{vm_name}-"))]
        return [name for name in names if self.pvc(Volume(name, vm_name))]

    def without(self, kind: str, name: str) -> Existing:
        return Existing((each for key, each in self._by_name.items() if key != (kind, name)), self._on_lookup)
