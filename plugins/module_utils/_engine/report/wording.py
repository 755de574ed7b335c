"""Phrases that several of the engine's messages share."""

from __future__ import annotations


def count_of_objects(count: int) -> str:
    return f"{count:,} objects" if count > 1 else f"{count} object"
