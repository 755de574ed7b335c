"""The daemon on one core: admission under a steady load, the delay of a config edit, and memory through pod events."""

from __future__ import annotations

import asyncio
import json
import os
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp

from tests.support.daemon import Daemon, review_of, set_kserve_config
from tests.support.pods import AGGREGATION, OFF, ON, container, model_pod
from tests.support.spark import live
from tools.control_plane.processes import eventually
from tools.control_plane.server import ControlPlane, control_plane

RATE, SECONDS, P99_MS = 500, 20, 25
EVENTS, MEGABYTES, GROWTH_MEGABYTES = 100_000, 150, 5
_EVENTS_A_POD = 4  # added, running, ended, deleted
_STEPS = 10


def realistic_review(plane: ControlPlane) -> bytes:
    """A pod of the size that Knative makes, with the defaults and managedFields that the server gives it."""
    env = [{"name": f"SERVING_SETTING_{number}", "value": f"value-of-setting-{number}"} for number in range(45)]
    pod = model_pod("default", containers=[container("model", env=env[:15]), container("queue-proxy", env=env)])
    return json.dumps(review_of(plane.cluster.create(pod, dryRun="All"))).encode()


async def latencies(plane: ControlPlane, daemon: Daemon, body: bytes, rate: int = RATE) -> list[float]:
    """Send at a fixed rate, and time each answer from when its request was due, so that a stall counts in full."""
    connector = aiohttp.TCPConnector(limit=32, ssl=ssl.create_default_context(cafile=plane.authority.cert))
    async with aiohttp.ClientSession(connector=connector) as session:

        async def one(due: float) -> float:
            async with session.post(f"https://{daemon.webhook}/mutate-pods", data=body) as response:
                if b"JSONPatch" not in await response.read():
                    raise RuntimeError(f"The daemon answered {response.status} with no patch.")
            return time.monotonic() - due

        await asyncio.gather(*(one(0) for connection in range(32)))
        started, sent = time.monotonic(), []
        for number in range(rate * SECONDS):
            due = started + number / rate
            await asyncio.sleep(due - time.monotonic())
            sent.append(asyncio.create_task(one(due)))
        return sorted(await asyncio.gather(*sent))


def admission(plane: ControlPlane, daemon: Daemon) -> bool:
    body, cpu = realistic_review(plane), daemon.metric("process_cpu_seconds_total")
    times = asyncio.run(latencies(plane, daemon, body))
    each = (daemon.metric("process_cpu_seconds_total") - cpu) / len(times) * 1000
    p50, p99 = (times[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
    print(f"{RATE} reviews a second of {len(body):,} bytes for {SECONDS} s: p50 {p50:.1f} ms, p99 {p99:.1f} ms", end="")
    print(f" (target {P99_MS}), {each:.2f} ms of CPU each", flush=True)
    return p99 < P99_MS


def config_delay(plane: ControlPlane, daemon: Daemon) -> bool:
    delays = []
    for config in [OFF, ON] * 10:
        started = time.monotonic()
        set_kserve_config(plane.cluster, "default", config)
        while daemon.admit(model_pod())["metadata"]["annotations"][AGGREGATION] != config["enableMetricAggregation"]:
            if time.monotonic() - started > 10:
                break
        delays.append(time.monotonic() - started)
    print(f"An edit of KServe's ConfigMap counts within {max(delays) * 1000:.0f} ms (target 1000)", flush=True)
    return max(delays) < 1


def memory(plane: ControlPlane, daemon: Daemon) -> bool:
    def executor(number: int) -> None:
        phase = "Failed" if number % 2 else "Succeeded"
        live(plane.cluster, "default", f"e{number}", "Running", phase, "deleted", app_type=f"type-{number % 20}")

    sizes, step = [], EVENTS // _EVENTS_A_POD // _STEPS
    with ThreadPoolExecutor(6) as pool:
        for end in range(step, step * _STEPS + 1, step):
            list(pool.map(executor, range(end - step, end)))
            expected = {"running": 0, "success": end // 2, "failure": end // 2}
            eventually(lambda expected=expected: daemon.executors() == expected, f"the counts to be {expected}")
            sizes.append(daemon.metric("process_resident_memory_bytes") / 2**20)
    print(f"Memory through {EVENTS:,} pod events, all counted: {', '.join(f'{size:.1f}' for size in sizes)} MB", end="")
    print(f" (target: under {MEGABYTES}, growing by under {GROWTH_MEGABYTES})")
    return max(sizes) < MEGABYTES and sizes[-1] - sizes[0] < GROWTH_MEGABYTES


def main() -> int:
    flags = ["--kserve-config-map=default/inferenceservice-config", "--spark-ledger=default/counts"]
    with control_plane() as plane:
        set_kserve_config(plane.cluster, "default", ON)
        with Daemon(plane, *flags, "--spark-labels=app_type", certificate=plane.authority.issue("daemon")) as daemon:
            # Before it starts any thread, so that they all inherit the core.
            os.sched_setaffinity(daemon.process.pid, {max(os.sched_getaffinity(0))})
            daemon.ready()
            return sum(not is_met(plane, daemon) for is_met in (admission, config_delay, memory))
