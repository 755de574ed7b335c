"""Judges YAML that a parent gives in a program's own format, as that program would.

A format has a table of names for each type of mapping. A type may also be `[list]`, `{map}`, a scalar, or one of the
format's own values. `+Other` takes in the keys of another type.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...._base.data import Manifest
from ...._base.errors import InputError
from ...._base.field_tables import FLAG, Converter, FaultOf, Finish, wrong_type
from ...._base.yaml_reader import read_spellings
from ..languages.syntax import Release
from .marks import HIDDEN, ParentSecretText, ParentText, SecretMapping, SecretText, UnreadText
from .names import Name, names_in, why_absent
from .scope import MOST_PROBLEMS, Scope
from .yaml_text import NULL_FAULT, TAKEN_FOR_NULL, repeats_a_key

_RANGES = {"int": (-(2**63), 2**63), "count": (0, 2**64), "count32": (0, 2**32), "float": (-1e309, 1e309)}


class Format:
    def __init__(
        self, keys: Mapping[str, str], values: Mapping[str, Converter], rules: Mapping[str, Sequence[Finish]]
    ) -> None:
        """`rules` are asked about a mapping once its keys and their values have passed."""
        self._keys = keys
        self._values = values
        self._rules = rules
        self._tables: dict[str, tuple[list[Name], list[str]]] = {}

    def check(self, value: Any, type_name: str, scope: Scope, is_strict: bool = True) -> None:
        """A program that is not strict passes over a key that it does not know."""
        if scope.checks_languages and not scope.types_only:
            self._check(value, type_name, scope, is_strict)

    def as_spelled(self, value: Any, text: str, type_name: str) -> Any:
        """Return what `text` was parsed to, but ready to be written again.

        Where the program wants text it takes `1.10`, `007` and `no` as they are spelled, and not as 1.1, 7 and false.
        """
        documents = [each for each in read_spellings(text) if each is not None] if value else []
        mark = ParentSecretText if isinstance(text, SecretText) else ParentText
        return self._as_spelled(value, documents[0], type_name, mark) if documents else value

    def _as_spelled(self, value: Any, spelled: Any, type_name: str, mark: type) -> Any:
        inner = type_name[1:-1]
        if isinstance(value, list) and type_name.startswith("["):
            return [self._as_spelled(item, other, inner, mark) for item, other in zip(value, spelled)]
        if not isinstance(value, dict):
            is_text = type_name in ("text", "secret", "regex") and isinstance(value, (int, float))
            return mark(spelled) if is_text and text_of(value) != spelled else value
        if len(value) != len(spelled) or not (type_name.startswith("{") or type_name in self._keys):
            return value
        types = {each.name: each.type for each in self._table_of(type_name)[0]} if type_name in self._keys else None
        return type(value)(
            (mark(key), self._as_spelled(item, other, inner if types is None else types.get(key, "any"), mark))
            for item, (key, other) in zip(value.values(), spelled.items())
        )

    def _check(self, value: Any, type_name: str, scope: Scope, is_strict: bool) -> None:
        if value is None or type_name == "any" or _has_placeholder(value, scope):
            return
        if type_name.startswith("["):
            self._check_list(value, type_name[1:-1], scope, is_strict)
        elif type_name in self._values:
            self._values[type_name](value, scope)
        elif type_name == "text":
            text_in(value, scope)
        elif type_name == "bool":
            FLAG(value, scope)
        elif type_name in _RANGES:
            _check_number(value, *_RANGES[type_name], scope)
        elif not isinstance(value, dict):
            refuse_type(value, scope, dict)
        elif type_name.startswith("{"):
            for key, item in value.items():
                with scope.at(step_of(key, value)):
                    self._check(item, type_name[1:-1], scope, is_strict)
        else:
            self._check_mapping(value, type_name, scope, is_strict)

    def _check_list(self, items: Any, type_name: str, scope: Scope, is_strict: bool) -> None:
        if not isinstance(items, list):
            refuse_type(items, scope, list)
            return
        for index, item in enumerate(items):
            with scope.at(index):
                self._check({} if item is None and type_name in self._keys else item, type_name, scope, is_strict)

    def _check_mapping(self, mapping: Manifest, type_name: str, scope: Scope, is_strict: bool) -> None:
        table, parts = self._table_of(type_name)
        types = {each.name: each.type for each in table if each.name in mapping and each.is_in(scope.version)}
        faults = scope.faults
        for key, value in mapping.items():
            if len(scope.problems) >= MOST_PROBLEMS:
                return
            if key in types:
                with scope.at(str(key)):
                    self._check(value, types[key], scope, is_strict)
                continue
            fault, is_sure = why_absent(key, "key", table, scope.program, scope.version)
            report = scope.refuse if is_sure and is_strict else scope.warn
            report(fault, key if any(each.name == key for each in table) else step_of(key, mapping))
        if scope.faults == faults:
            read = type(mapping)((key, _as_read(value, types.get(key))) for key, value in mapping.items())
            for part in parts:
                for rule in self._rules.get(part, ()):
                    rule(read, read, scope)

    def _table_of(self, type_name: str) -> tuple[list[Name], list[str]]:
        """Return the type's names, and the types that it is made of."""
        if type_name not in self._tables:
            table, parts = [], [type_name]
            for each in names_in(self._keys[type_name]):
                inner, inner_parts = self._table_of(each.name[1:]) if each.name.startswith("+") else ([each], [])
                table += inner
                parts += inner_parts
            self._tables[type_name] = table, parts
        return self._tables[type_name]


