"""Does the housekeeping of each namespace's VMs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.errors import InputError
from ..._cluster.discovery import NAMESPACES
from ..._cluster.errors import ApiError
from ..._cluster.settings import namespace_or_own
from ..._controller.context import Context
from ..._controller.controller import Arguments, Controller, Permission
from .cleanup import clean_up
from .fleet import Fleet, VmsKeepChanging
from .rules import API_VERSION

GROUP = API_VERSION.partition("/")[0]


@dataclass(frozen=True)
class CleanupSettings:
    namespaces: Sequence[str]  # never empty: a VM's pool and pod are looked for in its own namespace
    missing_pool_grace: int


def namespaces_in(arguments: Arguments) -> list[str]:
    """Return `namespace`, else `namespaces`, else the ServiceAccount's namespace."""
    namespaces = arguments.namespaces()
    if arguments["namespace"] or not namespaces:
        return [namespace_or_own(arguments["namespace"], "namespace")]
    return namespaces


def parse(arguments: Arguments) -> CleanupSettings:
    if arguments["missing_pool_grace"] < 0:
        raise InputError("missing_pool_grace must be a number of seconds, and not negative.")
    return CleanupSettings(namespaces_in(arguments), arguments["missing_pool_grace"])


def run(context: Context, settings: CleanupSettings) -> None:
    for namespace in settings.namespaces:
        try:
            fleet = Fleet(context.cluster, namespace, context.report.warn, context.dry_run)
            clean_up(fleet, context.report, settings.missing_pool_grace)
        except (ApiError, VmsKeepChanging) as error:
            context.report.failed(NAMESPACES.blank(None, namespace), error)


CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        Permission(GROUP, ["vms", "vmpools"], ["list"]),
        Permission(GROUP, ["vms/status"], ["patch"]),
        Permission("", ["pods"], ["list"]),
    ],
)
