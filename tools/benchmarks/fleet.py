"""What a quiet reconcile costs as an inventory grows. The hosts share one API server, and each has a namespace."""

from __future__ import annotations

from functools import partial

import yaml

from tools.benchmarks._measure import Measurement, measure
from tools.benchmarks.converge import workload
from tools.benchmarks.tasks import cpu_seconds
from tools.control_plane.server import ControlPlane, control_plane

OBJECTS = 100
SMALL, LARGE = 10, 20


def write_inventory(plane: ControlPlane) -> None:
    hosts = {
        name: {
            "reconcile_kubeconfig": str(plane.write_kubeconfig(name, {"token": plane.token})),
            "converge_src": [str(workload(plane, name, OBJECTS))],
        }
        for name in (f"cluster-{number}" for number in range(LARGE))
    }
    settings = {"converge_enabled": True, "otel_collector_enabled": False, "victoriametrics_convert_enabled": False}
    groups = {f"first_{size}": {"hosts": dict(list(hosts.items())[:size])} for size in (SMALL, LARGE)}
    inventory = {"all": {"vars": settings, "children": groups}}
    (plane.folder / "clusters.yml").write_text(yaml.safe_dump(inventory), encoding="utf-8")


def reconcile(plane: ControlPlane, size: int) -> Measurement:
    inventory = ("-i", plane.folder / "clusters.yml", "-e", f"reconcile_hosts=first_{size}")
    return measure(plane, "ansible-playbook", "steadystate.k8s.reconcile", *inventory)


def main() -> int:
    with control_plane() as plane:
        write_inventory(plane)
        seconds = cpu_seconds({str(size): partial(reconcile, plane, size) for size in (SMALL, LARGE)}, repeats=3)
        last = reconcile(plane, LARGE)
    ratio = seconds[str(LARGE)] / seconds[str(SMALL)]
    for size, cost in seconds.items():
        print(f"{size} hosts with {OBJECTS} objects each, nothing to do: {cost:.2f} s of CPU")
    print(f"{ratio:.2f}x. {LARGE} hosts took {last.seconds:.1f} s and {len(last.requests)} requests.")
    targets = {
        f"{LARGE} hosts: at most 2.2x the cost of {SMALL}": ratio <= 2.2,
        f"{LARGE} hosts: each is ok, and no write": f"Clusters: {LARGE} ok" in last.output and not last.writes,
    }
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))
