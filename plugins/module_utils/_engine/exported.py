"""Removes the fields that controllers add to an object, and that `kubectl get -o yaml` carries into a manifest."""

from __future__ import annotations

from typing import Any

from .._base import kinds
from .._base.data import Manifest, dig
from .._base.fields import fieldsets
from .._base.fields.fieldsets import FieldSet

_JOB_UID_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_ANNOTATIONS: dict[kinds.GroupKind, tuple[str, ...]] = {
    ("apps", "Deployment"): ("deployment.kubernetes.io/revision",),
    ("apps", "ReplicaSet"): tuple(
        f"deployment.kubernetes.io/{name}"
        for name in ("revision", "revision-history", "desired-replicas", "max-replicas")
    ),
    ("apps", "DaemonSet"): ("deprecated.daemonset.template.generation",),
    kinds.JOB: ("batch.kubernetes.io/job-tracking",),
    # If a new PersistentVolumeClaim has bind-completed and its volume does not exist, it becomes Lost instead of being
    # provisioned.
    kinds.PVC: (
        "pv.kubernetes.io/bind-completed",
        "pv.kubernetes.io/bound-by-controller",
        "volume.kubernetes.io/storage-provisioner",
        "volume.beta.kubernetes.io/storage-provisioner",
    ),
    # The token controller deletes a Secret that has the uid of another ServiceAccount.
    kinds.SECRET: ("kubernetes.io/service-account.uid",),
    ("", "Endpoints"): ("endpoints.kubernetes.io/last-change-trigger-time",),
}


def without_controller_fields(manifest: Manifest) -> Manifest:
    for path in _controller_paths(manifest):
        if dig(manifest, *path) is not None:
            manifest = _without(manifest, path)
    return manifest


def owned_controller_paths(live: Manifest, ours: FieldSet) -> list[kinds.Path]:
    """Return the controller fields that an earlier apply of ours sent. Omitting them now would remove them."""
    return [path for path in _controller_paths(live) if fieldsets.has(ours, path)]


def _controller_paths(manifest: Manifest) -> list[kinds.Path]:
    kind = kinds.group_kind(manifest)
    if kind not in _ANNOTATIONS:
        return []
    paths: list[kinds.Path] = [("metadata", "annotations", name) for name in _ANNOTATIONS[kind]]
    if kind == kinds.JOB and not dig(manifest, "spec", "manualSelector"):
        # The server ties a Job to its pods by its uid, and refuses a new Job that carries an old one.
        paths += [(*at, "metadata", "labels", name) for at in ((), ("spec", "template")) for name in _JOB_UID_LABELS]
        if any(dig(manifest, "spec", "selector", "matchLabels", name) for name in _JOB_UID_LABELS):
            paths.append(("spec", "selector"))
    return paths


def _without(value: Any, path: kinds.Path) -> Any:
    inner = _without(value[path[0]], path[1:]) if len(path) > 1 else None
    return {**value, path[0]: inner} if inner else {key: item for key, item in value.items() if key != path[0]}
