"""Kubernetes resource quantities, such as `500m` and `1.5Gi`."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from functools import lru_cache

from .errors import InputError
from .redaction import shown

_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50, "Ei": 2**60}
_NANO = 10**9
# The bounds on digits keep 1e999999999 from taking all memory.
_QUANTITY = re.compile(
    r"(?P<sign>[+-]?)(?=\.?[0-9])(?P<whole>[0-9]{0,64})(?:\.(?P<decimals>[0-9]{0,64}))?"
    r"(?:(?P<binary>[KMGTPE]i)|[eE](?P<exponent>[+-]?[0-9]{1,3})|(?P<decimal>[numkMGTPE]?))"
)


@lru_cache(maxsize=4096)
def value_of(text: str) -> Fraction | None:
    """Return the exact value, rounded away from zero to 1e-9 as the server does, or None if it is no quantity."""
    parts = _QUANTITY.fullmatch(text)
    if not parts:
        return None
    decimals = parts["decimals"] or ""
    value = Fraction(int(parts["whole"] + decimals), 10 ** len(decimals))
    value *= _BINARY[parts["binary"]] if parts["binary"] else Fraction(10) ** _exponent(parts)
    value = Fraction(math.ceil(value * _NANO), _NANO)
    if parts["binary"]:
        value = min(value, Fraction(2**63 - 1))
    return -value if parts["sign"] == "-" else value


def canonical(text: str, field: str) -> str:
    """Return the quantity in the canonical form that the API server writes. Raise InputError if it is invalid."""
    parts = _QUANTITY.fullmatch(text)
    value = value_of(text)
    if parts is None or value is None:
        raise InputError(not_a_quantity(field, text))
    if _is_kept_as_written(parts):
        return text
    if value == 0:
        return "0"
    if parts["binary"] and value.denominator == 1 and abs(value) >= 1024:
        suffix = next((suffix for suffix, unit in reversed(_BINARY.items()) if value % unit == 0), "")
        return f"{value // _BINARY.get(suffix, 1)}{suffix}"
    digits = int(value * _NANO)
    exponent = -9
    while digits % 1000 == 0 and (parts["exponent"] or exponent < 18):
        digits = digits // 1000
        exponent = exponent + 3
    return f"{digits}e{exponent}" if parts["exponent"] and exponent else f"{digits}{_DECIMAL_SUFFIX[exponent]}"


def not_a_quantity(field: str, value: object) -> str:
    advice = "Write a number with an optional suffix, such as 500m, 2 or 512Mi."
    return f"{field}: {shown(value)} is not a quantity. {advice}"


def _exponent(parts: re.Match[str]) -> int:
    return int(parts["exponent"]) if parts["exponent"] else _DECIMAL[parts["decimal"] or ""]


def _is_kept_as_written(parts: re.Match[str]) -> bool:
    whole = parts["whole"].lstrip("0")
    decimals = parts["decimals"] or ""
    if parts["binary"] or not whole or (whole + decimals).endswith("000"):
        return False
    scale = _exponent(parts) - len(decimals)
    return scale % 3 == 0 and scale >= -9
