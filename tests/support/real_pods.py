"""Manifests that run on the real node of tests/e2e, and ways to look at what they do."""

import urllib3

from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually
from tools.e2e.images import BUSYBOX

# Timeouts are this machine's seconds, and only a test that fails uses them up.
PATIENCE = 600


def soon(condition, what):
    return eventually(condition, what, timeout=PATIENCE, interval=1)


def pod_spec(script=None, **container):
    """Without a script the container idles."""
    command = {"command": ["sh", "-c", script]} if script else {}
    return {
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "app", "image": BUSYBOX, **command, **container}],
    }


def workload(kind, pod, name="app", **spec):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod}
    return {**ref("apps/v1", kind, name), "spec": {"selector": {"matchLabels": labels}, "template": template, **spec}}


def pods_in(cluster, namespace, selector=""):
    return cluster.list("v1", "Pod", namespace, labelSelector=selector)


def containers_in(cluster, namespace):
    """What a restart changes: the id of each container that runs."""
    return {
        (pod["metadata"]["name"], status["name"]): status.get("containerID")
        for pod in pods_in(cluster, namespace)
        for status in pod["status"].get("containerStatuses", [])
    }


def ask(cluster, namespace, service, path, **options):
    """Get a path at a Service's address. Return None until it answers with success."""
    spec = cluster.get(ref("v1", "Service", service, namespace))["spec"]
    url = f"http://{spec['clusterIP']}:{spec['ports'][0]['port']}{path}"
    try:
        answer = urllib3.request("GET", url, timeout=30, retries=False, **options)
    except urllib3.exceptions.HTTPError:
        return None
    return answer.data.decode() if answer.status == 200 else None
