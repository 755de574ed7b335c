"""After a fault, the run converges, or fails clearly and the next run converges. No unmanaged object is deleted."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.objects import at, config_map, job, rule, service, widget
from tests.support.running import actions
from tools.control_plane.proxy import Exchange

OLD = [config_map("changing", a="1"), config_map("same"), widget("leaving"), job()]
NEW = [config_map("changing", a="2"), config_map("same"), service("coming"), job(image="example/app:2")]
OUTCOME = {"changing": "updated", "leaving": "deleted", "coming": "created", "once": "recreated"}
AS_A_SET = {"apply_set": "all", "prune": True, "recreate": True}
WRITES = 7  # There is one write for each outcome, a second one for the recreate, and two for the set's parent.


class Upgrade:
    """A namespace that holds OLD and an unmanaged object, and the run that takes it to NEW."""

    def __init__(self, converge, cluster, namespace, proxy):
        self._converge = converge
        self._cluster = cluster
        self._namespace = namespace
        self._proxy = proxy
        converge(*OLD, namespace=namespace, **AS_A_SET)
        cluster.create(at(widget("unmanaged"), namespace))

    def run(self, **options):
        options = {"kubeconfig": str(self._proxy.kubeconfig), "namespace": self._namespace, **AS_A_SET, **options}
        return self._converge(*NEW, **options)

    def assert_done(self):
        self._proxy.heal()
        with self._cluster.expect_no_writes():
            assert self.run(compare="server")["summary"]["unchanged"] == len(NEW)
        left = self._cluster.list("example.test/v1", "Widget", self._namespace)
        assert [found["metadata"]["name"] for found in left] == ["unmanaged"]


@pytest.fixture
def upgrade(converge, cluster, namespace, proxy):
    return Upgrade(converge, cluster, namespace, proxy)


def is_write(asked):
    return asked.is_write


def first_attempts(when=bool):
    """Match the first try of every request."""
    seen = set()

    def is_first(asked):
        key = (asked.command, asked.path, asked.body)
        return when(asked) and key not in seen and not seen.add(key)

    return is_first


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(lambda asked: asked.refuse(429, "TooManyRequests", headers={"Retry-After": "0"}), id="429"),
        pytest.param(lambda asked: asked.refuse(503, "ServiceUnavailable"), id="503"),
        pytest.param(Exchange.reset, id="reset"),
        pytest.param(lambda asked: asked.forward(cut_after=0), id="cut-in-mid-answer"),
        pytest.param(Exchange.lose_answer, id="answer-lost"),
    ],
)
def test_a_fault_on_every_request_is_retried_and_the_report_is_accurate(upgrade, proxy, fault, monkeypatch):
    transport = "ansible_collections.steadystate.k8s.plugins.module_utils._cluster.transport"
    monkeypatch.setattr(f"{transport}._back_off", lambda tries: 0)
    injected = proxy.inject(fault, first_attempts(), times=999)

    result = upgrade.run()

    assert actions(result) == OUTCOME
    assert result["api"]["retries"] == injected.hits > WRITES
    upgrade.assert_done()


def test_retry_after_is_obeyed(converge, proxy, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    proxy.inject(lambda asked: asked.refuse(429, headers={"Retry-After": "7"}), is_write)

    assert converge(config_map(), kubeconfig=str(proxy.kubeconfig))["changed"]
    assert [int(pause) for pause in pauses] == [7]


def test_a_server_that_hangs_gives_a_clear_error_and_nothing_is_pruned(upgrade, proxy):
    proxy.inject(Exchange.hang, lambda asked: "/services/coming" in asked.path and asked.is_write, times=99)

    result = upgrade.run(request_timeout=1, fails=True)

    assert "timed out (request_timeout is 1 s)" in result["msg"]
    assert "leaving" not in actions(result)
    proxy.heal()
    assert actions(upgrade.run()) == {"coming": "created", "leaving": "deleted"}
    upgrade.assert_done()


def test_a_server_that_goes_away_ends_the_run_early(converge, proxy, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    proxy.inject(Exchange.reset, is_write, times=9999, skip=2)
    maps = [config_map(f"map-{number}") for number in range(50)]

    result = converge(*maps, kubeconfig=str(proxy.kubeconfig), concurrency=1, fails=True)

    assert (result["summary"]["created"], result["summary"]["failed"], result["changed"]) == (2, 3, True)
    assert "the next one finishes it" in result["msg"]
    assert converge(*maps)["summary"]["created"] == 48


def test_an_expired_continue_token_starts_the_list_over(converge, proxy):
    maps = [config_map(f"map-{number:03}") for number in range(510)]
    converge(*maps, apply_set="all")
    expiry = proxy.inject(lambda asked: asked.refuse(410, "Expired"), lambda asked: "continue=" in asked.path)

    result = converge(*maps[1:], kubeconfig=str(proxy.kubeconfig), apply_set="all", prune=True)

    assert (expiry.hits, actions(result), result["summary"]["unchanged"]) == (1, {"map-000": "deleted"}, 509)


def test_a_broken_aggregated_api_fails_only_its_own_objects(converge, proxy, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    options = {"kubeconfig": str(proxy.kubeconfig), "apply_set": "all", "prune": True}
    converge(widget(), config_map("old"), **options)
    proxy.inject(lambda asked: asked.refuse(503), lambda asked: "/apis/example.test" in asked.path, times=999)

    assert converge(config_map("apart"), kubeconfig=str(proxy.kubeconfig))["changed"]
    assert actions(converge(widget(), config_map(), **options, fails=True)) == {"dial": "failed", "settings": "created"}
    assert "Nothing was pruned" in converge(config_map(), **options, fails=True)["msg"]
    assert converge(widget(), state="absent", kubeconfig=str(proxy.kubeconfig), fails=True)["summary"]["failed"] == 1
    proxy.heal()
    assert actions(converge(config_map(), **options)) == {"dial": "deleted", "old": "deleted"}


def test_a_conflict_in_mid_run_is_planned_again(upgrade, proxy, cluster, namespace):
    def edit_first(asked):
        cluster.patch(at(config_map("changing"), namespace), {"data": {"theirs": "kept"}})
        asked.forward()

    proxy.inject(edit_first, lambda asked: asked.is_write and "/changing" in asked.path)

    assert actions(upgrade.run()) == OUTCOME
    assert cluster.get(at(config_map("changing"), namespace))["data"] == {"a": "2", "theirs": "kept"}
    upgrade.assert_done()


def test_an_object_recreated_just_before_the_prune_is_not_deleted(upgrade, proxy, cluster, namespace):
    def swap_first(asked):
        cluster.delete(at(widget("leaving"), namespace))
        cluster.create(at(widget("leaving"), namespace))
        asked.forward()

    proxy.inject(swap_first, lambda asked: asked.command == "DELETE" and "/leaving" in asked.path)

    assert actions(upgrade.run())["leaving"] == "skipped"
    assert cluster.get(at(widget("leaving"), namespace))


def test_a_rotated_token_is_read_again(upgrade, proxy, plane, cluster, namespace, tmp_path):
    token = tmp_path / "token"
    token.write_text(plane.token)
    successor = cluster.account(namespace, "next", [rule("*", "*", "*")])

    def expire(asked):
        token.write_text(successor)
        asked.refuse(401, "Unauthorized")

    proxy.inject(expire, lambda asked: plane.token in asked.headers["Authorization"], times=99, skip=6)
    kubeconfig = plane.write_kubeconfig(namespace, {"tokenFile": str(token)}, proxy.url)

    assert actions(upgrade.run(kubeconfig=str(kubeconfig))) == OUTCOME
    upgrade.assert_done()


def test_get_without_list_is_enough_for_all_but_prune(converge, cluster, namespace):
    options = {"api_key": cluster.account(namespace, "narrow", [rule("get create patch delete", "", "configmaps")])}
    maps = [config_map(f"map-{number}") for number in range(8)]

    assert converge(*maps, **options, apply_set="all")["summary"]["created"] == 8
    with cluster.expect_no_writes():
        assert not converge(*maps, **options, apply_set="all")["changed"]
        refused = converge(*maps[1:], **options, apply_set="all", prune=True, fails=True)

    assert "Nothing was pruned, because the set's members cannot be listed" in refused["msg"]


@pytest.mark.parametrize("attempt", range(3))
def test_two_runs_at_once_both_end_converged(upgrade, attempt):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda number: upgrade.run(), range(2)))

    assert {name for result in results for name in actions(result)} == set(OUTCOME)
    upgrade.assert_done()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("writes", range(WRITES))
def test_a_run_killed_after_any_write_is_finished_by_the_next(upgrade, proxy, writes):
    victim = multiprocessing.get_context("fork").Process(target=lambda: upgrade.run(concurrency=1))

    def kill(asked):
        asked.ask_upstream().read()
        os.kill(victim.pid, signal.SIGKILL)

    proxy.inject(kill, is_write, skip=writes)
    victim.start()
    victim.join(60)
    assert victim.exitcode == -signal.SIGKILL

    upgrade.run()

    upgrade.assert_done()


def test_what_a_failed_run_created_is_pruned_though_no_input_names_it_again(upgrade, proxy, converge, namespace):
    proxy.inject(lambda asked: asked.refuse(403, "Forbidden"), lambda asked: asked.command == "DELETE", times=99)
    upgrade.run(fails=True)

    assert actions(converge(*OLD, **AS_A_SET)) == {"changing": "updated", "coming": "deleted"}


def test_a_takeover_that_is_cut_off_is_finished(converge, proxy, cluster, namespace):
    live = cluster.create(at(config_map(a="1", b="2"), namespace), manager="kubectl-client-side-apply")
    proxy.inject(lambda asked: asked.refuse(403, "Forbidden"), is_write, skip=1)
    converge(config_map(a="1"), kubeconfig=str(proxy.kubeconfig), fails=True)

    assert converge(config_map(a="1"))["changed"]
    assert cluster.get(live)["data"] == {"a": "1"}
