"""Reads VMs with their children and pools.

Children are read before their VM. What is decided from a VM is then never older than the pod that it deletes, or than
the ConfigMap that it overwrites. Pools come last, so that a pool which an assignment names cannot be missed.
The record is read after the ConfigMap and before the PVCs, so a PVC that it lists as made and that is not seen is gone.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from ...._base.data import Manifest, is_dns_label
from ...._base.errors import InputError
from ...._base.parallel import in_parallel
from ...._cluster.client import Cluster
from ...._cluster.discovery import CONFIG_MAPS, PODS, PVCS, SECRETS, Resource
from ...._controller.context import Context
from ...._controller.index import Query
from ..rules import API_VERSION, Vm
from .existing import POD, Existing, child_selector, labels_for, name_of, record_name, secret_name, volumes_of
from .settings import Settings
from .spec import checked_spec

SERVICES = Resource("v1", "Service", "services", namespaced=True, has_status=True)


@dataclass(frozen=True)
class Seen:
    """A VM and its surroundings. If a list that it needs has failed, it is not complete, and can only be stopped."""

    vm: Manifest
    pools: Mapping[str, Manifest]
    existing: Existing
    is_complete: bool = True

    @property
    def pods(self) -> list[Manifest]:
        return self.existing.labelled(POD, name_of(self.vm))


def vm_resource(cluster: Cluster) -> Resource:
    return cluster.resource(API_VERSION, "VirtualMachine")


def read_namespace(context: Context, namespace: str, settings: Settings) -> list[Seen]:
    """Return every VM, the oldest first. A list that fails is reported."""
    cluster = context.cluster
    vms = vm_resource(cluster)

    # There is no selector, since an object that has a child's name and not its labels must be seen too.
    index = replace(context, namespaces=[namespace]).index({SECRETS.kind: Query(metadata_only=True)})

    def listed(resource: Resource) -> list[Manifest] | None:
        listing = index.listing(resource, [namespace])
        return None if listing.failures else listing.items

    queues = [[PODS], [CONFIG_MAPS, PVCS], [SECRETS], [] if settings.load_balancer_service is None else [SERVICES]]
    children = [items for lists in in_parallel(lambda queue: list(map(listed, queue)), queues) for items in lists]
    found = listed(vms) or []
    pools = listed(cluster.resource(API_VERSION, "VmPool"))
    pools_by_name = {name_of(pool): pool for pool in pools or []}
    resources = {resource.kind: resource for queue in queues for resource in queue}
    for resource, items in zip(resources.values(), children):
        cluster.note_selection(resource, namespace, child_selector(resource.kind), items or [])

    def note_lookup(kind: str, name: str) -> None:
        if kind in resources:
            cluster.note_interest(resources[kind], namespace, name)

    existing = Existing((each for items in children for each in items or []), note_lookup)
    # Without its pool, an assigned VM would log its user out.
    return [
        Seen(vm, pools_by_name, existing, None not in children and not (pools is None and Vm(vm).holder))
        for vm in sorted(found, key=lambda vm: (vm["metadata"]["creationTimestamp"], name_of(vm)))
    ]


def read_vm(cluster: Cluster, namespace: str, name: str, settings: Settings) -> Seen | None:
    """Return one VM, or None if it does not exist."""
    vms = vm_resource(cluster)
    named = [(PODS, name), (CONFIG_MAPS, name), (CONFIG_MAPS, record_name(name)), (SECRETS, secret_name(name))]
    named += [] if settings.load_balancer_service is None else [(SERVICES, name)]
    children = [*read_labelled(cluster, PODS, namespace, name), *read_labelled(cluster, SECRETS, namespace, name)]

    def read_unless_seen(wanted: list[tuple[Resource, str]]) -> None:
        seen = Existing(children)
        unseen = [(resource, child) for resource, child in wanted if not seen.named(resource.kind, child)]
        children.extend(filter(None, (cluster.get(resource, namespace, child) for resource, child in unseen)))

    read_unless_seen(named)
    children += read_labelled(cluster, PVCS, namespace, name)
    if not (vm := cluster.get(vms, namespace, name)):
        return None
    read_unless_seen([(PVCS, pvc) for pvc in _pvc_names(vm)])
    return Seen(vm, read_pools(cluster, vm), Existing(children))


def read_labelled(cluster: Cluster, resource: Resource, namespace: str, vm_name: str) -> list[Manifest]:
    if len(vm_name) > 63:  # No label can hold this name.
        return []
    selector = ",".join(f"{key}={value}" for key, value in labels_for(resource.kind, vm_name).items())
    return cluster.list(resource, namespace, selector, metadata_only=resource == SECRETS).items


def read_pools(cluster: Cluster, vm: Manifest) -> dict[str, Manifest]:
    """Only an assigned VM has to do with a pool."""
    if not Vm(vm).holder:
        return {}
    pools = cluster.list(cluster.resource(API_VERSION, "VmPool"), vm["metadata"]["namespace"]).items
    return {name_of(pool): pool for pool in pools}


def _pvc_names(vm: Manifest) -> list[str]:
    with suppress(InputError):  # The rules raise it again, for the report.
        volumes = [volume for volume in volumes_of(name_of(vm), checked_spec(vm)) if is_dns_label(volume.name)]
        return [name for volume in volumes for name in (volume.pvc_name, volume.legacy_pvc_name)]
    return []
