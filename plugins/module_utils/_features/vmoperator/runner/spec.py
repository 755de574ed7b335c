"""A VM's spec, with its types checked and the CRD's defaults filled in. A filter's input has met no CRD."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from ...._base.data import MAX_DEPTH, Manifest, plain
from ...._base.errors import InputError
from ...._base.field_tables import Converter, FieldScope, Row, checked, each, object_of, then, typed
from ...._base.quantity import not_a_quantity, value_of

DEFAULT_IMAGE = "ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-arch:latest"
TOPOLOGY = ("sockets", "diesPerSocket", "coresPerDie", "threadsPerCore")
MAX_CLOUD_INIT_DEPTH = 100


class Default(NamedTuple):
    shape: Any
    value: Any


class StringMap(NamedTuple):
    allows_null: bool = False

    def fault_of(self, entries: Manifest) -> str | None:
        if all(isinstance(item, str) or (item is None and self.allows_null) for item in entries.values()):
            return None
        return "must have strings as its values. Quote them."


# A shape is a type, a mapping of shapes, a list of one shape, or a StringMap. Other fields are kept as they are.
_PVC_TEMPLATE = {
    "metadata": Default({"name": str, "annotations": StringMap()}, {}),
    "spec": Default(
        {
            "accessModes": Default([str], ["ReadWriteOnce"]),
            "volumeMode": Default(str, "Block"),
            "resources": {"requests": dict},
        },
        {},
    ),
}
_NETWORK = {
    "tap": {"device": Default(str, "virtio-net"), "bridge": Default(str, "br0"), "mac": str},
    "user": {"device": Default(str, "virtio-net"), "net": str},
}
_SPICE = {
    "port": Default(int, 5900),
    "usbRedirects": Default(int, 2),
    "generateSecret": Default(bool, True),
    **dict.fromkeys(["server", "proxyUrl", "streamingVideo"], str),
}
_VM = {
    "state": Default(str, "Stopped"),
    "useTpm": Default(bool, False),
    "firmware": Default(str, "uefi"),
    "bootMenu": Default(bool, False),
    "powerdownTimeout": Default(int, 900),
    "cpuModel": Default(str, "host"),
    "maximumRam": Default(str, "1G"),
    "rtcBase": Default(str, "utc"),
    "rtcClock": Default(str, "rt"),
    "machineUuid": str,
    "maximumCpus": int,
    "currentCpus": int,
    "currentRam": str,
    "cpuTopology": {name: Default(int, 1 if name == "sockets" else 0) for name in TOPOLOGY},
    "networks": Default([_NETWORK], []),
    "disks": Default([{"volumeClaimTemplate": _PVC_TEMPLATE, "cdrom": {"image": str}, "bootindex": int}], []),
    "display": Default({"outputs": Default(int, 1), "loggedInUser": str, "spice": _SPICE}, {"spice": {}}),
}
_SPEC = {
    "image": Default(
        dict.fromkeys(["source", "repository", "path", "version", "pullPolicy"], str), {"source": DEFAULT_IMAGE}
    ),
    "runnerTemplate": Default({"source": str, "update": Default(bool, True)}, {}),
    "guestShutdownStops": Default(bool, False),
    "resources": dict,
    "nodeName": str,
    "nodeSelector": StringMap(),
    "affinity": dict,
    "loggingProperties": str,
    "loadBalancerService": {"labels": StringMap(allows_null=True), "annotations": StringMap(allows_null=True)},
    "cloudInit": {"metaData": StringMap(), "userData": dict, "networkConfig": dict},
    "vm": _VM,
}


def checked_spec(vm: Manifest) -> Manifest:
    """Return the spec with its defaults, or raise InputError."""
    spec: Manifest = _CONVERT_SPEC(vm.get("spec"), FieldScope("spec"))
    _raise_unless_one_of(spec, "spec", "vm")
    machine = spec["vm"]
    if machine["state"] not in ("Running", "Stopped"):
        raise InputError("spec.vm.state must be Running or Stopped.")
    if "maximumCpus" not in machine and "cpuTopology" not in machine:
        raise InputError("spec.vm needs maximumCpus or cpuTopology.")
    if "source" not in spec["image"] and not {"repository", "path"} <= spec["image"].keys():
        raise InputError("spec.image needs source, or repository and path.")
    for index, network in enumerate(machine["networks"]):
        _raise_unless_one_of(network, f"spec.vm.networks[{index}]", "tap", "user")
    for index, disk in enumerate(machine["disks"]):
        _raise_unless_one_of(disk, f"spec.vm.disks[{index}]", "volumeClaimTemplate", "cdrom")
        if "cdrom" in disk:
            _raise_unless_one_of(disk["cdrom"], f"spec.vm.disks[{index}].cdrom", "image")
    _raise_if_too_deep(spec.get("cloudInit"))
    return spec


def bytes_of(quantity: str, field: str) -> int:
    """Return the whole bytes of a size, or raise InputError."""
    value = value_of(quantity)
    if value is None:
        raise InputError(not_a_quantity(field, quantity))
    if not 1 <= value < 2**63 - 2**20:
        raise InputError(f"{field} must be at least one byte, and less than 8Ei.")
    return math.floor(value)


def maximum_ram(machine: Manifest) -> int:
    """Return the bytes, rounded up to whole MiB, since QEMU takes nothing else."""
    bytes_of(machine["maximumRam"], "spec.vm.maximumRam")
    return math.ceil((value_of(machine["maximumRam"]) or 0) / 2**20) * 2**20


def maximum_cpus(machine: Manifest) -> int:
    if "maximumCpus" in machine:
        return int(machine["maximumCpus"])
    return math.prod(int(machine["cpuTopology"][name]) or 1 for name in TOPOLOGY)


def image_of(spec: Manifest) -> str:
    image = spec["image"]
    if "source" in image:
        return str(image["source"])
    return f"{image['repository']}/{image['path']}" + (f":{image['version']}" if image.get("version") else "")


def converter_of(shape: Any) -> Converter:
    """Return a converter that fills in the shape's defaults, and leaves out null fields."""
    if isinstance(shape, type):
        return typed(shape)
    if isinstance(shape, StringMap):
        return checked(shape.fault_of, typed(dict))
    if isinstance(shape, list):
        return each(converter_of(shape[0]))
    return _mapping_converter(shape)


