"""A task reports `changed` if and only if the object changes."""

import base64

import pytest

from tests.support.objects import at, claim, config_map, container, deployment, job, secret, service, widget, with_meta
from tests.support.policies import mutating
from tests.support.running import actions
from tools.control_plane.admin_client import ref

RBAC = "rbac.authorization.k8s.io"
FIELD_REF = {"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
SLOPPY_POD = {
    "hostNetwork": False,
    "volumes": [],
    "containers": [container(env=[FIELD_REF, {"name": "E", "value": ""}])],
}
STATEFUL = {**deployment("db", volumeClaimTemplates=[claim()]), "kind": "StatefulSet"}
POLICY = {**ref("networking.k8s.io/v1", "NetworkPolicy", "open"), "spec": {"podSelector": {}, "ingress": [{}]}}
TEXTS = config_map(rule="{{ $labels.x }}", odd="\x7f\x85\u2028\ufeff\U0001f600", empty="")


@pytest.mark.parametrize("strategy", ["apply", "replace"])
@pytest.mark.parametrize("compare", ["auto", "server"])
def test_what_the_server_rewrites_is_no_change(converge, cluster, namespace, strategy, compare):
    objects = [deployment(pod=SLOPPY_POD), STATEFUL, service(type="NodePort"), POLICY, claim(), job(), TEXTS]
    objects += [secret(a="b"), widget(parts=[{"name": "a"}]), ref("v1", "ServiceAccount", "bare")]
    objects += [with_meta(config_map("nulls", a="b", gone=None), labels={}, creationTimestamp=None)]
    assert converge(*objects, strategy=strategy)["summary"]["created"] == len(objects)

    with cluster.expect_no_writes():
        again = converge(*objects, strategy=strategy, compare=compare)

    assert (again["changed"], again["changes"], again["diff"]) == (False, [], [])
    assert cluster.get(at(TEXTS, namespace))["data"] == TEXTS["data"]
    assert cluster.get(at(config_map("nulls"), namespace))["data"] == {"a": "b"}


@pytest.mark.parametrize("strategy", ["apply", "replace"])
@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        pytest.param("VMScrapeConfig", {"path": "/a"}, {}, id="whole-spec"),
        pytest.param("VMRule", {"groups": [{"name": "a"}]}, {"groups": []}, id="required-list-alone"),
        pytest.param("VMRule", {"groups": [{"name": "a"}], "n": 1}, {"groups": [], "n": 2}, id="required-list"),
        pytest.param("VMProbe", {"vmProberSpec": {"url": "a"}, "n": 1}, {"vmProberSpec": {}}, id="required-map"),
    ],
)
def test_a_custom_resource_is_emptied_in_one_run(converge, cluster, namespace, strategy, kind, old, new):
    named = ref("operator.victoriametrics.com/v1beta1", kind, "emptied", namespace)
    converge({**named, "spec": old}, strategy=strategy)
    with cluster.expect_no_writes():
        preview = converge({**named, "spec": new}, strategy=strategy, check_mode=True)

    real = converge({**named, "spec": new}, strategy=strategy)

    assert (cluster.get(named)["spec"], real["changes"], real["diff"]) == (new, preview["changes"], preview["diff"])
    with cluster.expect_no_writes():
        assert not converge({**named, "spec": new}, strategy=strategy)["changed"]
    converge({**named, "spec": old}, strategy=strategy, force_conflicts=False)
    assert cluster.get(named)["spec"] == old


def test_everyday_manifests_need_no_dry_run(converge):
    objects = [deployment(pod=SLOPPY_POD), service(), config_map(), secret(a="b"), widget(parts=[{"name": "a"}])]
    converge(*objects)

    assert converge(*objects)["api"]["dry_runs"] == 0
    assert converge(*objects, compare="server")["api"]["dry_runs"] == len(objects)


