"""The loop of every controller that generates objects from other objects: list, render, apply, prune."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field
from typing import Dict, NamedTuple, Tuple

from .._base.data import Manifest, is_terminating
from .._base.errors import InputError
from .._base.quick_dataclass import dataclass
from .._base.reasons import Reason
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError, KindNotServed
from .._engine import KEEP, Cause, ObjectPolicy, Target, keep_annotation
from .context import Context
from .index import Listing, Query

Key = Tuple[str, str]  # namespace and name
_ByKey = Dict[Key, Manifest]
_LEFT_BEHIND = (
    "Its source is gone or no longer asks for it, and prune is off, so it is still in effect. "
    f'Set prune=true to delete it, or annotate it {KEEP}: "true".'
)


class Output(NamedTuple):
    """An object that a source gives, and what may be done to one that exists under its name."""

    manifest: Manifest
    policy: ObjectPolicy


class Desired(NamedTuple):
    """What one source asks for."""

    outputs: Sequence[Output] = ()
    retired: Sequence[Output] = ()  # the source asks for these to go, so they are deleted even without prune
    is_complete: bool = True  # if not, none of the source's other outputs is pruned


@dataclass(frozen=True)
class Mark:
    """How a controller recognises its outputs."""

    selector: str  # a label selector that matches them all
    is_on: Callable[[Manifest], bool]
    policy: ObjectPolicy  # asked before an output that no source wants is deleted


@dataclass(frozen=True)
class Generator:
    """`render` may raise InputError, KindNotServed or ApiError for its one source. Any other error ends the run."""

    source: Resource
    output: Resource | None  # None while its kind is not served; `render` must then raise
    mark: Mark
    render: Callable[[Manifest], Desired]
    output_names: Callable[[Manifest], Iterable[str]]  # every name that an output of the source could have


@dataclass
class Synced:
    """The outputs that a run found, wanted and gave to the prune."""

    listed: list[Manifest] = field(default_factory=list)
    wanted: list[Target] = field(default_factory=list)
    pruned: list[Target] = field(default_factory=list)


def sync(context: Context, generators: Sequence[Generator], field_manager: str, prune: bool) -> Synced:
    """Keep the outputs in step with their sources. A bad source or a forbidden namespace stops no other."""
    synced = plan_sync(context, generators, prune)
    context.engine(field_manager).apply(synced.wanted)
    prune_planned(context, synced, field_manager)
    return synced


def plan_sync(context: Context, generators: Sequence[Generator], prune: bool) -> Synced:
    """List and render, and write nothing. It is for a controller that must see all outputs before it applies any."""
    synced = Synced()
    for generator in generators:
        # Outputs are listed first. Otherwise a source created between the two lists would have its output pruned.
        outputs = _list(context, generator.output)
        sources = _list(context, generator.source)
        for scope in context.scopes:
            if scope in sources and scope in outputs:
                _plan(context, generator, sources[scope], outputs[scope], prune, synced)
    return synced


def prune_planned(context: Context, synced: Synced, field_manager: str) -> None:
    outcomes = context.engine(field_manager).delete(synced.pruned, Cause.PRUNE)
    synced.pruned = [each.target for each in outcomes if not each.skip_reason]


def remove_outputs(context: Context, marks: Sequence[tuple[Resource, Mark]], field_manager: str) -> None:
    """Delete every output in the controller's namespaces."""
    context.engine(field_manager).delete(
        [
            Target(resource, live, live, mark.policy)
            for resource, mark in marks
            for live in context.index({resource.kind: Query(mark.selector)}).listing(resource).items
            if mark.is_on(live)
        ],
        Cause.ABSENT,
    )


def key_of(manifest: Manifest) -> Key:
    return manifest["metadata"]["namespace"], manifest["metadata"]["name"]


def _list(context: Context, resource: Resource | None) -> dict[str | None, _ByKey]:
    """Return the objects of each scope that could be listed. A kind that is not served has none."""
    index = context.index()
    listings = {scope: index.listing(resource, [scope]) if resource else Listing() for scope in context.scopes}
    return {
        scope: {key_of(live): live for live in listing.items}
        for scope, listing in listings.items()
        if not listing.failures
    }


def _plan(context: Context, generator: Generator, sources: _ByKey, live: _ByKey, prune: bool, synced: Synced) -> None:
    wanted: dict[Key, Output] = {}
    retired: dict[Key, Output] = {}
    undecided: set[Key] = set()
    for (namespace, name), source in sources.items():
        desired = _render(context, generator, source)
        wanted.update({key_of(output.manifest): output for output in desired.outputs})
        retired.update({key_of(output.manifest): output for output in desired.retired})
        if not desired.is_complete:
            undecided.update((namespace, output_name) for output_name in generator.output_names(source))
    if (resource := generator.output) is None:
        return
    synced.listed += live.values()
    synced.wanted += [Target(resource, each.manifest, live.get(key), each.policy) for key, each in wanted.items()]
    for key, found in live.items():
        if key in retired:
            synced.pruned.append(Target(resource, found, found, retired[key].policy))
        elif key not in wanted and key not in undecided and generator.mark.is_on(found):
            if prune:
                synced.pruned.append(Target(resource, found, found, generator.mark.policy))
            elif not (is_terminating(found) or keep_annotation(found) or generator.mark.policy.skip_reason(found)):
                context.report.skipped(found, Reason.SOURCE_GONE, _LEFT_BEHIND)


def _render(context: Context, generator: Generator, source: Manifest) -> Desired:
    try:
        return generator.render(source)
    except (InputError, KindNotServed, ApiError) as error:
        if isinstance(error, ApiError) and error.code == 401:
            raise
        context.report.failed(source, error)
        return Desired(is_complete=False)
