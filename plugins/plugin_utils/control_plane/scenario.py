"""Keeps a control plane from one step of a molecule scenario to the next.

A keeper process runs it, and holds a lock on a file for as long as it lives. It stops once that file is deleted. So
nobody signals a process by a stored id, and a scenario whose folder is removed leaves nothing running.
"""

from __future__ import annotations

import fcntl
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from .binaries import SetupError, find_kubectl
from .processes import eventually, exit_on_sigterm

POD_STATES = ("Ready", "Pending")
_READY = "ready"
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Scenario:
    ephemeral: Path  # molecule's ephemeral directory

    @property
    def folder(self) -> Path:
        return self.ephemeral / "control-plane"

    @property
    def lock(self) -> Path:
        return self.folder / "running"

    @property
    def inventory(self) -> Path:
        """Molecule gives this folder to every step as its inventory."""
        return self.ephemeral / "inventory" / "control_plane.yml"

    def start(self, pods: str, lifetime: int) -> bool:
        """Return false if it is running already."""
        if self.inventory.exists() and self._is_running():
            return False
        self.stop()
        self.folder.mkdir(mode=0o700, parents=True)
        self.lock.touch()
        log = self.folder / "keeper.log"
        command = [sys.executable, "-m", str(__package__), "keep", str(self.ephemeral), pods, str(lifetime)]
        with open(log, "wb") as errors:
            keeper = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={
                    **os.environ,
                    "TMPDIR": str(self.folder),
                },  # What a killed keeper leaves then goes with the folder.
                start_new_session=True,
                text=True,
            )
        if keeper.stdout and keeper.stdout.readline().strip() == _READY:
            return True
        keeper.wait()
        problem = log.read_text(encoding="utf-8", errors="replace").strip()
        self.stop()
        raise SetupError(f"The control plane did not start. {problem}")

    def stop(self) -> bool:
        """Return once every process has ended, and false if there was nothing to stop."""
        was_there = self.folder.exists()
        if self.lock.exists():
            with open(self.lock, "rb") as lock:
                self.lock.unlink()
                eventually(lambda: _can_lock(lock.fileno()), "the control plane to stop", timeout=60)
        if was_there:
            shutil.rmtree(self.folder)
        self.inventory.unlink(missing_ok=True)
        return was_there

    def keep(self, pods: str, lifetime: int) -> None:
        """Be the keeper. The inventory file outlasts it, so a later step fails, and reaches no other cluster."""
        from .server import control_plane  # Only the keeper needs its libraries, which are slow to import.

        if missing := [name for name in ("cryptography", "urllib3") if not importlib.util.find_spec(name)]:
            raise SetupError(f"It needs a Python package: {sys.executable} -m pip install {' '.join(missing)}")
        exit_on_sigterm()
        fcntl.flock(os.open(self.lock, os.O_RDONLY), fcntl.LOCK_EX)  # held until the process ends
        threading.Thread(target=self._end_when_unwanted, args=(lifetime,), daemon=True).start()
        with control_plane(controllers=True) as plane:
            plane.node.keep_pods(None, "Ready" if pods == "Ready" else None)
            kubeconfig = shutil.copy(plane.kubeconfig, self.folder / "kubeconfig")
            source = {"kubeconfig": str(kubeconfig), "kubectl_folder": str(find_kubectl().parent)}
            self.inventory.parent.mkdir(exist_ok=True)
            self.inventory.write_text(json.dumps({"plugin": "steadystate.k8s.molecule", **source}), encoding="utf-8")
            print(_READY, flush=True)
            while True:
                time.sleep(1)

    def _end_when_unwanted(self, lifetime: int) -> None:
        deadline = time.monotonic() + lifetime
        while self.lock.exists() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _is_running(self) -> bool:
        if not self.lock.exists():
            return False
        with open(self.lock, "rb") as lock:
            return not _can_lock(lock.fileno())


def _can_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
