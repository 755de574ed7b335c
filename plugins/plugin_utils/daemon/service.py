"""Starts the daemon's parts, and stops them in order. Listeners share one event loop; each watch has a thread."""

from __future__ import annotations

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Callable
from functools import partial

from ...module_utils._base.errors import SteadyStateError
from ...module_utils._cluster.client import connect
from ...module_utils._cluster.host_environment import HostEnvironment, foreground_terminal
from ...module_utils._features.spark.store import LedgerStore
from ..version import collection_version
from . import kserve_config, metrics, spark
from .controllers.loop import ControllerLoop
from .controllers.process import preload
from .election import Election
from .listeners import Listener, metrics_routes, probe_routes, webhook_routes
from .live_parents import LiveParents
from .logs import set_up_logging
from .options import Options
from .retrying import BackOff, in_background

log = logging.getLogger(__name__)

# With the listeners' 10 s, these fit into Kubernetes' default grace period of 30 s.
_SAVE_SECONDS = 8
_RELEASE_SECONDS = 4


class Service:
    def __init__(self, options: Options, redact: Callable[[str], str]) -> None:
        set_up_logging(options.log_level, options.log_format, redact)
        self._options = options
        host_environment = HostEnvironment(terminal=foreground_terminal(), show=log.warning)
        self._cluster = cluster = connect(options.connection, log.warning, os.environ, host_environment)
        cluster.transport.on_answer = metrics.record_request
        self._election = Election(cluster, options.lease, options.lease_duration) if options.lease else None
        self._config: kserve_config.ConfigWatch | None = None
        if options.webhook and kserve_config.CONTROLLER not in options.disabled:
            self._config = kserve_config.ConfigWatch(cluster, options.kserve_config_map)
        self._counter: spark.SparkCounter | None = None
        if options.ledger and spark.CONTROLLER not in options.disabled:
            self._counter = spark.SparkCounter(LedgerStore(cluster, *options.ledger), options.spark, self._election)
        self._loops = [
            ControllerLoop(name, arguments, cluster, self._election, options.resync_period)
            for name, arguments in options.controllers.items()
        ]
        if self._loops:
            preload(list(options.controllers))
        self._stop = threading.Event()
        self._has_reached_server = self._was_ready = self._has_crashed = False

    def run(self) -> int:
        metrics.record_start(collection_version())
        metrics.LEADER.set_function(lambda: self._election is None or self._election.is_leader)
        threading.excepthook = self._on_thread_crash
        asyncio.run(self._serve())
        if not self._has_crashed:
            log.info("gracefully stopped")
        return int(self._has_crashed)

    async def _serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        listeners = await self._listen()
        in_background(self._wait_for_api_server, "version")
        in_background(self._refresh_certificates, "certificates")
        release_lease = threading.Event()
        done = threading.Event()
        if self._config:
            in_background(partial(self._config.run, done), "kserve-config")
        elector = in_background(partial(self._election.run, release_lease), "election") if self._election else None
        writers = [in_background(partial(loop.run, self._stop), loop.name) for loop in self._loops]
        if self._counter:
            writers.append(in_background(partial(self._counter.run, self._stop), "spark"))

        while not self._stop.is_set():
            self._is_ready()
            await asyncio.sleep(0.05)

        log.info("Stopping")
        await asyncio.gather(*(listener.close() for listener in listeners))
        done.set()
        # The lease is held until the runs have ended and the counts are saved. The next leader redoes what hangs.
        await asyncio.gather(*(asyncio.to_thread(writer.join, _SAVE_SECONDS) for writer in writers))
        release_lease.set()
        if elector:
            await asyncio.to_thread(elector.join, _RELEASE_SECONDS)

    async def _listen(self) -> list[Listener]:
        options = self._options
        parents = LiveParents(self._cluster, options.stack) if options.stack else None
        wanted = [
            (options.webhook, webhook_routes(self._config, parents)),
            (options.metrics, metrics_routes(self._counter)),
            (options.probes, probe_routes(self._is_ready, self._stop.is_set)),
        ]
        listeners = [Listener(address, routes) for address, routes in wanted if address]
        for listener in listeners:
            await listener.open()
        log.info("steadystate.k8s %s serves %s", collection_version(), "; ".join(map(str, listeners)) or "nothing")
        for warning in options.warnings:
            log.warning("%s", warning)
        if self._loops:
            log.info("It runs the controllers %s", ", ".join(options.controllers))
        for name in options.disabled:
            log.info("The controller %s is disabled", name)
        return listeners

    def _is_ready(self) -> bool:
        """Once true, it stays so: an API server that goes away is no reason to stop admitting pods."""
        has_config = self._config is None or self._config.config is not None
        has_counts = self._counter is None or self._counter.is_ready
        have_run = all(loop.is_ready for loop in self._loops)
        if not self._was_ready and self._has_reached_server and has_config and has_counts and have_run:
            self._was_ready = True
            log.info("Ready")
        return self._was_ready

    def _wait_for_api_server(self) -> None:
        back_off = BackOff("connection", "Asking for the server's version")
        while not self._has_reached_server and not self._stop.is_set():
            try:
                log.info("The API server is Kubernetes %s", self._cluster.version())
                self._has_reached_server = True
            except SteadyStateError as error:
                self._stop.wait(back_off.failed(error))

    def _refresh_certificates(self) -> None:
        while not self._stop.wait(0.5):
            for address in (self._options.webhook, self._options.metrics):
                if address and address.certificates:
                    address.certificates.refresh()

    def _on_thread_crash(self, crash: threading.ExceptHookArgs) -> None:
        """Stop the daemon so that it is restarted. /health always passes, so the liveness probe would not notice."""
        log.error("The thread %s crashed", crash.thread and crash.thread.name, exc_info=crash.exc_value)
        self._has_crashed = True
        self._stop.set()