@pytest.mark.parametrize(
    ("old", "new", "fields"),
    [
        pytest.param(config_map(a="1", b="2"), config_map(a="1"), ["/data/b"], id="key-removed"),
        pytest.param(secret(a="1", b="2"), secret(a="1"), ["/data/b"], id="string-data-removed"),
        pytest.param(
            widget(parts=[{"name": "a"}]), widget(parts=[{"name": "b"}]), ["/spec/parts/0/name"], id="renamed"
        ),
        pytest.param(
            widget(tags=["a", "b"]), widget(tags=["b", "a"]), ["/spec/tags/0", "/spec/tags/1"], id="reordered"
        ),
        pytest.param(widget(size=1), widget(size=1, selector={}), ["/spec/selector"], id="empty-map-arrives"),
        pytest.param(widget(size=1, selector={}), widget(size=1), ["/spec/selector"], id="empty-map-goes"),
        pytest.param(widget(size=1, tags=["a"]), widget(size=1, tags=[]), ["/spec/tags"], id="list-emptied"),
        pytest.param(widget(free={"a": {"b": 1}}), widget(free={"a": {}}), ["/spec/free/a/b"], id="map-emptied"),
        pytest.param(
            deployment(pod={"containers": [container(securityContext={"runAsUser": 1})]}),
            deployment(pod={"containers": [container(securityContext={})]}),
            ["/spec/template/spec/containers/0/securityContext/runAsUser"],
            id="struct-emptied",
        ),
        pytest.param(
            widget(resources={"limits": {"cpu": "0.5"}}),
            widget(resources={"limits": {"cpu": "500m"}}),
            ["/spec/resources/limits/cpu"],
            id="looks-like-a-quantity",
        ),
        pytest.param(service(), service(ports=[{"port": 80, "protocol": "UDP"}]), ["/spec/ports/0/protocol"], id="key"),
    ],
)
def test_a_change_is_predicted_made_and_reported_once(converge, cluster, old, new, fields):
    converge(old)

    with cluster.expect_no_writes():
        preview = converge(new, check_mode=True)
    real = converge(new)

    assert [change["fields"] for change in real["changes"]] == [fields]
    assert (preview["changes"], preview["diff"]) == (real["changes"], real["diff"])
    with cluster.expect_no_writes():
        assert not converge(new)["changed"]


def test_a_diff_is_short_yaml_with_an_entry_for_each_object(converge):
    converge(deployment(), config_map("old"), apply_set="all")

    changed = deployment(pod={"containers": [container(image="example/app:2")]})
    diffs = converge(changed, config_map("new"), apply_set="all", prune=True)["diff"]

    assert [(bool(diff["before"]), bool(diff["after"])) for diff in diffs] == [
        (False, True),
        (True, False),
        (True, True),
    ]
    assert diffs[2]["after"] == (
        "spec:\n  template:\n    spec:\n      containers:\n      - name: app\n        image: example/app:2\n"
    )
    assert all((diff["before"] + diff["after"]).startswith("apiVersion: v1\nkind: ") for diff in diffs[:2])
    assert not any(word in str(diffs) for word in ("managedFields", "resourceVersion", "uid", "creationTimestamp"))


def test_drift_is_undone_and_undeclared_fields_stay(converge, cluster, namespace):
    converge(service())
    live = at(service(), namespace)
    cluster.patch(live, {"spec": {"selector": {"track": "canary"}, "sessionAffinity": "ClientIP"}}, "kubectl-edit")

    refused = converge(service(), force_conflicts=False, fails=True)
    assert ".spec.selector is managed by kubectl-edit" in refused["msg"]

    assert converge(service())["changes"][0]["fields"] == ["/spec/selector/track"]
    spec = cluster.get(live)["spec"]
    assert (spec["selector"], spec["sessionAffinity"]) == ({"app": "web"}, "ClientIP")


