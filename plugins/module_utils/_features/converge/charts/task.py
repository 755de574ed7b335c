"""The releases of one task, as its other steps need them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._base import kinds
from ...._base.data import dig
from ...._base.quick_dataclass import dataclass
from ...._engine import Engine, Identity, Outcome, Report, Target, WriteHook
from ..job import Job
from ..request import Input
from ..resolution import Resolved
from ..targets.placement import Placement, resolve
from .comparison import checked
from .members import ReleaseGuard, refusal_of, with_helms_marks
from .planning import ReleasePlan
from .revision import written_identity


@dataclass(frozen=True)
class Releases:
    job: Job
    plans: Sequence[ReleasePlan]

    @property
    def are_changing(self) -> bool:
        return any(plan.event or not plan.is_stored for plan in self.plans)

    def input(self) -> Input:
        whole = Input()
        normalised = self.job.request.normalised
        for plan in self.plans:
            # A hook that an earlier release of the collection applied as a member is not pruned.
            hooks = plan.revision.documents(plan.revision.hook_parts)
            documents, crds = list(map(normalised, plan.documents)), list(map(normalised, plan.crds))
            whole += Input(documents, plan.gaps, hooks, crds, may_be_empty=not plan.gaps)
        return whole

    def adjusted(self, whole: Resolved) -> Resolved:
        """Give the releases' objects Helm's marks, and leave the fields that are not to be repaired."""
        if not self.plans:
            return whole
        namespace = self.plans[0].history.namespace
        fields = {plan.name: plan.left_as_it_is.fields for plan in self.plans if plan.left_as_it_is.fields}

        def adjusted(target: Target) -> Target:
            if not target.release:
                is_outsider = target.identity in whole.outsiders  # It may have been a member.
                return (
                    replace(target, overrides={**target.overrides, "refuses_partial": False}) if is_outsider else target
                )
            if target.release in fields:
                paths = [
                    path
                    for each in _as_it_may_be_written(target, namespace)
                    for path in fields[target.release].get(each, ())
                ]
                target = replace(target, ignore_fields=(*target.ignore_fields, *paths))
            is_whole = {**target.overrides, "refuses_partial": False}
            return with_helms_marks(replace(target, overrides=is_whole), namespace)

        former = self._live(self._former()) if self.job.request.prune else []
        names = [plan.name for plan in self.plans]
        unchanged = {plan.name: plan for plan in self.plans if not plan.event}
        resting = {each.identity for each in whole.targets if _is_resting(each, unchanged.get(each.release))}
        return replace(
            whole, targets=list(map(adjusted, whole.targets)), resting=resting, former=former, releases=names
        )

    def guard(self) -> list[WriteHook]:
        revisions = {plan.name: (plan.history, plan.revision.number) for plan in self.plans}
        return [ReleaseGuard(revisions, self.job.options)] if revisions else []

    def refusals(self, targets: Sequence[Target]) -> list[Outcome]:
        """Return a failure for each object that a new revision may not take. As in Helm, nothing is written then."""
        changing = {plan.name: plan.history.namespace for plan in self.plans if plan.event or not plan.is_stored}
        read = Engine(self.job.cluster, self.job.options).read([each for each in targets if each.release in changing])
        found = (
            (each, refusal_of(each.target, each.live, changing[each.target.release], self.job.options))
            for each in read
            if each.live
        )
        return [each.as_failure(refusal) for each, refusal in found if refusal]

    def _former(self) -> list[Target]:
        wanted = {written_identity(each.manifest) for plan in self.plans if plan.former for each in plan.documents}
        gone = [each for plan in self.plans for each in plan.former if written_identity(each.manifest) not in wanted]
        documents = [each._replace(manifest=checked(each)) for each in gone]
        job = self.job
        placement = Placement(job.namespace, job.options.namespaces)
        return resolve(job.cluster, documents, placement, Report(), "absent", job.request.policy)[0]

    def _live(self, targets: Sequence[Target]) -> list[Target]:
        read = Engine(self.job.cluster, self.job.options).read(targets)
        read.raise_first_error()
        return [Target(each.target.resource, each.live, each.live) for each in read if each.live]


def _is_resting(target: Target, plan: ReleasePlan | None) -> bool:
    """In a run that is no upgrade, what was only for the install stays away, and so does a Job that removes itself."""
    if not plan:
        return False
    if target.kind == kinds.JOB and dig(target.manifest, "spec", "ttlSecondsAfterFinished") is not None:
        return True
    only_then = plan.left_as_it_is.only_in_first
    return bool(only_then and only_then & _as_it_may_be_written(target, plan.history.namespace))


def _as_it_may_be_written(target: Target, namespace: str) -> set[Identity]:
    """A template may leave the release's namespace out, or give it to a cluster-wide object."""
    group, kind, own, name = target.identity
    return {(group, kind, each, name) for each in (("", namespace) if own in ("", namespace) else (own,))}
