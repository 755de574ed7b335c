"""What the stack costs as a whole ansible-playbook run: one agent over many scrape objects, and many parents."""

from __future__ import annotations

import json
from collections.abc import Callable

from tests.support.stack_runs import PARENT_KINDS, custom, with_claims
from tools.benchmarks._measure import Measurement, measure, median
from tools.benchmarks._scrapes import NAMESPACE, create_scrapes, plane_with_agent
from tools.control_plane.server import ControlPlane

SCRAPES, MOST_EMPTY_PLAYBOOKS, MOST_MEGABYTES, MOST_REQUESTS = 5_000, 6, 300, 100
PARENTS, MOST_REQUESTS_FOR_PARENTS = 100, 80
_TASK = {"steadystate.k8s.victoriametrics_stack": {"trusted_namespaces": [NAMESPACE], "wait_timeout": 300}}


def runner(plane: ControlPlane, name: str, tasks: list[object]) -> Callable[[], Measurement]:
    playbook = plane.folder / f"{name}.yml"
    play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": tasks}
    playbook.write_text(json.dumps([play]), encoding="utf-8")
    return lambda: measure(plane, "ansible-playbook", playbook)


def show(name: str, run: Measurement, empty: Measurement) -> None:
    costs = f"{run.megabytes:5.0f} MB{len(run.requests):6} requests{run.writes:6} writes"
    print(f"  {name:42}{run.seconds:6.2f} s ({run.seconds / empty.seconds:4.1f}x){costs}", flush=True)


def main() -> int:
    print("victoriametrics_stack, as whole runs, and as multiples of an empty playbook:")
    with plane_with_agent() as plane:
        stack, nothing = runner(plane, "stack", [_TASK]), runner(plane, "empty", [])
        for number in range(1, PARENTS):
            kind = PARENT_KINDS[number % len(PARENT_KINDS)]
            plane.cluster.create(custom(kind, f"team-{number}", **with_claims(kind, "1Gi")))
        stack()
        empty, parents = map(median, zip(*[(nothing(), stack()) for turn in range(3)]))
        show("an empty playbook", empty, empty)
        show(f"{PARENTS} parents, nothing to do", parents, empty)
    with plane_with_agent() as plane:
        stack, nothing = runner(plane, "stack", [_TASK]), runner(plane, "empty", [])
        create_scrapes(plane, range(SCRAPES))
        show(f"{SCRAPES:,} scrape objects, first run", stack(), empty)
        empty, quiet = map(median, zip(*[(nothing(), stack()) for turn in range(3)]))
        show(f"{SCRAPES:,} scrape objects, nothing to do", quiet, empty)
        create_scrapes(plane, range(SCRAPES, SCRAPES + 1))
        one_more = stack()
        show("the same with one new object", one_more, empty)
    met = [
        quiet.seconds <= MOST_EMPTY_PLAYBOOKS * empty.seconds and quiet.megabytes <= MOST_MEGABYTES,
        len(quiet.requests) <= MOST_REQUESTS and not quiet.writes,
        sorted(each.resource for each in one_more.requests if each.is_write) == ["secrets", "vmservicescrapes"],
        len(parents.requests) <= MOST_REQUESTS_FOR_PARENTS and not parents.writes,
    ]
    return met.count(False)
