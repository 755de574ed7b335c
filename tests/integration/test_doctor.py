import copy
import re

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.filter.inject_pod_metrics import FilterModule
from ansible_collections.steadystate.k8s.plugins.module_utils._features.doctor.findings import SEVERITIES
from tests.support.keda import report_ready, scale, scaled_object
from tests.support.objects import at, deployment
from tests.support.pods import AGGREGATION, PORT, SCRAPING, SERVICE, container, model_pod
from tests.support.shared import SHARED
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT

INJECT = "sidecar.opentelemetry.io/inject"
MODE = "serving.kserve.io/deploymentMode"
AUTOSCALER = "serving.kserve.io/autoscalerClass"
METRICS_PORT = "prometheus.kserve.io/port"
EXAMPLE = read_manifests(ROOT / "examples/kserve/services.yaml")[1]
inject = FilterModule().filters()["inject_pod_metrics"]


def service(namespace, annotations=None, name="chat", scales=True, **predictor):
    """Return the correct example, or with `scales` false a bare Knative service. An annotation of None is removed."""
    manifest = copy.deepcopy(EXAMPLE)
    base = {**manifest["metadata"]["annotations"], INJECT: f"{name}-predictor"} if scales else {}
    merged = {key: value for key, value in {**base, **(annotations or {})}.items() if value is not None}
    manifest["metadata"] = {"name": name, "namespace": namespace, "annotations": merged}
    if not scales:
        del manifest["spec"]["predictor"]["autoScaling"]
    manifest["spec"]["predictor"].update(predictor)
    return manifest


def collector(namespace, name="chat-predictor"):
    return ref("opentelemetry.io/v1beta1", "OpenTelemetryCollector", name, namespace)


def pod(namespace, name, *containers, annotations=None, **labels):
    labels = {SERVICE: "chat", "component": "predictor", **labels}
    return model_pod(namespace, name, annotations, labels, [container("kserve-container"), *containers])


def sidecar(config):
    return container("otc-container", env=[{"name": "OTEL_CONFIG", "value": yaml.safe_dump(config)}])


@pytest.fixture
def examine(run, namespace):
    return lambda **options: run("kserve_metrics_info", **{"namespaces": [namespace], **options})


@pytest.fixture
def codes(examine):
    return lambda **options: [each["code"] for each in examine(**options)["findings"]]


@pytest.fixture
def deploy(cluster, run, namespace):
    def deploy(*manifests):
        for manifest in manifests:
            cluster.create(manifest)
            if manifest["kind"] == "InferenceService":
                scale(cluster, manifest)
        run("otel_collector", namespaces=[namespace])

    return deploy


def test_a_correct_service_has_no_findings_and_nothing_is_written(cluster, deploy, examine, namespace):
    manifest = service(namespace)
    manifest["spec"]["transformer"] = {"containers": [container("kserve-container")]}
    deploy(manifest)
    additions = {
        "config": {"service": {"telemetry": {"metrics": {"address": ":8888"}}}},
        "resources": {"limits": {"cpu": "1000m"}},
    }
    config = cluster.patch(collector(namespace), {"spec": additions})["spec"]["config"]
    cluster.create(pod(namespace, "running", sidecar(config), app="isvc.chat-predictor"))
    cluster.create(pod(namespace, "worker", app="isvc.chat-predictor-worker"))
    cluster.create(pod(namespace, "transformer", component="transformer"))
    cluster.patch(cluster.create(pod(namespace, "evicted")), {"status": {"phase": "Failed"}}, subresource="status")

    with cluster.expect_no_writes():
        result = examine()

    assert (result["findings"], result["changed"]) == ([], False)
    assert result["report"] == ["InferenceServices examined: 1. No fault found."]


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({MODE: "RawDeployment"}, []),
        ({MODE: None}, ["mode-not-standard", "collector-absent"]),
        (
            {MODE: "standard", AUTOSCALER: "hpa", INJECT: None},
            ["mode-not-standard", "autoscaler-not-keda", "inject-missing", "collector-absent"],
        ),
        ({INJECT: "true"}, []),
        ({INJECT: "False"}, ["inject-disabled"]),
        ({INJECT: "chat"}, ["inject-no-collector"]),
        ({INJECT: "../x/y"}, ["inject-no-collector"]),
        ({INJECT: "default/chat-predictor"}, ["inject-no-collector"]),
        ({METRICS_PORT: "9000", "prometheus.kserve.io/path": "/stats"}, ["path-ignored", "port-not-exposed"]),
        ({METRICS_PORT: ""}, ["port-invalid"]),
        ({SCRAPING: "True", AGGREGATION: "yes"}, ["switch-means-off"] * 2),
        ({SCRAPING: "true"}, ["port-not-exposed"]),
        (
            {SCRAPING: "true", "prometheus.io/port": "8080", "prometheus.io/path": "/m"},
            ["port-overwritten", "path-overwritten"],
        ),
        ({"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}, []),
        ({"prometheus.io/scrape": "true", "prometheus.io/port": "9091"}, ["port-not-exposed"]),
        ({AGGREGATION: "true"}, ["no-queue-proxy"]),
        ({"serving.kserve.io/stop": "TRUE"}, ["stopped"]),
    ],
    ids=str,
)
def test_a_service_with_no_pods_is_checked_from_its_spec(deploy, codes, namespace, annotations, expected):
    deploy(service(namespace, annotations))
    assert codes() == expected


