"""Times whole processes, and counts their requests in the audit log."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from tools.control_plane.admin_client import Request
from tools.control_plane.checkout import with_collection
from tools.control_plane.server import ControlPlane


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float  # of the process and its children, without the API server
    megabytes: float  # the peak of the largest process
    requests: Sequence[Request]
    output: str

    @property
    def writes(self) -> int:
        return sum(request.is_write for request in self.requests)


def measure(plane: ControlPlane, *command: object) -> Measurement:
    log = plane.folder / "benchmark.log"
    environment = {**with_collection(plane.environment()), "TMPDIR": str(plane.folder)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Every tool runs as Python does by default.
    # Linux counts the memory that a child had before it became the command, so a small process starts it.
    peak = plane.folder / "peak"
    with open(log, "wb") as output, plane.cluster.audit() as requests:
        code = subprocess.call(
            [sys.executable, "-I", "-S", "-c", _TIMER, str(peak), *map(str, command)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    if code:
        raise RuntimeError(f"{command[0]} ended with code {code}:\n{log.read_text(encoding='utf-8')[-2000:]}")
    seconds, cpu_seconds, kilobytes = map(float, peak.read_text(encoding="utf-8").split())
    return Measurement(seconds, cpu_seconds, kilobytes / 1024, requests, log.read_text(encoding="utf-8"))


def median(measurements: Sequence[Measurement]) -> Measurement:
    return sorted(measurements, key=lambda measurement: measurement.seconds)[len(measurements) // 2]


_TIMER = """
import os, resource, sys, time
started = time.monotonic()
code = os.spawnvp(os.P_WAIT, sys.argv[2], sys.argv[2:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as file:
    print(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=file)
sys.exit(code)
"""
