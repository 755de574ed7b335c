"""From an entry of `workloads` to a collector that starts, a Deployment's annotations and a ScaledObject."""

import json

import pytest

from tests.support import keda
from tests.support.daemon_runs import at_rest, manager
from tests.support.objects import at, collector_named, config_map, deployment, inference_service, rule, with_meta
from tests.support.pods import container, model_pod
from tests.support.policies import mutating
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

INJECT = "sidecar.opentelemetry.io/inject"
REVISION = "steadystate.k8s/collector-revision"
CORE = "registry.example.test:5000/otel/opentelemetry-collector:0.140.1"
K8S = "registry.example.test:5000/otel/opentelemetry-collector-k8s:0.140.1"
CONFIG = {"scrapeInterval": "5s", "metricReceiverEndpoint": "scaler:4317", "metricScalerEndpoint": "scaler:4318"}
SCALING = {"max_replicas": 5, "metrics": [{"name": "jobs_waiting", "target": 4}]}
ALL_THREE = {"OpenTelemetryCollector": "created", "Deployment": "updated", "ScaledObject": "created"}
TAKEN_BACK = {"OpenTelemetryCollector": "deleted", "Deployment": "updated", "ScaledObject": "deleted"}
KEDA_TRIGGERS = [{"type": "cpu", "metadata": {"value": "50"}}]


@pytest.fixture
def web(cluster, namespace):
    return cluster.create(at(deployment(), namespace))


@pytest.fixture
def entry(namespace):
    return {"name": "sidecar", "namespace": namespace, "deployment": "web", "autoscaling": SCALING}


@pytest.fixture
def keep(run):
    return lambda *entries, **options: run(
        "otel_collector", **{"workloads": list(entries), "kserve_config": CONFIG, **options}
    )


@pytest.fixture
def settle(cluster, predicted, keep):
    """Check mode must predict the run, and a second run must write nothing."""

    def settle(*entries, **options):
        result = predicted(keep, *entries, **options)
        with cluster.expect_no_writes():
            assert not keep(*entries, **options)["changed"]
        return result

    return settle


def scaled_object(namespace, name="web"):
    return keda.scaled_object(namespace, name)


def by_kind(result):
    return {row["kind"]: row.get("reason", row["action"]) for row in result["changes"]}


def pod_annotations(cluster, workload):
    return cluster.get(workload)["spec"]["template"]["metadata"].get("annotations", {})


def annotate_pods(cluster, workload, annotations):
    cluster.patch(workload, {"spec": {"template": {"metadata": {"annotations": annotations}}}})


def test_one_task_of_a_playbook_makes_all_three_rests_and_takes_them_back(cluster, playbook, namespace, web, entry):
    def task(name, **options):
        return {"steadystate.k8s.otel_collector": {"workloads": [entry], **options}, "register": name}

    role = {"ansible.builtin.include_role": {"name": "steadystate.k8s.otel_collector"}}
    checks = [
        "made.summary.created == 2 and made.summary.updated == 1",
        "otel_collector_result is not changed and otel_collector_result.summary.unchanged == 3",
        "removed.summary.deleted == 2 and removed.summary.updated == 1",
    ]
    tasks = [
        task("made"),
        {**role, "vars": {"otel_collector_workloads": [entry]}},
        task("removed", state="absent"),
        {"ansible.builtin.assert": {"that": checks}},
    ]

    playbook(tasks)

    assert cluster.get(web)["spec"] == web["spec"]
    assert not cluster.get(scaled_object(namespace))
    assert not cluster.get(collector_named("sidecar", namespace))


def test_an_entry_gives_these_objects_and_its_name_is_enough_to_remove_them(cluster, settle, namespace, web, entry):
    metrics = [*SCALING["metrics"], {"name": "vllm:load", "target": "0.5", "operation_over_time": "avg"}]
    entry.update(metric_names=["up", "vllm:load"], autoscaling={"max_replicas": "5", "metrics": metrics})

    assert by_kind(settle(entry)) == ALL_THREE

    def trigger(name, **metadata):
        query = f'sum({name}{{namespace="{namespace}", deployment="web"}})'
        return {"type": "external", "metadata": {"scalerAddress": "scaler:4318", "metricQuery": query, **metadata}}

    assert cluster.get(scaled_object(namespace))["spec"] == {
        "scaleTargetRef": {"name": "web"},
        "minReplicaCount": 1,
        "maxReplicaCount": 5,
        "triggers": [
            trigger("jobs_waiting", targetValue="4"),
            trigger("vllm:load", targetValue="0.5", operationOverTime="avg"),
        ],
    }
    processors = cluster.get(collector_named("sidecar", namespace))["spec"]["config"]["processors"]
    assert processors["filter/metrics"]["metrics"]["include"]["metric_names"] == ["up", "vllm:load", "jobs_waiting"]
    assert pod_annotations(cluster, web)[INJECT] == "sidecar"
    assert by_kind(settle({"name": "sidecar", "namespace": namespace}, state="absent")) == TAKEN_BACK


