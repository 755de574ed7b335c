"""The kinds that the controller reads and writes, and the RBAC that this takes."""

from __future__ import annotations

from collections.abc import Collection

from ...._cluster.discovery import Resource
from ...._controller.controller import Permission, Where
from ..core.objects import GROUP
from ..stack import PARENTS, SELECTED_KINDS

FIELD_MANAGER = "steadystate-victoriametrics-stack"
CHILD_LABEL = "managed-by=vm-operator"  # every child has it, and so have the pods and their claims
_ONLY_AT_V1 = ("VLSingle", "VLAgent", "VLCluster", "VTSingle", "VTCluster", "VMAnomaly")
RBAC_GROUP = "rbac.authorization.k8s.io"
STATEFUL_SETS = Resource("apps/v1", "StatefulSet", "statefulsets", namespaced=True, has_status=True)
WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet")
_OUTPUTS = {
    "v1": "ServiceAccount Secret ConfigMap Service PersistentVolumeClaim",
    "apps/v1": " ".join(WORKLOAD_KINDS),
    f"{RBAC_GROUP}/v1": "Role RoleBinding ClusterRole ClusterRoleBinding",
    "policy/v1": "PodDisruptionBudget",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "autoscaling.k8s.io/v1": "VerticalPodAutoscaler",
    "networking.k8s.io/v1": "NetworkPolicy Ingress",
    "gateway.networking.k8s.io/v1": "HTTPRoute",
    f"{GROUP}/v1beta1": "VMServiceScrape VMPodScrape",
}
OUTPUT_KINDS = [(api_version, kind) for api_version, names in _OUTPUTS.items() for kind in names.split()]


def api_version_of(kind: str) -> str:
    return f"{GROUP}/v1" if kind in _ONLY_AT_V1 else f"{GROUP}/v1beta1"


def selected_kinds(parent_kinds: Collection[str]) -> list[str]:
    return list(dict.fromkeys(kind for parent in parent_kinds for kind in PARENTS[parent].selects))


_PARENTS = [f"{kind.lower().removesuffix('s')}s" for kind in PARENTS]
_SELECTED = [f"{kind.lower()}s" for kind in SELECTED_KINDS]
_READ = ["get", "list", "watch"]
_WRITE = ["get", "list", "create", "patch", "delete"]
_DISTRIBUTED = ["vmdistributed", "vldistributed"]
_GRANTED = "It grants these to the programs, and so must hold them."
_TRUSTED = "Only with trusted_namespaces and no list of namespaces."
PERMISSIONS = [
    Permission(GROUP, [*_PARENTS, *_SELECTED], _READ),
    Permission(
        GROUP,
        ["vmanomalies", "vmanomalyconfigs", *_DISTRIBUTED],
        _READ,
        note="Optional. With it, a run names the objects that nothing runs, and a VMUser can name them.",
    ),
    Permission(GROUP, [f"{name}/status" for name in (*_PARENTS, *_SELECTED)], ["patch"]),
    Permission(GROUP, [*_PARENTS, *_SELECTED], ["patch"], note="Only with adopt, to remove the operator's finalizer."),
    Permission(
        GROUP,
        [f"{name}/finalizers" for name in (*_PARENTS, "vmusers")],
        ["update"],
        note="Only where the cluster checks who may set an owner reference, as OpenShift does.",
    ),
    Permission(GROUP, ["vmservicescrapes", "vmpodscrapes"], ["create", "patch", "delete"]),
    Permission("", ["serviceaccounts", "secrets", "configmaps", "services"], _WRITE),
    Permission("", ["persistentvolumeclaims"], [*_READ, "create", "patch"]),
    Permission("", ["pods"], ["list", "watch", "patch", "delete"]),
    Permission("", ["pods/eviction"], ["create"]),
    Permission("apps", ["deployments", "statefulsets", "daemonsets"], [*_WRITE, "watch"]),
    Permission("apps", ["statefulsets/status"], ["patch"]),
    Permission("", ["namespaces"], ["get"], note="Optional. A namespace selector with labels needs it."),
    Permission("", ["events"], ["list"], note="Optional. With it, a status says why a workload is stuck."),
    Permission("", ["events"], ["create"], note="Optional. With it, an object that fails or recovers gets an Event."),
    Permission(RBAC_GROUP, ["roles", "rolebindings"], _WRITE),
    Permission("policy", ["poddisruptionbudgets"], _WRITE),
    Permission("autoscaling", ["horizontalpodautoscalers"], _WRITE),
    Permission("autoscaling.k8s.io", ["verticalpodautoscalers"], _WRITE),
    Permission("networking.k8s.io", ["networkpolicies", "ingresses"], _WRITE),
    Permission("gateway.networking.k8s.io", ["httproutes"], _WRITE),
    Permission("", ["secrets", "services", "endpoints", "pods"], _READ, note=_GRANTED),
    Permission("discovery.k8s.io", ["endpointslices"], _READ),
    Permission("networking.k8s.io", ["ingresses"], _READ),
    Permission("extensions", ["ingresses"], _READ),
    Permission(RBAC_GROUP, ["clusterroles", "clusterrolebindings"], _WRITE, where=Where.CLUSTER, note=_TRUSTED),
    Permission("", ["nodes", "nodes/metrics", "namespaces"], _READ, where=Where.CLUSTER),
    *(
        Permission(f"{group}.openshift.io", ["routers/metrics", "registry/metrics"], ["get"], where=Where.CLUSTER)
        for group in ("route", "image")
    ),
    Permission("", [], ["get"], where=Where.CLUSTER, urls=["/metrics", "/metrics/resources", "/metrics/slis"]),
]
