"""Checks how a Prometheus that follows annotations scrapes a model server, directly or through queue-proxy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._base.data import Manifest, annotations_of
from ..kserve.components import DEFAULT_PATH, DEFAULT_PORT, PORT_ANNOTATION
from ..pod_metrics.ledger import FIELDS
from ..pod_metrics.pitfalls import looks_on, means_off, repeated_variables
from ..pod_metrics.rules import (
    AGGREGATE_PORT,
    AGGREGATION,
    ON,
    QUEUE_PROXY_PORT,
    SCRAPE_PATH,
    SCRAPE_PORT,
    SCRAPING,
    MetricsConfig,
    injected_for_writing,
    queue_proxies,
)
from .case import Case
from .findings import Fault
from .ports import exposed_ports, port_faults

_SCRAPE = "prometheus.io/scrape"
_MANUAL_SCRAPING_FIX = (
    f'Annotate the service with {SCRAPING}: "false"; {_SCRAPE}: "true" and your own {SCRAPE_PORT} then count.'
)


def component_faults(case: Case) -> Iterator[Fault]:
    for key in (AGGREGATION, SCRAPING):
        if looks_on(value := case.annotations.get(key, "")):
            yield Fault("switch-means-off", means_off(key, value), f'Set {key} to "true".')


def pod_faults(case: Case, pod: Manifest | None) -> Iterator[Fault]:
    """Yield the pod's faults. If `pod` is None, check the pods that the component would get."""
    defaults = (case.metrics_config or MetricsConfig("", "")).defaults
    # A pod records the defaults of whatever injected it, which need not be the ConfigMap's.
    settings = {**defaults, **annotations_of(pod or {}), **case.annotations}
    aggregates = settings[AGGREGATION] == ON
    is_scraped = settings[SCRAPING] == ON
    has_proxy = _has_queue_proxy(case, pod)
    if is_scraped:
        yield from _injection_faults(case, pod, aggregates, has_proxy)
    elif case.annotations.get(_SCRAPE) == ON and SCRAPE_PORT in case.annotations:
        port = case.annotations[SCRAPE_PORT]
        if has_proxy is False or port not in (QUEUE_PROXY_PORT, AGGREGATE_PORT):
            yield from port_faults(case, pod, SCRAPE_PORT, port, "Prometheus")
    if aggregates and has_proxy:
        yield from port_faults(case, pod, PORT_ANNOTATION, settings.get(PORT_ANNOTATION, DEFAULT_PORT), "queue-proxy")
        for name in repeated_variables(pod or {}):
            cause = f"queue-proxy lists {name} more than once. Injection sets the first, but the last counts."
            yield Fault("variable-repeated", cause, "Find what adds the second, and keep only one.")
    elif has_proxy is False and case.annotations.get(AGGREGATION) == ON:
        cause = f"{AGGREGATION} is on, but queue-proxy does the aggregating, and only Knative's pods have one."
        yield Fault("no-queue-proxy", cause, "Remove the annotation, and scrape the model server's own port.")
    if pod and not _is_injected(pod, settings):
        yield Fault(
            "pod-not-injected",
            "The pods lack the metric settings that their annotations and KServe's defaults ask for.",
            "Run the role pod_metrics, or KServe's own webhook. Then restart the pods: only new ones are injected.",
        )


def _has_queue_proxy(case: Case, pod: Manifest | None) -> bool | None:
    """Return None if there is no pod to look at, and the deployment mode is unknown."""
    if pod:
        return bool(queue_proxies(pod))
    return None if case.mode is None else case.mode == "Knative"


def _injection_faults(case: Case, pod: Manifest | None, aggregates: bool, has_proxy: bool | None) -> Iterator[Fault]:
    port = AGGREGATE_PORT if aggregates else QUEUE_PROXY_PORT
    own = case.annotations.get(SCRAPE_PORT, port)
    nothing_listens = has_proxy is False and port not in exposed_ports(case, pod)
    if own != port and (nothing_listens or not aggregates):
        what = (
            "where nothing listens: these pods have no queue-proxy"
            if nothing_listens
            else "which has only queue-proxy's metrics"
        )
        also = "" if nothing_listens else f' Or set {AGGREGATION}: "true", to get both from one port.'
        cause = f"{SCRAPING} is on, so injection overwrites {SCRAPE_PORT}: {own} with {port}, {what}."
        yield Fault("port-overwritten", cause, _MANUAL_SCRAPING_FIX + also)
    elif nothing_listens:
        cause = (
            f"{SCRAPING} is on, so Prometheus is sent to {port}, which no container exposes: there is no queue-proxy."
        )
        yield Fault("port-not-exposed", cause, _MANUAL_SCRAPING_FIX)
    if (path := case.annotations.get(SCRAPE_PATH, DEFAULT_PATH)) != DEFAULT_PATH and not (aggregates and has_proxy):
        cause = f"{SCRAPING} is on, so injection overwrites {SCRAPE_PATH}: {path!r} with {DEFAULT_PATH}."
        yield Fault("path-overwritten", cause, _MANUAL_SCRAPING_FIX)


def _is_injected(pod: Manifest, settings: Mapping[str, str]) -> bool:
    asking = {**pod, "metadata": {"annotations": {**annotations_of(pod), **_switches(settings)}}}
    wanted = injected_for_writing(asking, MetricsConfig("", ""))
    return all(field.read(pod) == field.read(wanted) for field in FIELDS)


def _switches(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: settings[key] for key in (AGGREGATION, SCRAPING)}