@pytest.mark.parametrize(
    ("wanted", "field"),
    [
        (service(), "/spec/ports/0/port"),
        (service(type="NodePort", ports=[{"name": "a", "port": 80}, {"name": "b", "port": 81}]), "/spec/ports/0/port"),
        (
            deployment(pod={"containers": [container(ports=[{"name": "web", "containerPort": 80}])]}),
            "/spec/template/spec/containers/0/ports/0/containerPort",
        ),
    ],
    ids=["unnamed", "named", "container"],
)
def test_an_edited_port_number_is_restored(converge, cluster, namespace, wanted, field):
    converge(wanted)
    before = cluster.get(at(wanted, namespace))
    cluster.patch(before, [{"op": "replace", "path": field, "value": 8080}], "kubectl-edit")

    with cluster.expect_no_writes():
        converge(wanted, force_conflicts=False, fails=True)
        preview = converge(wanted, check_mode=True)
    real = converge(wanted)

    assert [real["changes"][0]["fields"], real["changes"]] == [[field], preview["changes"]]
    assert cluster.get(before)["spec"] == before["spec"]
    assert not converge(wanted)["changed"]


def test_replace_removes_additions_and_keeps_metadata_and_allocations(converge, cluster, namespace):
    wanted = service(type="NodePort")
    converge(wanted, strategy="replace")
    before = cluster.get(at(wanted, namespace))
    theirs = {"labels": {"a": "b"}, "annotations": {"c": "d"}, "finalizers": ["example.test/hold"]}
    cluster.patch(before, {"metadata": theirs, "spec": {"sessionAffinity": "ClientIP", "externalIPs": ["192.0.2.1"]}})

    with cluster.expect_no_writes():
        preview = converge(wanted, strategy="replace", check_mode=True)

    assert converge(wanted, strategy="replace")["changes"] == preview["changes"]
    after = cluster.get(before)
    assert after["spec"] == before["spec"]
    assert theirs.items() <= after["metadata"].items()
    with cluster.expect_no_writes():
        assert not converge(wanted, strategy="replace")["changed"]


def test_client_side_applys_fields_are_taken_over(converge, cluster, namespace):
    old = at(config_map(a="1", b="2"), namespace)
    cluster.kubectl("apply", "-f", "-", stdin=str(old).replace("'", '"'))

    with cluster.expect_no_writes():
        assert "/data/b" in converge(config_map(a="1"), check_mode=True)["changes"][0]["fields"]
    converge(config_map(a="1"))

    assert cluster.get(old)["data"] == {"a": "1"}
    assert converge(config_map(a="1"))["api"]["dry_runs"] == 0


def test_adopt_managers_takes_only_those_managers_fields(converge, cluster, namespace):
    live = cluster.create(at(config_map(a="1", b="2"), namespace), manager="helm")
    cluster.patch(live, {"data": {"c": "3"}}, manager="colleague")

    converge(config_map(a="9"), adopt_managers=["helm"], force_conflicts=False)

    assert cluster.get(live)["data"] == {"a": "9", "c": "3"}


def test_an_equal_object_of_another_manager_is_written_once(converge, cluster, namespace):
    cluster.create(at(config_map(), namespace))

    (change,) = converge(config_map())["changes"]

    assert (change["action"], change["fields"], "ownership" in change["msg"]) == ("updated", [], True)
    assert converge(config_map())["api"]["dry_runs"] == 0


@pytest.mark.parametrize("strategy", ["apply", "replace"])
@pytest.mark.parametrize("by_hand", [True, False], ids=["theirs", "still-ours"])
def test_an_ignored_field_counts_on_create_only(converge, cluster, namespace, strategy, by_hand):
    options = {"ignore_fields": ["spec.replicas", "/metadata/annotations/example.test~1stamp"], "strategy": strategy}
    live = at(deployment(), namespace)
    converge(deployment(replicas=2), **options)
    if by_hand:
        cluster.patch(live, {"spec": {"replicas": 7}}, "autoscaler", "scale")

    with cluster.expect_no_writes():
        assert not converge(with_meta(deployment(replicas=3), annotations={"example.test/stamp": "1"}), **options)[
            "changed"
        ]
    assert converge(deployment(minReadySeconds=5), **options)["changes"][0]["fields"] == ["/spec/minReadySeconds"]

    assert cluster.get(live)["spec"]["replicas"] == (7 if by_hand else 2)


