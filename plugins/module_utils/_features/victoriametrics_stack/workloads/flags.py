"""Writes the programs' flags."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

_PAIRS = (("(", ")"), ("[", "]"), ("{", "}"))


def text_of(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def flag(name: str, value: object) -> list[str]:
    """Return the flag, or none if the value is null or empty."""
    return [f"{name}={text_of(value)}"] if text_of(value) else []


def flags_of(section: Mapping[str, object], fields: str, prefix: str = "-") -> list[str]:
    """Return a flag for each field that is set. `field>other` gives the flag another name."""
    pairs = (word.partition(">") for word in fields.split())
    return [each for key, arrow, name in pairs for each in flag(prefix + (name or key), section.get(key))]


def list_item(text: str, is_alone: bool = True) -> str:
    """The programs cut a list at each comma, unless it follows a quote or a bracket that is still open."""
    is_open = any(text.count(mark) % 2 for mark in "\"'") or any(text.count(a) > text.count(b) for a, b in _PAIRS)
    return quoted(text) if "," in text or (is_open and not is_alone) else text


def positional(name: str, values: Iterable[object], filler: str = "") -> list[str]:
    """Return a flag with one value for each item of a list, or none if it would hold only fillers."""
    texts = [text_of(value) for value in values]
    return joined(name, [list_item(text, len(texts) == 1) for text in texts], filler)


def quoted_positional(name: str, values: Iterable[object]) -> list[str]:
    return joined(name, [quoted(text_of(value)) for value in values], '""')


def single_quoted_positional(name: str, texts: Iterable[str]) -> list[str]:
    escaped = (text.replace("'", "\\'") for text in texts)
    return joined(name, [f"'{text}'" for text in escaped], "''")


def joined(name: str, texts: Sequence[str], filler: str) -> list[str]:
    items = [text or filler for text in texts]
    return [f"{name}={','.join(items)}"] if any(item != filler for item in items) else []


def with_extra_args(flags: Iterable[str], extra: Mapping[str, str], dashes: str = "-") -> list[str]:
    return sorted(followed_by_extra_args(flags, extra, dashes))


def followed_by_extra_args(flags: Iterable[str], extra: Mapping[str, str], dashes: str = "-") -> list[str]:
    """An entry replaces those that have its name and as many dashes, but `rule` adds."""
    names = {f"{dashes}{key}" for key in extra if key != "rule"}
    kept = [each for each in flags if each.partition("=")[0] not in names]
    added = [f"{dashes}{key}={quoted(value) if key == 'rule' else value}" for key, value in sorted(extra.items())]
    return kept + added
