"""KServe's rule for the metric settings of a pod. Inputs are not changed; a result may share parts with them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base.data import Manifest, annotations_of, dig, type_name
from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass
from ..kserve.components import DEFAULT_PATH, DEFAULT_PORT, PATH_ANNOTATION, PORT_ANNOTATION
from ..kserve.config import Section

AGGREGATION = "serving.kserve.io/enable-metric-aggregation"
SCRAPING = "serving.kserve.io/enable-prometheus-scraping"
SCRAPE_PORT = "prometheus.io/port"
SCRAPE_PATH = "prometheus.io/path"
ON = "true"

QUEUE_PROXY = "queue-proxy"
QUEUE_PROXY_PORT = "9091"
AGGREGATE_PORT = "9088"
PORT_ENTRY: Manifest = {"name": "aggr-metric", "containerPort": int(AGGREGATE_PORT), "protocol": "TCP"}
PORT_VARIABLE = "KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT"
PATH_VARIABLE = "KSERVE_CONTAINER_PROMETHEUS_METRICS_PATH"
AGGREGATE_VARIABLE = "AGGREGATE_PROMETHEUS_METRICS_PORT"
VARIABLES = (PORT_VARIABLE, PATH_VARIABLE, AGGREGATE_VARIABLE)


@dataclass(frozen=True)
class MetricsConfig:
    """The defaults for a pod that lacks the annotation. They are strings, and only "true" means on."""

    aggregation: str
    scraping: str

    @classmethod
    def parse(cls, section: Section) -> MetricsConfig:
        return cls(section.text("enableMetricAggregation"), section.text("enablePrometheusScraping"))

    @property
    def defaults(self) -> dict[str, str]:
        return {AGGREGATION: self.aggregation, SCRAPING: self.scraping}


def injected(pod: Manifest, config: MetricsConfig) -> Manifest:
    """Return the pod, or pod template, exactly as KServe's webhook leaves it."""
    return _injected(pod, config, dropped=("value",))


def injected_for_writing(pod: Manifest, config: MetricsConfig) -> Manifest:
    """Like `injected`, but a variable that is set loses its valueFrom: the API server refuses one with both."""
    return _injected(pod, config, dropped=("value", "valueFrom"))


def queue_proxies(pod: Manifest) -> list[Manifest]:
    return [container for container in dig(pod, "spec", "containers", default=[]) if _is_queue_proxy(container)]


def _injected(pod: Manifest, config: MetricsConfig, dropped: tuple[str, ...]) -> Manifest:
    check_pod(pod)
    annotations = dict(annotations_of(pod))
    for key, default in config.defaults.items():
        annotations.setdefault(key, default)
    aggregates = annotations[AGGREGATION] == ON
    if annotations[SCRAPING] == ON:
        annotations.update({SCRAPE_PORT: AGGREGATE_PORT if aggregates else QUEUE_PROXY_PORT, SCRAPE_PATH: DEFAULT_PATH})
    result = {**pod, "metadata": {**(pod.get("metadata") or {}), "annotations": annotations}}
    if aggregates and queue_proxies(pod):
        containers = [
            _with_aggregation(container, annotations, dropped) if _is_queue_proxy(container) else container
            for container in pod["spec"]["containers"]
        ]
        result["spec"] = {**pod["spec"], "containers": containers}
    return result


def _is_queue_proxy(container: Manifest) -> bool:
    return container.get("name") == QUEUE_PROXY


def _with_aggregation(container: Manifest, annotations: Mapping[str, str], dropped: tuple[str, ...]) -> Manifest:
    values = {
        PORT_VARIABLE: annotations.get(PORT_ANNOTATION, DEFAULT_PORT),
        PATH_VARIABLE: annotations.get(PATH_ANNOTATION, DEFAULT_PATH),
        AGGREGATE_VARIABLE: AGGREGATE_PORT,
    }
    env = list(container.get("env") or [])
    for name, value in values.items():
        index = next((index for index, variable in enumerate(env) if variable.get("name") == name), len(env))
        existing = env[index] if index < len(env) else {"name": name}
        kept = {key: item for key, item in existing.items() if key not in dropped}
        env[index : index + 1] = [{**kept, "value": value} if value else kept]
    ports = list(container.get("ports") or [])
    if all(port.get("name") != PORT_ENTRY["name"] for port in ports):
        ports.append(dict(PORT_ENTRY))
    return {**container, "env": env, "ports": ports}


def check_pod(pod: Manifest) -> None:
    """Raise InputError if a field that the rule reads has the wrong type."""
    for path in (("metadata",), ("metadata", "annotations"), ("spec",)):
        if not isinstance(value := dig(pod, *path, default={}), dict):
            raise InputError(f"{'.'.join(path)} must be a mapping, not {type_name(value)}.")
    for key in (AGGREGATION, SCRAPING, PORT_ANNOTATION, PATH_ANNOTATION):
        if not isinstance(value := annotations_of(pod).get(key, ""), str):
            raise InputError(f"metadata.annotations.{key} must be text, not {type_name(value)}. Put it in quotes.")
    _check_items(dig(pod, "spec", "containers"), "spec.containers")
    for container in queue_proxies(pod):
        for name in ("env", "ports"):
            _check_items(container.get(name), f"spec.containers[{QUEUE_PROXY}].{name}")


def _check_items(items: Any, field: str) -> None:
    if items is not None and not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise InputError(f"{field} must be a list of mappings.")
