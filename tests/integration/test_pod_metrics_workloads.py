import pytest

from tests.support.pods import (
    FROM_FIELD,
    INJECTED_ENV,
    INJECTED_PORT,
    OFF,
    ON,
    PORT,
    SCRAPING,
    container,
    model_pod,
    template_of,
    workload,
)
from tests.support.running import actions
from tools.control_plane.proxy import Exchange

LEDGER = "steadystate.k8s/pod-metrics"
OWN_ENV = [{"name": PORT, "valueFrom": FROM_FIELD}, {"name": "TWICE", "value": "1"}, {"name": "TWICE", "value": "2"}]


@pytest.fixture
def patch(run, namespace):
    chosen = {"mode": "workloads", "namespaces": [namespace], "label_selector": "metrics=on", "kserve_config": ON}
    return lambda **options: run("pod_metrics", **{**chosen, **options})


@pytest.fixture
def deployment(cluster, namespace):
    return cluster.apply(workload("Deployment", model_pod(namespace, annotations={"prometheus.io/port": "8080"})))


def annotations(cluster, manifest):
    return template_of(cluster.get(manifest))["metadata"].get("annotations")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet", "CronJob"])
def test_a_template_is_patched_once_and_restored(cluster, patch, namespace, kind):
    containers = [container("model"), container("queue-proxy", env=OWN_ENV)]
    before = cluster.create(
        workload(kind, model_pod(namespace, annotations={"prometheus.io/port": "1"}, containers=containers))
    )
    bystander = cluster.create(workload(kind, model_pod(namespace), "bystander", {"metrics": "off"}))
    with cluster.expect_no_writes():
        preview = patch(check_mode=True)

    result = patch()

    assert (result["changes"], result["diff"], actions(result)) == (
        preview["changes"],
        preview["diff"],
        {"iris": "updated"},
    )
    proxy = template_of(cluster.get(before))["spec"]["containers"][1]
    assert (proxy["env"], proxy["ports"]) == ([INJECTED_ENV[0], *OWN_ENV[1:], *INJECTED_ENV[1:]], [INJECTED_PORT])
    assert annotations(cluster, before) == {"prometheus.io/port": "9088", "prometheus.io/path": "/metrics"}
    with cluster.expect_no_writes() as requests:
        assert not patch()["changed"]
    assert len(requests) == 4

    assert patch(state="absent")["changed"]
    assert cluster.get(before)["spec"] == before["spec"]
    assert LEDGER not in cluster.get(before)["metadata"].get("annotations", {})
    assert not patch(state="absent")["changed"]
    assert cluster.get(bystander) == bystander


def test_a_changed_config_takes_effect(cluster, patch, deployment):
    assert not patch(kserve_config=OFF)["changed"]
    patch()
    patch(kserve_config={**ON, "enableMetricAggregation": "false"})
    assert annotations(cluster, deployment)["prometheus.io/port"] == "9091"
    assert "env" not in template_of(cluster.get(deployment))["spec"]["containers"][1]
    patch(kserve_config=OFF)
    assert cluster.get(deployment)["spec"] == deployment["spec"]


def test_a_value_that_the_owner_sets_later_is_the_one_restored(cluster, patch, deployment, namespace):
    patch()
    theirs = {"prometheus.io/port": "7000", "prometheus.io/path": "/metrics"}
    containers = [container("model"), container("queue-proxy", env=[{"name": "LATE", "value": "1"}])]
    cluster.apply(workload("Deployment", model_pod(namespace, annotations=theirs, containers=containers)))

    patch()
    assert annotations(cluster, deployment)["prometheus.io/port"] == "9088"
    assert not patch()["changed"]
    patch(state="absent")

    assert annotations(cluster, deployment) == theirs
    assert template_of(cluster.get(deployment))["spec"]["containers"][1]["env"] == [{"name": "LATE", "value": "1"}]


