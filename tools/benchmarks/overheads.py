"""What a run with nothing to do costs beyond Ansible's own start, and what many rules and phases add to that."""

from __future__ import annotations

import shutil
import statistics
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from tests.support.running import STAND_IN_CRDS
from tools.benchmarks._measure import Measurement, measure
from tools.benchmarks.converge import playbook, workload
from tools.benchmarks.tasks import create_sources
from tools.control_plane.checkout import ROOT
from tools.control_plane.server import ControlPlane, control_plane

PHASES = 50
# Every object gets a phase, and is waited for. Only the Deployments are not, since no pod runs here.
RULES = [
    *({"match": {"name": f"app-*{number:02}"}, "phase": number % PHASES} for number in range(100)),
    *(
        {"match": {"kind": "Deployment", "labels": {"app": f"app-{number}"}}, "ignore_fields": ["spec.replicas"]}
        for number in range(50)
    ),
    *({"match": {"kind": "ConfigMap", "name": f"app-{number}"}, "strategy": "replace"} for number in range(49)),
    {"match": {"kind": "Deployment"}, "wait": False},
]
Run = Callable[[], Measurement]


class Row(NamedTuple):
    title: str
    run: Run
    beside: Run
    cost: str  # a field of Measurement
    most: float
    repeats: int

    def is_met(self) -> bool:
        """The two take turns, after one round that does the writing and fills the caches."""
        rounds = [(self.run(), self.beside()) for number in range(self.repeats + 1)][1:]
        cost = attrgetter(self.cost)
        ours, theirs = (statistics.median(map(cost, each)) for each in zip(*rounds))
        ratio = statistics.median(cost(run) / cost(beside) for run, beside in rounds)
        is_met = ratio <= self.most and not any(each.writes for pair in rounds for each in pair)
        figures = f"{ours:.2f} s beside {theirs:.2f} s, {ratio:.2f}x (at most {self.most}x, and no write)"
        print(f"{'met   ' if is_met else 'MISSED'} {self.title}: {figures}", flush=True)
        return is_met


def converge(plane: ControlPlane, **options: object) -> Run:
    return partial(playbook, plane, {"steadystate.k8s.converge": options})


def reconcile_without_bytecode(plane: ControlPlane) -> Run:
    """Ansible and the libraries keep their bytecode, as in an image into which pip has installed them."""
    collections = plane.folder / "without-bytecode"
    for part in ("meta", "playbooks", "plugins", "roles"):
        copy = collections / "ansible_collections/steadystate/k8s" / part
        shutil.copytree(ROOT / part, copy, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "galaxy.yml", copy.parent)
    variables = ("PYTHONDONTWRITEBYTECODE=1", f"ANSIBLE_COLLECTIONS_PATH={collections}")
    return partial(measure, plane, "env", *variables, "ansible-playbook", "steadystate.k8s.reconcile")


def main() -> int:
    with control_plane(crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        create_sources(plane)
        empty = partial(playbook, plane)
        steady = converge(plane, src=str(workload(plane, "steady", 1_000)))
        reconcile = reconcile_without_bytecode(plane)
        large = str(workload(plane, "large", 10_000))
        with_rules, without = converge(plane, src=large, rules=RULES), converge(plane, src=large)
        rows = [
            Row("1,000 objects, against an empty playbook", steady, empty, "seconds", 1.45, 41),
            Row(
                "reconcile with no bytecode, against an empty playbook, by CPU",
                reconcile,
                empty,
                "cpu_seconds",
                2.0,
                15,
            ),
            Row(
                "10,000 objects with 200 rules and 50 phases, against none, by CPU",
                with_rules,
                without,
                "cpu_seconds",
                1.5,
                5,
            ),
        ]
        return [row.is_met() for row in rows].count(False)
