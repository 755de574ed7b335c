"""What a parent may not ask for. Its author acts with the controller's rights, so only the run's settings count."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Tuple, Union

from ...._base.data import Manifest, dig, is_object_name
from ..parents.components import DATABASES, Component
from ..parents.volumes import requests_size
from .parent import Parent
from .programs.vlagent import MOUNTED_SECRETS

_Path = Tuple[Union[str, int], ...]
_CONTAINERS = ("containers", "initContainers")
# Where a section names a Secret that its pod mounts, or reads a variable from. `*` is each item of a list.
_SECRET_PATHS = [
    path.split(".")
    for path in (
        "secrets.*",
        "volumes.*.secret.secretName",
        "volumes.*.projected.sources.*.secret.name",
        "configReloadAuthKeySecret.name",
        "notifierConfigRef.name",
        "externalConfig.secretRef.name",
        "syslogSpec.tcpListeners.*.tlsConfig.certSecret.name",
        "syslogSpec.tcpListeners.*.tlsConfig.keySecret.name",
        *(f"remoteWrite.*.{'.'.join(path)}.name" for path in MOUNTED_SECRETS),
        *(f"{env}.*.valueFrom.secretKeyRef.name" for env in ("extraEnvs", *(f"{key}.*.env" for key in _CONTAINERS))),
        *(f"{env}.*.secretRef.name" for env in ("extraEnvsFrom", *(f"{key}.*.envFrom" for key in _CONTAINERS))),
    )
]


def check_guards(parent: Parent, components: Sequence[Component]) -> None:
    """The annotation that skips validation skips none of these."""
    scope = parent.scope
    if (account := parent.spec.get("serviceAccountName")) and (fault := _account_fault(parent, account)):
        scope.refuse(f"names {fault}", "serviceAccountName")
    for path, name in _secrets_in_pods(parent, components):
        account = parent.platform.token_account(parent.namespace, name) if is_object_name(name) else None
        if account and (fault := _account_fault(parent, account)):
            scope.refuse(f"names a Secret with the token of {fault}", *path)
    is_trusted = parent.settings.trusts(parent.namespace)
    for component in components:
        with scope.at(*component.path):
            _check_counts(parent, component.section)
            if component.program in DATABASES:
                _check_size(parent, component)
            if component.is_log_collector and not is_trusted:
                scope.lacks_trust = True
                fault = "is allowed only in trusted_namespaces, since it reads every pod's log and the nodes' /var/lib."
                scope.refuse(fault, "k8sCollector", "enabled")
            if dig(component.section, "serviceSpec", "spec", "externalIPs") and not is_trusted:
                scope.refuse("is allowed only in trusted_namespaces.", "serviceSpec", "spec", "externalIPs")


def _check_size(parent: Parent, database: Component) -> None:
    storage = database.section.get("storage")
    path = ("volumeClaimTemplate", "spec") if database.is_stateful else ()
    if storage is not None and "emptyDir" not in storage and not requests_size(dig(storage, *path)):
        fault = "must be above zero. For data that lasts only as long as its pod, leave storage out."
        parent.scope.refuse(fault, "storage", *path, "resources", "requests", "storage")


def _account_fault(parent: Parent, account: str) -> str | None:
    if parent.platform.own_account() == (parent.namespace, account):
        return "the ServiceAccount that this run itself uses."
    is_generated = account == parent.generated_account and not parent.spec.get("serviceAccountName")
    if is_generated or parent.settings.allows_account(parent.namespace, account):
        return None
    return "a ServiceAccount that is not among allowed_service_accounts."


def _secrets_in_pods(parent: Parent, components: Sequence[Component]) -> Iterator[tuple[_Path, str]]:
    yield from _found_at(parent.spec, ["license", "keyRef", "name"], ())
    for component in components:
        if component.program == "vmauth":
            yield from _found_at(component.section, ["configSecret"], ())
        for steps in _SECRET_PATHS:
            yield from _found_at(component.section, steps, component.path)


def _found_at(value: Any, steps: Sequence[str], path: _Path) -> Iterator[tuple[_Path, str]]:
    if not steps:
        yield path, str(value)
    elif steps[0] == "*":
        for index, item in enumerate(value if isinstance(value, list) else ()):
            yield from _found_at(item, steps[1:], (*path, index))
    elif steps[0] in value:
        yield from _found_at(value[steps[0]], steps[1:], (*path, steps[0]))


def _check_counts(parent: Parent, section: Manifest) -> None:
    """An agent's autoscaler sets shardCount, and any other sets the replicas."""
    scaled = "max_shard_count" if parent.kube_object.kind == "VMAgent" else "max_replica_count"
    for path, setting in (
        (("replicaCount",), "max_replica_count"),
        (("shardCount",), "max_shard_count"),
        (("hpa", "minReplicas"), scaled),
    ):
        limit = getattr(parent.settings, setting)
        if not 0 <= dig(section, *path, default=0) <= limit:
            parent.scope.refuse(f"must be from 0 to {limit}, which is the setting {setting}.", *path)
