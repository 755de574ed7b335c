"""Runs of spark_executor_metrics with nothing new: over many namespaces, and with 10,000 executors and applications."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from tests.support.running import STAND_IN_CRDS, run_module
from tests.support.spark import application_totals, live, run_application, totals
from tools.control_plane.admin_client import ref
from tools.control_plane.server import ControlPlane, control_plane

EXECUTORS = APPLICATIONS = 10_000
IDLE_SECONDS = 2.0


def idle_run(plane: ControlPlane, name: str, namespaces: list[str], applications: bool = False) -> dict:
    options = {"kubeconfig": str(plane.kubeconfig), "ledger": {"namespace": "default", "name": name}}
    options.update(namespaces=namespaces, labels=["app"], applications=applications, diff=False)
    first, *idle = (run_module("spark_executor_metrics", **options) for run in range(4))
    if any(result.get("failed") or result["changed"] for result in idle):
        raise RuntimeError(f"A run with nothing new was not unchanged: {idle}")
    return sorted(idle, key=lambda result: result["seconds"])[1]


def main() -> int:
    missed = False
    with control_plane(crds=[STAND_IN_CRDS / "spark.yaml"]) as plane:
        names = [plane.cluster.create(ref("v1", "Namespace", f"team-{n}"))["metadata"]["name"] for n in range(100)]
        for count in (1, 10, 100):
            result = idle_run(plane, f"idle-{count}", names[:count])
            print(f"Nothing new in {count} namespaces: {result['seconds']:.2f} s (target {IDLE_SECONDS})", flush=True)
            missed |= result["seconds"] > IDLE_SECONDS

        with ThreadPoolExecutor(6) as pool:
            numbers = range(EXECUTORS)
            list(pool.map(lambda n: live(plane.cluster, "default", f"e{n}", "Running", app=f"app-{n % 100}"), numbers))
        result = idle_run(plane, "large", [])
        size = len(plane.cluster.get(ref("v1", "ConfigMap", "large", "default"))["data"]["ledger.json"])
        running = totals(result["samples"])["running"]
        print(f"Nothing new with {running:,} running executors: {result['seconds']:.2f} s, ledger {size:,} bytes")
        missed |= running != EXECUTORS

        with ThreadPoolExecutor(6) as pool:
            for n in range(APPLICATIONS):
                pool.submit(run_application, plane.cluster, "default", f"a{n}", "RUNNING", app=f"app-{n % 100}")
        result = idle_run(plane, "both", [], applications=True)
        size = len(plane.cluster.get(ref("v1", "ConfigMap", "both", "default"))["data"]["ledger.json"])
        running = application_totals(result["application_samples"])["running_count"]
        print(f"The same beside {running:,} running applications: {result['seconds']:.2f} s, ledger {size:,} bytes")
    return int(missed or running != APPLICATIONS)
