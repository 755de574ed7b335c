"""The daemon's listeners, and the API server as the webhook's caller."""

import json
import random
import shutil
import socket
import ssl
import subprocess
import time

import pytest
import urllib3

from ansible_collections.steadystate.k8s.plugins.filter.inject_pod_metrics import FilterModule
from tests.support.daemon import COMMAND, Daemon, environment_for, review_of, set_kserve_config
from tests.support.pods import AGGREGATION, OFF, ON, model_pod, random_pod
from tests.support.scraping import lint_findings, needs_promtool
from tools.control_plane.certificates import Authority
from tools.control_plane.processes import eventually

inject = FilterModule().filters()["inject_pod_metrics"]


@pytest.fixture
def start(plane, namespace):
    set_kserve_config(plane.cluster, namespace, OFF)
    flag = f"--kserve-config-map={namespace}/inferenceservice-config"
    return lambda *flags, **options: Daemon(
        plane, flag, *flags, certificate=plane.authority.issue(namespace), **options
    )


def aggregation(daemon):
    return daemon.admit(model_pod())["metadata"]["annotations"][AGGREGATION]


def connection_to(plane, address):
    host, port = address.split(":")
    context = ssl.create_default_context(cafile=plane.authority.cert)
    return context.wrap_socket(socket.create_connection((host, port), 30), server_hostname=host)


class TestWithNoAdmissionPolicy:
    @pytest.fixture
    def plane(self, bare_plane):
        return bare_plane

    def test_pods_come_out_as_the_filter_gives_them(self, plane, cluster, namespace, new_namespace, start, run):
        def created(pod):
            stored = cluster.create(pod, dryRun="All")
            return stored["metadata"].get("annotations"), stored["spec"]

        def expected(pod):
            result = inject(pod, kserve_config=ON)
            for before, after in zip(pod["spec"]["containers"], result["spec"]["containers"]):
                for old, new in zip(before.get("env", []), after.get("env", [])):
                    if old != new:
                        new.pop("valueFrom", None)  # the filter keeps upstream's bug, and the webhook must not
            return created({**result, "metadata": {**result["metadata"], "namespace": elsewhere}})

        elsewhere = new_namespace()
        rng = random.Random(1)
        plain = model_pod(namespace)
        set_kserve_config(cluster, namespace, ON)
        with start() as daemon:
            webhook = {"url": f"https://{daemon.ready().webhook}", "ca_bundle": plane.authority.cert.read_text()}
            try:
                run("pod_metrics", mode="webhook", webhook=webhook, namespaces=[namespace])
                eventually(lambda: created(plain)[0], "the API server to call the webhook")

                for pod in (random_pod(rng, namespace) for number in range(60)):
                    assert created(pod) == expected(pod)
                assert cluster.create(plain)["spec"] == expected(plain)[1]
                assert created(model_pod(namespace, "unlabelled", labels={}))[0] is None
            finally:
                run("pod_metrics", mode="webhook", state="absent")
            cluster.delete(set_kserve_config(cluster, namespace, ON))
            eventually(lambda: aggregation(daemon) == "false", "the shipped settings to count where there is no KServe")


def test_it_follows_the_config_map_and_keeps_the_last_good_one(cluster, namespace, start, proxy):
    with start(env={"KUBECONFIG": str(proxy.kubeconfig)}) as daemon:
        assert aggregation(daemon.ready()) == "false"
        config_map = set_kserve_config(cluster, namespace, ON)
        eventually(lambda: aggregation(daemon) == "true", "the new ConfigMap to count")

        for count, malformed in enumerate(["{", {"enableMetricAggregation": False}], 1):
            set_kserve_config(cluster, namespace, malformed)
            eventually(lambda count=count: daemon.metric("steadystate_daemon_errors_total") == count, "the error")
            assert (aggregation(daemon), daemon.metric("steadystate_daemon_kserve_config_malformed")) == ("true", 1)

        cluster.patch(config_map, {"data": None})
        eventually(lambda: aggregation(daemon) == "", "the absent key to count")
        cluster.delete(config_map)
        eventually(lambda: daemon.admit(model_pod()) == model_pod(), "the deletion to count")
        assert daemon.metric("steadystate_daemon_kserve_config_malformed") == 0
    assert sum("configmaps" in path for method, path in proxy.seen) == 2  # one list and one watch


def test_it_is_unready_until_the_first_list_and_then_outlasts_a_broken_watch(cluster, namespace, start, proxy):
    set_kserve_config(cluster, namespace, ON)
    refusal = proxy.inject(lambda exchange: exchange.refuse(403), lambda exchange: "configmaps" in exchange.path, 99)
    with start(env={"KUBECONFIG": str(proxy.kubeconfig)}) as daemon:
        eventually(lambda: refusal.hits and daemon.probe("/health") == 200, "the first try")
        assert daemon.post(json.dumps(review_of(model_pod()))).status == 503
        with pytest.raises(urllib3.exceptions.ReadTimeoutError):
            urllib3.PoolManager().request("GET", f"http://{daemon.probes}/ready", timeout=0.3, retries=False)

        proxy.inject(lambda exchange: exchange.forward(cut_after=0), lambda exchange: "watch=true" in exchange.path)
        refusal.times = 0
        assert aggregation(daemon.ready()) == "true"
        set_kserve_config(cluster, namespace, OFF)
        eventually(lambda: daemon.has_logged("cannot be reached"), "the watch to break")
        assert daemon.probe("/ready") == 200
        eventually(lambda: aggregation(daemon) == "false", "the edit to count")


