"""Finds the entries of `ignore_fields` that no object has, which are most likely misspelt."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.data import Manifest
from ..._base.fields.ignored_fields import values_at
from ..._engine import Options, Target, WriteHook


class IgnoredPaths(WriteHook):
    def __init__(self, targets: Sequence[Target], options: Options) -> None:
        self._of_task = options.ignore_fields
        self._unseen = {*options.ignore_fields, *(path for target in targets for path in target.ignore_fields)}

    def note(self, target: Target, live: Manifest | None) -> None:
        for path in (*self._of_task, *target.ignore_fields):
            if path in self._unseen and (values_at(target.manifest, path) or values_at(live or {}, path)):
                self._unseen.discard(path)

    def warnings(self) -> list[str]:
        return [
            f"ignore_fields: no object has {'.'.join(path)}, in its manifest or in the cluster. Check the spelling."
            for path in sorted(self._unseen)
        ]
