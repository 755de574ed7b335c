"""ServiceMonitor, PodMonitor, PrometheusRule and Probe."""

from __future__ import annotations

from ..._base.data import Manifest
from ..._base.field_tables import FLAG, HERE, TEXT_MAP, TEXTS, Table, each, object_of, typed
from .common_tables import ATTACH_METADATA, AUTH, PARAMS, RELABEL_RULES, RELABELINGS, SELECTORS, set_label
from .interpreter import LOWER, NUMBER, Place, mapped, pairs_to_map, rows

_MONITOR: Table = {
    **rows("jobLabel scrapeClass"),
    **rows("podTargetLabels", TEXTS),
    **rows("sampleLimit", NUMBER),
    **SELECTORS,
    **ATTACH_METADATA,
}
_ENDPOINT: Table = {
    **rows("port path interval scrapeTimeout proxyUrl>proxyURL"),
    **rows("targetPort", typed(int, str)),
    **rows("params", PARAMS),
    **rows("scheme", LOWER),
    **rows("honorLabels honorTimestamps followRedirects>follow_redirects", FLAG),
    **RELABELINGS,
    **AUTH,
}
_POD_ENDPOINT: Table = {**_ENDPOINT, **rows("portNumber", NUMBER), **rows("filterRunning", FLAG)}

SERVICE_MONITOR = object_of(
    {
        **_MONITOR,
        **rows("targetLabels", TEXTS),
        **rows("serviceDiscoveryRole>discoveryRole", LOWER),
        **rows("endpoints", each(object_of(_ENDPOINT))),
    },
    always={"endpoints": []},
)
POD_MONITOR = object_of(
    {**_MONITOR, **rows("podMetricsEndpoints", each(object_of(_POD_ENDPOINT)))}, always={"podMetricsEndpoints": []}
)

_RULE: Table = {
    **rows("alert record for keep_firing_for"),
    **rows("labels annotations", TEXT_MAP),
    **rows("expr", mapped(typed(str, int), str)),
}
_GROUP: Table = {
    # Both mean "query this far in the past". eval_offset, despite its name, picks a moment inside the interval.
    **rows("name interval query_offset>eval_delay"),
    **rows("limit", NUMBER),
    **rows("labels", TEXT_MAP),
    **rows("rules", each(object_of(_RULE))),
}
PROMETHEUS_RULE = object_of(rows("groups", each(object_of(_GROUP, always={"rules": []}))), always={"groups": []})


def _with_prober_spec(prober: Manifest) -> Manifest:
    """The proxy is a field of the probe itself, and the prober's other fields go into vmProberSpec."""
    fields: Manifest = {}
    for key, value in prober.items():
        if key == "proxyURL":
            fields[key] = value
        else:
            fields.setdefault("vmProberSpec", {})[key] = value
    return fields


_PROBER = mapped(object_of({**rows("url path proxyUrl>proxyURL"), **rows("scheme", LOWER)}), _with_prober_spec)
_RELABELING_CONFIGS = rows("relabelingConfigs", RELABEL_RULES)
_STATIC: Table = {**rows("static>targets", TEXTS), **rows("labels", TEXT_MAP), **_RELABELING_CONFIGS}
_INGRESS = object_of({**SELECTORS, **_RELABELING_CONFIGS}, always={"role": "ingress"})
_TARGETS: Table = {
    **rows("staticConfig>static", object_of(_STATIC)),
    **rows("ingress>kubernetes", mapped(_INGRESS, lambda target: [target])),
}


def _as_prometheus_probes(source: Manifest, probe: Manifest, place: Place) -> None:
    targets = probe.get("targets", {})
    if "static" in targets:
        if targets.pop("kubernetes", None):
            place.drop("targets", "ingress")
        if place.namespace:
            targets["static"]["labels"] = {"namespace": place.namespace, **targets["static"].get("labels", {})}
    # These end a VMProbe's rules, unless its own start with them. Under Prometheus, its own come last.
    leading = [set_label("job", probe["jobName"])] if probe.get("jobName") else []
    leading.append({"sourceLabels": ["__param_target"], "targetLabel": "instance"})
    address = probe.get("vmProberSpec", {}).get("url")
    for target in [targets.get("static", {}), *targets.get("kubernetes", ())]:
        if address and target.get("relabelingConfigs"):
            target["relabelingConfigs"][:0] = [*leading, set_label("__address__", address)]


PROBE = object_of(
    {
        **rows("jobName module interval scrapeTimeout scrapeClass"),
        **rows("sampleLimit", NUMBER),
        **rows("followRedirects>follow_redirects", FLAG),
        **rows("metricRelabelings>metricRelabelConfigs", RELABEL_RULES),
        **rows("params", pairs_to_map("name", "values", TEXTS, absent=[])),
        **rows(f"prober>{HERE}", _PROBER),
        **rows("targets", object_of(_TARGETS)),
        **AUTH,
    },
    finish=[_as_prometheus_probes],
)
