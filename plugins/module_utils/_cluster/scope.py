"""The one rule for `namespaces`: each can be read on its own, so that Roles are enough, and none means all."""

from __future__ import annotations

from collections.abc import Sequence

_FEW_NAMESPACES = 4
ITEMS_PER_REQUEST = 25  # a request of its own takes about as long as this many items of a list


def scopes_of(namespaces: Sequence[str]) -> list[str | None]:
    """Return where to list a namespaced kind. None stands for all namespaces."""
    return [*namespaces] or [None]


def scope_holding(namespace: str, namespaces: Sequence[str]) -> str | None:
    """Return the scope whose list has the objects of this namespace."""
    return namespace if namespaces else None


def are_many(namespaces: Sequence[str]) -> bool:
    """Whether one list across the cluster is worth a try, in place of one in each of these."""
    return len(namespaces) > _FEW_NAMESPACES
