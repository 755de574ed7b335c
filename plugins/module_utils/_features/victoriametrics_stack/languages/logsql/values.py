"""What LogsQL takes for a number, a duration, a time or an address."""

from __future__ import annotations

import ipaddress
import re
from datetime import datetime

from ..durations_and_sizes import seconds
from ..go_literals import integer, is_float, is_int64

_COUNT = "(?:0|[1-9_][0-9_]{0,25})"
_FRACTION = rf"{_COUNT}(?:\.[0-9_]{{1,25}})?"
_DURATION = re.compile(f"-?(?:{_FRACTION}(?:\u00b5s|ms|ns|[ywdhms]))+")
_BYTES = re.compile(f"-?(?=[0-9_])(?:{_FRACTION}(?:[KMGT]i?B?|B))*{_COUNT}?")
_TIME = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)(?:T(\d\d?)(?::(\d\d)(?::(\d\d)(?:\.\d+(?=\D))?)?)?)?)?)?(?:Z|[-+]\d\d:\d\d)?",
    re.ASCII,
)
_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_UNITS = ("nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "year")


def is_count(text: str) -> bool:
    return bool(re.fullmatch(_COUNT, text))


def is_positive_count(text: str) -> bool:
    return is_count(text) and not is_zero(text)


def is_zero(text: str) -> bool:
    return not re.search("[1-9]", text)


def is_duration(text: str) -> bool:
    return bool(_DURATION.fullmatch(text))


def is_quantity(text: str) -> bool:
    return bool(re.fullmatch(f"-?{_FRACTION}", text) or _BYTES.fullmatch(text)) or is_duration(text)


def is_amount(text: str) -> bool:
    """A length or a limit."""
    if text.startswith("-"):
        return False
    return (
        text.lower() in ("inf", "+inf")
        or integer(text) is not None
        or bool(_BYTES.fullmatch(text))
        or is_duration(text)
    )


def is_number(text: str) -> bool:
    if is_quantity(text) or is_float(text) or is_int64(text) or text.lower().lstrip("+-") in ("inf", "nan"):
        return True
    return is_ipv4(text) or (len(text) >= len("2000-01-01T00:00:00") and _is_date(text))


def is_at_least_one(text: str) -> bool:
    return is_number(text) and not text.startswith(("-", "0.", ".")) and not is_zero(text)


def is_not_negative(text: str) -> bool:
    return is_number(text) and not text.startswith("-")


def is_share(text: str) -> bool:
    return bool(re.fullmatch(r"0(?:\.[0-9]+)?|1(?:\.0+)?", text))


def starts_as_number(text: str) -> bool:
    return bool(re.match(r"[-+]?(?:\.?[0-9]|inf$)", text, re.IGNORECASE))


def starts_as_time(text: str) -> bool:
    return bool(re.match("now$|[0-9]{4}(?:$|[-+z])", text, re.IGNORECASE))


def is_time(text: str) -> bool:
    """A date, a Unix time, or a duration before now."""
    return text == "now" or _is_date(text) or seconds(text.removeprefix("now")) is not None or text.isdigit()


def _is_date(text: str) -> bool:
    found = _TIME.fullmatch(text)
    if found is None:
        return False
    year, month, day, hour, minute, second = (int(each or 1) for each in found.groups())
    try:
        datetime(year, month, day, hour, minute, second)
    except ValueError:
        return False
    return True


def is_time_of_day(text: str) -> bool:
    return bool(re.fullmatch("(?:[01][0-9]|2[0-4]):?(?:[0-5][0-9]|60)", text))


def is_weekday(text: str) -> bool:
    return any(text.lower() in (day, day[:3]) for day in _DAYS)


def is_bucket(text: str) -> bool:
    is_mask = bool(re.fullmatch("/(?:[12]?[0-9]|3[0-2])", text))
    return text in _UNITS or is_mask or (is_quantity(text) and not is_zero(text) and not text.startswith("-"))


def is_truth(text: str) -> bool:
    return text in ("0", "1", "t", "T", "f", "F", "true", "True", "TRUE", "false", "False", "FALSE")


def is_stream_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9A-Fa-f]{48}", text))


def is_ipv4(text: str) -> bool:
    parts = text.split(".")
    return len(parts) == 4 and all(_is_at_most(255, part) for part in parts)


def _is_at_most(most: int, text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,3}", text)) and int(text) <= most


def is_network(text: str, version: int) -> bool:
    address, slash, bits = text.partition("/")
    if version == 4:
        return is_ipv4(address) and (not slash or (is_count(bits) and _is_at_most(32, bits)))
    try:
        ipaddress.ip_network(text, strict=False)
    except ValueError:
        return False
    return True


def fields_in_pattern(pattern: str) -> list[str] | None:
    """Return the `<field>`s of a pattern, of which the nameless ones are empty. None means that one is not closed."""
    if pattern.rfind("<") > pattern.rfind(">"):
        return None
    names = [inside.split(":", 1)[-1].strip() for inside in re.findall("<([^>]*)>", pattern)]
    return ["" if name in ("_", "*") else name for name in names]