def test_the_stored_records_keep_their_form(cluster, keep, namespace, web, entry):
    keep(entry)

    assert cluster.get(collector_named("sidecar", namespace))["metadata"]["annotations"] == {
        "steadystate.k8s/deployment": "web",
        "steadystate.k8s/scaled-object": "web",
    }
    assert cluster.get(scaled_object(namespace))["metadata"]["annotations"] == {"steadystate.k8s/collector": "sidecar"}
    assert (
        pod_annotations(cluster, web)[REVISION] == "sidecar/03c2270aaccc"
    )  # Another value would roll every user's pods.


def test_the_pods_roll_only_for_what_they_copy_from_the_collector(cluster, settle, web, entry):
    settle(entry)

    assert by_kind(settle({**entry, "autoscaling": {**SCALING, "max_replicas": 9}})) == {"ScaledObject": "updated"}
    assert "Deployment" not in by_kind(settle({**entry, "annotations": {"team": "a"}}))
    assert by_kind(settle({**entry, "metric_names": ["up"]}))["Deployment"] == "updated"
    assert by_kind(settle({**entry, "metric_names": ["up"]}, image=K8S))["Deployment"] == "updated"


def test_what_an_entry_stops_asking_for_is_taken_back(cluster, settle, namespace, web, entry):
    other = cluster.create(at(deployment("other"), namespace))
    settle(entry)

    settle({**entry, "deployment": "other"})
    assert (pod_annotations(cluster, web), cluster.get(scaled_object(namespace))) == ({}, None)
    assert cluster.get(scaled_object(namespace, "other"))
    assert by_kind(settle({**entry, "deployment": "other", "autoscaling": None}))["ScaledObject"] == "deleted"
    settle({**entry, "deployment": "other", "annotations": {"serving.kserve.io/stop": "true"}})
    assert (pod_annotations(cluster, other), cluster.get(collector_named("sidecar", namespace))) == ({}, None)


def test_a_removal_that_fails_half_way_is_finished_by_the_next(cluster, keep, proxy, namespace, web, entry):
    keep(entry)
    bare = {"name": "sidecar", "namespace": namespace}
    proxy.inject(lambda asked: asked.refuse(403, "Forbidden"), lambda asked: asked.command == "PATCH")

    failed = keep(bare, state="absent", kubeconfig=str(proxy.kubeconfig), fails=True)

    assert by_kind(failed) == {"ScaledObject": "deleted", "Deployment": "Forbidden"}
    assert by_kind(keep(bare, state="absent")) == {"Deployment": "updated", "OpenTelemetryCollector": "deleted"}


@pytest.mark.parametrize("options", [{}, {"strategy": "replace"}, {"adopt_managers": ["*"]}], ids=str)
def test_converge_and_the_task_leave_each_other_alone(cluster, as_set, keep, namespace, entry, options):
    as_set(deployment(), **options)
    keep(entry)

    with cluster.expect_no_writes():
        assert not as_set(deployment(), **options)["changed"]
    assert as_set(deployment(minReadySeconds=3), **options)["changed"]
    assert not keep(entry)["changed"]


def test_declared_replicas_get_a_warning(converge, keep, entry):
    converge(deployment(replicas=2))

    assert ["ignore_fields" in warning for warning in keep(entry)["warnings"]] == [True]


@pytest.mark.parametrize("is_declared_first", [True, False])
def test_an_annotation_that_the_user_declares_too_stays(cluster, converge, settle, namespace, entry, is_declared_first):
    declared = deployment()
    declared["spec"]["template"]["metadata"]["annotations"] = {INJECT: "sidecar"}
    converge(declared if is_declared_first else deployment())
    settle(entry)
    converge(declared)

    settle(entry, state="absent")

    assert pod_annotations(cluster, at(declared, namespace)) == {INJECT: "sidecar"}


