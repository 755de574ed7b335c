"""converge beside kubernetes.core.k8s and kubectl. The chart goes to build/converge.svg."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

import yaml

from tests.support.objects import at, config_map, container, deployment, service, with_meta
from tools.benchmarks._chart import bar_chart
from tools.benchmarks._measure import Measurement, measure, median
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.server import ControlPlane, control_plane

# kubectl spends most of its time on validation, so it is also measured without.
OURS, CORE, KUBECTL, UNCHECKED = TOOLS = ("steadystate.k8s", "kubernetes.core", "kubectl", "kubectl --validate=false")
MANAGER = "steadystate"
REPEATS = 3
Row = dict[str, Measurement]


def workload(plane: ControlPlane, namespace: str, objects: int) -> Path:
    manifests = []
    for number in range(-(-objects // 4)):
        name = f"app-{number}"
        app = container(
            envFrom=[{"configMapRef": {"name": name}}], readinessProbe={"httpGet": {"path": "/", "port": 80}}
        )
        parts = [config_map(name, LOG_LEVEL="info", WORKERS="4"), ref("v1", "ServiceAccount", name), service(name)]
        parts.append(deployment(name, {"serviceAccountName": name, "containers": [app]}, replicas=2))
        manifests += [with_meta(part, namespace=namespace, labels={"app": name}) for part in parts]
    path = plane.folder / f"{namespace}-{objects}.yaml"
    path.write_text(
        yaml.dump_all(manifests[:objects], Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper)), encoding="utf-8"
    )
    plane.cluster.apply(ref("v1", "Namespace", namespace))
    return path


def apply(plane: ControlPlane, tool: str, file: Path) -> Measurement:
    if tool in (KUBECTL, UNCHECKED):
        flags = ["--server-side", "--force-conflicts", f"--field-manager={MANAGER}", *tool.split()[1:]]
        return measure(plane, "kubectl", "apply", *flags, "-f", file)
    server_side = {"apply": True, "server_side_apply": {"field_manager": MANAGER, "force_conflicts": True}}
    task = {"kubernetes.core.k8s": {"src": str(file), **server_side}}
    return playbook(plane, task if tool == CORE else {"steadystate.k8s.converge": {"src": str(file)}})


def playbook(plane: ControlPlane, *tasks: dict) -> Measurement:
    play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": list(tasks)}
    play["vars"] = {"ansible_python_interpreter": sys.executable}
    (plane.folder / "play.yml").write_text(yaml.safe_dump([play]), encoding="utf-8")
    return measure(plane, "ansible-playbook", plane.folder / "play.yml")


def compare(plane: ControlPlane, title: str, prepare: Callable[[str, int], Path], repeats: dict[str, int]) -> Row:
    """The tools take turns, so that a change in the machine's load meets them all."""
    runs: dict[str, list[Measurement]] = {tool: [] for tool in repeats}
    for number in range(max(repeats.values())):
        for tool in (each for each in repeats if number < repeats[each]):
            runs[tool].append(apply(plane, tool, prepare(tool, number)))
    row = {tool: median(measured) for tool, measured in runs.items()}
    print(f"\n{title}")
    for tool, found in row.items():
        counts = f"{found.megabytes:5.0f} MB {len(found.requests):6} requests {found.writes:6} writes"
        print(f"  {tool:24} {found.seconds:7.2f} s {found.seconds / row[OURS].seconds:6.1f}x {counts}", flush=True)
    return row


def measure_all(plane: ControlPlane) -> dict[str, Row]:
    def fresh(tool: str, number: int) -> Path:
        return workload(plane, f"first-{TOOLS.index(tool)}-{number}", 1000)

    def drifted(tool: str, number: int) -> Path:
        for app in range(10):
            plane.cluster.patch(at(deployment(f"app-{app * 25}"), "steady"), {"spec": {"replicas": 5}})
        return steady

    def add(title: str, prepare: Callable[[str, int], Path], repeats: dict[str, int] | None = None) -> None:
        # With validation, kubectl takes several times as long as all the others together.
        rows[title] = compare(plane, title, prepare, repeats or {**dict.fromkeys(TOOLS, REPEATS), KUBECTL: 1})

    rows: dict[str, Row] = {}
    for tool in TOOLS:  # fills the peers' discovery caches
        apply(plane, tool, workload(plane, "warm-up", 4))
    print(f"A playbook with no tasks: {median([playbook(plane) for turn in range(REPEATS)]).seconds:.2f} s")
    apply(plane, OURS, steady := workload(plane, "steady", 1000))
    add("1,000 objects, nothing to do", lambda tool, number: steady)
    add("1,000 objects, 10 drifted", drifted)
    add("1,000 objects, first apply", fresh)
    apply(plane, OURS, large := workload(plane, "large", 10_000))
    add("10,000 objects, nothing to do", lambda tool, number: large, {OURS: REPEATS, CORE: 1, UNCHECKED: 1})
    add("3 objects in a namespace of 10,000", lambda tool, number: workload(plane, "large", 3))
    return rows


def main() -> int:
    with control_plane() as plane:
        rows = measure_all(plane)
    quiet, drift, first, large, few = list(rows.values())

    def lead(row: Row, peer: str) -> float:
        return row[peer].seconds / row[OURS].seconds

    targets = {
        "nothing to do: 8x kubernetes.core": lead(quiet, CORE) >= 8,
        "nothing to do: 1.5x kubectl, with or without validation": all(
            lead(quiet, peer) >= 1.5 for peer in (KUBECTL, UNCHECKED)
        ),
        "nothing to do: at most 12 requests, 0 writes": len(quiet[OURS].requests) <= 12 and not quiet[OURS].writes,
        "first apply: 2.5x kubernetes.core": lead(first, CORE) >= 2.5,
        "10 drifted: at most 40 requests, 10 writes": len(drift[OURS].requests) <= 40 and drift[OURS].writes == 10,
        "10,000 objects: 25x kubernetes.core": lead(large, CORE) >= 25,
        "10,000 objects: at most 600 MB": large[OURS].megabytes <= 600,
        "3 objects: no list": all(request.verb != "list" for request in few[OURS].requests),
    }
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    chart = bar_chart({title: {tool: found.seconds for tool, found in row.items()} for title, row in rows.items()})
    (ROOT / "build").mkdir(exist_ok=True)
    (ROOT / "build" / "converge.svg").write_text(chart, encoding="utf-8")
    return int(not all(targets.values()))
