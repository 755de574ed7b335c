"""Tables of the keys and flags that a program has, by its release.

A table is a text of words. `name:type@120-128` has that type, by default `text`, in the releases 1.120 to 1.128, or in
Alertmanager's 0.120 to 0.128. An end that is left out is open.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .versions import Version

_OPEN_END = 10**6


class Name(NamedTuple):
    name: str
    type: str
    first: int
    last: int

    def is_in(self, version: Version) -> bool:
        return self.first <= version.release[1] <= self.last


def names_in(words: str) -> Iterator[Name]:
    for word in words.split():
        described, at, releases = word.partition("@")
        name, colon, type_name = described.partition(":")
        first, dash, last = releases.partition("-")
        yield Name(name, type_name or "text", int(first or 0), int(last or _OPEN_END))


def why_absent(name: str, what: str, table: Iterable[Name], program: str, version: Version) -> tuple[str, bool]:
    """Return the rest of a sentence about a name that the version lacks, and whether the program surely refuses it."""
    table = list(table)
    major, minor = version.release
    later = [each.first for each in table if each.name == name and each.first > minor]
    if later:
        return f"needs {program} {major}.{min(later)}, and {version.origin} is {version}.", True
    nearest = difflib.get_close_matches(name[:100], [each.name for each in table if each.is_in(version)], n=1)
    hint = f" Did you mean {nearest[0]}?" if nearest else ""
    if version.is_within_tables:
        return f"is no {what} of {program} {version}.{hint}", True
    return f"is no {what} that we know, but {program} may have it in the version of {version.origin}.{hint}", False
