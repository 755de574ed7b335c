"""The daemon's Spark counts stay exact across restarts, broken watches and changes of leader."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.daemon import Daemon
from tests.support.exposition import series
from tests.support.scraping import needs_prometheus, prometheus
from tests.support.spark import LEDGER, application_totals, ledger_of, live, run_application, set_state, totals
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

RULES = read_manifests(ROOT / "examples/rbac/spark_executor_metrics.yaml")[0]["rules"]


@pytest.fixture
def start(plane, namespace):
    with ExitStack() as stack:
        flags = [f"--spark-ledger={namespace}/{LEDGER}", f"--namespaces={namespace}"]
        yield lambda *more, **options: stack.enter_context(Daemon(plane, *flags, *more, **options))


@pytest.fixture
def run_executor(cluster, namespace):
    """Let an executor run, end in a phase and be deleted."""
    return lambda phase: live(cluster, namespace, "executor", "Running", phase, "deleted")


def electing(namespace, seconds):
    return "--leader-elect", f"--leader-lease={namespace}/leader", f"--leader-lease-duration={seconds}"


def counts(daemon, **expected):
    expected = {"running": 0, "success": 0, "failure": 0, **expected}
    eventually(lambda: daemon.executors() == expected, f"the counts to be {expected}")


def holder(cluster, namespace):
    return cluster.get(ref("coordination.k8s.io/v1", "Lease", "leader", namespace))["spec"]["holderIdentity"]


def test_no_count_is_lost_over_restarts_or_to_the_module(cluster, namespace, start, run_executor, run, proxy):
    def module():
        return run("spark_executor_metrics", namespaces=[namespace], ledger={"namespace": namespace})

    first = start(*electing(namespace, 15), env={"KUBECONFIG": str(proxy.kubeconfig)}).ready()
    run_executor("Succeeded")
    counts(first, success=1)
    unsaved = proxy.inject(lambda exchange: exchange.refuse(500), lambda exchange: b"[[],1,2,0]" in exchange.body)
    run_executor("Succeeded")
    eventually(lambda: unsaved.hits, "a count that is in memory alone")
    assert first.terminate() == 0
    assert holder(cluster, namespace) == ""
    assert "[[],1,2,0]" in cluster.get(ledger_of(namespace))["data"]["ledger.json"]

    run_executor("Failed")
    second = start().ready()
    assert second.executors() == {"running": 0, "success": 2, "failure": 1}
    run_executor("Failed")
    second.process.kill()

    assert totals(module()["samples"]) == {"running": 0, "success": 2, "failure": 2}
    third = start().ready()
    third.process.send_signal(signal.SIGSTOP)
    run_executor("Succeeded")
    module()
    third.process.send_signal(signal.SIGCONT)
    run_executor("Succeeded")
    counts(third, success=4, failure=2)
    assert third.metric("steadystate_daemon_errors_total", reason="Conflict") == 1
    assert third.metric("steadystate_spark_gaps_total") == 0


def test_a_broken_watch_and_a_failed_save_lose_nothing(start, run_executor, proxy):
    cut = proxy.inject(lambda exchange: exchange.forward(cut_after=1), lambda exchange: "watch=true" in exchange.path)
    daemon = start(env={"KUBECONFIG": str(proxy.kubeconfig)}).ready()
    refusal = proxy.inject(lambda exchange: exchange.refuse(500), lambda exchange: exchange.is_write, times=99)
    run_executor("Succeeded")
    run_executor("Succeeded")
    eventually(lambda: daemon.has_logged("Watching the executors") and refusal.hits, "both to fail")
    assert (cut.hits, daemon.executors()) == (1, {})  # nothing is published before it is saved

    proxy.heal()

    counts(daemon, success=2)
    assert daemon.metric("steadystate_spark_gaps_total") == 0


def test_applications_and_chosen_pods_are_counted_once_over_a_restart(plane, cluster, namespace, start):
    kubeconfig = plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "daemon", RULES)})
    flags = ("--spark-applications", "--spark-selector=team=a", f"--kubeconfig={kubeconfig}")
    first = start(*flags).ready()
    run_application(cluster, namespace, "kept", "SUBMITTED", "RUNNING", "COMPLETED")
    bad = run_application(cluster, namespace, "bad", "SUBMITTED")
    set_state(cluster, bad, "FAILED", terminationTime="2024-01-01T00:00:00Z")
    eventually(lambda: first.metric("spark_application_failure_count") == 1, "the counts")
    assert first.has_logged(f"SparkApplication {namespace}/bad: status.terminationTime is before")
    assert first.terminate() == 0
    run_application(cluster, namespace, "gone", "SUBMITTED", "RUNNING", "COMPLETED", "deleted")
    for team in "ab":
        live(cluster, namespace, team, "Running", "Failed", "deleted", team=team)

    second = start(*flags).ready()

    counted = application_totals(series(second.scrape()))
    assert [counted[name] for name in ("count", "submit_count", "success_count", "failure_count")] == [3, 3, 2, 1]
    assert second.executors() == {"running": 0, "success": 0, "failure": 1}
    assert not second.has_logged("terminationTime")


def test_applications_that_cannot_be_read_do_not_keep_the_daemon_unready(start, run_executor, proxy):
    proxy.inject(lambda exchange: exchange.refuse(404), lambda exchange: "sparkapplications" in exchange.path, times=99)
    daemon = start("--spark-applications", env={"KUBECONFIG": str(proxy.kubeconfig)}).ready()
    run_executor("Succeeded")
    counts(daemon, success=1)
    assert daemon.has_logged("Install the Spark operator's CRDs")


def test_a_restart_of_the_api_server_is_counted_as_a_gap():
    with control_plane() as plane, Daemon(plane, f"--spark-ledger=default/{LEDGER}") as daemon:
        daemon.ready()
        live(plane.cluster, "default", "seen", "Succeeded", "deleted")
        plane.cluster.create(ref("v1", "Namespace", "a-later-write"))
        plane.restart_apiserver()
        live(plane.cluster, "default", "kept", "Failed")

        eventually(lambda: daemon.executors() == {"success": 1, "failure": 1}, "the counts", timeout=90)
        assert daemon.metric("steadystate_spark_gaps_total") == 1 and daemon.has_logged("lower bounds")


def test_a_damaged_ledger_is_left_alone_and_keeps_the_daemon_unready(cluster, namespace, start):
    cluster.create({**ledger_of(namespace), "data": {"ledger.json": "{"}})
    with cluster.expect_no_writes():
        daemon = start()
        eventually(lambda: daemon.has_logged("is damaged"), "the error")
    assert not daemon.has_logged("Ready")
    cluster.delete(ledger_of(namespace))
    daemon.ready()


def test_roles_are_enough_and_a_forbidden_namespace_stops_no_other(
    plane, cluster, namespace, new_namespace, start, run_executor
):
    other = new_namespace()
    kubeconfig = plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "daemon", RULES)})
    daemon = start(f"--namespaces={namespace},{other}", f"--kubeconfig={kubeconfig}")
    eventually(lambda: cluster.get(ledger_of(namespace)), "the first save")
    run_executor("Failed")
    counts(daemon, failure=1)
    assert daemon.has_logged(f"namespace {other} failed") and not daemon.has_logged("Ready")

    cluster.grant(namespace, "daemon", RULES[:1], other)
    daemon.ready()
    live(cluster, other, "a", "Running")
    counts(daemon, failure=1, running=1)


def test_a_leader_that_cannot_renew_stops_counting_and_writing(cluster, namespace, start, run_executor, proxy):
    leader = start(*electing(namespace, 3), env={"KUBECONFIG": str(proxy.kubeconfig)}).ready()
    run_executor("Succeeded")
    counts(leader, success=1)
    proxy.inject(lambda exchange: exchange.hang(), lambda exchange: "/leases" in exchange.path, times=99)
    eventually(lambda: leader.has_logged("no longer leads"), "the lead to lapse")
    seen = len(proxy.seen)

    successor = start(*electing(namespace, 3))
    run_executor("Succeeded")
    counts(successor.ready(), success=2)

    assert (leader.executors(), leader.metric("steadystate_daemon_leader"), leader.probe("/ready")) == ({}, 0, 200)
    assert not [path for method, path in proxy.seen[seen:] if "configmaps" in path]


@needs_prometheus
def test_prometheus_ends_with_exact_counts_when_the_leader_is_killed(plane, cluster, namespace, start, tmp_path):
    server = plane.authority.issue("replica")
    scraper = plane.authority.issue("prometheus")
    tls = [
        f"--metrics-cert={server.cert}",
        f"--metrics-key={server.key}",
        f"--metrics-client-ca={plane.authority.cert}",
    ]
    leader = start(*electing(namespace, 4), *tls, "--spark-labels=team").ready()
    follower = start(*electing(namespace, 4), *tls, "--spark-labels=team").ready()
    job = {
        "job_name": "daemon",
        "scrape_interval": "200ms",
        "scheme": "https",
        "tls_config": {
            "ca_file": str(plane.authority.cert),
            "cert_file": str(scraper.cert),
            "key_file": str(scraper.key),
        },
        "static_configs": [{"targets": [leader.metrics, follower.metrics]}],
    }
    ended = []

    def stream():
        while not follower.has_logged("This replica") or len(ended) % 12:
            phase = "Failed" if len(ended) % 3 else "Succeeded"
            live(cluster, namespace, f"e{len(ended)}", "Running", phase, "deleted", team="ab"[len(ended) % 2])
            ended.append(phase)
            time.sleep(0.05)

    def by_team(metric):
        return {labels["team"]: value for labels, value in query(f"sum by (team) (spark_executor_{metric}_count)")}

    with prometheus(tmp_path, {"scrape_configs": [job]}) as query, ThreadPoolExecutor() as pool:
        live(cluster, namespace, "stays", "Running", team="a")
        streaming = pool.submit(stream)
        try:
            eventually(lambda: by_team("failure"), "Prometheus to scrape the leader")
            assert {labels["instance"] for labels, value in query("spark_executor_running_count")} == {leader.metrics}
        finally:
            leader.process.kill()
        streaming.result(60)

        sixth = len(ended) // 6
        expected = [{"a": sixth, "b": sixth}, {"a": 2 * sixth, "b": 2 * sixth}, {"a": 1, "b": 0}]
        eventually(lambda: [by_team(kind) for kind in ("success", "failure", "running")] == expected, "exact counts")
        assert query("sum(steadystate_spark_gaps_total)") == [({}, 0)]
        # The old and the new leader each have their own series. Joined together, the counts never decrease.
        assert query("resets((sum(max without (instance) (spark_executor_failure_count)))[1m:100ms])") == [({}, 0)]
