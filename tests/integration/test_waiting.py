"""Waiting, beside the real controllers."""

import threading

import pytest

from tests.support.objects import at, claim, config_map, deployment, job, rule, stateful_set, widget, with_meta
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually
from tools.control_plane.proxy import Exchange


@pytest.fixture
def plane(full_plane):
    return full_plane


def with_spec(manifest, **spec):
    return {**manifest, "spec": {**manifest["spec"], **spec}}


def is_watch(asked):
    return "watch=true" in asked.path


@pytest.mark.parametrize("ending", ["Succeeded", "Failed"])
def test_the_end_of_a_job_is_seen_though_it_is_gone_before_the_wait_begins(
    converge, plane, cluster, proxy, namespace, ending
):
    brief = with_spec(job(), ttlSecondsAfterFinished=0, backoffLimit=0)

    def once_the_job_is_gone(asked):
        plane.node.set_pods(namespace, "job-name=once", ending)
        eventually(lambda: not cluster.get(at(brief, namespace)), "the Job to be removed")
        asked.forward()

    proxy.inject(once_the_job_is_gone, is_watch)

    result = converge(brief, wait=True, kubeconfig=str(proxy.kubeconfig), fails=ending == "Failed")

    assert ("BackoffLimitExceeded" in result.get("msg", "")) == (ending == "Failed")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_a_rollout_is_followed_by_one_watch(converge, plane, cluster, namespace, kind):
    plane.node.keep_pods(namespace, "Ready")
    workloads = [{**deployment(name), "kind": kind} for name in ("a", "b")]

    with cluster.audit() as requests:
        result = converge(*workloads, wait=True, return_objects=True)

    assert [request.verb for request in requests if request.verb in ("watch", "list")] == ["watch"]
    assert all(
        1 in (each["status"].get("readyReplicas"), each["status"].get("numberReady")) for each in result["objects"]
    )


@pytest.mark.parametrize(
    ("fault", "times"),
    [
        pytest.param(lambda asked: asked.refuse(403, "Forbidden"), 99, id="forbidden"),
        pytest.param(lambda asked: asked.refuse(410, "Expired"), 1, id="expired"),
        pytest.param(lambda asked: asked.forward(cut_after=0), 99, id="cut"),
        pytest.param(Exchange.hang, 99, id="held-back"),
    ],
)
def test_a_wait_ends_well_though_its_watch_does_not_work(converge, plane, proxy, namespace, fault, times):
    plane.node.keep_pods(namespace, "Ready")
    injected = proxy.inject(fault, is_watch, times)

    result = converge(deployment(), wait=True, wait_timeout=5, kubeconfig=str(proxy.kubeconfig), return_objects=True)

    assert (injected.hits > 0, result["objects"][0]["status"]["readyReplicas"]) == (True, 1)


def test_an_object_that_is_not_meant_to_progress_counts_as_ready(converge, namespace):
    lazy = {**ref("storage.k8s.io/v1", "StorageClass", namespace), "provisioner": "example.test/disk"}
    resting = [
        with_spec(job(), suspend=True),
        deployment(paused=True),
        {**deployment("agent", updateStrategy={"type": "OnDelete"}), "kind": "DaemonSet"},
        {**lazy, "volumeBindingMode": "WaitForFirstConsumer"},
        claim(storage_class=namespace),
    ]

    assert converge(*resting, wait=True, wait_timeout=0)["summary"]["created"] == len(resting)


def test_under_a_role_a_pvc_that_waits_for_its_consumer_is_recognised_by_its_event(converge, cluster, namespace):
    lazy = {**ref("storage.k8s.io/v1", "StorageClass", namespace), "provisioner": "example.test/disk"}
    cluster.create({**lazy, "volumeBindingMode": "WaitForFirstConsumer"})
    rules = [rule("get create patch watch", "", "persistentvolumeclaims"), rule("list", "", "events")]

    result = converge(claim(storage_class=namespace), wait=True, api_key=cluster.account(namespace, "narrow", rules))

    assert actions(result) == {"data": "created"}


