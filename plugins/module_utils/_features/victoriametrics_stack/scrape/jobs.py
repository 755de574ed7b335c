"""One scrape object's jobs."""

from __future__ import annotations

from collections.abc import Iterator

from ...._base.data import Manifest
from ..core.scope import Scope
from .agent import Agent
from .classes import with_class
from .kinds import KINDS, ScrapeKind
from .probes import one_for_each_source
from .relabeling import set_label
from .targets import Selected


def jobs_of(scope: Scope, agent: Agent) -> Iterator[Manifest]:
    """They count only if the scope has no fault after the last."""
    if scope.faults:
        return
    kube_object = scope.kube_object
    kind = KINDS[kube_object.kind]
    source = kube_object.spec
    scrape_class = agent.scrape_class(source.get("scrapeClass") if isinstance(source, dict) else None, scope)
    spec = kind.convert(_with_class(source, kind, scrape_class) if scrape_class else source, scope)
    if scope.faults:
        return
    selected = Selected(scope, agent, spec, scrape_class)
    name = f"{kind.prefix}/{kube_object.key}"
    if kind.endpoints is None:
        for index, job in enumerate(one_for_each_source(spec, name) if kube_object.kind == "VMProbe" else [dict(spec)]):
            yield _job(selected, kind, job, f"{name}/{index}" if index else name)
        return
    for index, endpoint in enumerate(spec[kind.endpoints]):
        yield _job(selected, kind, endpoint, f"{name}/{index}")


def _with_class(source: object, kind: ScrapeKind, scrape_class: Manifest) -> object:
    if kind.endpoints is None:
        return with_class(source, scrape_class)
    if not isinstance(source, dict) or not isinstance(endpoints := source.get(kind.endpoints), list):
        return source
    return {**source, kind.endpoints: [with_class(endpoint, scrape_class) for endpoint in endpoints]}


def _job(selected: Selected, kind: ScrapeKind, job: Manifest, name: str) -> Manifest:
    parent = selected.agent.fields
    _add_relabeling(selected, kind, job, kind.add_targets(selected, job))
    job["job_name"] = name
    job["honor_labels"] = "honor_labels" in job and "overrideHonorLabels" not in parent
    if "overrideHonorTimestamps" in parent:
        job["honor_timestamps"] = False
    if "scrape_interval" in job:
        job["scrape_interval"] = selected.agent.limited_interval(job["scrape_interval"])
    for key in ("sample_limit", "series_limit"):
        if (limit := job.pop(key, 0) or selected.spec.get(key, 0)) > 0:
            job[key] = limit
    return job


def _add_relabeling(selected: Selected, kind: ScrapeKind, job: Manifest, rules: list[Manifest]) -> None:
    parent = selected.agent.fields
    scrape_class = {} if selected.scope.kube_object.kind == "VMProbe" else selected.scrape_class
    rules += scrape_class.get("relabelConfigs", ())
    rules += job.get("relabel_configs", ())
    rules += parent.get(f"{kind.template}RelabelTemplate", ())
    metric_rules = [*scrape_class.get("metricRelabelConfigs", ()), *job.get("metric_relabel_configs", ())]
    if label := parent.get("enforcedNamespaceLabel"):
        # It is set again after the scrape, because honorLabels, a labelmap or a capture group could forge it.
        enforced = set_label(label, selected.scope.kube_object.namespace)
        rules.append(enforced)
        metric_rules = [*(rule for rule in metric_rules if rule.get("target_label") != label), enforced]
    job["relabel_configs"] = rules
    if metric_rules:
        job["metric_relabel_configs"] = metric_rules
