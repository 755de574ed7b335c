"""Checks the types of the fields of a kubeconfig's cluster and user, so that a mistake is named and is no traceback."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .._base.errors import InputError
from .._base.field_tables import ANYTHING, Converter, FieldScope, Table, checked, object_of, then, unwritten


def _must_be(description: str, accepts: Callable[[Any], bool]) -> Converter:
    """An empty value of any type counts as left out."""
    return checked(lambda value: None if accepts(value) else f"must be {description}", ANYTHING)


def _mapping_with(table: Table) -> Converter:
    convert = object_of(table, is_partial=True)
    is_mapping = _must_be("a mapping", lambda value: isinstance(value, dict))
    return then(is_mapping, lambda value, scope: convert(value or {}, scope))


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, (dict, list))


def _is_list_of_scalars(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_scalar, value))


def _is_named_list(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(each, dict) and isinstance(each.get("name"), str) for each in value
    )


def _is_mapping_of_lists(value: Any) -> bool:
    return isinstance(value, dict) and all(_is_scalar(each) or _is_list_of_scalars(each) for each in value.values())


_STRING = _must_be("a string", lambda value: isinstance(value, str))
_SCALAR = _must_be("a string", _is_scalar)  # YAML reads some names and passwords as numbers
_STRINGS = _must_be("a list of strings", _is_list_of_scalars)
_EXEC: Table = {
    **unwritten("command", _STRING),
    **unwritten("args", _STRINGS),
    **unwritten("env", _must_be("a list of named entries", _is_named_list)),
}
_AUTH_PROVIDER: Table = {
    **unwritten("name", _STRING),
    **unwritten("config", _mapping_with(unwritten("idp-certificate-authority", _STRING))),
}
_USER: Table = {
    **unwritten("client-certificate client-key tokenFile", _STRING),
    **unwritten("token username password as as-uid", _SCALAR),
    **unwritten("as-groups", _STRINGS),
    **unwritten("as-user-extra", _must_be("a mapping of lists of strings", _is_mapping_of_lists)),
    **unwritten("exec", _mapping_with(_EXEC)),
    **unwritten("auth-provider", _mapping_with(_AUTH_PROVIDER)),
}
_SECTIONS = {
    "cluster": _mapping_with(unwritten("server proxy-url tls-server-name certificate-authority", _STRING)),
    "user": _mapping_with(_USER),
}


def type_mistake(section: str, entry: Mapping[str, Any]) -> str | None:
    """Describe the first field that has the wrong type. Its value may be a secret, and is not quoted."""
    unused = ("exec", "auth-provider") if entry.get("token") else ()
    used = {key: value for key, value in entry.items() if key not in unused}
    try:
        _SECTIONS[section](used, FieldScope())
    except InputError as error:
        return str(error)
    return None
