"""The option `wait_for`, which is the user's own test of readiness."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.data import key_text
from .._base.errors import InputError
from .._base.fields.ignored_fields import split_path
from .._engine import WaitFor


def parse_wait_for(given: Mapping[str, Any], option: str) -> WaitFor:
    keys = {key for key, value in given.items() if value is not None}
    if keys in ({"condition"}, {"condition", "status"}) and given["condition"]:
        # YAML reads an unquoted True as a boolean, but a condition's status is the string "True".
        return WaitFor(str(True if given["status"] is None else given["status"]).capitalize(), given["condition"])
    if keys != {"path", "value"}:
        raise InputError(f"{option} needs either condition, with an optional status, or path and value.")
    if not (path := split_path(given["path"])):
        raise InputError(f"{option}.path is not a path. Write status.phase or /status/phase.")
    if isinstance(given["value"], (dict, list)):
        raise InputError(f"{option}.value must be a string, a number or a boolean.")
    return WaitFor(key_text(given["value"]), path=path)
