"""Writes JSON-shaped data as block YAML, with each string in double quotes on one line.

PyYAML's emitter takes longer than all the rest of a run, and lets nobody choose which characters are escaped.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_WORDS = {None: "null", True: "true", False: "false"}


class Layout(NamedTuple):
    """A file's layout is a stored format. If it changed, every such file would be written again."""

    sorts_keys: bool
    indents_lists: bool  # whether a list is indented below its key
    inlines_nested_lists: bool  # whether a list in a list starts on the line of the outer dash
    longest_simple_key: int  # a longer key is written after a question mark


class YamlWriter:
    """`quote` puts a string in double quotes. Its result for a plain `str` is remembered, but not for a subclass."""

    def __init__(self, layout: Layout, quote: Callable[[str], str]) -> None:
        self._layout = layout
        self._list_indent = "  " if layout.indents_lists else ""
        self._quote = quote
        self._quoted: dict[str, str] = {}

    def text(self, value: Any) -> str:
        """A list's text is that of its items joined, and may follow a top-level key as it is."""
        parts: list[str] = []
        if value and isinstance(value, dict):
            self._mapping(value, "", "", parts)
        elif value and isinstance(value, list):
            self._list(value, "", "", parts)
        else:
            parts.append(f"{self.scalar(value)}\n")
        return "".join(parts)

    def with_items(self, head: dict[str, Any], key: str, items: Sequence[str]) -> str:
        """Return a mapping whose last key holds a list that is already written."""
        start = self.text(head) if head else ""
        return f'{start}"{key}":\n{"".join(items)}' if items else f'{start}"{key}": []\n'

    def scalar(self, value: Any) -> str:
        if value.__class__ is str:
            if (quoted := self._quoted.get(value)) is None:
                quoted = self._quoted[value] = self._quote(value)
            return quoted
        if isinstance(value, str):
            return self._quote(value)
        if value is None or isinstance(value, bool):
            return _WORDS[value]
        if isinstance(value, float):
            # YAML 1.1 takes an exponent only after a decimal point.
            return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
        return "{}" if isinstance(value, dict) else str(value)

    def _mapping(self, mapping: dict[str, Any], lead: str, indent: str, parts: list[str]) -> None:
        # Most of a run is spent here, and most keys and values are plain strings that have been quoted before.
        known = self._quoted.get
        longest_simple_key = self._layout.longest_simple_key
        keys = sorted(mapping) if self._layout.sorts_keys else mapping
        for key in keys:
            value = mapping[key]
            name = (key.__class__ is str and known(key)) or self.scalar(key)
            if len(name) > longest_simple_key:
                name = f"? {name}\n{indent}"
            if value.__class__ is str:
                parts.append(f"{lead}{name}: {known(value) or self.scalar(value)}\n")
            elif value and isinstance(value, list):
                parts.append(f"{lead}{name}:\n")
                list_indent = indent + self._list_indent
                self._list(value, list_indent, list_indent, parts)
            elif value and isinstance(value, dict):
                parts.append(f"{lead}{name}:\n")
                self._mapping(value, f"{indent}  ", f"{indent}  ", parts)
            else:
                parts.append(f"{lead}{name}: {self.scalar(value)}\n")
            lead = indent

    def _list(self, items: list[Any], lead: str, indent: str, parts: list[str]) -> None:
        for item in items:
            if item.__class__ is str:
                parts.append(f"{lead}- {self._quoted.get(item) or self.scalar(item)}\n")
            elif item and isinstance(item, dict):
                self._mapping(item, f"{lead}- ", f"{indent}  ", parts)
            elif item and isinstance(item, list) and self._layout.inlines_nested_lists:
                self._list(item, f"{lead}- ", f"{indent}  ", parts)
            elif item and isinstance(item, list):
                parts.append(f"{lead}-\n")
                self._list(item, f"{indent}  ", f"{indent}  ", parts)
            else:
                parts.append(f"{lead}- {self.scalar(item)}\n")
            lead = indent
