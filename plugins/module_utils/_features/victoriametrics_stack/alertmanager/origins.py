"""Says in a comment which items of Alertmanager's document are whose, and reads that back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, List

from ...._base.data import dig
from ...._base.errors import InputError
from ...._base.yaml_writer import YamlWriter
from ..core.admission import Candidate
from ..core.loaded import Name, Stored, stored_text
from ..core.objects import KubeObject
from ..core.yaml_text import parse_yaml
from .selected_configs import SECTIONS, items_of

KIND = "VMAlertmanagerConfig"
_HEADING = f"# The last items of each list are from these objects. The numbers count {', '.join(SECTIONS)}.\n"
_ORIGIN = re.compile(r"^# (\S+/\S+)((?: [0-9]{1,9}){4})$", re.MULTILINE)


def origins_of(admitted: Sequence[Candidate]) -> str:
    def line(candidate: Candidate) -> str:
        counts = (str(len(items_of(candidate.items, section))) for section in SECTIONS)
        return f"# {candidate.scope.kube_object.key} {' '.join(counts)}\n"

    return _HEADING + "".join(map(line, admitted))


def stored_in(holder: KubeObject | None, key: str, writer: YamlWriter) -> Stored:
    text = stored_text(holder, key)
    if text.startswith(_HEADING):
        return Stored(holder, _Items(text, writer))
    is_merged = '\n"templates":' in text  # Any other is the base as it was given.
    return Stored(holder, unnamed=len(_lists_in(text)["receivers"]) if is_merged else 0)


class _Items(Mapping[Name, List[str]]):
    """Most runs ask only for the names, which the comment gives without the document being parsed."""

    def __init__(self, text: str, writer: YamlWriter) -> None:
        self._text = text
        self._writer = writer
        self._counts = {Name(KIND, key): counts for key, counts in _ORIGIN.findall(text)}

    def __iter__(self) -> Iterator[Name]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __getitem__(self, name: Name) -> list[str]:
        return self._texts[name]

    @cached_property
    def _texts(self) -> dict[Name, list[str]]:
        remaining = _lists_in(self._text)
        texts: dict[Name, list[str]] = {name: [] for name in self._counts}
        for name, counts in reversed(self._counts.items()):
            for section, count in zip(SECTIONS, map(int, counts.split())):
                start = max(len(remaining[section]) - count, 0)
                texts[name] += [self._writer.text([{section: item}]) for item in remaining[section][start:]]
                del remaining[section][start:]
        return texts


def _lists_in(text: str) -> dict[str, list[Any]]:
    try:
        data = parse_yaml(text)
    except InputError:
        data = None
    lists = [dig(data, *(("route", "routes") if section == "route" else (section,))) for section in SECTIONS]
    return {section: items if isinstance(items, list) else [] for section, items in zip(SECTIONS, lists)}
