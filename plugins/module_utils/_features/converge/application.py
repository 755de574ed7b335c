"""Applies a task's targets, keeps its set in step, and prunes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._base.reasons import Reason
from ..._engine import Cause, EarlyPrune, Identity, Outcome, Target, WriteHook
from .ignored_paths import IgnoredPaths
from .job import Job
from .resolution import Resolved
from .restarts import ConfigRevisions
from .sets.additions import Additions
from .sets.parent import ApplySet
from .sets.pruning import Pruning
from .sets.run_once import SucceededJobs
from .sets.unapplied import record_unapplied
from .turns import Step


class Application(WriteHook):
    """Call `apply`, and then `finish`."""

    def __init__(self, job: Job, whole: Resolved, hooks: Sequence[WriteHook] = ()) -> None:
        request = job.request
        self._job = job
        self.members = members = job.read_set(whole.releases)
        self._jobs = SucceededJobs(members, job.report) if members else None
        self._ignored = IgnoredPaths(whole.targets, job.options)
        self._revisions = ConfigRevisions(whole.targets, request.restart_on_config_change)
        self._hooks: list[WriteHook] = [*hooks, self._revisions, self._ignored]
        if members and self._jobs:
            self._hooks += [self._jobs, Additions(members.id, job.options)]
            whole = replace(whole, targets=[_as_member(each, members, whole.outsiders) for each in whole.targets])
            members.check_namespace_before_first_wave(whole.targets, job.predictions)
            if job.options.patch_only:
                whole = _with_missing_as_outsiders(job, whole, members)
        self._whole = whole
        self.targets = whole.targets
        self._of_set = (
            [each for each in self.targets if each.identity not in whole.outsiders] if whole.outsiders else self.targets
        )
        self.failures: list[Outcome] = []
        self.held_back: list[Outcome] = []  # after a failure in an earlier phase
        self._missing: set[Identity] = set()
        self._has_failed_elsewhere = False
        early_prune = EarlyPrune(job.cluster, job.options, self.targets, self._to_delete, self._prune_early)
        self._engine = job.engine(whole, members, [*self._hooks, early_prune, self])
        self._pruning = self._new_pruning(members) if members and request.prune else None
        if request.turn.step is Step.APPLY and not job.options.patch_only:
            job.findings.wanted = [target.identity for target in self.targets]

    def _new_pruning(self, members: ApplySet) -> Pruning:
        job, whole = self._job, self._whole

        def is_left_alone(member: Target) -> bool:
            is_out_of_scope = whole.prunes_only is not None and member.identity not in whole.prunes_only
            return is_out_of_scope or member.identity in whole.left_alone

        return Pruning(
            *(job.cluster, job.options, job.report, self._engine, members, self._of_set, whole.gaps),
            is_left_alone=is_left_alone,
            wanted_later=job.request.turn.wanted_later,
            former=whole.former,
            outsiders=whole.outsiders,
            missed=self._among(whole.outsiders) if job.options.patch_only else (),
            undone=whole.prunes_only or (),
        )

    @property
    def has_failures(self) -> bool:
        of_parts = (self._jobs and self._jobs.has_failed) or (self._pruning and self._pruning.has_failures)
        return bool(self.failures or self._whole.is_incomplete or self._has_failed_elsewhere or of_parts)

    @property
    def has_whole_input(self) -> bool:
        return self._whole.prunes_only is None

    @property
    def all_failures(self) -> list[Outcome]:
        return [*self.failures, *(self._pruning.failures if self._pruning else [])]

    def apply_ahead(self, targets: Sequence[Target]) -> None:
        """Apply some CRDs or Namespaces before the task is ready for the rest. It then finds them unchanged."""
        self._take_in(self._job.engine(self._whole, self.members, self._hooks).apply(targets).eventful)
        if not self.failures:
            self._job.report.unchanged(-len(targets))

    def check_prune(self) -> list[Target]:
        """Raise now what the prune would raise later. Return what it is going to delete."""
        departing = list(self.departing())
        self._engine.delete([], Cause.PRUNE)  # It counts what departs towards max_deletions.
        return departing

    def apply(self, failed_releases: Collection[str] = ()) -> list[Outcome]:
        """With `return_objects`, return the outcomes with their objects. A release's failed hook holds back its own."""
        job, keep = self._job, self._job.request.return_objects
        due = [each for each in self.targets if not (self._jobs and self._jobs.has_succeeded(each))]
        if self._whole.resting:
            due = [each for each in due if each.identity not in self._whole.resting]
        job.report.unchanged(len(self.targets) - len(due))
        self._has_failed_elsewhere = bool(failed_releases)
        for target in (each for each in due if each.release in failed_releases):
            job.report.skipped(
                target.manifest, Reason.NOT_STARTED, "It was not applied, because a hook has failed.", warn=False
            )
        if failed_releases:
            due = [each for each in due if each.release not in failed_releases]
        outcomes = self._engine.apply(due, keep)
        self._take_in(outcomes.eventful)
        latest = {each.target.identity: each for each in outcomes} if keep else {}
        if not self.has_failures and (outdated := list(filter(self._revisions.is_outdated, due))):
            for outcome in job.engine(self._whole, self.members, self._hooks, is_reported=False).apply(outdated, keep):
                job.report.record_again(outcome)
                self._take_in([outcome])
                latest[outcome.target.identity] = outcome
        if not self.has_failures:
            for warning in self._ignored.warnings():
                job.report.warn(warning)
        return list(latest.values())

    def finish(self) -> None:
        """Bring the set's parent up to date, and prune."""
        job, members = self._job, self.members
        if not (members and self._jobs):
            return
        missing = self._among(self._missing)
        written = [each for each in self._of_set if each.identity not in self._missing] if missing else self._of_set
        is_whole_set = self._pruning and self.has_whole_input
        if missing:
            members.forget_unwritten(written, self._engine)
        job.findings.set_uid = members.uid
        refused = [] if job.options.patch_only else [each.manifest for each in missing]
        record_unapplied(members, refused, None if is_whole_set else (each.manifest for each in self.targets))
        if not self._pruning:
            return
        self._pruning.has_failures = self.has_failures
        job.findings.extent = sorted(
            {(each.resource.api_version, each.resource.kind, each.namespace or "") for each in written}
        )
        job.findings.has_leftovers = self._pruning.has_leftovers()
        if job.request.turn.step is Step.APPLY:
            job.findings.to_prune = self._pruning.postpone(written)
        else:
            self._pruning.prune(written)
        if is_whole_set and not self.has_failures:
            self._jobs.forget_all_but(self.targets)

    def departing(self) -> Sequence[Target]:
        if self._pruning and self._pruning.leaving():
            self._job.stop_if_asked_to()
        return self._to_delete()

    def before_later_waves(self) -> None:
        # The parent's namespace may come with the first wave, whose kinds are never pruned.
        if self.members:
            self.members.widen(self._of_set, self._engine)

    def _to_delete(self) -> list[Target]:
        return self._pruning.to_delete() if self._pruning else []

    def _prune_early(self, blockers: Sequence[Target]) -> bool:
        return bool(self._pruning and not self._has_failed_elsewhere and self._pruning.prune_early(blockers))

    def _take_in(self, outcomes: Sequence[Outcome]) -> None:
        self.failures += [each for each in outcomes if each.error]
        self.held_back += [
            each for each in outcomes if each.skip_reason and each.skip_reason.reason == Reason.NOT_STARTED
        ]
        self._missing.update(each.target.identity for each in outcomes if each.is_missing)

    def _among(self, identities: Collection[Identity]) -> list[Target]:
        return [each for each in self.targets if each.identity in identities] if identities else []


def _as_member(target: Target, members: ApplySet, outsiders: Collection[Identity]) -> Target:
    return target if outsiders and target.identity in outsiders else members.membership.label_as_member(target)


def _with_missing_as_outsiders(job: Job, whole: Resolved, members: ApplySet) -> Resolved:
    """Read the objects to patch. One may be missing run after run, so the set's parent must never list its kind."""
    outcomes = job.engine(whole, members, is_reported=False).read(whole.targets)
    targets = [each.target if each.error else each.target.with_live(each.live) for each in outcomes]
    missing = {each.identity for each in targets if each.live is None}
    return replace(whole, targets=targets, outsiders={*whole.outsiders, *missing})
