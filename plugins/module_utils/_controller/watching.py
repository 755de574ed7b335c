"""Tells a controller that waits when to look again. It then decides from new lists, and never from an event."""

from __future__ import annotations

import threading
from contextlib import suppress

from .._base.errors import SteadyStateError
from .._cluster.watch import ListWatch
from .index import Index

_WATCH_SECONDS = 30
_MOST_WATCHES = 32


class Watcher:
    """Once a watch is refused or breaks, or too many are needed, it holds nobody back, so that its caller polls."""

    def __init__(self) -> None:
        self._watched: set[ListWatch] = set()
        self._has_changed = threading.Event()
        self._is_watching = True

    def wait_for_change(self, index: Index, seconds: float) -> None:
        """Return as soon as anything that the index has listed may be out of date, and at the latest in `seconds`."""
        new = {source: version for source, version in index.watches().items() if source not in self._watched}
        if len(self._watched) + len(new) > _MOST_WATCHES:
            self.close()
        if not self._is_watching:
            return
        self._watched.update(new)
        for source, version in new.items():
            threading.Thread(target=self._follow, args=(source, version), daemon=True).start()
        self._has_changed.wait(seconds)
        self._has_changed.clear()

    def close(self) -> None:
        """A thread that is inside a watch ends with its next event, and sends no further request."""
        self._is_watching = False
        self._has_changed.set()

    def _follow(self, source: ListWatch, version: str) -> None:
        with suppress(SteadyStateError):
            for event in source.follow(version, _WATCH_SECONDS, lambda: self._is_watching):
                if event.object:
                    self._has_changed.set()
        self.close()
