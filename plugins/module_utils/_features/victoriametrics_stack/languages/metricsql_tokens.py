"""The words of MetricsQL: names, strings, numbers and durations."""

from __future__ import annotations

import re

from .go_literals import is_float, is_int64, unquoted

_ESCAPE = r"\\(?:[xX][0-9A-Fa-f]{2}|[uU][0-9A-Fa-f]{4}|[^xXuU\x00-\x1f\x7f])"
_NAME = rf"(?:[^\W\d]|:|{_ESCAPE})[\w:.]*(?:{_ESCAPE}[\w:.]*)*"
_STRING = "|".join(rf"{mark}[^{mark}\\]*(?:\\.[^{mark}\\]*)*{mark}" for mark in "\"'`")
# A capital M is a million, and so are Mi and MB in any case.
_PART = r"[0-9]+(?:\.[0-9]*)?(?:[mM][sS]|m(?![iIbB])|[shdwyiSHDWYI])"
_DURATION = rf"{_PART}(?:-?{_PART})*|\$__(?:rate_)?interval"
_MULTIPLIER = "[kmgtKMGT][iI]?[bB]?"
_NUMBER = rf"0[xX][0-9A-Fa-f]*|(?=\.?[0-9])(?:0[oObB])?[0-9_]*(?:\.[0-9_]*)?(?:{_MULTIPLIER}|[eE][-+]?[0-9]*)?"
_SIGN = r"[{}\[\](),@+\-*/%^]|[=!][=~]|[<>]=?|="
_SPACES = " \t\n\v\f\r"
TOKEN = re.compile(rf"[{_SPACES}]*(?:({_SIGN}|{_NAME}|{_STRING}|{_DURATION}|{_NUMBER}|#[^\n]*)|.+)", re.DOTALL)

QUOTES = frozenset("\"'`")
NUMBER_STARTS = frozenset("0123456789.$")
NOT_NAME_STARTS = QUOTES | NUMBER_STARTS | {"", *"{}[](),@+-*/%^=!<>"}

_WHOLE_DURATION = re.compile(_DURATION)
_HAS_BASE = re.compile("0[0-9xXoObB]")
_ENDS_IN_MULTIPLIER = re.compile(f"{_MULTIPLIER}$")
_ESCAPES = re.compile(_ESCAPE)
_NAME_START = re.compile(rf"[^\W\d]|:|{_ESCAPE}")


def is_duration(token: str) -> bool:
    return bool(_WHOLE_DURATION.fullmatch(token))


def is_number(token: str) -> bool:
    return is_int64(token) if _HAS_BASE.match(token) else is_float(_ENDS_IN_MULTIPLIER.sub("", token))


def is_window(token: str) -> bool:
    """Between square brackets, a plain number counts seconds."""
    return is_duration(token) or (is_float(token) and is_number(token))


def starts_as_name(text: str) -> bool:
    return bool(_NAME_START.match(text))


def has_foreign_character(name: str) -> bool:
    """Go's names have letters of any script, but only ASCII's digits. An escaped character must be printable."""
    unescaped = _ESCAPES.sub("", name)
    return not name.isprintable() or not all(each.isalpha() or each.isascii() for each in unescaped)


def name_in(token: str) -> str:
    if "\\" not in token:
        return token
    return _ESCAPES.sub(lambda found: chr(int(found[0][2:], 16)) if len(found[0]) > 2 else found[0][1], token)


def string_in(token: str) -> str | None:
    if token[0] == "'":
        body = token[1:-1].replace("\\'", "'").replace('"', '\\"')
        return unquoted(f'"{body}"')
    return unquoted(token)
