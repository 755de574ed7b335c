"""The parts of the daemon that its settings decide. When those change, only the parts that they concern start anew."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...module_utils._cluster.client import Cluster
from ...module_utils._features.spark.store import LedgerStore
from ...module_utils._features.spark.watching import sources_of
from . import kserve_config, spark
from .controllers.loop import ControllerLoop
from .election import Election
from .live_parents import LiveParents
from .options import Options
from .retrying import in_background
from .watch_slots import WatchSlots

SAVE_SECONDS = 8  # for a writer to end its run or save its counts. Whoever comes next redoes what hangs.


class _Writer(NamedTuple):
    settings: object
    part: ControllerLoop | spark.SparkCounter
    stop: threading.Event
    thread: threading.Thread


class Parts:
    def __init__(self, cluster: Cluster, election: Election | None) -> None:
        self._cluster = cluster
        self._election = election
        self._slots = WatchSlots()
        self._lock = threading.Lock()
        self._is_stopping = False
        self._writers: dict[str, _Writer] = {}  # It is replaced, and never changed, so any thread may read it.
        self._config_stop = threading.Event()
        self.config: kserve_config.ConfigWatch | None = None
        self.parents: LiveParents | None = None

    @property
    def counter(self) -> spark.SparkCounter | None:
        writer = self._writers.get(spark.CONTROLLER)
        return writer.part if writer and isinstance(writer.part, spark.SparkCounter) else None

    @property
    def is_ready(self) -> bool:
        config = self.config
        has_config = config is None or config.config is not None
        return has_config and all(writer.part.is_ready for writer in self._writers.values())

    @property
    def troubles(self) -> list[str]:
        duties = [writer.part.duty for writer in self._writers.values()]
        if self._election:
            duties.append(self._election.duty)
        return list(filter(None, (duty.trouble for duty in duties)))

    def set_up_webhooks(self, options: Options) -> None:
        self.parents = LiveParents(self._cluster, options.stack) if options.stack else None
        if not options.webhook or kserve_config.CONTROLLER in options.disabled:
            self._config_stop.set()
            self.config = None
        elif not self.config:
            self._config_stop = threading.Event()
            self.config = kserve_config.ConfigWatch(self._cluster, options.kserve_config_map)
            in_background(partial(self.config.run, self._config_stop), "kserve-config")

    def set_up_writers(self, options: Options) -> None:
        """A writer starts only after the one that it replaces has ended."""
        wanted = self._wanted(options)
        staying = {
            name: writer
            for name, writer in self._writers.items()
            if name in wanted and wanted[name][0] == writer.settings
        }
        leaving = [writer for name, writer in self._writers.items() if name not in staying]
        for writer in leaving:
            writer.stop.set()
        for writer in leaving:
            writer.thread.join(SAVE_SECONDS)
        spark_watches = len(sources_of(self._cluster, options.spark)) if spark.CONTROLLER in wanted else 0
        self._slots.divide(len(options.controllers), spark_watches)
        with self._lock:
            if not self._is_stopping:
                started = {name: _started(name, *each) for name, each in wanted.items() if name not in staying}
                self._writers = {**staying, **started}

    def stop_writers(self) -> list[threading.Thread]:
        with self._lock:
            self._is_stopping = True
        for writer in self._writers.values():
            writer.stop.set()
        return [writer.thread for writer in self._writers.values()]

    def stop_webhooks(self) -> None:
        self._config_stop.set()

    def _wanted(self, options: Options) -> dict[str, tuple[object, Callable[[], ControllerLoop | spark.SparkCounter]]]:
        """Return each writer's settings, and how to make it."""
        cluster, election, slots, patience = self._cluster, self._election, self._slots, options.unhealthy_after
        wanted: dict[str, tuple[object, Callable[[], ControllerLoop | spark.SparkCounter]]] = {}
        for name, arguments in options.controllers.items():
            loop = partial(ControllerLoop, name, arguments, cluster, election, slots, options.resync_period, patience)
            wanted[name] = arguments, loop
        if options.ledger and spark.CONTROLLER not in options.disabled:
            store = LedgerStore(cluster, *options.ledger)
            counter = partial(spark.SparkCounter, store, options.spark, election, slots, patience)
            wanted[spark.CONTROLLER] = (options.ledger, options.spark), counter
        return wanted


def _started(name: str, settings: object, make: Callable[[], ControllerLoop | spark.SparkCounter]) -> _Writer:
    part, stop = make(), threading.Event()
    return _Writer(settings, part, stop, in_background(partial(part.run, stop), name))
