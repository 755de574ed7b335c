"""The one retry after a conflict. Every write is conditional, so whoever loses a race reads again and starts over."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import TypeVar

from .._base.errors import SteadyStateError
from .errors import ApiError

T = TypeVar("T")
DEFAULT_ATTEMPTS = 8
_MOST_ATTEMPTS = 1000
_LONGEST_PAUSE = 0.5


def is_conflict(error: SteadyStateError) -> bool:
    return isinstance(error, ApiError) and error.is_stale


def is_conflict_or_gone(error: SteadyStateError) -> bool:
    """Whether the object was changed or deleted since it was read."""
    return is_conflict(error) or (isinstance(error, ApiError) and error.code == 404)


def retry_on_conflict(
    attempt: Callable[[bool], T],
    attempts: int = DEFAULT_ATTEMPTS,
    should_retry: Callable[[SteadyStateError], bool] = is_conflict,
    has_progressed: Callable[[], bool] = lambda: False,
) -> T:
    """Call `attempt` until it returns, and raise its last error once `attempts` have failed in a row.

    `attempt` is told whether it is a retry, and must then read again. Where many writers queue for one object, a lost
    round that someone else has won is no reason to give up: `has_progressed` says so, and starts the count again.
    """
    failures = 0
    failures_in_a_row = 0
    while True:
        try:
            return attempt(failures > 0)
        except SteadyStateError as error:
            if not should_retry(error):
                raise
            failures += 1
            failures_in_a_row = 0 if has_progressed() else failures_in_a_row + 1
            if failures_in_a_row >= attempts or failures >= _MOST_ATTEMPTS:
                raise
        time.sleep(random.uniform(0, min(0.02 * 2**failures, _LONGEST_PAUSE)))
