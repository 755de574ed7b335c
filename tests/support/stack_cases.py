"""How our objects are compared with those that the operator made."""

import re

SERVER_DEFAULTS = [
    ("progressDeadlineSeconds", 600),
    ("revisionHistoryLimit", 10),
    ("rollingUpdate", {"maxUnavailable": "25%", "maxSurge": "25%"}),
    ("restartPolicy", "Always"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("sessionAffinity", "None"),
    ("internalTrafficPolicy", "Cluster"),
    ("externalTrafficPolicy", "Cluster"),
    ("allocateLoadBalancerNodePorts", True),
]
# Objects that were read back from the API server have these too.
STORED_DEFAULTS = [
    *SERVER_DEFAULTS,
    ("persistentVolumeClaimRetentionPolicy", {"whenDeleted": "Retain", "whenScaled": "Retain"}),
    ("rollingUpdate", {"maxUnavailable": 1, "maxSurge": 0}),
    ("terminationMessagePolicy", "File"),
    ("imagePullPolicy", "IfNotPresent"),
    ("defaultMode", 420),
    ("expirationSeconds", 3600),
    ("volumeMode", "Filesystem"),
]


def with_our_roles_and_secrets(objects):
    for key, each in objects.items():
        kind, namespace, name = key.split("/")
        if kind == "Role" and name.startswith("vmalertmanager-"):
            each["rules"][0]["resourceNames"] = [f"{name}-config"]
        if kind == "Role" and name.startswith("vmauth-"):
            each["rules"][0]["resourceNames"] = [name.replace("vmauth-", "vmauth-config-")]
        if kind == "Secret" and re.match("(tls-assets-)?(vmagent|vmsingle|vmauth-config)-", name):
            each["metadata"]["annotations"] = {"generated": "true"}
    return objects


def comparable(value, defaults=tuple(SERVER_DEFAULTS)):
    """Return it without the API server's defaults, empty maps and lists, and the twins in a relabel rule."""
    if isinstance(value, list):
        return [comparable(item, defaults) for item in value]
    if not isinstance(value, dict):
        return value
    items = (
        (key, comparable(item, defaults)) for key, item in value.items() if key not in ("source_labels", "target_label")
    )
    return {
        key: item for key, item in items if (item not in ({}, []) or key == "emptyDir") and (key, item) not in defaults
    }
