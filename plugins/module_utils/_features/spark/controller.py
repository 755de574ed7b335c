"""Counts Spark's executors and applications into the ledger, and publishes the counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._base.data import check_object_name
from ..._cluster.settings import DEFAULT_TIMEOUT, namespace_or_own
from ..._controller.context import Context
from ..._controller.controller import Arguments, Controller, Permission
from .applications import APPLICATIONS
from .counting import Counting
from .ledger import Settings, executor_selector
from .publishing import Pushgateway, Textfile, latest
from .rules import Naming
from .store import LedgerStore


@dataclass(frozen=True)
class SparkSettings:
    namespaces: Sequence[str]
    counting: Settings
    ledger_namespace: str
    ledger_name: str
    textfile: Textfile | None
    gateway: Pushgateway | None


def parse(arguments: Arguments) -> SparkSettings:
    naming = Naming.parse(arguments["prefix"], arguments["labels"], arguments.warn)
    namespaces = arguments.namespaces()
    url = arguments["pushgateway"]
    timeout = arguments["request_timeout"] or DEFAULT_TIMEOUT
    return SparkSettings(
        namespaces=namespaces,
        counting=Settings.of(naming, namespaces, executor_selector(arguments["selector"]), arguments["applications"]),
        ledger_namespace=namespace_or_own(arguments["ledger"]["namespace"], "ledger.namespace"),
        ledger_name=check_object_name(arguments["ledger"]["name"], "ledger.name"),
        textfile=Textfile(arguments["textfile"]) if arguments["textfile"] else None,
        gateway=Pushgateway(url, arguments["pushgateway_job"], naming, timeout) if url else None,
    )


def run(context: Context, settings: SparkSettings) -> dict[str, Any]:
    store = LedgerStore(context.cluster, settings.ledger_namespace, settings.ledger_name, context.dry_run)
    counting = Counting(store, settings.counting, context.report)
    snapshot = counting.run()
    read_again = partial(latest, store, snapshot)
    if settings.textfile and settings.textfile.differs(snapshot):
        context.report.note_side_effect(f"{settings.textfile.path} gets the ledger's counts.")
    if settings.textfile and not context.dry_run:
        settings.textfile.publish(snapshot, read_again)
    if settings.gateway and not context.dry_run:
        settings.gateway.publish(read_again)
    return {
        "samples": snapshot.samples,
        "application_samples": snapshot.application_samples,
        "gaps": snapshot.gaps,
        "new_gaps": counting.new_gaps,
    }


CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        Permission("", ["pods"], ["list", "watch"]),
        Permission(APPLICATIONS.group, [APPLICATIONS.plural], ["list", "watch"], note="Only with applications."),
        Permission(
            "", ["configmaps"], ["get", "update"], ["spark-executor-metrics"], note="Only in the ledger's namespace."
        ),
        Permission(
            "", ["configmaps"], ["create"], note="The same, and not needed if the ledger is made beforehand, empty."
        ),
    ],
)
