"""VMs and pools for tests."""

API_VERSION = "vmoperator.jdrupes.org/v1"
LONG_AGO = "2020-01-01T00:00:00Z"
FAR_AHEAD = "2999-01-01T00:00:00Z"


def pool(name="desks", **spec):
    spec = {"permissions": [{"role": "staff"}], **spec}
    return {"apiVersion": API_VERSION, "kind": "VmPool", "metadata": {"name": name}, "spec": spec}


def condition(kind, is_true, since=LONG_AGO):
    return {"type": kind, "status": str(is_true), "lastTransitionTime": since, "reason": "Observed", "message": ""}


def vm(name, user=None, last_used=LONG_AGO, source="desks", pools=("desks",), grants=(), **status):
    """A stopped VM; with `user`, assigned from the pool `source`."""
    if user:
        status["assignment"] = {"pool": source, "user": user, "lastUsed": last_used}
    spec = {"pools": list(pools), "vm": {"maximumCpus": 1, "state": "Stopped"}, "permissions": list(grants)}
    metadata = {"name": name}
    return {"apiVersion": API_VERSION, "kind": "VirtualMachine", "metadata": metadata, "spec": spec, "status": status}


def install(cluster, namespace, *manifests):
    for manifest in manifests:
        created = cluster.create({**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}})
        if manifest.get("status"):
            cluster.patch(created, {"status": manifest["status"]}, subresource="status")


def live_vms(cluster, namespace):
    return {item["metadata"]["name"]: item for item in cluster.list(API_VERSION, "VirtualMachine", namespace)}


def users(cluster, namespace):
    """Return each assigned VM's user."""
    assignments = {name: item["status"]["assignment"] for name, item in live_vms(cluster, namespace).items()}
    return {name: assignment["user"] for name, assignment in assignments.items() if assignment}


def started(cluster, namespace):
    return {name for name, item in live_vms(cluster, namespace).items() if item["spec"]["vm"]["state"] == "Running"}
