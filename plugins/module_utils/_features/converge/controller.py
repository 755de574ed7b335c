"""Applies the user's own manifests. The work is the engine's; this checks the options and reads the input."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar

from ..._base.data import check_namespace
from ..._base.errors import InputError
from ..._base.fields.ignored_fields import parse_path
from ..._base.quick_dataclass import dataclass
from ..._cluster.endpoint import MAX_CONNECTIONS
from ..._controller.context import Context
from ..._controller.controller import Arguments, Controller
from ..._engine import DEFAULT_FIELD_MANAGER, PATCH_FIELD_MANAGER, ObjectPolicy, Options, Prediction, Preview, Report
from ..pod_metrics.coexistence import KeepInjectedValues
from .change_lines import ChangeLines
from .charts.helm import Helm
from .job import Job
from .plan import PlanParts, checked_plan, digest_of, raise_unless_expected
from .porting import ADVICE
from .request import Input, Request
from .run import converge
from .sets.parent import NO_NAMESPACE_ADVICE
from .sources.inputs import Sources
from .sources.shorthand import OnlyExists
from .targets.owner_references import parse_reference
from .targets.rules import parse_rules
from .turns import FOR_ACTION, Step, Stop, Turn

T = TypeVar("T")
_LONGEST_MANAGER = 128


@dataclass(frozen=True)
class ConvergeSettings:
    request: Request
    sources: Sources
    predictions: Mapping[str, Any] | None  # what the earlier tasks of a check run would have done
    expected_plan: str | None
    tells_action: bool  # The action plugin joins the calls of one task, and shows their lines.

    @property
    def namespaces(self) -> Sequence[str]:
        return self.request.options.namespaces


def parse(arguments: Arguments) -> ConvergeSettings:
    sources = Sources.parse(arguments.values)
    options = _engine_options(arguments)
    policy: ObjectPolicy = KeepInjectedValues()
    if sources.is_only_a_name and not arguments["apply_set"]:
        options, policy = replace(options, ask_server=False, replace=False), OnlyExists()
    request = Request(
        options,
        namespace=check_namespace(arguments["namespace"], "namespace") if arguments["namespace"] else None,
        state=arguments["state"],
        rules=parse_rules(arguments["rules"], arguments.given_as_null),
        owner_reference=parse_reference(arguments["owner_reference"]) if arguments["owner_reference"] else None,
        apply_set=arguments["apply_set"],
        prune=arguments["prune"],
        allow_empty=arguments["allow_empty"],
        return_objects=arguments["return_objects"],
        validate_first=arguments["validate_first"],
        restart_on_config_change=arguments["restart_on_config_change"],
        create_namespace=arguments["create_namespace"],
        rollback_on_failure=arguments["rollback_on_failure"],
        policy=policy,
        turn=_from_action_plugin(arguments, "turn", _turn) or Turn(),
    )
    predictions = _from_action_plugin(arguments, "predictions", _predictions)
    expected_plan = checked_plan(arguments["expect_plan"]) if arguments.is_given("expect_plan") else None
    return ConvergeSettings(request, sources, predictions, expected_plan, bool(arguments["tells_action"]))


def _from_action_plugin(arguments: Arguments, option: str, read: Callable[[Any], T]) -> T | None:
    try:
        return None if arguments[option] is None else read(json.loads(arguments[option]))
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{option} is set by the action plugin. Leave it out.") from None


def _predictions(given: Mapping[str, Any]) -> Mapping[str, Any]:
    return {name: given[name] for name in ("prerequisites", "objects", "key")}


def _turn(given: Mapping[str, Any]) -> Turn:
    wanted_later = set(map(tuple, given.get("wanted_later", ())))
    return Turn(Step(given["step"]), wanted_later, set(given.get("to_prune", ())), given.get("extent", ()))


def _engine_options(arguments: Arguments) -> Options:
    _check_limits(arguments)
    is_patch = arguments["state"] == "patched"
    has_own_manager = arguments["field_manager"] != DEFAULT_FIELD_MANAGER
    return Options(
        field_manager=PATCH_FIELD_MANAGER if is_patch and not has_own_manager else arguments["field_manager"],
        replace=arguments["strategy"] == "replace" and not is_patch,
        ask_server=arguments["compare"] == "server",
        force_conflicts=arguments["force_conflicts"],
        adopt_managers=() if is_patch else arguments["adopt_managers"],
        adopt_client_side=not has_own_manager,
        adoption_advice="To set only a part of an object, use state=patched.",
        patch_only=is_patch,
        ignore_fields=[parse_path(path) for path in arguments["ignore_fields"]],
        recreate=arguments["recreate"],
        max_deletions=arguments["max_deletions"],
        delete_contents=arguments["delete_contents"],
        refuses_partial=True,
        wait=arguments["wait"],
        wait_timeout=arguments["wait_timeout"],
        concurrency=arguments["concurrency"],
        namespaces=arguments.namespaces(),
    )


def _check_limits(arguments: Arguments) -> None:
    if not 1 <= arguments["concurrency"] <= MAX_CONNECTIONS:
        raise InputError(
            f"concurrency: {arguments['concurrency']} is not allowed. Give a number from 1 to {MAX_CONNECTIONS}."
        )
    if arguments["wait_timeout"] < 0:
        raise InputError(f"wait_timeout: {arguments['wait_timeout']} is not allowed. Give 0 or more seconds.")
    if not (0 < len(arguments["field_manager"]) <= _LONGEST_MANAGER and arguments["field_manager"].isprintable()):
        raise InputError(f"field_manager must be 1 to {_LONGEST_MANAGER} printable characters.")
    if (arguments["max_deletions"] or 0) < 0:
        raise InputError(f"max_deletions: {arguments['max_deletions']} is not allowed. Give 0 or more.")


def run(context: Context, settings: ConvergeSettings) -> dict[str, Any]:
    request = replace(settings.request, options=replace(settings.request.options, dry_run=context.dry_run))
    given = _read_input(context, settings.sources, request)
    context.report.add_advice(f'namespaces "{request.namespace}" not found', NO_NAMESPACE_ADVICE)
    with settings.sources.helm(context.read_file, context.environ) as helm:
        approved = _approved_parts(context, settings, given, helm)
        job = _job(context, settings, request, context.report)
        earlier = len(job.predictions)
        lines = ChangeLines()
        if settings.tells_action:
            context.report.tell_of_writes(lines.add)
            context.extra_results[FOR_ACTION] = {"lines": lines.rows}
        result: dict[str, Any] = {}
        try:
            result = converge(job, given, helm)
        except Stop:
            job.findings.has_stopped = True
        else:
            if isinstance(job.cluster, Preview):
                own = {"prerequisites": job.predictions[earlier:], "objects": job.cluster.predictions}
                result["predictions"] = json.dumps(own)
    if request.turn.step is not Step.WHOLE:
        result["turn"] = json.dumps(asdict(job.findings))
    parts = approved or _parts_of(job)
    if settings.tells_action:
        context.extra_results[FOR_ACTION]["plan_parts"] = parts
    return {**result, "plan": digest_of(parts)}


def _job(context: Context, settings: ConvergeSettings, request: Request, report: Report) -> Job:
    earlier = settings.predictions if context.dry_run else None
    prerequisites = [Prediction(*each) for each in earlier["prerequisites"]] if earlier else []
    cluster = Preview(context.cluster, earlier["objects"], earlier["key"]) if earlier else context.cluster
    plan = PlanParts(context.cluster, request.namespace)
    report.tell_of_writes(plan.add)
    return Job(request, cluster, report, prerequisites, plan=plan)


def _approved_parts(context: Context, settings: ConvergeSettings, given: Input, helm: Helm) -> list[str]:
    """Run the whole task in check mode, on the same input. Raise unless it has the expected plan."""
    if not settings.expected_plan:
        return []
    options = replace(settings.request.options, dry_run=True)
    trial = _job(context, settings, replace(settings.request, options=options, turn=Turn()), Report())
    converge(trial, given, helm)
    raise_unless_expected(parts := _parts_of(trial), settings.expected_plan)
    return parts


def _parts_of(job: Job) -> list[str]:
    return job.plan.all() if job.plan else []


def _read_input(context: Context, sources: Sources, request: Request) -> Input:
    """Read and check all that needs no cluster."""
    report = context.report
    documents, gaps = sources.load(report.warn, context.read_file, context.environ)
    if not sources.charts:
        request.raise_if_empty(documents, gaps)
    for gap in gaps:
        report.warn(f"src: {gap}.")
    if any(shorthand := sources.shorthand):
        shorthand = shorthand.resolved(context.cluster.discovery) if shorthand.kind else shorthand
        documents = [shorthand.completed(each) for each in documents]
    return request.checked(documents, gaps, report)


# It needs rights on whatever kinds the manifests have, so there is no example of its RBAC.
CONTROLLER = Controller(parse, run, finds_input_in_namespaces=False, advice=ADVICE)
