"""The parents and their workloads as they are in the cluster, since their images decide what the webhook accepts."""

from __future__ import annotations

import logging
import time
from collections.abc import Mapping

from ...module_utils._base.data import Manifest, dig, labels_of
from ...module_utils._base.errors import SteadyStateError
from ...module_utils._cluster.client import Cluster
from ...module_utils._features.victoriametrics_stack.controller.kinds import CHILD_LABEL, WORKLOAD_KINDS, api_version_of
from ...module_utils._features.victoriametrics_stack.core.objects import KubeObject
from ...module_utils._features.victoriametrics_stack.core.settings import Settings
from ...module_utils._features.victoriametrics_stack.stack import PARENTS

log = logging.getLogger(__name__)

_KEPT_SECONDS = 10


class LiveParents:
    """Each list is kept for a few seconds. What cannot be read counts as empty, so the default image judges."""

    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._cluster = cluster
        self.settings = settings
        self._lists: dict[tuple[str, str | None, str], list[Manifest]] = {}
        self._since = time.monotonic()

    def forget(self) -> bool:
        """Return whether anything had been read."""
        had_lists = bool(self._lists)
        self._lists, self._since = {}, time.monotonic()
        return had_lists

    def of(self, selected_kind: str) -> list[KubeObject]:
        """Return the parents of the kinds that can select this one."""
        return [
            KubeObject(parent)
            for kind in PARENTS
            if selected_kind in PARENTS[kind].selects
            for namespace in self.settings.namespaces or (None,)
            for parent in self._list(api_version_of(kind), kind, namespace)
        ]

    def running(self, namespace: str, labels: Mapping[str, str]) -> Mapping[str, Manifest]:
        for kind in WORKLOAD_KINDS:
            for workload in self._list("apps/v1", kind, namespace, CHILD_LABEL):
                if labels.items() <= labels_of(workload).items():
                    return {each["name"]: each for each in dig(workload, "spec", "template", "spec", "containers")}
        return {}

    def _list(self, api_version: str, kind: str, namespace: str | None, selector: str = "") -> list[Manifest]:
        if time.monotonic() - self._since > _KEPT_SECONDS:
            self.forget()
        lists, key = self._lists, (kind, namespace, selector)
        if key not in lists:
            try:
                resource = self._cluster.discovery.find(api_version, kind)
                lists[key] = self._cluster.list(resource, namespace, selector).items if resource else []
            except SteadyStateError as error:
                log.debug("The webhook could not list the kind %s: %s", kind, error)
                lists[key] = []
        return lists[key]
