from types import SimpleNamespace

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.converge.sets.releases import releases_in
from tests.support.objects import at, claim, config_map, gadget, gadget_crd, secret, service, widget, with_meta
from tests.support.running import actions
from tools.control_plane.admin_client import ref

KINDS = "applyset.kubernetes.io/contains-group-kinds"


@pytest.fixture
def parent(namespace):
    return ref("v1", "ConfigMap", "steadystate-set-shop", namespace)


def test_the_last_object_of_a_kind_or_namespace_is_pruned_as_predicted(
    as_set, cluster, namespace, new_namespace, parent
):
    role = ref("rbac.authorization.k8s.io/v1", "ClusterRole", namespace)
    as_set(config_map(), widget(), role, at(config_map("afar"), new_namespace()))

    with cluster.expect_no_writes():
        preview = as_set(config_map(), check_mode=True)
    real = as_set(config_map())

    assert actions(real) == {"dial": "deleted", "afar": "deleted", namespace: "deleted"}
    assert (preview["changes"], preview["diff"]) == (real["changes"], real["diff"])
    assert cluster.get(parent)["metadata"]["annotations"][KINDS] == "ConfigMap"
    with cluster.expect_no_writes():
        assert not as_set(config_map())["changed"]


def test_unmanaged_objects_copies_and_another_sets_members_are_not_pruned(as_set, cluster, namespace):
    as_set(config_map("ours"), config_map("moving"))
    original = cluster.get(at(config_map("ours"), namespace))
    labels = original["metadata"]["labels"]
    cluster.create(with_meta(original, name="with-managed-fields", resourceVersion=""))
    cluster.create(at(config_map("unmanaged"), namespace))
    cluster.create(at(with_meta(config_map("copy"), labels=labels), namespace))
    cluster.apply(at(with_meta(config_map("applied-copy"), labels=labels), namespace))
    as_set(config_map("moving"), apply_set="other")

    assert actions(as_set(service())) == {"web": "created", "ours": "deleted"}


def test_a_member_that_a_controller_has_taken_stays(as_set, cluster, namespace):
    as_set(service(), config_map())
    owner = {"apiVersion": "v1", "kind": "Service", "name": "web", "uid": "1", "controller": True}
    cluster.patch(at(config_map(), namespace), {"metadata": {"ownerReferences": [owner]}})

    assert actions(as_set(service())) == {"settings": "skipped"}


def test_kinds_that_hold_data_are_not_pruned_and_get_a_warning(as_set, cluster, namespace):
    kept = with_meta(config_map("kept"), annotations={"steadystate.k8s/keep": "true"})
    never_pruned = [claim(), ref("v1", "Namespace", f"{namespace}-own"), gadget_crd(f"{namespace}.example.test")]
    as_set(service(), kept, *never_pruned)

    with cluster.expect_no_writes():
        result = as_set(service())

    assert (result["changed"], result["summary"]["skipped"]) == (False, 4)
    assert ["never pruned" in warning for warning in result["warnings"]] == [True] * 3


def test_nothing_is_pruned_after_a_failure(as_set, cluster, namespace):
    as_set(config_map())

    result = as_set(service(portz=1), fails=True)

    assert result["warnings"] == ["Nothing was pruned, because an object failed."]
    assert actions(as_set(service())) == {"web": "created", "settings": "deleted"}


def test_empty_input_needs_allow_empty(as_set, cluster):
    as_set(config_map())

    with cluster.expect_no_writes():
        assert "allow_empty" in as_set("# nothing\n---\n", fails=True)["msg"]
    assert actions(as_set(allow_empty=True)) == {"settings": "deleted"}
    assert not as_set(allow_empty=True)["changed"]


def test_another_api_version_or_an_explicit_namespace_is_the_same_object(as_set, converge, namespace):
    group = f"{namespace}.example.test"
    converge(gadget_crd(group, versions=("v1", "v2")))
    as_set(gadget(group, size=1), config_map())

    assert as_set(gadget(group, version="v2", size=1), at(config_map(), namespace))["summary"]["deleted"] == 0
    assert not as_set(gadget(group, version="v2", size=1), config_map())["changed"]


