"""What /health goes by: whether each part of the daemon still gets its work done."""

from __future__ import annotations

import math
import time


class Duty:
    """It is down once it has failed, or hung, for `patience` seconds on end. While it is idle, it is not."""

    def __init__(self, title: str, patience: float) -> None:
        self._title = title
        self._patience = patience or math.inf
        self._down_at = math.inf
        self._has_failed = False

    @property
    def trouble(self) -> str | None:
        if time.monotonic() < self._down_at:
            return None
        return f"{self._title} {'keeps failing' if self._has_failed else 'hangs'}."

    def is_at_work(self) -> None:
        """Say that an attempt begins, or has got further. After a failure, only a success gives it more time."""
        if not self._has_failed:
            self._down_at = time.monotonic() + self._patience

    def failed(self, at_once: bool = False) -> None:
        self._has_failed = True
        self._down_at = min(self._down_at, time.monotonic() + (0 if at_once else self._patience))

    def is_well(self) -> None:
        self._down_at, self._has_failed = math.inf, False
