"""A sequence of random steps. Its seed fixes the steps, but not the order of concurrent requests."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from random import Random

from tests.support.losses.kill import Kill
from tests.support.vm_mistakes import oracle
from tests.support.vm_mistakes.oracle import Snapshot
from tests.support.vm_mistakes.steps import Steps
from tests.support.vm_site import rows

_NARROWER = [{"allowed_images": ["none"]}, {"allowed_bridges": ["none"]}, {"names": ["desk-a"]}]
_FORBIDDEN = ["/namespaces/", "/configmaps", "/persistentvolumeclaims", "/pods", "/vmpools", "/secrets"]


class Episode:
    def __init__(self, site, proxy, run, seed):
        self._site = site
        self._proxy = proxy
        self._random = Random(seed)
        self._steps = Steps(site, run, self._random)
        self._clean_up = partial(run, "vmoperator_cleanup", namespace=site.namespace)
        self._is_first = True

    def step(self):
        """Raise AssertionError if an invariant is violated. The first step only makes the VMs."""
        name = "" if self._is_first else self._take_step(may_confirm=True)
        self._is_first = False
        troubles = [None, self._run_narrowed, self._run_forbidden, self._run_killed, self._run_killed]
        # A confirmation is for the VM as it then is, so no other step may come between it and its run.
        troubles += [self._run_delayed] * (0 if name == "confirm" else 3)
        # A generator of its own, so that later steps do not depend on how many requests the product makes.
        random = Random(self._random.random())
        if trouble := self._random.choice(troubles):
            print(f"  {trouble.__name__}")
            trouble(random)
            self._proxy.heal()
            self._check()
        self._run_whole()

    def _take_step(self, may_confirm):
        name = self._steps.take_one(may_confirm)
        for machine in self._steps.machines:
            oracle.forget_what_was_removed_on_purpose(machine)
        Snapshot.settled(self._site)
        return name

    def _run_narrowed(self, random):
        self._predicted(self._site.reconcile, fails=None, **random.choice(_NARROWER))

    def _run_forbidden(self, random):
        path = random.choice(_FORBIDDEN)
        self._proxy.inject(lambda each: each.refuse(403, "Forbidden"), lambda each: path in each.path, sys.maxsize)
        self._site.reconcile(via=self._proxy, fails=True)
        self._clean_up(kubeconfig=str(self._proxy.kubeconfig), fails=None)

    def _run_killed(self, random):
        kill = Kill(random, self._site.reconcile(check_mode=True, fails=None))
        self._proxy.inject(kill, times=sys.maxsize)
        self._site.reconcile(via=self._proxy, fails=None)
        print(f"  killed at {kill.struck_at}")

    def _run_delayed(self, random):
        """From one of its writes on, a run is held until another step and a whole newer run are over."""
        is_held, may_go_on = threading.Event(), threading.Event()

        def hold(exchange):
            print(f"  held at {exchange.command} {exchange.path.partition('?')[0]}")
            is_held.set()
            may_go_on.wait()
            exchange.forward()

        self._proxy.inject(hold, lambda each: each.is_write, sys.maxsize, skip=random.choice([0, 0, 1, 2, 3]))
        with ThreadPoolExecutor(1) as thread:
            slow = thread.submit(self._site.reconcile, via=self._proxy, fails=None)
            slow.add_done_callback(lambda future: is_held.set())
            try:
                is_held.wait()
                Snapshot.settled(self._site)
                for machine in self._steps.machines:
                    machine.accepted_disks = None  # The slow run may have accepted others.
                self._take_step(may_confirm=False)
                self._site.reconcile(fails=None)
            finally:
                may_go_on.set()
            slow.result()
        seen = Snapshot.settled(self._site)
        for machine in self._steps.machines:
            assert machine.state == "Running" or machine.name not in seen.pods, f"the slow run started {machine.name}"

    def _run_whole(self):
        self._predicted(self._clean_up)
        result = self._predicted(self._site.reconcile, fails=None)
        print(f"  result: {rows(result)}")
        failures = {row["name"]: row for row in result["changes"] if row["action"] == "failed"}
        assert failures.keys() <= {machine.name for machine in self._steps.machines}, failures
        seen = self._check()
        for machine in self._steps.machines:
            oracle.check_and_learn(machine, seen, failures.get(machine.name))
        oracle.check_addresses(self._steps.machines)

    def _predicted(self, task, **options):
        with self._site.cluster.expect_no_writes():
            preview = task(**options, check_mode=True)
        real = task(**options)
        told = [(each["changed"], [{**row, "verified": None} for row in each["changes"]]) for each in (preview, real)]
        assert told[0] == told[1], f"check mode said {told[0]}, and the run {told[1]}"
        return real

    def _check(self):
        seen = Snapshot.settled(self._site)
        for machine in self._steps.machines:
            oracle.check(machine, seen)
        return seen
