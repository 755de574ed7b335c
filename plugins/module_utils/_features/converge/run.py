"""The order of one converge task: render, check everything, and then apply and prune, or delete."""

from __future__ import annotations

from collections.abc import Callable
from typing import List, Tuple

from ..._base import kinds
from ..._base.data import Manifest, with_metadata
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._base.masking import masked
from ..._cluster.client import Cluster
from ..._engine import FIRST_PHASE, Report, served_by
from .application import Application
from .job import Job
from .removal import prune_postponed, remove
from .request import Input
from .turns import Step

RenderCharts = Callable[[Cluster, str], Tuple[List[Document], List[str]]]  # for a namespace; with the gaps


def converge(job: Job, given: Input, render_charts: RenderCharts | None) -> list[Manifest]:
    """With `return_objects`, return the objects, Secrets masked."""
    request = job.request
    if request.turn.step is Step.PRUNE:
        prune_postponed(job)
        return []
    charts = _rendered(job, render_charts)
    if (charts[0] or request.validate_first) and request.state == "present" and not job.options.dry_run:
        first = given + request.checked(*charts, Report())
        if any(_is_new_crd(job.cluster, each.manifest) for each in first.documents):
            if not _install_crds_first(job, first):
                return []
            charts = _rendered(job, render_charts)
    whole = given + request.checked(*charts, job.report)
    if not _passes_validation(job, whole):
        return []
    if request.state == "absent":
        remove(job, job.resolve(whole))
        return []
    application = Application(job, job.resolve(whole))
    outcomes = application.apply()
    application.finish()
    return [
        masked(with_metadata(each.live, managedFields=None)) for each in outcomes if each.live and not each.skip_reason
    ]


def _rendered(job: Job, render_charts: RenderCharts | None) -> tuple[list[Document], list[str]]:
    if not render_charts:
        return [], []
    if not job.namespace:
        raise InputError("helm needs namespace: a chart is rendered for one.")
    return render_charts(job.cluster, job.namespace)


def _is_new_crd(cluster: Cluster, manifest: Manifest) -> bool:
    defined = served_by(manifest) if kinds.group_kind(manifest) == kinds.CRD else []
    return not all(cluster.discovery.find(each.api_version, each.kind) for each in defined)


def _install_crds_first(job: Job, given: Input) -> bool:
    """Once the input's kinds are served, a chart may render more, and the server can validate their objects.

    Return whether nothing has failed.
    """
    whole = job.unreported().resolve(given)
    if not _passes_validation(job, given):
        return False
    application = Application(job, whole)
    first = [target for target in application.targets if target.stage.phase == FIRST_PHASE]
    application.apply_ahead(first)
    return not application.failures


def _passes_validation(job: Job, given: Input) -> bool:
    if not job.request.validate_first or job.options.dry_run:
        return True
    trial = job.in_check_mode()
    whole = trial.resolve(given)
    if job.request.state == "absent":
        failures = remove(trial, whole)
    else:
        application = Application(trial, whole)
        application.apply()
        application.finish()
        failures = application.all_failures
    if whole.is_incomplete:
        job.resolve(given)  # It reports the objects whose API is down.
    for failure in failures:
        job.report.record(failure)
    if failures or whole.is_incomplete:
        job.report.warn("validate_first found an object that is refused, so the run stopped before it wrote any.")
    return not (failures or whole.is_incomplete)
