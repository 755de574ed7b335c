"""Deletes the children that are no longer wanted. A claim is never among them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from ...._base.data import Manifest, dig, is_object_name, labels_of, owner_references_of
from ...._base.reasons import Reason
from ...._cluster.discovery import Resource
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._engine import Cause, Engine, Holdings, ObjectPolicy, Options, SkipReason, Target, grouped
from ..core.objects import KubeObject, is_namespace_name
from .kinds import RBAC_GROUP, WORKLOAD_KINDS
from .lists import Lists
from .ownership import ParentName, controller_uid, is_child, marked_parent
from .parent_state import ParentState, active, failure_of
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

    def __init__(self, lists: Lists, resources: Sequence[Resource]) -> None:
        self._by_controller: dict[str, list[Target]] = {}
        self._roles: dict[str, list[Target]] = {}  # by the instance label, since these may have no owner
        for resource in resources:
            for live in lists.of(resource):
                target = Target(resource, live, live, _AsListed(live))
                if resource.group == RBAC_GROUP:
                    self._roles.setdefault(labels_of(live).get("app.kubernetes.io/instance", ""), []).append(target)
                elif uid := controller_uid(live):
                    self._by_controller.setdefault(uid, []).append(target)

    def of(self, parent: KubeObject) -> list[Target]:
        found = [*self._by_controller.get(parent.metadata["uid"], ()), *self._roles.get(parent.name, ())]
        return [each for each in found if is_child(each.manifest, parent)]

    def of_parents_that_are_gone(self, context: Context, source: ClusterSource, kinds: Collection[str]) -> list[Target]:
        """Garbage collection does not reach the roles outside a parent's namespace."""
        by_parent: dict[ParentName, list[Target]] = {}
        for role in (each for roles in self._roles.values() for each in roles):
            parent = marked_parent(role.manifest)
            if parent and parent.kind in kinds and not owner_references_of(role.manifest):
                by_parent.setdefault(parent, []).append(role)
        return [role for parent, roles in by_parent.items() if _is_gone(context, source, parent) for role in roles]


def unwanted_of(family: ParentState) -> list[Target]:
    in_use = {name for workload in family.workloads.values() for name in _named_by(workload.manifest)}
    return [
        each
        for each in family.former.values()
        if each.resource.kind != "PersistentVolumeClaim" and (each.resource.kind, each.name) not in in_use
    ]


def remove(context: Context, options: Options, families: Sequence[ParentState], orphaned: Sequence[Target]) -> None:
    """An old workload serves, with all that it needs, until the one that takes its place is ready."""
    unwanted = {family: unwanted_of(family) for family in active(families) if family.is_applied}
    due = {
        family: targets
        for family, targets in unwanted.items()
        if not (family.unready and any(each.resource.kind in WORKLOAD_KINDS for each in targets))
    }
    delete(context, options, due, orphaned)


def delete(
    context: Context, options: Options, due: Mapping[ParentState, Sequence[Target]], orphaned: Sequence[Target] = ()
) -> None:
    # Only a StatefulSet can take claims with it, so only for those does the gate look for dependents.
    everything = [*orphaned, *(target for targets in due.values() for target in targets)]
    for may_own_claims, targets in grouped(everything, lambda target: target.resource.kind == "StatefulSet").items():
        Engine(context.cluster, options, context.report, holdings=Holdings() if may_own_claims else None).delete(
            targets, Cause.PRUNE
        )
    for family, own in due.items():
        if failed := [each for each in own if context.report.row_of(each.manifest).get("action") == "failed"]:
            family.failure = failure_of(failed[0].manifest, context.report)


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