def test_a_set_that_ran_without_prune_still_knows_its_members(as_set):
    as_set(secret(a="b"), prune=False)
    as_set(config_map(), prune=False)

    assert actions(as_set(config_map())) == {"login": "deleted"}


def test_a_kind_whose_crd_is_gone_is_forgotten(as_set, converge, namespace):
    crd = gadget_crd(f"{namespace}.example.test")
    converge(crd)
    as_set(gadget(crd["spec"]["group"]), config_map())
    converge(crd, state="absent", delete_contents=True, wait=True)

    assert as_set(config_map())["summary"]["deleted"] == 0
    assert not as_set(config_map())["changed"]


def test_absent_with_prune_deletes_the_members_and_the_parent(as_set, cluster, parent):
    as_set(config_map(), service())

    assert actions(as_set(config_map(), state="absent")) == {"settings": "deleted", "web": "deleted"}
    assert not cluster.get(parent)
    assert not as_set(config_map(), state="absent")["changed"]


def test_someone_elses_config_map_is_never_taken_for_the_parent(as_set, cluster, parent):
    cluster.create(parent)

    with cluster.expect_no_writes():
        assert "Choose another apply_set" in as_set(config_map(), fails=True)["msg"]


def test_a_set_in_the_first_stored_format_is_still_read(converge, cluster):
    """Never change this data: a cluster that the first release converged may hold exactly this."""
    set_id = "applyset-_vd2lxL_yjoBC_8mMqX3RPS3-vLM8lu1T9HjxCOhj_w-v1"
    cluster.create(ref("v1", "Namespace", "frozen-set"))
    annotations = {
        "applyset.kubernetes.io/tooling": "steadystate.k8s/v1",
        "applyset.kubernetes.io/additional-namespaces": "",
        KINDS: "Widget.example.test",
    }
    stored = ref("v1", "ConfigMap", "steadystate-set-shop", "frozen-set")
    cluster.apply(
        with_meta(stored, labels={"applyset.kubernetes.io/id": set_id}, annotations=annotations), "steadystate"
    )
    cluster.apply(
        with_meta(at(widget(), "frozen-set"), labels={"applyset.kubernetes.io/part-of": set_id}), "steadystate"
    )

    result = converge(config_map(), namespace="frozen-set", apply_set="shop", prune=True)

    assert actions(result) == {"settings": "created", "dial": "deleted"}


def test_a_sets_records_in_their_first_format_are_still_read(converge, run, cluster):
    """Never change this data."""
    cluster.create(ref("v1", "Namespace", "frozen-records"))
    theirs = cluster.create(at(config_map("dns", zone="theirs"), "frozen-records"))
    options = {"namespace": "frozen-records", "apply_set": "shop"}
    converge(config_map("dns", extra="1"), state="patched", **options)
    data = {"not_created": "Service frozen-records/web\nWidget frozen-records/dial", "releases": "front\nback"}
    parent = cluster.patch(ref("v1", "ConfigMap", "steadystate-set-shop", "frozen-records"), {"data": data})

    [found] = run("apply_set_info", namespace="frozen-records")["sets"]

    assert found["msg"] == "Its last run could not create Service frozen-records/web, Widget frozen-records/dial."
    assert releases_in(SimpleNamespace(data=parent["data"])) == ["front", "back"]
    assert list(cluster.get(theirs)["metadata"]["annotations"]) == ["steadystate.k8s/added-by-cdf1ecfe4c0e"]


@pytest.mark.parametrize(("share", "action"), [("whole", "deleted"), ("part", "updated")])
def test_a_members_share_in_the_first_stored_format_is_still_read(as_set, cluster, namespace, parent, share, action):
    as_set(config_map())
    set_id = cluster.get(parent)["metadata"]["labels"]["applyset.kubernetes.io/id"]
    member = ref("v1", "ConfigMap", "old", namespace)
    cluster.create({**member, "data": {"theirs": "a"}})
    labels = {"applyset.kubernetes.io/part-of": set_id, "steadystate.k8s/share": share}
    cluster.apply(with_meta({**member, "data": {"ours": "b"}}, labels=labels), "steadystate")

    assert actions(as_set(config_map())) == {"old": action}