def test_someone_elses_annotation_stays_and_nothing_is_scaled(cluster, settle, web, entry):
    annotate_pods(cluster, web, {INJECT: "tracing"})

    assert by_kind(settle(entry)) == {"OpenTelemetryCollector": "created", "Deployment": "NotOurs"}
    assert by_kind(settle(entry, state="absent")) == {"OpenTelemetryCollector": "deleted"}
    assert pod_annotations(cluster, web) == {INJECT: "tracing"}


def test_a_deployment_with_a_controller_or_another_entry_is_left(cluster, settle, namespace, web, entry):
    settle(entry)
    second = {**entry, "name": "second"}

    assert by_kind(settle(second))["Deployment"] == "NotOurs"
    assert by_kind(settle(second, state="absent")) == {"OpenTelemetryCollector": "deleted", "ScaledObject": "NotOurs"}
    assert pod_annotations(cluster, web)[INJECT] == "sidecar"
    owner = {"apiVersion": "example.test/v1", "kind": "App", "name": "a", "uid": "1", "controller": True}
    cluster.create(with_meta(at(deployment("owned"), namespace), ownerReferences=[owner]))
    assert by_kind(settle({**second, "deployment": "owned"}))["Deployment"] == "Controlled"


@pytest.mark.parametrize("name", ["web", "theirs"])
def test_someone_elses_scaled_object_is_not_written_deleted_or_doubled(cluster, settle, namespace, web, entry, name):
    copy = with_meta(
        scaled_object(namespace, name),
        labels={"steadystate.k8s/source": "workloads"},
        annotations={"steadystate.k8s/collector": "sidecar"},
    )
    theirs = cluster.create({**copy, "spec": {"scaleTargetRef": {"name": "web"}, "triggers": KEDA_TRIGGERS}})

    assert by_kind(settle(entry))["ScaledObject"] == "NotOurs"
    settle(entry, state="absent")
    assert cluster.get(theirs) == theirs


def test_someone_elses_collector_is_not_injected(cluster, settle, namespace, web, entry):
    cluster.create({**collector_named("sidecar", namespace), "spec": {"config": {}}})

    assert by_kind(settle(entry)) == {"OpenTelemetryCollector": "NotOurs"}


def test_an_edit_of_the_scaled_object_is_undone_and_an_addition_stays(cluster, settle, namespace, web, entry):
    owner = cluster.create(at(config_map(), namespace))
    entry["owner_reference"] = {"apiVersion": "v1", "kind": "ConfigMap", "name": "settings"}
    settle(entry)
    cluster.patch(scaled_object(namespace), {"spec": {"maxReplicaCount": 50, "cooldownPeriod": 60}})

    assert settle(entry)["changes"][0]["fields"] == ["/spec/maxReplicaCount"]
    live = cluster.get(scaled_object(namespace))
    assert (live["spec"]["cooldownPeriod"], live["metadata"]["ownerReferences"][0]["uid"]) == (
        60,
        owner["metadata"]["uid"],
    )


def test_each_bad_entry_fails_alone_with_its_field(cluster, keep, namespace, web, entry):
    def metric(**fields):
        return {"autoscaling": {**SCALING, "metrics": [{"name": "a", "target": 1, **fields}]}}

    faults = [
        (metric(name='a{x="y"}) or sum(b'), "autoscaling.metrics[0].name"),
        (metric(name="a\n"), "autoscaling.metrics[0].name"),
        (metric(name=None), "autoscaling.metrics[0].name"),
        *((metric(target=bad), "autoscaling.metrics[0].target") for bad in (0, "many", "nan", True, None, [1])),
        (metric(operation_over_time="median"), "autoscaling.metrics[0].operation_over_time"),
        ({"autoscaling": {**SCALING, "metrics": []}}, "autoscaling.metrics"),
        ({"autoscaling": {**SCALING, "min_replicas": 6}}, "autoscaling.max_replicas"),
        ({"autoscaling": {**SCALING, "min_replicas": -1}}, "autoscaling.min_replicas"),
        *(({"autoscaling": {**SCALING, "max_replicas": bad}}, "autoscaling.max_replicas") for bad in (None, 1.5, "x")),
        ({"deployment": None}, "autoscaling needs deployment"),
        *(({"deployment": bad}, "deployment: ") for bad in ('web", x="y', "a" * 55, "missing", "web")),
        ({"namespace": "No Name"}, "namespace: "),
    ]
    entries = [{**entry, "name": f"bad-{number}", **fault} for number, (fault, field) in enumerate(faults, 1)]

    result = keep(entry, *entries, fails=True)

    messages = [row["msg"] for row in result["changes"] if row["action"] == "failed"]
    for number, (fault, field) in enumerate(faults, 1):
        assert sum(text.startswith(f"workloads[{number}] (bad-{number}): {field}") for text in messages) == 1, field
    assert (result["summary"]["created"], result["summary"]["updated"], len(messages)) == (2, 1, len(faults))


