"""Checks a document against tables of its fields, and converts it on the way.

A table has a row for each field, with a converter. A converter takes a value and a FieldScope, which knows the field's
path and what to do about a fault. A field that is empty after its conversion is left out, unless its row says
otherwise.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Callable, Dict, NamedTuple, Optional

from .data import Manifest, type_name
from .errors import InputError

HERE = ""  # as a row's target: the converter's fields go into the parent
_LONGEST_STEP = 100


class FieldScope:
    """Where the check is in a document. The first fault raises InputError, unless a subclass records it instead."""

    def __init__(self, *path: str) -> None:
        self.path: list[str | int] = list(path)
        self.faults = 0  # how many were recorded
        self.types_only = False
        self.refuses_unknown_fields = False

    def refuse(self, fault: str, *steps: str | int) -> None:
        """Report a fault of the current field, or of one below it. `fault` continues a sentence that names it."""
        raise InputError(f"{self.field(*steps)} {fault}")

    def drop_unknown_field(self) -> None:
        """The current field is in no table, and is left out of the result."""

    def field(self, *steps: str | int) -> str:
        return "".join(map(_step_text, (*self.path, *steps)))[1:]

    @contextmanager
    def at(self, *steps: str | int) -> Iterator[None]:
        depth = len(self.path)
        self.path += steps
        try:
            yield
        finally:
            del self.path[depth:]

    @contextmanager
    def checking_types_only(self) -> Iterator[None]:
        """Go through fields whose values are not used, and so need not make sense."""
        before = self.types_only
        self.types_only = True
        try:
            yield
        finally:
            self.types_only = before


def _step_text(step: str | int) -> str:
    """A key of a map is the user's text, which must not start a new line of a log."""
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step[:_LONGEST_STEP]}" if step.isprintable() else f".{step[:_LONGEST_STEP]!r}"


# The last argument is a FieldScope, of the class that the table's converters expect.
Converter = Callable[[Any, Any], Any]
FaultOf = Callable[[Any], Optional[str]]
# Given an object's source and result once its fields have passed. It records faults, and may complete the result.
Finish = Callable[[Manifest, Manifest, Any], None]


class Row(NamedTuple):
    target: str | None  # None only checks the field, and HERE puts the converter's fields into the parent
    convert: Converter
    keeps_empty: bool = False


Table = Dict[str, Row]


def wrong_type(value: Any, *types: type) -> str:
    """Return the rest of a sentence that starts with the field's path."""
    wanted = " or ".join("a whole number" if each is int else type_name(each()) for each in types)
    hint = " Put it in quotes." if str in types and isinstance(value, (int, float)) else ""
    return f"must be {wanted}, not {type_name(value)}.{hint}"


def _type_fault(value: Any, *types: type) -> str:
    return wrong_type("" if isinstance(value, str) else value, *types)


def TEXT(value: Any, scope: FieldScope) -> Any:
    return value if isinstance(value, str) else scope.refuse(_type_fault(value, str))


def NUMBER(value: Any, scope: FieldScope) -> Any:
    if value.__class__ is not int:
        return scope.refuse(_type_fault(value, int))
    return value if -(2**63) <= value < 2**63 else scope.refuse("does not fit in 64 bits.")


def FLAG(value: Any, scope: FieldScope) -> Any:
    return value if value.__class__ is bool else scope.refuse(_type_fault(value, bool))


def NUMBER_OR_TEXT(value: Any, scope: FieldScope) -> Any:
    return value if isinstance(value, str) or value.__class__ is int else scope.refuse(_type_fault(value, int, str))


def ANYTHING(value: Any, scope: FieldScope) -> Any:
    return value


def typed(*types: type) -> Converter:
    """Return a converter that takes exactly these types, so that a boolean is no whole number."""

    def check(value: Any, scope: FieldScope) -> Any:
        return value if value.__class__ in types else scope.refuse(_type_fault(value, *types))

    return check


def each(convert: Converter) -> Converter:
    def convert_list(items: Any, scope: FieldScope) -> Any:
        if not isinstance(items, list):
            return scope.refuse(_type_fault(items, list))
        converted = []
        path = scope.path
        for index, item in enumerate(items):
            path.append(index)
            converted.append(convert(item, scope))
            path.pop()
        return converted

    return convert_list


def map_of(convert: Converter) -> Converter:
    """Return a converter for a map with free-form keys."""

    def convert_map(entries: Any, scope: FieldScope) -> Any:
        if not isinstance(entries, dict):
            return scope.refuse(_type_fault(entries, dict))
        converted = {}
        path = scope.path
        for key, value in entries.items():
            if value is not None:
                path.append(key)
                converted[key] = convert(value, scope)
                path.pop()
        return converted

    return convert_map


def then(convert: Converter, finish: Converter) -> Converter:
    """Pass the result on, unless it has a fault."""

    def convert_both(value: Any, scope: FieldScope) -> Any:
        faults = scope.faults
        converted = convert(value, scope)
        return finish(converted, scope) if scope.faults == faults else None

    return convert_both


def checked(fault_of: FaultOf, convert: Converter = TEXT, even_if_empty: bool = False) -> Converter:
    def check(value: Any, scope: FieldScope) -> Any:
        if (value or even_if_empty) and not scope.types_only and (fault := fault_of(value)):
            scope.refuse(fault)
        return value

    return then(convert, check)


def filled(convert: Converter) -> Converter:
    return checked(lambda value: None if value else "must not be empty.", convert, even_if_empty=True)


