"""Works on many things at once, since most of the time goes to waiting for the server."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
DEFAULT_CONCURRENCY = 8


def in_parallel(work: Callable[[T], R], items: Iterable[T], concurrency: int = DEFAULT_CONCURRENCY) -> list[R]:
    """Return the results in the items' order. After an error, the items that have not begun are dropped."""
    items = list(items)
    if len(items) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(concurrency)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
