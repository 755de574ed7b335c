"""What a VM's present spec would cost, given the disks that it had."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...._base.consent import Loss
from ...._base.data import Manifest, is_terminating, uid_of
from .existing import CONFIG_MAP, DISK, Existing, Volume, name_of, record_name, version_of
from .record import Record, digest


def with_volumes(record: Record, spec: Manifest, volumes: list[Volume], existing: Existing) -> Record:
    entries = spec["vm"]["disks"]
    return replace(
        record,
        volumes={each.name: digest(entries[each.position]) if each.is_positional else "" for each in volumes},
        unmade=[each.name for each in volumes if not existing.pvc(each)],
    )


def losses_of(vm: Manifest, before: Record, after: Record, existing: Existing) -> list[Loss]:
    """A confirmed change is first of all written into the record, so the record's version ends the confirmation."""
    name = name_of(vm)
    version = version_of(existing.named(CONFIG_MAP, record_name(name)) or existing.named(CONFIG_MAP, name))
    return [
        Loss(subject, [uid_of(vm), version, volume, sorted(after.volumes)], message)
        for subject, volume, message in _harms(name, before, after, existing)
    ]


def _harms(vm_name: str, before: Record, after: Record, existing: Existing) -> Iterator[tuple[str, str, str]]:
    for name, entry in before.volumes.items():
        volume = Volume(name, vm_name)
        pvc = existing.pvc(volume)
        if pvc is None:
            if name in after.volumes and name not in before.unmade:
                message = f"The claim {volume.pvc_name} is gone, and a blank one would take its place."
                yield "blank-disk", name, f"{message} To keep the data, restore the claim."
            continue
        advice = f"To keep a disk on that claim, give its volumeClaimTemplate the annotation {DISK}={name}."
        if name not in after.volumes:
            if not is_terminating(pvc):
                yield "unused-disk", name, f"No disk would use the claim {name_of(pvc)} any more. {advice}"
        elif _has_moved(name, entry, before, after):
            message = f"The unnamed disk that has the claim {name_of(pvc)} has moved, and would get another claim."
            yield "moved-disk", name, f"{message} {advice}"


def _has_moved(name: str, entry: str, before: Record, after: Record) -> bool:
    """Whether the entry has left its position, and has appeared at one where it was not."""
    if not entry or after.volumes[name] in ("", entry):
        return False
    return any(now == entry and before.volumes.get(other) != entry for other, now in after.volumes.items())
