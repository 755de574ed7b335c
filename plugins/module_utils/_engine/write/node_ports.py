"""Lets a node port or an address move from one Service of the input to another within one run."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from ..._base import kinds
from ..._base.data import describe, dig
from ..._base.errors import InputError, SteadyStateError
from ..._base.redaction import shown
from ..._cluster.client import Cluster, Write, version_guard
from ..._cluster.errors import ApiError
from ..model import Identity, Options, Target
from ..plan import rejections
from ..plan.addresses import addresses_of, without_addresses
from ..wait.follower import read_again

_PORTS_TRIED = 32  # How many ports to try above and below the one that must be freed.


def check_no_address_is_shared(targets: Sequence[Target]) -> None:
    """Raise InputError if two Services ask for one address. Each would pass a dry run, and the second would fail."""
    askers: dict[int | str, Target] = {}
    for service in (each for each in targets if each.kind == kinds.SERVICE):
        for address in sorted(addresses_of(service.manifest), key=str):
            if (first := askers.setdefault(address, service)) is not service:
                what = "node port" if isinstance(address, int) else "cluster IP"
                raise InputError(
                    f"{describe(first.manifest)} and {describe(service.manifest)} both ask for the {what} "
                    f"{address if isinstance(address, int) else shown(address)}. Give one of them another."
                )


class PortMoves:
    def __init__(self, cluster: Cluster, options: Options, wanted: Sequence[Target]) -> None:
        self._cluster = cluster
        self._options = options
        self._wanted = wanted
        self._tried_again: set[Identity] = set()

    def is_otherwise_valid(self, service: Target, error: SteadyStateError) -> bool:
        """Whether the Service would be valid if its node ports and cluster IPs were free.

        The server allocates before it validates, so an allocation error hides every other error.
        """
        if not _is_allocation_error(service, error):
            return True
        trial = without_addresses(service.manifest, addresses_of(service.manifest))
        try:
            self._cluster.apply(service.resource, trial, Write(self._options.field_manager, True, lambda text: None))
        except ApiError as rejection:
            return not rejections.is_invalid(rejection)
        return True

    def free_requested_addresses(self, service: Target, error: SteadyStateError) -> bool:
        """Free the addresses that another Service of the input is giving up. Return whether a retry may succeed."""
        if not _is_allocation_error(service, error) or service.identity in self._tried_again:
            return False
        self._tried_again.add(service.identity)
        others = [each for each in self._wanted if each.kind == kinds.SERVICE and each.identity != service.identity]
        asked = addresses_of(service.manifest)
        holders = [
            each
            for each in read_again(self._cluster, others, bool(self._options.namespaces))
            if asked & addresses_of(each.live or {})
        ]
        if self._options.dry_run:
            return bool(holders) and all(asked.isdisjoint(_addresses_after_update(each)) for each in holders)
        # If a Service still holds the port, its own update failed. That happens when two Services swap their ports.
        if self._options.force_conflicts:
            for holder in holders:
                self._assign_temporary_ports(holder, asked - _addresses_after_update(holder))
        return True

    def _assign_temporary_ports(self, holder: Target, ports: set[int | str]) -> None:
        """Move the Service to node ports that no Service of the input asks for, until its own update is retried."""
        live = holder.live or {}
        wanted = set().union(*(addresses_of(each.manifest) for each in self._wanted if each.kind == kinds.SERVICE))
        for index, port in enumerate(live["spec"].get("ports", [])):
            if (old := port.get("nodePort")) not in ports:
                continue
            nearby = chain(range(old + 1, old + _PORTS_TRIED), range(old - _PORTS_TRIED, old))
            for spare in (each for each in nearby if each not in wanted):
                step = {"op": "replace", "path": f"/spec/ports/{index}/nodePort", "value": spare}
                try:
                    write = Write(self._options.field_manager)
                    live = self._cluster.patch(holder.resource, live, [version_guard(live), step], write)
                    break
                except ApiError as error:
                    if error.code != 422:
                        return


def _is_allocation_error(target: Target, error: SteadyStateError) -> bool:
    return target.kind == kinds.SERVICE and "already allocated" in str(error)


def _addresses_after_update(service: Target) -> set[int | str]:
    """Return the Service's node ports and cluster IPs after the update.

    If the manifest gives a port no nodePort, the server keeps the one of the live port with the same name.
    """
    spec = service.manifest.get("spec") or {}
    if spec.get("type") not in ("NodePort", "LoadBalancer"):
        return addresses_of(service.manifest)
    names_without_node_port = {port.get("name") for port in spec.get("ports", []) if not port.get("nodePort")}
    live_ports = dig(service.live, "spec", "ports", default=[])
    return addresses_of(service.manifest) | {
        port.get("nodePort") for port in live_ports if port.get("name") in names_without_node_port
    }
