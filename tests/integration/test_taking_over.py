"""A task that sets only some fields removes no others, and a task that overrides another manager reports it."""

import json

import pytest

from tests.support.objects import at, claim, config_map, container, deployment, job, secret, widget, with_meta
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref

LABEL_ONLY = with_meta(ref("v1", "ConfigMap", "settings"), labels={"team": "a"})


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


@pytest.fixture
def kubectl_apply(cluster, namespace):
    return lambda manifest: cluster.kubectl("apply", "-f", "-", stdin=json.dumps(at(manifest, namespace)))


def with_env(*names):
    return deployment(pod={"containers": [container(env=[{"name": name, "value": "1"} for name in names])]})


def env_of(workload):
    return [variable["name"] for variable in workload["spec"]["template"]["spec"]["containers"][0]["env"]]


@pytest.mark.parametrize(
    ("manifest", "options", "data"),
    [
        pytest.param(LABEL_ONLY, {}, {"a": "1"}, id="metadata-only"),
        pytest.param(LABEL_ONLY, {"strategy": "replace"}, {"a": "1"}, id="metadata-only-replace"),
        pytest.param(config_map(b="2"), {"field_manager": "addon"}, {"a": "1", "b": "2"}, id="own-manager"),
        pytest.param(
            config_map(b="2"), {"state": "patched", "adopt_managers": ["*"]}, {"a": "1", "b": "2"}, id="patched"
        ),
        pytest.param(config_map(b="2"), {}, {"b": "2"}, id="whole"),
        pytest.param(
            config_map(b="2"), {"field_manager": "x", "adopt_managers": ["kubectl-*"]}, {"b": "2"}, id="named"
        ),
    ],
)
def test_client_side_apply_is_adopted_only_by_a_whole_manifest(
    converge, predicted, kubectl_apply, cluster, live, manifest, options, data
):
    kubectl_apply(config_map(a="1"))

    result = predicted(converge, manifest, **options)

    assert live(manifest)["data"] == data
    assert ("from kubectl-client-side-apply removes data.a." in warned(result)) == ("a" not in data)
    with cluster.expect_no_writes():
        converge(manifest, **options)


def test_adopting_an_equal_object_gives_no_warning(converge, kubectl_apply):
    kubectl_apply(with_env("A"))

    result = converge(with_env("A"))

    assert ("warnings" in result, "managers" in row_of(result, "web")) == (False, False)


def test_patches_accumulate_and_do_not_conflict_with_the_task_that_has_the_whole_object(
    converge, predicted, cluster, live
):
    def adding(name):
        pod = {"containers": [{"name": "app", "env": [{"name": name, "value": "1"}]}]}
        return {**ref("apps/v1", "Deployment", "web"), "spec": {"template": {"spec": pod}}}

    converge(with_env("A"))
    for name in "BC":
        assert actions(predicted(converge, adding(name), state="patched")) == {"web": "updated"}

    assert env_of(live(deployment())) == ["A", "B", "C"]
    with cluster.expect_no_writes():
        results = [converge(with_env("A")), *(converge(adding(name), state="patched") for name in "BCA")]
    assert not any(result["changed"] for result in results)


def test_a_patch_under_the_creators_field_manager_removes_nothing(converge, live):
    converge(secret(a="1"), field_manager="mine")

    converge(secret(b="2"), field_manager="mine", state="patched")

    assert sorted(live(secret())["data"]) == ["a", "b"]


def test_a_patch_skips_what_is_not_there_and_never_recreates(converge, cluster):
    converge(widget(serial="1"))

    with cluster.expect_no_writes():
        skipped = converge(config_map(), ref("nowhere.test/v1", "Thing", "a"), state="patched")
        refused = converge(widget(serial="2"), state="patched", recreate=True, fails=True)

    assert (skipped["changed"], skipped["summary"]["skipped"], len(skipped["warnings"])) == (False, 2, 2)
    assert "never deletes" in refused["msg"]


