"""A partial check of Go templates. Function names are not checked, since each release adds some."""

from __future__ import annotations

import re
from typing import NamedTuple

_VARIABLES = {
    *("$", "$value", "$labels", "$expr", "$externalLabels", "$externalURL", "$alertID", "$groupID", "$activeAt"),
    *("$for", "$type", "$interval", "$isPartial"),
}
_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"""
_COMMENT = re.compile(r"(?:-\s)?/\*(?P<rest>.*?\*/(?:\s-)?\}\})?", re.DOTALL)
_ACTION = re.compile(rf"""(?:-\s)?(?P<body>(?:{_QUOTED}|[^"'`{{}}])*)\}}\}}""")
_STRING = re.compile(_QUOTED)
_WORD = re.compile(r"\$\w*|(?<![\w.$])[^\W\d]\w*")
_ASSIGNMENT = re.compile(r"(\$\w*)\s*(?:,\s*(\$\w*)\s*)?:?=")
_BLOCKS = ("if", "range", "with", "define", "block")


class Template(NamedTuple):
    fault: str | None
    words: frozenset[str] = frozenset()  # the functions and the variables that it expects to be given


def read_template(text: str) -> Template:
    words: set[str] = set()
    assigned: set[str] = set()
    depth = 0
    position = 0
    while (start := text.find("{{", position)) >= 0:
        if comment := _COMMENT.match(text, start + 2):
            if not comment["rest"]:
                return Template("has a comment that is not closed.")
            position = comment.end()
            continue
        action = _ACTION.match(text, start + 2)
        if action is None:
            return Template("has a {{ that is not closed, or a quote inside one that is not.")
        position = action.end()
        body = _STRING.sub('""', action["body"]).strip()
        if body in ("", "-") or body.count("(") != body.count(")"):
            return Template("has a {{ }} that is empty, or whose parentheses do not balance.")
        keyword = first[0] if (first := _WORD.match(body)) else ""
        if keyword in ("end", "else") and not depth:
            return Template(f"has an {keyword} outside any block.")
        depth += (keyword in _BLOCKS) - (keyword == "end")
        words.update(_WORD.findall(body))
        assigned.update(name for names in _ASSIGNMENT.findall(body) for name in names)
    if depth:
        return Template("has a block with no {{ end }}.")
    if unknown := sorted(word for word in words - assigned - _VARIABLES if word.startswith("$")):
        return Template(f"uses the variable {unknown[0][:60]}, which is not defined.")
    return Template(None, frozenset(words - assigned))
