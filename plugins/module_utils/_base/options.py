"""Checks options by a module's argument spec, where Ansible does not: in the daemon's settings and a filter's keywords.

An option is declared once, in its module's documentation, from which _options.py is generated. A test holds the
conversions here to those of Ansible.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import fields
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
_CLASSES: dict[str, Any] = {
    "str": str,
    "path": str,
    "bool": bool,
    "int": int,
    "float": (int, float),
    "list": list,
    "dict": dict,
}
EVERY_TYPE = tuple(_EXPECTED)


def checked(spec: Mapping[str, Any], value: Any, name: str, converts: Collection[str] = EVERY_TYPE) -> Any:
    """Return the value as the module would get it. `name` is what an error calls it.

    A value is converted only to the types in `converts`. For an option of any other type, it must have that type.
    """
    if value is None:
        if spec.get("required") or spec.get("default") is not None:
            raise InputError(f"{name} needs a value. Give {_EXPECTED.get(spec['type'], 'one')}.")
        return None
    value = _of_type(spec["type"], value, name, converts)
    if spec["type"] == "list":
        item_spec = {**spec, "type": spec.get("elements", "raw"), "required": "elements" in spec, "default": None}
        return [checked(item_spec, item, f"{name}[{index}]", converts) for index, item in enumerate(value)]
    if "choices" in spec and value not in spec["choices"]:
        raise InputError(f"{name}: {shown(value)} is not allowed. Give one of {', '.join(map(str, spec['choices']))}.")
    if "options" not in spec:
        return value
    options = spec["options"]
    if unknown := [key for key in value if key not in options]:
        raise InputError(f"{name} has no key {shown(unknown[0])}. Its keys are {', '.join(options)}.")
    return {
        key: checked(option, value.get(key, option.get("default")), f"{name}.{key}", converts)
        for key, option in options.items()
    }


def checked_options(specs: Mapping[str, Any], given: Mapping[str, Any], converts: Collection[str]) -> dict[str, Any]:
    """Return a value for each of the specs. An option that is left out or null has its default."""
    values = {}
    for name, spec in specs.items():
        value = spec.get("default") if given.get(name) is None else given[name]
        values[name] = checked(spec, value, name, converts)
    return values


def specs_of(settings: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the specs of those of a module's options that are fields of the dataclass `settings`."""
    return {field.name: options[field.name] for field in fields(settings)}


def _of_type(kind: str, value: Any, name: str, converts: Collection[str]) -> Any:
    if kind == "raw":
        return value
    if kind in converts:
        with suppress(ValueError, TypeError, LookupError, ArithmeticError):
            return _CONVERTERS[kind](value)
    elif isinstance(value, _CLASSES[kind]) and isinstance(value, bool) == (kind == "bool"):
        return value
    given = type_name(value) if isinstance(value, (dict, list)) else shown(value)
    raise InputError(f"{name} must be {_EXPECTED[kind]}, not {given}.")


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
