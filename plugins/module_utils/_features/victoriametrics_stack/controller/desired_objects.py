"""Sets one parent's rendered children beside the live ones, and checks that it may write all of them."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...._base.data import Manifest, describe, dig
from ...._base.errors import SteadyStateError
from ...._cluster.client import Cluster
from ...._cluster.errors import ApiError
from ...._controller.index import Index
from ...._engine import UNREAD, Engine, Identity, Outcomes, Target
from ..core.objects import KubeObject
from ..core.results import Configuration
from ..stack import PARENTS
from ..workloads.model import Children, Workload
from .failures import raise_unless_done
from .kinds import WORKLOAD_KINDS
from .overlap import OVERTAKEN
from .ownership import NOT_OURS, has_child_label, marked
from .targets import ChildPolicy, with_new_shards_first

_HOLDERS = ("Secret", "ConfigMap")


@dataclass(frozen=True, eq=False)
class Desired:
    parent: KubeObject
    configuration: Configuration
    targets: Mapping[Identity, Target]  # every wanted child, with the object that the run found at its start
    workloads: Mapping[Identity, Workload]
    former: Sequence[Target]  # the live children that it no longer gives


def desired_of(
    children: Children, live_children: Sequence[Target], cluster: Cluster, index: Index, adopt: bool
) -> Desired:
    parent = children.configuration.parent
    credentials = set(map(describe, children.configuration.credential_secrets))
    workloads_by_name = {describe(each.manifest): each for each in children.workloads}
    targets, workloads = {}, {}
    for child in children.objects:
        if describe(child) in credentials:
            continue
        resource = cluster.resource(child["apiVersion"], child["kind"])
        try:
            listed = index.get(resource, child["metadata"].get("namespace"), child["metadata"]["name"])
        except ApiError:
            if child["metadata"].get("namespace") in (None, parent.namespace):
                raise
            continue  # A role in a namespace that could not be read stays as it is.
        # What lacks a child's label was not listed, or not in full, and may still have a child's name.
        live = listed if listed and has_child_label(listed) else UNREAD
        manifest = marked(child, parent)
        target = Target(resource, manifest, live, ChildPolicy(manifest, parent, adopt))
        targets[target.identity] = target
        if workload := workloads_by_name.get(describe(child)):
            workloads[target.identity] = with_new_shards_first(workload, listed)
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
            live = read.of(target).live
            if live and has_child_label(live):  # It would have been listed.
                raise SteadyStateError(f"{describe(live)}: {OVERTAKEN.msg}", OVERTAKEN.reason)
            targets[identity] = target.with_live(live)
    return replace(desired, targets=targets)


def check(desired: Desired, taken: Container[Identity]) -> None:
    """`taken` holds the names that older parents want."""
    for identity, target in desired.targets.items():
        if identity in taken or (target.live and target.policy.skip_reason(target.live)):
            raise SteadyStateError(f"{describe(target.manifest)}: {NOT_OURS.msg}", NOT_OURS.reason)


def configuration_alone(desired: Desired) -> Desired | None:
    """Return what a refused parent can still get: the documents of what it selects, if its pods mount all of them."""
    documents = {identity: each for identity, each in desired.targets.items() if each.resource.kind in _HOLDERS}
    workloads = [desired.targets[identity] for identity in desired.workloads]
    is_mounted = all(each.live and _holders_of(each.live) == _holders_of(each.manifest) for each in workloads)
    if desired.configuration.losses or not PARENTS[desired.parent.kind].selects or not is_mounted:
        return None
    return replace(desired, targets=documents, workloads={}, former=[])


def _holders_of(workload: Manifest) -> set[object]:
    volumes = workload["spec"]["template"]["spec"].get("volumes", [])
    return {dig(each, "secret", "secretName") or dig(each, "configMap", "name") for each in volumes} - {None}
