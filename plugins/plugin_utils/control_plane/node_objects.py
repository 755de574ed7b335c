"""What the stand-in node writes: its Node, a volume for a claim, and the status of a pod."""

from __future__ import annotations

from datetime import datetime, timezone
from typing import Literal, get_args

from .admin_client import Manifest, ref

NODE_NAME = "stand-in"
DRIVER = "stand-in.example.test"
PodState = Literal["Ready", "Succeeded", "Failed"]


def raise_unless_state(state: str) -> None:
    if state not in get_args(PodState):
        raise ValueError(f"A pod cannot become {state!r}. Give one of {', '.join(get_args(PodState))}.")


def node() -> Manifest:
    labels = {"kubernetes.io/hostname": NODE_NAME, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    room = {"cpu": "1000", "memory": "1000Gi", "pods": "10000"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": NODE_NAME, "labels": labels},
        "status": {"capacity": room, "allocatable": room, "conditions": [_condition("Ready", True)]},
    }


def volume_for(claim: Manifest) -> Manifest:
    metadata = claim["metadata"]
    spec = claim["spec"]
    volume = ref("v1", "PersistentVolume", f"pvc-{metadata['uid']}")
    # Without it kube-controller-manager would try to delete the storage itself, and mark the volume Failed.
    volume["metadata"]["annotations"] = {"pv.kubernetes.io/provisioned-by": DRIVER}
    volume["spec"] = {
        "capacity": {"storage": spec["resources"]["requests"]["storage"]},
        "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
        "csi": {"driver": DRIVER, "volumeHandle": metadata["uid"]},
        "persistentVolumeReclaimPolicy": "Delete",
        **{key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode") if key in spec},
    }
    return volume


def pod_status(pod: Manifest, state: PodState) -> Manifest:
    is_ready = state == "Ready"
    conditions = {"PodScheduled": True, "Initialized": True, "ContainersReady": is_ready, "Ready": is_ready}
    return {
        "phase": "Running" if is_ready else state,
        "startTime": pod["status"].get("startTime") or _now(),
        "conditions": [_condition(name, holds) for name, holds in conditions.items()],
        "containerStatuses": [_container_status(container, state) for container in pod["spec"]["containers"]],
    }


def _container_status(container: Manifest, state: PodState) -> Manifest:
    times = {"startedAt": _now(), "finishedAt": _now()}
    states = {
        "Ready": {"running": {"startedAt": _now()}},
        "Succeeded": {"terminated": {"exitCode": 0, "reason": "Completed", **times}},
        "Failed": {"terminated": {"exitCode": 1, "reason": "Error", **times}},
    }
    is_ready = state == "Ready"
    identity = {"name": container["name"], "image": container["image"], "imageID": ""}
    return {**identity, "ready": is_ready, "started": is_ready, "restartCount": 0, "state": states[state]}


def _condition(name: str, holds: bool) -> Manifest:
    return {"type": name, "status": str(holds), "lastTransitionTime": _now()}


def _now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
