"""The one rule for `namespaces`: each is read on its own, so that Roles are enough, and none means all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._base.data import Manifest
from .client import Cluster
from .discovery import Resource
from .errors import ApiError


@dataclass
class Listing:
    """The objects that could be listed, and the error of each scope that could not."""

    items: list[Manifest] = field(default_factory=list)
    failures: dict[str | None, ApiError] = field(default_factory=dict)


def scopes_of(namespaces: Sequence[str]) -> list[str | None]:
    """Return where to list a namespaced kind. None stands for all namespaces."""
    return [*namespaces] or [None]


def scope_holding(namespace: str, namespaces: Sequence[str]) -> str | None:
    """Return the scope whose list has the objects of this namespace."""
    return namespace if namespaces else None


def list_in(
    cluster: Cluster,
    resource: Resource,
    scopes: Sequence[str | None],
    label_selector: str = "",
    trim: Callable[[Manifest], Manifest] = lambda live: live,
) -> Listing:
    """List each scope. One that is refused stops no other, but refused credentials are raised.

    `trim` drops what the caller does not need, page by page.
    """
    listing = Listing()
    for scope in scopes:
        try:
            items: list[Manifest] = []
            for page in cluster.pages(resource, scope, label_selector):
                items = [] if page.is_first else items
                items += map(trim, page.items)
            listing.items += items
        except ApiError as error:
            if error.code == 401:
                raise
            listing.failures[scope] = error
    return listing
