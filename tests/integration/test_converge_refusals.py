"""Updates that the server rejects, and objects that are terminating."""

import base64
import json
import threading

import pytest

from tests.support.objects import at, claim, config_map, container, deployment, job, secret, service, widget, with_meta
from tests.support.running import actions
from tools.control_plane.admin_client import ref

ADD_FINALIZER = {"metadata": {"finalizers": ["example.test/hold"]}}
REMOVE_FINALIZER = {"metadata": {"finalizers": None}}
CANARY = "canary-5f1c9a"


def with_volume(**source):
    return deployment(pod={"volumes": [{"name": "data", **source}]})


def with_probe(**handler):
    return deployment(pod={"containers": [container(livenessProbe=handler)]})


def with_env(**source):
    return deployment(pod={"containers": [container(env=[{"name": "A", **source}])]})


def with_seccomp(**profile):
    return deployment(pod={"securityContext": {"seccompProfile": profile}})


def budget(**spec):
    return {**ref("policy/v1", "PodDisruptionBudget", "web"), "spec": spec}


def update_strategy(kind, name):
    return {**deployment(updateStrategy={"type": name}), "kind": kind}


@pytest.mark.parametrize("made_by", ["us", "someone else"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(deployment(), deployment(strategy={"type": "Recreate"}), id="deployment-strategy"),
        pytest.param(
            {**deployment(), "kind": "StatefulSet"}, update_strategy("StatefulSet", "OnDelete"), id="stateful"
        ),
        pytest.param(
            deployment(strategy={"type": "Recreate"}),
            deployment(strategy={"rollingUpdate": {"maxSurge": 1}}),
            id="back-to-the-default-member",
        ),
        pytest.param(budget(minAvailable=1), budget(maxUnavailable=1), id="two-scalars"),
        pytest.param(
            with_seccomp(type="Localhost", localhostProfile="a"), with_seccomp(type="RuntimeDefault"), id="seccomp"
        ),
        pytest.param(service(type="NodePort"), service(type="ClusterIP"), id="service-type"),
        pytest.param(service(sessionAffinity="ClientIP"), service(sessionAffinity="None"), id="affinity"),
        pytest.param(with_volume(), with_volume(configMap={"name": "a"}), id="default-volume"),
        pytest.param(with_volume(secret={"secretName": "a"}), with_volume(configMap={"name": "a"}), id="volume"),
        pytest.param(with_probe(httpGet={"port": 80}), with_probe(tcpSocket={"port": 80}), id="probe"),
        pytest.param(with_env(value="1"), with_env(valueFrom={"fieldRef": {"fieldPath": "spec.nodeName"}}), id="env"),
        pytest.param(
            with_env(valueFrom={"fieldRef": {"fieldPath": "spec.nodeName"}}), with_env(value="1"), id="env-back"
        ),
    ],
)
def test_switching_the_member_of_a_union_is_an_update_in_place(converge, cluster, namespace, old, new, made_by):
    converge(old) if made_by == "us" else cluster.create(at(old, namespace))

    with cluster.expect_no_writes():
        preview = converge(new, check_mode=True)
    real = converge(new)

    assert list(actions(real).values()) == ["updated"]
    assert real["changes"] == preview["changes"]
    with cluster.expect_no_writes():
        assert not converge(new)["changed"]


@pytest.mark.parametrize(
    ("old", "new", "derived"),
    [
        (deployment(pod={"serviceAccountName": "strong"}), deployment(), "strong"),
        ({**deployment(), "kind": "DaemonSet"}, update_strategy("DaemonSet", "OnDelete"), "rollingUpdate"),
    ],
    ids=["service-account", "daemon-set"],
)
def test_a_derived_field_is_removed_with_its_source(converge, cluster, namespace, old, new, derived):
    converge(old)
    assert derived in str(cluster.get(at(old, namespace))["spec"])

    assert converge(new, check_mode=True)["changes"] == converge(new)["changes"]

    assert derived not in str(cluster.get(at(old, namespace))["spec"])
    assert converge(new)["api"]["dry_runs"] == 0


