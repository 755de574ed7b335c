"""Writes and reads the programs' YAML."""

from __future__ import annotations

import gzip
import re
from collections.abc import Sequence
from json.encoder import encode_basestring
from typing import Any

from ...._base.data import plain
from ...._base.errors import InputError
from ...._base.yaml_reader import read_documents
from ...._base.yaml_writer import Layout, YamlWriter
from .marks import ParentText

# JSON leaves these as they are, but YAML forbids them or takes them for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
ESCAPED_PLACEHOLDER = r"\x25{"
# Go's reader looks for these words even in quotes, wherever a type has a parser of its own.
TAKEN_FOR_NULL = ("null", "~")
NULL_FAULT = "is text that Go's YAML reader takes for a null here, even in quotes. In a pattern, write (null) or (~)."
# Go's parser looks 1,024 bytes ahead for a key's colon.
_LAYOUT = Layout(sorts_keys=True, indents_lists=False, inlines_nested_lists=False, longest_simple_key=250)


def program_writer(placeholders: Sequence[str]) -> YamlWriter:
    """Return the writer of the programs' files.

    vmagent, vmalert and vmauth replace `%{NAME}` with an environment variable before they parse a file. It is therefore
    written as an escape, unless it is the parent's text or one of `placeholders`.
    """
    allowed = "".join(f"(?!{re.escape(name)}}})" for name in placeholders)
    placeholder = re.compile(r"%\{" + allowed)

    def quote(text: str) -> str:
        quoted = _quoted(text)
        if "%{" in quoted and not isinstance(text, ParentText):
            return placeholder.sub(lambda found: ESCAPED_PLACEHOLDER, quoted)
        return quoted

    return YamlWriter(_LAYOUT, quote)


def _quoted(text: str) -> str:
    if text.isprintable():
        return encode_basestring(text)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", encode_basestring(text))


def null_fault(text: str) -> str | None:
    return NULL_FAULT if text in TAKEN_FOR_NULL else None


def compressed(text: str) -> bytes:
    """Equal text gives equal bytes."""
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)


def parse_yaml(text: str) -> Any:
    """Return the one document of a user's text, or None. The InputError that it raises quotes none of the text."""
    documents = [value for line, value in read_documents(text, "the text", lambda warning: None) if value is not None]
    if len(documents) > 1:
        raise InputError("the text holds more than one document.")
    return plain(documents[0]) if documents else None


def repeats_a_key(text: str) -> bool:
    warnings: list[str] = []
    list(read_documents(text, "the text", warnings.append))
    return bool(warnings)
