"""What the policy and the webhook have in common, and the little that the webhook needs."""

from __future__ import annotations

from collections.abc import Iterator

from ..._cluster.client import Cluster
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..._converge.engine import Engine
from ..._converge.model import Options, Target
from ..._converge.report.report import Report
from ..._data import Manifest, controller_of
from .manifests import FIELD_MANAGER, WEBHOOKS
from .pitfalls import pod_pitfalls
from .rules import MetricsConfig
from .selection import Selection, selector_text


def converge_webhook(cluster: Cluster, manifest: Manifest, is_present: bool, report: Report, dry_run: bool) -> None:
    engine = Engine(cluster, Options(FIELD_MANAGER, dry_run, replace=True), report)
    (engine.apply if is_present else engine.delete)([Target(cluster.resource(*WEBHOOKS), manifest)])


def warn_about_pods(cluster: Cluster, selection: Selection, config: MetricsConfig, report: Report) -> None:
    """Admission cannot warn about the pods to come, so those that run stand in for them: once for each owner."""
    for pod in _selected_pods(cluster, selection):
        owner = controller_of(pod)
        subject = {"kind": owner["kind"], "metadata": {**pod["metadata"], "name": owner["name"]}} if owner else pod
        for pitfall in pod_pitfalls(pod, config):
            report.warn(pitfall, subject)


def _selected_pods(cluster: Cluster, selection: Selection) -> Iterator[Manifest]:
    for namespace in [*selection.namespaces] or [""]:
        try:
            for page in cluster.pages(PODS, namespace, selector_text(selection.requirements)):
                yield from page.items
        except ApiError as error:
            if error.code != 403:  # warnings are no reason to demand the right to read pods
                raise
