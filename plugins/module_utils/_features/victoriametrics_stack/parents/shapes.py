"""A short notation for the types of fields, and the converters that check a value against it.

A shape is words, one for each field: `name` is text, `name:TYPE` has that type, and `name!` is required. A type is the
name of a shape or of a converter, `[TYPE]` for a list, or `{TYPE}` for a map. A converter returns its value without
the unknown fields, and warns about each.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...._base.data import Manifest
from ...._base.field_tables import (
    ANYTHING,
    FLAG,
    NUMBER,
    NUMBER_OR_TEXT,
    TEXT,
    Converter,
    Row,
    each,
    map_of,
    object_of,
    then,
)
from ...._base.quantity import canonical, value_of
from ..core.scope import Scope

# The API server stores no empty text, list or map, apart from these, and none of these numbers and flags if it is zero.
_KEPT_IF_EMPTY = frozenset({"storageClassName", "volumeAttributesClassName", "apiGroup"})
_DROPPED_IF_ZERO = frozenset(
    {"readOnly", "stdin", "stdinOnce", "tty", "publishNotReadyAddresses", "hostPort", "nodePort", "targetPort"}
    | {"initialDelaySeconds", "periodSeconds", "timeoutSeconds", "successThreshold", "failureThreshold"}
)


class Quantity(str):
    """A quantity as the API server stores it."""

    written: str


def _quantity(value: Any, scope: Scope) -> Any:
    text = str(value) if isinstance(value, (str, int, float)) else ""
    if value_of(text) is None:
        return scope.refuse("must be a quantity, such as 500m, 2 or 512Mi.")
    quantity = Quantity(canonical(text, ""))
    quantity.written = text
    return quantity


_BASIC: dict[str, Converter] = {
    "str": TEXT,
    "int": NUMBER,
    "bool": FLAG,
    "int|str": NUMBER_OR_TEXT,
    "quantity": _quantity,
    "any": ANYTHING,
}


class Shapes:
    def __init__(self, own: Mapping[str, str], kubernetes: Mapping[str, str], converters: Mapping[str, Converter]):
        self._shapes = {**kubernetes, **own}
        self._kubernetes = kubernetes
        self._converters = {**_BASIC, **converters}

    def converter(self, name: str) -> Converter:
        if name not in self._converters:
            self._converters[name] = self._new_converter(name)
        return self._converters[name]

    def _new_converter(self, name: str) -> Converter:
        if name[0] in "[{":
            return (each if name[0] == "[" else map_of)(self.converter(name[1:-1]))
        fields = [word.partition(":") for word in self._shapes[name].split()]
        types = {key.rstrip("!"): kind or "str" for key, colon, kind in fields}
        required = [key[:-1] for key, colon, kind in fields if key.endswith("!")]
        table = {key: Row(key, self.converter(kind), keeps_empty=True) for key, kind in types.items()}
        convert = object_of(table, " ".join(required))
        if name not in self._kubernetes:
            return convert
        omitted = {key for key, kind in types.items() if _is_omitted_if_empty(key, kind)} - set(required)

        def as_stored(value: Manifest, scope: Scope) -> Manifest:
            return {key: item for key, item in value.items() if item or key not in omitted}

        return then(convert, as_stored)


def _is_omitted_if_empty(key: str, kind: str) -> bool:
    return key in _DROPPED_IF_ZERO or (key not in _KEPT_IF_EMPTY and (kind == "str" or kind[0] in "[{"))
