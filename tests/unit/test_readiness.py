import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._engine.wait.readiness import pending
from tools.control_plane.admin_client import ref

ROLLED_OUT = {"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}
SCHEDULED = dict.fromkeys(["desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled"], 2)


def condition(name, status, **fields):
    return {"conditions": [{"type": name, "status": status, **fields}]}


def waiting(reason):
    return {"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": reason}}}]}


@pytest.mark.parametrize(
    ("kind", "status", "why", "is_final"),
    [
        ("v1 ConfigMap", {}, None, None),
        ("apps/v1 Deployment", ROLLED_OUT, None, None),
        ("apps/v1 Deployment", {**ROLLED_OUT, "observedGeneration": 1}, "generation 1, not 2", False),
        ("apps/v1 Deployment", {**ROLLED_OUT, "replicas": 2}, "1 old pods", False),
        ("apps/v1 Deployment", condition("Progressing", "False", reason="ProgressDeadlineExceeded"), "Deadline", True),
        ("apps/v1 StatefulSet", ROLLED_OUT, None, None),
        ("apps/v1 StatefulSet", {**ROLLED_OUT, "currentRevision": "a", "updateRevision": "b"}, "revision", False),
        ("apps/v1 DaemonSet", {}, "not seen it yet", False),
        ("apps/v1 DaemonSet", {"observedGeneration": 2, **SCHEDULED, "numberAvailable": 1}, "is 1 of 2", False),
        ("apps/v1 ReplicaSet", ROLLED_OUT, None, None),
        ("batch/v1 Job", {"active": 1}, "not completed", False),
        ("batch/v1 Job", condition("Complete", "True"), None, None),
        ("batch/v1 Job", condition("Failed", "True", reason="BackoffLimitExceeded"), "BackoffLimitExceeded", True),
        ("v1 Pod", {"phase": "Running", **condition("Ready", "True")}, None, None),
        ("v1 Pod", waiting("ImagePullBackOff"), "ImagePullBackOff", False),
        ("v1 PersistentVolumeClaim", {}, "not Bound", False),
        ("example.test/v1 Widget", {"conditions": "odd"}, None, None),
        ("example.test/v1 Widget", condition("Ready", "False", message="warming up"), "warming up", False),
        ("example.test/v1 Widget", condition("Reconciling", "True"), "Reconciling", False),
        ("example.test/v1 Widget", condition("Stalled", "True"), "Stalled", True),
        ("example.test/v1 Widget", condition("Stalled", "True", observedGeneration=1), "generation 1, not 2", False),
        ("example.test/v1 Widget", condition("Ready", "True", observedGeneration=1), "generation 1, not 2", False),
        ("example.test/v1 Widget", condition("Ready", "True", observedGeneration=2), None, None),
        ("example.test/v1 Widget", condition("Programmed", "True", observedGeneration=1), "generation 1, not 2", False),
        ("example.test/v1 Widget", condition("Available", "False"), "Available is False", False),
        ("example.test/v1 Widget", condition("Available", "True"), None, None),
    ],
)
def test_readiness_gives_a_reason(kind, status, why, is_final):
    live = {**ref(*kind.split(), "it"), "status": status}
    live["metadata"]["generation"] = 2

    state = pending(live)

    assert state is None if why is None else (why in state.why, state.is_final) == (True, is_final)
