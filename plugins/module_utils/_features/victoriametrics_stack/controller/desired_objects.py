"""Sets one parent's rendered children beside the live ones, and checks that it may write all of them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...._base.data import describe
from ...._base.errors import SteadyStateError
from ...._cluster.client import Cluster
from ...._controller.index import Index
from ...._engine import UNREAD, Engine, Identity, Outcomes, Target
from ..core.objects import KubeObject
from ..core.results import Configuration
from ..workloads.model import Children, Workload
from .data_guard import raise_if_data_is_left_behind
from .failures import raise_unless_done
from .kinds import WORKLOAD_KINDS
from .ownership import NOT_OURS, has_child_label, marked
from .targets import ChildPolicy


@dataclass(frozen=True, eq=False)
class Desired:
    parent: KubeObject
    configuration: Configuration
    targets: Mapping[Identity, Target]  # every wanted child, with the object that the run found at its start
    workloads: Mapping[Identity, Workload]
    former: Sequence[Target]  # the live children that it no longer gives


def desired_of(children: Children, live_children: Sequence[Target], cluster: Cluster, index: Index) -> Desired:
    parent = children.configuration.parent
    credentials = set(map(describe, children.configuration.credential_secrets))
    workloads_by_name = {describe(each.manifest): each for each in children.workloads}
    targets, workloads = {}, {}
    for child in children.objects:
        if describe(child) in credentials:
            continue
        resource = cluster.resource(child["apiVersion"], child["kind"])
        listed = index.get(resource, child["metadata"].get("namespace"), child["metadata"]["name"])
        # What lacks a child's label was not listed, or not in full, and may still have a child's name.
        live = listed if listed and has_child_label(listed) else UNREAD
        manifest = marked(child, parent)
        target = Target(resource, manifest, live, ChildPolicy(manifest, parent))
        targets[target.identity] = target
        if workload := workloads_by_name.get(describe(child)):
            workloads[target.identity] = workload
    for kind in WORKLOAD_KINDS:  # a list that failed could hide an old database
        index.in_namespace(cluster.resource("apps/v1", kind), parent.namespace)
    former = [each for each in live_children if each.identity not in targets]
    return Desired(parent, children.configuration, targets, workloads, former)


def read_unlisted(parents: Iterable[Desired], engine: Engine, index: Index) -> Outcomes:
    """Read for all parents at once."""
    unread = {each.identity: each for desired in parents for each in desired.targets.values() if each.live is UNREAD}
    outcomes = engine.read(list(unread.values()))
    for outcome in outcomes:
        index.take(outcome)
    return outcomes


def with_unlisted(desired: Desired, read: Outcomes) -> Desired:
    targets = dict(desired.targets)
    for identity, target in desired.targets.items():
        if target.live is UNREAD:
            raise_unless_done(read.of(target))
            targets[identity] = target.with_live(read.of(target).live)
    return replace(desired, targets=targets)


def check(desired: Desired, taken: Container[Identity]) -> None:
    """`taken` holds the names that older parents want."""
    for identity, target in desired.targets.items():
        if identity in taken or (target.live and target.policy.skip_reason(target.live)):
            raise SteadyStateError(f"{describe(target.manifest)}: {NOT_OURS.msg}", NOT_OURS.reason)
    live = [each.manifest for each in desired.former if each.resource.kind in WORKLOAD_KINDS]
    live += filter(None, (desired.targets[identity].live for identity in desired.workloads))
    for workload in desired.workloads.values():
        raise_if_data_is_left_behind(workload, live)
