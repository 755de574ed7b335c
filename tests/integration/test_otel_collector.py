import json

import pytest

from tests.support.objects import at, collector_named, config_map, inference_service, rule, scaled_component, with_meta
from tests.support.policies import mutating
from tests.support.running import actions
from tools.control_plane.admin_client import ref

SOURCE = "steadystate.k8s/source"
PORT = "prometheus.kserve.io/port"
INJECT = "sidecar.opentelemetry.io/inject"
MODE = "serving.kserve.io/deploymentMode"
BARE_SPEC = {"mode": "sidecar", "config": {"receivers": {}, "exporters": {}, "service": {"pipelines": {}}}}


@pytest.fixture
def discover(run, namespace):
    return lambda **options: run("otel_collector", **{"namespaces": [namespace], **options})


@pytest.fixture
def chat(cluster, namespace):
    return cluster.create(inference_service("chat", namespace))


@pytest.fixture
def collector(namespace):
    return collector_named("chat-predictor", namespace)


@pytest.fixture
def settings(cluster, namespace):
    """Store KServe's ConfigMap with these keys, and return the option that names it."""

    def settings(**keys):
        cluster.apply(at(config_map("kserve", **{key: json.dumps(value) for key, value in keys.items()}), namespace))
        return {"kserve_config_map": {"namespace": namespace, "name": "kserve"}}

    return settings


def annotate(cluster, manifest, annotations):
    cluster.patch(manifest, {"metadata": {"annotations": annotations}})


def test_a_preview_predicts_the_run_and_a_second_run_writes_nothing(discover, cluster, chat, collector):
    with cluster.expect_no_writes():
        preview = discover(check_mode=True)
    created = discover()

    assert (preview["changes"], preview["diff"]) == (created["changes"], created["diff"])
    live = cluster.get(collector)
    assert live["metadata"]["labels"] == {SOURCE: "discovery"}
    (owner,) = live["metadata"]["ownerReferences"]
    assert (owner["uid"], owner["controller"], owner["blockOwnerDeletion"]) == (chat["metadata"]["uid"], True, True)
    assert live["spec"]["resources"]["limits"] == {"cpu": "1", "memory": "2Gi"}
    with cluster.expect_no_writes():
        quiet = discover()
    assert (quiet["changed"], quiet["api"]["dry_runs"]) == (False, 1)  # the pod that shows the operator's image
    assert ["shipped settings are used" in warning for warning in quiet["warnings"]] == [True]


def test_each_component_with_otel_metrics_gets_its_own(discover, cluster, namespace):
    other = {"autoScaling": {"metrics": [{"type": "PodMetric", "podmetric": {"metric": {"backend": "prometheus"}}}]}}
    components = {"predictor": scaled_component("a", name="blue"), "transformer": scaled_component("b")}
    cluster.create(inference_service("chat", namespace, **components, explainer=other))

    assert actions(discover()) == {"chat-blue-predictor": "created", "chat-transformer": "created"}


@pytest.mark.parametrize(
    ("annotation", "status", "default", "gets_one"),
    [
        ("RawDeployment", None, "Serverless", True),
        (None, None, "RawDeployment", True),
        ("nonsense", None, "Standard", True),
        ("Standard", "Knative", "Standard", False),
        (None, None, "Serverless", False),
        ("ModelMesh", None, "Standard", False),
    ],
)
def test_only_standard_mode_gets_one(discover, cluster, namespace, settings, annotation, status, default, gets_one):
    service = cluster.create(inference_service("chat", namespace, {MODE: annotation}))
    cluster.patch(service, {"status": {"deploymentMode": status}}, subresource="status")

    result = discover(**settings(deploy={"defaultDeploymentMode": default}))

    assert result["changed"] == gets_one
    assert any("gets no collector" in warning for warning in result["warnings"]) != gets_one


def test_annotations_merge_from_runtime_service_and_component(discover, cluster, namespace, settings, collector):
    runtime = ref("serving.kserve.io/v1alpha1", "ServingRuntime", "mine", namespace)
    cluster.create({**runtime, "spec": {"annotations": {PORT: "8002", "a": "runtime", "b": "runtime"}}})
    predictor = scaled_component("m", model={"runtime": "mine"}, annotations={"b": "component"})
    own = {"a": "service", "b": "service", "banned": "x", "autoscaling.knative.dev/min-scale": "1"}
    cluster.create(inference_service("chat", namespace, own, predictor=predictor))

    discover(**settings(inferenceService={"serviceAnnotationDisallowedList": ["banned"]}))

    expected = {PORT: "8002", "a": "service", "b": "component", MODE: "Standard", INJECT: "chat-predictor"}
    assert cluster.get(collector)["metadata"]["annotations"] == expected


