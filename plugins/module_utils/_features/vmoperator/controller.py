"""Does the housekeeping of each namespace's VMs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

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


def namespaces_in(arguments: Arguments) -> list[str]:
    """Return `namespace`, else `namespaces`, else the ServiceAccount's namespace."""
    namespaces = arguments.namespaces()
    if arguments["namespace"] or not namespaces:
        return [namespace_or_own(arguments["namespace"], "namespace")]
    return namespaces


def parse(arguments: Arguments) -> CleanupSettings:
    return CleanupSettings(namespaces_in(arguments))


def run(context: Context, settings: CleanupSettings) -> None:
    for namespace in settings.namespaces:
        try:
            clean_up(Fleet(context.cluster, namespace, context.report.warn, context.dry_run), context.report)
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
