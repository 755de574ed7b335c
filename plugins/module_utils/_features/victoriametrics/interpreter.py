"""Converts a source object by a table. A field that the table does not name is dropped, and its path is recorded.

A table maps a source key to its target key and a converter. A converter takes a value and its place in the source.
"""

from __future__ import annotations

import re
from typing import Any, Callable, Dict, NamedTuple, Tuple

from ..._base.data import MAX_DEPTH, Manifest, type_name
from ..._base.errors import InputError


class Place(NamedTuple):
    path: str
    dropped: list[str]
    depth: int = 0

    def below(self, step: str | int) -> Place:
        if self.depth >= MAX_DEPTH:
            raise InputError(f"{self.path[:60]}... is nested deeper than the limit of {MAX_DEPTH} levels.")
        return Place(
            f"{self.path}[{step}]" if isinstance(step, int) else f"{self.path}.{step}", self.dropped, self.depth + 1
        )

    def drop(self) -> None:
        self.dropped.append(self.path)

    def expect(self, value: Any, *types: type) -> Any:
        if value.__class__ not in types:
            raise InputError(f"{self.path} {wrong_type(value, *types)}")
        return value


def wrong_type(value: Any, *types: type) -> str:
    """Return the rest of a sentence that starts with the field's path."""
    wanted = " or ".join("a whole number" if each is int else type_name(each()) for each in types)
    hint = " Put it in quotes." if str in types and isinstance(value, (int, float)) else ""
    return f"must be {wanted}, not {type_name(value)}.{hint}"


Converter = Callable[[Any, Place], Any]  # None leaves the field, or the list's item, out
Table = Dict[str, Tuple[str, Converter]]
HERE = ""  # as a target key: the converter's fields go into the parent


def typed(*types: type) -> Converter:
    return lambda value, place: place.expect(value, *types)


def each(convert: Converter) -> Converter:
    def convert_list(items: Any, place: Place) -> list[Any]:
        converted = (convert(item, place.below(index)) for index, item in enumerate(place.expect(items, list)))
        return [item for item in converted if item is not None]

    return convert_list


def map_of(convert: Converter) -> Converter:
    """Return a converter for a map with free-form keys."""
    return lambda entries, place: {
        key: convert(value, place.below(key)) for key, value in place.expect(entries, dict).items() if value is not None
    }


def object_of(table: Table, always: Manifest | None = None) -> Converter:
    """Return a converter for an object with the table's fields. `always` has defaults that the target always gets."""

    def convert_mapping(source: Any, place: Place) -> Manifest:
        target = dict(always or {})
        for key, value in place.expect(source, dict).items():
            if value is None:
                continue
            if key not in table:
                place.below(key).drop()
                continue
            name, convert = table[key]
            _put(target, name, convert(value, place.below(key)))
        return target

    return convert_mapping


def then(convert: Converter, finish: Callable[[Any], Any]) -> Converter:
    return lambda value, place: finish(convert(value, place))


TEXT = typed(str)
NUMBER = typed(int)
FLAG = typed(bool)
TEXTS = each(TEXT)
TEXT_MAP = map_of(TEXT)
LOWER = then(TEXT, str.lower)
UPPER = then(TEXT, str.upper)


def rows(keys: str, convert: Converter = TEXT) -> Table:
    """Return table rows from words: `name` keeps its name, and `name>other` or `name>parent.other` is renamed."""
    return {word.partition(">")[0]: (word.rpartition(">")[2], convert) for word in keys.split()}


def snake(keys: str, convert: Converter = TEXT) -> Table:
    """Return rows that are renamed to snake case."""
    return {key: (snake_case(key), convert) for key in keys.split()}


def snake_case(name: str) -> str:
    """A run of capitals is one word, so `roleARN` gives `role_arn`."""
    return re.sub("[A-Z]+", lambda word: f"_{word[0].lower()}", name)


def pairs_to_map(key: str, value: str, convert: Converter, absent: Any) -> Converter:
    """Turn a list of pairs into a map. Of pairs with one key the last wins, and the others count as dropped."""
    convert_pairs = each(object_of({**rows(key), **rows(value, convert)}, always={key: "", value: absent}))

    def convert_list(items: Any, place: Place) -> Manifest:
        pairs = convert_pairs(items, place)
        winners = {pair[key]: index for index, pair in enumerate(pairs)}
        for index, pair in enumerate(pairs):
            if winners[pair[key]] != index:
                place.below(index).drop()
        return {pair[key]: pair[value] for pair in pairs}

    return convert_list


def _put(target: Manifest, name: str, value: Any) -> None:
    if name == HERE:
        target.update(value)
    elif value is not None:
        parent, dot, last = name.rpartition(".")
        (target.setdefault(parent, {}) if dot else target)[last] = value
