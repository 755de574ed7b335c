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
from ...module_utils._cluster.client import Cluster
from ...module_utils._cluster.host_environment import HostEnvironment, foreground_terminal
from ...module_utils._cluster.settings import Settings, resolve
from ..version import collection_version
from . import election, metrics
from .listeners import Listener, metrics_routes, probe_routes, webhook_routes
from .logs import set_up_logging
from .options import Options
from .parts import SAVE_SECONDS, Parts
from .retrying import BackOff, in_background
from .settings_watch import SettingsWatch

log = logging.getLogger(__name__)

# With the listeners' 10 s and the writers' time, this fits into Kubernetes' default grace period of 30 s.
_RELEASE_SECONDS = 4


class Service:
    def __init__(self, settings: SettingsWatch, redact: Callable[[str], str]) -> None:
        self._settings = settings
        self._options = options = settings.options
        set_up_logging(options.log_level, options.log_format, redact)
        self._host_environment = HostEnvironment(terminal=foreground_terminal(), show=log.warning)
        connection = resolve(options.connection, os.environ, self._host_environment)
        self._cluster = cluster = Cluster(connection, log.warning)
        cluster.transport.on_answer = metrics.record_request
        self._limit_requests(connection)
        self._election: election.Election | None = None
        if options.lease:
            self._election = election.Election(cluster, options.lease, options.lease_duration, options.unhealthy_after)
        self._parts = Parts(cluster, self._election)
        self._troubles: list[str] = []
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
        self._parts.set_up_webhooks(self._options)
        listeners = await self._listen()
        self._announce(self._options)
        in_background(self._wait_for_api_server, "version")
        in_background(self._refresh_certificates, "certificates")
        release_lease = threading.Event()
        elector = in_background(partial(self._election.run, release_lease), election.THREAD) if self._election else None
        self._parts.set_up_writers(self._options)
        in_background(partial(self._settings.run, self._take_up, self._stop), "settings")

        while not self._stop.is_set():
            self._is_ready()
            self._check_health()
            await asyncio.sleep(0.05)

        log.info("Stopping")
        writers = self._parts.stop_writers()
        await asyncio.gather(*(listener.close() for listener in listeners))
        self._parts.stop_webhooks()
        # The lease is held until the runs have ended and the counts are saved.
        await asyncio.gather(*(asyncio.to_thread(writer.join, SAVE_SECONDS) for writer in writers))
        release_lease.set()
        if elector:
            await asyncio.to_thread(elector.join, _RELEASE_SECONDS)

    async def _listen(self) -> list[Listener]:
        options = self._options
        wanted = [
            (options.webhook, webhook_routes(self._parts)),
            (options.metrics, metrics_routes(self._parts)),
            (options.probes, probe_routes(self._check_health, self._is_ready, self._stop.is_set)),
        ]
        listeners = [Listener(address, routes) for address, routes in wanted if address]
        for listener in listeners:
            await listener.open()
        log.info("steadystate.k8s %s serves %s", collection_version(), "; ".join(map(str, listeners)) or "nothing")
        return listeners

    def _announce(self, options: Options) -> None:
        for warning in options.warnings:
            log.warning("%s", warning)
        if options.controllers:
            log.info("It runs the controllers %s", ", ".join(options.controllers))
        for name in options.disabled:
            log.info("The controller %s is disabled", name)

    def _take_up(self, options: Options) -> None:
        """If this raises, nothing has changed."""
        if options.connection != self._options.connection:
            self._limit_requests(resolve(options.connection, os.environ, self._host_environment))
        self._options = options
        self._announce(options)
        self._parts.set_up_webhooks(options)
        self._parts.set_up_writers(options)

    def _limit_requests(self, connection: Settings) -> None:
        limiter = election.LeaseFirst(connection.qps, connection.burst) if connection.qps else None
        self._cluster.transport.limiter = limiter

    def _check_health(self) -> list[str]:
        """Return what is down, and log each change of that."""
        troubles = self._parts.troubles
        if troubles and troubles != self._troubles:
            log.error("%s /health fails until that ends.", " ".join(troubles))
        elif self._troubles and not troubles:
            log.info("/health passes again")
        self._troubles = troubles
        return troubles

    def _is_ready(self) -> bool:
        """Once true, it stays so: an API server that goes away is no reason to stop admitting pods."""
        if not self._was_ready and self._has_reached_server and self._parts.is_ready:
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
        """Stop the daemon, so that it is restarted."""
        log.error("The thread %s crashed", crash.thread and crash.thread.name, exc_info=crash.exc_value)
        self._has_crashed = True
        self._stop.set()
