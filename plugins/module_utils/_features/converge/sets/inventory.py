"""Lists the sets of a cluster, with their members and whether those are ready."""

from __future__ import annotations

from typing import Any

from ...._base import kinds
from ...._base.data import describe, is_terminating, some_of
from ...._base.errors import SteadyStateError
from ...._base.masking import scrubbed
from ...._cluster.client import Cluster
from ...._cluster.discovery import CONFIG_MAPS
from ...._cluster.errors import ApiError
from ...._engine import DEFAULT_FIELD_MANAGER, Causes, Options, Report, Target, pending
from ..charts.records import History
from .parent import ID_LABEL, PARENT_PREFIX, ApplySet
from .releases import releases_in
from .unapplied import unapplied_in


def describe_sets(cluster: Cluster, namespace: str | None, name: str | None, report: Report) -> list[dict[str, Any]]:
    """A set whose members cannot be listed is not ready, and stops no other."""
    if namespace and name:
        parents = list(filter(None, [cluster.get(CONFIG_MAPS, namespace, PARENT_PREFIX + name)]))
    else:
        parents = cluster.list(CONFIG_MAPS, namespace, ID_LABEL, metadata_only=True).items
    found = sorted(
        (each["metadata"]["namespace"], each["metadata"]["name"].removeprefix(PARENT_PREFIX))
        for each in parents
        if each["metadata"]["name"].startswith(PARENT_PREFIX)
    )
    causes = Causes(cluster)
    return [_describe_set(cluster, *each, causes, report) for each in found if name in (None, each[1])]


def _describe_set(cluster: Cluster, namespace: str, name: str, causes: Causes, report: Report) -> dict[str, Any]:
    named: dict[str, Any] = {"name": name, "namespace": namespace, "releases": []}
    try:
        apply_set = ApplySet(cluster, namespace, name, Options(DEFAULT_FIELD_MANAGER), report)
        members = apply_set.members()
        named["releases"] = _releases_of(cluster, apply_set, namespace)
    except SteadyStateError as error:
        if isinstance(error, ApiError) and error.code == 401:
            raise
        report.warn(f"The members of the set {name} in {namespace} cannot be listed: {error}")
        return {**named, "ready": False, "members": [], "msg": str(error)}
    # A controller may copy a member's labels, as to a Service's Endpoints.
    members = [each for each in members if apply_set.membership.appliers(each.manifest)]
    rows = [_describe_member(each, causes) for each in sorted(members, key=lambda each: describe(each.manifest))]
    if unapplied := unapplied_in(apply_set):
        return {**named, "ready": False, "members": rows, "msg": f"Its last run could not create {some_of(unapplied)}."}
    return {**named, "ready": all(row["ready"] for row in rows), "members": rows}


def _releases_of(cluster: Cluster, apply_set: ApplySet, namespace: str) -> list[dict[str, Any]]:
    histories = (History(cluster, Options(DEFAULT_FIELD_MANAGER), namespace, name) for name in releases_in(apply_set))
    return [record.revision.summary() for history in histories if (record := history.last())]


def _describe_member(member: Target, causes: Causes) -> dict[str, Any]:
    live = member.manifest
    state = pending(live)
    if state and member.kind == kinds.PVC and not is_terminating(live) and causes.waits_for_first_consumer(live):
        state = None
    row = {"api_version": live["apiVersion"], "kind": live["kind"], "namespace": member.namespace, "name": member.name}
    return {**row, "ready": False, "msg": scrubbed(state.why, live)} if state else {**row, "ready": True}
