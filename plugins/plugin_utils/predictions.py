"""Carries what a task would have changed in check mode to the later tasks of the run, which may depend on it."""

from __future__ import annotations

import json
import secrets
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from .run_records import digest

# It is made before Ansible forks, so all tasks have it, and it is never written to a file.
_KEY = secrets.token_hex(16)


class PredictionFile:
    """Each task runs in a process of its own, so this is a file in the run's folder, which only its user can read."""

    def __init__(self, folder: Path, cluster_identity: Any, trials: Sequence[str] = ()) -> None:
        """The predictions of a trial are seen only by the same trial, and by those inside it."""
        names = ["steadystate-predictions", digest(cluster_identity), *trials]
        *self._outer, self._own = (folder / "-".join(names[:count]) for count in range(2, len(names) + 1))

    def read_for(self, author: str) -> str:
        """Return the option `predictions`. A task that is tried again starts from where it started the first time."""
        lines = _lines_of(self._own)
        earlier = list(takewhile(lambda line: not line.startswith(author), lines))
        if len(earlier) < len(lines):
            self._own.write_text("".join(f"{line}\n" for line in earlier), encoding="utf-8")
        earlier = [line for path in self._outer for line in _lines_of(path)] + earlier
        parts = [json.loads(line.partition(" ")[2]) for line in earlier]
        merged = {name: [each for part in parts for each in part[name]] for name in ("prerequisites", "objects")}
        return json.dumps({**merged, "key": _KEY})

    def append(self, author: str, predictions: str) -> None:
        if predictions:
            with self._own.open("a", encoding="utf-8") as file:
                file.write(f"{author} {predictions}\n")

    def clear(self) -> None:
        self._own.unlink(missing_ok=True)


def _lines_of(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
