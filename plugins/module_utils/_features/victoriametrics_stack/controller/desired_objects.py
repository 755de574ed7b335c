"""Turns rendered children into the engine's targets, and fails each parent that may not write all of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._base.data import describe
from ...._base.errors import SteadyStateError
from ...._cluster.client import Cluster
from ...._engine import UNREAD, Engine, Identity, Report, Target
from ..workloads.model import Children
from .data_guard import raise_if_data_is_left_behind
from .kinds import WORKLOAD_KINDS
from .lists import Lists
from .ownership import NOT_OURS, marked
from .parent_state import ParentState, active, failure_of
from .removal import LiveChildren
from .targets import ChildPolicy


def set_targets(family: ParentState, children: Children, cluster: Cluster, lists: Lists) -> None:
    family.children = children
    credentials = set(map(describe, children.configuration.credential_secrets))
    workloads = {describe(each.manifest): each for each in children.workloads}
    for child in children.objects:
        if describe(child) not in credentials:
            resource = cluster.resource(child["apiVersion"], child["kind"])
            live = lists.named_in(resource, child["metadata"].get("namespace")).get(child["metadata"]["name"], UNREAD)
            manifest = marked(child, family.parent)
            target = Target(resource, manifest, live, ChildPolicy(manifest, family.parent))
            family.targets[target.identity] = target
            if workload := workloads.get(describe(child)):
                family.workloads[target.identity] = workload
    for kind in WORKLOAD_KINDS:  # a list that failed could hide an old database
        lists.named_in(cluster.resource("apps/v1", kind), family.parent.namespace)


def read_unlisted(families: Sequence[ParentState], engine: Engine, lists: Lists, report: Report) -> None:
    """What lacks a child's label was not listed, and may still have a child's name."""
    unread = [(family, each) for family in active(families) for each in family.targets.values() if each.live is UNREAD]
    distinct = {target.identity: target for family, target in unread}
    read = {each.target.identity: each.live for each in engine.read(list(distinct.values())) if not each.error}
    for family, target in unread:
        if target.identity not in read:
            family.failure = family.failure or failure_of(target.manifest, report)
        elif live := read[target.identity]:
            lists.note(target.resource, live)
        family.targets[target.identity] = replace(target, live=read.get(target.identity))


def check(families: Sequence[ParentState], found: LiveChildren) -> None:
    """Of two parents that want one free name, the older gets it."""
    taken: set[Identity] = set()
    for family in sorted(active(families), key=lambda each: (each.parent.created, str(each.parent))):
        with family.failing_alone():
            for identity, target in family.targets.items():
                if identity in taken or (target.live and target.policy.skip_reason(target.live)):
                    raise SteadyStateError(f"{describe(target.manifest)}: {NOT_OURS.msg}", NOT_OURS.reason)
            family.former = {
                each.identity: each for each in found.of(family.parent) if each.identity not in family.targets
            }
            live = [each.manifest for each in family.former.values() if each.resource.kind in WORKLOAD_KINDS]
            live += filter(None, (family.targets[identity].live for identity in family.workloads))
            for workload in family.workloads.values():
                raise_if_data_is_left_behind(workload, live)
            taken.update(family.targets)
