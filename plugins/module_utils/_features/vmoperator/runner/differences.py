"""How what exists differs from what is wanted, for the objects that are never applied: pods and PVCs."""

from __future__ import annotations

import json
from typing import Any

from ...._base.data import Manifest, annotations_of, dig
from ...._base.quantity import value_of
from ...._controller.volumes import is_bound, is_less, request_of
from .children import Children, Pvc
from .pods import container_of, device_names, mounted_secret, spice_port_of
from .record import digest

STARTED_WITH = "steadystate.k8s/started-with"
_RECORD_VERSION = 1
_READ_AT_START = (
    "machineUuid",
    "useTpm",
    "firmware",
    "bootMenu",
    "cpuModel",
    "rtcBase",
    "rtcClock",
    "maximumCpus",
    "cpuTopology",
    "networks",
)


def started_with(children: Children) -> str:
    """Return the record, for a new pod, of what the runner reads only when it starts."""
    record = {"version": _RECORD_VERSION, "fields": _read_at_start(children)}
    return json.dumps(record, sort_keys=True, separators=(",", ":"))


def pending_fields(children: Children, pod: Manifest) -> list[str]:
    """Return the VM's fields whose present values its pod does not have."""
    fields = set(_pod_differences(children.next_pod, pod))
    if recorded := _recorded(pod):
        fields.update(key for key, value in _read_at_start(children).items() if recorded.get(key, value) != value)
    return sorted(fields)


def _recorded(pod: Manifest) -> Manifest:
    """The manager's pods have no record, and a later release may write one that this one cannot read."""
    try:
        record = json.loads(annotations_of(pod).get(STARTED_WITH, "{}"))
    except (ValueError, RecursionError):
        return {}
    fields = dig(record, "fields")
    return fields if isinstance(fields, dict) and record.get("version") == _RECORD_VERSION else {}


def _read_at_start(children: Children) -> Manifest:
    spec = children.spec
    machine = spec["vm"]
    spice = machine["display"].get("spice", {})
    return {
        **{f"spec.vm.{key}": machine.get(key) for key in _READ_AT_START},
        **{f"spec.vm.display.spice.{key}": spice.get(key) for key in ("usbRedirects", "streamingVideo")},
        "spec.vm.display.outputs": machine["display"]["outputs"],
        "spec.vm.maximumRam": children.config["vm"]["maximumRam"],
        "spec.vm.disks": [["cdrom" in disk, disk.get("bootindex")] for disk in machine["disks"]],
        "spec.runnerTemplate": spec["runnerTemplate"],
        "spec.cloudInit": digest(spec["cloudInit"]) if "cloudInit" in spec else None,
    }


def _pod_differences(wanted: Manifest, live: Manifest) -> list[str]:
    ours = container_of(wanted)
    theirs = container_of(live)

    def has_same(key: str, default: Any = None) -> bool:
        return bool((wanted["spec"].get(key) or default) == (live["spec"].get(key) or default))

    agreements = {
        "spec.image": all(_covers(ours.get(key), theirs.get(key)) for key in ("image", "imagePullPolicy")),
        "spec.resources": _covers(ours.get("resources"), theirs.get("resources"), has_quantities=True),
        "spec.nodeName": _covers(wanted["spec"].get("nodeName"), live["spec"].get("nodeName")),
        "spec.nodeSelector": has_same("nodeSelector"),
        "spec.affinity": has_same("affinity"),
        "spec.guestShutdownStops": has_same("restartPolicy", "Always"),
        "spec.vm.powerdownTimeout": has_same("terminationGracePeriodSeconds"),
        "spec.vm.disks": device_names(wanted) == device_names(live) and _pvcs(wanted) <= _pvcs(live),
        "spec.vm.display.spice.port": spice_port_of(wanted) == spice_port_of(live),
        "spec.vm.display.spice.generateSecret": mounted_secret(wanted) == mounted_secret(live),
    }
    return [field for field, agrees in agreements.items() if not agrees]


def _pvcs(pod: Manifest) -> set[str]:
    return {dig(volume, "persistentVolumeClaim", "claimName") for volume in dig(pod, "spec", "volumes", default=[])}


def _covers(wanted: Any, live: Any, has_quantities: bool = False) -> bool:
    """Whether the live value has all that is wanted. The server and admission add more, and respell quantities."""
    if wanted is None or wanted == live:
        return True
    if isinstance(wanted, dict):
        return all(_covers(value, dig(live, key), has_quantities) for key, value in wanted.items())
    if has_quantities and live is not None:
        return value_of(str(wanted)) == value_of(str(live))
    return not wanted and not live


def may_be_patched(pvc: Pvc) -> bool:
    return not pvc.is_legacy and is_bound(pvc.live)


def missing_annotations(pvc: Pvc) -> dict[str, str]:
    present = annotations_of(pvc.live or {})
    return {key: value for key, value in annotations_of(pvc.wanted).items() if present.get(key) != value}


def unchangeable_fields(pvc: Pvc) -> list[str]:
    """Return the fields in which an existing PVC differs from its template, and will go on to differ."""
    wanted = pvc.wanted["spec"]
    live = dig(pvc.live, "spec", default={})
    fields = [f"spec.{key}" for key in wanted if key != "resources" and not _covers(wanted[key], live.get(key))]
    resources = wanted.get("resources", {})
    if may_be_patched(pvc) and is_less(request_of(pvc.live), request_of(pvc.wanted)):
        resources = {**resources, "requests": {**resources["requests"], "storage": None}}
    if not _covers(resources, live.get("resources"), has_quantities=True):
        fields.append("spec.resources")
    if not may_be_patched(pvc) and missing_annotations(pvc):
        fields.append("metadata.annotations")
    return fields
