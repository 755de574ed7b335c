"""Runs Helm, and runs it again if a server was busy. None of its commands here writes to the cluster."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..sources.programs import SourceFailed, run_program

_TRIES = 6
_FIRST_PAUSE = 0.25
_BUSY = re.compile(
    r"too many requests|currently unable to handle|service ?unavailable|\b(429|503) [a-z]"
    # Helm gives only the server's words, so any failed lookup counts that is not known to fail for good.
    r"|error calling lookup:(?!.*(forbidden|unauthorized|could not find|wrong number|expected))",
    re.IGNORECASE | re.DOTALL,
)


def run_helm(
    command: Sequence[str],
    environ: Mapping[str, str],
    subject: str,
    explain: Callable[[str], str],
    folder: Path,
    descriptors: Sequence[int],
) -> bytes:
    errors: list[str] = []

    def remembering(error: str) -> str:
        errors.append(error)
        return explain(error)

    while True:
        tries = len(errors) + 1
        try:
            return run_program(command, environ, subject, remembering, folder, descriptors)
        except SourceFailed:
            if len(errors) < tries or tries == _TRIES or not _BUSY.search(errors[-1]):
                raise
        time.sleep(_FIRST_PAUSE * 2 ** (tries - 1))
