"""Deletes what a task names under `state: absent`, or what an earlier call has left to prune."""

from __future__ import annotations

from ..._base.data import uid_of
from ..._engine import Cause, Outcome, Target
from .job import Job
from .resolution import Resolved
from .sets.pruning import Pruning
from .sets.releases import record_releases
from .sets.run_once import SucceededJobs
from .sets.unapplied import record_unapplied


def remove(job: Job, whole: Resolved) -> list[Outcome]:
    """Return the failures."""
    request, targets = job.request, whole.targets
    members = job.read_set(whole.releases)
    engine = job.engine(whole, members)
    if not members:
        return engine.delete(targets, Cause.ABSENT).failed

    def is_left_alone(member: Target) -> bool:
        is_named = member.manifest is not member.live  # The gate says why one of those stays.
        return not is_named and (member.identity in whole.left_alone or member.identity in request.turn.wanted_later)

    removal = Pruning(
        *(job.cluster, job.options, job.report, engine, members, targets),
        is_left_alone=is_left_alone,
        has_failures=whole.is_incomplete,
    )
    removal.remove_set(with_unnamed=request.prune)
    if not removal.has_failures:
        SucceededJobs(members, job.report).forget([each for each in targets if each.identity not in whole.left_alone])
        record_unapplied(members, [], None if request.prune else (target.manifest for target in targets))
        record_releases(members, removed=whole.releases)
    return removal.failures


def prune_postponed(job: Job) -> None:
    if members := job.read_set():
        pruning = Pruning(
            *(job.cluster, job.options, job.report, job.engine(Resolved(), members), members, []),
            is_left_alone=lambda member: uid_of(member.manifest) not in job.request.turn.to_prune,
        )
        stand_ins = [
            Target(resource, resource.blank(namespace or None, ""))
            for api_version, kind, namespace in job.request.turn.extent
            if (resource := job.cluster.discovery.find(api_version, kind))
        ]
        pruning.prune(stand_ins)
