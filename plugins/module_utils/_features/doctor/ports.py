"""Checks that some container exposes the port that a scraper is pointed at."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.data import Manifest, dig
from ..kserve.components import DEFAULT_PORT, PORT_ANNOTATION
from ..kserve.pods import containers_of
from .case import Case
from .findings import Fault

_SIDECAR_NAMES = ("queue-proxy", "otc-container", "istio-proxy")


def port_faults(case: Case, pod: Manifest | None, annotation: str, port: str, scraper: str) -> Iterator[Fault]:
    fix = f"Set {annotation} to the port of the model server's metrics"
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 65536):
        yield Fault("port-invalid", f"{annotation} is {port!r}, so {scraper} has no port to scrape.", f"{fix}.")
    elif port not in (exposed := exposed_ports(case, pod)):
        yield Fault(
            "port-not-exposed",
            f"No container exposes {port}, which {scraper} scrapes. The known ports are: {', '.join(sorted(exposed))}.",
            f"{fix}. If the server does listen on {port}, list that under its ports.",
        )


def exposed_ports(case: Case, pod: Manifest | None) -> set[str]:
    containers = containers_of(pod) if pod else _declared_containers(case)
    ports = {str(dig(port, "containerPort")) for container in containers for port in container.get("ports") or []}
    if not any(container.get("ports") for container in containers if container.get("name") not in _SIDECAR_NAMES):
        ports.add(DEFAULT_PORT)  # KServe gives this port to a model server that declares none.
    # A runtime names its metrics port without declaring it, as Triton's does.
    return ports | {dig(case.runtime, "spec", "annotations", PORT_ANNOTATION)} - {None, ""}


def _declared_containers(case: Case) -> list[Manifest]:
    """A model, or a framework such as `sklearn`, has a container's fields."""
    spec = case.component.spec
    inline = [value for value in spec.values() if isinstance(value, dict) and isinstance(value.get("ports"), list)]
    return [*inline, *(spec.get("containers") or []), *dig(case.runtime, "spec", "containers", default=[])]