def test_a_change_of_annotations_alone_is_written_and_others_metadata_stays(discover, cluster, chat, collector):
    discover()
    cluster.patch(collector, {"metadata": {"labels": {"team": "a"}, "finalizers": ["example.test/hold"]}})
    annotate(cluster, chat, {"note": "new"})

    assert discover()["changes"][0]["fields"] == ["/metadata/annotations/note"]
    metadata = cluster.get(collector)["metadata"]
    assert (metadata["labels"]["team"], metadata["finalizers"]) == ("a", ["example.test/hold"])


def test_an_added_processor_goes_and_a_webhooks_defaults_are_no_change(discover, cluster, namespace, chat, collector):
    defaults = """[
        JSONPatch{op: "add", path: "/spec/upgradeStrategy", value: "automatic"},
        JSONPatch{op: "add", path: "/spec/config/service/telemetry", value: {"metrics": {"address": ":8888"}}}
    ]"""
    probe = {**collector_named("probe", namespace), "spec": BARE_SPEC}
    with mutating(cluster, probe, "opentelemetry.io", "opentelemetrycollectors", defaults):
        discover()
        made = cluster.get(collector)["spec"]
        assert "telemetry" in made["config"]["service"]
        with cluster.expect_no_writes():
            assert not discover()["changed"]

        cluster.patch(collector, {"spec": {"config": {"processors": {"batch": {"timeout": "9s"}}}}})

        assert discover()["changes"][0]["fields"] == ["/spec/config/processors/batch"]
        assert cluster.get(collector)["spec"] == made
        with cluster.expect_no_writes():
            assert not discover()["changed"]


@pytest.mark.parametrize(("stop", "expected"), [("TRUE", "deleted"), ("yes", "updated")])
def test_the_stop_annotation_deletes_even_without_prune(discover, cluster, chat, stop, expected):
    discover()
    annotate(cluster, chat, {"serving.kserve.io/stop": stop})

    assert actions(discover(prune=False)) == {"chat-predictor": expected}
    assert not discover()["changed"]


@pytest.mark.parametrize("stop", ["false", "true"])
def test_someone_elses_collector_is_skipped_and_reported(discover, cluster, chat, collector, stop):
    cluster.create({**collector, "spec": BARE_SPEC})
    annotate(cluster, chat, {"serving.kserve.io/stop": stop})

    with cluster.expect_no_writes():
        result = discover()
        assert not discover(state="absent")["changed"]

    assert [(row["action"], row["reason"]) for row in result["changes"]] == [("skipped", "NotOurs")]


def test_prune_takes_only_discovered_collectors_of_the_listed_namespaces(
    discover, run, cluster, namespace, new_namespace
):
    elsewhere = new_namespace()
    services = [cluster.create(inference_service("chat", where)) for where in (namespace, elsewhere)]
    discover(namespaces=[namespace, elsewhere])
    run("otel_collector", workloads=[{"name": "worker", "namespace": namespace}])
    for service in services:
        cluster.patch(service, {"spec": {"predictor": {"autoScaling": None}}})

    assert [row["reason"] for row in discover(prune=False)["changes"]] == ["SourceGone"]
    assert actions(discover()) == {"chat-predictor": "deleted"}
    assert cluster.get(collector_named("chat-predictor", elsewhere))
    assert actions(discover(namespaces=[namespace, elsewhere], state="absent")) == {"chat-predictor": "deleted"}
    assert cluster.get(collector_named("worker", namespace))


def test_a_copied_collector_and_a_kept_one_are_not_pruned(discover, cluster, chat, collector):
    discover()
    original = cluster.get(collector)
    cluster.create(with_meta(original, name="copy", resourceVersion=None, ownerReferences=None))
    annotate(cluster, collector, {"steadystate.k8s/keep": "true"})
    cluster.patch(chat, {"spec": {"predictor": {"autoScaling": None}}})

    with cluster.expect_no_writes():
        assert {row["name"]: row["reason"] for row in discover()["changes"]} == {
            "chat-predictor": "Kept",
            "copy": "NotOurs",
        }
    assert actions(discover(state="absent")) == {"chat-predictor": "deleted", "copy": "skipped"}


