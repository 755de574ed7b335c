"""The order of writes, check mode for objects that depend on others of the same run, and waiting."""

import threading

import pytest

from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, job, service
from tests.support.running import actions
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually


@pytest.fixture
def group(namespace):
    return f"{namespace}.example.test"


def test_a_namespace_and_a_crd_of_the_same_run_are_predicted_then_ordered(converge, cluster, namespace, group):
    fresh = f"{namespace}-fresh"
    objects = [
        at(gadget(group, size=1), fresh),
        at(config_map(), fresh),
        gadget_crd(group),
        ref("v1", "Namespace", fresh),
    ]
    options = {"namespace": fresh, "apply_set": "all", "prune": True}

    with cluster.expect_no_writes():
        preview = converge(*objects, **options, check_mode=True)
    real = converge(*objects, **options)

    assert (actions(preview), preview["diff"]) == (actions(real), real["diff"])
    assert {row["name"] for row in preview["changes"] if row.get("verified") is False} == {"one", "settings"}
    assert real["summary"]["created"] == 4
    with cluster.expect_no_writes():
        assert not converge(*objects, **options)["changed"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_field_or_version_that_the_same_run_adds_to_a_crd(converge, cluster, group, version):
    converge(gadget_crd(group), gadget(group, size=1))
    wider = gadget_crd(group, {"size": {"type": "integer"}, "colour": {"type": "string"}}, ("v1", "v2"))
    objects = [gadget(group, version=version, size=1, colour="red"), wider]

    with cluster.expect_no_writes():
        preview = converge(*objects, check_mode=True)

    assert actions(preview) == actions(converge(*objects)) == {"one": "updated", f"gadgets.{group}": "updated"}
    assert not converge(*objects)["changed"]


@pytest.mark.parametrize("fault", ["no-namespace", "invalid", "against-the-new-crd"])
def test_what_would_fail_the_real_run_fails_check_mode(converge, namespace, group, fault):
    fresh = f"{namespace}-fresh"
    objects, message = {
        "no-namespace": ([at(config_map(), fresh)], "not found"),
        "invalid": ([ref("v1", "Namespace", fresh), at(deployment(replicas=-1), fresh)], "spec.replicas"),
        "against-the-new-crd": ([gadget_crd(group), gadget(group, sise=1)], "sise"),
    }[fault]

    preview = converge(*objects, check_mode=True, fails=True)
    real = converge(*objects, fails=True)

    assert actions(preview) == actions(real)
    assert message in preview["msg"]
    assert message in real["msg"]


def test_admission_configuration_is_created_last_and_deleted_first(converge, cluster, namespace):
    hooks = ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace)
    objects = [hooks, deployment(), config_map(), ref("v1", "ServiceAccount", "web")]
    order = ["serviceaccounts", "configmaps", "deployments", "validatingwebhookconfigurations"]

    with cluster.audit() as requests:
        converge(*objects)
        converge(*objects, state="absent")

    assert [request.resource for request in requests if request.is_write] == order + order[::-1]


def set_status_once_created(cluster, manifest, status):
    def report():
        eventually(lambda: cluster.get(manifest), "the object")
        cluster.patch(manifest, {"status": status}, subresource="status")

    threading.Timer(0.2, report).start()


def test_wait_returns_once_the_workload_is_ready(converge, cluster, namespace):
    counts = dict.fromkeys(
        ["observedGeneration", "replicas", "updatedReplicas", "readyReplicas", "availableReplicas"], 1
    )
    set_status_once_created(cluster, at(deployment(), namespace), counts)

    result = converge(deployment(), service(), wait=True, return_objects=True)

    assert result["objects"][0]["status"]["readyReplicas"] == 1
    assert converge(deployment(), service(), wait=True)["api"]["reads"] == 4


def test_a_timeout_names_the_object_and_its_first_unready_pod(converge, cluster, namespace):
    template = deployment()["spec"]["template"]
    metadata = {**template["metadata"], "name": "web-1", "namespace": namespace}
    pod = cluster.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]})
    stuck = {"name": "app", "state": {"waiting": {"reason": "ImagePullBackOff"}}}
    cluster.patch(pod, {"status": {"containerStatuses": [stuck]}}, subresource="status")

    result = converge(deployment(), wait=True, wait_timeout=0, fails=True)

    assert result["changed"]
    assert f"Deployment {namespace}/web: Timed out" in result["msg"]
    assert "pod web-1: the container app is in ImagePullBackOff" in result["msg"]
    assert not converge(deployment(), wait=True, wait_timeout=0, fails=True)["changed"]


def test_a_failed_job_ends_the_wait_and_holds_back_the_prune(converge, cluster, namespace):
    converge(config_map(), apply_set="all")
    conditions = [
        {"type": name, "status": "True", "reason": "BackoffLimitExceeded"} for name in ("FailureTarget", "Failed")
    ]
    set_status_once_created(
        cluster, at(job(), namespace), {"conditions": conditions, "startTime": "2025-01-01T00:00:00Z"}
    )

    result = converge(job(), wait=True, apply_set="all", prune=True, fails=True)

    assert "BackoffLimitExceeded" in result["msg"]
    assert cluster.get(at(config_map(), namespace))
