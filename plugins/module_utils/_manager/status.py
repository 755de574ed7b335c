"""Writes a custom resource's status."""

from __future__ import annotations

from .._base.data import Manifest, describe
from .._base.errors import InputError
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._controller.status import StatusWriter
from .._engine import Report

FIELD_MANAGER = "steadystate-status"


def set_status(
    cluster: Cluster, resource: Resource, where: tuple[str | None, str], fields: Manifest, report: Report, dry_run: bool
) -> None:
    if resource.namespaced and not where[0]:
        raise InputError(f"namespace is missing, and a {resource.kind} has one.")
    live = cluster.get_current(resource, *where)
    if live is None or not resource.has_status:
        problem = "does not exist" if live is None else "has no status subresource"
        raise InputError(f"{resource.kind} {'/'.join(filter(None, where))} {problem}.")
    outcome = StatusWriter(cluster, FIELD_MANAGER, dry_run).set(resource, live, lambda live: fields)
    if outcome.error:
        raise outcome.error
    if outcome.live is None:
        raise InputError(f"{describe(live)} does not exist.")
    report.record(outcome)
