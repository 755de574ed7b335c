"""Finds the rules that match an object, at a cost that does not grow with the number of those that do not.

A set of rules is an integer here, in which the bit N stands for the rule at the index N.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...._base.data import Manifest, labels_of


class Match(NamedTuple):
    patterns: Mapping[str, str]  # by api_version, kind, namespace and name
    labels: Mapping[str, str]


class Matcher:
    def __init__(self, matches: Sequence[Match]) -> None:
        self._api_version, self._kind, self._namespace, self._name = (
            _Patterns([each.patterns.get(field) for each in matches])
            for field in ("api_version", "kind", "namespace", "name")
        )
        self._labels = _Labels([each.labels for each in matches])

    def matching(self, manifest: Manifest, namespace: str | None) -> Iterator[int]:
        """Yield the indexes in their order."""
        rules = self._api_version[manifest["apiVersion"]] & self._kind[manifest["kind"]]
        rules &= self._namespace[namespace or ""] & self._name[manifest["metadata"]["name"]]
        rules &= self._labels.accepting(labels_of(manifest))
        while rules:
            lowest = rules & -rules
            yield lowest.bit_length() - 1
            rules ^= lowest


class _Patterns(dict[str, int]):
    """Maps a value of one field to the rules that accept it. Only a pattern with the value's start and end is tried."""

    def __init__(self, patterns: Sequence[str | None]) -> None:
        super().__init__()
        self._indifferent = 0
        self._by_ends: dict[tuple[str, str], dict[str, int]] = {}
        for index, pattern in enumerate(patterns):
            if pattern is None:
                self._indifferent |= 1 << index
                continue
            start, *rest = re.split(r"[][*?]", pattern)
            alike = self._by_ends.setdefault((start, rest[-1] if rest else ""), {})
            alike[pattern] = alike.get(pattern, 0) | 1 << index
        self._lengths = {(len(start), len(end)) for start, end in self._by_ends}

    def __missing__(self, value: str) -> int:
        accepting = self._indifferent
        for start, end in self._lengths:
            for pattern, rules in self._by_ends.get((value[:start], value[len(value) - end :]), {}).items():
                if fnmatchcase(value, pattern):
                    accepting |= rules
        self[value] = accepting
        return accepting


class _Labels:
    def __init__(self, wanted: Sequence[Mapping[str, str]]) -> None:
        self._by_label: dict[tuple[str, str], int] = {}
        self._by_key: dict[str, int] = {}
        for index, labels in enumerate(wanted):
            for key, value in labels.items():
                self._by_key[key] = self._by_key.get(key, 0) | 1 << index
                self._by_label[key, value] = self._by_label.get((key, value), 0) | 1 << index

    def accepting(self, labels: Mapping[str, object]) -> int:
        refusing = 0
        for key, asking in self._by_key.items():
            value = labels.get(key)
            satisfied = self._by_label.get((key, value), 0) if isinstance(value, str) else 0
            refusing |= asking & ~satisfied
        return ~refusing
