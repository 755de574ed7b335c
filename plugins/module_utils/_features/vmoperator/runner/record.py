"""What a VM must keep beyond its pod, and beyond its own deletion: which PVCs are its disks, and who its guest is.

It is stored in a ConfigMap of its own, which has no owner, so that losing the VM or a PVC does not lose it too.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...._base.data import Manifest, describe, dig, uid_of
from ...._base.errors import InputError
from ...._base.field_tables import FieldScope
from .config_file import live_config
from .existing import CONFIG_MAP, DATA_VOLUME, Existing, Volume, name_of, record_name
from .spec import Default, StringMap, converter_of

RECORD_KEY = "record.json"
INSTANCE_ID = "instance-id"
_VERSION = 1


@dataclass(frozen=True)
class Record:
    vm_uid: str = ""
    # The runner's data and each disk. One that goes by its position has a digest of its entry, and the others have "".
    volumes: Mapping[str, str] = field(default_factory=dict)
    unmade: Sequence[str] = ()  # the volumes whose PVC is yet to be created
    interfaces: Sequence[Mapping[str, str]] = ()  # each one's `bridge` and `mac`. An empty `mac` is QEMU's default
    instance_id: str = ""
    cloud_init: str = ""  # a digest of the data that the instance-id stands for

    def text(self) -> str:
        return json.dumps({"version": _VERSION, **vars(self)}, sort_keys=True, separators=(",", ":"))

    def after_making(self, volumes: Collection[str]) -> Record:
        return replace(self, unmade=[name for name in self.unmade if name not in volumes])


_CONVERT = converter_of(
    {
        **dict.fromkeys(["vm_uid", "instance_id", "cloud_init"], Default(str, "")),
        "volumes": Default(StringMap(), {}),
        "unmade": Default([str], []),
        "interfaces": Default([dict.fromkeys(["bridge", "mac"], Default(str, ""))], []),
    }
)


def digest(value: Any) -> str:
    """It is short, so that it tells little about a password inside."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:6]


def cloud_init_digest(data: Manifest) -> str:
    """`data` is the runner's, in which VM-Operator's manager writes 9000 as 9000.0."""
    meta_data = {key: value for key, value in dig(data, "metaData", default={}).items() if key != INSTANCE_ID}
    text = json.dumps({**data, "metaData": meta_data}, default=str)
    return digest(json.loads(text, parse_float=lambda number: number.removesuffix(".0"), parse_int=str))


def previous_record(vm: Manifest, spec: Manifest, existing: Existing) -> Record:
    name = name_of(vm)
    stored = existing.named(CONFIG_MAP, record_name(name))
    if stored is None:
        return _inferred(name, spec, existing)
    record = _parsed(stored)
    # A VM that was deleted with all its PVCs has nothing to pass on to the next of its name.
    if record.vm_uid != uid_of(vm) and not any(existing.pvc(Volume(each, name)) for each in record.volumes):
        return Record()
    return record


def _parsed(stored: Manifest) -> Record:
    try:
        fields = _CONVERT(json.loads(dig(stored, "data", RECORD_KEY, default="")), FieldScope(RECORD_KEY))
        if fields.pop("version", None) == _VERSION:
            return Record(**fields)
    except (InputError, ValueError, TypeError, RecursionError):
        pass
    raise InputError(
        f"{describe(stored)} was edited, or written by a later release. Use that release, or delete the ConfigMap "
        "to have it made again from what exists."
    )


def _inferred(name: str, spec: Manifest, existing: Existing) -> Record:
    """Without a record, the runner's file tells what the VM has. Without that too, its PVCs do."""
    config = live_config(existing.named(CONFIG_MAP, name))
    machine = config.get("vm")
    if not (isinstance(machine, dict) and {"drives", "network"} <= machine.keys()):
        has_run = existing.pvc(Volume(DATA_VOLUME, name)) is not None
        taps = [network["tap"] for network in spec["vm"]["networks"] if "tap" in network and has_run]
        return Record(volumes=dict.fromkeys(existing.volume_names(name), ""), interfaces=list(map(_interface, taps)))
    disks = [str(drive.get("resource")).removeprefix("/dev/") for drive in _entries(config, "drives", "raw")]
    record = Record(
        volumes=dict.fromkeys([DATA_VOLUME, *disks], ""),
        interfaces=list(map(_interface, _entries(config, "network", "tap"))),
    )
    if instance_id := dig(config, "cloudInit", "metaData", INSTANCE_ID):
        return replace(record, instance_id=str(instance_id), cloud_init=cloud_init_digest(config["cloudInit"]))
    return record


def _entries(config: Manifest, key: str, kind: str) -> list[Manifest]:
    entries = config["vm"].get(key)
    return [entry for entry in entries if dig(entry, "type") == kind] if isinstance(entries, list) else []


def _interface(tap: Manifest) -> dict[str, str]:
    return {key: str(tap.get(key) or "") for key in ("bridge", "mac")}