def test_a_set_of_patches_takes_them_back(as_set, cluster, namespace, live):
    for name in ("one", "two"):
        cluster.create(at(config_map(name, a="1"), namespace))
    as_set(config_map("one", b="2"), config_map("two", a="1", b="2"), state="patched")

    assert actions(as_set(config_map("one", b="2"), state="patched")) == {"two": "updated"}
    assert live(config_map("two"))["data"] == {"a": "1"}


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        (config_map(a="1", b="2"), config_map(a="1"), "data.b"),
        (with_env("A", "B"), with_env("A"), "spec.template.spec.containers[name=app].env[name=B]"),
    ],
    ids=["key", "list-item"],
)
def test_a_field_that_stays_for_another_manager_is_named(converge, predicted, cluster, namespace, old, new, field):
    cluster.apply(at(old, namespace), "helm")
    converge(old)

    [warning] = predicted(converge, new)["warnings"]

    assert f": {field} left the manifest, but stays because helm owns it too" in warning
    assert "add helm to adopt_managers" in warning
    assert f"from helm removes {field}." in warned(converge(new, adopt_managers=["helm"]))


def test_hand_edits_are_undone_by_a_pattern_but_a_restart_is_not(converge, predicted, cluster, namespace, live):
    options = {"adopt_managers": ["kubectl-*"]}
    converge(with_env("A"), **options)
    cluster.kubectl("-n", namespace, "set", "env", "deployment/web", "DEBUG=1")
    cluster.kubectl("-n", namespace, "rollout", "restart", "deployment/web")

    assert row_of(predicted(converge, with_env("A"), **options), "web")["managers"] == ["kubectl-set"]

    after = live(deployment())
    assert env_of(after) == ["A"]
    assert "kubectl.kubernetes.io/restartedAt" in after["spec"]["template"]["metadata"]["annotations"]
    with cluster.expect_no_writes():
        converge(with_env("A"), **options)


def test_an_update_names_only_the_managers_that_it_undoes(converge, cluster, live):
    converge(config_map(a="1", b="1", c="1"))
    for manager, key in (("night-shift", "a"), ("day-shift", "b"), ("bystander", "d")):
        cluster.patch(live(config_map()), {"data": {key: "9"}}, manager)

    assert row_of(converge(config_map(a="1", b="1", c="2")), "settings")["managers"] == ["day-shift", "night-shift"]
    assert "managers" not in row_of(converge(config_map(a="1", b="1", c="3")), "settings")


def test_recreate_does_not_lose_the_keys_of_others(converge, cluster, namespace):
    cluster.create(at({**config_map(a="1", theirs="1"), "immutable": True}, namespace), "installer")

    with cluster.expect_no_writes():
        assert (
            "would lose the keys that others set (theirs)"
            in converge(config_map(a="2"), recreate=True, fails=True)["msg"]
        )
    assert actions(converge(config_map(a="2"), recreate=True, adopt_managers=["installer"])) == {
        "settings": "recreated"
    }


def test_what_an_earlier_apply_sent_of_an_export_is_not_removed(converge, cluster, namespace, live):
    bound = with_meta(claim(), annotations={"pv.kubernetes.io/bind-completed": "yes"})
    cluster.apply(at(bound, namespace), "steadystate")
    cluster.create(at(job(), namespace))
    exported = with_meta(live(job()), managedFields=None)
    # Older servers export this field as null, and no release of ours has sent a null.
    exported["spec"]["template"]["metadata"].pop("creationTimestamp", None)
    cluster.apply(exported, "steadystate")

    with cluster.expect_no_writes():
        converge(bound, exported)


def test_replace_leaves_the_replicas_that_an_autoscaler_of_any_name_set(converge, cluster, live):
    converge(deployment(replicas=2), strategy="replace")
    cluster.patch(live(deployment()), {"spec": {"replicas": 7}}, "vpa-recommender", "scale")

    converge(deployment(), strategy="replace")

    assert live(deployment())["spec"]["replicas"] == 7


@pytest.mark.parametrize(
    ("spec", "ignored", "warns"),
    [({"replicas": 2}, [], True), ({"replicas": 2}, ["/spec/replicas"], False), ({}, [], False)],
)
def test_an_autoscaler_and_declared_replicas_get_a_warning(converge, spec, ignored, warns):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = {
        **ref("autoscaling/v2", "HorizontalPodAutoscaler", "web"),
        "spec": {"scaleTargetRef": target, "maxReplicas": 5},
    }

    result = converge(deployment(**spec), deployment("other", replicas=1), scaler, ignore_fields=ignored)

    assert ["Add spec.replicas to ignore_fields" in each for each in result.get("warnings", [])] == [True] * warns
