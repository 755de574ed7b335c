"""What 500 running VMs cost to start, and then to find in step, beside an empty playbook."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from tests.support.running import STAND_IN_CRDS
from tests.support.vm_runners import desk
from tools.benchmarks._measure import Measurement, median
from tools.benchmarks.converge import playbook
from tools.control_plane.admin_client import AdminClient
from tools.control_plane.node_objects import pod_status
from tools.control_plane.server import control_plane

VMS = 500
MOST_REQUESTS = 20
MOST_TIMES_EMPTY = 3
REPEATS = 7
TASK = {"steadystate.k8s.vmoperator_runner": {"namespace": "default"}}


def make_running(cluster: AdminClient) -> int:
    """Give pods and claims the status that they have in a cluster, since that is most of what a list holds."""
    pods = cluster.list("v1", "Pod", "default")
    patches = [(pod, pod_status(pod, "Ready")) for pod in pods]
    patches += [(claim, {"phase": "Bound"}) for claim in cluster.list("v1", "PersistentVolumeClaim", "default")]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda pair: cluster.patch(pair[0], {"status": pair[1]}, "kubelet", "status"), patches))
    return len(pods)


def show(name: str, run: Measurement) -> None:
    requests = f"{len(run.requests):6} requests{run.writes:6} writes"
    print(f"  {name:18}{run.seconds:6.2f} s{run.cpu_seconds:6.2f} s CPU{requests}")


def main() -> int:
    machine = {"currentCpus": 2, "currentRam": "4Gi", "networks": [{"tap": {}}]}
    with control_plane(crds=[STAND_IN_CRDS / "vmoperator.yaml"]) as plane:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(plane.cluster.create, (desk(f"desk-{each}", "default", **machine) for each in range(VMS))))
        first = playbook(plane, TASK)
        pods = make_running(plane.cluster)
        rounds = [(playbook(plane), playbook(plane, TASK)) for turn in range(REPEATS)]
    empty, quiet = (median(runs) for runs in zip(*rounds))
    print(f"vmoperator_runner, {VMS} running VMs, one whole ansible-playbook run:")
    for name, run in (("an empty playbook", empty), ("first run", first), ("nothing to do", quiet)):
        show(name, run)
    ratio = quiet.seconds / empty.seconds
    targets = {
        f"{VMS} pods": pods == VMS,
        f"at most {MOST_REQUESTS} requests, and no write": all(
            len(run.requests) <= MOST_REQUESTS and not run.writes for other, run in rounds
        ),
        f"at most {MOST_TIMES_EMPTY}x an empty playbook's time: {ratio:.2f}x": ratio <= MOST_TIMES_EMPTY,
    }
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))