def one_of(words: str, lower: bool = False) -> Converter:
    """Return a converter for an enumeration. `word>other` is written as `other`."""
    choices = {word.partition(">")[0]: word.rpartition(">")[2] for word in words.split()}
    fault = f"must be one of {', '.join(choices)}."

    def choose(text: str, scope: FieldScope) -> Any:
        if text not in choices:
            return scope.refuse(fault)
        return choices[text].lower() if lower else choices[text]

    return then(TEXT, choose)


def text_or_list(convert: Converter) -> Converter:
    """Return a converter for one string or several. A list of one becomes a string, and an empty one is left out."""
    convert_list = each(convert)

    def convert_either(value: Any, scope: FieldScope) -> Any:
        if not isinstance(value, list):
            return convert(value, scope) if isinstance(value, str) else scope.refuse(_type_fault(value, str, list))
        items = convert_list(value, scope)
        return items[0] if len(items) == 1 else items or None

    return convert_either


def with_prefix(prefix: str, convert: Converter) -> Converter:
    return then(convert, lambda block, scope: {f"{prefix}{key}": value for key, value in block.items()})


TEXTS = each(TEXT)
TEXT_MAP = map_of(TEXT)
PARAMS = map_of(TEXTS)
FILLED = filled(TEXT)
COUNT = checked(lambda number: "must not be negative." if number < 0 else None, NUMBER)


def rows(words: str, convert: Converter = TEXT, rename: Callable[[str], str] = str) -> Table:
    """Return rows from words: `name` keeps its name, `name>other` is renamed, and `name*` is written even if empty."""
    table = {}
    for word in words.split():
        source, arrow, target = word.replace("*", "").partition(">")
        table[source] = Row(target if arrow else rename(source), convert, "*" in word)
    return table


def snake(words: str, convert: Converter = TEXT) -> Table:
    return rows(words, convert, snake_case)


def snake_case(name: str) -> str:
    """A run of capitals is one word, so `roleARN` gives `role_arn`."""
    return re.sub("[A-Z]+", lambda word: f"_{word[0].lower()}", name)


def unwritten(words: str, convert: Converter = TEXT) -> Table:
    """Return rows for fields that are only checked here, and that other code reads from the source."""
    return dict.fromkeys(words.split(), Row(None, convert))


def object_of(
    table: Table,
    required: str = "",
    always: Manifest | None = None,
    unless: Mapping[str, str] | None = None,
    finish: Iterable[Finish] = (),
    is_partial: bool = False,
) -> Converter:
    """Return a converter for an object with the table's fields.

    `always` has defaults that the result always gets. `unless` maps a field to the one that wins over it.
    With `is_partial`, the object has further fields, which are not this table's business.
    """
    required_keys = required.split()
    winners = unless or {}

    def convert_object(source: Any, scope: FieldScope) -> Any:
        if not isinstance(source, dict):
            return scope.refuse(_type_fault(source, dict))
        faults = scope.faults
        target = dict(always) if always else {}
        _convert_fields(table, winners, is_partial, source, target, scope)
        if not scope.types_only:
            for key in required_keys:
                if source.get(key) is None:
                    scope.refuse("is required.", key)
            if scope.faults == faults:
                for step in finish:
                    step(source, target, scope)
        return target

    return convert_object


def _convert_fields(
    table: Table, winners: Mapping[str, str], is_partial: bool, source: Manifest, target: Manifest, scope: FieldScope
) -> None:
    path = scope.path
    for key, value in source.items():
        if value is None or (is_partial and key not in table):
            continue
        path.append(key)
        if key not in table and scope.refuses_unknown_fields:
            scope.refuse("is not a known field.")
        elif key not in table:
            scope.drop_unknown_field()
        elif key in winners and source.get(winners[key]):
            with scope.checking_types_only():
                table[key].convert(value, scope)
        else:
            name, convert, keeps_empty = table[key]
            converted = convert(value, scope)
            if name == HERE:
                target.update(converted or {})
            elif name and (converted or (keeps_empty and converted is not None)):
                target[name] = converted
        path.pop()


def strictly(convert: Converter) -> Converter:
    """Return a converter under which an unknown field is a fault."""

    def convert_strictly(value: Any, scope: FieldScope) -> Any:
        before = scope.refuses_unknown_fields
        scope.refuses_unknown_fields = True
        converted = convert(value, scope)
        scope.refuses_unknown_fields = before
        return converted

    return convert_strictly


def at_most_one(words: str) -> Finish:
    keys = words.split()

    def check(source: Manifest, target: Manifest, scope: FieldScope) -> None:
        given = [key for key in keys if source.get(key)]
        if len(given) > 1:
            scope.refuse(f"cannot be given together with {given[0]}.", given[1])

    return check


def at_least_one(words: str) -> Finish:
    keys = words.split()

    def check(source: Manifest, target: Manifest, scope: FieldScope) -> None:
        if not any(source.get(key) for key in keys):
            scope.refuse(f"needs one of {', '.join(keys)}.")

    return check


def exactly_one(words: str) -> list[Finish]:
    return [at_least_one(words), at_most_one(words)]


def with_unique_names(convert_item: Converter) -> Converter:
    """Return a converter for a list of objects that each write a `name`."""

    def check(items: list[Manifest], scope: FieldScope) -> Any:
        seen = set()
        for index, item in enumerate(items):
            if item.get("name") in seen:
                scope.refuse("is the name of an earlier item too.", index, "name")
            if item.get("name"):
                seen.add(item["name"])
        return items

    return then(each(convert_item), check)