def test_true_is_ambiguous_and_one_annotation_cannot_serve_two_components(deploy, examine, namespace):
    both = service(namespace)
    both["spec"]["transformer"] = {"autoScaling": both["spec"]["predictor"]["autoScaling"], "maxReplicas": 2}
    deploy(both, service(namespace, {INJECT: "true"}, "vague"))

    assert [(each["name"], each["component"], each["code"]) for each in examine()["findings"]] == [
        ("chat", "transformer", "inject-other-collector"),
        ("vague", "predictor", "inject-ambiguous"),
    ]


def test_true_is_ambiguous_before_the_collectors_are_made(cluster, codes, namespace):
    for name in "ab":
        cluster.create(scale(cluster, service(namespace, {INJECT: "true"}, name)))
    assert codes() == ["inject-ambiguous", "collector-absent"] * 2


def test_the_namespace_may_ask_for_the_sidecar(cluster, deploy, codes, namespace):
    cluster.patch(
        ref("v1", "Namespace", namespace), {"metadata": {"annotations": {INJECT: f"{namespace}/chat-predictor"}}}
    )
    deploy(service(namespace, {INJECT: None}))
    assert codes() == []


def test_a_runtime_or_a_declared_port_shows_that_a_port_is_served(deploy, codes, namespace):
    runtime = ref("serving.kserve.io/v1alpha1", "ServingRuntime", "triton", namespace)
    deploy(
        {**runtime, "spec": {"annotations": {METRICS_PORT: "8002"}}},
        service(namespace, model={"runtime": "triton"}),
        service(namespace, {METRICS_PORT: "9000"}, "own", model={"ports": [{"containerPort": 9000}]}),
    )
    assert codes() == []


@pytest.mark.parametrize(
    ("metric", "code"),
    [
        ({}, "metric-invalid"),
        ({"podmetric": {"metric": {"backend": "opentelemetry"}}}, "metric-invalid"),
        (
            {"podmetric": {"metric": {"backend": "opentelemetry", "metricNames": ["a"], "query": "b"}}},
            "query-not-exported",
        ),
    ],
)
def test_a_metric_that_cannot_work_is_named(cluster, codes, namespace, metric, code):
    cluster.create(scale(cluster, service(namespace, autoScaling={"metrics": [{"type": "PodMetric", **metric}]})))
    assert codes() == [code, "collector-absent"]


def test_an_edited_collector_and_its_pods_get_separate_findings(cluster, deploy, examine, namespace):
    deploy(service(namespace))
    old = cluster.get(collector(namespace))["spec"]["config"]
    edit = {"exporters": {"otlp": {"endpoint": "elsewhere:1"}}, "processors": {"batch": {"timeout": "1s"}}}
    new = cluster.patch(collector(namespace), {"spec": {"config": edit}})["spec"]["config"]
    native = pod(namespace, "current")
    native["spec"]["initContainers"] = [{**sidecar(new), "restartPolicy": "Always"}]
    for manifest in (pod(namespace, "a"), pod(namespace, "b"), pod(namespace, "old", sidecar(old)), native):
        cluster.create(manifest)

    findings = examine()["findings"]

    assert [(each["code"], each["pods"]) for each in findings] == [
        ("collector-differs", []),
        ("pod-no-sidecar", ["a", "b"]),
        ("pod-stale-sidecar", ["old"]),
    ]
    assert "config.processors.batch, config.exporters.otlp.endpoint" in findings[0]["cause"]


