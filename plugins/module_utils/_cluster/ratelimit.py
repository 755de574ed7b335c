"""One token bucket for all of a client's requests."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable


class RateLimiter:
    """Lets at most `burst + qps * T` requests through in any T seconds."""

    def __init__(
        self,
        qps: float,
        burst: int,
        clock: Callable[[], float] = time.time,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._interval = 1 / qps
        self._allowance = burst / qps
        self._clock = clock
        self._sleep = sleep
        self._lock = threading.Lock()
        # The time at which the bucket is full again. This is its whole state, so one task can pass it to the next.
        self.full_at = 0.0

    def acquire(self) -> None:
        with self._lock:
            now = self._clock()
            self.full_at = max(self.full_at, now) + self._interval
            delay = self.full_at - self._allowance - now
        if delay > 0:
            self._sleep(delay)
