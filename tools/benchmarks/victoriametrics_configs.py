"""What a vmagent's configuration costs, from parsed objects to compressed bytes. No cluster is needed."""

from __future__ import annotations

import gc
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tools.control_plane.checkout import with_collection

SMALL = 5_000
LARGE = 50_000
MOST_EMPTY_PLAYBOOKS = 2
MOST_GROWTH = 12
REPEATS = 5


def scrape_object(number: int) -> dict[str, Any]:
    """Two in three scrape a Service and the rest pods. One in ten signs in with a Secret."""
    endpoint: dict[str, Any] = {
        "port": "metrics",
        "interval": "30s",
        "path": f"/app-{number}/metrics",
        "relabelConfigs": [{"sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node"}],
        "metricRelabelConfigs": [{"action": "drop", "sourceLabels": ["__name__"], "regex": f"app_{number}_debug_.*"}],
    }
    if number % 10 == 0:
        endpoint["bearerTokenSecret"] = {"name": "login", "key": "token"}
    kind, key = ("VMServiceScrape", "endpoints") if number % 3 else ("VMPodScrape", "podMetricsEndpoints")
    return {
        "apiVersion": "operator.victoriametrics.com/v1beta1",
        "kind": kind,
        "metadata": {"name": f"app-{number}", "namespace": f"team-{number % 100}", "labels": {"app": f"app-{number}"}},
        "spec": {"selector": {"matchLabels": {"app": f"app-{number}"}}, key: [endpoint]},
    }


def empty_playbook_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        playbook = Path(folder, "empty.yml")
        play = {"hosts": "localhost", "connection": "local", "gather_facts": False, "tasks": []}
        playbook.write_text(json.dumps([play]), encoding="utf-8")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = with_collection(dict(os.environ))
        subprocess.run(["ansible-playbook", playbook], env=environment, input=b"", capture_output=True, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def generation(count: int) -> Callable[[], float]:
    from tests.support.stack import generated, parent, secret  # late, since it needs the collection on the path

    secrets = [secret(f"team-{number}/login", {"token": f"token-{number}"}) for number in range(100)]
    objects = json.loads(json.dumps([parent("VMAgent"), *secrets, *map(scrape_object, range(count))]))

    def seconds() -> float:
        gc.disable()  # as in every module
        started = time.process_time()
        documents = generated(objects).documents
        sizes = [len(document.content) for document in documents]
        spent = time.process_time() - started
        gc.enable()
        jobs = sum(document.text.count('"job_name"') for document in documents)
        if jobs != count or max(sizes) > 2**20:
            raise RuntimeError(f"{count} objects gave {jobs} jobs, in parts of {sizes} bytes.")
        return spent

    return seconds


def main() -> int:
    # They take turns, and the least time counts, because a busy machine only ever adds to it.
    work = [empty_playbook_seconds, generation(SMALL), generation(LARGE)]
    rounds = [[measure() for measure in work] for turn in range(REPEATS)]
    empty, small, large = (min(seconds) for seconds in zip(*rounds))
    print(f"A vmagent's configuration, in seconds of CPU, the least of {REPEATS}:")
    print(f"  an empty playbook    {empty:6.2f}")
    print(
        f"  {SMALL:6,} scrape objects{small:6.2f}  {small / empty:.2f} empty playbooks (at most {MOST_EMPTY_PLAYBOOKS})"
    )
    print(f"  {LARGE:6,} scrape objects{large:6.2f}  {large / small:.1f} times {SMALL:,} (at most {MOST_GROWTH})")
    return int(small > MOST_EMPTY_PLAYBOOKS * empty or large > MOST_GROWTH * small)
