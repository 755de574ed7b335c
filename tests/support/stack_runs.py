"""Parents for the module victoriametrics_stack, and ways to look at what it made."""

import base64
import gzip

from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

GROUP = "operator.victoriametrics.com"
FINALIZER = "apps.victoriametrics.com/finalizer"
PARENT_KINDS = ("VMSingle", "VMCluster", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth", "VLSingle")
_REQUIRED = {
    "VMAgent": {"remoteWrite": [{"url": "http://store.example:8428/api/v1/write"}], "selectAllByDefault": True},
    "VMAlert": {"datasource": {"url": "http://store.example:8428"}, "selectAllByDefault": True},
    "VMAuth": {"selectAllByDefault": True},
}


def version_of(kind):
    return f"{GROUP}/v1" if kind == "VLSingle" else f"{GROUP}/v1beta1"


def custom(kind, namespace, name="main", /, **spec):
    return {**ref(version_of(kind), kind, name, namespace), "spec": {**_REQUIRED.get(kind, {}), **spec}}


def static_scrape(namespace, name, **endpoint):
    return custom("VMStaticScrape", namespace, name, targetEndpoints=[{"targets": ["a.example:80"], **endpoint}])


def size(amount, **spec):
    return {"resources": {"requests": {"storage": amount}}, **spec}


def storage(amount, replicas=2, **claim):
    """A VMCluster's section `vmstorage`."""
    return {"replicaCount": replicas, "storage": {"volumeClaimTemplate": {"spec": size(amount, **claim)}}}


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


def break_pod(cluster, namespace, name, reason="CrashLoopBackOff"):
    """Make a running pod unready, as its kubelet would. The stand-in node leaves a running pod alone."""
    pod = cluster.get(ref("v1", "Pod", name, namespace))
    container = {"name": pod["spec"]["containers"][0]["name"], "image": "", "imageID": "", "restartCount": 3}
    state = {"waiting": {"reason": reason, "message": "what the program printed"}} if reason else {"running": {}}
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
