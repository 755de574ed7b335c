"""One run: read, render, write every configuration, roll out, remove, and write the statuses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from ...._base.data import is_terminating, plain
from ...._base.errors import InputError, SteadyStateError
from ...._base.parallel import in_parallel
from ...._base.reasons import Reason
from ...._cluster.errors import KindNotServed
from ...._controller.context import Context, all_objects
from ...._controller.controller import Arguments, Controller
from ...._engine import Engine, Options
from ..core.scope import Run
from ..core.settings import Settings
from ..stack import PARENTS, all_problems, is_active
from . import adoption, statuses
from . import desired_objects as preparing
from . import secret_masking as showing
from .blockers import Blockers
from .child_objects import Writing
from .credentials import rendered_with_credentials
from .kinds import FIELD_MANAGER, OUTPUT_KINDS, PERMISSIONS, RETIRED_KIND, api_version_of
from .lists import Lists
from .ownership import FINALIZER, has_finalizer
from .parent_state import ParentState, active
from .removal import LiveChildren, remove
from .source import ClusterSource
from .waiting import Rollouts

_REPLACEMENT_SECONDS = 30  # for a deleted StatefulSet or Service to be gone, whatever the run's own limit


@dataclass(frozen=True)
class StackSettings:
    rendering: Settings
    kinds: Sequence[str]
    adopt: bool
    wait_timeout: float

    @property
    def namespaces(self) -> Sequence[str]:
        return self.rendering.namespaces


def parse(arguments: Arguments) -> StackSettings:
    if not 0 <= arguments["wait_timeout"] < math.inf:
        raise InputError(f"wait_timeout: {arguments['wait_timeout']} is not allowed. Give 0 or more seconds.")
    names = {each.name for each in fields(Settings)}
    rendering = Settings.parse({name: plain(value) for name, value in arguments.values.items() if name in names})
    kinds = [kind for kind in PARENTS if kind in (arguments["kinds"] or PARENTS)]
    return StackSettings(rendering, kinds, arguments["adopt"], arguments["wait_timeout"])


def run(context: Context, settings: StackSettings) -> dict[str, Any]:
    context.report.add_masking(showing.MASKING)
    options = Options(
        FIELD_MANAGER,
        context.dry_run,
        successor_inherits=True,
        wait_timeout=_REPLACEMENT_SECONDS,
        namespaces=context.namespaces,
    )
    engine = Engine(context.cluster, options, context.report)
    lists = Lists(context.cluster, context.scopes)
    source = ClusterSource(context, lists)
    if not any(map(source.resource_of, settings.kinds)):
        raise KindNotServed(api_version_of(settings.kinds[0]), settings.kinds[0])

    # Children are listed before parents. Otherwise the child of a newer parent would look unwanted.
    found = _live_children(context, settings, engine, source, lists)
    families = _families(context, settings, engine, source)
    problems = _render(context, settings, engine, source, lists, families)
    preparing.read_unlisted(families, engine, lists, context.report)
    preparing.check(families, found)

    blockers = Blockers(context, options, families, settings.adopt)
    engine = Engine(context.cluster, options, context.report, [blockers])
    writing = Writing(context, engine, settings.adopt)
    writing.configure(families, lists)
    rollouts = Rollouts(writing, blockers, families, 0 if context.run_again else settings.wait_timeout)
    rollouts.advance(lists)
    statuses.write_selected(context, engine, source, families, settings.kinds)
    rollouts.wait()

    for family in active(families) if settings.adopt else ():
        with family.failing_alone():
            if family.is_applied:
                adoption.finish(context, source, family)
    remove(context, options, families, found.of_parents_that_are_gone(context, source, settings.kinds))
    parents = in_parallel(partial(statuses.conclude, context), families)
    return {"parents": parents, "problems": problems, "restarts": sorted(writing.restarts)}


def _live_children(
    context: Context, settings: StackSettings, engine: Engine, source: ClusterSource, lists: Lists
) -> LiveChildren:
    served = filter(None, (context.cluster.discovery.find(*kind) for kind in OUTPUT_KINDS))
    outputs = [each for each in served if each.namespaced or not context.namespaces]
    selected = statuses.selected_kinds(settings.kinds)
    in_parallel(source.listed, selected)
    others = [each for each in outputs if each.kind not in selected]
    for resource, listed in zip(others, in_parallel(lists.of, others)):
        is_needed = resource.namespaced or settings.rendering.trusted_namespaces
        for scope, error in listed.failures.items():
            if is_needed or error.code != 403:
                context.report.failed(all_objects(resource.api_version, resource.kind, scope), error)
    return LiveChildren(lists, outputs)


def _families(context: Context, settings: StackSettings, engine: Engine, source: ClusterSource) -> list[ParentState]:
    """Return one for each parent that is ours to work on, and say why the others are not."""
    report = context.report
    retired = [RETIRED_KIND] if "VLSingle" in settings.kinds else []
    in_parallel(source.listed, [*settings.kinds, *retired])
    for each in (listed for kind in retired for listed in source.listed(kind)):
        report.skipped(each.manifest, Reason.RETIRED, "This kind is retired, and is left alone. Use a VLSingle.")
    families = []
    for parent in (each for kind in settings.kinds for each in source.listed(kind)):
        live = parent.manifest
        if is_terminating(live):
            if has_finalizer(live):
                report.warn(f"It is being deleted, and waits for the operator to remove {FINALIZER}.", live)
        elif has_finalizer(live) and not settings.adopt:
            msg = "The VictoriaMetrics operator manages it. To take it over, stop the operator and set adopt=true."
            report.skipped(live, Reason.NOT_OURS, msg)
        else:
            selected = PARENTS[parent.kind].selects if is_active(parent) else ()
            failure = next(filter(None, (source.failure_in(kind, parent.namespace) for kind in selected)), None)
            families.append(
                ParentState(parent, context.cluster.resource(live["apiVersion"], parent.kind), live, failure)
            )
    return families


def _render(
    context: Context,
    settings: StackSettings,
    engine: Engine,
    source: ClusterSource,
    lists: Lists,
    families: Sequence[ParentState],
) -> Any:
    """Give each family its children or its failure, and return the rows of `problems`."""
    chosen = [family for family in families if not family.failure and is_active(family.parent)]
    rules = Run(source, settings.rendering, context.report.warn, platform=source.platform)
    rendered = rendered_with_credentials(context, engine, source, rules, [family.parent for family in chosen])
    for family, children in zip(chosen, rendered):
        with family.failing_alone():
            if problems := children.configuration.problems:
                # A problem with no field is a read that failed.
                reason = InputError.reason if problems[0].field else None
                raise SteadyStateError(" ".join(problem.msg for problem in problems), reason)
            preparing.set_targets(family, children, context.cluster, lists)
    return plain([problem._asdict() for problem in all_problems(each.configuration for each in rendered)])


CONTROLLER = Controller(parse, run, PERMISSIONS)