def test_knative_pods_are_checked_against_the_injection_rule(cluster, examine, namespace):
    asked = {AGGREGATION: "true", SCRAPING: "true"}
    cluster.create(service(namespace, asked, scales=False))
    assert examine()["findings"] == []
    cluster.create(inject(pod(namespace, "good", container("queue-proxy"), annotations=asked)))
    cluster.create(pod(namespace, "early", container("queue-proxy"), annotations=asked))
    cluster.create(
        inject(pod(namespace, "twice", container("queue-proxy", env=[{"name": PORT}] * 2), annotations=asked))
    )

    assert [(each["code"], each["pods"]) for each in examine()["findings"]] == [
        ("pod-not-injected", ["early"]),
        ("variable-repeated", ["twice"]),
    ]


def test_faults_of_the_config_map_come_once_and_hide_no_other(cluster, codes, namespace):
    data = {"deploy": "{", "metricsAggregator": '{"enablePrometheusScraping": "True"}'}
    cluster.create({**ref("v1", "ConfigMap", "settings", namespace), "data": data})
    for name in "ab":
        cluster.create(service(namespace, {MODE: None}, name))

    assert codes(kserve_config_map={"namespace": namespace, "name": "settings"}) == [
        *("config-invalid", "config-incomplete", "config-incomplete", "switch-means-off"),
        *("collector-absent", "collector-absent"),
    ]


def test_requests_do_not_grow_with_objects(cluster, examine, namespace):
    def add(numbers):
        for number in numbers:
            cluster.create(
                scale(cluster, service(namespace, name=f"m{number}", model={"runtime": f"runtime-{number}"}))
            )
            cluster.create(pod(namespace, f"m{number}", **{SERVICE: f"m{number}"}))
        return examine()

    few = add(range(1))
    many = add(range(1, 30))

    assert (many["api"], len(many["findings"])) == (few["api"], 60)


def test_forbidden_reads_are_reported_and_minimal_rbac_is_enough(cluster, plane, deploy, codes, namespace):
    deploy(service(namespace, {AUTOSCALER: None}, model={"runtime": "any"}))
    rules = [{"apiGroups": ["serving.kserve.io"], "resources": ["inferenceservices"], "verbs": ["list"]}]
    kubeconfig = str(plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "doctor", rules)}))
    limited = {"kubeconfig": kubeconfig, "kserve_config_map": {"namespace": namespace}}
    assert codes(**limited) == ["unreadable"] * 4 + ["autoscaler-not-keda"]

    rules = [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]},
        {
            "apiGroups": [""],
            "resources": ["configmaps"],
            "resourceNames": ["inferenceservice-config"],
            "verbs": ["get"],
        },
        {"apiGroups": ["serving.kserve.io"], "resources": ["inferenceservices", "servingruntimes"], "verbs": ["list"]},
        {"apiGroups": ["opentelemetry.io"], "resources": ["opentelemetrycollectors"], "verbs": ["list"]},
    ]
    cluster.grant(namespace, "doctor", rules, namespace)
    assert codes(**limited) == ["autoscaler-not-keda"]


@pytest.mark.oldest
def test_the_playbook_prints_findings_and_can_fail_on_them(cluster, playbook, namespace):
    cluster.create(scale(cluster, service(namespace, {INJECT: "{{ 6 * 7 }}"})))

    done = playbook(
        "steadystate.k8s.doctor", variables={"doctor_namespaces": [namespace], "doctor_fail_on_errors": True}, expect=2
    )

    assert all(words in done.output for words in ("ERROR inject-no-collector", "{{ 6 * 7 }}", "Fix:", "Errors: 2."))


