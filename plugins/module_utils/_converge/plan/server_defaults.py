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
    # The deprecated twin would bring the account back. A Pod's cannot change at all.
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


def without_made_up_addresses(answer: Manifest, desired: Manifest, live: Manifest) -> Manifest:
    """A dry run gives a Service an address that no request may ask for."""
    if kinds.group_kind(answer) != ("", "Service") or any(dig(known, "spec", "clusterIP") for known in (desired, live)):
        return answer
    return {**answer, "spec": {name: value for name, value in answer["spec"].items() if name not in _ADDRESSES}}
