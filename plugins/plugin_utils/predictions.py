"""Carries what a task would have changed in check mode to the later tasks of the run, which may depend on it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .loops import digest


class PredictionFile:
    """Each task runs in a process of its own, so this is a file in the run's folder, which only its user can read."""

    def __init__(self, folder: Path, cluster_identity: Any) -> None:
        self._path = folder / f"steadystate-predictions-{digest(cluster_identity)}"

    def read(self) -> str:
        """Return all predictions so far, as one JSON list."""
        lines = self._path.read_text(encoding="utf-8").splitlines() if self._path.exists() else []
        return json.dumps([each for line in lines for each in json.loads(line)])

    def append(self, predictions: str) -> None:
        if predictions:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"{predictions}\n")