def test_a_broken_service_fails_keeps_its_collector_and_stops_no_other(discover, cluster, namespace, chat, collector):
    discover()
    cluster.patch(chat, {"spec": {"predictor": {"autoScaling": {"metrics": [{"type": "PodMetric"}]}}}})
    cluster.create(inference_service("fine", namespace))

    result = discover(fails=True)

    assert "spec.predictor.autoScaling.metrics[0].podmetric is missing" in result["msg"]
    assert actions(result) == {"chat": "failed", "fine-predictor": "created"}
    assert cluster.get(collector)


def test_a_failed_list_is_not_a_service_that_is_gone(discover, cluster, chat, proxy):
    discover()
    proxy.inject(lambda asked: asked.refuse(403, "Forbidden"), lambda asked: "inferenceservices" in asked.path)

    with cluster.expect_no_writes():
        assert discover(kubeconfig=str(proxy.kubeconfig), fails=True)["reason"] == "Forbidden"


def test_workloads_touch_only_their_own_names(run, discover, cluster, namespace, chat, collector):
    discover()
    owner = cluster.create(at(config_map(), namespace))
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings"}
    worker = {"name": "worker", "namespace": namespace, "owner_reference": reference}

    assert actions(run("otel_collector", workloads=[worker])) == {"worker": "created"}
    metadata = cluster.get(collector_named("worker", namespace))["metadata"]
    assert (metadata["labels"][SOURCE], metadata["ownerReferences"][0]["uid"]) == (
        "workloads",
        owner["metadata"]["uid"],
    )
    assert not run("otel_collector", workloads=[worker])["changed"]
    assert not run("otel_collector", workloads=[], state="absent")["changed"]
    assert actions(run("otel_collector", workloads=[worker], state="absent")) == {"worker": "deleted"}
    assert cluster.get(collector)


@pytest.mark.parametrize(
    ("annotations", "config", "warning"),
    [
        ({INJECT: None}, None, "inject is missing"),
        ({INJECT: "other"}, None, "does not name this collector"),
        ({PORT: ""}, None, "scrapes no port"),
        ({"prometheus.kserve.io/path": "/stats"}, None, "the collector ignores it"),
        ({}, {"scrapeInterval": "5s"}, "metricReceiverEndpoint is empty"),
        ({}, {"metricReceiverEndpoint": "scaler:4317"}, "scrapeInterval is empty"),
    ],
)
def test_a_useless_sidecar_is_made_with_one_warning(discover, cluster, namespace, annotations, config, warning):
    cluster.create(inference_service("chat", namespace, annotations))

    result = discover(kserve_config=config or {"scrapeInterval": "5s", "metricReceiverEndpoint": "scaler:4317"})

    assert result["changed"]
    assert [warning in text for text in result["warnings"]] == [True]


def test_a_wrong_quantity_in_the_config_map_writes_nothing(discover, cluster, chat, settings):
    options = settings(opentelemetryCollector={"resource": {"memoryLimit": "2GB"}})

    with cluster.expect_no_writes():
        message = discover(**options, fails=True)["msg"]

    assert "kserve, key opentelemetryCollector: resource.memoryLimit: '2GB' is not a quantity" in message


def test_a_missing_crd_is_an_error_or_a_skip(run, bare_plane):
    bare = {"kubeconfig": str(bare_plane.kubeconfig)}

    assert "OpenTelemetryCollector" in run("otel_collector", **bare, fails=True)["msg"]
    assert run("otel_collector", **bare, missing_crds="skip")["skipped"]
    assert not run("otel_collector", **bare, state="absent")["changed"]


def test_requests_do_not_grow_with_services(discover, cluster, namespace, chat):
    discover()
    few = discover()["api"]
    for number in range(12):
        cluster.create(inference_service(f"more-{number}", namespace))
    discover()

    assert discover()["api"] == few


def test_the_documented_role_is_enough(discover, cluster, namespace, chat, settings):
    rules = [
        rule("list", "serving.kserve.io", "inferenceservices", "servingruntimes"),
        rule("get list create patch delete", "opentelemetry.io", "opentelemetrycollectors"),
        rule("get", "", "configmaps", resourceNames=["kserve"]),
    ]
    options = {"api_key": cluster.account(namespace, "otel", rules), **settings(deploy={})}
    cluster.patch(chat, {"spec": {"predictor": {"model": {"runtime": "kserve-tritonserver"}}}})

    assert actions(discover(**options)) == {"chat-predictor": "created"}
    assert cluster.get(collector_named("chat-predictor", namespace))["metadata"]["annotations"][PORT] == "8002"
    cluster.delete(chat)
    assert actions(discover(**options)) == {"chat-predictor": "deleted"}
