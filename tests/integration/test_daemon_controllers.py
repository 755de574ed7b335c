"""The daemon runs the registry's controllers on watch events, beside the real controllers of Kubernetes."""

import json
import os
import re
import signal
import time

import pytest

from tests.support.daemon_runs import RUNS, STACK, at_rest, children_of, manager
from tests.support.prometheus import source
from tests.support.running import STAND_IN_CRDS
from tests.support.spark import live
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import agent_config, custom, static_scrape, storage, uids
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane


def state_of(cluster, parent):
    live = cluster.get(parent)
    status = live.get("status", {})
    return status.get("updateStatus") if status.get("observedGeneration") == live["metadata"]["generation"] else None


def arrives(cluster, namespace, name):
    cluster.create(static_scrape(namespace, name))
    eventually(lambda: f"/{name}/0" in agent_config(cluster, namespace), f"{name} to be in the configuration")


def writers(requests):
    return {request.user for request in requests if request.is_write and request.resource != "leases"}


class TestOnEvents(OnFullPlane):
    @pytest.fixture
    def start(self, plane, namespace, stack):
        return lambda *flags, controllers=STACK, variables=(), **options: manager(
            plane, controllers, {"reconcile_namespaces": [namespace], **dict(variables)}, *flags, **options
        )

    def test_a_monitor_comes_and_goes_a_child_returns_and_a_playbook_agrees(self, start, playbook, cluster, namespace):
        variables = {"victoriametrics_convert_prune": True, "victoriametrics_stack_enabled": True}
        agent = cluster.create(custom("VMAgent", namespace))
        with start(variables=variables) as daemon:
            daemon.ready()
            monitor = cluster.create(source("ServiceMonitor", namespace, "web"))
            eventually(lambda: "/web/0" in agent_config(cluster, namespace), "the monitor to arrive")
            cluster.delete(monitor)
            eventually(lambda: "/web/0" not in agent_config(cluster, namespace), "the monitor to leave")
            service = cluster.get(ref("v1", "Service", "vmagent-main", namespace))
            cluster.delete(service)
            eventually(lambda: cluster.get(service), "the Service to come back")
            eventually(lambda: state_of(cluster, agent) == "operational", "the agent to be operational")
            runs = at_rest(daemon)

            [settings] = [word.partition("=")[2] for word in daemon.process.args if word.startswith("--settings")]
            with cluster.expect_no_writes():
                for mode in (["--check"], []):
                    assert playbook("steadystate.k8s.reconcile", *mode, "-e", f"@{settings}").recap["changed"] == 0
            assert daemon.metric(RUNS) == runs
            labels = {"controller": "victoriametrics_stack"}
            assert daemon.metric("steadystate_controller_objects", action="unchanged", **labels) > 5
            assert daemon.metric("steadystate_controller_run_duration_seconds_count") == runs
            assert time.time() - daemon.metric("steadystate_controller_last_success_time_seconds", **labels) < 60
            assert daemon.terminate() == 0
        assert [line for line in daemon.logs() if line["level"] != "info"] == []
        assert daemon.has_logged(f"victoriametrics_stack: created Service {namespace}/vmagent-main")

    def test_a_teams_mistake_is_a_gauge_and_no_failed_run(self, start, cluster, namespace):
        cluster.create(custom("VMAgent", namespace))
        traces = cluster.create(custom("VTSingle", namespace, port="http"))
        scrapes = [cluster.create(static_scrape(namespace, name, scheme="ftp", interval="x")) for name in "ab"]

        def parents(status):
            return daemon.metric("steadystate_victoriametrics_parent_status", namespace=namespace, status=status)

        def broken():
            return daemon.metric(
                "steadystate_victoriametrics_broken_objects", kind="VMStaticScrape", namespace=namespace
            )

        with start(controllers="victoriametrics_stack") as daemon:
            daemon.ready()
            eventually(lambda: (parents("operational"), parents("failed"), broken()) == (1, 1, 2), "the gauges")
            for each in (traces, *scrapes):
                cluster.delete(each)
            eventually(lambda: 'kind="VTSingle"' not in daemon.scrape(), "its series to go")
            eventually(lambda: not broken(), "no broken object")
            assert daemon.metric(RUNS, result="failure") == 0
        assert (daemon.has_logged("spec.port must be"), daemon.has_logged("tried again")) == (True, False)

    def test_an_unready_pod_or_a_failing_controller_holds_up_nothing(self, start, plane, cluster, namespace, proxy):
        plane.node.keep_pods(namespace, None)
        agent = cluster.create(custom("VMAgent", namespace))
        proxy.inject(lambda request: request.refuse(500), lambda request: "/podmonitors?" in request.path, 10**6)
        with start(f"--kubeconfig={proxy.kubeconfig}") as daemon:
            daemon.ready()
            arrives(cluster, namespace, "new")
            eventually(lambda: state_of(cluster, agent) == "expanding", "the agent to be expanding")
            eventually(lambda: daemon.has_logged("tried again in 4 s"), "the failure to back off")
            converter = {"controller": "victoriametrics_convert"}
            assert daemon.metric("steadystate_daemon_errors_total", **converter) >= 2
            assert daemon.metric(RUNS, result="success", **converter) == 0

            proxy.heal()
            eventually(lambda: daemon.metric(RUNS, result="success", **converter), "another try, with no event")
        assert sum("PodMonitor" in line["msg"] for line in daemon.logs()) == 1

    @pytest.mark.parametrize("count", [pytest.param(1, marks=pytest.mark.long), 12])
    def test_a_referenced_secret_is_followed_by_its_metadata_and_no_other(
        self, start, cluster, namespace, proxy, count
    ):
        def set_secret(name, token):
            cluster.apply({**ref("v1", "Secret", name, namespace), "stringData": {"token": token}})

        watches = []
        proxy.inject(
            lambda request: (watches.append(request.headers["Accept"]), request.forward()),
            lambda request: "/secrets?watch=true" in request.path,
            times=99,
        )
        cluster.create(custom("VMAgent", namespace))
        for number in range(count):
            reference = {"name": f"login-{number}", "key": "token"}
            cluster.create(static_scrape(namespace, f"s{number}", bearerTokenSecret=reference))
        with start(f"--kubeconfig={proxy.kubeconfig}", "--log-level=debug") as daemon:
            daemon.ready()
            for number in range(count):
                set_secret(f"login-{number}", "first-value")
            eventually(lambda: agent_config(cluster, namespace).count("first-value") == count, "the new Secrets")
            runs = at_rest(daemon)
            set_secret("unrelated", "a")
            assert at_rest(daemon) == runs

            set_secret(f"login-{count - 1}", "second-value")
            eventually(lambda: "second-value" in agent_config(cluster, namespace), "the changed Secret")
            assert at_rest(daemon) == runs + 1  # its own write of the configuration starts no run

        assert watches
        assert all(accept.startswith("application/json;as=PartialObjectMetadata;") for accept in watches)
        assert not daemon.has_logged("-value")

    def test_a_burst_is_merged_and_the_period_runs_all_again(self, start, cluster, namespace):
        cluster.create(custom("VMAgent", namespace))
        with start("--resync-period=1", controllers="victoriametrics_stack") as daemon:
            daemon.ready()
            with cluster.audit() as requests:
                for number in range(100):
                    cluster.create(static_scrape(namespace, f"s{number}"))
                eventually(lambda: agent_config(cluster, namespace).count("staticScrape/") == 100, "all to arrive")
            assert sum(request.is_write and request.resource == "secrets" for request in requests) <= 10

            runs = daemon.metric(RUNS)
            eventually(lambda: daemon.metric(RUNS) >= runs + 3, "runs with no event")
            with cluster.expect_no_writes():
                eventually(lambda: daemon.metric(RUNS) >= runs + 4, "another run")

    @pytest.mark.parametrize("fault", ["cut", "expired"])
    def test_a_change_that_a_watch_has_missed_arrives(self, start, rests, cluster, namespace, proxy, fault):
        def swallow_the_next_event(request):
            next(request.ask_upstream().stream(65536))
            request.reset() if fault == "cut" else request.refuse(410, "Expired")

        cluster.create(custom("VMAgent", namespace))
        hit = proxy.inject(swallow_the_next_event, lambda request: "/vmstaticscrapes?watch=true" in request.path)
        with start(f"--kubeconfig={proxy.kubeconfig}", controllers="victoriametrics_stack") as daemon:
            at_rest(daemon.ready())
            arrives(cluster, namespace, "missed")
            at_rest(daemon)
            assert hit.hits == 1
            rests()

    def test_the_next_leader_finishes_a_rollout_and_only_a_leader_writes(self, start, rests, plane, cluster, namespace):
        def replica(name):
            token = cluster.account(namespace, name, [{key: ["*"] for key in ("apiGroups", "resources", "verbs")}])
            kubeconfig = plane.write_kubeconfig(f"{namespace}-{name}", {"token": token})
            lease = ["--leader-elect", f"--leader-lease={namespace}/daemon", "--leader-lease-duration=3"]
            return start(f"--kubeconfig={kubeconfig}", *lease, controllers="victoriametrics_stack")

        parent = custom("VMCluster", namespace, vmstorage=storage("1Gi", 3), vminsert={})
        with replica("first") as first, first.ready() and replica("second") as second:
            second.ready()
            with cluster.audit() as requests:
                cluster.create(parent)
                eventually(lambda: state_of(cluster, parent) == "operational", "the cluster to be operational")
                before = uids(cluster, "Pod", namespace)
                plane.node.keep_pods(namespace, None)
                cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})
                pod = "vmstorage-main-0"
                eventually(lambda: uids(cluster, "Pod", namespace).get(pod) != before[pod], "the first eviction")
            assert writers(requests) == {f"system:serviceaccount:{namespace}:first"}

            first.process.kill()
            plane.node.keep_pods(namespace, "Ready")
            with cluster.audit() as requests:
                eventually(lambda: state_of(cluster, parent) == "operational", "the rollout to be finished")
                at_rest(second)

            evicted = [re.search(r"pods/(.*)/eviction", each.uri)[1] for each in requests if "/eviction" in each.uri]
            assert evicted == ["vmstorage-main-1", "vmstorage-main-2"]
            assert not set(before.values()) & set(uids(cluster, "Pod", namespace).values())
        rests()

    @pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
    def test_a_run_makes_no_request_without_its_daemon(self, start, cluster, namespace, proxy, number):
        def halt_the_daemon(request):
            os.kill(daemon.process.pid, number)
            request.forward()

        with start(f"--kubeconfig={proxy.kubeconfig}", controllers="victoriametrics_stack") as daemon:
            at_rest(daemon.ready(), 0.5)
            fault = proxy.inject(halt_the_daemon, lambda request: request.is_write)
            cluster.create(custom("VMSingle", namespace))
            eventually(lambda: fault.hits, "the first write")
            time.sleep(1)
            assert not cluster.get(ref("apps/v1", "Deployment", "vmsingle-main", namespace))
            daemon.process.kill()

    def test_a_run_that_is_killed_is_a_failure_and_is_tried_again(self, start, cluster, namespace, proxy):
        def kill_the_run(request):
            [run] = [each for child in children_of(daemon.process.pid) for each in children_of(child)]
            os.kill(run, signal.SIGKILL)
            request.reset()

        with start(f"--kubeconfig={proxy.kubeconfig}", controllers="victoriametrics_stack") as daemon:
            at_rest(daemon.ready(), 0.5)
            proxy.inject(kill_the_run, lambda request: request.is_write)
            single = cluster.create(custom("VMSingle", namespace))
            eventually(lambda: state_of(cluster, single) == "operational", "the next run to finish it")
        assert daemon.has_logged("Its process ended with the code -9")

    def test_spark_is_counted_by_the_roles_variables(self, start, cluster, namespace):
        variables = {"spark_executor_metrics_ledger": {"namespace": namespace}, "spark_executor_metrics_prefix": "lab_"}
        with start(controllers="spark_executor_metrics", variables=variables) as daemon:
            daemon.ready()
            live(cluster, namespace, "a", "Running", "Succeeded")
            eventually(lambda: daemon.metric("lab_spark_executor_success_count") == 1, "the count")
        assert json.loads(
            cluster.get(ref("v1", "ConfigMap", "spark-executor-metrics", namespace))["data"]["ledger.json"]
        )


def test_crds_that_come_and_go_and_a_restart_of_the_server_are_noticed(run):
    files = [STAND_IN_CRDS / f"{name}.yaml" for name in ("victoriametrics", "victoriametrics-workloads")]
    with control_plane() as plane, manager(plane, "victoriametrics_stack", {}) as daemon:
        cluster = plane.cluster
        daemon.ready()
        assert daemon.metric(RUNS, result="skipped") == daemon.metric(RUNS) > 0

        cluster.install_crds(*files)
        cluster.create(custom("VMAgent", "default"))
        arrives(cluster, "default", "after-the-crds")

        plane.restart_apiserver()
        arrives(cluster, "default", "after-the-restart")

        [crd] = [
            each
            for each in read_manifests(files[1]) + read_manifests(files[0])
            if "vmstatic" in each["metadata"]["name"]
        ]
        cluster.delete(crd)
        eventually(lambda: "after-the" not in agent_config(cluster, "default"), "the jobs to go with their CRD")
        failures = daemon.metric(RUNS, result="failure")
        at_rest(daemon)
        assert daemon.metric(RUNS, result="failure") <= failures + 1
        assert not run("victoriametrics_stack", kubeconfig=str(plane.kubeconfig), wait_timeout=0)["changed"]
