"""The six scrape kinds: the fields of each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from ...._base.data import Manifest
from ...._base.field_tables import (
    FILLED,
    FLAG,
    NUMBER,
    NUMBER_OR_TEXT,
    TEXT_MAP,
    TEXTS,
    Converter,
    Table,
    checked,
    each,
    filled,
    object_of,
    one_of,
    rows,
    then,
    unwritten,
)
from ..core.scope import Scope
from ..core.selectors import SELECTOR, SELECTOR_FIELDS
from .discovery_tables import DISCOVERY
from .endpoint_tables import ATTACH_METADATA, ENDPOINT, LIMITS, endpoint_of
from .probes import probe_targets
from .relabeling import REGEX, RELABEL_RULES
from .targets import Selected, given_targets, node_targets, pod_targets, service_targets, static_targets


class ScrapeKind(NamedTuple):
    prefix: str  # of its jobs' names and of the parent's selectors
    template: str  # the prefix of the parent's relabel template
    endpoints: str | None  # without a list, the spec is the one endpoint
    convert: Converter
    add_targets: Callable[[Selected, Manifest], list[Manifest]]


def _has_one_static_target(source: Manifest, targets: Manifest, scope: Scope) -> None:
    if source.get("static") is not None and source.get("staticConfig") is not None:
        scope.refuse("cannot be given together with its old name, staticConfig.", "static")


def _named_or_numbered(port: Any, scope: Scope) -> Any:
    return REGEX(port, scope) if isinstance(port, str) else port


_CLASS = unwritten("scrapeClass")
_LABEL_KEYS = each(FILLED)
_SELECTORS: Table = {
    **rows("selector", SELECTOR),
    **rows("namespaceSelector", object_of({**rows("any", FLAG), **rows("matchNames", TEXTS)})),
}
_DISCOVERED: Table = {
    **_CLASS,
    **_SELECTORS,
    **LIMITS,
    **rows("jobLabel"),
    **rows("podTargetLabels", _LABEL_KEYS),
    **rows("attach_metadata", ATTACH_METADATA),
}
_PORT_ENDPOINT: Table = {
    **ENDPOINT,
    **rows("port", REGEX),
    **rows("targetPort*", then(NUMBER_OR_TEXT, _named_or_numbered)),
    **rows("attach_metadata", ATTACH_METADATA),
}
_SERVICE_SCRAPE: Table = {
    **_DISCOVERED,
    **rows("discoveryRole", one_of("endpoints service endpointslices endpointslice")),
    **rows("targetLabels", _LABEL_KEYS),
    **rows("endpoints*", each(endpoint_of(_PORT_ENDPOINT))),
}
_PORT_NUMBER = checked(
    lambda port: None if 0 < port < 65536 else "must be from 1 to 65535.", NUMBER, even_if_empty=True
)
_POD_ENDPOINT: Table = {**_PORT_ENDPOINT, **rows("portNumber", _PORT_NUMBER), **rows("filterRunning*", FLAG)}
_POD_SCRAPE: Table = {**_DISCOVERED, **rows("podMetricsEndpoints*", each(endpoint_of(_POD_ENDPOINT)))}
_NODE_FIELDS: Table = {
    **rows("jobLabel port"),
    **rows("targetLabels", _LABEL_KEYS),
    **rows("selector", object_of(SELECTOR_FIELDS)),
}
_STATIC_ENDPOINT: Table = {**ENDPOINT, **rows("targets", filled(TEXTS)), **rows("labels*", TEXT_MAP)}
_STATIC_SCRAPE: Table = {
    **_CLASS,
    **LIMITS,
    **rows("jobName"),
    **rows("targetEndpoints*", each(endpoint_of(_STATIC_ENDPOINT, "targets"))),
}
_RELABELING = rows("relabelingConfigs", RELABEL_RULES)
_PROBE_SOURCE: Table = {**_SELECTORS, **_RELABELING, **rows("role", one_of("service ingress pod node"))}
_PROBE_TARGETS: Table = {
    **rows(
        "static staticConfig>static",
        object_of({**_RELABELING, **rows("targets*", TEXTS), **rows("labels*", TEXT_MAP)}, "targets"),
    ),
    **rows("kubernetes", each(object_of(_PROBE_SOURCE, "role"))),
    **rows("ingress*", object_of(_PROBE_SOURCE)),
}
_PROBER: Table = {**rows("url", FILLED), **rows("path"), **rows("scheme", one_of("http https"))}
_PROBE_FIELDS: Table = {
    **rows("jobName module"),
    **rows("vmProberSpec", object_of(_PROBER, "url")),
    **rows("targets", object_of(_PROBE_TARGETS, finish=[_has_one_static_target])),
}
_PROBE_ENDPOINT = {key: row for key, row in ENDPOINT.items() if key != "relabelConfigs"}

KINDS = {
    "VMServiceScrape": ScrapeKind(
        "serviceScrape", "serviceScrape", "endpoints", object_of(_SERVICE_SCRAPE, "endpoints"), service_targets
    ),
    "VMPodScrape": ScrapeKind(
        "podScrape", "podScrape", "podMetricsEndpoints", object_of(_POD_SCRAPE, "podMetricsEndpoints"), pod_targets
    ),
    "VMProbe": ScrapeKind(
        "probe",
        "probeScrape",
        None,
        endpoint_of({**_PROBE_ENDPOINT, **_CLASS, **_PROBE_FIELDS}, "vmProberSpec"),
        probe_targets,
    ),
    "VMNodeScrape": ScrapeKind(
        "nodeScrape", "nodeScrape", None, endpoint_of({**ENDPOINT, **_CLASS, **_NODE_FIELDS}), node_targets
    ),
    "VMStaticScrape": ScrapeKind(
        "staticScrape", "staticScrape", "targetEndpoints", object_of(_STATIC_SCRAPE, "targetEndpoints"), static_targets
    ),
    "VMScrapeConfig": ScrapeKind(
        "scrapeConfig", "scrapeConfig", None, endpoint_of({**ENDPOINT, **_CLASS, **DISCOVERY}), given_targets
    ),
}
