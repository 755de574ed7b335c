"""The components of a VMCluster."""

from __future__ import annotations

from ....._base.data import Manifest, dig
from ...parents.components import base_name_of
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of, list_item
from ..parent import Parent
from ..pod_builder import PodBuilder, from_secret
from ..storage import add_data_mount, add_stateful_storage
from .scraping import add_insert_ports

# For each side: the field of vmstorage's port, its default, and the field of the nodes that it must not use.
_SIDES = {
    "vminsert": ("vmInsertPort", "8400", "maintenanceInsertNodeIDs"),
    "vmselect": ("vmSelectPort", "8401", "maintenanceSelectNodeIDs"),
}


def describe_vmstorage(builder: PodBuilder) -> None:
    section = builder.section
    spec = builder.parent.spec
    for side in _SIDES:
        builder.flags.append(f"-{side}Addr=:{_storage_port(section, side)}")
        builder.add_port(side, _storage_port(section, side))
    # The operator's default has no leading slash. Another would restart the database.
    _add_storage(builder, "-storageDataPath", section.get("storageDataPath") or "vmstorage-data")
    builder.flags += flags_of(spec, "retentionPeriod") + downsampling_flags(spec) + retention_filter_flags(section)
    _add_deduplication(builder)


def describe_vmselect(builder: PodBuilder) -> None:
    section = builder.section
    parent = builder.parent
    _add_storage(builder, "-cacheDataPath", section.get("cacheMountPath") or "/cache")
    _add_storage_nodes(builder)
    if "replicaCount" in section and "hpa" not in section:
        pods = [
            f"{builder.name}-{number}.{_address(parent, builder.name, builder.port)}"
            for number in range(builder.replicas)
        ]
        builder.flags.append(f"-selectNode={','.join(pods)}")
    _add_native_port(builder, "-")
    builder.flags += downsampling_flags(parent.spec)
    _add_deduplication(builder)
    _add_if_replicated(builder, "replicationFactor", parent.spec.get("replicationFactor"))


def describe_vminsert(builder: PodBuilder) -> None:
    _add_storage_nodes(builder)
    builder.flags += flags_of(builder.parent.spec, "replicationFactor")
    add_insert_ports(builder)
    _add_native_port(builder, "--")


def describe_balancer(builder: PodBuilder) -> None:
    builder.flags += ["-auth.config=/opt/vmauth-config/config.yaml", "-configCheckInterval=30s"]
    builder.add_volume("vmauth-lb-config", from_secret(builder.name), "/opt/vmauth-config/", read_only=False)


def _add_storage(builder: PodBuilder, name: str, path: str) -> None:
    add_stateful_storage(builder, builder.section.get("storage"))
    add_data_mount(builder, path)
    builder.flags.append(f"{name}={path}")


def _add_native_port(builder: PodBuilder, dashes: str) -> None:
    if port := builder.section.get("clusterNativeListenPort"):
        builder.flags.append(f"{dashes}clusternativeListenAddr=:{port}")
        builder.add_port("clusternative", port)


def _add_deduplication(builder: PodBuilder) -> None:
    if not dig(builder.parent.spec, "downsampling", "dedupInterval"):
        _add_if_replicated(builder, "dedup.minScrapeInterval", "1ms")


def _add_if_replicated(builder: PodBuilder, name: str, value: object) -> None:
    if builder.parent.spec.get("replicationFactor", 1) > 1 and not any(name in key for key in builder.extra_args):
        builder.flags += flag(f"-{name}", value)


def _add_storage_nodes(builder: PodBuilder) -> None:
    parent = builder.parent
    storage = parent.spec.get("vmstorage")
    discovery = builder.section.get("discovery") or parent.spec.get("discovery", {})
    nodes = []
    if storage is not None:
        name = base_name_of(parent.kube_object, parent.spec, "vmstorage")
        address = _address(parent, name, _storage_port(storage, builder.program))
        if discovery.get("enabled"):
            nodes = [f"srv+{address}"]
            builder.flags += flags_of(discovery, "interval>discoveryInterval filter", "-storageNode.")
        else:
            resting = set(storage.get(_SIDES[builder.program][2], ()))
            numbers = range(_node_count(parent, name, storage))
            nodes = [f"{name}-{number}.{address}" for number in numbers if number not in resting]
    nodes += [list_item(node["addr"]) for node in builder.section.get("extraStorageNodes", ())]
    builder.flags += flag("-storageNode", ",".join(nodes))


def _node_count(parent: Parent, name: str, storage: Manifest) -> int:
    source = parent.scope.run.source
    live = source.get("StatefulSet", parent.namespace, name) if source and "hpa" in storage else None
    count = dig(live.spec, "replicas") if live else None
    if not isinstance(count, int):
        return int(storage.get("replicaCount", dig(storage, "hpa", "minReplicas", default=1)))
    if count > parent.settings.max_replica_count:
        parent.scope.refuse("has scaled vmstorage beyond the setting max_replica_count.", "vmstorage", "hpa")
        return 0
    return count


def _storage_port(storage: Manifest, side: str) -> str:
    field, default, maintenance = _SIDES[side]
    return str(storage.get(field) or default)


def _address(parent: Parent, service: str, port: int | str) -> str:
    """Return what follows a pod's name in its address."""
    return f"{service}.{parent.namespace}{f'.svc.{parent.domain}' if parent.domain else ''}:{port}"