@pytest.mark.parametrize("compare", ["auto", "server"])
@pytest.mark.parametrize("kind", ["Deployment", "CronJob"])
def test_converge_and_the_patch_do_not_undo_each_other(cluster, converge, patch, namespace, kind, compare):
    def declared(port, image="example/app:1"):
        env = [
            {"name": PORT, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "LAST", "value": "1"},
        ]
        containers = [container("model", image=image), container("queue-proxy", env=env)]
        return workload(kind, model_pod(namespace, annotations={"prometheus.io/port": port}, containers=containers))

    def both(manifest):
        results = converge(manifest, compare=compare), patch()
        return [result["changed"] for result in results]

    assert both(declared("8080")) == [True, True]
    with cluster.expect_no_writes():
        assert both(declared("8080")) == [False, False]
    assert both(declared("8080", "example/app:2")) == [True, False]
    assert annotations(cluster, declared("8080"))["prometheus.io/port"] == "9088"

    assert [both(declared("7000")), both(declared("7000"))] == [[True, True], [False, False]]
    patch(state="absent")

    assert annotations(cluster, declared("7000")) == {"prometheus.io/port": "7000"}
    assert [change["fields"] for change in converge(declared("7000"))["changes"]] in ([], [[]])
    assert "valueFrom" in template_of(cluster.get(declared("7000")))["spec"]["containers"][1]["env"][0]


def test_a_malformed_manifest_of_a_patched_workload_is_rejected_by_the_server(converge, patch, deployment, namespace):
    patch()
    malformed = workload("Deployment", model_pod(namespace, containers=[container("queue-proxy", env=["A=1"])]))

    assert "env" in converge(malformed, fails=True)["msg"]


def test_another_tool_that_undoes_the_patch_is_warned_of(cluster, patch, deployment, namespace):
    assert "warnings" not in patch()
    cluster.apply(workload("Deployment", model_pod(namespace, annotations={"prometheus.io/port": "8080"})))

    [warning] = patch()["warnings"]

    assert "undone the patch of annotations:prometheus.io/port, so" in warning
    assert annotations(cluster, deployment)["prometheus.io/port"] == "9088"


def test_owned_and_damaged_workloads_are_reported_and_stop_no_other(cluster, patch, namespace, deployment):
    owner = {"apiVersion": "serving.knative.dev/v1", "kind": "Revision", "name": "r1", "uid": "1", "controller": True}
    for name, metadata in (("owned", {"ownerReferences": [owner]}), ("damaged", {"annotations": {LEDGER: "{"}})):
        manifest = workload("Deployment", model_pod(namespace), name)
        cluster.create({**manifest, "metadata": {**manifest["metadata"], **metadata}})

    result = patch(fails=True)

    assert actions(result) == {"iris": "updated", "owned": "skipped", "damaged": "failed"}
    assert [f"Deployment {namespace}/owned: Revision r1 controls it" in text for text in result["warnings"]] == [True]


def test_warnings_come_once_for_each_object_on_every_run(cluster, patch, namespace):
    cluster.create(workload("Deployment", model_pod(namespace, annotations={SCRAPING: "True"}), "capital"))
    plain = model_pod(namespace, annotations={"prometheus.io/port": "8080"}, containers=[container("model")])
    cluster.create(workload("Deployment", plain, "plain"))

    first, second = (sorted(patch()["warnings"]) for turn in range(2))

    assert first == second
    assert ["means off" in first[0], "over its own 8080" in first[1], len(first)] == [True, True, 2]


def test_an_edit_between_the_read_and_the_write_is_kept(cluster, patch, proxy, deployment):
    def edit_first(exchange):
        cluster.patch(
            deployment, [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "example/app:2"}]
        )
        exchange.forward()

    proxy.inject(edit_first, lambda exchange: exchange.is_write)

    assert actions(patch(kubeconfig=str(proxy.kubeconfig))) == {"iris": "updated"}
    model, queue_proxy = template_of(cluster.get(deployment))["spec"]["containers"]
    assert (model["image"], queue_proxy["env"]) == ("example/app:2", INJECTED_ENV)


def test_a_write_whose_answer_is_lost_is_still_reported(patch, proxy, deployment):
    proxy.inject(Exchange.lose_answer, lambda exchange: exchange.is_write)
    assert actions(patch(kubeconfig=str(proxy.kubeconfig))) == {"iris": "updated"}


def test_a_role_in_the_namespace_is_enough(cluster, plane, patch, namespace, deployment):
    rules = [
        {"apiGroups": ["apps"], "resources": ["deployments", "statefulsets", "daemonsets"], "verbs": ["list", "patch"]},
        {"apiGroups": ["batch"], "resources": ["cronjobs"], "verbs": ["list", "patch"]},
    ]
    kubeconfig = str(plane.write_kubeconfig(namespace, {"token": cluster.account(namespace, "patcher", rules)}))
    assert patch(kubeconfig=kubeconfig)["changed"]
    assert patch(kubeconfig=kubeconfig, state="absent", kserve_config=None)["changed"]
