"""What a task costs: a quiet reconcile beside an empty playbook, and many small tasks beside kubernetes.core."""

from __future__ import annotations

import statistics
from collections.abc import Callable

from tests.support.objects import at, config_map, inference_service, service_monitor
from tests.support.running import STAND_IN_CRDS
from tools.benchmarks._measure import Measurement, measure
from tools.benchmarks.converge import MANAGER, playbook
from tools.control_plane.server import ControlPlane, control_plane

TASKS = 30
SOURCES = 10  # of each default controller


def cpu_seconds(runs: dict[str, Callable[[], Measurement]], repeats: int) -> dict[str, float]:
    """Return each median. The runs take turns, after one round that does the writing and fills the caches."""
    rounds = [{name: run() for name, run in runs.items()} for number in range(repeats + 1)][1:]
    return {name: statistics.median(each[name].cpu_seconds for each in rounds) for name in runs}


def create_sources(plane: ControlPlane) -> None:
    for number in range(SOURCES):
        plane.cluster.create(inference_service(f"model-{number}", "default"))
        plane.cluster.create(service_monitor(f"web-{number}", "default"))


def quiet_reconcile(plane: ControlPlane) -> dict[str, bool]:
    create_sources(plane)

    def reconcile() -> Measurement:
        return measure(plane, "ansible-playbook", "steadystate.k8s.reconcile")

    seconds = cpu_seconds({"empty": lambda: playbook(plane), "reconcile": reconcile}, repeats=7)
    last = reconcile()
    tasks = last.output.count("\nTASK [")
    ratio = seconds["reconcile"] / seconds["empty"]
    print(f"An empty playbook: {seconds['empty']:.2f} s of CPU")
    print(
        f"A quiet reconcile: {seconds['reconcile']:.2f} s, {ratio:.2f}x, {tasks} tasks, {len(last.requests)} requests"
    )
    return {
        "a quiet reconcile: at most 2.2x an empty playbook": ratio <= 2.2,
        "a quiet reconcile: at most 9 tasks, and no write": tasks <= 9 and not last.writes,
    }


def small_tasks(plane: ControlPlane) -> dict[str, bool]:
    manifests = [at(config_map(f"small-{number}"), "default") for number in range(TASKS)]
    server_side = {"apply": True, "server_side_apply": {"field_manager": MANAGER, "force_conflicts": True}}
    ours = [{"steadystate.k8s.converge": {"definition": manifest}} for manifest in manifests]
    theirs = [{"kubernetes.core.k8s": {"definition": manifest, **server_side}} for manifest in manifests]
    runs = {"ours": lambda: playbook(plane, *ours), "theirs": lambda: playbook(plane, *theirs)}
    seconds = cpu_seconds(runs, repeats=3)
    lead = seconds["theirs"] / seconds["ours"]
    print(
        f"{TASKS} tasks of one object: {seconds['ours']:.2f} s; kubernetes.core {seconds['theirs']:.1f} s, {lead:.1f}x"
    )
    return {f"{TASKS} small tasks: 12x kubernetes.core": lead >= 12}


def main() -> int:
    with control_plane(crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        targets = {**quiet_reconcile(plane), **small_tasks(plane)}
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))
