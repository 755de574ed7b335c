"""Which members a prune may delete, and what stops it."""

import json
import threading
import time

import pytest

from tests.support.objects import (
    at,
    config_map,
    deployment,
    gadget_crd,
    job,
    kept,
    rule,
    secret,
    service,
    widget,
    with_meta,
)
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

PART_OF = "applyset.kubernetes.io/part-of"
BASE = config_map("base")
ONLY_REPLICAS = {**ref("apps/v1", "Deployment", "web"), "spec": {"replicas": 3}}


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


@pytest.fixture(params=["this release", "the first release"])
def join(request, as_set, cluster, namespace, live):
    """Add a manifest to the set. The first release wrote the set's label alone, by a plain server-side apply."""

    def join(manifest):
        if request.param == "this release":
            return as_set(BASE, manifest)
        as_set(BASE)
        labels = {**manifest["metadata"].get("labels", {}), PART_OF: live(BASE)["metadata"]["labels"][PART_OF]}
        cluster.apply(at(with_meta(manifest, labels=labels), namespace), "steadystate")
        kinds = {"applyset.kubernetes.io/contains-group-kinds": "ConfigMap,Deployment.apps,Secret,Widget.example.test"}
        return cluster.patch(
            live(config_map("steadystate-set-shop")), {"metadata": {"annotations": kinds}}, "steadystate"
        )

    return join


@pytest.mark.parametrize("made_by", ["create", "apply"])
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        pytest.param(config_map("theirs", a="1"), config_map("theirs", b="2", c="3"), id="keys"),
        pytest.param(secret("theirs", a="1"), with_meta(ref("v1", "Secret", "theirs"), labels={"a": "b"}), id="label"),
        pytest.param(widget("theirs", colour="red"), widget("theirs", shiny=True), id="custom"),
        pytest.param(deployment(), {**ONLY_REPLICAS, "spec": {"minReadySeconds": 5}}, id="workload"),
    ],
)
def test_prune_takes_back_only_what_the_set_added(
    as_set, predicted, join, cluster, namespace, live, theirs, ours, made_by
):
    before = getattr(cluster, made_by)(at(theirs, namespace), "installer")
    join(ours)

    result = predicted(as_set, BASE)

    after = live(theirs)
    assert list(actions(result).values()) == ["updated"]
    assert [after.get(key) for key in ("data", "spec")] == [before.get(key) for key in ("data", "spec")]
    assert (after["metadata"]["uid"], after["metadata"].get("labels")) == (before["metadata"]["uid"], None)
    with cluster.expect_no_writes():
        assert not as_set(BASE)["changed"]


def test_an_object_with_no_fields_is_someone_elses_too(as_set, live):
    account = eventually(lambda: live(ref("v1", "ServiceAccount", "default")), "the default ServiceAccount")
    as_set(BASE, {**ref("v1", "ServiceAccount", "default"), "imagePullSecrets": [{"name": "registry"}]})

    as_set(BASE)

    assert (live(account)["metadata"]["uid"], live(account).get("imagePullSecrets")) == (
        account["metadata"]["uid"],
        None,
    )


def test_a_required_value_stays_when_the_sets_fields_are_removed(as_set, cluster, namespace, live):
    cluster.create(at(deployment(), namespace))
    image = {"template": {"spec": {"containers": [{"name": "app", "image": "example/app:2"}]}}}
    as_set(BASE, {**ONLY_REPLICAS, "spec": image})

    assert "So do our values" in warned(as_set(BASE))

    after = live(deployment())
    assert after["spec"]["template"]["spec"]["containers"][0]["image"] == "example/app:2"
    assert "labels" not in after["metadata"]


@pytest.mark.parametrize("manifest", [config_map("ours"), deployment()], ids=["config-map", "deployment"])
def test_what_the_set_made_is_pruned_though_others_added_to_it(as_set, join, cluster, live, manifest):
    join(manifest)
    added = {"data": {"theirs": "1"}} if "data" in manifest else {"spec": {"minReadySeconds": 5}}
    cluster.patch(live(manifest), {**added, "metadata": {"annotations": {"seen": "yes"}}})

    assert list(actions(as_set(BASE)).values()) == ["deleted"]


