"""Notes the members of a set that the engine's lists come across, so that a prune need not list them again."""

from __future__ import annotations

from collections.abc import Callable

from ...._base.data import Manifest
from ...._cluster.discovery import Resource
from ...._engine import Identity, Target, WriteHook, identity_of


class SeenMembers(WriteHook):
    def __init__(self, is_member: Callable[[Manifest], bool]) -> None:
        self._is_member = is_member
        self._covered: set[tuple[str, str, str | None]] = set()
        self.not_in_input: dict[Identity, Target] = {}

    def note_listed(self, resource: Resource, live: Manifest) -> None:
        if self._is_member(live):
            self.not_in_input[identity_of(resource, live)] = Target(resource, live, live)

    def note_whole_list(self, resource: Resource, namespace: str | None) -> None:
        self._covered.add((resource.group, resource.kind, namespace))

    def covers(self, resource: Resource, namespace: str | None) -> bool:
        return any((resource.group, resource.kind, scope) in self._covered for scope in (None, namespace))
