"""Places groups in files. vmalert knows a group by its file and its name, so one that moves forgets its alerts."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Dict, NamedTuple, Tuple

from ...._base.data import Manifest
from ..core.admission import fits, split
from ..core.yaml_text import compressed

Placement = Dict[Tuple[str, str], int]  # a file's number, by a group's identity
_LANDMARK = re.compile(r'^# (?P<source>\S+/\S+)$|^[- ] "name": (?P<name>".*")$', re.MULTILINE)


class Group(NamedTuple):
    source: str
    quoted_name: str
    data: Manifest
    text: str  # it starts with a comment that names the selected object

    @property
    def identity(self) -> tuple[str, str]:
        return self.source, self.quoted_name


def placement_in(files: Mapping[int, str]) -> Placement:
    """Return where the groups are in files that we wrote."""
    placement = {}
    for number, text in files.items():
        source = None
        for found in _LANDMARK.finditer(text):
            if source and found["name"]:
                placement[source, found["name"]] = number
            source = found["source"]
    return placement


def pack(groups: Sequence[Group], stored: Placement, budget: int) -> list[Sequence[Group]]:
    """Return at least one file. Each has its groups in their given order, and no name twice."""
    if not any(group.identity in stored for group in groups):
        return [part for batch in _batches(groups) for part in split(batch, lambda group: group.text, budget)] or [[]]
    files: list[list[Group]] = [[] for number in range(1 + max(stored.get(group.identity, 0) for group in groups))]
    for group in groups:
        if group.identity in stored:
            files[stored[group.identity]].append(group)
    files = [_those_that_stay(file, budget) for file in files]
    placed = {group.identity for file in files for group in file}
    _add((group for group in groups if group.identity not in placed), files, budget)
    order = {group.identity: position for position, group in enumerate(groups)}
    return [sorted(file, key=lambda group: order[group.identity]) for file in files]


def _batches(groups: Iterable[Group]) -> list[list[Group]]:
    batches: dict[int, list[Group]] = {}
    uses: Counter[str] = Counter()
    for group in groups:
        batches.setdefault(uses[group.quoted_name], []).append(group)
        uses[group.quoted_name] += 1
    return list(batches.values())


def _text(groups: Iterable[Group]) -> str:
    return "".join(group.text for group in groups)


def _those_that_stay(file: list[Group], budget: int) -> list[Group]:
    file = next(iter(_batches(file)), [])
    if fits(_text(file), budget):
        return file
    return file[: bisect_left(range(1, len(file)), True, key=lambda count: not fits(_text(file[:count]), budget))]


def _add(groups: Iterable[Group], files: list[list[Group]], budget: int) -> None:
    """A group's own compressed size stands for what it adds, which is quick and leaves the file room to grow."""
    sizes = [len(compressed(_text(file))) if file else 0 for file in files]
    names = [{group.quoted_name for group in file} for file in files]
    estimated: set[int] = set()
    for group in groups:
        size = len(compressed(group.text))
        for number in range(len(files) + 1):
            if number == len(files):
                files.append([])
                sizes.append(0)
                names.append(set())
            if number in estimated and sizes[number] + size > budget:
                sizes[number] = len(compressed(_text(files[number])))
                estimated.remove(number)
            if not files[number] or (group.quoted_name not in names[number] and sizes[number] + size <= budget):
                files[number].append(group)
                sizes[number] += size
                names[number].add(group.quoted_name)
                estimated.add(number)
                break
