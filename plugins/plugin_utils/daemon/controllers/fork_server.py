"""Forks the runs' processes, which a process that has threads cannot safely do itself.

multiprocessing's own server listens on a socket in the temporary folder. This one inherits a socket, and needs no file.
"""

from __future__ import annotations

import importlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any

Work = Callable[[Connection], None]
_ANSWER_SECONDS = 60


class _Server:
    """A child is reaped only on request, so its pid is never another process's when it is killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._control, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: object, pipe: Connection | None = None) -> int:
        with self._lock:
            try:
                self._control.send(request)
                if pipe:
                    send_handle(self._control, pipe.fileno(), self._process.pid)
                if not self._control.poll(_ANSWER_SECONDS):
                    raise TimeoutError
                answer: int | OSError = self._control.recv()
            except (EOFError, OSError):
                self._process.kill()
                raise OSError(f"the process that forks the runs ended with the code {self._process.wait()}") from None
        if isinstance(answer, OSError):
            raise answer
        return answer


class Child:
    def __init__(self, server: _Server, work: Work, modules: Sequence[str]) -> None:
        self._server = server
        self.pipe, theirs = Pipe()
        with theirs:
            self._pid = server.ask((work, modules), theirs)

    def end(self) -> int | None:
        """Kill it, and return its exit code. If its server is gone, it ends when it finds its pipe closed."""
        try:
            return self._server.ask(self._pid)
        except OSError:
            return None
        finally:
            self.pipe.close()


class ForkServer:
    """It starts when it is first needed, and again after it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: _Server | None = None

    def fork(self, work: Work, modules: Sequence[str]) -> Child:
        """Call `work` in a new process that has `modules` imported already, or raise OSError."""
        with self._lock:
            if not (self._server and self._server.is_alive):
                self._server = _Server()
            server = self._server
        return Child(server, work, modules)


def _serve(control: Connection) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the daemon decides how long a run may go on
        signal.signal(number, signal.SIG_IGN)
    children: set[int] = set()
    with suppress(EOFError, OSError):
        while True:
            request: Any = control.recv()
            if isinstance(request, int):
                children.remove(request)
                control.send(_end(request))
                continue
            with Connection(recv_handle(control)) as pipe:
                answer = _fork(control, pipe, *request)
            if isinstance(answer, int):
                children.add(answer)
            control.send(answer)
    for pid in children:
        _end(pid)


def _fork(control: Connection, pipe: Connection, work: Work, modules: Sequence[str]) -> int | OSError:
    for module in modules:
        importlib.import_module(module)
    try:
        pid = os.fork()
    except OSError as error:
        return error
    if pid:
        return pid
    code = 1
    try:
        control.close()
        work(pipe)
        code = 0
    finally:
        os._exit(code)


def _end(pid: int) -> int:
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
