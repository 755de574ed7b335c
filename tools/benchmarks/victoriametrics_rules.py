"""What checking every rule costs: in a whole run with nothing to do, and in the daemon's webhook."""

from __future__ import annotations

import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support.daemon import Daemon, review_of
from tests.support.stack_runs import custom
from tools.benchmarks._measure import median
from tools.benchmarks._scrapes import NAMESPACE, plane_with_agent
from tools.benchmarks.victoriametrics_stack import runner, show
from tools.control_plane.server import ControlPlane

RULES, MOST_EMPTY_PLAYBOOKS = 10_000, 6
REVIEWS, RULES_IN_A_REVIEW, P99_MS = 300, 100, 100
_RULES_IN_AN_OBJECT = 20
_TASK = {"steadystate.k8s.victoriametrics_stack": {"trusted_namespaces": [NAMESPACE], "wait_timeout": 300}}
_EXPRESSIONS = (
    'up{job="app-N"} == 0',
    'sum by (pod) (rate(errors_total{job="app-N",code=~"5..|N"}[5m])) / sum by (pod) (rate(requests_total[5m])) > 0.N',
    'histogram_quantile(0.99, sum by (le) (rate(latency_bucket{job="app-N",path!~"/health|/N"}[10m]))) > 1.N',
    'max_over_time(queue_N_length[1h] offset 1d) * on (pod) group_left (node) kube_pod_info{namespace="team-N"} > N',
)


def rule(number: int) -> dict[str, Any]:
    """No two have the same expression, regular expression or template, so nothing is gained by remembering one."""
    return {
        "alert": f"Trouble{number}",
        "expr": _EXPRESSIONS[number % len(_EXPRESSIONS)].replace("N", str(number)),
        "for": "5m",
        "labels": {"severity": "warning"},
        "annotations": {"summary": f"App {number} on {{{{ $labels.pod }}}} is at {{{{ $value | humanize }}}}."},
    }


def vmrule(first: int, count: int) -> dict[str, Any]:
    rules = [rule(number) for number in range(first, first + count)]
    return custom("VMRule", NAMESPACE, f"rules-{first}", groups=[{"name": f"group-{first}", "rules": rules}])


def quiet_run(plane: ControlPlane) -> bool:
    servers = {"datasource": {"url": "http://store.example"}, "notifier": {"url": "http://alerts.example"}}
    plane.cluster.create(custom("VMAlert", NAMESPACE, selectAllByDefault=True, **servers))
    with ThreadPoolExecutor(4) as pool:
        objects = (vmrule(first, _RULES_IN_AN_OBJECT) for first in range(0, RULES, _RULES_IN_AN_OBJECT))
        list(pool.map(plane.cluster.create, objects))
    stack, nothing = runner(plane, "stack", [_TASK]), runner(plane, "empty", [])
    stack()  # It fails if a rule is refused.
    empty, quiet = map(median, zip(*[(nothing(), stack()) for turn in range(5)]))
    show("an empty playbook", empty, empty)
    show(f"{RULES:,} different rules, nothing to do", quiet, empty)
    return quiet.seconds <= MOST_EMPTY_PLAYBOOKS * empty.seconds and not quiet.writes


def webhook(plane: ControlPlane) -> bool:
    times = []
    with Daemon(plane, certificate=plane.authority.issue("daemon")) as daemon:
        daemon.ready()
        for number in range(REVIEWS):
            body = json.dumps(review_of(vmrule(number * RULES_IN_A_REVIEW, RULES_IN_A_REVIEW)))
            started = time.monotonic()
            answer = daemon.post(body, "/validate-victoriametrics")
            times.append(time.monotonic() - started)
            if not json.loads(answer.data)["response"]["allowed"]:
                raise RuntimeError(f"The webhook refused valid rules: {answer.data!r}")
    p50, p99 = (sorted(times)[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
    print(f"  The webhook, for {RULES_IN_A_REVIEW} rules: p50 {p50:.1f} ms, p99 {p99:.1f} ms (at most {P99_MS})")
    return p99 <= P99_MS


def main() -> int:
    print(f"Rules, with a run as a multiple of an empty playbook (at most {MOST_EMPTY_PLAYBOOKS}):")
    with plane_with_agent() as plane:
        return [quiet_run(plane), webhook(plane)].count(False)
