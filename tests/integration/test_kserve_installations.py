"""KServe as Kubeflow installs it, and KServe 0.15. Their objects are replayed on a plain API server."""

import json

import pytest

from tests.support.daemon import Daemon, set_kserve_config
from tests.support.keda import scale
from tests.support.objects import collector_named, inference_service, rule, scaled_component
from tests.support.pods import AGGREGATION, model_pod
from tests.support.running import run_module, warned
from tools.control_plane.admin_client import ref

PORT = "prometheus.kserve.io/port"
MISPLACED = "has no ConfigMap kserve/inferenceservice-config"
KSERVE = "serving.kserve.io"


class TestUnderKubeflow:
    @pytest.fixture(autouse=True)
    def kubeflow(self, cluster):
        cluster.apply(ref("v1", "Namespace", "kubeflow"))
        config_map = set_kserve_config(cluster, "kubeflow", {"enableMetricAggregation": "true"})
        collector = {"scrapeInterval": "7s", "metricReceiverEndpoint": "scaler.example.test:4317"}
        cluster.patch(config_map, {"data": {"opentelemetryCollector": json.dumps(collector)}})
        yield {"kserve_config_map": {"namespace": "kubeflow"}}
        cluster.delete(config_map)

    @pytest.mark.parametrize("module", ["otel_collector", "kserve_metrics_info"])
    def test_a_task_warns_once_until_it_is_told_the_namespace(self, run, cluster, namespace, kubeflow, module):
        for name in ("chat", "code"):
            cluster.create(inference_service(name, namespace))

        [warning] = run(module, namespaces=[namespace])["warnings"]

        assert MISPLACED in warning
        assert "kubeflow" in warning
        assert "warnings" not in run(module, namespaces=[namespace], **kubeflow)

    def test_injection_fails_until_it_is_told_the_namespace(self, run, cluster, namespace, kubeflow):
        def aggregation():
            return cluster.create(model_pod(namespace), dryRun="All")["metadata"]["annotations"][AGGREGATION]

        for options in ({}, {"mode": "workloads", "label_selector": "app=web"}):
            with cluster.expect_no_writes():
                message = run("pod_metrics", namespaces=[namespace], **options, fails=True)["msg"]
            assert MISPLACED in message
            assert "kserve_config_map" in message
        try:
            assert "warnings" not in run("pod_metrics", namespaces=[namespace], **kubeflow)
            assert aggregation() == "true"
        finally:
            run("pod_metrics", state="absent")

    def test_a_task_that_needs_none_of_the_settings_does_not_warn(self, run, cluster, namespace):
        cluster.create(inference_service("chat", namespace))
        config = {"scrapeInterval": "5s", "metricReceiverEndpoint": "scaler.example.test:4317"}

        result = run("otel_collector", namespaces=[namespace], kserve_config=config)

        assert (result["summary"]["created"], result.get("warnings")) == (1, None)

    @pytest.mark.parametrize(("where", "warns"), [("kserve", True), ("kubeflow", False)])
    def test_the_daemon_warns_and_admits_pods_unchanged(self, plane, kubeflow, where, warns):
        flag = f"--kserve-config-map={where}/inferenceservice-config"
        with Daemon(plane, flag, certificate=plane.authority.issue("webhook")) as daemon:
            assert daemon.ready().has_logged("Kubeflow uses the namespace kubeflow") == warns
            assert (daemon.admit(model_pod()) == model_pod()) == warns


def test_a_cluster_without_kserve_gets_no_warning_about_its_config_map(bare_plane):
    options = {"mode": "workloads", "namespaces": ["default"], "label_selector": "app=web"}

    result = run_module("pod_metrics", kubeconfig=str(bare_plane.kubeconfig), **options)

    assert "failed" not in result
    assert "ConfigMap" not in warned(result)


def runtime(name, port, model_format, protocol, namespace=None):
    kind = "ServingRuntime" if namespace else "ClusterServingRuntime"
    formats = [{"name": model_format, "autoSelect": True, "priority": 1}]
    spec = {"annotations": {PORT: port}, "supportedModelFormats": formats, "protocolVersions": [protocol]}
    containers = [{"name": "kserve-container", "image": "example/server:1"}]
    return {**ref(f"{KSERVE}/v1alpha1", kind, name, namespace), "spec": {**spec, "containers": containers}}


