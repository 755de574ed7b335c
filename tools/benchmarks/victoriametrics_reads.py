"""What the stack reads: over many listed namespaces, and beside many Secrets that it does not use."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from tests.support.objects import at, secret
from tests.support.stack_runs import shipped_account
from tools.benchmarks._measure import Measurement, median
from tools.benchmarks._scrapes import NAMESPACE, create_scrapes, plane_with_agent
from tools.benchmarks.converge import playbook
from tools.control_plane.admin_client import ref
from tools.control_plane.server import ControlPlane

NAMESPACES, MOST_LISTS = 300, 200
SECRETS, SECRET_BYTES, MOST_MEMORY = 10_000, 4096, 1.2


def stack(plane: ControlPlane, **options: object) -> Measurement:
    options = {"trusted_namespaces": [NAMESPACE], "wait_timeout": 300, **options}
    return playbook(plane, {"steadystate.k8s.victoriametrics_stack": options})


def show(name: str, run: Measurement) -> int:
    lists = sum(request.verb == "list" for request in run.requests)
    costs = f"{run.megabytes:5.0f} MB{len(run.requests):6} requests{lists:6} lists{run.writes:4} writes"
    print(f"  {name:42}{run.seconds:6.2f} s{costs}", flush=True)
    return lists


def unused_secrets(plane: ControlPlane) -> dict[str, bool]:
    stack(plane)
    alone = median([stack(plane) for turn in range(3)])
    show("with no other Secrets", alone)
    unused = (
        at(secret(f"unused-{number}", key=f"{number:0{SECRET_BYTES}}"), f"team-{number % 100}")
        for number in range(SECRETS)
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(plane.cluster.create, unused))
    beside = median([stack(plane) for turn in range(3)])
    show(f"beside {SECRETS:,} unused Secrets", beside)
    ratio = beside.megabytes / alone.megabytes
    print(f"  That is {ratio:.2f}x the memory.")
    return {f"beside unused Secrets: at most {MOST_MEMORY}x the memory": ratio <= MOST_MEMORY and not beside.writes}


def many_namespaces(plane: ControlPlane) -> dict[str, bool]:
    teams = [f"team-{number}" for number in range(NAMESPACES - 1)]
    for name in teams:
        plane.cluster.apply(ref("v1", "Namespace", name))
    namespaces = [NAMESPACE, *teams]
    stack(plane, namespaces=namespaces)
    wide = stack(plane, namespaces=namespaces)
    lists = show(f"{NAMESPACES} listed namespaces", wide)
    narrow = stack(plane, namespaces=namespaces, kubeconfig=shipped_account(plane, NAMESPACE, False, teams))
    show("the same with Roles alone", narrow)
    return {
        f"{NAMESPACES} namespaces: at most {MOST_LISTS} lists, and no write": lists <= MOST_LISTS and not wide.writes,
        "with Roles alone: no write": not narrow.writes,
    }


def main() -> int:
    print("One VMAgent over 1,000 scrape objects, with nothing to do:")
    with plane_with_agent() as plane:
        create_scrapes(plane, range(1_000))
        targets = {**unused_secrets(plane), **many_namespaces(plane)}
    print("", *(f"{'met   ' if is_met else 'MISSED'} {target}" for target, is_met in targets.items()), sep="\n")
    return int(not all(targets.values()))
