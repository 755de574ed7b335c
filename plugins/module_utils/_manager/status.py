"""Writes a custom resource's status."""

from __future__ import annotations

from functools import partial
from typing import Any

from .._base.data import Manifest, describe, dig
from .._base.errors import InputError
from .._cluster.client import Cluster
from .._cluster.discovery import Resource
from .._engine import Engine, Options, Report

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
    engine = Engine(cluster, Options(FIELD_MANAGER, dry_run))
    outcome = engine.edit(resource, live, partial(_status_patch, fields), subresource="status")
    if outcome.error:
        raise outcome.error
    if outcome.live is None:
        raise InputError(f"{describe(live)} does not exist.")
    report.record(outcome)


def _status_patch(fields: Manifest, live: Manifest) -> Manifest | None:
    status = {
        name: _replacing(dig(live, "status", name), value)
        for name, value in fields.items()
        if dig(live, "status", name) != value
    }
    return {"status": status} if status else None


def _replacing(old: Any, new: Any) -> Any:
    """Return the merge patch that turns `old` into `new`: it must name each key that goes."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {**dict.fromkeys(old), **{name: _replacing(old.get(name), value) for name, value in new.items()}}
