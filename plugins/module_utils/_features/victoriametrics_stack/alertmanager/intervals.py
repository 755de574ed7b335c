"""Time intervals."""

from __future__ import annotations

import re
import zoneinfo
from collections.abc import Sequence
from functools import lru_cache

from ...._base.data import Manifest
from ...._base.field_tables import FILLED, Converter, checked, each, object_of, rows
from ..core.scope import Scope

_WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_SHORTEST_MONTH = 28


def _ranges(what: str, names: Sequence[str], numbers: Sequence[int] = ()) -> Converter:
    def number_of(word: str) -> int | None:
        if word.lower() in names:
            return names.index(word.lower()) + 1
        return int(word) if re.fullmatch("[-+]?[0-9]{1,18}", word) and int(word) in numbers else None

    def fault_of(text: str) -> str | None:
        first, colon, last = text.partition(":")
        start = number_of(first)
        end = number_of(last) if colon else start
        if start is None or end is None:
            return f"must be {what}, or two of them joined by a colon."
        # A negative day counts from the end of the month.
        if (start < 0 < end) or start + _SHORTEST_MONTH * (start < 0) > end + _SHORTEST_MONTH * (end < 0):
            return "must not start after it ends."
        return None

    return each(checked(fault_of, even_if_empty=True))


def _time_fault(text: str) -> str | None:
    return None if re.fullmatch("([01][0-9]|2[0-3]):[0-5][0-9]|24:00", text) else "must be a time from 00:00 to 24:00."


def _starts_before_it_ends(source: Manifest, times: Manifest, scope: Scope) -> None:
    if times["start_time"] >= times["end_time"]:
        scope.refuse("must start before it ends. Write a span across midnight as two.")


@lru_cache(maxsize=64)
def _is_zone(name: str) -> bool:
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError, ImportError):
        return False
    return True


def location_fault(name: str) -> str | None:
    # A host with no time zone database cannot tell.
    if name == "Local" or _is_zone(name) or not _is_zone("UTC"):
        return None
    return "must be the name of a time zone, such as Europe/Oslo."


_TIMES = object_of(
    rows("start_time end_time", checked(_time_fault, even_if_empty=True)),
    "start_time end_time",
    finish=[_starts_before_it_ends],
)
SPAN = object_of(
    {
        **rows("times", each(_TIMES)),
        **rows("weekdays", _ranges("the name of a weekday, from sunday to saturday", _WEEKDAYS)),
        **rows("months", _ranges("the name or the number of a month", _MONTHS, range(1, 13))),
        **rows("days_of_month", _ranges("a day from 1 to 31 or -31 to -1", (), [*range(-31, 0), *range(1, 32)])),
        **rows("years", _ranges("a year", (), range(10**18))),
        **rows("location", checked(location_fault)),
    }
)
TIME_INTERVAL = object_of({**rows("name", FILLED), **rows("time_intervals*", each(SPAN))}, "name time_intervals")
