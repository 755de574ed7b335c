"""Checks the types of the fields of a kubeconfig's cluster and user, so that a mistake is named and is no traceback."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class _Type(NamedTuple):
    description: str
    accepts: Callable[[Any], bool]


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


_STRING = _Type("a string", lambda value: isinstance(value, str))
_SCALAR = _Type("a string", _is_scalar)  # YAML reads some names and passwords as numbers
_MAPPING = _Type("a mapping", lambda value: isinstance(value, dict))
_STRINGS = _Type("a list of strings", _is_list_of_scalars)
_NAMED = _Type("a list of named entries", _is_named_list)

# A mapping comes before its own fields.
_FIELDS = {
    "cluster": dict.fromkeys(["server", "proxy-url", "tls-server-name", "certificate-authority"], _STRING),
    "user": {
        **dict.fromkeys(["client-certificate", "client-key", "tokenFile"], _STRING),
        **dict.fromkeys(["token", "username", "password", "as", "as-uid"], _SCALAR),
        "as-groups": _STRINGS,
        "as-user-extra": _Type("a mapping of lists of strings", _is_mapping_of_lists),
        "exec": _MAPPING,
        "exec.command": _STRING,
        "exec.args": _STRINGS,
        "exec.env": _NAMED,
        "auth-provider": _MAPPING,
        "auth-provider.name": _STRING,
        "auth-provider.config": _MAPPING,
        "auth-provider.config.idp-certificate-authority": _STRING,
    },
}


def type_mistake(section: str, entry: Mapping[str, Any]) -> str | None:
    """Describe the first field that has the wrong type. Its value may be a secret, and is not quoted."""
    for path, expected in _FIELDS[section].items():
        if entry.get("token") and path.startswith(("exec", "auth-provider")):  # Beside a token, these are never used.
            continue
        value: Any = entry
        for key in path.split("."):
            value = value.get(key) if value else None
        if value and not expected.accepts(value):
            return f"{path} must be {expected.description}"
    return None
