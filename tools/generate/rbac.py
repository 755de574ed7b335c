"""The least RBAC of each controller, and of a reconcile with the default controllers."""

from __future__ import annotations

import importlib
import json
import textwrap
from collections.abc import Sequence

from ansible_collections.steadystate.k8s.plugins.module_utils._controller.controller import Permission, Where
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import REGISTRY
from tools.generate.yaml_text import HEADER

_LEASE = Permission(
    "coordination.k8s.io",
    ["leases"],
    ["get", "create", "update"],
    note="Only with reconcile_leader_election, and only in reconcile_lease_namespace.",
)


_HAS_ITS_OWN_WATCH = "spark_executor_metrics"
# The operator's other controllers are in its role.yaml.
_OF_THE_OPERATOR = ("pod_metrics", "spark_executor_metrics", "victoriametrics_stack", "vmoperator_runner")


def _is_virtual(permission: Permission) -> bool:
    return all("/" in resource for resource in permission.resources)


def permissions_of(controller: str) -> Sequence[Permission]:
    module = importlib.import_module(f"ansible_collections.steadystate.k8s.plugins.modules.{controller}").MODULE
    return module.controller.permissions


def files() -> dict[str, str]:
    by_default = [each for entry in REGISTRY if entry.is_on_by_default for each in permissions_of(entry.name)]
    return {
        **{
            f"deploy/daemon/rbac/{entry.name}.yaml": _daemon_roles(entry.name, permissions)
            for entry in REGISTRY
            if (permissions := permissions_of(entry.name))
        },
        **{f"deploy/operator/rbac/{name}.yaml": _operator_role(name) for name in _OF_THE_OPERATOR},
        "examples/reconcile/roles.yaml": _roles("reconcile", [*by_default, _LEASE]),
        **{
            f"examples/rbac/{entry.name}.yaml": _roles(entry.name, permissions)
            for entry in REGISTRY
            if (permissions := permissions_of(entry.name))
        },
    }


def _roles(name: str, permissions: Sequence[Permission]) -> str:
    role = f"steadystate-{name.replace('_', '-')}"
    headings = {
        Where.NAMESPACES: ("Role", f"  name: {role}"),
        Where.KSERVE: ("Role", "  name: steadystate-read-kserve-config\n  namespace: kserve"),
        Where.CLUSTER: ("ClusterRole", f"  name: {role}-cluster-wide"),
    }
    lines = [
        HEADER.rstrip(),
        f"# The least that {name} needs. Where it works in all namespaces, make the first a ClusterRole.",
    ]
    for where, (kind, metadata) in headings.items():
        if rules := [line for each in permissions if each.where is where for line in _rule(each)]:
            lines += ["---", f"# Bind it in {where.value}.", "apiVersion: rbac.authorization.k8s.io/v1"]
            lines += [f"kind: {kind}", "metadata:", metadata, "rules:", *rules]
    return "\n".join([*lines, ""])


def _daemon_roles(name: str, permissions: Sequence[Permission]) -> str:
    """The daemon also watches whatever the controller reads."""
    role = f"steadystate-daemon-{name.replace('_', '-')}"
    watching = [
        each._replace(verbs=list(dict.fromkeys([*each.verbs, "list", "watch"])))
        if {"get", "list"} & set(each.verbs) and name != _HAS_ITS_OWN_WATCH and not _is_virtual(each)
        else each
        for each in permissions
    ]
    lines = [HEADER.rstrip(), f"# The least that the daemon needs to run {name}."]
    for where, suffix, advice in (
        (Where.NAMESPACES, "", "With a list of namespaces, a RoleBinding in each is enough."),
        (Where.KSERVE, "-kserve", "A RoleBinding in KServe's namespace is enough."),
        (Where.CLUSTER, "-cluster-wide", "Leave these two out where the notes say that they are not needed."),
    ):
        if rules := [line for each in watching if each.where is where for line in _rule(each)]:
            head = ["apiVersion: rbac.authorization.k8s.io/v1", "kind: {}", "metadata:", f"  name: {role}{suffix}"]
            lines += ["---", f"# {advice}", *(line.format("ClusterRole") for line in head), "rules:", *rules]
            lines += ["---", *(line.format("ClusterRoleBinding") for line in head), "roleRef:"]
            lines += ["  apiGroup: rbac.authorization.k8s.io", "  kind: ClusterRole", f"  name: {role}{suffix}"]
            lines += [
                "subjects:",
                "  - {kind: ServiceAccount, name: steadystate-daemon, namespace: steadystate-system}",
            ]
    return "\n".join([*lines, ""])


def _operator_role(name: str) -> str:
    """A Reconciler may be in any namespace, and runs nothing that acts on the whole cluster."""
    role = f"steadystate-operator-{name.replace('_', '-')}"
    needed = [
        each for each in permissions_of(name) if each.where is not Where.CLUSTER and "mode policy" not in each.note
    ]
    head = ["apiVersion: rbac.authorization.k8s.io/v1", "kind: {}", "metadata:", f"  name: {role}"]
    lines = [HEADER.rstrip(), f"# What the operator needs so that a Reconciler can turn on {name}."]
    lines += ["---", *(line.format("ClusterRole") for line in head), "rules:"]
    lines += [line for each in needed for line in _rule(each._replace(note=""))]
    lines += ["---", *(line.format("ClusterRoleBinding") for line in head), "roleRef:"]
    lines += ["  apiGroup: rbac.authorization.k8s.io", "  kind: ClusterRole", f"  name: {role}", "subjects:"]
    lines += ["  - {kind: ServiceAccount, name: steadystate-operator, namespace: steadystate-operator}"]
    return "\n".join([*lines, ""])


def _rule(permission: Permission) -> list[str]:
    lines = [f"  # {permission.note}"] if permission.note else []
    if permission.urls:
        return [*lines, f"  - nonResourceURLs: [{', '.join(permission.urls)}]", "    verbs: [get]"]
    lines.append(f"  - apiGroups: [{permission.group or json.dumps('')}]")
    for key, names in (
        ("resources", permission.resources),
        ("resourceNames", permission.names),
        ("verbs", permission.verbs),
    ):
        if names:
            start = f"    {key}: ["
            lines += textwrap.wrap(
                f"{', '.join(names)}]",
                160,
                initial_indent=start,
                subsequent_indent=" " * len(start),
                break_on_hyphens=False,
            )
    return lines
