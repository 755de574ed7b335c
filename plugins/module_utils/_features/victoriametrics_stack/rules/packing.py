"""Places groups in files. vmalert knows a group by its file and its name, so one that moves forgets its alerts.

A file can have a name only once. Each use of a name takes another ConfigMap, as the operator has it, until there are no
more. After that a ConfigMap has several files.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Dict, NamedTuple, Tuple

from ...._base.data import Manifest
from ..core.admission import fits, split
from ..core.yaml_text import compressed

_LANDMARK = re.compile(r'^# (?P<source>\S+/\S+)$|^[- ] "name": (?P<name>".*")$', re.MULTILINE)


class Group(NamedTuple):
    source: str
    quoted_name: str
    data: Manifest
    text: str  # it starts with a comment that names the selected object

    @property
    def identity(self) -> tuple[str, str]:
        return self.source, self.quoted_name


class Place(NamedTuple):
    config_map: int
    slot: int = 0

    @property
    def key(self) -> str:
        return f"rules-{self.slot}.yaml" if self.slot else "rules.yaml"


class File(NamedTuple):
    place: Place
    groups: Sequence[Group]


Placement = Dict[Tuple[str, str], Place]  # by a group's identity


def placement_in(files: Mapping[Place, str]) -> Placement:
    """Return where the groups are in files that we wrote."""
    placement = {}
    for place, text in files.items():
        source = None
        for found in _LANDMARK.finditer(text):
            if source and found["name"]:
                placement[source, found["name"]] = place
            source = found["source"]
    return placement


def pack(groups: Sequence[Group], stored: Placement, budget: int, most: int) -> list[File]:
    """Return at least one file, in order. Each has its groups in their given order. They may pass `most` ConfigMaps."""
    shares = _shares(groups, stored, budget, most)
    return [file for number, share in enumerate(shares) for file in _files(number, share, stored)]


def _shares(groups: Sequence[Group], stored: Placement, budget: int, most: int) -> list[Sequence[Group]]:
    """Return the groups of each ConfigMap."""
    known = [group for group in groups if group.identity in stored]
    if not known:
        parts = [part for batch in _batches(groups) for part in split(batch, lambda group: group.text, budget)]
        if len(parts) <= most:
            return parts or [[]]
    last = max((stored[group.identity].config_map for group in known), default=0)
    shares: list[list[Group]] = [[] for number in range(last + 1)]
    for group in known:
        shares[stored[group.identity].config_map].append(group)
    shares = [_those_that_stay(share, budget) for share in shares]
    placed = {group.identity for share in shares for group in share}
    _add((group for group in groups if group.identity not in placed), shares, budget, most)
    order = {group.identity: position for position, group in enumerate(groups)}
    return [sorted(share, key=lambda group: order[group.identity]) for share in shares]


def _files(number: int, share: Sequence[Group], stored: Placement) -> list[File]:
    slots: dict[tuple[str, str], int] = {}
    taken: dict[str, set[int]] = {}
    staying = {group.identity for group in share if stored.get(group.identity, Place(-1)).config_map == number}
    for group in sorted(share, key=lambda group: group.identity not in staying):
        used = taken.setdefault(group.quoted_name, set())
        slot = stored[group.identity].slot if group.identity in staying else 0
        while slot in used:
            slot += 1
        slots[group.identity] = slot
        used.add(slot)
    files: list[list[Group]] = [[] for slot in range(1 + max(slots.values(), default=0))]
    for group in share:
        files[slots[group.identity]].append(group)
    return [File(Place(number, slot), file) for slot, file in enumerate(files)]


def _batches(groups: Iterable[Group]) -> list[list[Group]]:
    batches: dict[int, list[Group]] = {}
    uses: Counter[str] = Counter()
    for group in groups:
        batches.setdefault(uses[group.quoted_name], []).append(group)
        uses[group.quoted_name] += 1
    return list(batches.values())


def _text(groups: Iterable[Group]) -> str:
    return "".join(group.text for group in groups)


def _size(share: Sequence[Group]) -> int:
    return sum(len(compressed(_text(batch))) for batch in _batches(share))


def _those_that_stay(share: list[Group], budget: int) -> list[Group]:
    def has_room(groups: Sequence[Group]) -> bool:
        return fits(_text(groups), budget) if len(_batches(groups)) < 2 else _size(groups) <= budget

    if has_room(share):
        return share
    return share[: bisect_left(range(1, len(share)), True, key=lambda count: not has_room(share[:count]))]


def _add(groups: Iterable[Group], shares: list[list[Group]], budget: int, most: int) -> None:
    """A group's own compressed size stands for what it adds, which is quick and leaves the ConfigMap room to grow."""
    sizes = [_size(share) for share in shares]
    uses = [Counter(group.quoted_name for group in share) for share in shares]
    estimated: set[int] = set()

    def has_room(number: int, size: int) -> bool:
        if number in estimated and sizes[number] + size > budget:
            sizes[number] = _size(shares[number])
            estimated.remove(number)
        return not shares[number] or sizes[number] + size <= budget

    for group in groups:
        size, name = len(compressed(group.text)), group.quoted_name
        by_uses = sorted(range(len(shares)), key=lambda number: uses[number][name])
        allowed = (number for number in by_uses if len(shares) >= most or not uses[number][name])
        number = next((each for each in allowed if has_room(each, size)), len(shares))
        if number == len(shares):
            shares.append([])
            sizes.append(0)
            uses.append(Counter())
        shares[number].append(group)
        sizes[number] += size
        uses[number][name] += 1
        estimated.add(number)