class TestWithoutTheRuntimeInTheStatus:
    @pytest.fixture(autouse=True)
    def _cluster_runtimes(self, cluster):
        runtimes = [
            cluster.create(runtime("kserve-tritonserver", "8002", "onnx", "v2")),
            cluster.create(runtime("a-plain-server", "8080", "onnx", "v1")),
        ]
        yield
        for each in runtimes:
            cluster.delete(each)

    @pytest.fixture
    def serve(self, cluster, namespace):
        def serve(name="chat", annotations=None, **status):
            predictor = scaled_component(
                "waiting", model={"modelFormat": {"name": "onnx"}, "protocolVersion": "v2"}, maxReplicas=2
            )
            service = cluster.create(inference_service(name, namespace, annotations, predictor=predictor))
            scale(cluster, service)
            cluster.patch(service, {"status": {"deploymentMode": "RawDeployment", **status}}, subresource="status")

        return serve

    @pytest.fixture
    def discover(self, run, namespace):
        config = {"scrapeInterval": "5s", "metricReceiverEndpoint": "scaler.example.test:4317"}
        return lambda **options: run("otel_collector", namespaces=[namespace], kserve_config=config, **options)

    @pytest.fixture
    def scraped_port(self, cluster, namespace):
        def scraped_port():
            config = cluster.get(collector_named("chat-predictor", namespace))["spec"]["config"]
            [job] = config["receivers"]["prometheus"]["config"]["scrape_configs"]
            return job["static_configs"][0]["targets"][0].rpartition(":")[2]

        return scraped_port

    @pytest.fixture
    def account(self, plane, cluster, namespace):
        def account(kinds, cluster_verbs):
            rules = [
                rule("list", KSERVE, *kinds),
                rule("get list create patch delete", "opentelemetry.io", "opentelemetrycollectors"),
            ]
            token = cluster.account(namespace, "limited", rules)
            if cluster_verbs:
                cluster.grant(namespace, "limited", [rule(cluster_verbs, KSERVE, "clusterservingruntimes")], None)
            return {"host": plane.url, "api_key": token}

        return account

    def test_triton_is_chosen_by_the_format_with_one_list_for_all_services(
        self, serve, discover, cluster, scraped_port
    ):
        for name in ("chat", "code", "draw"):
            serve(name)

        assert "warnings" not in discover()

        assert scraped_port() == "8002"
        with cluster.expect_no_writes() as requests:
            discover()
        runtime_reads = [request.resource for request in requests if request.resource.endswith("runtimes")]
        assert runtime_reads == ["servingruntimes", "clusterservingruntimes"]

    def test_a_runtime_of_the_namespace_comes_first(self, serve, discover, cluster, namespace, scraped_port):
        cluster.create(runtime("own", "9000", "onnx", "v2", namespace))
        serve()

        discover()

        assert scraped_port() == "9000"

    def test_the_status_of_a_later_kserve_wins_over_the_format(self, serve, discover, scraped_port):
        serve(clusterServingRuntimeName="a-plain-server")

        discover()

        assert scraped_port() == "8080"

    def test_the_doctor_expects_the_same_port(self, serve, run, namespace):
        serve(annotations={"serving.kserve.io/autoscalerClass": "keda", PORT: "8002"})
        run("otel_collector", namespaces=[namespace])

        assert run("kserve_metrics_info", namespaces=[namespace])["findings"] == []

    @pytest.mark.parametrize(
        ("kinds", "cluster_verbs", "unlisted"),
        [
            pytest.param(["inferenceservices", "servingruntimes"], "get", "ClusterServingRuntimes", id="get-alone"),
            pytest.param(["inferenceservices", "servingruntimes"], "", "ClusterServingRuntimes", id="roles-alone"),
            pytest.param(["inferenceservices"], "list", "ServingRuntimes", id="no-serving-runtimes"),
        ],
    )
    def test_with_less_rbac_the_port_is_still_tritons_and_is_called_a_guess(
        self, serve, discover, account, namespace, scraped_port, kinds, cluster_verbs, unlisted
    ):
        serve()
        serve("annotated", {PORT: "9000"})

        warnings = warned(discover(**account(kinds, cluster_verbs)))

        assert scraped_port() == "8002"
        assert f"InferenceService {namespace}/chat: It names no runtime, and {unlisted} may not be listed" in warnings
        assert "annotated" not in warnings