def test_a_dry_runs_placeholder_cluster_ip_is_not_requested(converge, cluster, namespace):
    converge(service(type="ExternalName", externalName="example.test"))
    cluster.patch(at(service(), namespace), {"spec": {"publishNotReadyAddresses": True}})

    converge(service(), strategy="replace")

    assert cluster.get(at(service(), namespace))["spec"].keys() & {"clusterIP", "publishNotReadyAddresses"} == {
        "clusterIP"
    }


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(job(), job(image="example/app:2"), id="job"),
        pytest.param(
            {**config_map(a="1"), "immutable": True}, {**config_map(a="2"), "immutable": True}, id="config-map"
        ),
        pytest.param(widget(serial="1"), widget(serial="2"), id="cel-rule"),
        pytest.param(service(), service(clusterIP="None"), id="headless"),
        pytest.param(secret(a="1"), {**secret(a="1"), "type": "example.test/other"}, id="secret-type"),
        pytest.param(
            {**deployment(serviceName="a"), "kind": "StatefulSet"},
            {**deployment(serviceName="b"), "kind": "StatefulSet"},
            id="stateful-set",
        ),
    ],
)
def test_an_immutable_field_fails_unless_recreate_is_set(converge, cluster, namespace, old, new):
    converge(old)
    uid = cluster.get(at(old, namespace))["metadata"]["uid"]

    with cluster.expect_no_writes():
        refused = converge(new, fails=True)
        preview = converge(new, recreate=True, check_mode=True)
    real = converge(new, recreate=True)

    assert (refused["changes"][0]["reason"], "recreate=true" in refused["msg"]) == ("Immutable", True)
    assert len(refused["msg"]) < 600
    assert (real["summary"]["recreated"], real["changes"]) == (1, preview["changes"])
    assert cluster.get(at(old, namespace))["metadata"]["uid"] != uid
    assert not converge(new, recreate=True)["changed"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        pytest.param(job(), job(image=""), "successor would be refused", id="invalid-successor"),
        pytest.param(deployment(), deployment(replicas=-1), "must be greater than", id="merely-invalid"),
        pytest.param(claim(), claim(storage_class="slow"), "never deletes a PersistentVolumeClaim", id="holds-data"),
    ],
)
def test_recreate_deletes_nothing_that_it_cannot_bring_back(converge, cluster, old, new, message):
    converge(old)

    with cluster.expect_no_writes():
        assert message in converge(new, recreate=True, fails=True)["msg"]


@pytest.mark.parametrize("strategy", ["apply", "replace"])
@pytest.mark.parametrize("check_mode", [False, True])
def test_an_unknown_field_fails_by_name_and_stops_no_other_object(converge, strategy, check_mode):
    converge(widget())

    result = converge(
        widget(sise=1), service(portz=[]), config_map(), strategy=strategy, check_mode=check_mode, fails=True
    )

    assert actions(result) == {"dial": "failed", "web": "failed", "settings": "created"}
    assert result["changed"]
    assert all(word in result["msg"] for word in ("Widget", "sise", "Service", "portz"))


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        ([config_map(a="1"), config_map(a="2")], {}, "given twice, and the copies differ at /data/a"),
        ([config_map(), ref("v1", "ConfigMop", "a")], {}, "does not serve the kind ConfigMop"),
        ([config_map()], {"namespace": None}, "it has no namespace"),
        ([config_map()], {"prune": True}, "prune needs apply_set"),
        ([config_map()], {"ignore_fields": ["spec..a"]}, "is not a field that can be ignored"),
        ([config_map()], {"max_deletions": -1}, "max_deletions: -1 is not allowed"),
        ([config_map()], {"rules": [{"match": {}, "wait_for": {"path": "a"}}]}, "rules[0].wait_for needs either"),
        ([config_map()], {"rules": [{"match": {}, "wait_for": {"path": "a..b", "value": 1}}]}, "is not a path"),
        ([config_map()], {"concurrency": 0}, "concurrency: 0 is not allowed"),
        ([config_map()], {"namespaces": ["elsewhere"]}, "is not one of namespaces"),
        ([config_map()], {"owner_reference": {"apiVersion": "v1", "kind": "Pod", "name": "no"}}, "does not exist"),
    ],
)
def test_a_malformed_task_writes_nothing(converge, cluster, objects, options, message):
    with cluster.expect_no_writes():
        assert message in converge(*objects, **options, fails=True)["msg"]


