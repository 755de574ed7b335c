"""The manifest of each kind that the test uses, and the fields of an object."""

import base64
import re

from tests.support import objects
from tests.support.losses.snapshot import CLAIM, CRD, FINALIZER

KEEP = "steadystate.k8s/keep"
CREATE_ONLY = "steadystate.k8s/create-only"
PART_OF = "applyset.kubernetes.io/part-of"
WITH_DATA = ("ConfigMap", "Secret")

# A field is its path in the object.
MAIN_KEY = ("data", "value")  # Every whole object with data has it, and a part may overwrite it.
ADDED_KEY = ("data", "added")  # A part adds it.
OTHER_KEY = ("data", "other")  # Another user's, which a patch may overwrite.
SPARE_KEY = ("data", "spare")  # Another user's, which a patch may remove.
SPARE_LABEL = ("metadata", "labels", "spare")  # The same, on any kind.
ADDED_LABEL = ("metadata", "labels", "added")  # A part adds it to a Namespace.
PARTIAL_LABEL = ("metadata", "labels", "partial")  # All that a partial manifest has.
VALUE = ("metadata", "annotations", "example.test/value")
IGNORED = ("metadata", "annotations", "tuned")  # Other users change it where it is under ignore_fields.
# What the product notes, and what the control plane fills in when it places a pod or binds a claim.
_RECORDS = re.compile(r"steadystate\.k8s/|kubernetes\.io/|^nodeName$|^volumeName$")


def whole(place, key, value=0, serial=0):
    """Another `value` can be applied in place. Another `serial` changes an immutable field."""
    manifest = {**place.reference(key), **_body(place, key, value, serial)}
    return with_fields(manifest, {VALUE: str(value), IGNORED: "no"})


def with_fields(manifest, fields):
    """Change the manifest, and return it."""
    for (*parents, name), value in fields.items():
        at = manifest
        for parent in parents:
            at = at.setdefault(parent, {})
        at[name] = value
    return manifest


def fields_of(live):
    """Return {path: value} for all that people write, without owner references, the set's marks and other records."""
    metadata = {name: live["metadata"].get(name, {}) for name in ("labels", "annotations")}
    metadata["finalizers"] = {name: True for name in live["metadata"].get("finalizers", []) if name == FINALIZER}
    content = {**{name: live[name] for name in ("data", "spec") if name in live}, "metadata": metadata}
    return {path: value for path, value in _leaves(content, ()) if not _RECORDS.search(path[-1])}


def _leaves(value, path):
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, (*path, name))
    else:
        yield path, value


def has_immutable_field(key):
    return key.kind in ("Secret", "Widget", "StatefulSet") or key.name.startswith("frozen")


def has_keep(live):
    return live["metadata"].get("annotations", {}).get(KEEP) == "true"


def set_label_of(live):
    return live["metadata"].get("labels", {}).get(PART_OF)


def _body(place, key, value, serial):
    if key.kind == CRD:
        return {"spec": objects.gadget_crd(place.group)["spec"]}
    match key.kind:
        case "Gadget":
            return {"spec": {"size": value}}
        case "ConfigMap" if has_immutable_field(key):
            return {"immutable": True, "data": {MAIN_KEY[-1]: encoded(serial)}}
        case "ConfigMap":
            return {"data": {MAIN_KEY[-1]: encoded(value)}}
        case "Secret":
            return {"type": f"example.test/serial-{serial}", "data": {MAIN_KEY[-1]: encoded(value)}}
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


def encoded(number):
    return base64.b64encode(str(number).encode()).decode()
