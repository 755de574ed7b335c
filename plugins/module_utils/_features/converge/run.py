"""One converge task, from its checked input to its own keys of the result."""

from __future__ import annotations

from typing import Any

from ..._base.data import with_metadata
from ..._base.documents import load
from ..._base.errors import InputError
from ..._base.masking import masked
from .charts.helm import Helm
from .installing import install
from .job import Job
from .removal import prune_postponed
from .request import Input
from .turns import Step
from .uninstalling import uninstall


def converge(job: Job, given: Input, helm: Helm) -> dict[str, Any]:
    request = job.request
    if request.turn.step is Step.PRUNE:
        prune_postponed(job)
        return {}
    if request.state == "absent":
        outcomes, releases = [], uninstall(job, given, helm)
    elif request.state == "patched":
        outcomes, releases = install(job, given + _charts_as_patches(job, helm), helm.without_charts()).outcomes, []
    else:
        installed = install(job, given, helm)
        outcomes, releases = installed.outcomes, installed.releases
    result: dict[str, Any] = {"releases": releases} if releases or helm.charts else {}
    if request.return_objects:
        objects = [each.live for each in outcomes if each.live and not each.skip_reason]
        result["objects"] = [masked(with_metadata(each, managedFields=None)) for each in objects]
    return result


def _charts_as_patches(job: Job, helm: Helm) -> Input:
    """Patching makes no release, and runs no hook."""
    whole = Input()
    for chart in helm.charts:
        if not job.namespace:
            raise InputError("helm needs namespace: a chart is rendered for one.")
        renderer = helm.renderer(chart, job.cluster, job.namespace)
        revision = renderer.render(1, is_upgrade=False)
        documents = [*load(None, [], job.report.warn, texts=renderer.crd_texts()), *revision.documents(revision.parts)]
        # A template's null only says that a value is not set.
        whole += job.request.checked([each.without_nulls() for each in documents], list(renderer.gaps()), job.report)
    return whole
