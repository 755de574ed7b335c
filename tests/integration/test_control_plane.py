"""The controllers and the stand-in node do what other tests count on."""

import pytest

from tests.support.objects import at, claim, config_map, container, deployment, job, widget, with_meta
from tools.control_plane.admin_client import Refused, ref
from tools.control_plane.binaries import PROGRAMS, SetupError, find_binaries
from tools.control_plane.node import STAY_PENDING
from tools.control_plane.processes import eventually


@pytest.fixture
def plane(full_plane):
    return full_plane


def pod(name, namespace, *claims):
    volumes = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    manifest = with_meta(ref("v1", "Pod", name, namespace), labels={"app": name})
    return {**manifest, "spec": {"containers": [container()], "volumes": volumes}}


def phase(cluster, manifest):
    return cluster.get(manifest)["status"]["phase"]


@pytest.mark.parametrize(
    ("kind", "spec", "count"),
    [
        ("Deployment", {"replicas": 2}, 2),
        ("DaemonSet", {}, 1),
        ("StatefulSet", {"replicas": 2, "volumeClaimTemplates": [claim()]}, 2),
    ],
    ids=["Deployment", "DaemonSet", "StatefulSet"],
)
def test_a_workload_rolls_out_and_rolls_again_unseen_by_the_audit_log(plane, cluster, namespace, kind, spec, count):
    plane.node.keep_pods(namespace, "Ready")

    with cluster.audit() as requests:
        for image in ("example/app:1", "example/app:2"):
            workload = deployment(pod={"containers": [container(image=image)]}, **spec)
            cluster.apply({**at(workload, namespace), "kind": kind})
            cluster.kubectl("rollout", "status", "-n", namespace, f"{kind}/web", "--timeout=45s")
        eventually(lambda: len(cluster.list("v1", "Pod", namespace)) == count, "the old pods to go")

    pods = cluster.list("v1", "Pod", namespace)
    assert {(pod["spec"]["containers"][0]["image"], pod["status"]["phase"]) for pod in pods} == {(image, "Running")}
    assert requests == []


@pytest.mark.parametrize(("state", "condition"), [("Succeeded", "Complete"), ("Failed", "Failed")])
def test_a_job_ends_as_its_pod_does(plane, cluster, namespace, state, condition):
    once = at(job(), namespace)
    cluster.create({**once, "spec": {**once["spec"], "backoffLimit": 0}})

    started = plane.node.set_pods(namespace, "job-name=once", "Ready")
    ended = plane.node.set_pods(namespace, "job-name=once", state)

    cluster.kubectl("wait", "-n", namespace, "job/once", f"--for=condition={condition}", "--timeout=45s")
    assert len(started) == 1
    assert ended == started


def test_only_the_selected_pods_become_ready(plane, cluster, namespace):
    chosen = cluster.create(pod("chosen", namespace))
    other = cluster.create(pod("other", namespace))

    plane.node.set_pods(namespace, "app=chosen", "Ready")

    assert (phase(cluster, chosen), phase(cluster, other)) == ("Running", "Pending")


def test_a_pod_or_pvc_with_the_stay_pending_label_stays_pending(plane, cluster, namespace):
    plane.node.keep_pods(namespace, "Ready")
    held = [
        cluster.create(with_meta(manifest, labels={STAY_PENDING: ""}))
        for manifest in (at(claim("held"), namespace), pod("held", namespace))
    ]
    needs_held_claim = cluster.create(pod("needy", namespace, "held"))

    cluster.create(at(claim("later"), namespace))
    later = cluster.create(pod("later", namespace, "later"))
    eventually(lambda: phase(cluster, later) == "Running", "a later pod to run")

    assert [phase(cluster, manifest) for manifest in [*held, needs_held_claim]] == ["Pending"] * 3


def test_a_pvc_waits_for_its_first_consumer_and_its_volume_is_deleted_with_it(cluster, namespace):
    storage_class = ref("storage.k8s.io/v1", "StorageClass", namespace)
    cluster.create({**storage_class, "provisioner": "example.test/disk", "volumeBindingMode": "WaitForFirstConsumer"})
    waiting_claim = cluster.create(at(claim("waiting", storage_class=namespace), namespace))
    later = cluster.create(at(claim("later"), namespace))
    eventually(lambda: phase(cluster, later) == "Bound", "a later claim to be bound")
    assert phase(cluster, waiting_claim) == "Pending"

    consumer = cluster.create(pod("consumer", namespace, "waiting"))
    eventually(lambda: cluster.get(consumer)["spec"].get("nodeName"), "the pod to be bound")
    volume = ref("v1", "PersistentVolume", cluster.get(waiting_claim)["spec"]["volumeName"])
    assert phase(cluster, volume) == "Bound"

    cluster.kubectl("delete", "-n", namespace, "pod/consumer", "pvc/waiting", "--timeout=45s")
    eventually(lambda: cluster.get(volume) is None, "the volume to go")


def test_the_garbage_collector_follows_an_owner_of_a_stand_in_kind(plane, cluster, namespace):
    owner = cluster.create(at(widget(), namespace))
    reference = {"apiVersion": "example.test/v1", "kind": "Widget", "name": "dial", "uid": owner["metadata"]["uid"]}
    dependent = cluster.create(with_meta(config_map(), namespace=namespace, ownerReferences=[reference]))
    plane.wait_for_collector(widget(), config_map())
    assert cluster.get(dependent)

    cluster.delete(owner)

    eventually(lambda: cluster.get(dependent) is None, "the dependent to be collected")


def test_a_webhook_behind_a_service_fails_with_no_endpoints(cluster, namespace):
    cluster.create({**ref("v1", "Service", "hook", namespace), "spec": {"ports": [{"port": 443}]}})
    webhook = {
        "name": "check.example.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"namespace": namespace, "name": "hook"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["widgets"]}],
    }
    configuration = ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace)
    cluster.create({**configuration, "webhooks": [webhook]})

    def refusal():
        try:
            cluster.create(at(widget(), namespace), dryRun="All")
        except Refused as refused:
            return str(refused)
        return None

    assert "no endpoints available" in eventually(refusal, "the webhook to count")
    cluster.delete(configuration)


def test_the_api_server_has_no_way_into_the_cluster_network(cluster, namespace, proxy):
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": proxy.server_port}},
    }
    node = cluster.create({**ref("v1", "Node", namespace), "status": status})
    placed = pod("placed", namespace)
    cluster.create({**placed, "spec": {**placed["spec"], "nodeName": namespace}})

    with pytest.raises(Refused, match="no-cluster-network"):
        cluster.request("GET", f"{cluster.path(placed)}/log")
    cluster.delete(node)


def test_own_binaries_need_the_controller_manager_only_for_controllers(monkeypatch, tmp_path):
    for program in PROGRAMS:
        (tmp_path / program).touch(mode=0o755)
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))

    assert find_binaries() == tmp_path.resolve()
    with pytest.raises(SetupError, match=r"lacks kube-controller-manager.*unset KUBEBUILDER_ASSETS"):
        find_binaries(controllers=True)


def test_a_pod_needs_its_service_account(cluster, namespace):
    admitted = cluster.create(pod("plain", namespace))
    other = pod("other", namespace)
    other["spec"]["serviceAccountName"] = "absent"

    assert admitted["spec"]["serviceAccountName"] == "default"
    with pytest.raises(Refused, match="error looking up service account"):
        cluster.create(other)
