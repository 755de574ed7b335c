"""Values that remember where they came from, so that they can be written and shown accordingly."""

from __future__ import annotations

from typing import Any

from ...._base.masking import holds_credential, is_credential_key

HIDDEN = "(hidden)"


class ParentText(str):
    """The parent's own text. It may name files, and the program may expand its `%{NAME}`."""


class SecretText(str):
    """The value of a Secret, or text that was made from one."""


class ParentSecretText(ParentText, SecretText):
    pass


class UnreadText(SecretText):
    """Stands for a value that was not read, because the object is only being validated. It passes every check."""


class SecretMapping(dict):  # type: ignore[type-arg]
    """A part of a document that a Secret holds. Its keys and numbers are secret too."""


def marked(value: Any, text: type, mapping: type = dict) -> Any:
    """Return a copy whose strings and mappings have these types."""
    if isinstance(value, dict):
        return mapping((text(key), marked(item, text, mapping)) for key, item in value.items())
    if isinstance(value, list):
        return [marked(item, text, mapping) for item in value]
    return text(value) if isinstance(value, str) else value


def masked(value: Any) -> Any:
    """Return a copy for a diff. It also hides what looks like a credential that was written into an object."""
    if isinstance(value, (SecretText, SecretMapping)) or (isinstance(value, str) and holds_credential(value)):
        return HIDDEN
    if isinstance(value, dict):
        return {key: HIDDEN if is_credential_key(key) else masked(item) for key, item in value.items()}
    return [masked(item) for item in value] if isinstance(value, list) else value
