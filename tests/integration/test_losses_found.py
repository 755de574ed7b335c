"""Examples of the faults that the random steps of test_nothing_is_lost.py have found."""

import pytest

from tests.support.objects import at, config_map, gadget, gadget_crd, kept, owned_by, secret, widget, with_meta
from tests.support.running import actions, row_of
from tests.support.sets_in_process import converge_sets
from tools.control_plane.admin_client import ref


@pytest.fixture
def sets(plane, namespace):
    """Run one task that prunes a set for each keyword, in their order."""

    def sets(check_mode=False, **inputs):
        own = [{"apply_set": name, "definition": objects} for name, objects in inputs.items()]
        common = {"kubeconfig": str(plane.kubeconfig), "namespace": namespace, "prune": True, "allow_empty": True}
        result = converge_sets(own, check_mode, **common)
        assert not result.get("failed"), result["msg"]
        return result

    return sets


def test_a_preview_knows_the_owners_that_another_set_would_write(cluster, namespace, sets):
    sets(shop=[secret(key="a")], bank=[config_map()])
    dependent = owned_by(config_map(), cluster.get(at(secret(), namespace)))

    for check_mode in (True, False):
        result = sets(check_mode, shop=[], bank=[dependent])

        assert row_of(result, "login")["spared"] == [f"ConfigMap {namespace}/settings"]


def test_a_patch_is_taken_back_after_another_set_has_let_go_of_the_object(cluster, namespace, as_set):
    theirs = cluster.create(at(config_map(colour="red"), namespace), "someone")
    patches = {"state": "patched", "apply_set": "tweaks", "allow_empty": True}
    as_set(config_map(size="large"))
    as_set(config_map(shape="round"), **patches)
    as_set(allow_empty=True)

    as_set(**patches)

    assert cluster.get(theirs)["data"] == {"colour": "red"}


@pytest.mark.parametrize("is_created", [False, True], ids=["before-the-delete", "after-the-create"])
def test_check_mode_predicts_the_run_after_a_killed_recreate(proxy, converge, predicted, is_created):
    options = {"recreate": True, "ignore_fields": ["spec.size"]}
    converge(widget(serial="old", size=7))
    path = "steadystate-handover-" if is_created else "/widgets/"
    proxy.inject(
        lambda exchange: exchange.refuse(400, "BadRequest"),
        lambda exchange: exchange.command == "DELETE" and exchange.is_write and path in exchange.path,
    )
    converge(widget(serial="new", size=1), **options, kubeconfig=str(proxy.kubeconfig), fails=True)

    result = predicted(converge, widget(serial="new" if is_created else "old", size=1), **options)

    assert (result["changed"], actions(result)) == (True, {})


def test_the_run_after_a_kept_member_has_moved_to_a_later_set_is_quiet(cluster, sets):
    moving = kept(secret(key="a"))
    sets(shop=[moving, config_map()], bank=[])
    sets(shop=[config_map()], bank=[moving])

    with cluster.expect_no_writes():
        assert sets(shop=[config_map()], bank=[moving])["changed"] is False


def test_an_overwritten_key_stays_however_often_a_set_comes_and_goes(cluster, namespace, as_set):
    theirs = cluster.create(at(config_map(colour="red", shape="round"), namespace), "someone")

    for visit, part in enumerate([{"colour": "blue"}, {"colour": "blue"}, {"shape": "round"}]):
        as_set(config_map(size="large", **part))
        as_set(allow_empty=True)

        assert cluster.get(theirs)["data"] == {"colour": "blue", "shape": "round"}, visit


@pytest.mark.parametrize("prune", [False, True])
def test_a_set_of_patches_is_quiet_while_an_object_is_missing(cluster, as_set, prune):
    as_set(config_map(), state="patched", prune=prune)

    with cluster.expect_no_writes():
        assert as_set(config_map(), state="patched", prune=prune)["changed"] is False


@pytest.mark.parametrize("shape", ["round", None], ids=["adds-a-key", "does-nothing"])
def test_a_set_of_patches_is_quiet_after_another_set_has_let_go_of_the_object(cluster, namespace, as_set, shape):
    cluster.create(at(config_map(colour="red"), namespace), "someone")
    as_set(config_map(size="large"))
    as_set(config_map(shape=shape), state="patched", apply_set="tweaks")
    as_set(allow_empty=True)

    with cluster.expect_no_writes():
        assert as_set(config_map(shape=shape), state="patched", apply_set="tweaks")["changed"] is False


@pytest.mark.parametrize("exists", [False, True], ids=["missing", "another-set's"])
def test_a_patch_that_does_nothing_is_quiet_after_a_postponed_prune(plane, cluster, namespace, as_set, exists):
    if exists:
        as_set(secret(key="a"), apply_set="bank")
    cluster.create(at(config_map(colour="red"), namespace), "someone")

    def changes(*patches):
        sets = [{"apply_set": "tweaks", "state": "patched", "definition": patches}, {"apply_set": "shop"}]
        common = {"kubeconfig": str(plane.kubeconfig), "namespace": namespace, "prune": True, "allow_empty": True}
        result = converge_sets(sets, definition=[], **common)
        assert not result.get("failed"), result["msg"]
        return result["changed"]

    idle = {**secret(), "stringData": {"other": None}}

    assert [changes(config_map(size="large"), idle), changes(idle), changes(idle)] == [True, True, False]


def test_a_set_is_gone_once_its_kept_member_has_gone_with_its_crd(cluster, namespace, as_set):
    group = f"{namespace}.example.test"
    as_set(gadget_crd(group), kept(gadget(group)))

    as_set(gadget_crd(group), state="absent", delete_contents=True)

    assert cluster.get(at(config_map("steadystate-set-shop"), namespace)) is None


def test_a_preview_knows_that_a_patch_with_a_null_makes_a_member(plane, cluster, namespace, as_set):
    as_set(secret(key="a"))
    theirs = owned_by(config_map(colour="red", shape="round"), cluster.get(at(secret(), namespace)))
    cluster.create(at(theirs, namespace), "someone")
    patches = {"apply_set": "tweaks", "state": "patched", "definition": [config_map(colour="blue", shape=None)]}
    task = [{"apply_set": "shop", "prune": True, "allow_empty": True, "definition": []}, patches]

    for check_mode in (True, False):
        result = converge_sets(task, check_mode, kubeconfig=str(plane.kubeconfig), namespace=namespace)

        assert row_of(result, "login")["spared"] == [f"ConfigMap {namespace}/settings"]


def test_a_set_of_patches_rests_when_a_patched_object_has_gone(as_set, cluster, namespace):
    theirs = cluster.create(at(secret(), namespace))
    patch = with_meta(ref("v1", "Secret", theirs["metadata"]["name"]), labels={"team": "shop"})
    as_set(patch, state="patched")
    cluster.delete(theirs)

    with cluster.expect_no_writes():
        assert not as_set(patch, state="patched")["changed"]
