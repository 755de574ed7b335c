"""Whole findings of the doctor. Their texts are not stable, so only a fact that each names is checked."""

from unittest.mock import ANY

import pytest

from tests.support.keda import scale
from tests.support.pods import AGGREGATION, SCRAPING, SERVICE, container, model_pod
from tools.control_plane.admin_client import ref

INJECT = "sidecar.opentelemetry.io/inject"
STANDARD = {"serving.kserve.io/deploymentMode": "Standard"}
KEDA = {"serving.kserve.io/autoscalerClass": "keda"}
POD_METRIC = {
    "type": "PodMetric",
    "podmetric": {"metric": {"backend": "opentelemetry", "metricNames": ["queue_depth"], "query": "queue_depth"}},
}


def service(namespace, annotations, *metrics):
    predictor = {
        "containers": [container("kserve-container")],
        "autoScaling": {"metrics": list(metrics)},
        "maxReplicas": 3,
    }
    manifest = ref("serving.kserve.io/v1beta1", "InferenceService", "ranker", namespace)
    manifest["metadata"]["annotations"] = annotations
    return {**manifest, "spec": {"predictor": predictor}}


def finding(namespace, code, severity, pods=()):
    return {
        "code": code,
        "severity": severity,
        "object": f"InferenceService {namespace}/ranker",
        "kind": "InferenceService",
        "namespace": namespace,
        "name": "ranker",
        "component": "predictor",
        "pods": list(pods),
        "cause": ANY,
        "fix": ANY,
    }


@pytest.mark.parametrize(
    ("annotations", "metrics", "expected"),
    [
        pytest.param(
            {INJECT: "ranker"},
            [POD_METRIC],
            [
                ("mode-not-standard", "error", "Knative"),
                ("autoscaler-not-keda", "error", "autoscalerClass is missing"),
                ("inject-no-collector", "error", "'ranker'"),
                ("collector-absent", "error", "ranker-predictor"),
            ],
            id="no-mode-and-the-services-name-as-the-sidecar",
        ),
        pytest.param(
            {**STANDARD, **KEDA, SCRAPING: "true", "prometheus.io/port": "8080", "prometheus.io/path": "/stats"},
            [{"type": "External", "external": {"metric": {"backend": "prometheus", "query": "queue_depth"}}}],
            [("port-overwritten", "error", "8080 with 9091"), ("path-overwritten", "warning", "'/stats'")],
            id="scraping-without-queue-proxy",
        ),
        pytest.param(
            STANDARD,
            [{"type": "External", "external": {"metric": {"backend": "prometheus", "query": "queue_depth"}}}],
            [("autoscaler-not-keda", "error", "autoscalerClass is missing")],
            id="an-external-metric-needs-keda-and-no-collector",
        ),
        pytest.param(STANDARD, [{"type": "Resource", "resource": {"name": "cpu"}}], [], id="cpu-needs-neither"),
        pytest.param({AGGREGATION: "true", SCRAPING: "true"}, [], [], id="aggregation-under-knative"),
    ],
)
def test_a_service_gives_its_whole_findings(cluster, run, namespace, annotations, metrics, expected):
    cluster.create(scale(cluster, service(namespace, annotations, *metrics)))

    findings = run("kserve_metrics_info", namespaces=[namespace])["findings"]

    assert findings == [finding(namespace, code, severity) for code, severity, fact in expected]
    for found, (code, severity, fact) in zip(findings, expected, strict=True):
        assert fact in found["cause"]


def test_a_fault_of_several_pods_is_one_finding_that_names_them(cluster, run, namespace):
    cluster.create(scale(cluster, service(namespace, {**STANDARD, **KEDA, INJECT: "ranker-predictor"}, POD_METRIC)))
    run("otel_collector", namespaces=[namespace])
    labels = {SERVICE: "ranker", "component": "predictor"}
    for name in ("ranker-b", "ranker-a"):
        cluster.create(model_pod(namespace, name, labels=labels, containers=[container("kserve-container")]))

    result = run("kserve_metrics_info", namespaces=[namespace])

    assert result["findings"] == [finding(namespace, "pod-no-sidecar", "error", ["ranker-a", "ranker-b"])]
    assert result["report"][:2] == [f"InferenceService {namespace}/ranker, predictor", "  ERROR pod-no-sidecar"]
    assert result["report"][-1] == "InferenceServices examined: 1. Errors: 1. Warnings: 0."
