from __future__ import annotations

from .matchers import matchers_fault
from .metricsql import selector_verdict

__all__ = ["matchers_fault", "series_selector_fault"]


def series_selector_fault(text: str) -> str | None:
    verdict = selector_verdict(text, (1, 150))
    return verdict.fault if verdict else None
