"""Settings that KServe's rule accepts, and that do not do what they seem to."""

from __future__ import annotations

from collections.abc import Iterator

from ..._base.data import Manifest, annotations_of, dig
from ..._base.redaction import shown
from .rules import (
    AGGREGATION,
    ON,
    SCRAPE_PORT,
    SCRAPING,
    VARIABLES,
    MetricsConfig,
    injected,
    queue_proxies,
)

_PLAINLY_OFF = ("", "false", "no", "off", "0")


def looks_on(value: str) -> bool:
    """Whether the value was probably meant as "on", though KServe reads it as off."""
    return value != ON and value.strip().lower() not in _PLAINLY_OFF


def means_off(name: str, value: str) -> str:
    return f'{name} is {shown(value)}, which means off: only "true", in lower case, is on.'


def config_pitfalls(config: MetricsConfig) -> Iterator[str]:
    for name, value in (("enableMetricAggregation", config.aggregation), ("enablePrometheusScraping", config.scraping)):
        if looks_on(value):
            yield means_off(f"KServe's {name}", value)


def pod_pitfalls(pod: Manifest, config: MetricsConfig) -> Iterator[str]:
    own = annotations_of(pod)
    result = annotations_of(injected(pod, config))
    yield from (means_off(key, own[key]) for key in (AGGREGATION, SCRAPING) if looks_on(own.get(key, "")))
    if result[SCRAPING] == ON and not queue_proxies(pod):
        port = result[SCRAPE_PORT]
        over = f", over its own {own[SCRAPE_PORT]}" if own.get(SCRAPE_PORT, port) != port else ""
        yield (
            f"It has no queue-proxy container, yet {SCRAPE_PORT} is set to queue-proxy's port {port}{over}. "
            f'Annotate it with {SCRAPING}: "false", and set {SCRAPE_PORT} yourself.'
        )
    if result[AGGREGATION] == ON:
        for name in repeated_variables(pod):
            yield f"queue-proxy lists {name} more than once. The first is set, but the last counts. Keep only one."


def repeated_variables(pod: Manifest) -> list[str]:
    names = [variable.get("name") for proxy in queue_proxies(pod) for variable in dig(proxy, "env", default=[])]
    return [name for name in VARIABLES if names.count(name) > 1]
