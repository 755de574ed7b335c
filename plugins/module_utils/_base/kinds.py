"""What is known here about particular kinds. Everything else comes from the server."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Tuple

from .data import Manifest, dig

GroupKind = Tuple[str, str]
Path = Tuple[str, ...]

_RBAC = "rbac.authorization.k8s.io"
_ADMISSION = "admissionregistration.k8s.io"
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
PROJECT = ("project.openshift.io", "Project")  # OpenShift's view of a Namespace: deleting it deletes the Namespace
SECRET = ("", "Secret")
CONFIG_MAP = ("", "ConfigMap")
SERVICE = ("", "Service")
PVC = ("", "PersistentVolumeClaim")
POD = ("", "Pod")
JOB = ("batch", "Job")
STATEFUL_SET = ("apps", "StatefulSet")

# Deleting one of these takes data with it, so neither prune nor recreate ever does.
NEVER_AUTO_DELETED = {CRD, NAMESPACE, PROJECT, ("", "PersistentVolume"), PVC}

# The server checks some objects against others as it admits them, and pods start sooner when their inputs are there.
FIRST_WAVE = 0
_OTHERS = 3
_LAST_WAVE = 4
AFTER_WEBHOOKS = 5  # for the objects that a webhook of the same input must judge
_WAVES = {
    CRD: FIRST_WAVE,
    NAMESPACE: FIRST_WAVE,
    PROJECT: FIRST_WAVE,
    ("", "ServiceAccount"): 1,
    ("", "LimitRange"): 1,
    ("", "ResourceQuota"): 1,
    (_RBAC, "Role"): 1,
    (_RBAC, "ClusterRole"): 1,
    ("scheduling.k8s.io", "PriorityClass"): 1,
    ("node.k8s.io", "RuntimeClass"): 1,
    ("storage.k8s.io", "StorageClass"): 1,
    ("networking.k8s.io", "IngressClass"): 1,
    ("", "ConfigMap"): 2,
    SECRET: 2,
    (_RBAC, "RoleBinding"): 2,
    (_RBAC, "ClusterRoleBinding"): 2,
    ("apiregistration.k8s.io", "APIService"): _LAST_WAVE,
}

_BUILT_IN_GROUPS = {
    *("", "apps", "batch", "autoscaling", "policy", _RBAC, _ADMISSION),
    *(f"{name}.k8s.io" for name in ("apiextensions", "apiregistration", "certificates", "coordination", "discovery")),
    *(
        f"{name}.k8s.io"
        for name in ("flowcontrol.apiserver", "networking", "node", "resource", "scheduling", "storage")
    ),
}

POD_SPECS: dict[GroupKind, Path] = {
    ("", "Pod"): ("spec",),
    ("", "PodTemplate"): ("template", "spec"),
    ("", "ReplicationController"): ("spec", "template", "spec"),
    **{
        ("apps", kind): ("spec", "template", "spec")
        for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
    },
    ("batch", "Job"): ("spec", "template", "spec"),
    ("batch", "CronJob"): ("spec", "jobTemplate", "spec", "template", "spec"),
}

# Fields that the server or a controller fills in. An empty value there is a placeholder, and `replace` leaves them.
_CA_BUNDLES: list[Path] = [("webhooks", "*", "clientConfig", "caBundle")]
_FILLED: dict[GroupKind, list[Path]] = {
    (_ADMISSION, "MutatingWebhookConfiguration"): _CA_BUNDLES,
    (_ADMISSION, "ValidatingWebhookConfiguration"): _CA_BUNDLES,
    CRD: [("spec", "conversion", "webhook", "clientConfig", "caBundle")],
    ("apiregistration.k8s.io", "APIService"): [("spec", "caBundle")],
    NAMESPACE: [("spec", "finalizers")],
    ("", "ServiceAccount"): [("secrets",)],
    ("", "Service"): [("spec", "clusterIP"), ("spec", "clusterIPs"), ("spec", "healthCheckNodePort")]
    + [("spec", "ports", "*", "nodePort")],
    ("", "PersistentVolumeClaim"): [("spec", "volumeName")],
    ("", "PersistentVolume"): [("spec", "claimRef")],
    ("", "Pod"): [("spec", "nodeName")],
    ("batch", "Job"): [("spec", "selector")],
}

# Maps of quantities, by their own name and their parent's.
_QUANTITY_MAPS = {
    ("resources", "limits"),
    ("resources", "requests"),
    ("spec", "hard"),
    ("spec", "capacity"),
    ("spec", "overhead"),
}
_LIMIT_RANGE_MAPS = {"max", "min", "default", "defaultRequest", "maxLimitRequestRatio"}
_QUANTITY_FIELDS = {
    ("emptyDir", "sizeLimit"),
    ("resourceFieldRef", "divisor"),
    ("target", "averageValue"),
    ("target", "value"),
}
# The fields of a pod's spec whose value names a ConfigMap or a Secret.
_REFERENCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef", "nodePublishSecretRef", "azureFile"), "Secret"),
}
_COLLECTOR = ("opentelemetry.io", "OpenTelemetryCollector")


def group_kind(manifest: Manifest) -> GroupKind:
    # This is group_of without its call, which counts since each object is asked a dozen times.
    return str(manifest.get("apiVersion", "")).rpartition("/")[0], manifest.get("kind", "")


def is_built_in(kind: GroupKind) -> bool:
    return kind[0] in _BUILT_IN_GROUPS


def is_custom(kind: GroupKind) -> bool:
    """Whether an operator may have to clean up after an object of this kind."""
    return not is_built_in(kind) and kind != PROJECT


def is_admission(kind: GroupKind) -> bool:
    return kind[0] == _ADMISSION


def may_be_needed_by_operator(kind: GroupKind) -> bool:
    """Whether an operator could stop working without this kind: a workload, RBAC, a ServiceAccount, a CRD or a
    Namespace.
    """
    return kind in POD_SPECS or kind[0] == _RBAC or kind == ("", "ServiceAccount") or wave_of(kind) == FIRST_WAVE


def wave_of(kind: GroupKind) -> int:
    # Admission configuration comes last. A webhook whose server is created by the same run would otherwise reject every
    # object after it.
    return _LAST_WAVE if is_admission(kind) else _WAVES.get(kind, _OTHERS)


def server_filled_paths(manifest: Manifest) -> list[Path]:
    kind = group_kind(manifest)
    if kind == (_RBAC, "ClusterRole") and manifest.get("aggregationRule"):
        return [("rules",)]
    if kind == SECRET and manifest.get("type") == "kubernetes.io/service-account-token":
        return [("data", key) for key in ("token", "ca.crt", "namespace")]
    if kind == ("", "ConfigMap") and dig(
        manifest, "metadata", "annotations", "service.beta.openshift.io/inject-cabundle"
    ):
        return [("data", "service-ca.crt")]
    return _FILLED.get(kind, [])


def required_placeholders(manifest: Manifest) -> list[Path]:
    """Return the placeholders that must be sent on create, and never again: a TLS Secret's empty keys."""
    if manifest.get("type") != "kubernetes.io/tls" or group_kind(manifest) != SECRET:
        return []
    return [("data", key) for key in ("tls.crt", "tls.key", "ca.crt") if dig(manifest, "data", key) == ""]


def is_quantity(kind: GroupKind, path: Path) -> bool:
    """Whether the field is known to be a quantity. `path` has keys only, no list positions."""
    if kind == _COLLECTOR:
        return len(path) == 4 and path[0] == "spec" and path[1:3] in _QUANTITY_MAPS
    if not is_built_in(kind) or kind == CRD or "parameters" in path:  # CRDs and `parameters` hold free-form data.
        return False
    if kind == ("", "LimitRange"):
        return len(path) == 4 and path[2] in _LIMIT_RANGE_MAPS
    return path[-3:-1] in _QUANTITY_MAPS or path[-2:] in _QUANTITY_FIELDS


def configs_named_in(pod_spec: Any) -> Iterator[tuple[str, str]]:
    """Yield the kind and name of each that a container reads. The kubelet reads imagePullSecrets anew each time."""
    queue: list[Any] = [pod_spec]
    for value in queue:
        if isinstance(value, list):
            queue += value
        elif isinstance(value, dict):
            queue += value.values()
            for field in _REFERENCES.keys() & value.keys():
                yield _REFERENCES[field], str(dig(value, field, "name") or dig(value, field, "secretName"))
