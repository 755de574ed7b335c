"""Applies a task's targets, keeps its set in step, and prunes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..._engine import EarlyPrune, Identity, Outcome, Target, WriteHook
from .ignored_paths import IgnoredPaths
from .job import Job
from .resolution import Resolved
from .restarts import ConfigRevisions
from .sets.additions import Additions
from .sets.pruning import Pruning
from .sets.run_once import SucceededJobs
from .sets.unapplied import record_unapplied
from .turns import Step


class Application(WriteHook):
    """Call `apply`, and then `finish`."""

    def __init__(self, job: Job, whole: Resolved) -> None:
        request = job.request
        self._job = job
        self._members = members = job.read_set()
        self._jobs = SucceededJobs(members, job.report) if members else None
        self._ignored = IgnoredPaths(whole.targets, job.options)
        self._revisions = ConfigRevisions(whole.targets, request.restart_on_config_change)
        self._hooks: list[WriteHook] = [self._revisions, self._ignored]
        if members and self._jobs:
            self._hooks += [self._jobs, Additions(members.id, job.options)]
            whole = replace(whole, targets=[members.membership.label_as_member(each) for each in whole.targets])
            members.check_namespace_before_first_wave(whole.targets, job.predictions)
        self._whole = whole
        self.targets = whole.targets
        self.failures: list[Outcome] = []
        self._missing: set[Identity] = set()
        early_prune = EarlyPrune(job.cluster, job.options, self.targets, self._to_delete, self._prune_early)
        self._engine = job.engine(whole, members, [*self._hooks, early_prune, self])
        self._pruning = None
        if members and request.prune:
            self._pruning = Pruning(
                *(job.cluster, job.options, job.report, self._engine, members, self.targets, whole.gaps),
                is_left_alone=lambda member: member.identity in whole.left_alone,
                wanted_later=request.turn.wanted_later,
            )
        if request.turn.step is Step.APPLY and not job.options.patch_only:
            job.findings.wanted = [target.identity for target in self.targets]

    @property
    def has_failures(self) -> bool:
        of_parts = (self._jobs and self._jobs.has_failed) or (self._pruning and self._pruning.has_failures)
        return bool(self.failures or self._whole.is_incomplete or of_parts)

    @property
    def all_failures(self) -> list[Outcome]:
        return [*self.failures, *(self._pruning.failures if self._pruning else [])]

    def apply_ahead(self, targets: Sequence[Target]) -> None:
        """Apply some CRDs or Namespaces before the task is ready for the rest. It then finds them unchanged."""
        self._take_in(self._job.engine(self._whole, self._members, self._hooks).apply(targets).eventful)
        if not self.failures:
            self._job.report.unchanged(-len(targets))

    def apply(self) -> list[Outcome]:
        """With `return_objects`, return the outcomes with their objects."""
        job, keep = self._job, self._job.request.return_objects
        due = [each for each in self.targets if not (self._jobs and self._jobs.has_succeeded(each))]
        job.report.unchanged(len(self.targets) - len(due))
        outcomes = self._engine.apply(due, keep)
        self._take_in(outcomes.eventful)
        latest = {each.target.identity: each for each in outcomes} if keep else {}
        if not self.has_failures and (outdated := list(filter(self._revisions.is_outdated, due))):
            for outcome in job.engine(self._whole, self._members, self._hooks, is_reported=False).apply(outdated, keep):
                job.report.record_again(outcome)
                self._take_in([outcome])
                latest[outcome.target.identity] = outcome
        if not self.has_failures:
            for warning in self._ignored.warnings():
                job.report.warn(warning)
        return list(latest.values())

    def finish(self) -> None:
        """Bring the set's parent up to date, and prune."""
        job, members = self._job, self._members
        if not (members and self._jobs):
            return
        missing = self._among(self._missing)
        written = [each for each in self.targets if each.identity not in self._missing] if missing else self.targets
        if missing:
            members.forget_unwritten(written, self._engine)
        job.findings.set_uid = members.uid
        refused = [] if job.options.patch_only else [each.manifest for each in missing]
        record_unapplied(members, refused, None if self._pruning else (each.manifest for each in self.targets))
        if not self._pruning:
            return
        self._pruning.has_failures = self.has_failures
        job.findings.has_leftovers = self._pruning.has_leftovers()
        if job.request.turn.step is Step.APPLY:
            job.findings.to_prune = self._pruning.postpone(written)
        else:
            self._pruning.prune(written)
        if not self.has_failures:
            self._jobs.forget_all_but(self.targets)

    def departing(self) -> Sequence[Target]:
        if self._pruning and self._pruning.leaving():
            self._job.stop_if_asked_to()
        return self._to_delete()

    def before_later_waves(self) -> None:
        # The parent's namespace may come with the first wave, whose kinds are never pruned.
        if self._members:
            self._members.widen(self.targets, self._engine)

    def _to_delete(self) -> list[Target]:
        return self._pruning.to_delete() if self._pruning else []

    def _prune_early(self, blockers: Sequence[Target]) -> bool:
        return bool(self._pruning and self._pruning.prune_early(blockers))

    def _take_in(self, outcomes: Sequence[Outcome]) -> None:
        self.failures += [each for each in outcomes if each.error]
        self._missing.update(each.target.identity for each in outcomes if each.is_missing)

    def _among(self, identities: Collection[Identity]) -> list[Target]:
        return [each for each in self.targets if each.identity in identities] if identities else []
