"""The statuses are in the forms that a real kubelet writes. tests/e2e/test_causes.py has it write them."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._engine.wait.readiness import pending
from tools.control_plane.admin_client import ref

DIGEST = "sha256:" + "ab" * 32
BACKING_OFF = {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 10s restarting failed container=app"}}


def ended(code, reason="Error", message="what it printed"):
    return {"terminated": {"exitCode": code, "reason": reason, "message": message}}


def pod(*statuses, image="example/app:1", phase="Running"):
    statuses = [{"name": "app", "image": "example/app:1", **status} for status in statuses]
    spec = {"containers": [{"name": status["name"], "image": image} for status in statuses]}
    return {**ref("v1", "Pod", "it"), "spec": spec, "status": {"phase": phase, "containerStatuses": statuses}}


@pytest.mark.parametrize(
    ("status", "why"),
    [
        ({"state": BACKING_OFF, "lastState": ended(3)}, "is in CrashLoopBackOff, and last ended with the code 3"),
        ({"state": ended(137, "OOMKilled")}, "ended with the code 137 (OOMKilled)"),
        ({"state": {"running": {}}, "lastState": ended(3)}, "is not ready, and last ended with the code 3"),
        (
            {"state": ended(128, "StartError", "executable file `serve` not found in $PATH")},
            "ended with the code 128 (StartError: its command was not found)",
        ),
        ({"state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}}, "is in ErrImagePull (not found)"),
        ({"state": {"waiting": {"reason": "RunContainerError", "message": "TOKEN=x"}}}, "is in RunContainerError"),
    ],
)
def test_a_container_is_described_by_how_it_ended_and_never_by_what_it_printed(status, why):
    assert pending(pod(status)).why == f"the container app {why}"


def test_the_container_that_cannot_run_is_named_before_one_that_is_only_slow():
    slow = {"name": "slow", "state": {"waiting": {"reason": "ContainerCreating"}}}
    done = {"name": "done", "state": ended(0, "Completed")}

    assert pending(pod(slow, done, {"state": ended(3)})).why == "the container app ended with the code 3"


@pytest.mark.parametrize(("phase", "is_final"), [("Failed", True), ("Running", False)])
def test_an_end_is_final_only_if_the_container_will_not_start_again(phase, is_final):
    assert pending(pod({"state": ended(3)}, phase=phase)).is_final is is_final


@pytest.mark.parametrize(
    ("wanted", "reported", "is_final"),
    [
        ("example/app:1", {"image": "example/app:1"}, True),
        ("example/app:1", {"image": "mirror.example/example/app:1"}, True),
        ("app", {"image": "mirror.example/library/app:latest"}, True),
        ("mirror.example:5000/app", {"image": "mirror.example:5000/app:latest"}, True),
        (f"example/app:1@{DIGEST}", {"image": "sha256:0", "imageID": f"mirror.example/example/app@{DIGEST}"}, True),
        ("example/app:2", {"image": "example/app:1"}, False),
        ("app:1", {"image": "example/myapp:1"}, False),
        (f"example/app:1@{DIGEST}", {"image": "example/app:1", "imageID": "example/app@sha256:0"}, False),
    ],
)
def test_a_crash_loop_is_final_only_with_the_image_of_the_spec(wanted, reported, is_final):
    assert pending(pod({"state": BACKING_OFF, **reported}, image=wanted)).is_final is is_final
