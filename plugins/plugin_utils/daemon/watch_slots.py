"""Bounds the open watches. Each takes a file and a thread, also after it was stopped, until its next event."""

from __future__ import annotations

import resource
import threading

from ...module_utils._cluster.endpoint import MAX_CONNECTIONS

_MOST_WATCHES = 1000
_SPARKS_PART = 0.9  # at most, beside controllers


class WatchSlots:
    def __init__(self) -> None:
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        # The rest is for idle connections, the listeners' clients and the runs' pipes.
        room = _MOST_WATCHES if files == resource.RLIM_INFINITY else files * 3 // 4 - MAX_CONNECTIONS
        self._count = max(min(room, _MOST_WATCHES), 0)
        self._free = threading.Semaphore(self._count)
        self.for_each_controller = self._count

    def divide(self, controllers: int, spark_watches: int) -> None:
        """Spark comes first, since a count cannot be made up for later."""
        left = self._count - min(spark_watches, int(self._count * _SPARKS_PART))
        self.for_each_controller = left // max(controllers, 1)

    def take(self) -> bool:
        return self._free.acquire(blocking=False)

    def give_back(self) -> None:
        self._free.release()
