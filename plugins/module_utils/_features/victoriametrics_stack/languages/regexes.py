"""Checks the syntax of Go's regular expressions. A pattern is never compiled or run.

Python's `re` is no judge of them: it takes look-around and back-references, and refuses `\\pL`, `\\Q.\\E` and `a(?i)b`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from .go_literals import has_stray_byte
from .syntax import Release, cached_if_short
from .unicode_classes import is_unicode_class

MOST_REPEATS = 1000
MOST_NESTED_GROUPS = 200
MOST_SIZE = 1_000_000  # in characters, with each counted repeat written out
_SIZE_OF_UNICODE_CLASS = 50
_CODE = r"0[0-7]{0,2}|[1-7][0-7]{1,2}|x[0-9A-Fa-f]{2}|x\{0{0,16}(?:10|[0-9A-Fa-f])?[0-9A-Fa-f]{1,4}\}"
_CHARACTER_ESCAPE = rf"\\(?:{_CODE}|[afnrtv]|[^0-9A-Za-z\x80-\U0010ffff])"
_CLASS_ESCAPE = r"\\(?:[dDsSwW]|[pP](?:[A-Za-z]|\{[-^A-Za-z_ ]{1,60}\}))"
_TOKEN = re.compile(
    r"(?P<repeat>(?:[*+?]|\{(?P<least>0|[1-9][0-9]*)(?:,(?P<most>0|[1-9][0-9]*)?)?\})\??)"
    r"|(?P<flags>\(\?[imsU]*(?:-[imsU]+)?\)|\\Q(?:\\E|\Z))"
    r"|(?P<open>\((?!\?)|\(\?[imsU]*(?:-[imsU]+)?:|\(\?P?<[A-Za-z0-9_]+>)"
    r"|(?P<close>\))|(?P<bar>\|)|(?P<set>\[\^?)"
    rf"|(?P<atom>[^\\()\[|*+?{{]+|\{{|\\Q.*?(?:\\E|\Z)|\\[AbBz]|{_CLASS_ESCAPE}|{_CHARACTER_ESCAPE})",
    re.DOTALL,
)
_CHARACTER = rf"[^\\]|{_CHARACTER_ESCAPE}"
_SET_ITEM = re.compile(
    rf"\[:\^?(?P<name>[a-z]{{0,6}}):\]|(?P<escape>{_CLASS_ESCAPE})|(?P<low>{_CHARACTER})(?:-(?!\])(?P<high>{_CHARACTER}|\\))?",
    re.DOTALL,
)
_SET_NAMES = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit".split()  # noqa: SIM905
_CONTROLS = {"a": 7, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}


class _Invalid(Exception):
    pass


@cached_if_short
def unanchored_fault(pattern: str, release: Release) -> str | None:
    return _fault(pattern, release, 0)


@cached_if_short
def anchored_fault(pattern: str, release: Release) -> str | None:
    """For a pattern that the program puts between anchors before it compiles it. There, `a)|(b` is valid."""
    return _fault(f"^(?:{pattern})$", release, len("^(?:"))


def regex_fault(pattern: str, release: Release) -> str | None:
    """For a relabel rule's pattern. The program drops its anchors, and compiles it both ways."""
    bare = pattern.lstrip("^")
    return unanchored_fault(bare, release) or anchored_fault(bare, release)


def _fault(pattern: str, release: Release, skipped: int) -> str | None:
    if has_stray_byte(pattern):
        return "is not UTF-8 text."
    try:
        _Checker(pattern, release, skipped).whole()
    except _Invalid as error:
        return f"is not a regular expression of Go (RE2): {error}."
    return None


@dataclass
class _Piece:
    copies: int = 1  # the most that counted repeats make of anything in it
    size: int = 0


