"""The writes that come before a delete, so that the garbage collector leaves what must stay.

Each is safe to repeat, and none harms an object whose delete then does not happen.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..._data import Manifest, dig, owner_references_of, uid_of
from ..model import Target
from ..wait.readiness import Pending
from ..wait.waiter import Waiter
from .effects import Link

_RETAIN = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}
_STOP = {"replicas": 0, "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"}}


def cut(cluster: Cluster, link: Link, write: Write) -> bool:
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


def retain_claims(cluster: Cluster, waiter: Waiter, stateful_set: Target, write: Write) -> Manifest | None:
    """Have the controller stop tying claims to the StatefulSet. Return it as it then is, or None if that failed."""
    return _patched(cluster, waiter, stateful_set, _RETAIN, write, lambda live: True)


def stop_pods(cluster: Cluster, waiter: Waiter, stateful_set: Target, write: Write) -> Manifest | None:
    """Scale to zero with the claims retained, since an Orphan delete would leave the pods running."""
    return _patched(cluster, waiter, stateful_set, _STOP, write, lambda live: not dig(live, "status", "replicas"))


def _patched(
    cluster: Cluster, waiter: Waiter, target: Target, spec: Manifest, write: Write, is_done: Callable[[Manifest], bool]
) -> Manifest | None:
    def verdict(seen: Target) -> Pending | None:
        if not seen.live or uid_of(seen.live) != uid_of(live):
            return None
        # With no observedGeneration at all, no controller has ever worked on it.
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
    [(seen, state)] = waiter.until([replace(target, live=live)], verdict, "safe to delete")
    return None if state else seen.live or live
