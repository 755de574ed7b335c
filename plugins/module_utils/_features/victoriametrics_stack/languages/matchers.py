"""Alertmanager's matchers, as its strict mode reads them. Its other modes take these too."""

from __future__ import annotations

import re

from .go_literals import BAD_ESCAPE, has_stray_byte, unquoted
from .regexes import anchored_fault
from .syntax import Release

_WORD = r""""(?:[^"\\]|\\.)*"|[^\s"'`\\{}!=~,]+"""
_MATCHER = re.compile(rf"\s*(?P<name>{_WORD})\s*(?P<operator>=~|!~|!=|=)\s*(?P<value>{_WORD})\s*(?:,\s*|\Z)", re.DOTALL)


def matchers_fault(text: str, release: Release) -> str | None:
    body = text.strip()
    if body.startswith("{") and body.endswith("}"):
        body = body[1:-1].strip()
    position = 0
    while position < len(body):
        matcher = _MATCHER.match(body, position)
        if matcher is None:
            return 'must be matchers, such as severity="page" or team=~"shop|billing".'
        name, value = (_value_of(matcher[part]) for part in ("name", "value"))
        if name is None or value is None:
            return f"{BAD_ESCAPE}."
        if "~" in matcher["operator"] and (fault := anchored_fault(value, release)):
            return f"has a value that {fault}"
        position = matcher.end()
    return None


def _value_of(word: str) -> str | None:
    value = unquoted(word) if word[0] == '"' else word
    return None if value is None or has_stray_byte(value) else value
