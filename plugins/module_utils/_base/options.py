"""Checks and converts values by a module's argument spec, as Ansible does. A test holds the two together."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from .data import type_name
from .errors import InputError
from .redaction import shown

_WORDS = dict.fromkeys(("y", "yes", "on", "1", "true", "t"), True)
_WORDS.update(dict.fromkeys(("n", "no", "off", "0", "false", "f"), False))
_EXPECTED = {
    "str": "text",
    "path": "a path",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "list": "a list",
    "dict": "a mapping",
}


def checked(spec: Mapping[str, Any], value: Any, name: str) -> Any:
    """Return the value as the module would get it. `name` is what an error calls it."""
    if value is None:
        if spec.get("required") or spec.get("default") is not None:
            raise InputError(f"{name} needs a value. Give {_EXPECTED.get(spec['type'], 'one')}.")
        return None
    value = _converted(spec["type"], value, name)
    if spec["type"] == "list":
        item_spec = {**spec, "type": spec.get("elements", "raw"), "required": "elements" in spec, "default": None}
        return [checked(item_spec, item, f"{name}[{index}]") for index, item in enumerate(value)]
    if "choices" in spec and value not in spec["choices"]:
        raise InputError(f"{name}: {shown(value)} is not allowed. Give one of {', '.join(map(str, spec['choices']))}.")
    return with_defaults(spec["options"], value, f"{name}.") if "options" in spec else value


def with_defaults(options: Mapping[str, Any], given: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    if unknown := [key for key in given if key not in options]:
        raise InputError(f"{prefix[:-1]} has no key {shown(unknown[0])}. Its keys are {', '.join(options)}.")
    return {key: checked(spec, given.get(key, spec.get("default")), prefix + key) for key, spec in options.items()}


def _converted(kind: str, value: Any, name: str) -> Any:
    if kind == "raw":
        return value
    with suppress(ValueError, TypeError, LookupError, ArithmeticError):
        return _CONVERTERS[kind](value)
    given = type_name(value) if isinstance(value, (dict, list)) else shown(value)
    raise InputError(f"{name}: {given} is not allowed. Give {_EXPECTED[kind]}.")


def _text(value: Any) -> str:
    if isinstance(value, (dict, list)):
        raise TypeError
    return str(value)


def _whole_number(value: Any) -> int:
    number = Decimal(_text(value))
    if number != int(number):
        raise ValueError
    return int(number)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else _text(value).split(",")


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise TypeError
    return value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "str": _text,
    "path": lambda value: os.path.expanduser(os.path.expandvars(_text(value))),
    "bool": lambda value: _WORDS[_text(value).lower().strip()],
    "int": _whole_number,
    "float": float,
    "list": _list,
    "dict": _mapping,
}
