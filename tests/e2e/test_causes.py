"""A wait names the cause that a real kubelet reports, and does not fail for one that is past."""

import pytest

from tests.support.real_pods import PATIENCE, containers_in, pod_spec, pods_in, soon, workload
from tools.control_plane.admin_client import ref

MISSING = "example/missing:1"
# With no probe, a container counts as ready for the moment before it ends.
NEVER_READY = {"readinessProbe": {"tcpSocket": {"port": 81}, "periodSeconds": 2}}
# It fails with one image and idles with the other, since a Pod's command cannot change.
FAILS_WITHOUT_PYTHON = "python3 -V || exit 3; sleep 10000"
WITH_PYTHON = "victoriametrics/operator:1"


@pytest.fixture
def converge(task, namespace):
    return lambda *objects, **options: task("converge", definition=objects, namespace=namespace, **options)


@pytest.fixture
def until_a_pod_shows(cluster, namespace):
    return lambda text: soon(lambda: any(text in str(pod["status"]) for pod in pods_in(cluster, namespace)), text)


def test_a_crashing_pod_that_gets_a_working_image_becomes_ready(converge, until_a_pod_shows):
    pod = ref("v1", "Pod", "app")
    converge({**pod, "spec": pod_spec(FAILS_WITHOUT_PYTHON)})
    until_a_pod_shows("CrashLoopBackOff")

    mended = converge(
        {**pod, "spec": pod_spec(FAILS_WITHOUT_PYTHON, image=WITH_PYTHON)}, wait=True, wait_timeout=PATIENCE
    )

    assert mended["changed"]


def test_a_healthy_pod_that_gets_another_image_is_ready_only_with_the_new_container(converge, cluster, namespace):
    pod = ref("v1", "Pod", "app")
    converge({**pod, "spec": pod_spec("sleep 10000")}, wait=True, wait_timeout=PATIENCE)
    old = containers_in(cluster, namespace)

    converge({**pod, "spec": pod_spec("sleep 10000", image=WITH_PYTHON)}, wait=True, wait_timeout=PATIENCE)

    assert containers_in(cluster, namespace) != old


@pytest.mark.parametrize(
    ("pod", "cause"),
    [
        (pod_spec("exit 3", **NEVER_READY), "ended with the code 3"),
        (
            pod_spec("tail /dev/zero", resources={"limits": {"memory": "24Mi"}}, **NEVER_READY),
            "ended with the code 137 (OOMKilled)",
        ),
        (pod_spec(command=["serve"]), "ended with the code 128 (StartError: its command was not found)"),
    ],
    ids=["exit code", "memory", "command"],
)
def test_a_crash_loop_ends_the_wait_with_the_code_and_the_reason(converge, pod, cause):
    result = converge({**ref("v1", "Pod", "app"), "spec": pod}, wait=True, wait_timeout=PATIENCE, fails=True)

    assert f"It will not become ready: the container app is in CrashLoopBackOff, and last {cause}." in result["msg"]


def test_a_failed_job_gives_its_code(converge):
    template = {"spec": {**pod_spec("exit 7"), "restartPolicy": "Never"}}
    job = {**ref("batch/v1", "Job", "once"), "spec": {"backoffLimit": 0, "template": template}}

    assert (
        "the container app ended with the code 7" in converge(job, wait=True, wait_timeout=PATIENCE, fails=True)["msg"]
    )


def test_the_cause_comes_from_the_newest_revision_and_is_shown_while_the_task_waits(
    converge, until_a_pod_shows, cluster, namespace
):
    unknown = workload("Deployment", pod_spec(image=MISSING))
    converge(unknown)
    until_a_pod_shows("ErrImagePull")
    first = converge(unknown, wait=True, wait_timeout=8, fails=True)

    assert f"{MISSING}: not found" in first["msg"]
    assert f"{MISSING}: not found" in first["progress"]

    probed = workload("Deployment", pod_spec(**NEVER_READY))
    converge(probed)
    soon(lambda: cluster.list("v1", "Event", namespace, fieldSelector="reason=Unhealthy"), "a failed probe")
    second = converge(probed, wait=True, wait_timeout=8, fails=True)

    assert len(pods_in(cluster, namespace)) == 2
    for text in (second["msg"], second["progress"]):
        assert "Readiness probe failed" in text
        assert MISSING not in text


def test_a_stateful_set_names_the_old_pod_that_holds_it_up(converge, until_a_pod_shows, cluster, namespace):
    probe = {"readinessProbe": {"exec": {"command": ["true"]}, "initialDelaySeconds": 2}}
    converge(workload("StatefulSet", pod_spec("exit 3", **probe)))
    until_a_pod_shows("CrashLoopBackOff")
    mended = workload("StatefulSet", pod_spec(**probe))

    stuck = converge(mended, wait=True, wait_timeout=8, fails=True)

    for text in (stuck["msg"], stuck["progress"]):
        assert "pod app-0 still has the old revision, and Kubernetes does not replace it until it is ready" in text
    cluster.delete(ref("v1", "Pod", "app-0", namespace))
    assert not converge(mended, wait=True, wait_timeout=PATIENCE)["changed"]


def test_a_parent_names_the_secret_that_its_pod_lacks(converge, task, cluster, namespace):
    spec = {"retentionPeriod": "1", "secrets": ["no-such-secret"]}
    parent = {**ref("operator.victoriametrics.com/v1beta1", "VMSingle", "main", namespace), "spec": spec}
    converge(parent)
    task("victoriametrics_stack", namespaces=[namespace], wait_timeout=0)
    soon(lambda: cluster.list("v1", "Event", namespace, fieldSelector="reason=FailedMount"), "a failed mount")

    result = task("victoriametrics_stack", namespaces=[namespace], wait_timeout=20)

    status = cluster.get(parent)["status"]
    assert status["updateStatus"] == "expanding"
    for text in (status["reason"], result["progress"]):
        assert 'secret "no-such-secret" not found' in text
