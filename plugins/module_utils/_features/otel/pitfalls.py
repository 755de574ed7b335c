"""Settings that the API server accepts, and that leave a collector with nothing to do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from ..kserve.components import DEFAULT_PATH, PATH_ANNOTATION, PORT_ANNOTATION
from .rules import CollectorConfig

INJECT_ANNOTATION = "sidecar.opentelemetry.io/inject"


def config_pitfalls(config: CollectorConfig) -> Iterator[str]:
    if not config.scrape_interval:
        yield "KServe's scrapeInterval is empty, so the collectors will not start. Set it, for example to 5s."
    if not config.endpoint:
        yield "KServe's metricReceiverEndpoint is empty, so the collectors have nowhere to send metrics. Set it."


def scrape_pitfalls(annotations: Mapping[str, str]) -> Iterator[str]:
    if annotations.get(PORT_ANNOTATION) == "":
        yield f"{PORT_ANNOTATION} is empty, so the collector scrapes no port. Remove the annotation or give the port."
    if annotations.get(PATH_ANNOTATION, DEFAULT_PATH) != DEFAULT_PATH:
        path = annotations[PATH_ANNOTATION]
        yield f"{PATH_ANNOTATION} is {path!r}, but the collector ignores it and scrapes {DEFAULT_PATH}."


def injection_pitfall(
    annotations: Mapping[str, str], namespace: str, name: str, sidecars: Collection[str]
) -> str | None:
    """Say why the pods will not get the collector `name`. `sidecars` names all sidecar collectors of the namespace."""
    value = annotations.get(INJECT_ANNOTATION, "")
    fix = f"Set it to {name} on the component."
    if value in (name, f"{namespace}/{name}"):
        return None
    if not value:
        return f"{INJECT_ANNOTATION} is missing, so the pods get no sidecar unless their namespace has it. {fix}"
    if value.lower() == "true":
        several = f"{INJECT_ANNOTATION} is true, which is ambiguous with {len(sidecars)} sidecar collectors here."
        return None if len(sidecars) == 1 else f"{several} {fix}"
    return f"{INJECT_ANNOTATION} is {value!r}, which does not name this collector, so the pods do not get it. {fix}"
