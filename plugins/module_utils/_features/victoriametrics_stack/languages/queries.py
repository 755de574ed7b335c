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
    rf"(?:(?P<label>{_NAME}|{_STRING})\s*(?P<operator>=~|!~|!=|=)\s*(?P<value>{_STRING})|(?P<metric>{_STRING}))"
    r"\s*(?:,\s*|(?P<or>or)\b\s*(?!\s|\})|(?=\}))",
    re.DOTALL | re.IGNORECASE,
)
_WORD = rf"""{_DOUBLE}|[^\s"'`\\{{}}!=~,]+"""
_MATCHER = re.compile(rf"\s*(?P<name>{_WORD})\s*(?P<operator>=~|!~|!=|=)\s*(?P<value>{_WORD})\s*(?:,\s*|\Z)", re.DOTALL)
_GO_ESCAPE = re.compile(
    r"""\\(?:(?P<sign>[\\"'])|[abfnrtv]|[0-3][0-7]{2}|x[0-9A-Fa-f]{2}"""
    r"|(?P<point>u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}))|(?P<bad>\\|\n)"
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
    if start is None or (start["name"] or "").lower() in ("inf", "nan", "with"):
        return fault
    if not start["brace"]:
        return None if start["name"] and start.end() == len(text) else fault
    position = start.end()
    names = {start["name"]} - {None}
    while term := _SERIES_TERM.match(text, position):
        position = term.end()
        if term["metric"] or (term["label"].strip("\"'`"), term["operator"]) == ("__name__", "="):
            names.add((term["metric"] or term["value"])[1:-1])
        if len(names) > 1:
            return "names two metrics."
        if "~" in (term["operator"] or "") and (bad := _pattern_fault(term["value"])):
            return f"has a value that {bad}"
        if term["or"]:
            names = {start["name"]} - {None}
    return None if text[position:].rstrip() == "}" else fault


def _pattern_fault(quoted: str) -> str | None:
    # MetricsQL takes text that is not validly escaped as it is.
    value = None if quoted[0] == "`" else _unquoted(quoted)
    try:
        return regex_fault(quoted[1:-1] if value is None else value.decode())
    except UnicodeDecodeError:
        return "is not UTF-8 text."


def matchers_fault(text: str) -> str | None:
    body = text.strip()
    if body.startswith("{") and body.endswith("}"):
        body = body[1:-1].strip()
    position = 0
    while position < len(body):
        matcher = _MATCHER.match(body, position)
        if matcher is None:
            return 'must be matchers, such as severity="page" or team=~"shop|billing".'
        name, value = (_word_of(matcher[part]) for part in ("name", "value"))
        if name is None or value is None:
            return "has a backslash or a line break that Go does not take inside quotes. Write a backslash twice."
        if "~" in matcher["operator"] and (bad := regex_fault(value)):
            return f"has a value that {bad}"
        position = matcher.end()
    return None


def _word_of(text: str) -> str | None:
    value = _unquoted(text) if text[0] == '"' else text.encode()
    try:
        return None if value is None else value.decode()
    except UnicodeDecodeError:
        return None


def _unquoted(quoted: str) -> bytes | None:
    """Return what a quoted string means to Go, or None if it is not valid."""
    parts = []
    position = 1
    for found in _GO_ESCAPE.finditer(quoted, 1, len(quoted) - 1):
        if found["bad"] or found["sign"] not in (None, "\\", quoted[0]):
            return None
        try:
            character = found[0].encode().decode("unicode_escape").encode("utf-8" if found["point"] else "latin-1")
        except UnicodeError:
            return None
        parts += [quoted[position : found.start()].encode(), character]
        position = found.end()
    return b"".join([*parts, quoted[position:-1].encode()])
