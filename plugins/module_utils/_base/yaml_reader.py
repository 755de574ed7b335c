"""Reads YAML as kubectl does, within limits.

PyYAML parses. Its constructors are not used: they read scalars by other rules than kubectl's,
recurse without a bound, and cannot tell how large a document's aliases make it.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .data import MAX_DEPTH, key_text
from .errors import InputError, MissingLibrary
from .quick_dataclass import dataclass
from .redaction import shown

try:
    import yaml
except ImportError:
    yaml = None  # type: ignore[assignment]

MAX_ALIAS_BYTES = 32 * 2**20
_NODE_BYTES = 16  # The size that is counted for each node, in addition to its string.
_KEYWORDS: dict[str, Any] = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], float("nan")),
    **{f"{sign}.{word}": float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "Inf", "INF")},
}
_INTEGER = re.compile(
    r"[-+]?(?:0[xX][0-9a-fA-F]{1,64}|0[bB][01]{1,64}|0[oO][0-7]{1,64}|(0[0-7]{0,64})|[1-9][0-9]{0,64})"
)
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_TAG = "tag:yaml.org,2002:"
_HINTS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^```": "Remove the Markdown fence.",
    r"(^ *|[:-])\xa0": "Replace the non-breaking spaces with plain ones.",
    r"^ *//": "A comment starts with #, not //.",
}
_SPACE = re.compile(r"\s*")


@dataclass
class AliasCount:
    """How many bytes aliases have expanded to. The files of one task share one count."""

    size: int = 0


class PlainMapping(dict):  # type: ignore[type-arg]
    """A document with no alias, null or fraction, so that `plain` would only copy it."""


def read_documents(
    text: str, origin: str, warn: Callable[[str], None], aliases: AliasCount | None = None, marks_plain: bool = False
) -> Iterator[tuple[int, Any]]:
    """Yield each document of a YAML or JSON stream with the line where it starts."""
    # Files that were joined with cat keep their byte order marks.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n")
    as_json = _json_documents(text, origin) if text.lstrip()[:1] in ("{", "[") else None
    if as_json is not None:
        yield from as_json
        return
    if yaml is None:
        raise MissingLibrary("PyYAML")
    try:
        yield from _Reader(text, origin, warn, aliases or AliasCount()).documents(marks_plain)
    except yaml.YAMLError as error:
        # str(error) quotes the line, which may hold a secret, so the message is built from its parts.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        where = f"{origin}, line {mark.line + 1}" if mark else origin
        if "nesting depth" in problem:  # libyaml reads ahead, and may meet its own, higher limit first
            raise InputError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
        raise InputError(f"{where}: this is not valid YAML ({problem}).{likely_cause(text, mark)}") from None


def read_spellings(text: str) -> list[Any]:
    """Return the documents of valid YAML with each scalar but a null as it is spelled, so `1.10` and `no` stay text."""
    reader = _Reader(text.lstrip("\ufeff"), "the text", lambda warning: None, AliasCount())
    reader.meaning_of = lambda scalar: None if plain_scalar(scalar) is None else scalar
    try:
        return [document for line, document in reader.documents(marks_plain=False)]
    except yaml.YAMLError:
        return []  # It is JSON, which has one spelling for each value.


def likely_cause(text: str, mark: Any = None) -> str:
    """Return a hint about a tab, a non-breaking space or other pasted debris on the faulty line or the one before."""
    lines = "\n".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]) if mark else text
    return next((f" {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, lines, re.MULTILINE)), "")


def plain_scalar(text: str) -> Any:
    """Return what an unquoted scalar means to kubectl. Dates, `=` and `12:45` stay text."""
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= number < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and abs(float(digits)) != float("inf"):
        return float(digits)
    return text


def _json_documents(text: str, origin: str) -> list[tuple[int, Any]] | None:
    """Return the documents if the text is JSON, which YAML parsers refuse when it has surrogate pairs."""
    documents = []
    decoder = json.JSONDecoder()
    position = 0
    line = 1
    while (start := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            document, position = decoder.raw_decode(text, start)
        except ValueError:
            return None
        except RecursionError:
            raise InputError(f"{origin}, line {line}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
        documents.append((line, document))
        line += text.count("\n", start, position)
    return documents


class _Reader:
    def __init__(self, text: str, origin: str, warn: Callable[[str], None], aliases: AliasCount) -> None:
        self._next = getattr(yaml, "CBaseLoader", yaml.BaseLoader)(text).get_event
        self._origin = origin
        self._warn = warn
        self._scalars: dict[str, Any] = {}  # also makes equal strings share their memory
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._bytes = 0
        self._is_plain = False
        self._aliases = aliases
        self.meaning_of: Callable[[str], Any] = plain_scalar

    def documents(self, marks_plain: bool) -> Iterator[tuple[int, Any]]:
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                first = self._next()
                self._is_plain = marks_plain
                value = self._value(first, 0)
                is_marked = self._is_plain and isinstance(value, dict)
                yield first.start_mark.line + 1, PlainMapping(value) if is_marked else value

    def _value(self, event: Any, depth: int) -> Any:
        kind = event.__class__
        bytes_before = self._bytes
        if kind is yaml.ScalarEvent:
            self._bytes += _NODE_BYTES + len(event.value)
            value = self._scalar(event)
            if value is None or value.__class__ is float:
                self._is_plain = False
        elif kind is yaml.AliasEvent:
            self._is_plain = False
            return self._alias(event)
        elif depth >= MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH} levels.")
        else:
            self._bytes += _NODE_BYTES
            value = self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._bytes - bytes_before)
        return value

    def _scalar(self, event: Any) -> Any:
        text = event.value
        if event.tag:
            return self._tagged(event)
        if event.style:
            return text
        if text not in self._scalars:
            self._scalars[text] = self.meaning_of(text)
        return self._scalars[text]

    def _tagged(self, event: Any) -> Any:
        if event.tag == "!vault":
            raise self._error(event, "!vault values are not read from manifests. Encrypt the whole file instead.")
        if event.tag == f"{_TAG}binary":
            try:
                return base64.b64decode(event.value).decode()
            except ValueError:
                raise self._error(event, "a !!binary value must be base64 of UTF-8 text.") from None
        is_typed = event.tag in (f"{_TAG}int", f"{_TAG}float", f"{_TAG}bool", f"{_TAG}null")
        return plain_scalar(event.value) if is_typed else event.value

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, "an alias (*) names no finished anchor of this document. Quote it if it is text.")
        value, size = self._anchors[event.anchor]
        self._bytes += size
        self._aliases.size += size
        if self._aliases.size > MAX_ALIAS_BYTES:
            raise self._error(event, f"aliases expand to more than the limit of {MAX_ALIAS_BYTES // 2**20} MiB.")
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while (event := self._next()).__class__ is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        key: Any
        value: Any
        merged: set[str] = set()
        next_event, value_of, end = self._next, self._value, yaml.MappingEndEvent
        scalar, known = yaml.ScalarEvent, self._scalars.get
        while (event := next_event()).__class__ is not end:
            # Most of a file is plain text that has been seen before, and a call for each would take longer than it.
            is_plain = event.__class__ is scalar and not (event.tag or event.anchor)
            if is_plain and (key := known(event.value)).__class__ is str:
                self._bytes += _NODE_BYTES + len(key)
            elif (key := value_of(event, depth)).__class__ is not str:
                key = self._key(event, key)
            inner = next_event()
            is_plain = inner.__class__ is scalar and not (inner.tag or inner.anchor)
            if is_plain and (value := known(inner.value)).__class__ is str:
                self._bytes += _NODE_BYTES + len(value)
            else:
                value = value_of(inner, depth)
            if key == "<<" and not getattr(event, "style", None):
                inherited = self._merged_keys(event, value)
                mapping.update(inherited)  # as in kubectl, this also overrides the keys above it
                merged.update(inherited)
                continue
            if key in mapping and key not in merged:
                self._report_duplicate_key(event, key, depth)
            mapping[key] = value
        return mapping

    def _key(self, event: Any, key: Any) -> str:
        if key is None or isinstance(key, (dict, list)):
            raise self._error(event, "a key must be text or a number. Quote a value that starts with {{.")
        return key_text(int(key) if isinstance(key, float) and key.is_integer() else key)

    def _merged_keys(self, event: Any, value: Any) -> dict[str, Any]:
        parents = value if isinstance(value, list) else [value]
        if not all(isinstance(parent, dict) for parent in parents):
            raise self._error(event, "<< must be given a mapping or a list of mappings.")
        return {key: item for parent in reversed(parents) for key, item in parent.items()}

    def _report_duplicate_key(self, event: Any, key: str, depth: int) -> None:
        if depth == 1 and key in ("kind", "metadata"):
            # kubectl would silently drop the first object, and a prune would then delete it.
            raise self._error(event, f"{key} appears twice in one document. Is a --- missing?")
        self._warn(str(self._error(event, f"the key {shown(key)} appears twice; the last one counts.")))

    def _error(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._origin}, line {event.start_mark.line + 1}: {problem}")
