"""Lets a node port or an address move from one Service of the input to another within one run."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from ..._cluster.client import Cluster, Write, version_guard
from ..._cluster.errors import ApiError
from ..._data import Manifest, dig
from ..._errors import SteadyStateError
from .. import kinds
from ..model import Identity, Options, Target
from ..plan import rejections
from ..wait.follower import read_again

_PORTS_TRIED = 32  # on each side of the port that is to be freed


def addresses_of(service: Manifest) -> set[int | str]:
    """Return the node ports and the cluster IPs that a Service has, or asks for."""
    spec = service.get("spec") or {}
    ports = [dig(port, "nodePort") for port in spec.get("ports") or []]
    found = [*ports, spec.get("healthCheckNodePort"), spec.get("clusterIP"), *(spec.get("clusterIPs") or [])]
    return {each for each in found if each and each != "None"}


class PortMoves:
    def __init__(self, cluster: Cluster, options: Options, wanted: Sequence[Target]) -> None:
        self._cluster = cluster
        self._options = options
        self._wanted = wanted
        self._tried_again: set[Identity] = set()

    def is_otherwise_valid(self, service: Target, error: SteadyStateError) -> bool:
        """The server allocates before it validates, so a taken port hides every other fault of a Service."""
        if not _is_about_allocation(service, error):
            return True
        spec = service.manifest["spec"]
        ports = [{key: value for key, value in port.items() if key != "nodePort"} for port in spec.get("ports", [])]
        rest = {
            key: value for key, value in spec.items() if key not in ("healthCheckNodePort", "clusterIP", "clusterIPs")
        }
        try:
            trial = {**service.manifest, "spec": {**rest, "ports": ports}}
            self._cluster.apply(service.resource, trial, Write(self._options.field_manager, True, lambda text: None))
        except ApiError as refusal:
            return not rejections.is_invalid(refusal)
        return True

    def make_way(self, service: Target, error: SteadyStateError) -> bool:
        """Return whether another try may succeed, because a Service of the input gives up what this one asks for."""
        if not _is_about_allocation(service, error) or service.identity in self._tried_again:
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
            return bool(holders) and all(asked.isdisjoint(_kept_ports(each)) for each in holders)
        # A holder that is still there could not be updated, as when two Services swap their ports.
        for holder in holders if self._options.force_conflicts else ():
            self._move_aside(holder, asked - _kept_ports(holder))
        return True

    def _move_aside(self, holder: Target, ports: set[int | str]) -> None:
        """Give the holder, for a moment, ports that no one wants."""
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


def _is_about_allocation(target: Target, error: SteadyStateError) -> bool:
    return target.kind == kinds.SERVICE and "already allocated" in str(error)


def _kept_ports(service: Target) -> set[int | str]:
    """Return its node ports after the update. The server keeps, by name, one that the manifest leaves open."""
    spec = service.manifest.get("spec") or {}
    if spec.get("type") not in ("NodePort", "LoadBalancer"):
        return addresses_of(service.manifest)
    open_names = {port.get("name") for port in spec.get("ports", []) if not port.get("nodePort")}
    live_ports = dig(service.live, "spec", "ports", default=[])
    return addresses_of(service.manifest) | {
        port.get("nodePort") for port in live_ports if port.get("name") in open_names
    }
