"""Instants and retentions, in whole nanoseconds: timestamps carry nine decimals, which datetime would cut."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

SECOND = 10**9
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_INSTANT = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[Tt](\d\d):(\d\d)(?::(\d\d)(?:\.(?P<fraction>\d{1,9}))?)?"
    r"(?:[Zz]|(?P<sign>[+-])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)",
    re.ASCII,
)
_NUMBER = r"(\d{1,100})"
_DURATION = re.compile(
    rf"P(?=.)(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}W)?(?:{_NUMBER}D)?"
    rf"(?:T(?=.)(?:{_NUMBER}[Hh])?(?:{_NUMBER}[Mm])?(?:{_NUMBER}(?:\.(?P<fraction>\d{{1,9}}))?[Ss])?)?",
    re.ASCII,
)
_DAY = 86400
_UNIT_SECONDS = (365 * _DAY, 30 * _DAY, 7 * _DAY, _DAY, 3600, 60, 1)


def parse_instant(text: str) -> int | None:
    """Return nanoseconds since 1970, or None if the text is no date and time with an offset."""
    if parts := _INSTANT.fullmatch(text):
        year, month, day, hour, minute, second = (int(number or 0) for number in parts.groups()[:6])
        offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
        with suppress(ValueError):
            zone = timezone(-offset if parts["sign"] == "-" else offset)
            moment = datetime(year, month, day, hour, minute, second, tzinfo=zone)
            return (moment - _EPOCH) // timedelta(seconds=1) * SECOND + _nanoseconds(parts["fraction"])
    return None


def format_instant(instant: int) -> str:
    """Format in UTC, with 0, 3, 6 or 9 decimals as needed."""
    seconds, rest = divmod(instant, SECOND)
    fraction = re.sub(r"\.?(000)+$", "", f".{rest:09d}")
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}{fraction}Z"


def can_format(instant: int) -> bool:
    """Whether the instant fits in a datetime. With an offset, the last hours of 9999 fall in the year 10000 in UTC."""
    return instant // SECOND <= (datetime.max.replace(tzinfo=timezone.utc) - _EPOCH) // timedelta(seconds=1)


@dataclass(frozen=True)
class Retention:
    nanoseconds: int
    is_absolute: bool

    @classmethod
    def parse(cls, text: str) -> Retention | None:
        if parts := _DURATION.fullmatch(text):
            seconds = sum(int(number or 0) * unit for number, unit in zip(parts.groups(), _UNIT_SECONDS))
            return cls(seconds * SECOND + _nanoseconds(parts["fraction"]), is_absolute=False)
        instant = parse_instant(text)
        return None if instant is None else cls(instant, is_absolute=True)

    def until(self, last_active: int) -> int:
        return self.nanoseconds if self.is_absolute else last_active + self.nanoseconds


def _nanoseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(9, "0"))
