"""Which pod a failed wait speaks of. The workloads' controllers are real, and the statuses are as a kubelet's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.objects import at, container, deployment
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

NOT_FOUND = {"waiting": {"reason": "ErrImagePull", "message": "example/app:1: not found"}}
CRASHED = {"terminated": {"reason": "Error", "exitCode": 3}}
NEXT = {"containers": [{**container(), "image": "example/app:2"}]}


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def report(cluster, namespace):
    """Give the scheduled pod that has this image a container in this state."""

    def report(image, state):
        def pods():
            scheduled = [pod for pod in cluster.list("v1", "Pod", namespace) if pod["spec"].get("nodeName")]
            return [pod for pod in scheduled if pod["spec"]["containers"][0]["image"] == image]

        [pod] = eventually(pods, f"a pod of {image}")
        status = {"containerStatuses": [{"name": "app", "image": image, "state": state}]}
        return cluster.patch(pod, {"status": status}, subresource="status")

    return report


def warn(cluster, pod, reason, time):
    name, namespace, uid = (pod["metadata"][key] for key in ("name", "namespace", "uid"))
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": reason.lower(), "namespace": namespace}}
    subject = {"kind": "Pod", "name": name, "namespace": namespace, "uid": uid}
    cluster.create({**event, "involvedObject": subject, "type": "Warning", "reason": reason, "lastTimestamp": time})


def test_the_cause_is_that_of_the_newest_revision(converge, cluster, namespace, report):
    converge(deployment())
    report("example/app:1", NOT_FOUND)
    assert "example/app:1: not found" in converge(deployment(), wait=True, wait_timeout=0, fails=True)["msg"]

    converge(deployment(pod=NEXT))
    pod = report("example/app:2", {"running": {}})
    warn(cluster, pod, "Unhealthy", "2025-01-01T00:00:00Z")
    warn(cluster, pod, "FailedScheduling", "2025-01-01T00:00:05Z")  # The scheduler's clock is ahead of the node's.
    eventually(lambda: cluster.get(at(deployment(), namespace))["status"].get("replicas") == 2, "the rollout")

    message = converge(deployment(pod=NEXT), wait=True, wait_timeout=0, fails=True)["msg"]

    assert f"pod {pod['metadata']['name']}: " in message
    assert "Unhealthy" in message
    assert "not found" not in message


def test_a_stateful_sets_old_pod_is_named_while_the_task_waits(converge, playbook, namespace, report):
    converge({**deployment(), "kind": "StatefulSet"})
    report("example/app:1", CRASHED)
    arguments = {"definition": {**deployment(pod=NEXT), "kind": "StatefulSet"}, "namespace": namespace}

    run = playbook([{"steadystate.k8s.converge": {**arguments, "wait": True, "wait_timeout": 4}}], expect=2)

    waiting = next(line for line in run.output.splitlines() if "Waiting for" in line)
    assert "pod web-0 still has the old revision" in waiting
    assert "so delete it (the container app ended with the code 3)" in waiting


def test_going_back_after_a_missed_deadline_succeeds(converge, plane, namespace):
    """Until the failed ReplicaSet has shrunk, the controller leaves its verdict on it in the status."""
    converge(deployment())
    plane.node.set_pods(namespace, "app=web", "Ready")
    stuck = converge(deployment(pod=NEXT, progressDeadlineSeconds=1), wait=True, fails=True)
    assert "It will not become ready: Progressing is False (ProgressDeadlineExceeded" in stuck["msg"]

    assert converge(deployment(), wait=True)["changed"]


class TestAPodThatGetsAnotherImage:
    """A runtime may report any name of an image, so a status's image does not show which container runs."""

    @pytest.fixture
    def pod(self, converge, cluster, namespace):
        pod = {**ref("v1", "Pod", "app", namespace), "spec": {"containers": [container()]}}
        converge(pod)
        self.runs(cluster, pod, "containerd://old", "example/app:1")
        return pod

    @staticmethod
    def runs(cluster, pod, container_id, image):
        status = {"name": "app", "containerID": container_id, "image": image, "ready": True, "state": {"running": {}}}
        ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [status]}
        cluster.patch(pod, {"status": ready}, subresource="status")

    @pytest.mark.parametrize("state", ["present", "patched"])
    def test_it_is_not_ready_while_the_old_container_runs(self, converge, pod, state):
        result = converge({**pod, "spec": NEXT}, state=state, wait=True, wait_timeout=1, fails=True)

        assert "the container app still runs the earlier image" in result["msg"]

    def test_it_is_ready_with_the_next_container_under_any_name(self, converge, cluster, pod):
        def replace():
            eventually(lambda: cluster.get(pod)["spec"]["containers"][0]["image"] == "example/app:2", "the write")
            self.runs(cluster, pod, "containerd://new", "example/app:1")

        with ThreadPoolExecutor() as pool:
            replaced = pool.submit(replace)
            assert converge({**pod, "spec": NEXT}, wait=True)["changed"]
            replaced.result()

    def test_going_back_to_the_image_that_runs_needs_no_other_container(self, converge, pod):
        converge({**pod, "spec": NEXT})

        assert converge(pod, wait=True, wait_timeout=0)["changed"]

    def test_another_change_needs_none_either(self, converge, cluster, pod):
        self.runs(cluster, pod, "containerd://old", "example/app:latest")
        labelled = {**pod, "metadata": {**pod["metadata"], "labels": {"tier": "web"}}}

        assert converge(labelled, wait=True, wait_timeout=0)["changed"]
