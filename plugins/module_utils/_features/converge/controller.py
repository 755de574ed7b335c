"""Applies the user's own manifests. The work is the engine's; this checks the options and reads the input."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._cluster.endpoint import MAX_CONNECTIONS
from ..._controller.context import Context
from ..._controller.controller import Arguments, Controller
from ..._converge.load.owner_references import parse_reference
from ..._converge.load.rules import parse_rules
from ..._converge.model import DEFAULT_FIELD_MANAGER, PATCH_FIELD_MANAGER, Options
from ..._converge.plan.ignored_fields import parse_path
from ..._converge.plan.prerequisites import Prediction
from ..._converge.run import ConvergeRun, Input
from ..._data import check_namespace
from ..._errors import InputError
from ..pod_metrics.coexistence import KeepInjectedValues
from .sources import Sources

_LONGEST_MANAGER = 128


@dataclass(frozen=True)
class ConvergeSettings:
    run: ConvergeRun
    sources: Sources
    predictions: list[Prediction] | None

    @property
    def namespaces(self) -> Sequence[str]:
        return self.run.options.namespaces


def parse(arguments: Arguments) -> ConvergeSettings:
    sources = Sources.parse(arguments.values)
    options = _engine_options(arguments)
    converge_run = ConvergeRun(
        options,
        namespace=check_namespace(arguments["namespace"], "namespace") if arguments["namespace"] else None,
        state=arguments["state"],
        rules=parse_rules(arguments["rules"]),
        owner_reference=parse_reference(arguments["owner_reference"]) if arguments["owner_reference"] else None,
        apply_set=arguments["apply_set"],
        prune=arguments["prune"],
        allow_empty=arguments["allow_empty"],
        return_objects=arguments["return_objects"],
        validate_first=arguments["validate_first"],
        restart_on_config_change=arguments["restart_on_config_change"],
        policy=KeepInjectedValues(),
    )
    return ConvergeSettings(converge_run, sources, _predictions(arguments["predictions"]))


def _predictions(text: str | None) -> list[Prediction] | None:
    try:
        return None if text is None else [Prediction(*each) for each in json.loads(text)]
    except (ValueError, TypeError):
        raise InputError("predictions is set by the action plugin. Leave it out.") from None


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
        patch_only=is_patch,
        ignore_fields=[parse_path(path) for path in arguments["ignore_fields"]],
        recreate=arguments["recreate"],
        max_deletions=arguments["max_deletions"],
        find_dependents=True,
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
    earlier = (settings.predictions or []) if context.dry_run else []
    options = replace(settings.run.options, dry_run=context.dry_run)
    converge_run = replace(settings.run, options=options, predictions=list(earlier))
    given = _read_input(context, settings.sources, converge_run)
    objects = converge_run.run(context.cluster, given, context.report)
    result: dict[str, Any] = {"objects": objects} if converge_run.return_objects else {}
    if settings.predictions is not None and len(converge_run.predictions) > len(earlier):
        result["predictions"] = json.dumps(converge_run.predictions[len(earlier) :])
    return result


def _read_input(context: Context, sources: Sources, converge_run: ConvergeRun) -> Input:
    """Read and check all that needs no cluster."""
    report = context.report
    documents, gaps = sources.load(report.warn, context.read_file, context.environ)
    if not sources.charts:
        converge_run.raise_if_empty(documents, gaps)
    for gap in gaps:
        report.warn(f"src: {gap}.")
    renderer = sources.chart_renderer(report.warn, context.read_file, context.environ)
    return Input(converge_run.checked(documents, report), gaps, renderer)


# It needs rights on whatever kinds the manifests have, so there is no example of its RBAC.
CONTROLLER = Controller(parse, run, finds_input_in_namespaces=False)
