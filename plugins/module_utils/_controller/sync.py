"""The loop of every controller that generates objects from other objects: list, render, apply, prune."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Dict, NamedTuple, Tuple

from .._base.data import Manifest
from .._base.errors import InputError
from .._cluster.discovery import Resource
from .._cluster.errors import ApiError, KindNotServed
from .._engine import Cause, ObjectPolicy, Target
from .context import Context
from .index import Query

Key = Tuple[str, str]  # namespace and name
_ByKey = Dict[Key, Manifest]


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
    synced = Synced()
    for generator in generators:
        for scope in context.scopes:
            if listed := _list(context, generator, scope, prune):
                _plan(context, generator, *listed, prune, synced)
    engine = context.engine(field_manager)
    engine.apply(synced.wanted)
    synced.pruned = [each.target for each in engine.delete(synced.pruned, Cause.PRUNE) if not each.skip_reason]
    return synced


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


def _list(context: Context, generator: Generator, scope: str | None, prune: bool) -> tuple[_ByKey, _ByKey] | None:
    """Return the sources and the outputs of one scope, or None if either could not be listed."""
    index = context.index()

    def by_key(resource: Resource | None) -> _ByKey | None:
        listing = index.listing(resource, [scope]) if resource else None
        if listing and listing.failures:
            return None
        return {key_of(live): live for live in listing.items} if listing else {}

    if prune:
        # Outputs are listed first. Otherwise a source created between the two lists would have its output pruned.
        outputs = by_key(generator.output)
        sources = by_key(generator.source)
    else:
        sources = by_key(generator.source)
        outputs = by_key(generator.output) if sources else {}
    return None if sources is None or outputs is None else (sources, outputs)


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
        elif prune and key not in wanted and key not in undecided and generator.mark.is_on(found):
            synced.pruned.append(Target(resource, found, found, generator.mark.policy))


def _render(context: Context, generator: Generator, source: Manifest) -> Desired:
    try:
        return generator.render(source)
    except (InputError, KindNotServed, ApiError) as error:
        if isinstance(error, ApiError) and error.code == 401:
            raise
        context.report.failed(source, error)
        return Desired(is_complete=False)
