"""Follows KServe's ConfigMap."""

from __future__ import annotations

import logging
import threading
from functools import partial

from ...module_utils._base.data import Manifest
from ...module_utils._base.errors import InputError
from ...module_utils._cluster.client import Cluster, name_selector
from ...module_utils._cluster.discovery import CONFIG_MAPS, Discovery
from ...module_utils._cluster.watch import ListWatch
from ...module_utils._features.kserve.config import AGGREGATOR_KEY, SHIPPED_CONFIG, KServeConfig
from ...module_utils._features.kserve.reading import SERVICES
from ...module_utils._features.pod_metrics.pitfalls import config_pitfalls
from ...module_utils._features.pod_metrics.rules import MetricsConfig
from . import metrics
from .options import Named
from .retrying import BackOff, keep_watching

log = logging.getLogger(__name__)

CONTROLLER = "pod_metrics"
_WATCH_SECONDS = 60


class ConfigWatch:
    def __init__(self, cluster: Cluster, config_map: Named) -> None:
        self.config: MetricsConfig | None = None  # the last good one
        self.is_elsewhere = False  # KServe is installed, and its ConfigMap is not the one that is followed
        self._had_config_map: bool | None = None  # None until the first list
        self._cluster = cluster
        self._config_map = config_map
        self._title = f"ConfigMap {config_map.namespace}/{config_map.name}"
        self._back_off = BackOff(CONTROLLER, f"Watching {self._title}")

    def run(self, stop: threading.Event) -> None:
        keep_watching(partial(self._follow, stop), self._back_off, stop)

    def _follow(self, stop: threading.Event) -> None:
        # Selecting by name also lets a Role with resourceNames allow the list and the watch.
        selector = name_selector(self._config_map.name)
        source = ListWatch(self._cluster, CONFIG_MAPS, self._config_map.namespace, field_selector=selector)
        for event in source.list_then_watch(self._take_listed, _WATCH_SECONDS, lambda: not stop.is_set()):
            self._back_off.reset()
            if event.object:
                self._take(None if event.is_deleted else event.object)
            elif not self._had_config_map and not self.is_elsewhere:
                self._take(None)  # KServe may have been installed since.

    def _is_kserve_installed(self) -> bool:
        return Discovery(self._cluster.transport).find(*SERVICES) is not None

    def _take_listed(self, config_maps: list[Manifest]) -> None:
        self._take(config_maps[0] if config_maps else None)

    def _take(self, config_map: Manifest | None) -> None:
        metrics.OBJECTS.labels(CONTROLLER).set(bool(config_map))
        was_elsewhere = self.is_elsewhere
        self.is_elsewhere = not config_map and self._is_kserve_installed()
        if not config_map and (self._had_config_map is not False or self.is_elsewhere != was_elsewhere):
            effect = "pods are admitted unchanged" if self.is_elsewhere else "KServe's shipped settings are used"
            hint = "Set --kserve-config-map to where KServe keeps it: Kubeflow uses the namespace kubeflow."
            log.warning("%s does not exist, so %s. %s", self._title, effect, hint)
        self._had_config_map = bool(config_map)
        source = KServeConfig(config_map.get("data") or {}, self._title) if config_map else SHIPPED_CONFIG
        try:
            config = MetricsConfig.parse(source.section(AGGREGATOR_KEY))
        except InputError as error:
            metrics.CONFIG_MALFORMED.set(1)
            metrics.ERRORS.labels(CONTROLLER, error.reason).inc()
            effect = "The last good settings stay in use." if self.config else "No pod is admitted until it is mended."
            log.error("%s %s", error, effect)
            return
        metrics.CONFIG_MALFORMED.set(0)
        if not self.is_elsewhere and (config != self.config or was_elsewhere):
            log.info("Using %s: aggregation %r, scraping %r", source.origin, config.aggregation, config.scraping)
            for pitfall in config_pitfalls(config):
                log.warning("%s", pitfall)
        self.config = config
