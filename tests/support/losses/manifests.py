"""The manifest of each kind that the test uses."""

import base64

from tests.support import objects
from tests.support.losses.snapshot import API_VERSIONS, CLAIM
from tools.control_plane.admin_client import ref

KEEP = "steadystate.k8s/keep"
CREATE_ONLY = "steadystate.k8s/create-only"
PART_OF = "applyset.kubernetes.io/part-of"
# A whole object has the first key in its data, and a set that only adds to an object adds the second.
MAIN_KEY = "value"
ADDED_KEY = "added"


def whole(key, value=0, serial=0):
    """Another `value` can be applied in place. Another `serial` changes an immutable field."""
    manifest = ref(API_VERSIONS[key.kind], key.kind, key.name)
    manifest["metadata"]["annotations"] = {"example.test/value": str(value)}
    return {**manifest, **_body(key, value, serial)}


def part(key, value):
    """One more key for someone else's ConfigMap or Secret."""
    return {**ref("v1", key.kind, key.name), "data": {ADDED_KEY: _encoded(value)}}


def has_immutable_field(key):
    return key.kind in ("Secret", "Widget", "StatefulSet") or key.name.startswith("frozen")


def has_keep(live):
    return live["metadata"].get("annotations", {}).get(KEEP) == "true"


def _body(key, value, serial):
    match key.kind:
        case "ConfigMap" if has_immutable_field(key):
            return {"immutable": True, "data": {MAIN_KEY: _encoded(serial)}}
        case "ConfigMap":
            return {"data": {MAIN_KEY: _encoded(value)}}
        case "Secret":
            return {"type": f"example.test/serial-{serial}", "data": {MAIN_KEY: _encoded(value)}}
        case "Widget":
            return {"spec": {"serial": str(serial), "size": value}}
        case "StatefulSet":
            return {"spec": _stateful_set_spec(key.name, serial)}
        case "ServiceMonitor":
            return {"spec": objects.service_monitor(key.name, None)["spec"]}
        case "Pod":
            return {"spec": _pod_spec()}
    return {"spec": _claim_spec()} if key.kind == CLAIM else {}


def _stateful_set_spec(name, serial):
    return {
        "serviceName": f"serial-{serial}",
        "podManagementPolicy": "Parallel",
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": _pod_spec()},
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": _claim_spec()}],
    }


def _pod_spec():
    return {"containers": [{"name": "app", "image": "example/app:1"}]}


def _claim_spec():
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def _encoded(number):
    return base64.b64encode(str(number).encode()).decode()
