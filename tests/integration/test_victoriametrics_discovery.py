"""The real vmagent discovers targets through the real API server. Every address that it is given is on loopback."""

import http.server
import json
import threading
import urllib.request
from contextlib import suppress

import pytest
import yaml

from tests.support.pods import ON, SERVICE, container, model_pod
from tests.support.programs import FOLDER, VERSIONS, needs_programs
from tests.support.running import run_module
from tests.support.stack import custom, parent, secret
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually, free_port, spawn, stop

pytestmark = needs_programs
RULES = [
    {"apiGroups": [""], "resources": ["pods", "services", "endpoints"], "verbs": ["list", "watch"]},
    {"apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"], "verbs": ["list", "watch"]},
]


@pytest.fixture
def exporter():
    """It is the targets, the prober and the remote storage. It records the requests for metrics."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append((self.path, self.headers["Authorization"]))
            self.do_POST()

        def do_POST(self):
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, requests
        server.shutdown()


def add_pod(cluster, namespace, name, app, port, phase="Running"):
    pod = ref("v1", "Pod", name, namespace)
    pod["metadata"]["labels"] = {"app.kubernetes.io/name": app, "version": "v2"}
    container = {"name": "main", "image": "web", "ports": [{"name": "metrics", "containerPort": port}]}
    cluster.create({**pod, "spec": {"containers": [container]}})
    cluster.patch(pod, {"status": {"phase": phase, "podIP": "127.0.0.1"}}, subresource="status")


def add_service(cluster, namespace, port):
    service = ref("v1", "Service", "web", namespace)
    service["metadata"]["labels"] = {"app.kubernetes.io/name": "web", "team": "shop"}
    cluster.create({**service, "spec": {"clusterIP": "None", "ports": [{"name": "metrics", "port": port}]}})
    # An EndpointSlice may not hold a loopback address, so it holds a name that a relabel rule replaces.
    endpoints = ref("discovery.k8s.io/v1", "EndpointSlice", "web-1", namespace)
    endpoints["metadata"]["labels"] = {"kubernetes.io/service-name": "web"}
    endpoint = {
        "addresses": ["web.example.test"],
        "targetRef": {"kind": "Pod", "namespace": namespace, "name": "web-1"},
    }
    cluster.create(
        {**endpoints, "addressType": "FQDN", "endpoints": [endpoint], "ports": [{"name": "metrics", "port": port}]}
    )


def scrape_objects(namespace, address):
    common = {"selector": {"matchLabels": {"app.kubernetes.io/name": "web"}}, "podTargetLabels": ["version"]}
    endpoint = {"port": "metrics", "relabelConfigs": [{"targetLabel": "__address__", "replacement": address}]}
    signed_in = {"port": "metrics", "path": "/pod", "bearerTokenSecret": {"name": "login", "key": "token"}}
    services = {**common, "discoveryRole": "endpointslice", "targetLabels": ["team"], "endpoints": [endpoint]}
    pods = {
        **common,
        "namespaceSelector": {"any": True},
        "podMetricsEndpoints": [{**signed_in, "params": {"home": ["%{HOME}"]}}],
    }
    probe = {
        "vmProberSpec": {"url": address},
        "jobName": "probe",
        "targets": {"kubernetes": [{"role": "service", "selector": common["selector"]}]},
    }
    return [
        custom("VMServiceScrape", services, f"{namespace}/web"),
        custom("VMPodScrape", pods, f"{namespace}/web"),
        custom("VMProbe", probe, f"{namespace}/web"),
        custom("VMPodScrape", {"podMetricsEndpoints": [{"interval": "soon"}]}, f"{namespace}/broken"),
        secret(f"{namespace}/login", {"token": "made-up\n"}),
    ]


def scraped(objects, tmp_path, address, count):
    """Return vmagent's targets once `count` of them are up, and the result of writing its configuration."""
    (tmp_path / "objects.yaml").write_text(yaml.safe_dump_all(objects))
    result = run_module(
        "victoriametrics_config_files", src=str(tmp_path), dest=str(tmp_path / "out"), program_version=VERSIONS
    )
    listen = f"127.0.0.1:{free_port()}"
    flags = {
        "promscrape.config": result["programs"][0]["documents"][0],
        "promscrape.kubernetesSDCheckInterval": "1s",
        "httpListenAddr": listen,
        "remoteWrite.url": f"http://{address}/write",
        "remoteWrite.tmpDataPath": tmp_path / "queue",
    }

    def targets():
        with suppress(OSError), urllib.request.urlopen(f"http://{listen}/api/v1/targets") as response:
            found = json.load(response)["data"]["activeTargets"]
            return len(found) >= count and all(target["health"] == "up" for target in found) and found
        return None

    vmagent = spawn(
        [FOLDER / "vmagent", *(f"-{name}={value}" for name, value in flags.items())],
        tmp_path / "log",
        {"HOME": "/leak"},
    )
    try:
        found = eventually(targets, f"vmagent to scrape {count} targets")
    finally:
        stop(vmagent)
    return found, result


