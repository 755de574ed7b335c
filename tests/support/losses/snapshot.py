"""What is in an episode's namespaces once the garbage collector and the other controllers have nothing left to do."""

from typing import NamedTuple

from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

CLAIM = "PersistentVolumeClaim"
CRD = "CustomResourceDefinition"
FINALIZER = "example.test/hold"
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
KINDS_AWAY = ("ConfigMap", "Secret", "Widget")
_NOT_OF_THE_MODEL = ("steadystate-set-", "steadystate-handover-", "kube-root-ca.crt", "default")


class Key(NamedTuple):
    kind: str
    name: str
    namespace: str = ""

    def __str__(self):
        """As the rows of a result name an object."""
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Place(NamedTuple):
    """Where an episode plays. The sets are kept in `home`, and `away` holds only a few kinds."""

    home: str
    away: str

    @property
    def group(self):
        """The API group of the episode's own kind, Gadget."""
        return f"{self.home}.losses.test"

    @property
    def crd(self):
        return Key(CRD, f"gadgets.{self.group}")

    def reference(self, key):
        versions = {**API_VERSIONS, "Namespace": "v1", CRD: "apiextensions.k8s.io/v1", "Gadget": f"{self.group}/v1"}
        return ref(versions[key.kind], key.kind, key.name, key.namespace)


def key_of(live):
    return Key(live["kind"], live["metadata"]["name"], live["metadata"].get("namespace", ""))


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


def is_held(live):
    """Whether the object is deleted, and only another user's finalizer keeps it."""
    return _is_terminating(live) and live["metadata"].get("finalizers") == [FINALIZER]


def settled_snapshot(cluster, place):
    """Return {Key: live object}.

    The collector acts only on an object that is being deleted or that names a missing owner. When there is neither, it
    has caught up, however long the chain was.
    """
    snapshot = {}
    unfinished = []

    def is_settled():
        nonlocal snapshot, unfinished
        snapshot = _read(cluster, place)
        unfinished = list(_unfinished_work(snapshot))
        return not unfinished

    try:
        eventually(is_settled, "the controllers", timeout=60, interval=0.01)
    except TimeoutError:
        raise AssertionError(f"The cluster does not come to rest: {'; '.join(unfinished)}") from None
    return snapshot


def without_doomed(snapshot):
    """Return what will be left once the finalizers are cleared: no held object, and nothing that only those own."""
    left = {key: live for key, live in snapshot.items() if not is_held(live)}
    while True:
        uids = set(map(uid_of, left.values()))
        owned = {key: live for key, live in left.items() if not owner_uids(live) or owner_uids(live) & uids}
        if len(owned) == len(left):
            return left
        left = owned


def _read(cluster, place):
    objects = [cluster.get(place.reference(Key("Namespace", place.away)))]
    if crd := cluster.get(place.reference(place.crd)):
        objects.append(crd)
        if _is_served(crd):
            objects += cluster.list(f"{place.group}/v1", "Gadget")
    for namespace, kinds in ((place.home, API_VERSIONS), (place.away, KINDS_AWAY)):
        for kind in kinds:
            objects += cluster.list(API_VERSIONS[kind], kind, namespace)
    found = {key_of(live): live for live in objects if not live["metadata"]["name"].startswith(_NOT_OF_THE_MODEL)}
    # A deleted claim lingers for as long as its pod does, but nothing can bring it back.
    lingering = {claim_of(key) for key in found if key.kind == "Pod"}
    return {key: live for key, live in found.items() if not (key in lingering and _is_terminating(live))}


def pod_of(stateful_set):
    return Key("Pod", f"{stateful_set.name}-0", stateful_set.namespace)


def claim_of(pod):
    return Key(CLAIM, f"data-{pod.name}", pod.namespace)


def _unfinished_work(snapshot):
    uids = {uid_of(live) for live in snapshot.values()}
    for key, live in snapshot.items():
        if is_held(live):
            continue
        if _is_terminating(live):
            yield f"{key} is being deleted"
        elif owner_uids(live) - uids:
            yield f"{key} names an owner that is gone"
        elif key.kind == CRD and not _is_served(live):
            yield f"{key} is not established"
        elif key.kind == "StatefulSet" and not _controller_is_done(key, snapshot):
            yield f"the pod or claim of {key} does not yet follow its spec"


def _is_served(crd):
    conditions = {each["type"]: each["status"] for each in crd["status"].get("conditions") or []}
    return conditions.get("Established") == "True" and not _is_terminating(crd)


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
