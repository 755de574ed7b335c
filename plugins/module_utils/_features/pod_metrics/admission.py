"""Warns about the pods that the policy or the webhook will meet."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.data import Manifest, controller_of
from ..._base.label_selectors import selector_text
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..._controller.context import Context
from .pitfalls import pod_pitfalls
from .rules import MetricsConfig
from .selection import Selection


def warn_about_pods(context: Context, selection: Selection, config: MetricsConfig) -> None:
    """Admission cannot warn about the pods to come, so those that run stand in for them: once for each owner."""
    for pod in _selected_pods(context, selection):
        owner = controller_of(pod)
        subject = {"kind": owner["kind"], "metadata": {**pod["metadata"], "name": owner["name"]}} if owner else pod
        for pitfall in pod_pitfalls(pod, config):
            context.report.warn(pitfall, subject)


def _selected_pods(context: Context, selection: Selection) -> Iterator[Manifest]:
    for scope in context.scopes:
        try:
            for page in context.cluster.pages(PODS, scope, selector_text(selection.requirements)):
                yield from page.items
        except ApiError as error:
            if error.code != 403:  # warnings are no reason to demand the right to read pods
                raise
