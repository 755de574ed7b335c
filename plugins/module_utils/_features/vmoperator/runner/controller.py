"""Reconciles each VM of each namespace."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...._base.data import check_object_name, some_of
from ...._base.errors import SteadyStateError
from ...._base.parallel import in_parallel
from ...._controller.context import Context
from ...._controller.controller import Arguments, Controller, Permission
from ..controller import GROUP, namespaces_in
from .child_objects import ChildWriter
from .children import Children
from .existing import name_of
from .reading import Seen, read_namespace
from .reconciler import Outcome, Reconciler, planned
from .settings import Settings


@dataclass(frozen=True)
class RunnerSettings:
    namespaces: Sequence[str]  # never empty
    names: Sequence[str]  # empty means every VM
    common: Settings


def parse(arguments: Arguments) -> RunnerSettings:
    names = [check_object_name(name, "names") for name in arguments["names"]]
    return RunnerSettings(namespaces_in(arguments), names, Settings.parse(arguments.values))


def run(context: Context, settings: RunnerSettings) -> dict[str, Any]:
    writer = ChildWriter(context)
    outcomes: list[Outcome] = []
    for namespace in settings.namespaces:
        found = read_namespace(context, namespace, settings.common)
        chosen = [seen for seen in found if not settings.names or name_of(seen.vm) in settings.names]
        # Every VM is planned before any is written, since a plan depends on those before it.
        plans = [(seen, _planned_with_pvcs_reserved(seen, settings.common)) for seen in chosen]
        outcomes += in_parallel(lambda pair: Reconciler(writer, settings.common, pair[0]).run(pair[1]), plans)
    if missing := sorted(set(settings.names) - {name_of(outcome.vm) for outcome in outcomes}):
        context.report.warn(f"names: no VirtualMachine was found for {some_of(missing)}.")
    return {"pending": report_outcomes(outcomes, writer)}


def report_outcomes(outcomes: Sequence[Outcome], writer: ChildWriter) -> list[dict[str, Any]]:
    """Count what was unchanged, and return a row for each VM that has something pending."""
    writer.count_unchanged([child for outcome in outcomes for child in outcome.children])
    rows: list[dict[str, Any]] = [
        {"namespace": outcome.vm["metadata"]["namespace"], "name": name_of(outcome.vm), "fields": outcome.pending}
        for outcome in outcomes
        if outcome.pending
    ]
    rows.sort(key=lambda row: (row["namespace"], row["name"]))
    if rows:
        vms = [f"{row['namespace']}/{row['name']} ({', '.join(row['fields'])})" for row in rows]
        writer.report.warn(f"Changes are pending until the next start of {some_of(vms)}.")
    return rows


def _planned_with_pvcs_reserved(seen: Seen, settings: Settings) -> Children | SteadyStateError | None:
    """Two new VMs can name one PVC. The second is then refused before anything is written, in check mode too."""
    plan = planned(seen, settings)
    if isinstance(plan, Children):
        for pvc in plan.pvcs:
            if not pvc.live:
                seen.existing.reserve(pvc.wanted)
    return plan


CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        Permission(GROUP, ["vms"], ["get", "list", "patch"]),
        Permission(GROUP, ["vmpools"], ["list"]),
        Permission("", ["configmaps", "secrets", "persistentvolumeclaims"], ["get", "list", "create", "patch"]),
        Permission("", ["pods"], ["get", "list", "create", "patch", "delete"]),
        Permission(
            "", ["services"], ["get", "list", "create", "patch", "delete"], note="Only with load_balancer_service."
        ),
    ],
)
