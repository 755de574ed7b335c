"""The components of a VMCluster, a VLCluster and a VTCluster. The last two differ only in their names."""

from __future__ import annotations

from ....._base.data import Manifest, dig
from ...parents.components import CLUSTERS, is_balanced
from ...parents.storage_nodes import SIDE_PORTS, StorageNodes, service_address
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of, list_item
from ..parent import Parent
from ..pod_builder import PodBuilder, from_secret
from ..storage import add_data_mount, add_stateful_storage
from .scraping import add_insert_ports
from .singles import add_log_database_flags
from .syslog import add_syslog


def describe_vmstorage(builder: PodBuilder) -> None:
    section = builder.section
    spec = builder.parent.spec
    for side, (field, usual) in SIDE_PORTS.items():
        port = section.get(field) or usual
        builder.flags.append(f"-vm{side}Addr=:{port}")
        builder.add_port(f"vm{side}", port)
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
        address = service_address(builder.name, builder.port, parent.spec, parent.scope)
        pods = [f"{builder.name}-{number}.{address}" for number in range(builder.replicas)]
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


def describe_log_storage(builder: PodBuilder) -> None:
    _add_storage(builder, "-storageDataPath", builder.section.get("storageDataPath") or f"/{builder.program}-data")
    builder.flags += flags_of(builder.section, "retentionPeriod")
    add_log_database_flags(builder)


def describe_log_select(builder: PodBuilder) -> None:
    builder.flags.append("-internalinsert.disable=true")
    if not _add_storage_nodes(builder):
        builder.warn("has no storage node, and so answers from an empty database of its own.")


def describe_log_insert(builder: PodBuilder) -> None:
    """Without a node the program is a database of its own. See https://github.com/VictoriaMetrics/operator/issues/2117."""
    builder.flags.append("-internalselect.disable=true")
    if not _add_storage_nodes(builder):
        builder.refuse(
            "has no storage node, and would keep what it is sent in its container. It needs a storage pod that is "
            "not in maintenance, or storageNode in extraArgs."
        )
    if not is_balanced(builder.component, builder.parent.spec):
        add_syslog(builder)
    elif builder.section.get("syslogSpec"):
        builder.warn("is ignored, since the balancer passes on only HTTP. Set disableInsertBalancing.", "syslogSpec")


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


def _add_storage_nodes(builder: PodBuilder) -> bool:
    """Return whether the program has any."""
    parent = builder.parent
    storage = CLUSTERS[parent.kube_object.kind].section(parent.spec, "storage")
    discovery = builder.section.get("discovery") or parent.spec.get("discovery", {})
    addresses = []
    if storage is not None:
        nodes = StorageNodes(parent.spec, storage, builder.role, parent.scope)
        if discovery.get("enabled"):
            addresses = [f"srv+{nodes.service_address}"]
            builder.flags += flags_of(discovery, "interval>discoveryInterval filter", "-storageNode.")
        else:
            addresses = nodes.addresses(_node_count(parent, nodes, storage))
    addresses += [list_item(node["addr"]) for node in builder.section.get("extraStorageNodes", ())]
    builder.flags += flag("-storageNode", ",".join(addresses))
    return bool(builder.extra_args.get("storageNode", addresses))


def _node_count(parent: Parent, nodes: StorageNodes, storage: Manifest) -> int:
    source, most = parent.scope.run.source, parent.settings.max_replica_count
    live = source.get("StatefulSet", parent.namespace, nodes.name) if source and "hpa" in storage else None
    count = dig(live.spec, "replicas") if live else None
    if not isinstance(count, int):
        return min(nodes.written_count, most)
    if count > most:
        kind = CLUSTERS[parent.kube_object.kind]
        fault = f"has scaled {kind.program('storage')} beyond the setting max_replica_count."
        parent.scope.refuse(fault, *kind.path("storage"), "hpa")
    return min(count, most)
