"""Checks a Go template as `text/template` parses it: its blocks, and the variables and functions that it names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from .syntax import MOST_NESTING, Mistake, Release, Verdict, quote, verdict_on, why_unknown
from .template_actions import QUOTED, SPACES, Action, Mention, action_in, offset_in
from .template_functions import Dialect

_TRIMS_LEFT = f"(?:-[{SPACES}])?"
_COMMENT_START = re.compile(rf"{_TRIMS_LEFT}/\*")
_COMMENT_END = re.compile(rf"\*/(?P<close>(?:[{SPACES}]-)?\}}\}})?")
_BODY = re.compile(rf"""{_TRIMS_LEFT}(?P<body>[^"'`}}]*(?:(?:{QUOTED})[^"'`}}]*)*)(?P<close>\}}\}})?""")
_TRIMMED_RIGHT = tuple(f"{space}-" for space in SPACES)


def template_verdict(text: str, dialect: Dialect, release: Release) -> Verdict | None:
    return verdict_on(text, "a template", lambda: _Reader(text, dialect, release).whole())


@dataclass
class _Block:
    keyword: str
    offset: int
    declared: list[str] = field(default_factory=list)
    has_else: bool = False


@dataclass
class _Definition:
    """The whole text, or a `define` or `block` in it. None sees the variables of another."""

    name: str
    blocks: list[_Block]
    variables: Counter[str] = field(default_factory=lambda: Counter("$"))
    has_content: bool = False

    @property
    def is_in_range(self) -> bool:
        return any(block.keyword == "range" and not block.has_else for block in self.blocks)


class _Reader:
    def __init__(self, text: str, dialect: Dialect, release: Release) -> None:
        self._text = text
        self._dialect = dialect
        self._release = release
        # vmalert declares its variables by actions that it puts before the text.
        self._open = [_Definition("", [_Block("", 0)], has_content=bool(dialect.variables))]
        self._defined: set[str] = set()
        self._unknown: Mistake | None = None
        self._body = ""  # of the action that is being read
        self._start = 0  # its offset

    def whole(self) -> None:
        position = 0
        while (start := self._text.find("{{", position)) >= 0:
            self._plain_text(position, start)
            if comment := _COMMENT_START.match(self._text, start + 2):
                position = self._comment(start, comment.end())
            else:
                position = self._action(start)
        self._plain_text(position, len(self._text))
        if (block := self._open[-1].blocks[-1]).keyword:
            raise Mistake(f"this {block.keyword} has no {{{{ end }}}}", block.offset)
        self._close_definition()
        if self._unknown:
            raise self._unknown

    def _plain_text(self, start: int, end: int) -> None:
        if not self._open[-1].has_content and self._text[start:end].strip():
            self._open[-1].has_content = True

    def _comment(self, start: int, position: int) -> int:
        end = _COMMENT_END.search(self._text, position)
        if end is None or not end["close"]:
            raise Mistake("this comment must end with */}}", start)
        return end.end()

    def _action(self, start: int) -> int:
        found = _BODY.match(self._text, start + 2)
        if found is None or not found["close"]:
            raise Mistake("this {{ is not closed, or a quote inside it is not", start)
        body = found["body"]
        self._body, self._start = body[:-2] if body.endswith(_TRIMMED_RIGHT) else body, found.start("body")
        try:
            action = action_in(self._body)
        except Mistake as mistake:
            raise Mistake(mistake.reason, self._start + mistake.offset) from None
        self._enter(action, start)
        for mention in action.mentions:
            self._mention(mention)
        if action.keyword in ("define", "block"):
            self._open.append(_Definition(action.template_name, [_Block(action.keyword, start)]))
        if action.keyword and sum(len(each.blocks) for each in self._open) > MOST_NESTING + 1:
            raise Mistake(f"it is nested deeper than the limit of {MOST_NESTING} levels", start)
        return found.end()

    def _enter(self, action: Action, start: int) -> None:
        keyword, definition = action.keyword, self._open[-1]
        block = definition.blocks[-1]
        if keyword not in ("define", "end"):
            definition.has_content = True
        if keyword in ("if", "range", "with"):
            definition.blocks.append(_Block(keyword, start))
        elif keyword == "end":
            self._end(start)
        elif keyword.startswith("else"):
            follows = keyword.split()[1:] or ["if", "range", "with"]
            if block.keyword not in follows or block.has_else:
                raise Mistake(f"this {keyword} belongs to no {' or '.join(follows)}", start)
            block.has_else = keyword == "else"
        elif keyword == "define" and block.keyword:
            raise Mistake("a define cannot be inside a block", start)
        elif keyword in ("break", "continue") and not definition.is_in_range:
            raise Mistake(f"this {keyword} is in no range", start)

    def _end(self, start: int) -> None:
        definition = self._open[-1]
        block = definition.blocks[-1]
        if not block.keyword:
            raise Mistake("this end closes no block", start)
        if len(definition.blocks) == 1:
            self._close_definition()
        else:
            definition.variables.subtract(definition.blocks.pop().declared)

    def _close_definition(self) -> None:
        definition = self._open.pop()
        if definition.has_content:
            if definition.name in self._defined:
                raise Mistake(f"the template {quote(definition.name)} is defined twice", definition.blocks[0].offset)
            self._defined.add(definition.name)

    def _mention(self, mention: Mention) -> None:
        definition, name = self._open[-1], mention.name
        if mention.is_declaration:
            definition.variables[name] += 1
            definition.blocks[-1].declared.append(name)
        elif name[0] != "$":
            self._check_known("function", mention, self._dialect.functions)
        elif definition.variables[name] <= 0:
            self._check_known("variable", mention, self._dialect.variables if len(self._open) == 1 else {})

    def _check_known(self, what: str, mention: Mention, table: Mapping[str, Release]) -> None:
        since = table.get(mention.name)
        if (since is None or since > self._release) and self._unknown is None:
            reason = why_unknown(what, mention.name, table, self._release)
            self._unknown = Mistake(reason, self._start + offset_in(self._body, mention), is_unknown_name=True)
