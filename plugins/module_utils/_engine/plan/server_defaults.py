"""Values that the server derives from other fields, and that an apply would wrongly keep or send."""

from __future__ import annotations

from ..._base import kinds
from ..._base.data import Manifest, dig
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import Ownership

_ADDRESSES = ("clusterIP", "clusterIPs")
_POLICY_TYPES = ("spec", "policyTypes")


def stale_derived_fields(desired: Manifest, live: Manifest, owners: Ownership, force: bool) -> FieldSet:
    """Return the derived fields that no longer follow from the manifest. The server accepts them, and keeps them.

    `fresh_create` finds any such field, but only with dry runs and while its source changes. These few decide what a
    pod may do or when it restarts, so they are checked in every run.
    """
    kind = kinds.group_kind(desired)
    paths: list[kinds.Path] = []
    if kind != kinds.POD and (pod := kinds.POD_SPECS.get(kind)):  # a Pod's account cannot change
        paths += _stale_account_fields(desired, live, owners, pod, force)
    if kind == ("networking.k8s.io", "NetworkPolicy") and _has_stale_policy_types(desired, live, owners):
        paths.append(_POLICY_TYPES)
    if kind == ("apps", "DaemonSet"):
        strategy = ("spec", "updateStrategy")
        if dig(desired, *strategy, "type") == "OnDelete" != dig(live, *strategy, "type"):
            paths.append((*strategy, "rollingUpdate"))
    if not paths:
        return {}
    return fieldsets.union(
        fieldsets.from_keys([f"f:{step}" for step in path])
        for path in paths
        if dig(desired, *path) is None and dig(live, *path) is not None
    )


def _stale_account_fields(
    desired: Manifest, live: Manifest, owners: Ownership, pod: kinds.Path, force: bool
) -> list[kinds.Path]:
    """The server fills serviceAccountName and the deprecated serviceAccount from each other, and the first wins."""
    both = [(*pod, "serviceAccountName"), (*pod, "serviceAccount")]
    name, deprecated = (dig(desired, *path) for path in both)
    if name or (deprecated or None) == dig(live, *both[0]):
        return []
    is_declared = (name, deprecated) != (None, None)
    was_declared = any(fieldsets.has(owners.ours, path) for path in both)
    is_anothers = any(fieldsets.has(owners.others, path) for path in both)
    return both if (is_declared and force) or ((is_declared or was_declared) and not is_anothers) else []


def _has_stale_policy_types(desired: Manifest, live: Manifest, owners: Ownership) -> bool:
    """The server adds Egress to policyTypes only on create, and rules for egress count only if it is there."""
    if "spec" not in desired or fieldsets.has(owners.others, _POLICY_TYPES):
        return False
    egress = ("spec", "egress")
    rules = dig(desired, *egress, default=dig(live, *egress) if fieldsets.has(owners.others, egress) else None)
    return bool(rules) != ("Egress" in dig(live, *_POLICY_TYPES, default=[]))


def headless_change(desired: Manifest, live: Manifest, owners: Ownership) -> str | None:
    """Say why only a new Service can do, if it is to become headless or to stop being so.

    The server takes None for an allocated address, and keeps it when it leaves the manifest. The other way it refuses,
    but for some Services by crashing the request.
    """
    address = dig(live, "spec", "clusterIP") if kinds.group_kind(live) == kinds.SERVICE else None
    if not address or dig(desired, "spec", "type") == "ExternalName":
        return None
    if address != "None":
        is_to_be_headless = dig(desired, "spec", "clusterIP") == "None"
        return "spec.clusterIP: the field is immutable, and may not change to None" if is_to_be_headless else None
    paths = [("spec", name) for name in _ADDRESSES]
    is_still_wanted = any(dig(desired, *path) or fieldsets.has(owners.others, path) for path in paths)
    if any(fieldsets.has(owners.ours, path) for path in paths) and not is_still_wanted:
        return "spec.clusterIP: None left the manifest, but the field is immutable"
    return None


def without_dry_run_cluster_ips(answer: Manifest, desired: Manifest, live: Manifest) -> Manifest:
    """Remove the placeholder cluster IP that a dry run gives a Service.

    The server rejects a request that asks for it.
    """
    if kinds.group_kind(answer) != ("", "Service") or any(dig(known, "spec", "clusterIP") for known in (desired, live)):
        return answer
    return {**answer, "spec": {name: value for name, value in answer["spec"].items() if name not in _ADDRESSES}}
