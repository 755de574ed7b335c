"""Turns a task's documents into targets, or raises InputError for whatever is wrong with the input as a whole."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster
from ..._engine import (
    NO_POLICY,
    Identity,
    Options,
    Prediction,
    Report,
    Target,
    check_no_address_is_shared,
    keep_annotation,
)
from .request import Input, Request
from .sets.run_once import as_run_once
from .targets.order import with_custom_objects_after_webhooks, with_waits_between_phases
from .targets.owner_references import owned_by
from .targets.pitfalls import autoscaler_pitfalls
from .targets.placement import Placement, resolve
from .targets.tuning import possible_identities, tuned, without_skipped


@dataclass(frozen=True)
class Resolved:
    targets: Sequence[Target] = ()
    left_alone: Collection[Identity] = ()  # The input names these, but they are to stay as they are.
    gaps: Sequence[str] = ()  # These stop a prune.
    is_incomplete: bool = False  # An object has failed, and is no target.
    outsiders: Collection[Identity] = ()  # targets that do not join the set
    resting: Collection[Identity] = ()  # targets that count as unchanged, whatever has become of them
    former: Sequence[Target] = ()  # what earlier revisions of the releases had, which may never have joined it
    releases: Collection[str] = ()  # their objects count as the set's own
    prunes_only: Collection[Identity] | None = None  # if the targets are not the whole input


def resolved(
    request: Request, given: Input, cluster: Cluster, predictions: Sequence[Prediction], report: Report
) -> Resolved:
    placement = Placement(request.namespace or cluster.default_namespace, request.options.namespaces)
    documents, skipped = without_skipped(
        cluster, [*given.outsiders, *given.documents], request.rules, placement.default, report
    )
    if not given.may_be_empty:
        request.raise_if_empty(documents, given.gaps)
    crds = [each.manifest for each in predictions if kinds.group_kind(each.manifest) == kinds.CRD]
    targets, is_incomplete = resolve(cluster, documents, placement, report, request.state, request.policy, crds)
    targets = [tuned(each, request.rules) for each in targets]
    if request.state == "absent":
        kept = {target.identity for target in targets if request.apply_set and keep_annotation(target.manifest)}
        return Resolved(
            targets, kept | possible_identities([*skipped, *given.spared], placement.default), (), is_incomplete
        )
    check_no_address_is_shared(targets)
    if request.owner_reference:
        targets = owned_by(cluster, request.owner_reference, targets, request.namespace, report)
    for warning, manifest in autoscaler_pitfalls(targets, request.options):
        report.warn(warning, manifest)
    targets = with_custom_objects_after_webhooks(with_waits_between_phases(targets), request.options)
    outsiders = possible_identities(given.outsiders, placement.default)
    return Resolved(
        [_with_policies(each, request.options) for each in targets],
        possible_identities(given.left_alone, placement.default) | outsiders,
        () if request.allow_empty else given.gaps,
        is_incomplete,
        outsiders,
    )


def _with_policies(target: Target, options: Options) -> Target:
    if target.options(options).replace:
        target = replace(target, policy=NO_POLICY)
    if target.kind == kinds.SECRET and target.manifest.get("data") == {}:
        manifest = {key: value for key, value in target.manifest.items() if key != "data"}
        target = replace(target, manifest=manifest, overrides={**target.overrides, "empties_data": True})
    if target.runs_once and options.patch_only:
        return replace(target, runs_once=False)
    return as_run_once(target)
