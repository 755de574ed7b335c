"""YAML that a parent holds as text, or names."""

from __future__ import annotations

from typing import Any

from ...._base.errors import InputError
from .marks import ParentSecretText, ParentText, SecretMapping, SecretText, UnreadText, marked
from .scope import Scope
from .yaml_text import parse_yaml


def parsed(text: str, expected: type, scope: Scope) -> Any:
    """Return the list or mapping, which is empty if the text is, or after a fault."""
    is_secret = isinstance(text, SecretText)
    try:
        value = None if isinstance(text, UnreadText) else parse_yaml(text)
    except InputError as error:
        # The parser's own words may include a character or two of the text.
        scope.refuse("is not valid YAML." if is_secret else f"is not valid YAML: {error}")
        return expected()
    if value is not None and not isinstance(value, expected):
        scope.refuse(f"must hold a YAML {'list' if expected is list else 'mapping'}.")
        return expected()
    value = value or expected()
    return marked(value, ParentSecretText, SecretMapping) if is_secret else marked(value, ParentText)
