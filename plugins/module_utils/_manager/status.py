"""Writes a custom resource's status."""

from __future__ import annotations

from typing import Any

from .._base.data import Manifest, dig
from .._base.errors import InputError
from .._cluster.client import Cluster, Write
from .._cluster.discovery import Resource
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
    patch = {
        name: _replacing(dig(live, "status", name), value)
        for name, value in fields.items()
        if dig(live, "status", name) != value
    }
    if not patch:
        report.unchanged()
        return
    after = cluster.patch(resource, live, {"status": patch}, Write(FIELD_MANAGER, dry_run), subresource="status")
    report.changed("updated", live, after, with_status=True)


def _replacing(old: Any, new: Any) -> Any:
    """Return the merge patch that turns `old` into `new`: it must name each key that goes."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {**dict.fromkeys(old), **{name: _replacing(old.get(name), value) for name, value in new.items()}}