def test_a_field_inside_list_items_can_be_ignored(converge, cluster, namespace):
    options = {"ignore_fields": ["spec.template.spec.containers[*].image"]}
    converge(deployment(), **options)
    cluster.kubectl("set", "image", "-n", namespace, "deployment/web", "app=example/app:9")

    converge(deployment(pod={"containers": [container(name="new"), container(args=["-v"])]}), **options)

    containers = cluster.get(at(deployment(), namespace))["spec"]["template"]["spec"]["containers"]
    assert [found["image"] for found in containers] == ["example/app:1", "example/app:9"]


@pytest.mark.parametrize("strategy", ["apply", "replace"])
def test_what_a_controller_fills_in_survives(converge, cluster, namespace, plane, strategy):
    selectors = {"clusterRoleSelectors": [{"matchLabels": {"part-of": namespace}}]}
    role = {**ref(f"{RBAC}/v1", "ClusterRole", namespace), "aggregationRule": selectors, "rules": []}
    hook = {"name": "idle.example.test", "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    hook["clientConfig"] = {"url": "https://127.0.0.1:1", "caBundle": ""}
    hooks = {**ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace), "webhooks": [hook]}
    converge(role, hooks, strategy=strategy)
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    bundle = base64.b64encode(plane.authority.cert.read_bytes()).decode()
    cluster.patch(role, {"rules": rules})
    cluster.patch(hooks, [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle}])

    assert not converge(role, hooks, strategy=strategy)["changed"]
    converge(*(with_meta(manifest, labels={"a": "b"}) for manifest in (role, hooks)), strategy=strategy)

    assert cluster.get(role)["rules"] == rules
    assert cluster.get(hooks)["webhooks"][0]["clientConfig"]["caBundle"] == bundle


def test_create_only_leaves_an_existing_object_alone(converge, cluster):
    def generated(password):
        return with_meta(secret(password=password), annotations={"steadystate.k8s/create-only": "true"})

    assert converge(generated("first"))["changed"]
    with cluster.expect_no_writes():
        assert not converge(generated("second"), compare="server")["changed"]


def test_compare_server_sees_a_policy_that_came_later(converge, cluster, namespace):
    converge(widget(colour="red"))
    paint = '[JSONPatch{op: "add", path: "/spec/colour", value: "blue"}]'

    with mutating(cluster, at(widget("probe"), namespace), "example.test", "widgets", paint):
        assert not converge(widget(colour="red"))["changed"]
        assert actions(converge(widget(colour="red"), compare="server")) == {"dial": "updated"}
        with cluster.expect_no_writes():
            assert not converge(widget(colour="red"))["changed"]


def test_a_large_object_needs_no_copy_of_itself(converge, cluster, namespace):
    converge(config_map(text="x" * 900_000))

    assert "annotations" not in cluster.get(at(config_map(), namespace))["metadata"]


def test_a_few_objects_in_a_crowded_namespace_are_read_by_name(converge, cluster, namespace):
    for number in range(60):
        cluster.create(at(config_map(f"a-{number}"), namespace))

    with cluster.audit() as few:
        converge(*(config_map(f"z-{number}") for number in range(3)))
    with cluster.audit() as several:
        converge(*(config_map(f"z-{number}") for number in range(5)))

    assert not [request for request in few if request.verb == "list"]
    assert ["limit=50" in request.uri for request in several if request.verb == "list"] == [True]


def test_objects_are_returned_in_order_with_secrets_masked(converge):
    converge(service())

    objects = converge(service(), secret(key="canary"), return_objects=True)["objects"]

    assert objects[0]["spec"]["clusterIP"]
    assert objects[1]["data"] == {"key": "********"}
