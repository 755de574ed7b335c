"""The node ports and cluster IPs of a Service. The cluster gives each to one Service only."""

from __future__ import annotations

from collections.abc import Collection

from ..._base import kinds
from ..._base.data import Manifest, dig


def addresses_of(service: Manifest) -> set[int | str]:
    """Return the node ports and the cluster IPs that a Service has, or asks for."""
    ports, ips = (dig(service, "spec", name) for name in ("ports", "clusterIPs"))
    found = [dig(service, "spec", name) for name in ("healthCheckNodePort", "clusterIP")]
    found += [dig(port, "nodePort") for port in ports] if isinstance(ports, list) else []
    found += ips if isinstance(ips, list) else []
    return {each for each in found if each and each != "None" and isinstance(each, (int, str))}


def without_addresses(manifest: Manifest, addresses: Collection[int | str]) -> Manifest:
    """Return the manifest that leaves these addresses for the cluster to allocate. Other kinds have none."""
    if kinds.group_kind(manifest) != kinds.SERVICE or not addresses:
        return manifest

    def without(fields: Manifest, *names: str) -> Manifest:
        return {name: value for name, value in fields.items() if name not in names or value not in addresses}

    spec = without(manifest["spec"], "healthCheckNodePort", "clusterIP")
    if any(each in addresses for each in spec.get("clusterIPs", [])):
        del spec["clusterIPs"]
    if "ports" in spec:
        spec["ports"] = [without(port, "nodePort") for port in spec["ports"]]
    return {**manifest, "spec": spec}
