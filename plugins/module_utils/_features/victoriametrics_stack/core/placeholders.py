"""A selected object's `%{NAME}` stays plain text unless the run lists the name.

In a credential that would be a password which anyone can guess, and which its owner does not have.
"""

from __future__ import annotations

import re
from typing import Any

from ...._base.field_tables import snake_case
from ...._base.masking import holds_credential, is_credential_key
from .scope import Scope

_PLACEHOLDER = re.compile(r"%\{([A-Za-z_][A-Za-z0-9_.-]*)\}")
_UNLISTED = "has a placeholder %{NAME} whose name allowed_env_placeholders does not list"
IN_CREDENTIAL = f"{_UNLISTED}. That text itself would become the credential."


def has_unlisted_placeholder(text: str, scope: Scope) -> bool:
    if "%{" not in text or scope.is_parent or scope.program == "alertmanager":
        return False
    return not set(_PLACEHOLDER.findall(text)) <= set(scope.run.settings.allowed_env_placeholders)


def filled_in(text: str, scope: Scope, value: str) -> str:
    """Return the text as the program would read it, if each variable that it replaces had this value."""
    allowed = scope.run.settings.allowed_env_placeholders
    if scope.program == "alertmanager":
        return text
    return _PLACEHOLDER.sub(lambda found: value if scope.is_parent or found[1] in allowed else found[0], text)


def check_placeholders(value: Any, scope: Scope, *steps: str | int) -> None:
    if isinstance(value, (dict, list)):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_placeholders(item, scope, *steps, step)
    elif isinstance(value, str) and has_unlisted_placeholder(value, scope):
        key = snake_case(next((step for step in reversed(steps) if isinstance(step, str)), ""))
        if key == "username" or is_credential_key(key) or holds_credential(value):
            scope.refuse(IN_CREDENTIAL, *steps)
        else:
            scope.warn(f"{_UNLISTED}, so it stays plain text.", *steps)
