"""The writes that come before a delete, so that the garbage collector leaves what must stay.

Each is safe to repeat, and none harms an object whose delete then does not happen.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._base.data import Manifest, dig, owner_references_of, uid_of
from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..model import Target
from ..wait.readiness import Pending
from ..wait.waiter import Waiter
from .effects import OwnerLink

_RETAIN = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}
_STOP = {"replicas": 0, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"}}


def remove_owner_reference(cluster: Cluster, link: OwnerLink, write: Write) -> bool:
    """Remove one owner reference. Return False if RBAC or admission does not allow that."""
    dependent = link.dependent
    live = cluster.get_current(dependent.resource, dependent.namespace, dependent.name, metadata_only=True)
    references = owner_references_of(live or {})
    remaining = [reference for reference in references if reference["uid"] != link.owner_uid]
    if not live or remaining == references:
        return True
    patch = {"metadata": {"ownerReferences": remaining or None, "resourceVersion": live["metadata"]["resourceVersion"]}}
    try:
        cluster.patch(dependent.resource, live, patch, write)
    except ApiError as error:
        if error.code not in (400, 403, 404, 422):
            raise
        return error.code == 404
    return True


def retain_pvcs(cluster: Cluster, waiter: Waiter, stateful_set: Target, write: Write) -> Manifest | None:
    """Set the PersistentVolumeClaim retention policy to Retain. Return the updated StatefulSet, or None on failure."""
    return _patch_and_wait(cluster, waiter, stateful_set, _RETAIN, write, lambda live: True)


def stop_pods(cluster: Cluster, waiter: Waiter, stateful_set: Target, write: Write) -> Manifest | None:
    """Scale to zero and retain the PersistentVolumeClaims, because an Orphan delete would leave the pods running."""
    return _patch_and_wait(
        cluster, waiter, stateful_set, _STOP, write, lambda live: not dig(live, "status", "replicas")
    )


def _patch_and_wait(
    cluster: Cluster, waiter: Waiter, target: Target, spec: Manifest, write: Write, is_done: Callable[[Manifest], bool]
) -> Manifest | None:
    def why_pending(seen: Target) -> Pending | None:
        if not seen.live or uid_of(seen.live) != uid_of(live):
            return None
        # If observedGeneration is absent, no controller has ever worked on the object, so there is none to wait for.
        observed = dig(seen.live, "status", "observedGeneration")
        if observed is not None and observed < live["metadata"]["generation"]:
            return Pending("its controller has not seen that its claims are to be retained")
        return None if is_done(seen.live) else Pending("its pods have yet to end")

    version = dig(target.live, "metadata", "resourceVersion")
    try:
        live = cluster.patch(
            target.resource, target.manifest, {"metadata": {"resourceVersion": version}, "spec": spec}, write
        )
    except ApiError as error:
        if error.code not in (400, 403, 422):
            raise
        return None
    if write.dry_run:
        return target.live
    [(seen, state)] = waiter.until([replace(target, live=live)], why_pending, "safe to delete")
    return None if state else seen.live or live