def scaling_on(query, *names):
    metric = {"backend": "opentelemetry", "metricNames": list(names), **({"query": query} if query else {})}
    return {"autoScaling": {"metrics": [{"type": "PodMetric", "podmetric": {"metric": metric}}]}}


def test_each_fault_between_the_metric_and_the_replicas_is_named(cluster, deploy, examine, namespace):
    cases = {
        "no-maximum": ({"maxReplicas": None}, "never-scales"),
        "same-maximum": ({"minReplicas": 4}, "never-scales"),
        "braces": (scaling_on('queue{model="a"}', "queue"), "query-invalid"),
        "function": (scaling_on("sum(queue)", "queue"), "query-invalid"),
        "no-query": (scaling_on(None, "queue"), "query-invalid"),
        "prefix": (scaling_on("queue_depth", "queue"), "query-not-exported"),
        "histogram": (scaling_on("queue_count", "queue"), None),
        "counter": (scaling_on("requests", "requests_total"), None),
        "unscaled": ({}, "scaled-object-absent"),
        "unready": ({}, "scaled-object-not-ready"),
    }
    deploy(*(service(namespace, name=name, **fields) for name, (fields, code) in cases.items()))
    cluster.delete(scaled_object(namespace, "unscaled-predictor"))
    report_ready(cluster, scaled_object(namespace, "unready-predictor"), "False", message="no scaler answers")

    findings = examine()["findings"]

    assert [(each["name"], each["code"]) for each in findings] == sorted(
        (name, code) for name, (fields, code) in cases.items() if code
    )
    assert "no scaler answers" in findings[-2]["cause"]


CORE = "otel/opentelemetry-collector:0.140.1"
RUNNING = {"running": {}}
# By pod: where its sidecar is, the sidecar's image, and its state.
SIDECARS = {
    "core": ("initContainers", CORE, {"waiting": {"reason": "CrashLoopBackOff"}}),
    "exited": ("containers", "otel/opentelemetry-collector-k8s:1", {"terminated": {"exitCode": 1}}),
    "recovered": ("initContainers", "otel/opentelemetry-collector-contrib:1", RUNNING),
    "starting": ("containers", "otel/opentelemetry-collector-k8s:1", {"waiting": {"reason": "PodInitializing"}}),
}
SIDECAR_FINDINGS = [("image-lacks-processor", ["core"]), ("sidecar-crashes", ["core"]), ("sidecar-crashes", ["exited"])]


def start_pod(cluster, manifest, config, field, image, state):
    manifest["spec"].setdefault(field, []).append({**sidecar(config), "image": image})
    status = {"name": "otc-container", "state": state, "restartCount": 2, "image": image, "imageID": "", "ready": False}
    statuses = {"containers": "containerStatuses", "initContainers": "initContainerStatuses"}[field]
    cluster.patch(cluster.create(manifest), {"status": {statuses: [status]}}, subresource="status")


def test_a_sidecar_that_cannot_start_is_named_before_and_after_there_are_pods(cluster, deploy, examine, namespace):
    deploy(service(namespace))
    config = cluster.patch(collector(namespace), {"spec": {"image": CORE}})["spec"]["config"]
    assert [each["code"] for each in examine()["findings"]] == ["image-lacks-processor"]
    for name, details in SIDECARS.items():
        start_pod(cluster, pod(namespace, name), config, *details)

    assert [(each["code"], each["pods"]) for each in examine()["findings"]] == SIDECAR_FINDINGS


def test_the_collector_of_kserve_0_15_has_no_fault(cluster, codes, namespace):
    cluster.create(scale(cluster, service(namespace, **scaling_on("sum(queue)", "queue"))))
    config = {"processors": {"filter/ottl": {"error_mode": "ignore"}}}
    cluster.create({**collector(namespace), "spec": {"mode": "sidecar", "config": config}})
    start_pod(cluster, pod(namespace, "a"), config, "containers", CORE, RUNNING)

    assert codes() == []


def test_it_says_that_it_passes_over_llm_services(cluster, examine, namespace):
    cluster.create(ref("serving.kserve.io/v1alpha1", "LLMInferenceService", "large", namespace))

    [found] = examine()["findings"]

    assert (found["code"], found["severity"], found["name"]) == ("not-examined", "info", "large")