@pytest.mark.parametrize("api_selectors", [False, True])
def test_vmagent_finds_the_selected_targets_with_their_labels(
    plane, cluster, new_namespace, exporter, tmp_path, api_selectors
):
    port, requests = exporter
    address = f"127.0.0.1:{port}"
    namespace, elsewhere = new_namespace(), new_namespace()
    for where in (namespace, elsewhere):
        cluster.account(where, "default")
        add_pod(cluster, where, "web-1", "web", port)
    add_pod(cluster, namespace, "web-done", "web", port, "Succeeded")
    add_pod(cluster, namespace, "other", "other", port)
    add_service(cluster, namespace, port)
    api = {
        "host": plane.url,
        "bearerToken": cluster.account(namespace, "vmagent", RULES),
        "tlsConfig": {"caFile": str(plane.authority.cert)},
    }
    agent = {
        "apiServerConfig": api,
        "scrapeInterval": "1s",
        "enforcedNamespaceLabel": "tenant",
        "ignoreNamespaceSelectors": True,
    }
    objects = [
        parent("VMAgent", {**agent, "enableKubernetesAPISelectors": api_selectors}),
        *scrape_objects(namespace, address),
    ]
    if api_selectors:  # the EndpointSlice controller copies the Service's labels
        labels = {"metadata": {"labels": {"app.kubernetes.io/name": "web"}}}
        cluster.patch(ref("discovery.k8s.io/v1", "EndpointSlice", "web-1", namespace), labels)
    found, result = scraped(objects, tmp_path, address, 3)

    common = {"namespace": namespace, "tenant": namespace}
    of_pod = {
        **common,
        "instance": address,
        "pod": "web-1",
        "container": "main",
        "endpoint": "metrics",
        "version": "v2",
    }
    assert sorted((target["labels"] for target in found), key=lambda labels: labels["job"]) == [
        {**common, "job": "probe", "service": "web", "instance": f"http://web.{namespace}.svc:{port}/"},
        {**of_pod, "job": f"{namespace}/web"},
        {**of_pod, "job": "web", "service": "web", "team": "shop"},
    ]
    assert ("/pod?home=%25%7BHOME%7D", "Bearer made-up") in requests
    assert [row["name"] for row in result["problems"]] == ["broken"]


@pytest.mark.parametrize("kind", ["VMPodScrape", "PodMonitor"])
def test_vmagent_finds_a_knative_model_and_a_plain_one(plane, cluster, run, namespace, exporter, tmp_path, kind):
    port, requests = exporter
    address = f"127.0.0.1:{port}"
    model = {SERVICE: "iris", "component": "predictor"}
    where = {"prometheus.kserve.io/port": str(port), "prometheus.kserve.io/path": "/stats"}
    server = container("kserve-container")
    proxy = container("queue-proxy", ports=[{"name": "aggr-metric", "containerPort": port}, {"containerPort": 8012}])
    for pod in (
        model_pod(namespace, "knative", where, {**model, "serving.knative.dev/revision": "iris-1"}, [server, proxy]),
        model_pod(namespace, "plain", where, model, [server, container("agent")]),
        model_pod(namespace, "no-model", where, {"app": "web"}, [server, proxy]),
    ):
        cluster.patch(cluster.create(pod), {"status": {"phase": "Running", "podIP": "127.0.0.1"}}, subresource="status")
    scrape = {"kind": kind, "namespace": namespace}
    run("pod_metrics", mode="workloads", namespaces=[namespace], label_selector="a", kserve_config=ON, scrape=scrape)
    if kind == "PodMonitor":
        assert run("victoriametrics_convert", namespaces=[namespace])["dropped"] == []
    stored = cluster.get(
        ref("operator.victoriametrics.com/v1beta1", "VMPodScrape", "steadystate-pod-metrics", namespace)
    )
    api = {
        "host": plane.url,
        "bearerToken": cluster.account(namespace, "vmagent", RULES),
        "tlsConfig": {"caFile": str(plane.authority.cert)},
    }
    agent = parent("VMAgent", {"apiServerConfig": api, "scrapeInterval": "1s"})

    found, result = scraped([agent, stored], tmp_path, address, 2)

    assert sorted((each["labels"]["pod"], each["scrapeUrl"]) for each in found) == [
        ("knative", f"http://{address}/metrics"),
        ("plain", f"http://{address}/stats"),
    ]
    for labels in (each["labels"] for each in found):
        assert (labels["serving_kserve_io_inferenceservice"], labels["component"]) == ("iris", "predictor")