def test_a_stuck_deployment_can_be_scaled_to_zero(converge, cluster, namespace):
    stuck = converge(deployment(progressDeadlineSeconds=1), wait=True, fails=True)
    assert "ProgressDeadlineExceeded" in stuck["msg"]

    converge(deployment(progressDeadlineSeconds=1, replicas=0), wait=True)

    assert "replicas" not in cluster.get(at(deployment(), namespace))["status"]


def test_a_failure_includes_the_event_about_rejected_pods(converge, cluster, namespace):
    cluster.patch(
        ref("v1", "Namespace", namespace),
        {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}},
    )
    converge(stateful_set())
    eventually(lambda: any(each["type"] == "Warning" for each in cluster.list("v1", "Event", namespace)), "the refusal")

    result = converge(stateful_set(), wait=True, wait_timeout=0, fails=True)

    assert "FailedCreate: " in result["msg"] and "violates PodSecurity" in result["msg"]


def test_a_stuck_namespace_reports_what_blocks_its_deletion(converge, cluster, namespace):
    cluster.create(at(with_meta(config_map(), finalizers=["example.test/hold"]), namespace))
    terminating = ref("v1", "Namespace", namespace)
    converge(terminating, state="absent")
    eventually(lambda: cluster.get(terminating)["status"].get("conditions"), "the namespace controller")

    assert (
        "example.test/hold in 1 resource"
        in converge(terminating, state="absent", wait=True, wait_timeout=0, fails=True)["msg"]
    )


def test_an_object_that_fails_its_wait_counts_once(converge):
    results = [converge(deployment(), config_map(), wait=True, wait_timeout=0, fails=True) for run in range(2)]

    counts = [{action: count for action, count in result["summary"].items() if count} for result in results]
    assert counts == [{"created": 1, "failed": 1}, {"unchanged": 1, "failed": 1}]
    assert [(result["changed"], len(result["diff"])) for result in results] == [(True, 2), (False, 0)]
    assert row_of(results[0], "web")["reason"] == "Timeout"


def test_a_custom_object_with_no_status_is_ready_with_one_warning(converge):
    [warning] = converge(widget("a"), widget("b"), config_map(), wait=True)["warnings"]

    assert all(text in warning for text in ("/a, Widget ", "/b counted as ready", "wait_for"))


@pytest.mark.parametrize(
    "wait_for",
    [
        {"condition": "Synced"},
        {"condition": "Ready", "status": False},
        {"path": "status.conditions[0].type", "value": "Ready"},
    ],
)
def test_wait_for_replaces_the_built_in_rule_and_implies_waiting(converge, cluster, namespace, wait_for):
    rules = [{"match": {"kind": "Wid*"}, "wait_for": wait_for}, {"match": {"labels": {"no": "such"}}}]
    status = {"conditions": [{"type": "Ready", "status": "False"}, {"type": "Synced", "status": "True"}]}

    early = converge(widget(), deployment(), rules=rules, wait_timeout=0, fails=True)
    assert (actions(early), warned(early)) == (
        {"dial": "failed", "web": "created"},
        "rules[1] matches no object of the input.",
    )

    threading.Timer(
        0.3, cluster.patch, (at(widget(), namespace), {"status": status}), {"subresource": "status"}
    ).start()
    assert converge(widget(), deployment(), rules=rules)["summary"]["unchanged"] == 2


@pytest.mark.oldest
def test_a_long_wait_shows_its_progress_unless_the_task_is_no_log(playbook, namespace):
    def waiting(name, **keywords):
        options = {"definition": [job(name), job("second")], "namespace": namespace, "wait": True, "wait_timeout": 4}
        return {"steadystate.k8s.converge": options, "ignore_errors": True, **keywords}

    output = playbook([waiting("loud"), waiting("quiet", no_log=True)]).output

    assert "[localhost] Waiting for 2 objects to be ready (" in output
    assert f" s). Job {namespace}/loud: it has not completed; pod loud-" in output
    assert output.count("Waiting for") == 1
