"""The real programs, started as the generated pods describe them, in a network namespace of their own."""

import base64
import http.server
import json
import re
import threading
from contextlib import contextmanager

import urllib3

from ansible_collections.steadystate.k8s.plugins.filter.to_victoriametrics import FilterModule
from tests.support.own_network import add_loopback_address, is_in_own_network
from tests.support.programs import VERSIONS, needs_programs
from tests.support.stack import custom, files_of, full_parents, secret, whole_stack
from tests.support.stack_pods import Pods
from tools.control_plane.admin_client import ref
from tools.control_plane.certificates import Authority
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

pytestmark = needs_programs
TARGET = "192.0.2.10"
STORE = "http://vmsingle-main.mon.svc:8428"


@contextmanager
def serving(host):
    """Serve one metric, and record what is posted."""
    posts = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"shop_open_orders 42\n")

        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_port, posts
        server.shutdown()


def parents(plane, token_file):
    agent = {
        "remoteWrite": [{"url": f"{STORE}/api/v1/write"}],
        "scrapeInterval": "1s",
        "apiServerConfig": {
            "host": plane.url,
            "bearerTokenFile": str(token_file),
            "tlsConfig": {"caFile": str(plane.authority.cert)},
        },
        "extraArgs": {"promscrape.kubernetesSDCheckInterval": "1s"},
    }
    alert = {
        "datasource": {"url": STORE},
        "notifiers": [{"selector": {"labelSelector": {}}}],
        "evaluationInterval": "1s",
        "extraArgs": {"rule.evalDelay": "0s"},
    }
    selecting = {"VMAgent": agent, "VMAlert": alert, "VMAlertmanager": {"routePrefix": "/am"}, "VMAuth": {}}
    return [
        custom("VMSingle", {"extraArgs": {"search.latencyOffset": "1ms"}}, "mon/main"),
        *(custom(kind, {**spec, "selectAllByDefault": True}, "mon/main") for kind, spec in selecting.items()),
    ]


def converted(hook):
    rule = {"alert": "ManyOrders", "expr": "shop_open_orders > 40", "annotations": {"summary": "{{ $value }} orders"}}
    specs = {
        ("v1", "ServiceMonitor"): {"selector": {"matchLabels": {"app": "web"}}, "endpoints": [{"port": "metrics"}]},
        ("v1", "PrometheusRule"): {"groups": [{"name": "orders", "rules": [rule]}]},
        ("v1alpha1", "AlertmanagerConfig"): {
            "route": {"receiver": "hook", "groupWait": "1s"},
            "receivers": [{"name": "hook", "webhookConfigs": [{"url": hook}]}],
        },
    }
    convert = FilterModule().filters()["to_victoriametrics"]
    return [
        convert({**ref(f"monitoring.coreos.com/{version}", kind, "web", "shop"), "spec": spec})
        for (version, kind), spec in specs.items()
    ]


def users():
    def reading(namespace):
        store = {"kind": "VMSingle", "name": "main", "namespace": "mon"}
        only = [{"name": "extra_label", "values": [f"namespace={namespace}"]}]
        return {"targetRefs": [{"crd": store, "paths": ["/api/v1/query"], "query_args": only}]}

    return [
        custom("VMUser", {**reading("shop"), "generatePassword": True}, "shop/owner"),
        custom("VMUser", {**reading("bank"), "passwordRef": {"name": "login", "key": "password"}}, "bank/other"),
        secret("bank/login", {"password": "of-the-bank"}),
    ]


def add_target(cluster, port):
    service = ref("v1", "Service", "web", "shop")
    service["metadata"]["labels"] = {"app": "web"}
    ports = [{"name": "metrics", "port": port}]
    cluster.create({**service, "spec": {"clusterIP": "None", "ports": ports}})
    cluster.create({**service, "kind": "Endpoints", "subsets": [{"addresses": [{"ip": TARGET}], "ports": ports}]})