def test_a_malformed_or_oversized_request_gets_a_4xx_and_the_next_is_served(plane, start):
    with start() as daemon:
        daemon.ready()
        large = review_of(model_pod(annotations={"a": "x" * 5 * 2**20}))
        for body, status in [("{", 400), ("{}", 400), (json.dumps(large), 413)]:
            assert (daemon.post(body).status, aggregation(daemon)) == (status, "false")
        with connection_to(plane, daemon.webhook) as broken_off:
            broken_off.sendall(b"POST /mutate-pods HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{")
            assert aggregation(daemon) == "false"

        eventually(lambda: daemon.metric("steadystate_admission_requests_total", result="malformed") == 4, "the count")
        assert daemon.metric("steadystate_admission_requests_total", result="patched") == 4
        assert daemon.metric("steadystate_admission_duration_seconds_count") == 8
        assert {line["level"] for line in daemon.logs()} == {"info", "warning"}


def test_a_renewed_certificate_is_served_once_both_files_are_there(plane, namespace, start):
    def served():
        with connection_to(plane, daemon.webhook) as connection:
            return connection.getpeercert()["subject"][0][0][1]

    with start() as daemon:
        daemon.ready()
        renewed = plane.authority.issue(f"{namespace}-renewed")
        shutil.copy(renewed.cert, plane.folder / f"{namespace}.crt")
        eventually(lambda: daemon.has_logged("previous certificate stays"), "the mismatch to be noticed")
        assert served() == namespace

        shutil.copy(renewed.key, plane.folder / f"{namespace}.key")
        eventually(lambda: served() == f"{namespace}-renewed", "the new certificate")


def test_on_sigterm_a_request_in_flight_is_finished(plane, start):
    body = json.dumps(review_of(model_pod())).encode()
    with start("--log-fields=ts:time, msg:message") as daemon, connection_to(plane, daemon.ready().webhook) as client:
        client.sendall(b"POST /mutate-pods HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(body))
        aggregation(daemon)
        daemon.process.terminate()
        eventually(lambda: daemon.has_logged("Stopping"), "the signal to arrive")
        time.sleep(0.2)
        client.sendall(body)

        assert client.recv(65536).startswith(b"HTTP/1.1 200")
        assert daemon.process.wait(30) == 0
        assert daemon.logs()[-1]["message"] == "gracefully stopped"
        assert all(list(line) == ["time", "level", "caller", "message"] for line in daemon.logs())
        assert daemon.has_logged("The API server is Kubernetes v1.")


def test_a_disabled_controller_lets_pods_pass_and_reads_nothing(cluster, namespace, start):
    flags = ["--disabled-controllers=pod_metrics, spark_executor_metrics", f"--spark-ledger={namespace}/counts"]
    with cluster.audit() as requests, start(*flags) as daemon:
        assert daemon.ready().admit(model_pod()) == model_pod()
    assert [request.uri for request in requests] == ["/version"]


@needs_promtool
def test_the_metrics_pass_promtool(start):
    with start() as daemon:
        aggregation(daemon.ready())
        assert lint_findings(daemon.scrape()) == []
        assert daemon.metric("steadystate_daemon_version_info") == 1
        assert 0 < daemon.metric("steadystate_daemon_uptime_seconds") < 600
        assert abs(daemon.metric("steadystate_daemon_start_time_seconds") - time.time()) < 600
        assert daemon.metric("rest_client_request_duration_seconds_count", method="GET", resource="configmaps") >= 1


@pytest.mark.parametrize("mutual", [False, True])
def test_metrics_over_tls_need_a_certificate_only_if_an_authority_is_given(plane, tmp_path, mutual):
    def status(client):
        files = {"cert_file": str(client.cert), "key_file": str(client.key)} if client else {}
        pool = urllib3.PoolManager(ca_certs=str(plane.authority.cert), retries=False, **files)
        try:
            return pool.request("GET", f"https://{daemon.metrics}/metrics").status
        except urllib3.exceptions.HTTPError:
            return None

    server = plane.authority.issue("metrics")
    scrapers = Authority(tmp_path)
    other_authority = Authority(tmp_path, "other")
    known = scrapers.issue("known")
    unknown = other_authority.issue("unknown")
    flags = [f"--metrics-cert={server.cert}", f"--metrics-key={server.key}"]
    if mutual:
        flags.append(f"--metrics-client-ca={scrapers.cert}")
    with Daemon(plane, *flags) as daemon:
        daemon.ready()
        assert [status(client) for client in (None, unknown, known)] == ([None, None, 200] if mutual else [200] * 3)
        if mutual:
            shutil.copy(other_authority.cert, scrapers.cert)
            eventually(lambda: status(unknown) == 200, "the new authority to count")
            assert (status(known), status(None)) == (None, None)


def test_a_taken_port_stops_the_start_before_any_request(plane, cluster):
    with Daemon(plane) as first:
        first.ready()
        command = [*COMMAND, "--metrics-address=0", f"--probe-address={first.probes}"]
        with cluster.audit() as requests:
            done = subprocess.run(command, env=environment_for(plane), capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n"), requests) == (1, 1, [])
    assert done.stderr.startswith(f"--probe-address: cannot listen on {first.probes}")