@pytest.mark.parametrize("verb", ["create", "apply"])
@pytest.mark.parametrize("manifest", [config_map("ours"), deployment(), service()], ids=lambda each: each["kind"])
def test_what_kubectl_made_from_the_same_manifest_is_pruned(as_set, cluster, namespace, manifest, verb):
    cluster.kubectl(verb, "-f", "-", stdin=json.dumps(at(manifest, namespace)))
    as_set(BASE, manifest)

    assert list(actions(as_set(BASE)).values()) == ["deleted"]


def test_a_released_member_is_not_written_again(as_set, cluster, namespace, live):
    as_set(BASE)
    labels = {PART_OF: live(BASE)["metadata"]["labels"][PART_OF]}
    cluster.apply(at(with_meta(config_map("old"), labels=labels), namespace), "steadystate")

    with cluster.expect_no_writes():
        assert as_set(BASE, config_map("old"))["api"]["dry_runs"] == 0


@pytest.mark.parametrize("how", ["create-only", "ignored"])
def test_the_sets_label_and_keep_are_always_written(as_set, predicted, cluster, live, how):
    annotations = {"steadystate.k8s/create-only": "true"} if how == "create-only" else {}
    options = {"ignore_fields": ["metadata.labels", "metadata.annotations", "data"]} if how == "ignored" else {}
    password = with_meta(secret(a="first", b="first"), annotations=annotations)
    as_set(BASE, password, apply_set="monolith", **options)
    rotated = cluster.patch(live(password), {"stringData": {"a": "rotated"}})

    assert "taken from the set monolith" in warned(predicted(as_set, password, **options))
    assert actions(as_set(BASE, apply_set="monolith")) == {}
    as_set(with_meta(password, annotations={**annotations, "steadystate.k8s/keep": "true"}), **options)
    assert row_of(as_set(config_map("other")), "login")["reason"] == "Kept"
    assert live(password)["data"] == rotated["data"]

    as_set(password, **options)
    assert actions(as_set(config_map("other")))["login"] == "deleted"


def test_a_set_that_only_adds_to_another_sets_member_does_not_delete_it(as_set, live):
    as_set(config_map(a="1"), apply_set="monolith")
    as_set(BASE, config_map(b="2"), field_manager="addon")

    as_set(BASE, field_manager="addon")

    assert live(config_map())["data"] == {"a": "1"}


def test_absent_skips_another_sets_member(as_set, converge, predicted):
    as_set(config_map(), apply_set="monolith")

    result = predicted(converge, config_map(), state="absent", apply_set="shop")

    assert (actions(result), "member of the set monolith" in warned(result)) == ({"settings": "skipped"}, True)
    assert actions(converge(config_map(), state="absent")) == {"settings": "deleted"}


def test_members_of_an_earlier_field_manager_are_reported_until_it_is_adopted(as_set, cluster):
    as_set(BASE, secret(a="b"))
    as_set(BASE, field_manager="pipeline")

    with cluster.expect_no_writes():
        result = as_set(BASE, field_manager="pipeline")

    assert (row_of(result, "login")["reason"], "add steadystate to adopt_managers" in warned(result)) == (
        "OtherManager",
        True,
    )
    assert actions(as_set(BASE, field_manager="pipeline", adopt_managers=["steady*"]))["login"] == "deleted"


def test_a_member_that_a_newer_run_adds_is_spared_and_stays_listed(as_set, plane, namespace, live):
    as_set(BASE, secret("old", a="b"))

    def newer_run():
        eventually(lambda: live(job()), "the older run to wait")
        as_set(BASE, job(), secret("new", a="b"), prune=False)
        plane.node.set_pods(namespace, "job-name=once", "Succeeded")

    threading.Thread(target=newer_run).start()

    assert actions(as_set(BASE, job(), wait=True)) == {"once": "created", "old": "deleted"}
    assert actions(as_set(BASE, job())) == {"new": "deleted"}


def test_a_member_made_before_a_slow_run_lists_the_set_is_spared(as_set, proxy):
    as_set(BASE)

    def newer_run_first(asked):
        time.sleep(1.1)  # creationTimestamp counts whole seconds
        as_set(BASE, config_map("new"))
        asked.forward()

    proxy.inject(newer_run_first, lambda asked: "part-of" in asked.path)

    assert row_of(as_set(BASE, kubeconfig=str(proxy.kubeconfig)), "new")["reason"] == "Newer"


