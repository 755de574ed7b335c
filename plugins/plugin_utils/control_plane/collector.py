"""Tells when the garbage collector has caught up."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence

from .admin_client import AdminClient, Manifest, ref
from .processes import eventually

_NAMESPACE = "kube-system"


def wait_for_collector(cluster: AdminClient, samples: Sequence[Manifest], raise_if_dead: Callable[[], None]) -> None:
    """Create a canary like each sample, whose owner does not exist, and wait until the collector deletes them all.

    The collector has one watch for each kind, and takes its events in order. So once a canary is deleted, it knows of
    every earlier change to that kind. It may still be deleting along a chain of owners: wait for the chain's last
    object, or call this once for each link. For a CRD that is newer than the collector, this takes up to 30 seconds.
    """
    canaries = [cluster.create(_canary(sample)) for sample in samples or [ref("v1", "ConfigMap", "")]]

    def all_are_collected() -> bool:
        raise_if_dead()
        canaries[:] = [canary for canary in canaries if _is_alive(cluster.get(canary))]
        return not canaries

    eventually(all_are_collected, "the garbage collector to delete its canaries", timeout=90, interval=0.01)


def _canary(sample: Manifest) -> Manifest:
    owner = {"apiVersion": "v1", "kind": "Namespace", "name": "no-such-owner", "uid": str(uuid.uuid4())}
    return {**sample, "metadata": {"generateName": "canary-", "namespace": _NAMESPACE, "ownerReferences": [owner]}}


def _is_alive(live: Manifest | None) -> bool:
    return live is not None and "deletionTimestamp" not in live["metadata"]