def test_autoscaling_needs_the_scalers_address(cluster, keep, web, entry):
    with cluster.expect_no_writes():
        result = keep(entry, kserve_config={**CONFIG, "metricScalerEndpoint": ""}, fails=True)

    assert "metricScalerEndpoint" in result["msg"]


def test_a_missing_keda_gets_one_line(cluster, keep, run, proxy, namespace, web, entry):
    cluster.create(at(deployment("other"), namespace))
    proxy.inject(lambda asked: asked.refuse(404, "NotFound"), lambda asked: "keda.sh" in asked.path, 99)
    entries, without = [entry, {**entry, "name": "b", "deployment": "other"}], {"kubeconfig": str(proxy.kubeconfig)}

    result = keep(*entries, **without, fails=True)

    assert (result["reason"], result["summary"]["failed"], result["summary"]["created"]) == ("KindNotServed", 1, 2)
    assert ["Install KEDA" in line for line in result["msg"].splitlines()] == [True]
    findings = run("kserve_metrics_info", namespaces=[namespace], **without)["findings"]
    assert [(each["code"], "Install KEDA" in each["fix"]) for each in findings] == [("scaled-object-absent", True)] * 2
    assert keep(*entries, **without, state="absent")["summary"]["deleted"] == 2


def test_the_rest_is_taken_back_after_the_operator_is_uninstalled(keep, proxy, web, entry):
    keep(entry)
    proxy.inject(lambda asked: asked.refuse(404, "NotFound"), lambda asked: "opentelemetry.io" in asked.path, 99)

    result = keep(entry, state="absent", kubeconfig=str(proxy.kubeconfig))

    assert by_kind(result) == {"Deployment": "updated", "ScaledObject": "deleted"}


def test_the_shipped_role_is_enough_and_requests_do_not_grow(cluster, keep, namespace, entry):
    token = cluster.account(namespace, "otel", read_manifests(ROOT / "examples/rbac/otel_collector.yaml")[0]["rules"])
    entries = [{**entry, "name": f"w{number}", "deployment": f"w{number}"} for number in range(10)]
    for each in entries:
        cluster.create(at(deployment(each["name"]), namespace))

    assert "warnings" not in keep(*entries, api_key=token)
    assert keep(*entries, api_key=token)["api"] == keep(*entries[:5], api_key=token)["api"]
    assert keep(*entries, api_key=token, state="absent")["summary"]["deleted"] == 20


def test_the_daemon_keeps_all_three(plane, cluster, namespace, web, entry):
    variables = {"otel_collector_workloads": [entry], "reconcile_namespaces": [namespace]}

    with manager(plane, "otel_collector", variables) as daemon:
        eventually(lambda: cluster.get(scaled_object(namespace)), "the ScaledObject")
        at_rest(daemon.ready(), 0.3)
        cluster.delete(scaled_object(namespace))
        eventually(lambda: cluster.get(scaled_object(namespace)), "the ScaledObject to come back")
        at_rest(daemon, 0.3)
        annotate_pods(cluster, web, {INJECT: None})
        eventually(lambda: INJECT in pod_annotations(cluster, web), "the annotation to come back")


def operator_injects(cluster, namespace, image):
    sidecar = json.dumps({"name": "otc-container", "image": image})
    patch = f'[JSONPatch{{op: "add", path: "/spec/initContainers", value: [{sidecar}]}}]'
    return mutating(cluster, model_pod(namespace, containers=[container("model")]), "", "pods", patch)


