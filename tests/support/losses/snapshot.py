"""What is in a namespace once the garbage collector and the StatefulSet controller have nothing left to do."""

from typing import NamedTuple

from tools.control_plane.processes import eventually

CLAIM = "PersistentVolumeClaim"
API_VERSIONS = {
    "ConfigMap": "v1",
    "Secret": "v1",
    CLAIM: "v1",
    "ServiceAccount": "v1",
    "Pod": "v1",
    "StatefulSet": "apps/v1",
    "Widget": "example.test/v1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
}
_NOT_OF_THE_MODEL = ("steadystate-set-", "kube-root-ca.crt", "default")


class Key(NamedTuple):
    kind: str
    name: str

    def __str__(self):
        return f"{self.kind} {self.name}"


def uid_of(live):
    return live["metadata"]["uid"]


def owner_uids(live):
    return {owner["uid"] for owner in live["metadata"].get("ownerReferences", [])}


def reference_to(live):
    return {
        "apiVersion": live["apiVersion"],
        "kind": live["kind"],
        "name": live["metadata"]["name"],
        "uid": uid_of(live),
    }


def settled_snapshot(cluster, namespace):
    """Return {Key: live object}.

    The collector acts only on an object that is being deleted or that names a missing owner. When there is neither, it
    has caught up, however long the chain was.
    """
    snapshot = {}
    unfinished = []

    def is_settled():
        nonlocal snapshot, unfinished
        snapshot = _read(cluster, namespace)
        unfinished = list(_unfinished_work(snapshot))
        return not unfinished

    try:
        eventually(is_settled, "the controllers", timeout=60, interval=0.01)
    except TimeoutError:
        raise AssertionError(f"The cluster does not come to rest: {'; '.join(unfinished)}") from None
    return snapshot


def _read(cluster, namespace):
    found = {
        Key(kind, live["metadata"]["name"]): live
        for kind, api_version in API_VERSIONS.items()
        for live in cluster.list(api_version, kind, namespace)
        if not live["metadata"]["name"].startswith(_NOT_OF_THE_MODEL)
    }
    # A deleted claim lingers for as long as its pod does, but nothing can bring it back.
    lingering = {claim_of(key) for key in found if key.kind == "Pod"}
    return {key: live for key, live in found.items() if not (key in lingering and _is_terminating(live))}


def pod_of(stateful_set):
    return Key("Pod", f"{stateful_set.name}-0")


def claim_of(pod):
    return Key(CLAIM, f"data-{pod.name}")


def _unfinished_work(snapshot):
    uids = {uid_of(live) for live in snapshot.values()}
    for key, live in snapshot.items():
        if _is_terminating(live):
            yield f"{key} is being deleted"
        elif owner_uids(live) - uids:
            yield f"{key} names an owner that is gone"
        elif key.kind == "StatefulSet" and not _controller_is_done(key, snapshot):
            yield f"the pod or claim of {key} does not yet follow its spec"


def _controller_is_done(key, snapshot):
    """A run that is killed just before it deletes a StatefulSet may leave it scaled down, or retaining its claims."""
    live, pod, claim = (snapshot.get(each) for each in (key, pod_of(key), claim_of(pod_of(key))))
    if live["status"].get("observedGeneration") != live["metadata"]["generation"]:
        return False
    if not live["spec"]["replicas"]:
        return pod is None
    should_own_claim = live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
    owns_pod = pod is not None and uid_of(live) in owner_uids(pod)
    return owns_pod and (claim is None or (uid_of(live) in owner_uids(claim)) == should_own_claim)


def _is_terminating(live):
    return "deletionTimestamp" in live["metadata"]
