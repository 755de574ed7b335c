"""What the converter's field tables share. A field that no table names is dropped, and its path is recorded."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._base import field_tables
from ..._base.data import MAX_DEPTH, Manifest
from ..._base.errors import InputError
from ..._base.field_tables import TEXT, Converter, FieldScope, Table, each, object_of, snake_case, then, typed


class Place(FieldScope):
    def __init__(self, root: str, namespace: str = "") -> None:
        super().__init__(root)
        self.namespace = namespace  # of the source, if it names one
        self.dropped: list[str] = []

    def drop(self, *steps: str | int) -> None:
        """Record that the current field, or one below it, is not carried over."""
        path = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*self.path, *steps))
        self.dropped.append("".join(path)[1:])

    def drop_unknown_field(self) -> None:
        self.drop()


def rows(words: str, convert: Converter = TEXT, rename: Callable[[str], str] = str) -> Table:
    """Return rows that keep an empty value. Which of those matter is decided afterwards, in emptiness.py."""
    return {key: row._replace(keeps_empty=True) for key, row in field_tables.rows(words, convert, rename).items()}


def snake(words: str, convert: Converter = TEXT) -> Table:
    return rows(words, convert, snake_case)


def mapped(convert: Converter, function: Callable[[Any], Any]) -> Converter:
    """Pass the result through a function that cannot fail."""
    return then(convert, lambda value, place: function(value))


def within_depth(convert: Converter) -> Converter:
    """Return a converter for a table that contains itself."""

    def convert_unless_too_deep(value: Any, place: Place) -> Any:
        if len(place.path) > MAX_DEPTH:
            raise InputError(f"{place.field()[:60]}... is nested deeper than the limit of {MAX_DEPTH} levels.")
        return convert(value, place)

    return convert_unless_too_deep


NUMBER = typed(int)
LOWER = mapped(TEXT, str.lower)
UPPER = mapped(TEXT, str.upper)


def pairs_to_map(key: str, value: str, convert: Converter, absent: Any) -> Converter:
    """Turn a list of pairs into a map. Of pairs with one key the last wins, and the others count as dropped."""
    convert_pairs = each(object_of({**rows(key), **rows(value, convert)}, always={key: "", value: absent}))

    def convert_list(items: Any, place: Place) -> Manifest:
        pairs = convert_pairs(items, place)
        winners = {pair[key]: index for index, pair in enumerate(pairs)}
        for index, pair in enumerate(pairs):
            if winners[pair[key]] != index:
                place.drop(index)
        return {pair[key]: pair[value] for pair in pairs}

    return convert_list
