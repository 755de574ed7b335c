"""Hands a plugin's credential on to the later tasks of one run, each of which is a process of its own."""

from __future__ import annotations

import fcntl
import hashlib
import io
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import astuple, field
from typing import IO, Any

from .._base.quick_dataclass import dataclass


@dataclass(frozen=True)
class IssuedCredential:
    token: str = field(repr=False)
    certificate: str = field(repr=False)  # with its key, as PEM
    expires_at: float = math.inf


class CredentialCache:
    """One file in the run's folder for each set of `inputs`. Without a usable folder, nothing is kept."""

    def __init__(self, run_folder: str | None, inputs: Any) -> None:
        digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
        self._path = os.path.join(run_folder, f"steadystate-credential-{digest}") if run_folder else None

    def get_or_issue(self, issue: Callable[[], IssuedCredential]) -> IssuedCredential:
        """The lock is held while `issue` runs, so tasks that start together share one login."""
        with self._locked() as file:
            kept = _load(file)
            if kept and time.time() < kept.expires_at:
                return kept
            issued = issue()
            _store(file, json.dumps(astuple(issued)).encode())
            return issued

    def discard(self, refused: IssuedCredential) -> None:
        """Another task may have replaced the refused credential already, and its replacement stays."""
        with self._locked() as file:
            if _load(file) == refused:
                _store(file, b"")

    @contextmanager
    def _locked(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            file: IO[bytes] = io.BytesIO()
            if self._path:
                with suppress(OSError):
                    file = stack.enter_context(open(self._path, "r+b", buffering=0, opener=_open_private))
                    fcntl.flock(file, fcntl.LOCK_EX)
            yield file


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def _load(file: IO[bytes]) -> IssuedCredential | None:
    try:
        return IssuedCredential(*json.load(file))
    except (OSError, ValueError):  # The file is new, or a task was killed while it wrote.
        return None


def _store(file: IO[bytes], content: bytes) -> None:
    with suppress(OSError):  # On a full disk, the next task runs the plugin itself.
        file.seek(0)
        file.truncate()
        file.write(content)
