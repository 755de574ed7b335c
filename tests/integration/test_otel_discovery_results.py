"""What discovery makes of a whole InferenceService. test_otel_results.py has the filter's own output."""

import pytest

from ansible_collections.steadystate.k8s.plugins.filter.otel_collector import FilterModule
from tests.support.objects import collector_named, inference_service, rule, scaled_component
from tests.support.running import actions
from tools.control_plane.admin_client import ref

otel_collector = FilterModule().filters()["otel_collector"]
PORT = "prometheus.kserve.io/port"
INHERITED = {"serving.kserve.io/deploymentMode": "Standard", "sidecar.opentelemetry.io/inject": "ranker-predictor"}
SHIPPED = {
    "scrapeInterval": "5s",
    "metricReceiverEndpoint": "keda-otel-scaler.keda.svc:4317",
    "resource": {"cpuRequest": "200m", "memoryRequest": "512Mi", "cpuLimit": "1", "memoryLimit": "2Gi"},
}
LEFT_OUT = {
    "kubectl.kubernetes.io/last-applied-configuration": "{}",
    "autoscaling.knative.dev/min-scale": "1",
    "autoscaling.knative.dev/max-scale": "2",
    "modelFormat": "onnx",
    "internal.serving.kserve.io/storage-initializer-sourceuri": "s3://models",
}


def pod_metric(backend, *names):
    return {"type": "PodMetric", "podmetric": {"metric": {"backend": backend, "metricNames": list(names)}}}


def test_each_component_gets_its_whole_collector_with_the_shipped_settings(cluster, run, namespace):
    runtime = ref("serving.kserve.io/v1alpha1", "ServingRuntime", "chosen", namespace)
    cluster.create({**runtime, "spec": {"annotations": {PORT: "7070"}}})
    metrics = [pod_metric("opentelemetry", "b", "a"), pod_metric("prometheus", "x"), pod_metric("opentelemetry", "b")]
    components = {
        "predictor": {"autoScaling": {"metrics": [{"type": "Resource"}, *metrics]}},
        "transformer": scaled_component(),
        "explainer": scaled_component("c", annotations={"own": "1"}),
    }
    service = cluster.create(inference_service("ranker", namespace, LEFT_OUT, **components))
    cluster.patch(service, {"status": {"servingRuntimeName": "chosen"}}, subresource="status")
    expected = {
        "ranker-predictor": ({**INHERITED, PORT: "7070"}, ["b", "a", "b"]),
        "ranker-explainer": ({**INHERITED, "own": "1"}, ["c"]),
    }

    assert actions(run("otel_collector", namespaces=[namespace])) == dict.fromkeys(expected, "created")

    for name, (annotations, metric_names) in expected.items():
        live = cluster.get(collector_named(name, namespace))
        spec = otel_collector({"name": name, "annotations": annotations}, metric_names, SHIPPED)["spec"]
        assert live["metadata"]["annotations"] == annotations
        assert {key: live["spec"][key] for key in spec} == spec  # the CRD adds defaults beside them


@pytest.mark.parametrize(("runtime", "port"), [("kserve-tritonserver", "8002"), ("kserve-torchserve", "8082")])
def test_a_shipped_runtime_that_may_not_be_read_has_its_known_port(cluster, run, namespace, runtime, port):
    cluster.create(inference_service("ranker", namespace, predictor=scaled_component("a", model={"runtime": runtime})))
    rules = [rule("*", group, "*") for group in ("", "serving.kserve.io", "opentelemetry.io")]
    token = cluster.account(namespace, "namespaced", rules)

    run("otel_collector", namespaces=[namespace], kserve_config_map={"namespace": namespace}, api_key=token)

    live = cluster.get(collector_named("ranker-predictor", namespace))
    assert live["metadata"]["annotations"] == {**INHERITED, PORT: port}
