"""Values that the server derives from other fields, and that an apply would wrongly keep or send."""

from __future__ import annotations

from ..._data import Manifest, dig
from .. import kinds
from . import fieldsets
from .fieldsets import FieldSet
from .managed_fields import Ownership

_ADDRESSES = ("clusterIP", "clusterIPs")


def stale_derived_fields(desired: Manifest, live: Manifest, owners: Ownership) -> FieldSet:
    """Return the derived fields whose source this apply removes or changes. The server accepts them, and keeps them."""
    kind = kinds.group_kind(desired)
    paths: list[kinds.Path] = []
    # If only serviceAccountName is removed, the server restores it from the deprecated serviceAccount. Pods are left
    # out, because neither field of a Pod can change.
    if kind != ("", "Pod") and (pod := kinds.POD_SPECS.get(kind)):
        source = (*pod, "serviceAccountName")
        if (
            dig(desired, *source) is None
            and fieldsets.has(owners.ours, source)
            and not fieldsets.has(owners.others, source)
        ):
            paths.append((*pod, "serviceAccount"))
    if kind == ("apps", "DaemonSet"):
        strategy = ("spec", "updateStrategy")
        if dig(desired, *strategy, "type") == "OnDelete" != dig(live, *strategy, "type"):
            paths.append((*strategy, "rollingUpdate"))
    return fieldsets.union(
        fieldsets.from_keys([f"f:{step}" for step in path])
        for path in paths
        if dig(desired, *path) is None and dig(live, *path) is not None
    )


def without_dry_run_cluster_ips(answer: Manifest, desired: Manifest, live: Manifest) -> Manifest:
    """Remove the placeholder cluster IP that a dry run gives a Service.

    The server rejects a request that asks for it.
    """
    if kinds.group_kind(answer) != ("", "Service") or any(dig(known, "spec", "clusterIP") for known in (desired, live)):
        return answer
    return {**answer, "spec": {name: value for name, value in answer["spec"].items() if name not in _ADDRESSES}}
