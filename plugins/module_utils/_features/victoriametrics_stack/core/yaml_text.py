"""Writes and reads the programs' YAML.

PyYAML's emitter cannot write `%{` as an escape, and takes longer than all the rest of a run.
"""

from __future__ import annotations

import gzip
import re
from collections.abc import Sequence
from json.encoder import encode_basestring
from typing import Any

from ...._base.data import plain
from ...._base.errors import InputError
from ...._base.yaml_reader import read_documents
from .marks import ParentText

# JSON leaves these as they are, but YAML forbids them or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LONGEST_SIMPLE_KEY = 250  # Go's parser looks 1,024 bytes ahead for the colon
_WORDS = {None: "null", True: "true", False: "false"}


class YamlWriter:
    """Writes block YAML with sorted keys, and each string in double quotes on one line.

    vmagent, vmalert and vmauth replace `%{NAME}` with an environment variable before they parse a file. It is therefore
    written as an escape, unless it is the parent's text or one of `placeholders`.
    """

    def __init__(self, placeholders: Sequence[str] = ()) -> None:
        allowed = "".join(f"(?!{re.escape(name)}}})" for name in placeholders)
        self._placeholder = re.compile(r"%\{" + allowed)
        self._quoted: dict[str, str] = {}

    def text(self, value: Any) -> str:
        """A list's text is that of its items joined, and may follow a top-level key as it is."""
        parts: list[str] = []
        if value and isinstance(value, dict):
            self._mapping(value, "", "", parts)
        elif value and isinstance(value, list):
            self._list(value, "", parts)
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
                quoted = self._quoted[value] = self._escaped(value)
            return quoted
        if isinstance(value, str):
            return _quoted(value) if isinstance(value, ParentText) else self._escaped(value)
        if value is None or isinstance(value, bool):
            return _WORDS[value]
        if isinstance(value, float):
            # YAML 1.1 takes an exponent only after a decimal point.
            return repr(value) if "." in repr(value) else repr(value).replace("e", ".0e")
        return "{}" if isinstance(value, dict) else str(value)

    def _escaped(self, text: str) -> str:
        quoted = _quoted(text)
        return self._placeholder.sub(r"\\x25{", quoted) if "%{" in quoted else quoted

    def _mapping(self, mapping: dict[str, Any], lead: str, indent: str, parts: list[str]) -> None:
        # Most of a run is spent here, and most keys and values are plain strings that have been quoted before.
        known = self._quoted.get
        for key in sorted(mapping):
            value = mapping[key]
            name = (key.__class__ is str and known(key)) or self.scalar(key)
            if len(name) > _LONGEST_SIMPLE_KEY:
                name = f"? {name}\n{indent}"
            if value.__class__ is str:
                parts.append(f"{lead}{name}: {known(value) or self.scalar(value)}\n")
            elif value and isinstance(value, list):
                parts.append(f"{lead}{name}:\n")
                self._list(value, indent, parts)
            elif value and isinstance(value, dict):
                parts.append(f"{lead}{name}:\n")
                self._mapping(value, f"{indent}  ", f"{indent}  ", parts)
            else:
                parts.append(f"{lead}{name}: {self.scalar(value)}\n")
            lead = indent

    def _list(self, items: list[Any], indent: str, parts: list[str]) -> None:
        for item in items:
            if item.__class__ is str:
                parts.append(f"{indent}- {self._quoted.get(item) or self.scalar(item)}\n")
            elif item and isinstance(item, dict):
                self._mapping(item, f"{indent}- ", f"{indent}  ", parts)
            elif item and isinstance(item, list):
                parts.append(f"{indent}-\n")
                self._list(item, f"{indent}  ", parts)
            else:
                parts.append(f"{indent}- {self.scalar(item)}\n")


def _quoted(text: str) -> str:
    if text.isprintable():
        return encode_basestring(text)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", encode_basestring(text))


def compressed(text: str) -> bytes:
    """Equal text gives equal bytes."""
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


def parse_yaml(text: str) -> Any:
    """Return the one document of a user's text, or None. The InputError that it raises quotes none of the text."""
    documents = [value for line, value in read_documents(text, "the text", lambda warning: None) if value is not None]
    if len(documents) > 1:
        raise InputError("the text holds more than one document.")
    return plain(documents[0]) if documents else None