def agent_token(cluster, objects):
    """vmagent has only the rights that its generated roles give it."""
    for each in objects:
        if each["kind"] == "ServiceAccount" or each["apiVersion"].startswith("rbac."):
            cluster.apply({**each, "metadata": {**each["metadata"], "ownerReferences": []}})
    rule = {"apiGroups": [""], "resources": ["endpoints"], "verbs": ["list"]}
    eventually(lambda: cluster.allows("mon", "vmagent-main", rule, "shop"), "the roles to count")
    return cluster.account("mon", "vmagent-main")


def test_a_metric_and_its_alert_arrive(request, tmp_path):
    if not is_in_own_network(request):
        return
    with control_plane() as plane:
        add_loopback_address(TARGET)
        with serving(TARGET) as (port, unused), serving("127.0.0.1") as (hook_port, posts):
            for namespace in ("mon", "shop"):
                plane.cluster.create(ref("v1", "Namespace", namespace))
            add_target(plane.cluster, port)
            inputs = [*parents(plane, tmp_path / "token"), *converted(f"http://127.0.0.1:{hook_port}/hook"), *users()]
            result = whole_stack(inputs, program_version=VERSIONS)
            assert result["problems"] == []
            (tmp_path / "token").write_text(agent_token(plane.cluster, result["objects"]))
            with Pods(result["objects"], tmp_path) as pods:
                pods.start_all()
                follow_the_metric(pods, f"{TARGET}:{port}", posts)


def follow_the_metric(pods, instance, posts):
    def query(server, login=None):
        headers = {"Authorization": f"Basic {base64.b64encode(login).decode()}"} if login else {}
        url = pods.with_addresses(f"{server}/api/v1/query?query=shop_open_orders&nocache=1")
        response = urllib3.request("GET", url, headers=headers)
        if response.status != 200:
            return response.status
        return [(each["metric"], each["value"][1]) for each in response.json()["data"]["result"]]

    labels = {"endpoint": "metrics", "instance": instance, "job": "web", "namespace": "shop", "service": "web"}
    labels["prometheus"] = "mon/main"
    sample = [({"__name__": "shop_open_orders", **labels}, "42")]
    assert eventually(lambda: query(STORE), "the sample to be stored", 60, 0.2) == sample

    gate = "http://vmauth-main.mon.svc:8427"
    password = files_of(pods.objects["Secret/shop/vmuser-owner"])["password"]
    assert query(gate, b"owner:" + password) == sample
    assert query(gate, b"other:of-the-bank") == []
    assert (query(gate, b"owner:of-the-bank"), query(gate)) == (401, 401)

    path, message = eventually(lambda: posts, "the webhook to be called", 60)[0]
    assert (path, message["receiver"], message["status"]) == ("/hook", "shop-web-hook", "firing")
    assert [(alert["labels"], alert["annotations"]) for alert in message["alerts"]] == [
        ({**labels, "alertname": "ManyOrders", "alertgroup": "orders"}, {"summary": "42 orders"})
    ]


def test_the_programs_start_with_the_flags_of_fuller_parents(request, tmp_path):
    if not is_in_own_network(request):
        return
    pair = Authority(tmp_path).issue("server")
    inputs = full_parents(cert=pair.cert.read_text(), key=pair.key.read_text())
    # The clusters' programs are not packaged, and their balancers need a licence.
    inputs = [each for each in inputs if not each["kind"].endswith("Cluster")]
    result = whole_stack(inputs, program_version=VERSIONS, enable_tcp6=True)
    assert result["problems"] == []

    with Pods([*result["objects"], *inputs[-2:]], tmp_path) as pods:
        pods.start_all()
        url = pods.with_addresses("http://vmagent-shards.mon.svc:8429/metrics")
        queues = re.compile(r'vmagent_remotewrite_queues\{url="(.*)"\} 2')
        urls = eventually(lambda: queues.findall(urllib3.request("GET", url).data.decode()), "vmagent's queues")

    assert len(pods.workloads) == 7
    assert urls == ["1:https://127.0.0.1:1/write?names=a,b", "2:http://127.0.0.1:2/write", "3:http://127.0.0.1:3/write"]
