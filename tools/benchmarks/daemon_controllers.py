"""The daemon as the stack's manager: the delay until a scrape object is in the configuration, bursts, and memory."""

from __future__ import annotations

import asyncio
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.daemon import Daemon, set_kserve_config
from tests.support.daemon_runs import RUNS, STACK, at_rest, manager
from tests.support.pods import ON
from tests.support.stack_runs import agent_config
from tests.support.vm_runners import desk, prepare_namespace
from tools.benchmarks._scrapes import NAMESPACE, create_scrapes, plane_with_agent
from tools.benchmarks.daemon import latencies, realistic_review
from tools.benchmarks.victoriametrics_configs import scrape_object
from tools.control_plane.admin_client import ref
from tools.control_plane.server import ControlPlane

FEW, FEW_SECONDS = 100, 2
MANY, MANY_SECONDS, MOST_MEGABYTES = 5_000, 1.2, 300
BURST, MOST_WRITES = 1_000, 30
CHANGES, GROWTH_MEGABYTES = 10_000, 5
REVIEWS_A_SECOND, P99_MS = 100, 100
VMS, UNRELATED_EDITS, MOST_RUNS = 50, 20, 2
_SAMPLES = 7


def megabytes(pid: int) -> float:
    """Return the memory of a process and all below it, with each shared page counted once."""
    with suppress(OSError, IndexError):  # it has just ended
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text(encoding="utf-8").partition("Pss:")[2].split()[0])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(each) for file in lists for each in file.read_text(encoding="utf-8").split()]
        return own / 1024 + sum(map(megabytes, children))
    return 0


@contextmanager
def every(seconds: float, work: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def wait_for_jobs(plane: ControlPlane, count: int) -> None:
    """The configuration is unpacked only when it has changed, so that the wait takes little from the daemon."""
    secret = ref("v1", "Secret", "vmagent-main", NAMESPACE)
    deadline, seen = time.monotonic() + 300, None
    while time.monotonic() < deadline:
        version = (plane.cluster.get(secret) or secret)["metadata"].get("resourceVersion")
        if version != seen and agent_config(plane.cluster, NAMESPACE).count('"job_name": "') >= count + 2:
            return  # two jobs are the agent's own
        seen = version
        time.sleep(0.03)
    raise RuntimeError(f"The configuration never had {count} jobs.")


def delay(plane: ControlPlane, daemon: Daemon, count: int, most_seconds: float) -> bool:
    delays, sizes = [], []
    with every(0.1, lambda: sizes.append(megabytes(daemon.process.pid))):
        for number in range(count, count + _SAMPLES):
            at_rest(daemon, 0.5 if count <= FEW else 1.5)
            started = time.monotonic()
            plane.cluster.create(scrape_object(number))
            wait_for_jobs(plane, number + 1)
            delays.append(time.monotonic() - started)
    times = f"{statistics.median(delays):.2f} s (target {most_seconds}), at worst {max(delays):.2f} s"
    print(f"Among {count:,} scrape objects a new one arrives in {times}; at most {max(sizes):.0f} MB", flush=True)
    return statistics.median(delays) <= most_seconds and max(sizes) <= MOST_MEGABYTES


def flat_memory(plane: ControlPlane, daemon: Daemon) -> bool:
    sizes = []
    for step in range(5):
        for number in range(CHANGES // 5):
            plane.cluster.patch(scrape_object(number % FEW), {"spec": {"sampleLimit": 1 + step * CHANGES + number}})
        at_rest(daemon, 3)  # longer than a burst may put off a run
        sizes.append(megabytes(daemon.process.pid))
    with plane.cluster.audit() as requests:
        time.sleep(10)
    writes = sum(request.is_write for request in requests)
    print(f"Memory through {CHANGES:,} changes: {', '.join(f'{size:.1f}' for size in sizes)} MB", end="")
    print(f"; then {writes} writes and {len(requests)} requests in 10 s at rest", flush=True)
    return sizes[-1] - sizes[0] < GROWTH_MEGABYTES and not writes


def burst(plane: ControlPlane, daemon: Daemon, first: int) -> bool:
    started = time.monotonic()
    with plane.cluster.audit() as requests:
        create_scrapes(plane, range(first, first + BURST))
        wait_for_jobs(plane, first + BURST)
        seconds = time.monotonic() - started
        at_rest(daemon)
    writes = sum(request.is_write and request.resource == "secrets" for request in requests)
    print(f"{BURST:,} at once arrive in {seconds:.1f} s, in {writes} writes (target {MOST_WRITES})", flush=True)
    return writes <= MOST_WRITES


def admission(plane: ControlPlane, daemon: Daemon) -> bool:
    """An edit every tenth of a second keeps the runs coming."""
    runs = daemon.metric(RUNS)
    with every(0.1, lambda: plane.cluster.patch(scrape_object(0), {"spec": {"sampleLimit": time.time_ns() % 10**6}})):
        times = asyncio.run(latencies(plane, daemon, realistic_review(plane), REVIEWS_A_SECOND))
    runs, p99 = daemon.metric(RUNS) - runs, times[int(len(times) * 0.99)] * 1000
    print(f"{REVIEWS_A_SECOND} reviews a second beside {runs:.0f} such runs: p99 {p99:.1f} ms (target {P99_MS})")
    return p99 < P99_MS and runs > 0


def unrelated_edits(plane: ControlPlane) -> bool:
    """The edits are far enough apart that none would be merged with another."""
    cluster = plane.cluster
    cluster.create(ref("v1", "Namespace", "desks"))
    prepare_namespace(cluster, "desks")
    for number in range(VMS):
        cluster.create(desk(f"desk-{number}", "desks", state="Stopped"))
    unrelated = cluster.create(ref("v1", "ConfigMap", "unrelated", "desks"))
    with manager(plane, "vmoperator_cleanup,vmoperator_runner", {"reconcile_namespaces": ["desks"]}) as daemon:
        before = at_rest(daemon.ready(), 3)
        for number in range(UNRELATED_EDITS):
            cluster.patch(unrelated, {"data": {"count": str(number)}})
            time.sleep(0.5)
        runs = at_rest(daemon, 3) - before
    print(f"{UNRELATED_EDITS} edits of an unrelated ConfigMap among {VMS} VMs: {runs:.0f} runs (target {MOST_RUNS})")
    return bool(runs <= MOST_RUNS)


def main() -> int:
    variables = {"victoriametrics_stack_trusted_namespaces": [NAMESPACE]}
    flag = "--kserve-config-map=default/inferenceservice-config"
    with plane_with_agent() as plane:
        set_kserve_config(plane.cluster, "default", ON)
        create_scrapes(plane, range(FEW))
        with manager(plane, STACK, variables, flag, certificate=plane.authority.issue("daemon")) as daemon:
            daemon.ready()
            met = [delay(plane, daemon, FEW, FEW_SECONDS), flat_memory(plane, daemon)]
            met.append(burst(plane, daemon, FEW + _SAMPLES))
            create_scrapes(plane, range(FEW + _SAMPLES + BURST, MANY))
            wait_for_jobs(plane, MANY)
            met += [delay(plane, daemon, MANY, MANY_SECONDS), admission(plane, daemon)]
        met.append(unrelated_edits(plane))
    return met.count(False)
