"""Checks the syntax of Go's regular expressions. A pattern is never compiled or run.

Python's `re` is no judge of them: it takes look-around and back-references, and refuses `\\pL`, `\\Q.\\E` and `a(?i)b`.
"""

from __future__ import annotations

import re
from functools import lru_cache

MOST_REPEATS = 1000
MOST_NESTED_GROUPS = 200
_CHARACTER_ESCAPE = (
    r"\\(?:0[0-7]{0,2}|[1-7][0-7]{1,2}|x[0-9A-Fa-f]{2}|x\{[0-9A-Fa-f]{1,8}\}|[afnrtv]|[^0-9A-Za-z\x80-\U0010ffff])"
)
_CLASS_ESCAPE = r"\\(?:[dDsSwW]|[pP](?:[CLMNPSZ]|\{\^?[A-Za-z_]+\}))"
# The programs put a pattern in parentheses, so a \Q must have its \E.
_TOKEN = re.compile(
    r"(?P<repeat>(?:[*+?]|\{(?P<least>0|[1-9][0-9]*)(?:,(?P<most>0|[1-9][0-9]*)?)?\})\??)"
    r"|(?P<flags>\(\?[imsU]*(?:-[imsU]+)?\)|\\Q\\E)"
    r"|(?P<open>\((?!\?)|\(\?[imsU]*(?:-[imsU]+)?:|\(\?P?<[A-Za-z0-9_]+>)"
    r"|(?P<close>\))|(?P<bar>\|)|(?P<set>\[\^?)"
    rf"|(?P<atom>[^\\()\[|*+?{{]+|\{{|\\Q.*?\\E|\\[AbBz]|{_CLASS_ESCAPE}|{_CHARACTER_ESCAPE})",
    re.DOTALL,
)
_CHARACTER = rf"[^\\]|{_CHARACTER_ESCAPE}"
_SET_ITEM = re.compile(
    rf"\[:\^?(?P<name>[a-z]*):\]|{_CLASS_ESCAPE}|(?P<low>{_CHARACTER})(?:-(?!\])(?P<high>{_CHARACTER}|\\))?", re.DOTALL
)
_SET_NAMES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit".split()  # noqa: SIM905
_CONTROLS = {"a": 7, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}


class _Invalid(Exception):
    pass


@lru_cache(maxsize=4096)
def regex_fault(pattern: str) -> str | None:
    try:
        _check(pattern)
    except _Invalid as error:
        return f"is not a regular expression of Go (RE2): {error}."
    return None


def _check(pattern: str) -> None:
    groups = [1]  # for each open group, the most copies that counted repeats make of anything in it
    operand = 0  # the same for what a repeat would apply to, or 0 if there is nothing
    previous = None
    position = len(pattern) - len(pattern.lstrip("^"))  # vmagent removes these, and then refuses a repeat of one
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if token is None:
            raise _Invalid(f"it has no such escape or group as the one at character {position + 1}")
        kind = token.lastgroup
        position = _end_of_set(pattern, token.end()) if kind == "set" else token.end()
        if kind == "repeat":
            if not operand or previous == "repeat":
                raise _Invalid(f"there is nothing to repeat at character {token.start() + 1}")
            operand = _repeated(operand, token["least"], token["most"])
        elif kind == "close":
            if len(groups) == 1:
                raise _Invalid("a ) closes no group")
            operand = groups.pop()
        elif kind != "flags":
            operand = int(kind in ("atom", "set"))
        if kind == "open":
            groups.append(1)
        if len(groups) > MOST_NESTED_GROUPS:
            raise _Invalid(f"groups are nested deeper than the limit of {MOST_NESTED_GROUPS}")
        groups[-1] = max(groups[-1], operand)
        previous = kind
    if len(groups) > 1:
        raise _Invalid("a ( is not closed")


def _repeated(copies: int, least: str | None, most: str | None) -> int:
    if least is None:
        return copies
    low, high = (int(number[:9]) for number in (least, most or least))
    if low > high:
        raise _Invalid("a repeat's least count is above its greatest")
    if copies * high > MOST_REPEATS:
        raise _Invalid(f"it repeats something more than {MOST_REPEATS} times")
    return max(copies * high, 1)


def _end_of_set(pattern: str, start: int) -> int:
    position = start
    while position == start or not pattern.startswith("]", position):
        item = _SET_ITEM.match(pattern, position)
        if item is None or item["high"] == "\\":
            raise _Invalid(f"the [ at character {start} is not closed, or holds an unknown escape")
        if item["name"] is not None and item["name"] not in _SET_NAMES:
            raise _Invalid(f"there is no such class as the one at character {position + 1}")
        if item["high"] and _code_of(item["low"]) > _code_of(item["high"]):
            raise _Invalid(f"the range at character {position + 1} runs backwards")
        position = item.end()
    return position + 1


def _code_of(character: str) -> int:
    if len(character) == 1:
        return ord(character)
    if character[1] == "x":
        return int(character[2:].strip("{}"), 16)
    return int(character[1:], 8) if character[1].isdigit() else _CONTROLS.get(character[1], ord(character[1]))
