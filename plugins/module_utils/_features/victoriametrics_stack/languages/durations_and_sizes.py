"""Durations and sizes. Each `_fault` function returns None, or the rest of a sentence that names the field."""

from __future__ import annotations

import math
import re
from functools import lru_cache

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000, "i": 0}
_GO_SECONDS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 0.001, "s": 1, "m": 60, "h": 3600}
_LONGEST = 2**63 / 1e9  # Go counts nanoseconds in 64 bits
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_BARE = re.compile(rf"[-+]?{_NUMBER}(?:[eE][-+]?[0-9]+)?")
_PART = re.compile(r"([0-9]+(?:\.[0-9]*)?)([mM][sS]|[smhdwyiSHDWYI])")
_PARTS = re.compile(f"-?(?:{_PART.pattern})+")
_ALERTMANAGER = re.compile("".join(f"(?:([0-9]{{1,18}}){unit})?" for unit in ("y", "w", "d", "h", "m", "s", "ms")))
_GO_PART = re.compile(f"({_NUMBER})({'|'.join(_GO_SECONDS)})")
_GO_PARTS = re.compile(f"[-+]?(?:0|(?:{_GO_PART.pattern})+)")
_SIZE = re.compile(rf"{_BARE.pattern}(?:[KMGT]i?B)?", re.IGNORECASE)


@lru_cache(maxsize=256)
def seconds(text: str) -> float | None:
    """Return the length of a VictoriaMetrics duration, or None if it is none."""
    if _BARE.fullmatch(text):
        total = float(text)
    elif _PARTS.fullmatch(text):
        total = sum(float(number) * _SECONDS[unit.lower()] for number, unit in _PART.findall(text))
        total = -total if text.startswith("-") else total
    else:
        return None
    return total if abs(total) < _LONGEST else None


def retention_seconds(text: str) -> float | None:
    """In a retention, a bare number counts months of 31 days, and so does one before a capital M."""
    if _BARE.fullmatch(months := text.removesuffix("M")):
        return float(months) * 31 * _SECONDS["d"]
    return seconds(text)


def duration_fault(text: str) -> str | None:
    return "must be a duration, such as 30s, 1.5m or 1h30m." if seconds(text) is None else None


def forward_duration_fault(text: str) -> str | None:
    return duration_fault(text) or ("must not be negative." if (seconds(text) or 0) < 0 else None)


def _alertmanager_seconds(text: str) -> float | None:
    if text == "0":
        return 0
    if not text or not (found := _ALERTMANAGER.fullmatch(text)):
        return None
    units = ("y", "w", "d", "h", "m", "s", "ms")
    total = sum(int(number or 0) * _SECONDS[unit] for number, unit in zip(found.groups(), units))
    return total if total < _LONGEST else None


def alertmanager_duration_fault(text: str) -> str | None:
    if _alertmanager_seconds(text) is None:
        return "must be a duration of whole numbers with the largest unit first, such as 30s or 1d12h."
    return None


def alertmanager_period_fault(text: str) -> str | None:
    return alertmanager_duration_fault(text) or (None if _alertmanager_seconds(text) else "must not be zero.")


def go_seconds(text: str) -> float | None:
    if not _GO_PARTS.fullmatch(text):
        return None
    total = sum(float(number) * _GO_SECONDS[unit] for number, unit in _GO_PART.findall(text))
    if total >= _LONGEST:
        return None
    return -total if text.startswith("-") else total


def go_duration_fault(text: str) -> str | None:
    return "must be a duration with no unit above h, such as 30s or 1.5h." if go_seconds(text) is None else None


def bytes_in(text: str) -> float | None:
    if not _SIZE.fullmatch(text):
        return None
    number = text.upper().rstrip("KMGTIB")
    unit = text.upper()[len(number) :]
    return float(number) * math.pow(1024 if "I" in unit else 1000, "KMGT".index(unit[0]) + 1 if unit else 0)


def size_fault(text: str) -> str | None:
    return None if _SIZE.fullmatch(text) else "must be a size, such as 1048576, 16MB or 16MiB."
