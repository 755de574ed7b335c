"""How the daemon's threads carry on after an error."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable

from ...module_utils._base.errors import SteadyStateError
from ...module_utils._cluster.errors import ApiError
from . import metrics

log = logging.getLogger(__name__)

_FIRST_PAUSE = 2.0
_LONGEST_PAUSE = 120.0


class BackOff:
    def __init__(self, controller: str, activity: str) -> None:
        self._controller = controller
        self._activity = activity
        self._pause = _FIRST_PAUSE

    def reset(self) -> None:
        self._pause = _FIRST_PAUSE

    def failed(self, error: SteadyStateError) -> float:
        """Log and count the error, and return how long to wait."""
        pause = self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        metrics.ERRORS.labels(self._controller, error.reason).inc()
        log.error("%s failed, and is tried again in %g s: %s", self._activity, pause, error)
        return pause


def keep_watching(follow: Callable[[], None], back_off: BackOff, stop: threading.Event) -> None:
    """Call `follow`, which lists and then watches, again whenever its watch breaks, expires or is ended early."""
    while not stop.is_set():
        started = time.monotonic()
        try:
            follow()
        except SteadyStateError as error:
            if not stop.is_set() and not (isinstance(error, ApiError) and error.code == 410):
                stop.wait(back_off.failed(error))
        stop.wait(started + 1 - time.monotonic())


def in_background(work: Callable[[], None], name: str) -> threading.Thread:
    """Start a daemon thread. A thread that is blocked in a watch cannot be woken, and must not delay the exit."""
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    return thread
