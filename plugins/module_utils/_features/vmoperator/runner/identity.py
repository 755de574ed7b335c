"""Who the guest is: its MAC addresses and its instance-id. Both stay as they were, unless the VM says otherwise."""

from __future__ import annotations

import hashlib
import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from ...._base.data import Manifest, uid_of
from .existing import name_of
from .record import INSTANCE_ID, Record, cloud_init_digest


def with_identity(record: Record, vm: Manifest, spec: Manifest) -> Record:
    """What the VM no longer has is remembered too, for when a lost line is put back."""
    taps = [network["tap"] for network in spec["vm"]["networks"] if "tap" in network]
    record = replace(record, interfaces=_interfaces(vm, taps, record))
    if "cloudInit" not in spec:
        return record
    data = cloud_init_data(vm, spec["cloudInit"])
    digest = cloud_init_digest(data)
    instance_id = record.instance_id if digest == record.cloud_init else _new_instance_id(vm, record)
    return replace(record, instance_id=data["metaData"].get(INSTANCE_ID, instance_id), cloud_init=digest)


def cloud_init_data(vm: Manifest, given: Manifest) -> Manifest:
    """Return what the runner gets, but for the default instance-id."""
    data = {
        "metaData": {"local-hostname": name_of(vm), **given.get("metaData", {})},
        "userData": given.get("userData", {}),
    }
    return {**data, "networkConfig": given["networkConfig"]} if "networkConfig" in given else data


def _new_instance_id(vm: Manifest, record: Record) -> str:
    """A VM that is made again counts its generations from 1, and its guest may have seen those."""
    generation = vm["metadata"].get("generation") or 1
    numbered = re.fullmatch(r"v([0-9]{1,18})", record.instance_id or "v0")
    if numbered and int(numbered[1]) < generation:
        return f"v{generation}"
    return f"v{generation}-{uid_of(vm)[:8]}"


def _interfaces(vm: Manifest, taps: list[Manifest], record: Record) -> list[Mapping[str, str]]:
    """Return one for each tap. A tap that names no address takes one that the VM had, first of all on its bridge."""
    macs = {index: tap["mac"] for index, tap in enumerate(taps) if tap.get("mac")}
    spare = [each for each in record.interfaces if each["mac"] not in macs.values()]
    for needs_same_bridge in (True, False):
        for index, tap in enumerate(taps):
            fitting = [each for each in spare if each["bridge"] == tap["bridge"] or not needs_same_bridge]
            if index not in macs and fitting:
                macs[index] = fitting[0]["mac"]
                spare.remove(fitting[0])
    for index in range(len(taps)):
        if index not in macs:
            macs[index] = _new_mac(vm, macs.values())
    present = [{"bridge": tap["bridge"], "mac": macs[index]} for index, tap in enumerate(taps)]
    return [*present, *spare][: max(len(taps), len(record.interfaces))]


def _new_mac(vm: Manifest, taken: Collection[str]) -> str:
    """The first byte says that the address is locally administered, and for one receiver."""
    seeds = (f"{vm['metadata'].get('namespace', '')}/{name_of(vm)}/{number}" for number in itertools.count())
    macs = ("02:" + hashlib.sha256(seed.encode()).digest()[:5].hex(":") for seed in seeds)
    return next(mac for mac in macs if mac not in taken)
