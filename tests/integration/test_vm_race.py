"""Processes race for VMs while more become free, and some are killed between two requests."""

import multiprocessing
import os
import random
import signal
import time
from collections import Counter

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.transport import Transport
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.assignment_lease import (
    AssignmentLease,
)
from tests.support.running import run_module
from tests.support.vm_pools import API_VERSION, condition, install, pool, started, users, vm
from tools.control_plane.admin_client import ref

ROUNDS = 20
PROCESSES = 8
# Forking spares each job the second that its imports take.
FORK = multiprocessing.get_context("fork")


def job(options, seed, dies_after, ready, answers):
    """Ask for a VM, with pauses between requests. Exit after the write numbered `dies_after`, if there is one."""
    rng = random.Random(seed)
    call = Transport.call

    def slow_call(transport, request):
        if request.resource == "discovery":
            ready.wait(60)
        time.sleep(rng.uniform(0, 0.02))
        answer = call(transport, request)
        if transport.counts["writes"] == dies_after:
            os.kill(os.getpid(), signal.SIGKILL)
        return answer

    Transport.call = slow_call
    result = run_module("vmoperator_assignment", **options)
    answers.put((options["user"], result.get("vm"), result.get("msg")))


def race(plane, namespace, seed):
    """Run one round. Return the invariants that were violated, and how many jobs were killed."""
    cluster = plane.cluster
    rng = random.Random(seed)
    busy = [vm(f"a{number}", conditions=[condition("ConsoleConnected", True)]) for number in range(4)]
    install(cluster, namespace, pool(), *busy, *(vm(f"b{number}") for number in range(4)))
    common = {"kubeconfig": str(plane.kubeconfig), "namespace": namespace, "pool": "desks"}
    requests = [{**common, "user": f"user-{number % 3}"} for number in range(PROCESSES)]
    ready = FORK.Barrier(PROCESSES + 1)
    queue = FORK.SimpleQueue()
    jobs = [
        FORK.Process(target=job, args=(options, rng.random(), rng.choice([None, None, None, 1, 2, 3]), ready, queue))
        for options in requests
    ]
    for process in jobs:
        process.start()
    ready.wait(60)
    for manifest in reversed(busy):  # each comes before all that were free until then
        time.sleep(rng.uniform(0, 0.04))
        live = ref(API_VERSION, "VirtualMachine", manifest["metadata"]["name"], namespace)
        cluster.patch(live, {"status": {"conditions": [condition("ConsoleConnected", False)]}}, subresource="status")
    for process in jobs:
        process.join(120)

    assert {process.exitcode for process in jobs} <= {0, -signal.SIGKILL}
    answers = [queue.get() for process in jobs if process.exitcode == 0]
    killed = [options for options, process in zip(requests, jobs) if process.exitcode]
    answers += [(options["user"], run_module("vmoperator_assignment", **options)["vm"], None) for options in killed]
    assert all(name for user, name, problem in answers), answers
    holders = users(cluster, namespace)
    broken = {
        "two users on one VM": any(holders.get(name) != user for user, name, problem in answers),
        "two VMs for one user": max(Counter(holders.values()).values()) > 1,
        "an assigned VM is not started": started(cluster, namespace) != set(holders),
    }
    return [promise for promise, is_broken in broken.items() if is_broken], len(killed)


@pytest.fixture(autouse=True)
def _imported(plane):
    run_module("vmoperator_assignment", kubeconfig=str(plane.kubeconfig), namespace="default", pool="-", user="-")


def test_the_claim_keeps_every_invariant(plane, new_namespace):
    rounds = [race(plane, new_namespace(), seed) for seed in range(ROUNDS)]
    assert [broken for broken, killed in rounds] == [[]] * ROUNDS
    assert sum(killed for broken, killed in rounds) >= ROUNDS / 2


def test_without_the_claim_one_user_gets_two_vms(plane, new_namespace, monkeypatch):
    """Disable only the Lease. The assignment is still written with its resourceVersion precondition."""
    monkeypatch.setattr(AssignmentLease, "stake", lambda claim, vm, pool: claim)
    monkeypatch.setattr(AssignmentLease, "names", lambda claim, vm: True)
    monkeypatch.setattr(AssignmentLease, "settle", lambda claim: False)
    assert any("two VMs for one user" in race(plane, new_namespace(), seed)[0] for seed in range(5 * ROUNDS))
