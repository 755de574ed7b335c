"""A cluster with one trusted VMAgent, and scrape objects in 100 namespaces."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.running import STAND_IN_CRDS
from tests.support.stack_runs import custom
from tools.benchmarks.victoriametrics_configs import scrape_object
from tools.control_plane.admin_client import ref
from tools.control_plane.server import ControlPlane, control_plane

NAMESPACE = "default"


@contextmanager
def plane_with_agent() -> Iterator[ControlPlane]:
    with control_plane(controllers=True, crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        plane.node.keep_pods(None, "Ready")
        for number in range(100):
            plane.cluster.create(ref("v1", "Namespace", f"team-{number}"))
            plane.cluster.create({**ref("v1", "Secret", "login", f"team-{number}"), "stringData": {"token": "a"}})
        plane.cluster.create(custom("VMAgent", NAMESPACE))
        yield plane


def create_scrapes(plane: ControlPlane, numbers: range) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(plane.cluster.create, map(scrape_object, numbers)))
