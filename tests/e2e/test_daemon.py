"""The daemon, installed as its page says: from its image and its manifests, under the restricted profile."""

from base64 import b64encode
from contextlib import suppress

import pytest

from tests.support.real_pods import PATIENCE, pods_in, soon
from tools.control_plane.admin_client import Refused, read_manifests, ref

SYSTEM = "steadystate-system"
CONVERTER = "- --controllers=victoriametrics_convert"
LEASE = ref("coordination.k8s.io/v1", "Lease", "steadystate-daemon", SYSTEM)


@pytest.fixture(scope="module")
def daemon(plane, cluster, task, installed):
    deploy = installed.root / "deploy/daemon"
    namespace = ref("v1", "Namespace", SYSTEM)
    namespace["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.create(namespace)
    pair = plane.authority.issue("daemon", hosts=[f"steadystate-daemon.{SYSTEM}.svc"])
    cluster.kubectl(
        *f"create secret tls steadystate-daemon-tls -n {SYSTEM} --cert {pair.cert} --key {pair.key}".split()
    )
    deployment = deploy / "manifests/deployment.yaml"
    text = deployment.read_text().replace("# - --settings=", "- --settings=")
    deployment.write_text(text.replace("# - --controllers=victoriametrics_convert,victoriametrics_stack", CONVERTER))
    sources = [str(deploy / "manifests"), str(deploy / "rbac/victoriametrics_convert.yaml")]
    task("converge", src=sources, wait=True, wait_timeout=PATIENCE)
    yield deploy
    cluster.kubectl("delete", "validatingwebhookconfigurations,mutatingwebhookconfigurations", "--all")
    cluster.kubectl("delete", "namespace", SYSTEM, "--wait=false")


def refusal_of(cluster, manifest):
    try:
        cluster.create(manifest, dryRun="All")
    except Refused as error:
        return str(error)
    return None


def test_it_refuses_an_invalid_rule_through_its_service(daemon, plane, cluster, task, namespace):
    [registration] = read_manifests(daemon / "validating-webhook.yaml")
    registration["webhooks"][0]["clientConfig"]["caBundle"] = b64encode(plane.authority.cert.read_bytes()).decode()
    task("converge", definition=registration)

    def rule(expression):
        spec = {"groups": [{"name": "web", "rules": [{"alert": "Down", "expr": expression}]}]}
        return {**ref("operator.victoriametrics.com/v1beta1", "VMRule", "web", namespace), "spec": spec}

    soon(lambda: "spec.groups[0].rules[0].expr" in (refusal_of(cluster, rule("up ==")) or ""), "a refusal")
    soon(lambda: refusal_of(cluster, rule("up == 0")) is None, "a valid rule to pass")


def test_it_injects_a_model_pod_through_its_service(daemon, plane, cluster, task, installed, namespace):
    cluster.apply(ref("v1", "Namespace", "kserve"))
    settings = {"metricsAggregator": '{"enableMetricAggregation": "false", "enablePrometheusScraping": "false"}'}
    cluster.apply({**ref("v1", "ConfigMap", "inferenceservice-config", "kserve"), "data": settings})
    task("pod_metrics", mode="webhook", namespaces=[namespace], webhook={"ca_bundle": plane.authority.cert.read_text()})
    pod = read_manifests(installed.root / "examples/kserve/model-pod.yaml")[-1]
    pod["metadata"]["namespace"] = namespace

    def port():
        with suppress(Refused):  # The emulated processor may be too busy to answer in time.
            return cluster.create(pod, dryRun="All")["metadata"]["annotations"].get("prometheus.io/port")

    assert soon(port, "an injected pod") == "9088"


def test_the_other_replica_takes_the_lease_and_goes_on(daemon, cluster, namespace):
    def convert(name):
        spec = {"selector": {"matchLabels": {"app": name}}, "endpoints": [{"port": "metrics"}]}
        cluster.create({**ref("monitoring.coreos.com/v1", "ServiceMonitor", name, namespace), "spec": spec})
        target = ref("operator.victoriametrics.com/v1beta1", "VMServiceScrape", name, namespace)
        soon(lambda: cluster.get(target), f"the conversion of {name}")

    def holder():
        return cluster.get(LEASE)["spec"].get("holderIdentity") or ""

    convert("before")
    names = [pod["metadata"]["name"] for pod in pods_in(cluster, SYSTEM)]
    [leader] = [name for name in names if holder().startswith(name)]

    cluster.kubectl("delete", "pod", leader, "-n", SYSTEM, "--wait=false")

    soon(lambda: holder() and not holder().startswith(leader), "another holder")
    convert("after")
    statuses = [status for pod in pods_in(cluster, SYSTEM) for status in pod["status"].get("containerStatuses", [])]
    assert {status["restartCount"] for status in statuses} == {0}
