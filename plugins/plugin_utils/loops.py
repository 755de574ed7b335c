"""Notices a loop whose items all prune one set, so that each would delete what the one before it applied."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any

LOOP_REFUSAL = (
    "Nothing was pruned: an earlier item of this loop used the same apply_set, and each item would delete the others' "
    "objects. Give all the objects to one task, or give each item an apply_set of its own."
)


def follows_another_item(folder: Path, use: Any, item: Any) -> bool:
    """Record that a loop's item made this use of a set, and return whether a different item made it first.

    The items of an include run in separate processes, so the record is a file in the run's own folder. It holds hashes.
    """
    record = folder / f"steadystate-loop-{digest(use)}"
    if not record.exists():
        record.write_text(digest(item), encoding="utf-8")
    return record.read_text(encoding="utf-8") != digest(item)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
