"""Leader election, with client-go's proportions: a 15 s lease is renewed every 2 s, and given up after 10 s."""

from __future__ import annotations

import logging
import socket
import threading
import time
import uuid

from ...module_utils._base.errors import SteadyStateError
from ...module_utils._cluster.client import Cluster
from ...module_utils._cluster.lease import Lease
from ...module_utils._cluster.ratelimit import RateLimiter
from . import metrics
from .health import Duty
from .options import Named

log = logging.getLogger(__name__)

THREAD = "election"


class LeaseFirst(RateLimiter):
    """Renewals are exempt. Queued behind the requests of many watches, they would come too late to keep the lease."""

    def acquire(self) -> None:
        if threading.current_thread().name != THREAD:
            super().acquire()


class Election:
    def __init__(self, cluster: Cluster, lease: Named, duration: int, patience: float) -> None:
        self.duty = Duty("Leader election", patience)
        self._lease = Lease(cluster, *lease, f"{socket.gethostname()}_{uuid.uuid4()}", duration)
        self._title = f"{lease.namespace}/{lease.name}"
        self._holder: str | None = None
        self._leads_until = 0.0

    @property
    def is_leader(self) -> bool:
        """Whether this replica leads. Leadership expires by the clock, so it also ends if a renewal hangs."""
        return time.monotonic() < self._leads_until

    @property
    def is_follower(self) -> bool:
        """Whether another replica is known to lead."""
        return self._holder not in (None, self._lease.holder)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._acquire_or_renew()
            stop.wait(self._lease.duration * 2 / 15)
        self._leads_until = 0.0
        try:
            if not self.is_follower and self._lease.release().after:
                log.info("Released the lease %s", self._title)
        except SteadyStateError as error:
            log.error("The lease %s could not be released, and will expire: %s", self._title, error)

    def _acquire_or_renew(self) -> None:
        asked = time.monotonic()
        self.duty.is_at_work()
        try:
            holder = self._lease.acquire().holder
        except SteadyStateError as error:
            metrics.ERRORS.labels("leader_election", error.reason).inc()
            log.error("The lease %s could not be read or renewed: %s", self._title, error)
            self.duty.failed()
            return
        self.duty.is_well()
        is_ours = holder == self._lease.holder
        self._leads_until = asked + self._lease.duration * 2 / 3 if is_ours else 0.0
        if holder != self._holder:
            log.info("%s holds the lease %s", f"This replica, {holder}," if is_ours else holder, self._title)
        self._holder = holder
