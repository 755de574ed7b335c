"""A partial check of rule expressions, and a whole one of series selectors and Alertmanager's matchers."""

from __future__ import annotations

import re

from .regexes import regex_fault

_DOUBLE = r'"(?:[^"\\]|\\.)*"'
_SINGLE = r"'(?:[^'\\]|\\.)*'"
_COMMENT = r"#[^\n]*"
# The three languages disagree about whether a backslash escapes a backtick, so either reading may pass.
_QUERY_TOKENS = [
    re.compile(rf"""{_DOUBLE}|{_SINGLE}|{raw}|{_COMMENT}|\\.|["'`()\[\]{{}}]""", re.DOTALL)
    for raw in ("`[^`]*`", r"`(?:[^`\\]|\\.)*`")
]
_OPENERS = {")": "(", "]": "[", "}": "{"}

_STRING = f"{_DOUBLE}|{_SINGLE}|`[^`]*`"
_NAME = r"(?:[^\W\d]|:|\\.)(?:[\w:.]|\\.)*"
_SERIES_START = re.compile(rf"\s*(?P<name>{_NAME})?\s*(?P<brace>\{{\s*)?", re.DOTALL)
_SERIES_TERM = re.compile(
    rf"(?:(?:{_NAME}|{_STRING})\s*(?P<operator>=~|!~|!=|=)\s*(?P<value>{_STRING})|{_STRING})"
    r"\s*(?:,\s*|or\b\s*(?!\s|\})|(?=\}))",
    re.DOTALL | re.IGNORECASE,
)
_WORD = rf"""{_DOUBLE}|[^\s"'`\\{{}}!=~,]+"""
_MATCHER = re.compile(rf"\s*(?P<name>{_WORD})\s*(?P<operator>=~|!~|!=|=)\s*(?P<value>{_WORD})\s*(?:,\s*|\Z)", re.DOTALL)
_GO_ESCAPE = re.compile(
    r"""\\(?:(?P<sign>[\\"'])|[abfnrtv]|[0-3][0-7]{2}|x[0-9A-Fa-f]{2}|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8})|(?P<bad>\\|\n)"""
)


def expression_fault(text: str, has_open_ranges: bool = False) -> str | None:
    """Check only that quotes close and brackets balance. LogsQL has open ranges, such as `[1, 5)`."""
    if not re.sub(_COMMENT, "", text).strip():
        return "must not be empty."
    fault = _balance_fault(_QUERY_TOKENS[0].findall(text), has_open_ranges)
    return fault and _balance_fault(_QUERY_TOKENS[1].findall(text), has_open_ranges) and fault


def _balance_fault(tokens: list[str], has_open_ranges: bool) -> str | None:
    opened = []
    for token in tokens:
        if token in ('"', "'", "`"):
            return f"has a {token} that is not closed."
        if token in ("(", "[", "{"):
            opened.append(token)
        elif token in _OPENERS:
            opener = opened.pop() if opened else None
            if opener != _OPENERS[token] and not (has_open_ranges and opener in ("(", "[") and token != "}"):
                return f"has a {token} that closes nothing."
    return f"has a {opened[-1]} that is not closed." if opened else None


def series_selector_fault(text: str) -> str | None:
    fault = 'must be a series selector, such as up{job="web"}.'
    start = _SERIES_START.match(text)
    if start is None or not start["brace"]:
        return None if start and start["name"] and start.end() == len(text) else fault
    position = start.end()
    while term := _SERIES_TERM.match(text, position):
        position = term.end()
        value = term["value"]
        if "~" in (term["operator"] or ""):
            # MetricsQL takes text that is not validly escaped as it is.
            pattern = _unquoted(value) if value[0] != "`" else None
            if bad := regex_fault(value[1:-1] if pattern is None else pattern):
                return f"has a value that {bad}"
    return None if text[position:].rstrip() == "}" else fault


def matchers_fault(text: str) -> str | None:
    fault = 'must be matchers, such as severity="page" or team=~"shop|billing".'
    body = text.strip()
    if body.startswith("{") and body.endswith("}"):
        body = body[1:-1].strip()
    position = 0
    while position < len(body):
        matcher = _MATCHER.match(body, position)
        if matcher is None:
            return fault
        name, value = (_unquoted(word) if word[0] == '"' else word for word in (matcher["name"], matcher["value"]))
        if name is None or value is None:
            return "has a backslash or a line break that Go does not take inside quotes. Write a backslash twice."
        if "~" in matcher["operator"] and (bad := regex_fault(value)):
            return f"has a value that {bad}"
        position = matcher.end()
    return None


def _unquoted(quoted: str) -> str | None:
    """Return what a quoted string means to Go, or None if it is not valid."""
    body = quoted[1:-1]
    if any(found["bad"] or found["sign"] not in (None, "\\", quoted[0]) for found in _GO_ESCAPE.finditer(body)):
        return None
    try:
        return _GO_ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape").encode().decode(), body)
    except UnicodeError:
        return None
