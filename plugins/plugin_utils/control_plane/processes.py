"""Child processes that never outlive their parent."""

from __future__ import annotations

import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_PR_SET_PDEATHSIG = 1
_handed_out: set[int] = set()


def free_port() -> int:
    """Return a loopback port that nothing listens on, and never the same one twice."""
    while True:
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            port: int = listener.getsockname()[1]
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def spawn(command: Sequence[object], log: Path, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start a server. On Linux the kernel ends it with the calling thread, even after a SIGKILL."""
    libc = ctypes.CDLL(None)
    tie = (lambda: libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)) if sys.platform == "linux" else None
    with open(log, "ab") as output:
        return subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            preexec_fn=tie,  # noqa: PLW1509
        )


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def eventually(condition: Callable[[], T], what: str, timeout: float = 30, interval: float = 0.05) -> T:
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {timeout} s waiting for {what}.")
        time.sleep(interval)
    return value


def exit_on_sigterm() -> None:
    """Let `finally` blocks run when the process is told to end."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
