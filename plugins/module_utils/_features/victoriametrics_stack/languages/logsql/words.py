"""The tokens of LogsQL. Those with no space between them join into one word, such as an address or a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NoReturn, TypeVar

from ..go_literals import BAD_ESCAPE, unquoted
from ..regexes import unanchored_fault
from ..syntax import Cursor, Mistake, Release, quote, why_unknown
from .usage import CHANGES

T = TypeVar("T")

_STRING = r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|`[^`]*`"""
_TOKEN = re.compile(rf"""\s*(?:(\w+|{_STRING}|#[^\n]*|=~|![=~]|[^\s"'`])|.+)""", re.DOTALL)
_GLUE = ("+", "-", "/", ":", ".", "$")
_BREAKS = ("", ",", "(", ")", "[", "]", "|", "*")


class WordParser(Cursor):
    def __init__(self, text: str, release: Release) -> None:
        text = text.rstrip()
        self._spans = [each.span(1) for each in _TOKEN.finditer(text) if each[1] and each[1][0] != "#"]
        super().__init__(text, _TOKEN, comment="#")
        self.release = release
        self.is_strict = self.has("strict words")
        self._ends = ("", "|", ")", ";") if self.has("semicolon") else ("", "|", ")")

    def has(self, change: str) -> bool:
        return self.release >= CHANGES[change]

    def knows(self, table: Mapping[str, Release]) -> bool:
        return self.word in table and table[self.word] <= self.release

    def offset_of(self, index: int) -> int:
        return self._spans[index][0] if index < len(self._spans) else super().offset_of(index)

    @property
    def word(self) -> str:
        return self.words[self.index]

    @property
    def is_attached(self) -> bool:
        return 0 < self.index < len(self._spans) and self._spans[self.index - 1][1] == self._spans[self.index][0]

    @property
    def is_quoted(self) -> bool:
        return self.word.startswith(('"', "'", "`"))

    @property
    def is_at_end(self) -> bool:
        """Of a filter or a pipe."""
        return self.word in self._ends

    def take_attached(self, word: str) -> bool:
        return self.is_attached and self.take(word)

    def take_end_of_query(self) -> None:
        if ";" in self._ends:
            self.take(";")

    def take_known(self, what: str, table: Mapping[str, Release]) -> str:
        name = self.word
        if not self.knows(table):
            self.fail_for_unknown(what, table)
        self.index += 1
        return name

    def fail_for_unknown(self, what: str, table: Mapping[str, Release]) -> NoReturn:
        reason = why_unknown(what, self.word, table, self.release)
        raise Mistake(reason, self.offset_of(self.index), is_unknown_name=self.word.isidentifier())

    def text(self, stops: Sequence[str] = ()) -> str:
        """Read a string in quotes, or the tokens that join into one word."""
        start = self.index
        if self.is_quoted:
            text = unquoted(self.tokens[start].replace("\n", " ") if self.word[0] == "'" else self.tokens[start])
            if text is None:
                self.fail(f"the string {BAD_ESCAPE}")
            self.index += 1
            if self.is_strict or not self.is_attached or not self._joins(stops):
                return text
        elif not self._joins(stops):
            self.fail_for_want_of("a word or a string")
        elif self.is_strict and self.is_attached and self.word in "/.$" and _is_word(self.words[start - 1]):
            self.fail(f"a space must come before {quote(self.word)}")
        self.index += 1
        while self.is_attached and self._joins(stops):
            self.index += 1
        text = "".join(self.tokens[start : self.index])
        if self.is_strict and text in _GLUE:
            self.fail(f"{quote(text)} needs quotes", start)
        return text

    def _joins(self, stops: Sequence[str]) -> bool:
        if self.word in stops:
            return False
        if self.is_strict:
            return self.word in _GLUE or _is_word(self.word)
        return self.word not in _BREAKS

    def value(self, wanted: str, is_valid: Callable[[str], bool], stops: Sequence[str] = ()) -> str:
        start = self.index
        if self.is_at_end:
            self.fail_for_want_of(wanted)
        text = self.text(stops)
        if not is_valid(text):
            self.fail(f"{wanted} must come here, and not {quote(text)}", start)
        return text

    def regex(self, stops: Sequence[str] = ()) -> str:
        start = self.index
        pattern = self.text(stops)
        if fault := unanchored_fault(pattern, self.release):
            self.fail(f"the value {fault.rstrip('.')}", start)
        return pattern

    def field_or_prefix(self) -> str:
        if self.take("*"):
            return "*"
        name = self.text()
        return f"{name}*" if self.take_attached("*") else name

    def field(self) -> str:
        start = self.index
        name = self.field_or_prefix()
        if name.endswith("*") and self.has("wildcards"):
            self.fail("a field's name must come here, with no *", start)
        return name

    def in_parentheses(self, read: Callable[[], T]) -> list[T]:
        """A comma may follow the last item."""
        self.expect("(")
        items = []
        while not self.take(")"):
            items.append(read())
            if self.word != ")":
                self.expect(",", "a comma or ')'")
        return items

    def with_commas(self, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self.take(","):
            items.append(read())
        return items

    def succeeds(self, read: Callable[[], object]) -> bool:
        """Go back if it fails. What it reads must not be nested, or the work would double at each level."""
        start = self.index
        try:
            read()
        except Mistake:
            self.index = start
            return False
        return True


def _is_word(token: str) -> bool:
    return bool(token) and all(each.isalpha() or each.isdecimal() or each == "_" for each in token)
