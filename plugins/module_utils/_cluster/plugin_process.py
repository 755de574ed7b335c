"""Runs a credential plugin's process with a time limit and the user's terminal, and shows its stderr at once."""

from __future__ import annotations

import os
import subprocess
import termios
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import field

from .._base.quick_dataclass import dataclass
from .._base.redaction import HIDDEN

_LINES_KEPT = 10
# A browser that the plugin has started keeps its stderr open, so the end of that is not awaited for longer.
_LAST_WORDS_SECONDS = 0.5


@dataclass(frozen=True)
class PluginOutput:
    exit_code: int | None  # None if the time ran out
    stdout: bytes = field(repr=False)
    stderr: str  # its last lines


def run_plugin(
    command: Sequence[str],
    environ: Mapping[str, str],
    stdin: int | None,
    timeout: float,
    show: Callable[[str], None],
    secrets: Sequence[str],
) -> PluginOutput:
    last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
    read_end, write_end = os.pipe()

    def relay() -> None:
        for line in _lines(read_end, secrets):
            last_lines.append(line)
            show(line)

    reader = threading.Thread(target=relay, name="credential-plugin", daemon=True)
    reader.start()
    try:
        done = subprocess.run(
            command,
            env=environ,
            stdin=subprocess.DEVNULL if stdin is None else stdin,
            stdout=subprocess.PIPE,
            stderr=write_end,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        done = None
    finally:
        os.close(write_end)
        reader.join(_LAST_WORDS_SECONDS)
    stderr = "\n".join(last_lines.copy())
    return PluginOutput(done.returncode, done.stdout, stderr) if done else PluginOutput(None, b"", stderr)


@contextmanager
def user_input(terminal: str | None) -> Iterator[int | None]:
    """Yield the terminal's file descriptor, or None if there is no terminal that this user can open."""
    with ExitStack() as stack:
        stdin = None
        if terminal:
            with suppress(OSError, termios.error):
                descriptor = os.open(terminal, os.O_RDWR | os.O_NOCTTY)
                stack.callback(os.close, descriptor)
                # A plugin that is killed while it asks for a password would leave the terminal's echo off.
                stack.callback(_restore, descriptor, termios.tcgetattr(descriptor))
                stdin = descriptor
        yield stdin


def _restore(terminal: int, attributes: list[int | list[bytes | int]]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(terminal, termios.TCSANOW, attributes)


def _lines(descriptor: int, secrets: Sequence[str]) -> Iterator[str]:
    """Yield text as it arrives. A prompt ends with no line break, so none is awaited."""
    with open(descriptor, "rb", buffering=0) as pipe:
        while chunk := pipe.read(65536):
            text = chunk.decode(errors="replace")
            for secret in secrets:
                text = text.replace(secret, HIDDEN)
            yield from filter(None, map(str.rstrip, text.splitlines()))