@pytest.mark.parametrize("mistake", ["namespace", "kind"])
def test_a_rejected_kind_or_namespace_is_not_kept_in_the_parent(as_set, cluster, namespace, mistake):
    options = {
        "api_key": cluster.account(namespace, "narrow", [rule("get list create patch delete", "", "configmaps")])
    }
    wrong = at(config_map("wrong"), f"{namespace}-tpyo") if mistake == "namespace" else secret("wrong", a="b")
    as_set(BASE, config_map("old"), **options)
    as_set(BASE, config_map("old"), wrong, **options, fails=True)

    assert actions(as_set(BASE, **options)) == {"old": "deleted"}


def test_a_namespace_that_may_not_be_listed_fails_with_advice_unless_it_is_gone(
    as_set, converge, cluster, namespace, new_namespace
):
    options = {
        "api_key": cluster.account(namespace, "narrow", [rule("get list create patch delete", "", "configmaps")])
    }
    cluster.grant(namespace, "narrow", [rule("get", "", "namespaces")], None)
    afar = new_namespace()
    as_set(BASE, at(config_map("afar"), afar))

    assert "kubectl edit -n" in as_set(BASE, **options, fails=True)["msg"]

    converge(ref("v1", "Namespace", afar), state="absent", delete_contents=True, wait=True)
    assert as_set(BASE, **options)["changes"] == []


@pytest.mark.parametrize("gap", ["empty-file", "empty-folder", "link", "template"])
def test_a_gap_in_src_stops_a_prune_that_has_something_to_delete(run, cluster, namespace, tmp_path, gap):
    main = tmp_path / "main"
    extra = tmp_path / "extra"
    for folder in (main, extra):
        folder.mkdir()
        (folder / "all.yaml").write_text(json.dumps(config_map(folder.name)))
    options = {"src": [str(main), str(extra)], "namespace": namespace, "apply_set": "shop", "prune": True}
    run("converge", **options)
    (extra / "all.yaml").unlink()
    culprit = {"empty-file": extra / "all.yaml", "link": extra / "linked", "template": main / "all.yaml.j2"}.get(
        gap, extra
    )
    if gap == "link":
        culprit.symlink_to(tmp_path / "nowhere")
    elif gap != "empty-folder":
        culprit.write_text("")

    with cluster.expect_no_writes():
        assert f"{culprit} is " in run("converge", **options, fails=True)["msg"]
    assert actions(run("converge", **options, allow_empty=True)) == {"extra": "deleted"}
    assert f"{culprit} is " in warned(run("converge", **options))


@pytest.mark.parametrize("check_mode", [False, True])
def test_max_deletions_counts_prunes_and_recreations_before_the_first_delete(as_set, cluster, check_mode):
    as_set(BASE, config_map("old"), kept(config_map("kept")), widget(serial="1"), job())
    new = [BASE, widget(serial="2"), job(image="example/app:2")]
    options = {"recreate": True, "check_mode": check_mode}

    with cluster.expect_no_writes():
        result = as_set(*new, **options, max_deletions=2, fails=True)

    assert result["reason"] == "TooManyDeletions"
    assert [name in result["msg"] for name in ("/old", "/dial", "/once", "/kept")] == [True, True, True, False]
    assert as_set(*new, **options, max_deletions=3)["summary"]["recreated"] == 2


def test_max_deletions_counts_what_absent_finds_and_the_rest_of_the_set(as_set, cluster):
    as_set(BASE, config_map("other"))
    named = [BASE, config_map("never-made")]

    with cluster.expect_no_writes():
        assert "would delete 2 objects" in as_set(*named, state="absent", max_deletions=1, fails=True)["msg"]
    assert as_set(*named, state="absent", max_deletions=2)["summary"]["deleted"] == 2


def test_a_project_counts_as_a_namespace(as_set, converge, cluster, namespace):
    zone = {
        "zone": {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "immutable"}]}
    }
    crd = gadget_crd("project.openshift.io", zone)
    crd["metadata"]["name"] = "projects.project.openshift.io"
    crd["spec"].update(scope="Cluster", names={"kind": "Project", "plural": "projects"})
    project = {**ref("project.openshift.io/v1", "Project", namespace), "spec": {"zone": "a"}}
    converge(crd)
    as_set(BASE, project)

    with cluster.expect_no_writes():
        refused = as_set(BASE, {**project, "spec": {"zone": "b"}}, recreate=True, fails=True)
        assert row_of(as_set(BASE), namespace)["reason"] == "Spared"

    assert "recreate never deletes a Project" in refused["msg"]
    converge(crd, state="absent", wait=True, delete_contents=True)
