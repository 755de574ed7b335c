"""The components of a VMCluster."""

from __future__ import annotations

from ....._base.data import Manifest, dig
from ...parents.components import base_name_of
from ..draft import Draft, from_secret
from ..enterprise import downsampling_flags, retention_filter_flags
from ..flags import flag, flags_of, list_item
from ..parent import Parent
from ..storage import add_data_mount, add_stateful_storage
from .scraping import add_insert_ports

# For each side: the field of vmstorage's port, its default, and the field of the nodes that it must not use.
_SIDES = {
    "vminsert": ("vmInsertPort", "8400", "maintenanceInsertNodeIDs"),
    "vmselect": ("vmSelectPort", "8401", "maintenanceSelectNodeIDs"),
}


def describe_vmstorage(draft: Draft) -> None:
    section = draft.section
    spec = draft.parent.spec
    for side in _SIDES:
        draft.flags.append(f"-{side}Addr=:{_storage_port(section, side)}")
        draft.add_port(side, _storage_port(section, side))
    # The operator's default has no leading slash. Another would restart the database.
    _add_storage(draft, "-storageDataPath", section.get("storageDataPath") or "vmstorage-data")
    draft.flags += flags_of(spec, "retentionPeriod") + downsampling_flags(spec) + retention_filter_flags(section)
    _add_deduplication(draft)


def describe_vmselect(draft: Draft) -> None:
    section = draft.section
    parent = draft.parent
    _add_storage(draft, "-cacheDataPath", section.get("cacheMountPath") or "/cache")
    _add_storage_nodes(draft)
    if "replicaCount" in section and "hpa" not in section:
        pods = [f"{draft.name}-{number}.{_address(parent, draft.name, draft.port)}" for number in range(draft.replicas)]
        draft.flags.append(f"-selectNode={','.join(pods)}")
    _add_native_port(draft, "-")
    draft.flags += downsampling_flags(parent.spec)
    _add_deduplication(draft)
    _add_if_replicated(draft, "replicationFactor", parent.spec.get("replicationFactor"))


def describe_vminsert(draft: Draft) -> None:
    _add_storage_nodes(draft)
    draft.flags += flags_of(draft.parent.spec, "replicationFactor")
    add_insert_ports(draft)
    _add_native_port(draft, "--")


def describe_balancer(draft: Draft) -> None:
    draft.flags += ["-auth.config=/opt/vmauth-config/config.yaml", "-configCheckInterval=30s"]
    draft.add_volume("vmauth-lb-config", from_secret(draft.name), "/opt/vmauth-config/", read_only=False)


def _add_storage(draft: Draft, name: str, path: str) -> None:
    add_stateful_storage(draft, draft.section.get("storage"))
    add_data_mount(draft, path)
    draft.flags.append(f"{name}={path}")


def _add_native_port(draft: Draft, dashes: str) -> None:
    if port := draft.section.get("clusterNativeListenPort"):
        draft.flags.append(f"{dashes}clusternativeListenAddr=:{port}")
        draft.add_port("clusternative", port)


def _add_deduplication(draft: Draft) -> None:
    if not dig(draft.parent.spec, "downsampling", "dedupInterval"):
        _add_if_replicated(draft, "dedup.minScrapeInterval", "1ms")


def _add_if_replicated(draft: Draft, name: str, value: object) -> None:
    if draft.parent.spec.get("replicationFactor", 1) > 1 and not any(name in key for key in draft.extra_args):
        draft.flags += flag(f"-{name}", value)


def _add_storage_nodes(draft: Draft) -> None:
    parent = draft.parent
    storage = parent.spec.get("vmstorage")
    discovery = draft.section.get("discovery") or parent.spec.get("discovery", {})
    nodes = []
    if storage is not None:
        name = base_name_of(parent.resource, parent.spec, "vmstorage")
        address = _address(parent, name, _storage_port(storage, draft.program))
        if discovery.get("enabled"):
            nodes = [f"srv+{address}"]
            draft.flags += flags_of(discovery, "interval>discoveryInterval filter", "-storageNode.")
        else:
            resting = set(storage.get(_SIDES[draft.program][2], ()))
            numbers = range(_node_count(parent, name, storage))
            nodes = [f"{name}-{number}.{address}" for number in numbers if number not in resting]
    nodes += [list_item(node["addr"]) for node in draft.section.get("extraStorageNodes", ())]
    draft.flags += flag("-storageNode", ",".join(nodes))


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
