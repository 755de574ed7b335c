"""The one rule for `namespaces`: each is read on its own, so that Roles are enough, and none means all."""

from __future__ import annotations

from collections.abc import Sequence


def scopes_of(namespaces: Sequence[str]) -> list[str | None]:
    """Return where to list a namespaced kind. None stands for all namespaces."""
    return [*namespaces] or [None]


def scope_holding(namespace: str, namespaces: Sequence[str]) -> str | None:
    """Return the scope whose list has the objects of this namespace."""
    return namespace if namespaces else None
