"""Deletes the children that are no longer wanted. A claim is never among them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from ...._base.data import Manifest, dig, is_object_name, labels_of, owner_references_of
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.index import Index
from ...._engine import Cause, Engine, Holdings, Identity, ObjectPolicy, Options, Outcome, SkipReason, Target, grouped
from ..core.objects import KubeObject, is_namespace_name
from .desired_objects import Desired
from .failures import raise_unless_done
from .kinds import RBAC_GROUP, WORKLOAD_KINDS
from .ownership import ParentName, controller_uid, has_child_label, is_child, marked_parent
from .source import ClusterSource

_CHANGED = SkipReason(Reason.CONFLICT, "It was changed while this run was at work, and stays for the next.", warn=False)


class _AsListed(ObjectPolicy):
    """A newer run may have found a use for it."""

    def __init__(self, listed: Manifest) -> None:
        self._listed = listed

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        return None if _content(live) == _content(self._listed) else _CHANGED


def _content(live: Manifest) -> tuple[object, ...]:
    """Of a workload only the template counts, since the gate may change how a StatefulSet retains its claims."""
    spec = dig(live, "spec", "template", default=live.get("spec"))
    return controller_uid(live), marked_parent(live), spec, *map(live.get, ("data", "binaryData", "rules"))


class LiveChildren:
    """The children that a run found at its start, by parent."""

    def __init__(self, index: Index, resources: Sequence[Resource]) -> None:
        self._index = index
        self._others = {each for each in resources if each.group != RBAC_GROUP}
        self._roles: dict[str, list[Target]] = {}  # by the instance label, since these may have no owner
        for resource in (each for each in resources if each.group == RBAC_GROUP):
            for live in index.listing(resource).items:
                instance = labels_of(live).get("app.kubernetes.io/instance", "")
                self._roles.setdefault(instance, []).append(Target(resource, live, live, _AsListed(live)))

    def of(self, parent: KubeObject) -> list[Target]:
        controlled = [
            replace(each, policy=_AsListed(each.manifest))
            for each in self._index.controlled_by(parent.manifest)
            if each.resource in self._others and has_child_label(each.manifest)
        ]
        return [each for each in [*controlled, *self._roles.get(parent.name, ())] if is_child(each.manifest, parent)]

    def of_parents_that_are_gone(self, context: Context, source: ClusterSource, kinds: Collection[str]) -> list[Target]:
        """Garbage collection does not reach the roles outside a parent's namespace."""
        by_parent: dict[ParentName, list[Target]] = {}
        for role in (each for roles in self._roles.values() for each in roles):
            parent = marked_parent(role.manifest)
            if parent and parent.kind in kinds and not owner_references_of(role.manifest):
                by_parent.setdefault(parent, []).append(role)
        return [role for parent, roles in by_parent.items() if _is_gone(context, source, parent) for role in roles]


def unwanted_among(former: Sequence[Target], desired: Desired, is_ready: bool) -> list[Target]:
    """An old workload serves, with all that it needs, until the one that takes its place is ready."""
    in_use = {name for workload in desired.workloads.values() for name in _named_by(workload.manifest)}
    unwanted = [
        each
        for each in former
        if each.resource.kind != "PersistentVolumeClaim" and (each.resource.kind, each.name) not in in_use
    ]
    if not is_ready and any(each.resource.kind in WORKLOAD_KINDS for each in unwanted):
        return []
    return unwanted


def delete(context: Context, options: Options, children: Sequence[Target]) -> dict[Identity, Outcome]:
    """Return the outcomes of those that have failed."""
    failed = {}
    # Only a StatefulSet can take PVCs with it, so only for those does the gate look for dependents.
    for may_own_pvcs, targets in grouped(children, lambda target: target.resource.kind == "StatefulSet").items():
        engine = Engine(context.cluster, options, context.report, holdings=Holdings() if may_own_pvcs else None)
        failed.update({each.target.identity: each for each in engine.delete(targets, Cause.PRUNE).failed})
    return failed


def raise_first_failure(children: Sequence[Target], failed: Mapping[Identity, Outcome]) -> None:
    for child in children:
        if child.identity in failed:
            raise_unless_done(failed[child.identity])


def _is_gone(context: Context, source: ClusterSource, parent: ParentName) -> bool:
    if not (is_namespace_name(parent.namespace) and is_object_name(parent.name)):
        return False
    if not source.has_listed(parent.kind, parent.namespace) or source.get(*parent):
        return False
    # The list is as old as the run, which may have waited for minutes.
    resource = source.resource_of(parent.kind)
    try:
        return resource is None or context.cluster.get_current(resource, parent.namespace, parent.name) is None
    except ApiError:
        return False


def _named_by(workload: Manifest) -> Iterator[tuple[str, str | None]]:
    """A user may take over what we made, as by setting serviceAccountName to the name of our account."""
    pod = workload["spec"]["template"]["spec"]
    yield "ServiceAccount", pod.get("serviceAccountName")
    for volume in pod.get("volumes", []):
        yield "Secret", dig(volume, "secret", "secretName")
        yield "ConfigMap", dig(volume, "configMap", "name")
