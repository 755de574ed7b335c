"""Strings and numbers, as Go's `strconv` reads them. Bytes that are no UTF-8 come back as lone surrogates."""

from __future__ import annotations

import math
import re

_ESCAPE = re.compile(
    r"""\\(?:(?P<sign>[\\"'])|[abfnrtv]|[0-3][0-7]{2}|x[0-9A-Fa-f]{2}"""
    r"|(?P<point>u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}))|(?P<bad>[\\\n\"'])"
)
_INTEGER = re.compile(r"([-+]?)(?:(0[xob](?:_?[0-9a-f])+)|0((?:_?[0-7])*)|([1-9](?:_?[0-9]){0,19}))", re.IGNORECASE)
_DIGITS = "[0-9](?:_?[0-9])*"
_DECIMAL = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?")
_HEX = "[0-9a-f](?:_?[0-9a-f])*"
_HEXADECIMAL = re.compile(rf"[-+]?0x(?:_?{_HEX}(?:\.(?:{_HEX})?)?|\.{_HEX})p[-+]?{_DIGITS}", re.IGNORECASE)
BAD_ESCAPE = "has a backslash or a line break that Go does not take inside quotes. Write a backslash twice"


def unquoted(token: str) -> str | None:
    """Return the value of a token with its quotes, or None if it is not valid."""
    mark, body = token[0], token[1:-1]
    if mark == "`":
        return None if mark in body else body.replace("\r", "")
    if "\\" not in body and "\n" not in body and mark not in body:
        return body
    parts = []
    position = 0
    for found in _ESCAPE.finditer(body):
        if found["bad"] in ("\\", "\n", mark) or found["sign"] not in (None, "\\", mark):
            return None
        try:
            character = found[0].encode().decode("unicode_escape").encode("utf-8" if found["point"] else "latin-1")
        except UnicodeError:
            return None
        parts += [body[position : found.start()].encode(errors="surrogatepass"), character]
        position = found.end()
    return b"".join([*parts, body[position:].encode(errors="surrogatepass")]).decode(errors="surrogateescape")


def has_stray_byte(text: str) -> bool:
    return bool(re.search("[\ud800-\udfff]", text))


def integer(text: str) -> int | None:
    """Read a whole number, which may have a prefix for its base. A leading zero makes it octal."""
    found = _INTEGER.fullmatch(text)
    if found is None:
        return None
    sign, prefixed, octal, decimal = found.groups()
    try:
        return int(sign + (prefixed or decimal or f"0o0{octal}"), 0)
    except ValueError:  # a digit that its base lacks
        return None


def is_int64(text: str) -> bool:
    number = integer(text)
    return number is not None and -(2**63) <= number < 2**63


def is_float(text: str) -> bool:
    """Whether it is a finite number in digits."""
    if _DECIMAL.fullmatch(text):
        return math.isfinite(float(text))
    try:
        return bool(_HEXADECIMAL.fullmatch(text)) and math.isfinite(float.fromhex(text.replace("_", "")))
    except OverflowError:
        return False
