"""What 2,000 ServiceMonitors cost to convert, and then to find in step."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.support.prometheus import source
from tests.support.running import STAND_IN_CRDS
from tools.benchmarks._measure import measure, median
from tools.control_plane.server import control_plane

MONITORS = 2000
MOST_REQUESTS = 21  # discovery, a list of each of the twelve kinds, and their pages of 500
PLAY = {
    "hosts": "localhost",
    "connection": "local",
    "gather_facts": False,
    "tasks": [{"steadystate.k8s.victoriametrics_convert": {}}],
}


def main() -> int:
    with control_plane() as plane:
        cluster, playbook = plane.cluster, plane.folder / "convert.yml"
        cluster.install_crds(STAND_IN_CRDS / "prometheus.yaml", STAND_IN_CRDS / "victoriametrics.yaml")
        playbook.write_text(json.dumps([PLAY]), encoding="utf-8")
        run = partial(measure, plane, "ansible-playbook", playbook)
        empty = median([run() for turn in range(3)])
        with ThreadPoolExecutor(4) as pool:
            list(
                pool.map(cluster.create, (source("ServiceMonitor", "default", f"m{each}") for each in range(MONITORS)))
            )
        first = run()
        settled = median([run() for turn in range(3)])
    print(f"victoriametrics_convert, {MONITORS:,} ServiceMonitors, one whole ansible-playbook run:")
    for name, each in (("no sources", empty), ("first run", first), ("nothing to do", settled)):
        requests = f"{len(each.requests):6} requests{each.writes:6} writes"
        print(f"  {name:14}{each.seconds:6.1f} s{each.megabytes:6.0f} MB{requests}")
    return int(first.writes != MONITORS or settled.writes > 0 or len(settled.requests) > MOST_REQUESTS)
