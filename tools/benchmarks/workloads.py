"""What 500 Deployments cost to give a collector and a ScaledObject, and then to find in step."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.support.objects import at, deployment
from tests.support.running import STAND_IN_CRDS
from tools.benchmarks._measure import measure, median
from tools.control_plane.server import control_plane

WORKLOADS = 500
NAMESPACES = 10
MOST_REQUESTS = 20
MOST_EMPTY_PLAYBOOKS = 3
AUTOSCALING = {"max_replicas": 5, "metrics": [{"name": "jobs_waiting", "target": 4}]}


def play(task: dict[str, object]) -> str:
    return json.dumps([{"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": [task]}])


def main() -> int:
    places = [(f"team-{number % NAMESPACES}", f"web-{number}") for number in range(WORKLOADS)]
    entries = [
        {"name": name, "namespace": namespace, "deployment": name, "autoscaling": AUTOSCALING}
        for namespace, name in places
    ]
    with control_plane() as plane:
        cluster, playbook, nothing = plane.cluster, plane.folder / "workloads.yml", plane.folder / "empty.yml"
        cluster.install_crds(STAND_IN_CRDS / "opentelemetry.yaml", STAND_IN_CRDS / "keda.yaml")
        for number in range(NAMESPACES):
            plane.create_namespace(f"team-{number}")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(cluster.create, (at(deployment(name), namespace) for namespace, name in places)))
        playbook.write_text(play({"steadystate.k8s.otel_collector": {"workloads": entries}}), encoding="utf-8")
        nothing.write_text(play({"ansible.builtin.debug": {}}), encoding="utf-8")
        run = partial(measure, plane, "ansible-playbook")
        first = run(playbook)
        turns = [(run(nothing), run(playbook)) for turn in range(3)]
    empty, settled = (median(each) for each in zip(*turns))
    print(f"otel_collector, {WORKLOADS} workloads in {NAMESPACES} namespaces, one whole ansible-playbook run:")
    for name, each in (("empty playbook", empty), ("first run", first), ("nothing to do", settled)):
        requests = f"{len(each.requests):6} requests{each.writes:6} writes"
        print(f"  {name:15}{each.seconds:6.1f} s{each.cpu_seconds:6.1f} s of CPU{each.megabytes:6.0f} MB{requests}")
    ratio = settled.seconds / empty.seconds
    print(f"  Nothing to do takes {ratio:.1f} empty playbooks (at most {MOST_EMPTY_PLAYBOOKS}).")
    is_costly = settled.writes > 0 or len(settled.requests) > MOST_REQUESTS or ratio > MOST_EMPTY_PLAYBOOKS
    return int(first.writes < 3 * WORKLOADS or is_costly)
