"""Which watches a controller needs, and which of their events call for a run."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Optional

from ....module_utils._base.label_selectors import Requirement, matches
from ....module_utils._cluster.discovery import Resource

Name = tuple[Optional[str], str]  # with its namespace
Selector = tuple[Requirement, ...]  # the empty one matches every object


class Watched(NamedTuple):
    """One watch."""

    resource: Resource
    namespace: str | None
    label_selector: str = ""
    field_selector: str = ""

    @property
    def across(self) -> Watched:
        return self._replace(namespace=None)


@dataclass
class Interest:
    """The objects of one watch that matter: those that a run used, and those that it would select."""

    names: set[Name] = field(default_factory=set)
    selectors: dict[str | None, set[Selector]] = field(default_factory=dict)  # by namespace; None is for any
    is_in_use: bool = False  # whether the run found anything there

    def includes(self, name: Name, labels: Mapping[str, str]) -> bool:
        return name in self.names or any(
            matches(selector, labels) for namespace in (None, name[0]) for selector in self.selectors.get(namespace, ())
        )

    def add(self, other: Interest) -> None:
        self.names |= other.names
        for namespace, selectors in other.selectors.items():
            self.selectors.setdefault(namespace, set()).update(selectors)
        self.is_in_use |= other.is_in_use


Interests = Mapping[Watched, Interest]


def joined(*many: Interests) -> Interests:
    result: dict[Watched, Interest] = {}
    for interests in many:
        for watched, interest in interests.items():
            result.setdefault(watched, Interest()).add(interest)
    return result


def widened(interests: Interests, refused: Collection[Watched]) -> Interests:
    """Put one watch across the cluster in the place of a kind's watches, unless that has been refused."""
    by_kind: dict[Watched, list[Watched]] = {}
    for watched in interests:
        by_kind.setdefault(watched.across, []).append(watched)
    return joined(
        *(
            {across if len(narrow) > 1 and across not in refused else watched: interests[watched]}
            for across, narrow in by_kind.items()
            for watched in narrow
        )
    )


def can_be_narrowed(watched: Watched, interest: Interest) -> bool:
    """Whether it is across the cluster only because one list served all the listed namespaces."""
    return watched.namespace is None and bool(interest.selectors) and None not in interest.selectors


def narrowed(interests: Interests, refused: Collection[Watched]) -> Interests:
    """An account may be allowed to list across the cluster, and to watch only in its namespaces."""
    result: list[Interests] = []
    for watched, interest in interests.items():
        if watched not in refused or not can_be_narrowed(watched, interest):
            result.append({watched: interest})
            continue
        for namespace, selectors in interest.selectors.items():
            names = {name for name in interest.names if name[0] == namespace}
            part = Interest(names, {namespace: selectors}, interest.is_in_use)
            result.append({watched._replace(namespace=namespace): part})
    return joined(*result)


def by_priority(interests: Interests) -> list[Watched]:
    """A change is likeliest where there are objects, and next among the kinds and namespaces that have some."""
    in_use = [watched for watched, interest in interests.items() if interest.is_in_use]
    kinds, namespaces = {each.resource for each in in_use}, {None, *(each.namespace for each in in_use)}

    def rank(watched: Watched) -> tuple[bool, bool, bool, str]:
        is_in_use = interests[watched].is_in_use
        return not is_in_use, watched.namespace not in namespaces, watched.resource not in kinds, str(watched)

    return sorted(interests, key=rank)
