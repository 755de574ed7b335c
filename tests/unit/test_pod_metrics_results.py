"""Whole injected pods. The names are spelled out here, so that a changed constant of the product is noticed."""

import pytest

from ansible_collections.steadystate.k8s.plugins.filter.inject_pod_metrics import FilterModule

pytestmark = pytest.mark.usefixtures("warned")
inject = FilterModule().filters()["inject_pod_metrics"]

AGGREGATION = "serving.kserve.io/enable-metric-aggregation"
SCRAPING = "serving.kserve.io/enable-prometheus-scraping"
BOTH_ON = {"enableMetricAggregation": "true", "enablePrometheusScraping": "true"}
ONLY_AGGREGATION = {AGGREGATION: "true", SCRAPING: "false"}
PORT = {"name": "KSERVE_CONTAINER_PROMETHEUS_METRICS_PORT", "value": "8080"}
PATH = {"name": "KSERVE_CONTAINER_PROMETHEUS_METRICS_PATH", "value": "/metrics"}
AGGREGATE = {"name": "AGGREGATE_PROMETHEUS_METRICS_PORT", "value": "9088"}
AGGREGATE_PORT = {"name": "aggr-metric", "containerPort": 9088, "protocol": "TCP"}
FROM_FIELD = {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}


def pod(annotations=None, proxy_name="queue-proxy", **proxy):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "ranker", **({"annotations": annotations} if annotations else {})},
        "spec": {
            "initContainers": [{"name": "queue-proxy", "image": "example/init:1"}],
            "containers": [{"name": "model", "image": "example/ranker:1"}, {"name": proxy_name, **proxy}],
        },
    }


def scraped_at(port):
    return {"prometheus.io/port": port, "prometheus.io/path": "/metrics"}


@pytest.mark.parametrize(
    ("given", "config", "expected"),
    [
        pytest.param(pod(), None, pod({AGGREGATION: "", SCRAPING: ""}), id="no-config-writes-empty-switches"),
        pytest.param(
            pod(),
            BOTH_ON,
            pod(
                {AGGREGATION: "true", SCRAPING: "true", **scraped_at("9088")},
                env=[PORT, PATH, AGGREGATE],
                ports=[AGGREGATE_PORT],
            ),
            id="both-on-by-default",
        ),
        pytest.param(
            pod({AGGREGATION: "", "prometheus.io/port": "7070", "prometheus.io/path": "/own"}),
            BOTH_ON,
            pod({AGGREGATION: "", SCRAPING: "true", **scraped_at("9091")}),
            id="an-empty-annotation-wins-and-scraping-overwrites",
        ),
        pytest.param(
            pod({AGGREGATION: "True", SCRAPING: "yes"}),
            BOTH_ON,
            pod({AGGREGATION: "True", SCRAPING: "yes"}),
            id="only-true-is-on",
        ),
        pytest.param(
            pod({AGGREGATION: "true", "prometheus.kserve.io/port": "7070", "prometheus.kserve.io/path": ""}),
            '{"enablePrometheusScraping": null, "unknown": 1}',
            pod(
                {
                    AGGREGATION: "true",
                    SCRAPING: "",
                    "prometheus.kserve.io/port": "7070",
                    "prometheus.kserve.io/path": "",
                },
                env=[{**PORT, "value": "7070"}, {"name": PATH["name"]}, AGGREGATE],
                ports=[AGGREGATE_PORT],
            ),
            id="the-pods-own-port-and-an-empty-path",
        ),
        pytest.param(
            pod(
                ONLY_AGGREGATION,
                env=[{**AGGREGATE, "value": "1"}, {"name": PORT["name"], **FROM_FIELD}, {**AGGREGATE, "value": "2"}],
                ports=[{"name": "other", "containerPort": 9088}],
            ),
            None,
            pod(
                ONLY_AGGREGATION,
                env=[AGGREGATE, {**PORT, **FROM_FIELD}, {**AGGREGATE, "value": "2"}, PATH],
                ports=[{"name": "other", "containerPort": 9088}, AGGREGATE_PORT],
            ),
            id="the-first-variable-of-a-name-is-set-in-place",
        ),
        pytest.param(
            pod(ONLY_AGGREGATION, ports=[{"name": "aggr-metric", "containerPort": 7000}]),
            None,
            pod(ONLY_AGGREGATION, ports=[{"name": "aggr-metric", "containerPort": 7000}], env=[PORT, PATH, AGGREGATE]),
            id="a-port-of-that-name-stays",
        ),
        pytest.param(
            pod(proxy_name="queue-proxy-2"),
            BOTH_ON,
            pod({AGGREGATION: "true", SCRAPING: "true", **scraped_at("9088")}, proxy_name="queue-proxy-2"),
            id="no-queue-proxy",
        ),
    ],
)
def test_a_pod_gives_its_whole_injected_pod(given, config, expected):
    assert inject(given, config) == expected
