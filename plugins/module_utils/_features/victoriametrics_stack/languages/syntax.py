"""What the parsers share: their limits, a cursor over tokens, and a verdict that says where a mistake is."""

from __future__ import annotations

import difflib
import re
import string
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, wraps
from typing import Any, NamedTuple, NoReturn, Tuple, TypeVar, cast

Release = Tuple[int, int]
F = TypeVar("F", bound=Callable[..., Any])

MOST_CHARACTERS = 2**20
MOST_NESTING = 50
ALWAYS = (0, 0)  # in a table of the first release that has a name
_LONGEST_QUOTE = 40
_LONGEST_CACHED = 1024


class Verdict(NamedTuple):
    fault: str  # the rest of a sentence that names the field
    is_unknown_name: bool = False  # Nothing else is wrong, so a program that is newer than our tables may take it.


class Mistake(Exception):
    def __init__(self, reason: str, offset: int, is_unknown_name: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.offset = offset
        self.is_unknown_name = is_unknown_name


def verdict_on(text: str, language: str, check: Callable[[], object]) -> Verdict | None:
    """Run a check of the text, which raises Mistake."""
    if len(text) > MOST_CHARACTERS:
        return Verdict(f"is longer than the limit of {MOST_CHARACTERS:,} characters.")
    try:
        check()
    except Mistake as mistake:
        return Verdict(
            f"is not {language} at {_place(text, mistake.offset)}: {mistake.reason}.", mistake.is_unknown_name
        )
    return None


def _place(text: str, offset: int) -> str:
    column = offset - text.rfind("\n", 0, offset)
    if "\n" not in text.rstrip():
        return f"character {offset + 1}"
    line = text.count("\n", 0, offset) + 1
    return f"line {line}, character {column}"


def quote(token: str) -> str:
    if not token:
        return "the end"
    return repr(token if len(token) <= _LONGEST_QUOTE else f"{token[:_LONGEST_QUOTE]}...")


def with_nearest(reason: str, name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name[:_LONGEST_QUOTE], list(known), n=1)
    return f"{reason}. The nearest known name is {nearest[0]}" if nearest else reason


def names_in(text: str, since: Mapping[Release, str]) -> dict[str, Release]:
    """Return a table of the first release that has each name. Those in the text are in every release."""
    return {name: release for release, names in {ALWAYS: text, **since}.items() for name in names.split()}


def why_unknown(what: str, name: str, table: Mapping[str, Release], release: Release) -> str:
    if name in table:
        return too_new(f"the {what} {name}", table[name], release)
    known = (each for each, since in table.items() if since <= release)
    return with_nearest(f"there is no {what} {quote(name)}", name, known)


def too_new(what: str, since: Release, release: Release) -> str:
    return f"{what} needs version {since[0]}.{since[1]} of the program, which is {release[0]}.{release[1]}"


def cached_if_short(function: F) -> F:
    """Rules repeat their patterns and actions. Long ones are not kept, since the daemon runs for months."""
    cached = lru_cache(maxsize=4096)(function)

    @wraps(function)
    def call(text: str, *more: Any) -> Any:
        return (cached if len(text) <= _LONGEST_CACHED else function)(text, *more)

    return cast(F, call)


class Cursor:
    """A position in the tokens of a text. The last token is empty.

    The pattern's one group is a token. Where there is none, it must match all the rest with that group empty,
    so that no part of the text is scanned twice.
    """

    def __init__(self, text: str, pattern: re.Pattern[str], comment: str = "") -> None:
        self._text = text
        self._pattern = pattern
        self._comment = comment
        tokens: list[str] = pattern.findall(text)
        if comment and comment in text:
            tokens = [token for token in tokens if not token.startswith(comment)]
        self.index = 0
        self._depth = 0
        if tokens and not tokens[-1] and (offset := self.offset_of(len(tokens) - 1)) < len(text):
            is_quote = text[offset] in "\"'`"
            raise Mistake("a quote is not closed" if is_quote else f"{quote(text[offset])} cannot stand here", offset)
        self.tokens = [*tokens, "", "", ""]  # The parsers look two tokens ahead.
        self.words = [token.lower() for token in self.tokens]  # Keywords ignore case.

    def offset_of(self, index: int) -> int:
        matches = self._pattern.finditer(self._text)
        for number, found in enumerate(each for each in matches if not self._is_comment(each[1])):
            if number == index:
                return found.start(1) if found[1] else found.end() - len(found[0].lstrip(string.whitespace))
        return len(self._text)

    def _is_comment(self, token: str | None) -> bool:
        return bool(self._comment and token and token.startswith(self._comment))

    def take(self, word: str) -> bool:
        if self.words[self.index] != word:
            return False
        self.index += 1
        return True

    def expect(self, word: str, wanted: str = "") -> None:
        if self.words[self.index] != word:
            self.fail_for_want_of(wanted or quote(word))
        self.index += 1

    def fail(self, reason: str, index: int | None = None) -> NoReturn:
        raise Mistake(reason, self.offset_of(self.index if index is None else index))

    def fail_for_want_of(self, wanted: str) -> NoReturn:
        reason = f"{wanted} must come here, and not {quote(self.tokens[self.index])}"
        self.fail(with_nearest(reason, self.words[self.index], self.keywords()))

    def keywords(self) -> Iterable[str]:
        """Return what an unexpected word may have been meant to be."""
        return ()

    def descend(self) -> None:
        self._depth += 1
        if self._depth > MOST_NESTING:
            self.fail(f"it is nested deeper than the limit of {MOST_NESTING} levels")

    def ascend(self) -> None:
        self._depth -= 1
