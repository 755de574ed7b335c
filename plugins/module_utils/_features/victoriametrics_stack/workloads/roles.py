"""A parent's ServiceAccount, and the roles that its pods need."""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.data import Manifest
from .parent import Parent, filled, manifest, without
from .pod_builder import PodBuilder

_GROUP = "rbac.authorization.k8s.io"
_READ = ("get", "list", "watch")


def _rule(groups: Sequence[str], resources: str, verbs: Sequence[str] = _READ) -> Manifest:
    return {"verbs": list(verbs), "apiGroups": list(groups), "resources": resources.split()}


def _discovery(core_resources: str) -> list[Manifest]:
    return [
        _rule(["discovery.k8s.io"], "endpointslices"),
        _rule([""], core_resources),
        _rule(["networking.k8s.io", "extensions"], "ingresses"),
    ]


NAMESPACE_DISCOVERY = _discovery("services endpoints pods")
CLUSTER_DISCOVERY = [
    *_discovery("nodes nodes/metrics services endpoints pods namespaces"),
    {"verbs": ["get"], "nonResourceURLs": ["/metrics", "/metrics/resources", "/metrics/slis"]},
    _rule(["route.openshift.io", "image.openshift.io"], "routers/metrics registry/metrics", ["get"]),
]


def account_and_roles(parent: Parent, builders: Sequence[PodBuilder]) -> list[Manifest]:
    if parent.spec.get("serviceAccountName"):
        return []
    metadata = parent.metadata(parent.account, parent.labels(parent.kube_object.kind.lower()))
    return [manifest("v1", "ServiceAccount", metadata), *(role for builder in builders for role in _roles(builder))]


def _roles(builder: PodBuilder) -> list[Manifest]:
    parent = builder.parent
    if builder.component.is_log_collector and not parent.settings.namespaces:
        name = f"monitoring:{parent.namespace}:vlagent-{parent.name}"  # with legacy naming too
        return _bound_role(builder, name, None, [_rule([""], "nodes pods namespaces")])
    secret = builder.reloader and builder.reloader.secret
    if not secret:
        return []
    is_collector = builder.program in ("vmagent", "vmsingle")
    name = f"monitoring:{parent.namespace}:{builder.name}" if is_collector else builder.name
    verbs = ("get", "watch", "list") if is_collector else _READ
    rules = [{**_rule([""], "secrets", verbs), "resourceNames": [secret.name]}]
    roles = _bound_role(builder, name, parent.namespace, rules + NAMESPACE_DISCOVERY if builder.scrapes else rules)
    if not builder.scrapes or not parent.settings.trusts(parent.namespace):
        return roles
    if not parent.settings.namespaces:
        return roles + _bound_role(builder, name, None, CLUSTER_DISCOVERY)
    others = (namespace for namespace in parent.settings.namespaces if namespace != parent.namespace)
    return roles + [each for namespace in others for each in _bound_role(builder, name, namespace, NAMESPACE_DISCOVERY)]


def _bound_role(builder: PodBuilder, name: str, namespace: str | None, rules: list[Manifest]) -> list[Manifest]:
    """An owner must be in the namespace of what it owns, so a role elsewhere has none."""
    parent = builder.parent
    metadata = parent.metadata(name, builder.labels)
    if namespace != parent.namespace:
        metadata = {**without(metadata, "namespace ownerReferences"), **filled(namespace=namespace)}
    kind = "Role" if namespace else "ClusterRole"
    subjects = [{"kind": "ServiceAccount", "name": parent.account, "namespace": parent.namespace}]
    reference = {"apiGroup": _GROUP, "kind": kind, "name": name}
    return [
        manifest(f"{_GROUP}/v1", kind, metadata, rules=rules),
        manifest(f"{_GROUP}/v1", f"{kind}Binding", metadata, subjects=subjects, roleRef=reference),
    ]