def _mapping_converter(shapes: Manifest) -> Converter:
    defaults = {key: entry.value for key, entry in shapes.items() if isinstance(entry, Default)}
    table = {
        key: Row(key, converter_of(entry.shape if isinstance(entry, Default) else entry), keeps_empty=True)
        for key, entry in shapes.items()
    }
    convert_known_fields = object_of(table, is_partial=True)

    def convert_mapping(mapping: Manifest, scope: FieldScope) -> Manifest:
        filled = {key: item for key, item in mapping.items() if item is not None}
        for key, value in defaults.items():
            filled.setdefault(key, value)
        filled.update(convert_known_fields(filled, scope))
        return filled

    return then(typed(dict), convert_mapping)


_CONVERT_SPEC = converter_of(_SPEC)


def _raise_unless_one_of(value: Manifest, field: str, *keys: str) -> None:
    if sum(key in value for key in keys) != 1:
        raise InputError(f"{field} needs {'either ' if keys[1:] else ''}{' or '.join(keys)}.")


def _raise_if_too_deep(cloud_init: Manifest | None) -> None:
    try:
        plain(cloud_init, depth=MAX_DEPTH - MAX_CLOUD_INIT_DEPTH)
    except InputError:
        raise InputError(f"spec.cloudInit is nested deeper than the limit of {MAX_CLOUD_INIT_DEPTH} levels.") from None