def image_of(cluster, namespace, name="sidecar"):
    return cluster.get(collector_named(name, namespace))["spec"].get("image")


def test_the_core_distribution_is_replaced_before_any_pod_rolls(cluster, keep, settle, run, namespace, web, entry):
    older = {"name": "older", "namespace": namespace}
    keep(older)
    cluster.create(inference_service("chat", namespace))
    with operator_injects(cluster, namespace, f"{CORE}@sha256:{'0' * 64}"):
        assert by_kind(settle(entry, {"name": "second", "namespace": namespace})) == ALL_THREE
        assert by_kind(settle(older)) == {"OpenTelemetryCollector": "updated"}
        run("otel_collector", namespaces=[namespace])
        assert keep(entry)["api"]["dry_runs"] == 0

    assert {image_of(cluster, namespace, name) for name in ("sidecar", "second", "older", "chat-predictor")} == {K8S}
    assert cluster.get(web)["metadata"]["generation"] == 2


def test_the_image_is_chosen_again_once_its_record_is_removed(cluster, keep, namespace):
    bare, record = {"name": "sidecar", "namespace": namespace}, "steadystate.k8s/replaced-image"
    with operator_injects(cluster, namespace, CORE):
        keep(bare)
        cluster.patch(collector_named("sidecar", namespace), {"metadata": {"annotations": {record: f"{CORE}-old"}}})
        keep(bare)
        assert image_of(cluster, namespace) == f"{K8S}-old"
        cluster.patch(collector_named("sidecar", namespace), {"metadata": {"annotations": {record: None}}})

        assert by_kind(keep(bare)) == {"OpenTelemetryCollector": "updated"}

    assert image_of(cluster, namespace) == K8S


def test_a_collector_that_fails_does_not_leave_the_others_on_the_core(cluster, keep, namespace):
    with operator_injects(cluster, namespace, CORE):
        keep({"name": "a", "namespace": "missing"}, {"name": "sidecar", "namespace": namespace}, fails=True)

    assert image_of(cluster, namespace) == K8S


@pytest.mark.parametrize(
    ("default", "warns"), [(K8S, False), (f"otel/opentelemetry-collector@sha256:{'0' * 64}", True)]
)
def test_another_default_is_not_replaced(cluster, keep, namespace, default, warns):
    with operator_injects(cluster, namespace, default):
        result = keep({"name": "sidecar", "namespace": namespace})

    assert (image_of(cluster, namespace), "Set image" in str(result.get("warnings"))) == (None, warns)


def test_the_option_wins_over_someone_elses_image_which_otherwise_stays(cluster, settle, namespace):
    bare = {"name": "sidecar", "namespace": namespace}
    settle(bare)
    cluster.patch(collector_named("sidecar", namespace), {"spec": {"image": "mine:1"}})

    assert not settle(bare)["changed"]
    assert settle({**bare, "metric_names": ["up"]})["changed"]
    assert image_of(cluster, namespace) == "mine:1"
    settle(bare, image=K8S)
    assert image_of(cluster, namespace) == K8S
    settle(bare)
    assert image_of(cluster, namespace) is None


def test_a_refused_dry_run_pod_is_a_warning_that_the_option_ends(cluster, keep, namespace):
    rules = [rule("get list create patch", "opentelemetry.io", "opentelemetrycollectors")]
    bare, token = {"name": "sidecar", "namespace": namespace}, cluster.account(namespace, "otel", rules)

    assert ["Set image" in warning for warning in keep(bare, api_key=token)["warnings"]] == [True]
    assert "warnings" not in keep(bare, api_key=token, image=K8S)


def test_a_collector_of_kserve_is_passed_over_with_no_warning(cluster, run, namespace):
    chat = cluster.create(inference_service("chat", namespace, {INJECT: None}))
    owner = {**{key: chat[key] for key in ("apiVersion", "kind")}, "name": "chat", "uid": chat["metadata"]["uid"]}
    theirs = with_meta(collector_named("chat-predictor", namespace), ownerReferences=[{**owner, "controller": True}])
    cluster.create({**theirs, "spec": {"config": {}}})

    result = run("otel_collector", namespaces=[namespace], kserve_config=CONFIG)

    assert (by_kind(result), result.get("warnings")) == ({"OpenTelemetryCollector": "NotOurs"}, None)
