"""The example stack, with the real programs in real pods."""

import json
from base64 import b64decode

import pytest
import urllib3

from tests.support.real_pods import PATIENCE, ask, containers_in, pod_spec, pods_in, soon, workload
from tools.control_plane.admin_client import ref

VM = "operator.victoriametrics.com/v1beta1"
DATABASE = ref(VM, "VMSingle", "main", "monitoring")
MONITOR = ref("monitoring.coreos.com/v1", "ServiceMonitor", "web", "shop")
RULE = ref("monitoring.coreos.com/v1", "PrometheusRule", "web", "shop")
SETTINGS = {
    "otel_collector_enabled": False,
    "victoriametrics_stack_enabled": True,
    "victoriametrics_stack_trusted_namespaces": ["monitoring"],
    "victoriametrics_stack_wait_timeout": PATIENCE,
}


def monitor(**endpoint):
    endpoints = [{"port": "metrics", "interval": "5s", **endpoint}]
    return {**MONITOR, "spec": {"selector": {"matchLabels": {"app": "web"}}, "endpoints": endpoints}}


def rule(alert):
    rules = [{"alert": alert, "expr": "orders_waiting > 40"}]
    return {**RULE, "spec": {"groups": [{"name": "web", "interval": "5s", "rules": rules}]}}


def shop(webhook):
    service = ref("v1", "Service", "web")
    service["metadata"]["labels"] = {"app": "web"}
    route = {"receiver": "pager", "group_by": ["alertname"], "group_wait": "1s"}
    receivers = [{"name": "pager", "webhook_configs": [{"url": webhook}]}]
    return [
        workload("Deployment", pod_spec("echo orders_waiting 42 > /tmp/metrics; httpd -f -h /tmp"), name="web"),
        {**service, "spec": {"selector": {"app": "web"}, "ports": [{"name": "metrics", "port": 80}]}},
        monitor(),
        rule("OrdersPileUp"),
        {**ref(VM, "VMAlertmanagerConfig", "pager"), "spec": {"route": route, "receivers": receivers}},
    ]


@pytest.fixture(scope="module")
def reconcile(task, playbook, cluster, installed, listener):
    def reconcile():
        return playbook("steadystate.k8s.reconcile", **SETTINGS).recap

    task("converge", src=str(installed.root / "examples/victoriametrics-stack/monitoring.yaml"))
    task("converge", definition=shop(listener.url), namespace="shop", create_namespace=True)
    reconcile()
    yield reconcile
    cluster.kubectl("delete", "namespace", "monitoring", "shop", "--wait=false")


@pytest.fixture
def query(cluster, reconcile):
    """Ask through the VMAuth, as the example's user. Return the first value once there is one."""
    login = cluster.get(ref("v1", "Secret", "vmuser-dashboards", "monitoring"))["data"]
    headers = urllib3.make_headers(
        basic_auth=":".join(b64decode(login[key]).decode() for key in ("username", "password"))
    )

    def values(expression):
        fields = {"query": expression, "latency_offset": "1s", "nocache": "1"}
        answer = ask(cluster, "monitoring", "vmauth-main", "/api/v1/query", fields=fields, headers=headers)
        return answer and [each["value"][1] for each in json.loads(answer)["data"]["result"]]

    return lambda expression: soon(lambda: values(expression), expression)[0]


def wait_for_alert(listener, name):
    def alerts():
        return [alert for path, body in listener.heard for alert in json.loads(body)["alerts"]]

    return soon(lambda: [each for each in alerts() if each["labels"]["alertname"] == name], f"the alert {name}")[0]


def test_a_sample_reaches_a_query_and_an_alert_a_webhook(reconcile, query, listener, cluster):
    for kind in ("VMSingle", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth"):
        assert cluster.get(ref(VM, kind, "main", "monitoring"))["status"]["updateStatus"] == "operational", kind

    assert query('orders_waiting{namespace="shop", job="web"}') == "42"
    assert wait_for_alert(listener, "OrdersPileUp")["status"] == "firing"
    assert reconcile()["changed"] == 0


def test_a_changed_configuration_is_loaded_with_no_restart(reconcile, query, listener, cluster, task):
    before = containers_in(cluster, "monitoring")

    task(
        "converge", definition=[monitor(relabelings=[{"targetLabel": "team", "replacement": "till"}]), rule("Renamed")]
    )
    reconcile()

    assert query('orders_waiting{team="till"}') == "42"
    assert wait_for_alert(listener, "Renamed")["status"] == "firing"
    assert containers_in(cluster, "monitoring") == before


def test_data_survives_a_rollout_and_a_refused_retention(reconcile, query, cluster, task):
    def database_pod():
        [pod] = pods_in(cluster, "monitoring", "app.kubernetes.io/name=vmsingle")
        return pod["metadata"]["uid"]

    oldest_sample = "min(tfirst_over_time(orders_waiting[1d]))"
    oldest, first_pod = query(oldest_sample), database_pod()

    cluster.patch(DATABASE, {"spec": {"extraArgs": {"search.maxQueryDuration": "45s"}}})
    reconcile()

    second_pod = database_pod()
    assert second_pod != first_pod
    assert query(oldest_sample) == oldest

    cluster.patch(DATABASE, {"spec": {"retentionPeriod": "1d"}})
    refused = task("victoriametrics_stack", trusted_namespaces=["monitoring"], fails=True)

    assert refused["reason"] == "DataLeftBehind"
    assert (database_pod(), query(oldest_sample)) == (second_pod, oldest)
