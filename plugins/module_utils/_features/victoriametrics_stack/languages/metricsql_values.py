"""What a check of MetricsQL must remember of an expression, and of the templates that WITH defines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Value(NamedTuple):
    kind: str  # selector, string, number, duration, names or other
    text: str = ""  # the string, the number, or the metric's name if all of a selector's alternatives have the same
    alternatives: int = 0  # of a selector, which `or` separates
    has_filters: bool = False  # other than the metric's name
    has_window: bool = False  # or an offset, or an @
    is_in_parentheses: bool = False
    is_operation: bool = False  # as it is written, and not through a template

    @property
    def is_plain(self) -> bool:
        return not self.has_window and not self.is_in_parentheses

    @property
    def is_name(self) -> bool:
        return self.kind == "selector" and bool(self.text) and not self.has_filters and self.is_plain

    def is_just(self, kind: str) -> bool:
        return self.kind == kind and self.is_plain


OTHER = Value("other")
OPERATION = Value("other", is_operation=True)


class Argument(NamedTuple):
    value: Value
    size: int  # in characters, once its templates are expanded
    unknown_function: int | None  # the index of its token. It counts only if the template uses the argument.


class Template(NamedTuple):
    parameters: Sequence[str]
    start: int  # the index of its first token
    size: int
    sees: Names


class Names(NamedTuple):
    """What a place in an expression can name. A template sees only those that were defined before it."""

    own: Mapping[str, tuple[int, Template | Argument]]  # each with its place in the order of definition
    visible: int
    outer: Names | None

    def find(self, name: str) -> Template | Argument | None:
        names: Names | None = self
        while names is not None:
            if name in names.own and names.own[name][0] < names.visible:
                return names.own[name][1]
            names = names.outer
        return None


NO_NAMES = Names({}, 0, None)
