"""Reads the conditions in an object's status."""

from __future__ import annotations

from ..._base.data import Manifest, dig


def conditions_of(live: Manifest) -> list[Manifest]:
    conditions = dig(live, "status", "conditions")
    return [entry for entry in conditions if dig(entry, "type")] if isinstance(conditions, list) else []


def condition_of(live: Manifest, name: str) -> Manifest:
    return next((entry for entry in conditions_of(live) if entry["type"] == name), {})


def has_condition(live: Manifest, name: str, status: str) -> bool:
    return bool(condition_of(live, name).get("status") == status)
