"""The parents and their workloads as they are in the cluster, since their images decide what the webhook accepts."""

from __future__ import annotations

import logging
import time
from collections.abc import Mapping

from ...module_utils._base.data import Manifest
from ...module_utils._base.errors import SteadyStateError
from ...module_utils._cluster.client import Cluster
from ...module_utils._cluster.discovery import Resource
from ...module_utils._controller.index import Index
from ...module_utils._features.victoriametrics_stack.controller.kinds import api_version_of
from ...module_utils._features.victoriametrics_stack.controller.running import RunningContainers
from ...module_utils._features.victoriametrics_stack.controller.source import queries_for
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
        self._parents: dict[str, list[KubeObject]] = {}  # by kind
        self._running: dict[str, RunningContainers] = {}  # by namespace
        self._since = time.monotonic()

    def forget(self) -> bool:
        """Return whether anything had been read."""
        had_lists = bool(self._parents or self._running)
        self._parents, self._running, self._since = {}, {}, time.monotonic()
        return had_lists

    def of(self, selected_kind: str) -> list[KubeObject]:
        """Return the parents of the kinds that can select this one."""
        if time.monotonic() - self._since > _KEPT_SECONDS:
            self.forget()
        return [parent for kind in PARENTS if selected_kind in PARENTS[kind].selects for parent in self._of_kind(kind)]

    def running(self, namespace: str, labels: Mapping[str, str]) -> Mapping[str, Manifest]:
        index = Index(self._cluster, [namespace], queries_for(()))
        running = self._running.setdefault(namespace, RunningContainers(self._cluster, index))
        try:
            return running.of_workload(namespace, labels)
        except SteadyStateError as error:
            log.debug("The webhook could not list the workloads of %s: %s", namespace, error)
            return {}

    def _of_kind(self, kind: str) -> list[KubeObject]:
        parents = self._parents
        if kind not in parents:
            index = Index(self._cluster, self.settings.namespaces, on_failure=_log_unlisted)
            try:
                resource = self._cluster.discovery.find(api_version_of(kind), kind)
                parents[kind] = list(map(KubeObject, index.listing(resource).items)) if resource else []
            except SteadyStateError as error:
                log.debug("The webhook could not list the kind %s: %s", kind, error)
                parents[kind] = []
        return parents[kind]


def _log_unlisted(resource: Resource, scope: str | None, error: SteadyStateError) -> None:
    log.debug("The webhook could not list the kind %s: %s", resource.kind, error)