class TestWorkloads:
    @pytest.fixture
    def web(self, cluster, run, namespace):
        web = cluster.create(at(deployment(), namespace))
        autoscaling = {"max_replicas": 3, "metrics": [{"name": "queue", "target": 1}]}
        entry = {"name": "web", "namespace": namespace, "deployment": "web", "autoscaling": autoscaling}
        run("otel_collector", workloads=[entry])
        report_ready(cluster, scaled_object(namespace, "web"))
        return web

    def test_their_pods_are_checked_with_or_without_kserve(self, cluster, examine, proxy, namespace, web):
        config = cluster.get(collector(namespace, "web"))["spec"]["config"]
        start_pod(cluster, model_pod(namespace, "good", labels={"app": "web"}), config, *SIDECARS["recovered"])
        cluster.create(model_pod(namespace, "unrelated", labels={"app": "other"}))
        of_a_job = model_pod(namespace, "migration", labels={"app": "web"})
        job = {"apiVersion": "batch/v1", "kind": "Job", "name": "web-1", "uid": "1", "controller": True}
        cluster.create({**of_a_job, "metadata": {**of_a_job["metadata"], "ownerReferences": [job]}})
        assert examine()["report"] == ["InferenceServices examined: 0. Workloads examined: 1. No fault found."]
        for name, details in SIDECARS.items():
            start_pod(cluster, model_pod(namespace, name, labels={"app": "web"}), config, *details)
        cluster.create(model_pod(namespace, "older", labels={"app": "web"}))
        proxy.inject(lambda asked: asked.refuse(404, "NotFound"), lambda asked: "kserve.io" in asked.path, 99)

        findings = examine(kubeconfig=str(proxy.kubeconfig))["findings"]

        assert [(each["code"], each["pods"]) for each in findings] == [*SIDECAR_FINDINGS, ("pod-no-sidecar", ["older"])]

    def test_the_rest_of_their_chain_is_checked(self, cluster, codes, namespace, web):
        scaled = scaled_object(namespace, "web")
        queries = ['sum(rate(queue{a="b"}))', 'sum(queue_depth{a="b"})', 'max(queue_total{a="b", c=d})']
        triggers = [{"type": "external", "metadata": {"metricQuery": query}} for query in queries]
        cluster.patch(scaled, {"spec": {"maxReplicaCount": 1, "triggers": triggers}})
        report_ready(cluster, scaled, "Unknown")
        cluster.patch(web, {"spec": {"template": {"metadata": {"annotations": {INJECT: None}}}}})
        assert codes() == [
            *("inject-missing", "query-invalid", "query-not-exported", "never-scales", "scaled-object-not-ready")
        ]

        cluster.delete(scaled)
        cluster.delete(web)
        assert codes() == ["deployment-absent", "scaled-object-absent"]


def test_the_manual_lists_every_code_with_its_severity():
    rows = re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", (ROOT / "docs/details/doctor.md").read_text(), re.MULTILINE)
    assert dict(rows) == SEVERITIES


class TestWithTheRealCrds:
    @pytest.fixture
    def plane(self, real_plane):
        return real_plane

    @pytest.mark.parametrize(
        ("sample", "expected"),
        [
            ("otel-llama3-wrong-inject", ["mode-not-standard", "inject-no-collector", "collector-absent"]),
            ("otel-no-mode", ["mode-not-standard", "autoscaler-not-keda", "query-invalid", "collector-absent"]),
            ("keda-prometheus", ["port-overwritten"]),
            ("aggregation-custom-port", ["port-not-exposed"]),
            *(
                (name, [])
                for name in (
                    "otel-qwen",
                    "otel-fbopt",
                    "keda-cpu",
                    "aggregation-tensorflow",
                    "transformer",
                    "explainer",
                )
            ),
        ],
    )
    def test_the_faults_of_kserves_samples_are_named(self, deploy, codes, namespace, sample, expected):
        (manifest,) = read_manifests(SHARED / "samples/kserve" / f"{sample}.yaml")
        deploy({**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}})
        # These CRDs do not include KEDA's.
        assert [code for code in codes() if code != "scaled-object-absent"] == expected
