"""Texts that one run leaves to the next, each under a digest of all that it was made from. None can be out of date."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping


class Memo:
    """`used` is what the next run gets, so whatever a run does not ask for is forgotten. It must hold no secret."""

    def __init__(self, earlier: Mapping[bytes, list[str]]) -> None:
        self._earlier = earlier
        self.used: dict[bytes, list[str]] = {}

    def get(self, key: bytes) -> list[str] | None:
        if key in self._earlier:
            self.used[key] = self._earlier[key]
        return self.used.get(key)

    def put(self, key: bytes, texts: list[str]) -> None:
        self.used[key] = texts


def digest_of(*inputs: object) -> bytes:
    """Each input must be wholly shown by its repr."""
    return hashlib.sha256(repr(inputs).encode()).digest()
