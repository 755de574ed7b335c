"""Reads what the collection's roles declare about their variables."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..module_utils._converge.load.yaml_reader import read_documents
from .version import COLLECTION_ROOT

_ROLES = COLLECTION_ROOT / "roles"
_OTHER_VARIABLE = re.compile(r"\{\{\s*(\w+)")


def roles() -> list[str]:
    """Return the roles that have variables for users."""
    return sorted(path.parts[-3] for path in _ROLES.glob("*/meta/argument_specs.yml"))


def options_of(role: str) -> dict[str, Any]:
    options: dict[str, Any] = _read(_ROLES / role / "meta" / "argument_specs.yml")["argument_specs"]["main"]["options"]
    return options


def defaults_of(role: str) -> dict[str, Any]:
    return _read(_ROLES / role / "defaults" / "main.yml")


def followed_variable(default: Any) -> str:
    """Return the variable that a default takes its value from, or nothing if it is a plain value."""
    named = _OTHER_VARIABLE.match(default) if isinstance(default, str) else None
    return named[1] if named else ""


def _read(path: Path) -> dict[str, Any]:
    [(line, document)] = read_documents(path.read_text(encoding="utf-8"), str(path), lambda warning: None)
    return dict(document)
