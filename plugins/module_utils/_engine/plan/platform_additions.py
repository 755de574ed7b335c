"""Keeps what a platform adds inside a value that server-side apply replaces whole.

Removing it would only have the platform add it again, and every run would report a change.
"""

from __future__ import annotations

from typing import Any

from ..._base import kinds
from ..._base.data import Manifest, dig
from ..._base.fields import fieldsets
from ..._base.fields.managed_fields import Ownership

_AKS_MANAGER = "admissionsenforcer"
_AKS_PREFIX = "kubernetes.azure.com/"


def keeping_platform_additions(
    desired: Manifest, live: Manifest, owners: Ownership
) -> tuple[Manifest, list[kinds.Path]]:
    """Return the manifest with the additions, and the paths of the values that then need no write."""
    kind = kinds.group_kind(desired)
    if kind == ("", "ServiceAccount"):
        return _keeping_pull_secrets(desired, live, owners)
    if kinds.is_admission(kind) and isinstance(desired.get("webhooks"), list):
        return _keeping_namespace_exclusions(desired, live, owners)
    return desired, []


def _keeping_pull_secrets(desired: Manifest, live: Manifest, owners: Ownership) -> tuple[Manifest, list[kinds.Path]]:
    """OpenShift gives each ServiceAccount a pull secret for its own registry."""
    path = ("imagePullSecrets",)
    wanted = dig(desired, *path, default=[])
    found = dig(live, *path, default=[])
    prefix = f"{live['metadata']['name']}-dockercfg-"
    added = [each for each in found if each.get("name", "").startswith(prefix)]
    if not added or not isinstance(wanted, list) or all(each in wanted for each in added):
        return desired, []
    added = [each for each in added if each not in wanted]
    is_undeclared = path[0] not in desired and not fieldsets.has(owners.ours, path)
    if is_undeclared or [each for each in found if each not in added] == wanted:
        return desired, [path]
    return {**desired, path[0]: wanted + added}, []


def _keeping_namespace_exclusions(
    desired: Manifest, live: Manifest, owners: Ownership
) -> tuple[Manifest, list[kinds.Path]]:
    """AKS keeps each webhook away from its own namespaces."""
    selectors = {hook["name"]: hook.get("namespaceSelector", {}) for hook in live.get("webhooks", [])}
    is_enforced = any(entry.get("manager") == _AKS_MANAGER for entry in owners.entries)
    webhooks = []
    settled: list[kinds.Path] = []
    for position, hook in enumerate(desired["webhooks"]):
        wanted = dig(hook, "namespaceSelector", default={})
        found = selectors.get(str(dig(hook, "name")), {})
        own = dig(wanted, "matchExpressions", default=[])
        added = _added_by_aks(found, own, is_enforced) if isinstance(wanted, dict) and isinstance(own, list) else []
        rest = [each for each in found.get("matchExpressions", []) if each not in added]
        if added and (rest, found.get("matchLabels", {})) == (own, wanted.get("matchLabels", {})):
            settled.append(("webhooks", str(position), "namespaceSelector"))
        webhooks.append({**hook, "namespaceSelector": {**wanted, "matchExpressions": own + added}} if added else hook)
    return {**desired, "webhooks": webhooks}, settled


def _added_by_aks(selector: Manifest, own: list[Any], is_enforced: bool) -> list[Manifest]:
    """Many charts exclude `control-plane` themselves, so that key counts only where AKS has left another trace."""
    expressions = selector.get("matchExpressions", [])
    is_on_aks = is_enforced or any(each["key"].startswith(_AKS_PREFIX) for each in expressions)
    return [
        each
        for each in expressions
        if is_on_aks and each not in own and (each["key"] == "control-plane" or each["key"].startswith(_AKS_PREFIX))
    ]