class _Checker:
    def __init__(self, pattern: str, release: Release, skipped: int) -> None:
        self._pattern = pattern
        self._release = release
        self._skipped = skipped
        self._position = 0
        self._last_name_end = pattern.rfind(":]")  # Go takes all from a [: to the next :] for the name of a class.
        self._groups = [_Piece()]  # that are open

    def whole(self) -> None:
        operand: _Piece | None = None  # what a repeat would apply to
        previous = None
        while self._position < len(self._pattern):
            token = _TOKEN.match(self._pattern, self._position)
            if token is None:
                raise _Invalid(f"it has no such escape or group as the one at {self._place()}")
            if token.lastgroup == "repeat" and (operand is None or previous == "repeat"):
                raise _Invalid(f"there is nothing to repeat at {self._place()}")
            operand = self._read(token, operand)
            previous = token.lastgroup
        if len(self._groups) > 1:
            raise _Invalid("a ( is not closed")
        if self._groups[0].size > MOST_SIZE:
            raise _Invalid(f"with its repeats written out, it passes the limit of {MOST_SIZE:,} characters")

    def _place(self) -> str:
        return f"character {max(self._position - self._skipped, 0) + 1}"

    def _read(self, token: re.Match[str], operand: _Piece | None) -> _Piece | None:
        """Return what a repeat after the token would apply to."""
        kind = token.lastgroup
        size = len(token[0]) + self._size_of_class(token[0])
        self._position = token.end()
        if kind == "flags":
            return operand
        if kind == "repeat" and operand is not None:
            self._groups[-1].size -= operand.size
            return self._added(_repeated(operand, token["least"], token["most"]))
        if kind == "set":
            return self._added(_Piece(size=self._size_of_set()))
        if kind == "atom":
            self._groups[-1].size += size - 1
            return self._added(_Piece(size=1))  # Only its last character is repeated.
        if kind == "close":
            if len(self._groups) == 1:
                raise _Invalid("a ) closes no group")
            return self._added(self._groups.pop())
        if kind == "open":
            self._groups.append(_Piece(size=2))
            if len(self._groups) > MOST_NESTED_GROUPS:
                raise _Invalid(f"groups are nested deeper than the limit of {MOST_NESTED_GROUPS}")
        return None

    def _added(self, piece: _Piece) -> _Piece:
        group = self._groups[-1]
        group.copies = max(group.copies, piece.copies)
        group.size += piece.size
        return piece

    def _size_of_class(self, escape: str) -> int:
        if not escape.startswith(("\\p", "\\P")):
            return 0
        if not is_unicode_class(escape[2:].strip("{}").removeprefix("^"), self._release):
            raise _Invalid(f"there is no such class as the one at {self._place()}")
        return _SIZE_OF_UNICODE_CLASS

    def _size_of_set(self) -> int:
        start = self._position
        while self._position == start or not self._pattern.startswith("]", self._position):
            item = _SET_ITEM.match(self._pattern, self._position)
            if item is None or item["high"] == "\\":
                raise _Invalid(f"a [ is not closed, or holds an unknown escape, at {self._place()}")
            is_named = self._pattern.startswith("[:", self._position) and self._position + 2 <= self._last_name_end
            if is_named and item["name"] not in _SET_NAMES:
                raise _Invalid(f"there is no such class as the one at {self._place()}")
            if item["high"] and _code_of(item["low"]) > _code_of(item["high"]):
                raise _Invalid(f"the range at {self._place()} runs backwards")
            self._groups[-1].size += self._size_of_class(item["escape"] or "")
            self._position = item.end()
        self._position += 1
        return 1


def _repeated(piece: _Piece, least: str | None, most: str | None) -> _Piece:
    if least is None:
        return piece
    low, high = (int(number[:9]) for number in (least, most or least))
    if low > high:
        raise _Invalid("a repeat's least count is above its greatest")
    if piece.copies * high > MOST_REPEATS:
        raise _Invalid(f"it repeats something more than {MOST_REPEATS} times")
    return _Piece(max(piece.copies * high, 1), piece.size * max(high, 1))


def _code_of(character: str) -> int:
    if len(character) == 1:
        return ord(character)
    if character[1] == "x":
        return int(character[2:].strip("{}"), 16)
    return int(character[1:], 8) if character[1].isdigit() else _CONTROLS.get(character[1], ord(character[1]))