def _as_read(value: Any, type_name: str | None) -> Any:
    return text_of(value) if type_name in ("text", "secret") and isinstance(value, (int, float)) else value


def _has_placeholder(value: Any, scope: Scope) -> bool:
    """What the program puts in its place is not known."""
    return isinstance(value, str) and "%{" in value and scope.program != "alertmanager"


def _check_number(value: Any, least: float, limit: float, scope: Scope) -> None:
    if value.__class__ not in (int, float):
        refuse_type(value, scope, int)
    elif not least <= value < limit:
        scope.refuse("must not be negative." if least == 0 > value else "is too large.")


def refuse_type(value: Any, scope: Scope, *types: type) -> None:
    plain = {} if isinstance(value, dict) else "" if isinstance(value, str) else value
    scope.refuse(wrong_type(plain, *types))


def step_of(key: str, mapping: Manifest) -> str:
    return HIDDEN if isinstance(mapping, SecretMapping) else key


def text_of(value: Any) -> str:
    """Go takes any scalar where it wants text."""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def text_in(value: Any, scope: Scope) -> str | None:
    if isinstance(value, (dict, list)):
        refuse_type(value, scope, str)
        return None
    return text_of(value)


def text_that(fault_of: FaultOf, is_parsed_by_yaml: bool = True) -> Converter:
    """Return a check of a scalar. A fault may quote a part of the text, so one in a Secret's gets no details."""

    def check(value: Any, scope: Scope) -> None:
        text = text_in(value, scope)
        if text is None or _has_placeholder(text, scope):
            return
        if fault := fault_of(text):
            scope.refuse(f"{fault.partition(': ')[0].rstrip('.')}." if isinstance(value, SecretText) else fault)
        elif is_parsed_by_yaml and text in TAKEN_FOR_NULL:
            scope.refuse(NULL_FAULT)

    return check


def pattern_that(fault_of: Callable[[str, Release], str | None], is_parsed_by_yaml: bool = True) -> Converter:
    def check(value: Any, scope: Scope) -> None:
        text_that(lambda text: fault_of(text, scope.version.release), is_parsed_by_yaml)(value, scope)

    return check


def field_that(key: str, fault_of: FaultOf) -> Finish:
    """Return a rule about a text, or about each of a list. Empty text passes, unless it is in a list."""
    check = text_that(fault_of, is_parsed_by_yaml=False)

    def rule(mapping: Manifest, converted: Manifest, scope: Scope) -> None:
        value = mapping.get(key)
        if isinstance(value, list):
            for index, item in enumerate(value):
                with scope.at(key, index):
                    check(item, scope)
        elif text_of(value):
            with scope.at(key):
                check(value, scope)

    return rule


def among(words: str, fold: Callable[[str], str] = str) -> FaultOf:
    choices = words.split()
    return lambda text: None if fold(text) in choices else f"must be one of {', '.join(choices)}."


def required(words: str) -> Finish:
    def rule(mapping: Manifest, converted: Manifest, scope: Scope) -> None:
        for key in words.split():
            if mapping.get(key) in (None, "", []):
                scope.refuse("is required.", key)

    return rule


def at_most_one_given(words: str) -> Finish:
    """Unlike at_most_one, this also counts an empty mapping."""

    def rule(mapping: Manifest, converted: Manifest, scope: Scope) -> None:
        given = [key for key in words.split() if mapping.get(key) not in (None, "")]
        if len(given) > 1:
            scope.refuse(f"cannot be given together with {given[0]}.", given[1])

    return rule


def check_no_key_is_repeated(text: str, scope: Scope) -> None:
    """For text that reaches the program as it is."""
    try:
        if scope.checks_languages and not isinstance(text, UnreadText) and repeats_a_key(text):
            scope.refuse(f"has a mapping with the same key twice, which {scope.program} refuses.")
    except InputError:
        return  # That is reported where the text is parsed.
