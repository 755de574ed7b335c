"""Checks Graphite's expressions as vmalert parses them. It knows no function by name."""

from __future__ import annotations

import re

from .go_literals import is_float, is_int64
from .syntax import Cursor, Release, Verdict, verdict_on

_STRING = "|".join(rf"{mark}[^{mark}\\]*(?:\\.[^{mark}\\]*)*{mark}" for mark in "\"'")
_NUMBER = r"0[xX][0-9A-Fa-f]*|(?=\.?[0-9])(?:0[oObB])?[0-9]*(?:\.[0-9]*)?(?:[eE][-+]?[0-9]*)?"
_PATH = r"(?:[-A-Za-z0-9_$:*.]|\\[\x00-\x7f]|\[[^\]]*\]|\{[^}]*\})+"
_SPACES = " \t\n\v\f\r"
_TOKEN = re.compile(rf"[{_SPACES}]*(?:([(),|=+-]|{_STRING}|{_NUMBER}|{_PATH})|.+)", re.DOTALL)
_PATH_START = re.compile(r"[-A-Za-z_$:*{\[\\]")
_HAS_BASE = re.compile("0[0-9xXoObB]")
_CONSTANTS = ("true", "false", "none")


def expression_verdict(text: str, release: Release) -> Verdict | None:
    return verdict_on(text, "an expression of Graphite", lambda: _Parser(text, _TOKEN).whole())


class _Parser(Cursor):
    def whole(self) -> None:
        self._expression()
        self.expect("", "'|' or the end")

    def _expression(self) -> None:
        self.descend()
        token = self.tokens[self.index]
        if token.startswith(('"', "'")):
            self.index += 1
        elif token != "-" and _PATH_START.match(token):
            self._path_or_call()
        else:
            self._number()
        while self.take("|"):
            self._path_or_call()
        self.ascend()

    def _number(self) -> None:
        has_sign = self.take("-") or self.take("+")
        word = self.words[self.index]
        is_in_digits = is_int64(word) if _HAS_BASE.match(word) else is_float(word) and not re.search(r"\.(?!\d)", word)
        if not is_in_digits and not (has_sign and word in ("inf", "infinity", "nan")):
            self.fail_for_want_of("a number" if has_sign else "a path, a function, a number or a string")
        self.index += 1

    def _path_or_call(self) -> None:
        if not _PATH_START.match(self.tokens[self.index]):
            self.fail_for_want_of("a function's name")
        self.index += 1
        if not self.take("("):
            return
        while not self.take(")"):
            is_name = _PATH_START.match(self.tokens[self.index]) and self.words[self.index] not in (*_CONSTANTS, "-")
            if is_name and self.tokens[self.index + 1] == "=":
                self.index += 2
            self._expression()
            if self.tokens[self.index] != ")":
                self.expect(",", "a comma or ')'")
