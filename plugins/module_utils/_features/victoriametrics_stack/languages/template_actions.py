"""Parses one action of a Go template, which is the text between `{{` and `}}`, apart from all around it.

pipeline = [VARIABLE := | VARIABLE =] command {| command}
command  = operand {SPACE operand}
operand  = (LITERAL | FUNCTION | VARIABLE | FIELD | (pipeline)) {FIELD}
"""

from __future__ import annotations

import re
from typing import NamedTuple

from .go_literals import BAD_ESCAPE, integer, is_float, unquoted
from .syntax import Cursor, cached_if_short, quote

QUOTED = r""""(?:[^"\\\n]|\\[^\n])*"|'(?:[^'\\\n]|\\[^\n])*'|`[^`]*`"""
SPACES = " \t\r\n"
KEYWORDS = ("block", "break", "continue", "define", "else", "end", "if", "range", "template", "with")

_TOKEN = re.compile(rf"([{SPACES}]+|:=|[=|(),]|{QUOTED}|(?:[-+0-9]|\.[0-9])[\w.+-]*|[$.]\w*|\w+)|.+", re.DOTALL)
_COMPLEX = re.compile(r"(.+?)([-+][^-+]+(?:[eEpP][-+][0-9]+)?)i")
_LONGEST_NUMBER = 400
_AFTER_A_NAME = frozenset(f"{SPACES}.,|:()") | {""}


class Mention(NamedTuple):
    name: str  # of a function, or of a variable with its dollar sign
    token_index: int
    is_declaration: bool = False


class Action(NamedTuple):
    keyword: str  # empty for a plain pipeline. After `else`, it may have a second word.
    template_name: str
    mentions: tuple[Mention, ...]


@cached_if_short
def action_in(body: str) -> Action:
    """Raise Mistake if it is none."""
    return _Parser(body).whole()


def offset_in(body: str, mention: Mention) -> int:
    return Cursor(body, _TOKEN).offset_of(mention.token_index)


def _is_number(token: str) -> bool:
    if (whole := integer(token)) is not None and -(2**63) <= whole < (2**63 if token[0] == "+" else 2**64):
        return True
    if len(token) < _LONGEST_NUMBER and (parts := _COMPLEX.fullmatch(token)) and all(map(is_float, parts.groups())):
        return True
    return is_float(token[:-1]) if token.endswith("i") else is_float(token) and bool(re.search("[.eEpP]", token))


class _Parser(Cursor):
    def __init__(self, body: str) -> None:
        super().__init__(body, _TOKEN)
        self.words = self.tokens  # Here case matters.
        self._mentions: list[Mention] = []

    def whole(self) -> Action:
        keyword = self._keyword(KEYWORDS)
        if keyword == "else" and (second := self._keyword(("if", "with"))):
            keyword = f"else {second}"
        name = self._template_name() if keyword in ("block", "define", "template") else ""
        is_bare = keyword in ("break", "continue", "define", "else", "end")
        if not is_bare and (keyword != "template" or self._next()):
            self._pipeline("", is_range=keyword == "range")
        if self._next():
            self.fail_for_want_of("'}}'")
        return Action(keyword, name, tuple(self._mentions))

    def _next(self) -> str:
        """Skip white space, and return the token after it."""
        if self.tokens[self.index].isspace():
            self.index += 1
        return self.tokens[self.index]

    def _keyword(self, keywords: tuple[str, ...]) -> str:
        return self._name() if self._next() in keywords else ""

    def _name(self) -> str:
        name = self.tokens[self.index]
        if not name.isascii() and not all(each.isalpha() or each.isdecimal() or each.isascii() for each in name):
            self.fail(f"{quote(name)} has a character that a name cannot have")
        self.index += 1
        after = self.tokens[self.index][:1]
        if after not in _AFTER_A_NAME:
            hint = '. Write such a label as (index $labels "app-name")' if after == "-" else ""
            self.fail(f"{quote(after)} cannot follow a name{hint}")
        return name

    def _template_name(self) -> str:
        if not self._next().startswith(('"', "`")):
            self.fail_for_want_of("a template's name in quotes")
        return self._string()

    def _string(self) -> str:
        text = unquoted(self.tokens[self.index])
        if text is None:
            self.fail(f"the string {BAD_ESCAPE}")
        self.index += 1
        return text

    def _pipeline(self, end: str, is_range: bool = False) -> None:
        self.descend()
        if is_range and self._declaration((",",)) and not self._next().startswith("$"):
            self.fail_for_want_of("a variable")
        self._declaration((":=", "="))
        self._command(is_first=True)
        while self.take("|") and self._next() != end:
            self._command(is_first=False)
        if self._next() != end:
            self.fail_for_want_of(f"a space, '|' or {quote(end or '}}')}")
        self.ascend()

    def _declaration(self, signs: tuple[str, ...]) -> bool:
        if not self._next().startswith("$"):
            return False
        start = self.index
        name = self._name()
        if self._next() not in signs:
            self.index = start
            return False
        self._mentions.append(Mention(name, start, is_declaration=True))
        self.index += 1
        return True

    def _command(self, is_first: bool) -> None:
        self._next()
        start = self.index
        if self._operand() and not is_first:
            self.fail(f"{quote(self.tokens[start])} is no function, so nothing can be piped into it", start)
        while self.tokens[self.index].isspace() and self._next() not in ("", "|", ")"):
            self._operand()

    def _operand(self) -> bool:
        """Return whether it is a constant."""
        is_constant = self._term()
        while not is_constant and re.match(r"\.[^0-9]", self.tokens[self.index]):
            self._name()
        return is_constant

    def _term(self) -> bool:
        start = self.index
        token = self.tokens[start]
        if token in ("", "|", ")", ",", "=", ":=", *KEYWORDS):
            self.fail_for_want_of("a value or a function")
        if self.take("("):
            self._pipeline(")")
            self.index += 1
            return False
        if token[0] in "\"'`":
            if len(self._string()) != 1 and token[0] == "'":
                self.fail("single quotes hold one character. Give a string double quotes", start)
            return True
        if re.match(r"[-+0-9]|\.[0-9]", token):
            if not _is_number(token):
                self.fail(f"{quote(token)} is no number")
            self.index += 1
            return True
        if self._name() in (".", "nil", "true", "false"):
            return True
        if token[0] != ".":
            self._mentions.append(Mention(token, start))
        return False
