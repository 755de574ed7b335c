"""A task under `state: absent`: delete what it names, between the releases' delete hooks."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..._base.documents import Document, load
from ..._base.errors import InputError
from .charts.helm import Helm, LookupOfUnservedKind
from .charts.lifecycle import Uninstall
from .charts.members import OnlyOfRelease
from .charts.options import Chart
from .charts.records import History
from .charts.revision import DEPLOYED, UNINSTALLED
from .job import Job
from .removal import remove
from .request import Input
from .resolution import Resolved
from .sets.releases import releases_in
from .validation import has_passed


def uninstall(job: Job, given: Input, helm: Helm) -> list[dict[str, Any]]:
    """Return the result's `releases`."""
    names = [chart.release for chart in helm.charts]
    members = job.read_set() if names or job.request.prune else None
    if members and job.request.prune:
        names += [name for name in releases_in(members) if name not in names]
    if names and not job.namespace:
        raise InputError("helm needs namespace: a release is kept in one.")
    uninstalls, results = [], []
    for name in names:
        history = History(job.cluster, job.options, job.namespace or "", name)
        if last := history.last():
            uninstalls.append(Uninstall(job, history, last, members.id if members else ""))
            given += _recorded(job, history)
        elif chart := next((each for each in helm.charts if each.release == name), None):
            given += _unrecorded(job, helm, chart)
            results.append(
                {"name": name, "revision": 0, "action": "unchanged", "chart": None, "version": None, "notes": ""}
            )
    needs_trial = job.request.validate_first or uninstalls
    if needs_trial and not job.options.dry_run:
        # Whatever refuses the task must do so before a record is written or a hook runs.
        trial = job.in_check_mode()
        failures = remove(trial, _resolved(trial, given, names))
        if job.request.validate_first and not has_passed(job, failures):
            return results
    if any(each.begin() for each in uninstalls):
        return results
    whole = _resolved(job, given, names)
    if remove(job, whole) or whole.is_incomplete:
        return results
    return [*results, *(each.result() for each in uninstalls if not each.end())]


def _resolved(job: Job, given: Input, names: list[str]) -> Resolved:
    whole = job.resolve(given)
    namespace, manager = job.namespace or "", job.options.field_manager
    targets = [
        replace(each, policy=OnlyOfRelease(each.release, namespace, manager)) if each.release else each
        for each in whole.targets
    ]
    return replace(whole, targets=targets, releases=names)


def _recorded(job: Job, history: History) -> Input:
    """After a failed upgrade, the objects of the deployed revision are still there too."""
    records = filter(None, map(history.read, sorted({*history.with_status(DEPLOYED)[-1:], history.numbers[-1]})))
    revisions = [each.revision for each in records if each.revision.status != UNINSTALLED]
    documents = [document for each in revisions for document in each.documents(each.parts)]
    hooks = [document for each in revisions for document in each.documents(each.hook_parts)]
    return _input(job, documents, hooks)


def _unrecorded(job: Job, helm: Helm, chart: Chart) -> Input:
    """The chart may have been applied with no record. Its objects then go, but no hook runs."""
    if not chart.chart:
        return Input(may_be_empty=True)
    renderer = helm.renderer(chart, job.cluster, job.namespace or "")
    crds = load(None, [], job.report.warn, texts=renderer.crd_texts(of_every_subchart=True))
    try:
        revision = renderer.render(1, is_upgrade=False)
    except LookupOfUnservedKind:  # Its CRDs are gone, or it was never installed.
        return _input(job, [], crds)
    return _input(job, revision.documents(revision.parts), crds)


def _input(job: Job, documents: list[Document], spared: list[Document]) -> Input:
    return Input([job.request.normalised(each) for each in documents], spared=spared, may_be_empty=True)
