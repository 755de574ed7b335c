"""Gives a program secrets that it expects in files, without writing them to the disk."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


class AnonymousFiles(ExitStack):
    """Use it in a `with` block, and pass `descriptors` on to the program. `folder` is private, and holds no data."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.descriptors: list[int] = []
        self._folder = folder
        self._pipes = 0

    def path_of(self, text: str) -> str:
        """Return a path at which a program can read the text, any number of times."""
        if not hasattr(os, "memfd_create"):
            # On macOS, all who open /dev/fd/N share one position, so a second reading would find nothing.
            self._pipes += 1
            return self.enter_context(_named_pipe(self._folder / f"pipe-{self._pipes}", text.encode()))
        file = self.enter_context(open(os.memfd_create("steadystate"), "wb"))  # noqa: SIM115
        os.fchmod(file.fileno(), 0o600)
        file.write(text.encode())
        file.flush()
        self.descriptors.append(file.fileno())
        return f"/dev/fd/{file.fileno()}"


@contextmanager
def _named_pipe(path: Path, data: bytes) -> Iterator[str]:
    done = threading.Event()
    turn = threading.Lock()

    def serve() -> None:
        while not done.is_set():
            with suppress(BrokenPipeError), open(path, "wb") as pipe:  # This waits for a reader.
                with turn:
                    if done.is_set():
                        return
                    # The next reader gets a new pipe, or else this one could be sent the data twice.
                    os.mkfifo(f"{path}.next", 0o600)
                    os.replace(f"{path}.next", path)
                pipe.write(data)

    os.mkfifo(path, 0o600)
    server = threading.Thread(target=serve, daemon=True)
    server.start()
    try:
        yield str(path)
    finally:
        with turn:
            done.set()
            last_reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        server.join()
        os.close(last_reader)
        path.unlink()