def test_equal_copies_count_once(converge, namespace):
    assert converge(config_map(), at(config_map(), namespace))["summary"]["created"] == 1


def test_the_servers_warnings_name_their_object(converge):
    twice = deployment(pod={"nodeSelector": {"beta.kubernetes.io/os": "linux"}})

    (warning,) = converge(twice)["warnings"]

    assert "/web: " in warning
    assert "deprecated" in warning


def test_an_owner_is_looked_up_and_must_be_able_to_own(converge, cluster, namespace, new_namespace):
    owner = cluster.create(at(config_map("owner"), namespace))
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "controller": True}
    converge(service(), owner_reference=reference)

    expected = [{**reference, "uid": owner["metadata"]["uid"]}]
    assert cluster.get(at(service(), namespace))["metadata"]["ownerReferences"] == expected
    with cluster.expect_no_writes():
        assert not converge(service(), owner_reference=reference)["changed"]
        for stray in (ref("v1", "Namespace", "owned"), at(service(), new_namespace())):
            assert "cannot own" in converge(stray, owner_reference=reference, fails=True)["msg"]
        assert "garbage" in converge(service(), owner_reference={**reference, "uid": "stale"}, fails=True)["msg"]


def test_a_crd_can_own_a_cluster_wide_object(converge, cluster, namespace):
    role = ref("rbac.authorization.k8s.io/v1", "ClusterRole", namespace)
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "name": "widgets.example.test"}

    converge(role, owner_reference=crd)

    assert cluster.get(role)["metadata"]["ownerReferences"][0]["name"] == crd["name"]


def test_absent_changes_once_and_removes_no_finalizer(converge, cluster, namespace):
    converge(config_map())
    live = cluster.patch(at(config_map(), namespace), ADD_FINALIZER)
    with cluster.expect_no_writes():
        assert converge(config_map(), state="absent", check_mode=True)["summary"]["deleted"] == 1

    assert converge(config_map(), state="absent")["summary"]["deleted"] == 1

    with cluster.expect_no_writes():
        assert not converge(config_map(), ref("nowhere.test/v1", "Thing", "a"), state="absent")["changed"]
        assert "terminating; finalizers: example.test/hold" in converge(config_map(), fails=True)["msg"]
        assert (
            "example.test/hold" in converge(config_map(), state="absent", wait=True, wait_timeout=0, fails=True)["msg"]
        )
    assert cluster.get(live)["metadata"]["finalizers"] == ["example.test/hold"]


def test_with_wait_a_terminating_object_is_created_again(converge, cluster, namespace):
    converge(config_map())
    old = cluster.patch(at(config_map(), namespace), ADD_FINALIZER)
    cluster.delete(old)
    threading.Timer(0.3, cluster.patch, (old, REMOVE_FINALIZER)).start()

    assert actions(converge(config_map(), wait=True)) == {"settings": "created"}
    assert cluster.get(old)["metadata"]["uid"] != old["metadata"]["uid"]


def test_no_result_holds_a_secret_value(converge, cluster, namespace):
    old = f"old-{CANARY}"
    new = f"new-{CANARY}"
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(at(secret(key=old, same=CANARY), namespace)))
    broken = {**secret("broken", **{".dockerconfigjson": new}), "type": "kubernetes.io/dockerconfigjson"}

    results = [
        converge(secret(key=new, same=CANARY), check_mode=True),
        converge(secret(key=new, same=CANARY), return_objects=True),
        converge(broken, fails=True),
        converge(with_meta(secret(key=new), labels={"a": f"{new}!"}), fails=True),
        converge({**secret(key=new), "extra": new}, fails=True),
        converge(secret(key=old), secret(key=new), fails=True),
        converge(secret(), state="absent"),
    ]

    assert "key: '******** (after)'" in results[1]["diff"][0]["after"]
    assert "same" not in results[1]["diff"][0]["after"]
    for text in (old, new, CANARY):
        assert text not in json.dumps(results)
        assert base64.b64encode(text.encode()).decode().rstrip("=") not in json.dumps(results)
