"""Parents for the module victoriametrics_stack, and ways to look at what it made."""

import base64
import gzip
from contextlib import suppress

from tools.control_plane.admin_client import Refused, read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

GROUP = "operator.victoriametrics.com"
FINALIZER = "apps.victoriametrics.com/finalizer"
AT_V1 = ("VLSingle", "VLCluster", "VLAgent", "VTSingle", "VTCluster", "VMAnomaly")
NEWER_KINDS = ("VLCluster", "VLAgent", "VLogs", "VTSingle", "VTCluster")
PARENT_KINDS = ("VMSingle", "VMCluster", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth", "VLSingle", *NEWER_KINDS)
_STORE = {"url": "http://store.example:8428"}
_REQUIRED = {
    "VMAgent": {"remoteWrite": [{"url": "http://store.example:8428/api/v1/write"}], "selectAllByDefault": True},
    "VMAlert": {"datasource": _STORE, "remoteWrite": _STORE, "selectAllByDefault": True},
    "VMAuth": {"selectAllByDefault": True},
    "VLAgent": {"remoteWrite": [{"url": "http://store.example:9428/insert/native"}]},
    "VLogs": {"retentionPeriod": "30d"},
}
SECTIONS = {
    "VMCluster": ("vmstorage", "vmselect", "vminsert"),
    "VLCluster": ("vlstorage", "vlselect", "vlinsert"),
    "VTCluster": ("storage", "select", "insert"),
}


def version_of(kind):
    return f"{GROUP}/v1" if kind in AT_V1 else f"{GROUP}/v1beta1"


def custom(kind, namespace, name="main", /, **spec):
    return {**ref(version_of(kind), kind, name, namespace), "spec": {**_REQUIRED.get(kind, {}), **spec}}


def static_scrape(namespace, name, **endpoint):
    return custom("VMStaticScrape", namespace, name, targetEndpoints=[{"targets": ["a.example:80"], **endpoint}])


def size(amount, **spec):
    return {"resources": {"requests": {"storage": amount}}, **spec}


def storage(amount, replicas=2, **claim):
    """A cluster's storage section."""
    return {"replicaCount": replicas, "storage": {"volumeClaimTemplate": {"spec": size(amount, **claim)}}}


def with_claims(kind, amount, **claim):
    """Return the spec of a parent with one claim, if its kind can have any. A cluster has all three components."""
    if kind in SECTIONS:
        return dict(zip(SECTIONS[kind], (storage(amount, 1, **claim), {}, {})))
    if kind == "VLAgent":
        return storage(amount, 1, **claim)
    return {"storage": size(amount, **claim)} if kind.endswith(("Single", "Logs")) else {}


def storage_class(cluster, expands):
    manifest = ref("storage.k8s.io/v1", "StorageClass", f"expands-{expands}".lower())
    cluster.apply({**manifest, "provisioner": "stand-in.example.test", "allowVolumeExpansion": expands})
    return {"storageClassName": manifest["metadata"]["name"]}


def states(result):
    return {f"{row['kind']}/{row['name']}": row["status"] for row in result["parents"]}


def written(result):
    return {(row["action"], f"{row['kind']}/{row['name']}") for row in result["changes"]}


def agent_config(cluster, namespace, name="main"):
    secret = cluster.get(ref("v1", "Secret", f"vmagent-{name}", namespace))
    return gzip.decompress(base64.b64decode(secret["data"]["vmagent.yaml.gz"])).decode() if secret else ""


def uids(cluster, kind, namespace):
    return {each["metadata"]["name"]: each["metadata"]["uid"] for each in cluster.list("v1", kind, namespace)}


def break_pod(cluster, namespace, name, reason="CrashLoopBackOff", message="what the program printed"):
    """Make a running pod unready, as its kubelet would. The stand-in node leaves a running pod alone."""
    pod = cluster.get(ref("v1", "Pod", name, namespace))
    container = {"name": pod["spec"]["containers"][0]["name"], "image": "", "imageID": "", "restartCount": 3}
    state = {"waiting": {"reason": reason, "message": message}} if reason else {"running": {}}
    status = {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "False"}],
        "containerStatuses": [{**container, "ready": False, "state": state}],
    }
    cluster.patch(pod, {"status": status}, subresource="status")


def remove_parents(cluster, kinds=PARENT_KINDS):
    for kind in kinds:
        for parent in cluster.list(version_of(kind), kind):
            cluster.patch(parent, {"metadata": {"finalizers": None}})
            if cluster.get(parent):
                cluster.delete(parent)


def gone(cluster, manifest):
    eventually(lambda: cluster.get(manifest) is None, f"{manifest['metadata']['name']} to be gone")


def confirm(cluster, parent, result):
    """Set the annotation that the parent's refusal gives."""
    [reason] = [
        row["reason"]
        for row in result["parents"]
        if (row["kind"], row["name"]) == (parent["kind"], parent["metadata"]["name"])
    ]
    key, value = reason.rpartition(" ")[2].split("=")
    assert key == "steadystate.k8s/confirm", reason
    cluster.patch(parent, {"metadata": {"annotations": {key: value}}})


def main_container(cluster, kind, namespace, name):
    return cluster.get(ref("apps/v1", kind, name, namespace))["spec"]["template"]["spec"]["containers"][0]


def documents_in(cluster, namespace):
    """Return the text of every compressed document, by the name of its Secret or ConfigMap."""
    holders = [*cluster.list("v1", "Secret", namespace), *cluster.list("v1", "ConfigMap", namespace)]
    return {
        each["metadata"]["name"]: "".join(
            gzip.decompress(base64.b64decode(value)).decode()
            for value in (each.get("binaryData") or each.get("data") or {}).values()
            if value.startswith("H4sI")
        )
        for each in holders
    }


def lose_claim(cluster, namespace, name):
    claim = ref("v1", "PersistentVolumeClaim", name, namespace)
    cluster.delete(claim)
    with suppress(Refused):
        cluster.patch(claim, {"metadata": {"finalizers": None}})


def shipped_account(plane, namespace, cluster_wide, also_in=()):
    role, cluster_role = read_manifests(ROOT / "examples/rbac/victoriametrics_stack.yaml")
    rules = role["rules"] + (cluster_role["rules"] if cluster_wide else [])
    token = plane.cluster.account(namespace, "controller", rules, cluster_wide)
    for other in also_in:
        plane.cluster.grant(namespace, "controller", rules, other)
    return str(plane.write_kubeconfig(f"stack-{namespace}", {"token": token}))


def events_of(cluster, manifest):
    """Return the type and the reason of each Event that the stack wrote for an object, sorted."""
    live = cluster.get(manifest)["metadata"]
    events = cluster.list("v1", "Event", live["namespace"], fieldSelector=f"involvedObject.uid={live['uid']}")
    return sorted(f"{each['type']} {each['reason']}" for each in events)
