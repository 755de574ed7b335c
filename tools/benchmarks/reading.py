"""object_info beside kubernetes.core.k8s_info: many small reads, and one large list."""

from __future__ import annotations

import json

from tests.support.objects import at, config_map, deployment
from tools.benchmarks._measure import Measurement
from tools.benchmarks.converge import OURS, apply, playbook
from tools.benchmarks.tasks import TASKS, cpu_seconds
from tools.control_plane.server import ControlPlane, control_plane

MODULES = ("steadystate.k8s.object_info", "kubernetes.core.k8s_info")
OBJECTS = 10_000


def small_reads(plane: ControlPlane) -> dict[str, bool]:
    for number in range(TASKS):
        plane.cluster.create(at(config_map(f"small-{number}"), "default"))

    def read_with(module: str) -> Measurement:
        options = {"api_version": "v1", "kind": "ConfigMap", "namespace": "default"}
        return playbook(plane, *({module: {**options, "name": f"small-{number}"}} for number in range(TASKS)))

    seconds = cpu_seconds({"ours": lambda: read_with(MODULES[0]), "theirs": lambda: read_with(MODULES[1])}, repeats=3)
    lead = seconds["theirs"] / seconds["ours"]
    print(f"{TASKS} reads of one object: {seconds['ours']:.2f} s; k8s_info {seconds['theirs']:.1f} s, {lead:.1f}x")
    return {f"{TASKS} small reads: 10x kubernetes.core": lead >= 10}


def large_list(plane: ControlPlane) -> dict[str, bool]:
    manifests = plane.folder / "large.json"
    items = [at(deployment(f"app-{number}"), "default") for number in range(OBJECTS)]
    manifests.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), encoding="utf-8")
    apply(plane, OURS, manifests)

    def read_with(module: str) -> Measurement:
        task = {module: {"api_version": "apps/v1", "kind": "Deployment", "namespace": "default"}, "register": "found"}
        return playbook(plane, {**task, "failed_when": f"found.resources | length != {OBJECTS}"})

    ours, theirs = map(read_with, MODULES)
    for module, found in zip(MODULES, (ours, theirs), strict=True):
        print(f"{OBJECTS} Deployments by {module}: {found.cpu_seconds:.1f} s of CPU, {found.megabytes:.0f} MB")
    return {
        f"{OBJECTS} objects: no slower than kubernetes.core": ours.cpu_seconds <= theirs.cpu_seconds,
        f"{OBJECTS} objects: no more memory than kubernetes.core": ours.megabytes <= theirs.megabytes,
    }


def main() -> int:
    with control_plane() as plane:
        targets = {**small_reads(plane), **large_list(plane)}
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))
