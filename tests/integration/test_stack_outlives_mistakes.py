"""Random stacks meet random mistakes and troubled runs, beside the real controllers, and lose nothing unconfirmed."""

import itertools
import threading
from random import Random

import pytest

from tests.support.stack_mistakes import DATABASES, Site
from tests.support.stack_runs import PARENT_KINDS, confirm, remove_parents

_STEPS_PER_EPISODE = 20
_EDITS = ["mistype"] * 4 + ["mend"] * 3 + ["add_object", "delete_object"] * 2 + ["make_again"] * 2 + ["lose_claim"]
_TROUBLES = ["none", "none", "narrowed", "undecided", "forbidden", "no secrets", "killed", "overlapped", "overlapped"]


def pytest_generate_tests(metafunc):
    first, steps = (metafunc.config.getoption(name) for name in ("stack_seed", "stack_steps"))
    metafunc.parametrize("seed", range(first, first - (-steps // _STEPS_PER_EPISODE)))


@pytest.fixture
def plane(full_plane):
    yield full_plane
    remove_parents(full_plane.cluster, (*PARENT_KINDS, "VMStaticScrape", "VMUser", "VMRule", "VMAlertmanagerConfig"))


def outline(result):
    """Whether a rollout has ended, and so which pod goes next and what a status says, is a matter of time."""
    rows = {
        (row["action"], row["kind"], row.get("namespace"), row["name"], row.get("reason"))
        for row in result["changes"]
        if row["action"] == "failed" or (row["kind"] not in (*PARENT_KINDS, "Pod") and row["action"] != "skipped")
    }
    return rows, {row["kind"]: row["reason"] for row in result["parents"] if row["status"] == "failed"}


class Episode:
    def __init__(self, site, run, proxy):
        self.site, self.random, self.proxy = site, site.random, proxy
        self._run = run

    def run(self, **options):
        usual = {"namespaces": self.site.namespaces, "trusted_namespaces": [self.site.home], "wait_timeout": 0}
        return self._run("victoriametrics_stack", **{**usual, "fails": None, **options})

    def step(self, trouble):
        self.proxy.heal()
        team, through_proxy = self.random.choice(self.site.namespaces[1:]), {"kubeconfig": str(self.proxy.kubeconfig)}
        if trouble == "killed":
            self.proxy.inject(self._die, lambda exchange: exchange.is_write, skip=self.random.randrange(3))
            self.run(**through_proxy)
        elif trouble == "overlapped":
            self._overlap(through_proxy)
        elif trouble in ("forbidden", "no secrets"):
            part = f"/namespaces/{team}/" if trouble == "forbidden" else "/secrets/login-"
            self.proxy.inject(
                _forbid, lambda exchange: part in exchange.path or "fieldSelector" in exchange.path, 10**9
            )
            self._predicted(through_proxy)
        elif trouble == "narrowed":
            self._predicted({"namespaces": [each for each in self.site.namespaces if each != team]})
        else:
            self._predicted({"trusted_namespaces": None} if trouble == "undecided" else {})

    def _predicted(self, options):
        with self.site.cluster.expect_no_writes():
            preview = self.run(check_mode=True, **options)
        result = self.run(**options)
        assert outline(preview) == outline(result)
        failures = outline(result)[1]
        assert self.site.has_lost_claim <= failures.keys()
        self.site.check()
        refused = sorted(kind for kind, reason in failures.items() if "steadystate.k8s/confirm=" in reason)
        if refused and self.random.random() < 0.3:
            confirm(self.site.cluster, self.site.parents[refused[0]], result)
            self.site.allow_loss(refused[0])
            assert refused[0] not in outline(self.run(**options))[1]

    def _die(self, exchange):
        self.proxy.inject(lambda later: later.refuse(401), times=10**9)
        exchange.forward()

    def _overlap(self, through_proxy):
        """The slow run stops at one request. Meanwhile people go on, and a newer run does all that is due."""
        lock, numbers, errors = threading.Lock(), itertools.count(), []
        at_write, at_any = self.random.randrange(2), self.random.randrange(200)

        def hold(exchange):
            nonlocal at_write, at_any
            with lock:
                is_due = next(numbers) == at_any or (exchange.is_write and (at_write := at_write - 1) < 0)
                if is_due and at_any >= 0:
                    at_any = -1
                    try:
                        print("meanwhile", self.site.delete_object(), self.site.mend())
                        self.run()
                        self.site.check()
                    except AssertionError as error:
                        errors.append(error)
            exchange.forward()

        # Both runs are in this process, and a dry run may hold a lock of Python's that they share.
        self.proxy.inject(hold, lambda exchange: "dryRun" not in exchange.path, times=10**9)
        self.run(**through_proxy)
        assert errors == []


def _forbid(exchange):
    exchange.refuse(403, "Forbidden")


def test_no_mistake_costs_data_or_what_is_loaded(plane, run, proxy, new_namespace, seed):
    site = Site(plane.cluster, Random(seed), [new_namespace() for count in range(3)])
    plane.node.keep_pods(site.home, "Ready")
    site.fill()
    plane.wait_for_collector(*site.parents.values())
    episode = Episode(site, run, proxy)
    assert not episode.run(wait_timeout=60).get("failed")
    site.check()
    assert all(site.kept_claims(kind) for kind in DATABASES.keys() & site.parents)

    for number in range(_STEPS_PER_EPISODE):
        edit, trouble = getattr(site, site.random.choice(_EDITS))(), site.random.choice(_TROUBLES)
        print(f"step {number}: {edit}; {trouble}")
        site.settle()
        episode.step(trouble)
        site.settle()
        site.check()
