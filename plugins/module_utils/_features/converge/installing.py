"""A task under `state: present`: check everything, and then apply and prune, between the releases' hooks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any

from ..._base import kinds
from ..._base.data import Manifest, annotations_of
from ..._base.documents import Document, load
from ..._base.errors import InputError, SteadyStateError
from ..._base.names import HELM_RELEASE
from ..._base.quick_dataclass import dataclass
from ..._cluster.discovery import NAMESPACES
from ..._cluster.errors import ApiError
from ..._cluster.retry import retry_on_conflict
from ..._engine import FIRST_PHASE, Outcome, Target, served_by
from .application import Application
from .charts.crds import crds_to_apply
from .charts.helm import Helm, LookupOfUnservedKind
from .charts.lifecycle import Release, Uninstall
from .charts.options import Chart
from .charts.planning import Planner, ReleasePlan
from .charts.records import History
from .charts.revision import DEPLOYED, UNINSTALLING, UPGRADE
from .charts.task import Releases
from .job import Job
from .request import Input
from .sets.releases import record_releases, releases_in
from .validation import passes_validation


@dataclass
class Installed:
    outcomes: list[Outcome] = field(default_factory=list)  # only with `return_objects`
    releases: list[dict[str, Any]] = field(default_factory=list)


def install(job: Job, given: Input, helm: Helm) -> Installed:
    given += _missing_namespace(job, given)
    # If another run stores the same revision first, this one starts over, and joins it.
    return retry_on_conflict(lambda is_retry: _install(job, given, helm), should_retry=_is_lost_revision)


def _is_lost_revision(error: SteadyStateError) -> bool:
    return isinstance(error, ApiError) and error.is_stale


def _install(job: Job, given: Input, helm: Helm) -> Installed:
    if (releases := _planned(job, given, helm)) is None:
        return Installed()
    needs_kinds = (releases.plans or job.request.validate_first) and not job.options.dry_run
    if needs_kinds and _has_new_crds(job, given, releases):
        # Once its kinds are served, a chart may render more, and the server can validate their objects.
        releases = _planned(job, given, helm) if _apply_ahead(job, given, releases) else None
    if releases is None or not passes_validation(job, given + releases.input(), releases):
        return Installed()
    for gap in (gap for plan in releases.plans for gap in plan.gaps):
        job.report.warn(f"helm: {gap}.")
    application = Application(job, releases.adjusted(job.resolve(given + releases.input())), releases.guard())
    installed, failed = _run(job, application, releases)
    if job.request.rollback_on_failure and not job.options.dry_run:
        for release in failed:
            _roll_back(job, helm, release, application.targets, installed)
    return installed


def _run(job: Job, application: Application, releases: Releases) -> tuple[Installed, list[Release]]:
    """Return the result, and the releases that have failed."""
    members = application.members
    begun = [Release(job, plan, members.id if members else "") for plan in releases.plans]
    dropped = _dropped(job, application, releases)
    if (releases.are_changing or dropped) and not _is_ready_for_hooks(job, application, releases):
        return Installed(), []
    try:
        for release in begun:
            release.begin()
        failed = [each.plan.name for each in begun if each.failures]
        failed += [each.history.name for each in dropped if each.begin()]
        outcomes = application.apply(failed)
        if members:
            record_releases(members, added=[each.plan.name for each in begun])
        application.finish()
        for release in begun:
            release.end([each for each in application.all_failures + application.held_back if _is_of(release, each)])
    except SteadyStateError as error:
        for release in begun:
            release.abandon(error)
        raise
    ended = [each for each in dropped if not application.has_failures and not each.end()]
    if members:
        record_releases(members, removed=[each.history.name for each in ended])
    results = [*(each.result() for each in begun), *(each.result() for each in ended)]
    return Installed(outcomes, results), [each for each in begun if each.failures]


def _is_of(release: Release, outcome: Outcome) -> bool:
    return release.plan.name in (outcome.target.release, annotations_of(outcome.target.manifest).get(HELM_RELEASE))


def _is_ready_for_hooks(job: Job, application: Application, releases: Releases) -> bool:
    """Whatever refuses the task must do so before a record is written or a hook runs."""
    application.check_prune()
    for refusal in (refusals := releases.refusals(application.targets)):
        job.report.record(refusal)
    if not refusals and not job.options.dry_run:
        application.apply_ahead(_needed_by_hooks(job, application.targets))
    return not (refusals or application.failures)


def _needed_by_hooks(job: Job, targets: Sequence[Target]) -> list[Target]:
    """Of a chart's own templates, only the release's Namespace comes before its hooks."""
    first = [each for each in targets if each.stage.phase == FIRST_PHASE]
    return [each for each in first if not each.release or (each.kind, each.name) == (kinds.NAMESPACE, job.namespace)]


def _planned(job: Job, given: Input, helm: Helm) -> Releases | None:
    """Return None if the task cannot go on."""
    plans = []
    for chart in helm.charts:
        if not job.namespace:
            raise InputError("helm needs namespace: a chart is rendered for one.")
        try:
            plans.append(Planner(job, helm, chart, job.namespace).plan())
        except LookupOfUnservedKind:
            if (plan := _planned_after_its_crds(job, given, helm, chart, job.namespace)) is None:
                return None
            plans.append(plan)
    return Releases(job, plans)


def _planned_after_its_crds(job: Job, given: Input, helm: Helm, chart: Chart, namespace: str) -> ReleasePlan | None:
    """Helm installs crds/ before it renders, so a chart may look up objects of its own kinds."""
    texts = helm.renderer(chart, job.cluster, namespace).crd_texts(of_every_subchart=True)
    own = crds_to_apply(job, load(None, [], job.report.warn, keeps_nulls=True, texts=texts), chart.release, False)
    crds = Input(
        [each for each in given.documents if _is_new_crd(job, each)],
        outsiders=[job.request.normalised(each) for each in own if _is_new_crd(job, each)],
    )
    if crds.documents or crds.outsiders:
        ahead = replace(job, request=replace(job.request, prune=False))
        application = Application(ahead, ahead.unreported().resolve(crds))
        application.apply_ahead(application.targets)
        if job.options.dry_run and not application.failures:
            job.report.unchanged(len(application.targets))
            job.report.warn(
                f"{chart.option} looks up a kind that is yet to be installed, so the rest cannot be previewed."
            )
        if job.options.dry_run or application.failures:
            return None
    return Planner(job, helm, chart, namespace).plan()


def _has_new_crds(job: Job, given: Input, releases: Releases) -> bool:
    of_charts = [each for plan in releases.plans for each in plan.crds]
    if job.request.validate_first:
        of_charts += [each for plan in releases.plans for each in plan.documents]
    return any(_is_new_crd(job, each) for each in [*given.documents, *of_charts])


def _is_new_crd(job: Job, document: Document) -> bool:
    manifest: Manifest = document.manifest
    defined = served_by(manifest) if kinds.group_kind(manifest) == kinds.CRD else []
    return not all(job.cluster.discovery.find(each.api_version, each.kind) for each in defined)


def _apply_ahead(job: Job, given: Input, releases: Releases) -> bool:
    """Write the CRDs and Namespaces, and return whether nothing has failed."""
    whole = given + releases.input()
    resolved = releases.adjusted(job.unreported().resolve(whole))
    if not passes_validation(job, whole, releases):
        return False
    application = Application(job, resolved, releases.guard())
    first = [each for each in application.targets if each.stage.phase == FIRST_PHASE]
    application.apply_ahead(first if job.request.validate_first else _needed_by_hooks(job, first))
    return not application.failures


def _missing_namespace(job: Job, given: Input) -> Input:
    if not (job.request.create_namespace and job.namespace):
        return Input()
    manifest = NAMESPACES.blank(None, job.namespace)
    if any(_names_namespace(each.manifest, job.namespace) for each in given.documents):
        return Input()
    try:
        if job.cluster.get(NAMESPACES, None, job.namespace):
            return Input()
    except ApiError as error:
        if error.code != 403:
            raise
        return Input()  # Whoever may not read it works in one that someone has made for them.
    return Input(outsiders=[Document(manifest, "create_namespace")])


def _names_namespace(manifest: Manifest, name: str) -> bool:
    return kinds.group_kind(manifest) == kinds.NAMESPACE and manifest["metadata"]["name"] == name


def _dropped(job: Job, application: Application, releases: Releases) -> list[Uninstall]:
    """Return the releases whose charts have left the input, and whose objects the prune is going to delete."""
    members = application.members
    if not (members and job.request.prune and job.request.namespace and application.has_whole_input):
        return []
    names = set(releases_in(members)) - {plan.name for plan in releases.plans}
    departing = {annotations_of(each.manifest).get(HELM_RELEASE) for each in application.check_prune()} if names else ()
    dropped = []
    for name in sorted(names):
        history = History(job.cluster, job.options, job.request.namespace, name)
        last = history.last()
        if last and (name in departing or last.revision.status == UNINSTALLING):
            dropped.append(Uninstall(job, history, last, members.id))
        else:  # It was uninstalled, or another task has it now.
            record_releases(members, removed=[name])
    return dropped


def _roll_back(job: Job, helm: Helm, failed: Release, targets: Sequence[Target], installed: Installed) -> None:
    """The task has its rows and its failure already, so the rollback only adds a warning."""
    plan = failed.plan
    deployed = plan.history.with_status(DEPLOYED)
    if plan.event != UPGRADE or not deployed:
        return
    quiet = job.unreported()
    chart = next(each for each in helm.charts if each.release == plan.name)
    releases = Releases(
        quiet, [Planner(quiet, helm, chart, plan.history.namespace).rollback_to(deployed[-1], anew=True)]
    )
    whole = releases.adjusted(quiet.resolve(releases.input()))
    whole = replace(whole, prunes_only={each.identity for each in targets if each.release == plan.name})
    result, failed_too = _run(quiet, Application(quiet, whole, releases.guard()), releases)
    installed.releases = [*(each for each in installed.releases if each["name"] != plan.name), *result.releases]
    if failed_too or not result.releases:
        why = "; ".join(str(each.error) for release in failed_too for each in release.failures if each.error)
        job.report.warn(f"The rollback of the release {plan.name} to revision {deployed[-1]} has failed too. {why}")
    else:
        job.report.warn(f"The upgrade of the release {plan.name} has failed, so it is back at revision {deployed[-1]}.")
