"""The runner's configuration: what goes under the key /Runner of config.yaml."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from ...._base.data import Manifest, dig
from .config_file import live_config, live_text, reset_counter_in
from .existing import Volume
from .identity import cloud_init_data
from .pods import device_names, spice_port_of
from .record import INSTANCE_ID, Record
from .spec import TOPOLOGY, bytes_of, maximum_cpus, maximum_ram

DATA_FOLDER = "/var/local/vm-data"
REPOSITORY = "/var/local/vmop-image-repository/"
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_FILE_URL = re.compile(r"file:(?://[^/?#]*)?([^?#]*)", re.IGNORECASE)
_UNITS = sorted(
    [(1000**power, f"{letter}B") for power, letter in enumerate("kMGTPE", 1)]
    + [(1024**power, f"{letter}iB") for power, letter in enumerate("KMGTPE", 1)],
    reverse=True,
)
_COPIED = ("useTpm", "firmware", "bootMenu", "powerdownTimeout", "cpuModel", "rtcBase", "rtcClock", "currentCpus")


def runner_config(
    vm: Manifest,
    spec: Manifest,
    volumes: list[Volume],
    assignee: str | None,
    pod: Manifest | None,
    record: Record,
    config_map: Manifest | None,
) -> Manifest:
    """A container that restarts reads the newest file inside its old pod, so the file keeps to what `pod` has."""
    return without_nulls(
        {
            "dataDir": DATA_FOLDER,
            "template": spec["runnerTemplate"].get("source"),
            "updateTemplate": spec["runnerTemplate"]["update"],
            "guestShutdownStops": spec["guestShutdownStops"],
            "resetCounter": reset_counter_in(live_text(config_map)),
            "vm": _machine(vm["metadata"]["name"], spec["vm"], volumes, assignee, pod, record),
            "cloudInit": _cloud_init(vm, spec["cloudInit"], record) if "cloudInit" in spec else None,
        }
    )


def assignee_to_log_in(vm: Manifest, pools: Mapping[str, Manifest], config_map: Manifest | None) -> str | None:
    """While the pool is missing, a user who is logged in stays so, for as long as the assignment lasts."""
    pool = dig(vm, "status", "assignment", "pool")
    user = dig(vm, "status", "assignment", "user")
    if not (isinstance(pool, str) and isinstance(user, str) and pool and user):
        return None
    if pool not in pools:
        return user if dig(live_config(config_map), "vm", "display", "loggedInUser") == user else None
    return user if dig(pools[pool], "spec", "loginOnAssignment") is True else None


def spice_port(spice: Manifest, pod: Manifest | None) -> int:
    return int((pod and spice_port_of(pod)) or spice["port"])


def size_text(count: int) -> str:
    """The runner reads `1536 MiB`, and no Kubernetes quantity."""
    return next((f"{count // unit} {name}" for unit, name in _UNITS if count % unit == 0), str(count))


def scheme_of(image: str) -> str:
    match = _SCHEME.match(image)
    return match[1].lower() if match else ""


def is_remote_url(image: str) -> bool:
    return scheme_of(image) not in ("", "file")


def cd_file(image: str) -> str:
    if not image or is_remote_url(image):
        return image
    file_url = _FILE_URL.match(image)
    path = unquote(file_url[1] if file_url else image, errors="surrogateescape")
    # normpath keeps two slashes at the start.
    return "/" + posixpath.normpath(posixpath.join(REPOSITORY, path)).lstrip("/")


def without_nulls(mapping: Mapping[str, Any]) -> Manifest:
    return {key: value for key, value in mapping.items() if value is not None}


def _picked(source: Manifest, keys: Iterable[str]) -> Manifest:
    return {key: source[key] for key in keys if key in source}


def _machine(
    name: str, machine: Manifest, volumes: list[Volume], assignee: str | None, pod: Manifest | None, record: Record
) -> Manifest:
    has_ram = "currentRam" in machine
    return without_nulls(
        {
            "name": name,
            "uuid": machine.get("machineUuid"),
            **_picked(machine, _COPIED),
            **_picked(machine.get("cpuTopology", {}), TOPOLOGY),
            "maximumCpus": maximum_cpus(machine),
            "maximumRam": size_text(maximum_ram(machine)),
            "currentRam": size_text(bytes_of(machine["currentRam"], "spec.vm.currentRam")) if has_ram else None,
            "network": _networks(machine["networks"], record),
            "drives": _drives(machine["disks"], volumes, pod),
            "display": _display(machine["display"], assignee, pod),
        }
    )


def _networks(networks: list[Manifest], record: Record) -> list[Manifest]:
    macs = (interface["mac"] or None for interface in record.interfaces)
    return [
        without_nulls({"type": "tap", **_picked(network["tap"], ("device", "bridge")), "mac": next(macs)})
        if "tap" in network
        else {"type": "user", **_picked(network["user"], ("device", "net"))}
        for network in networks
    ]


def _drives(disks: list[Manifest], volumes: list[Volume], pod: Manifest | None) -> list[Manifest]:
    names = {volume.position: volume.name for volume in volumes}
    drives = []
    for position, disk in enumerate(disks):
        if "cdrom" in disk:
            drives.append({"type": "ide-cd", "file": cd_file(disk["cdrom"]["image"]), **_picked(disk, ["bootindex"])})
        elif pod is None or names[position] in device_names(pod):
            drives.append({"type": "raw", "resource": f"/dev/{names[position]}", **_picked(disk, ["bootindex"])})
    return drives


def _display(display: Manifest, assignee: str | None, pod: Manifest | None) -> Manifest:
    spice = display.get("spice")
    return without_nulls(
        {
            "outputs": display["outputs"],
            "loggedInUser": assignee or display.get("loggedInUser"),
            "spice": spice and {"port": spice_port(spice, pod), **_picked(spice, ("usbRedirects", "streamingVideo"))},
        }
    )


def _cloud_init(vm: Manifest, given: Manifest, record: Record) -> Manifest:
    data = cloud_init_data(vm, given)
    return {**data, "metaData": {INSTANCE_ID: record.instance_id, **data["metaData"]}}
