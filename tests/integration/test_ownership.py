"""converge deletes and overwrites only what is its own."""

import json

import pytest

from tests.support.objects import (
    at,
    claim,
    config_map,
    deployment,
    gadget,
    gadget_crd,
    kept,
    owned_by,
    rule,
    secret,
    service,
    stateful_set,
    widget,
    with_meta,
)
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

BASE = config_map("base")
PART_OF = "applyset.kubernetes.io/part-of"


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


def stays(found):
    return bool(found) and "deletionTimestamp" not in found["metadata"]


def reasons(result):
    return {row["name"]: row.get("reason", row["action"]) for row in result["changes"]}


class TestRemovingASet:
    @pytest.mark.parametrize("prune", [True, False])
    def test_only_what_it_holds_is_taken(self, as_set, predicted, cluster, namespace, new_namespace, live, prune):
        theirs = ref("v1", "Namespace", new_namespace())
        cluster.create(at(config_map("shared", theirs="1"), namespace))
        members = [BASE, config_map("shared", mine="1"), with_meta(theirs, labels={"team": "shop"}), claim()]
        members += [kept(secret("annotated", a="1")), secret("ruled", a="1"), secret("skipped", a="1")]
        as_set(*members)
        cluster.create(at(config_map("stranger"), namespace))
        rules = [{"match": {"name": "ruled"}, "keep": True}, {"match": {"name": "skipped"}, "skip": True}]
        options = {"state": "absent", "rules": rules, "prune": prune}

        result = predicted(as_set, *members, config_map("stranger"), **options)

        assert reasons(result) == {
            **dict.fromkeys(["base", "data"], "deleted"),
            **dict.fromkeys(["shared", theirs["metadata"]["name"]], "updated"),
            **dict.fromkeys(["annotated", "ruled"], "Kept"),
            "stranger": "NotInSet",
        }
        assert live(config_map("shared"))["data"] == {"theirs": "1"}
        assert list(cluster.get(theirs)["metadata"]["labels"]) == ["kubernetes.io/metadata.name"]
        assert stays(live(secret("skipped")))
        assert not as_set(*members, **options)["changed"]

    def test_a_namespace_that_the_manifest_only_repeats_stays(self, as_set, cluster, new_namespace):
        theirs = ref("v1", "Namespace", new_namespace())
        as_set(theirs)

        as_set(theirs, state="absent")

        assert stays(cluster.get(theirs))

    def test_claims_that_it_does_not_name_stay(self, as_set, cluster, namespace):
        as_set(stateful_set())
        data = ref("v1", "PersistentVolumeClaim", "data-db-0", namespace)
        eventually(lambda: (cluster.get(data) or {}).get("metadata", {}).get("ownerReferences"), "an owned claim")

        removal = as_set(stateful_set(), state="absent", wait=True)

        assert row_of(removal, "db")["spared"] == [f"PersistentVolumeClaim {namespace}/data-db-0"]
        assert stays(cluster.get(data))

    def test_with_no_set_a_kept_object_is_deleted(self, as_set, converge, live):
        as_set(kept(BASE))

        assert actions(converge(kept(BASE), state="absent")) == {"base": "deleted"}


class TestTakingBack:
    @pytest.mark.parametrize("state", ["present", "patched"])
    def test_an_overwritten_key_stays_and_an_added_one_goes(self, as_set, predicted, cluster, namespace, live, state):
        for name in ("dns", "base"):
            cluster.create(at(config_map(name, zone="theirs", port="53"), namespace))
        as_set(BASE, config_map("dns", zone="ours"), state=state)
        as_set(BASE, config_map("dns", zone="ours", extra="1"), state=state)
        assert not as_set(BASE, config_map("dns", zone="ours", extra="1"), state=state)["changed"]

        predicted(as_set, BASE, state=state)

        after = live(config_map("dns"))
        assert after["data"] == {"zone": "ours", "port": "53"}
        assert after["metadata"].keys().isdisjoint({"labels", "annotations"})

    @pytest.mark.parametrize("how", ["prune", "absent"])
    def test_patches_leave_membership_and_other_patches_alone(self, as_set, converge, live, how):
        patch = {"state": "patched", "apply_set": "tweaks"}
        as_set(BASE, config_map("app", a="1"))
        member_of = live(config_map("app"))["metadata"]["labels"]
        as_set(config_map("base", x="1"), config_map("app", tweak="1"), **patch)
        as_set(config_map("app", other="1"), state="patched", apply_set="others")
        converge(config_map("app", loose="1"), state="patched")
        assert not as_set(BASE, config_map("app", a="1"))["changed"]
        assert not as_set(config_map("base", x="1"), config_map("app", tweak="1"), **patch)["changed"]

        as_set(config_map("base", x="1"), **{**patch, "state": "absent" if how == "absent" else "patched"})

        after = live(config_map("app"))
        assert (after["data"], after["metadata"]["labels"]) == ({"a": "1", "other": "1", "loose": "1"}, member_of)
        assert actions(as_set(BASE)) == {"app": "deleted"}

    def test_a_container_that_a_patch_added_goes(self, as_set, cluster, namespace, live):
        cluster.create(at(deployment(), namespace))
        containers = [{"name": "app", "image": "example/app:2"}, {"name": "extra", "image": "example/extra:1"}]
        patch = {**ref("apps/v1", "Deployment", "web"), "spec": {"template": {"spec": {"containers": containers}}}}
        as_set(patch, state="patched")

        as_set(state="patched", allow_empty=True)

        assert [each["image"] for each in live(patch)["spec"]["template"]["spec"]["containers"]] == ["example/app:2"]

    def test_removing_the_set_takes_back_only_what_it_added(self, as_set, cluster, namespace, live):
        cluster.create(at(config_map("dns", zone="theirs"), namespace))
        as_set(config_map("dns", extra="1"))

        as_set(config_map("dns", extra="1"), state="absent")

        assert live(config_map("dns"))["data"] == {"zone": "theirs"}

    def test_the_first_format_of_the_record_is_read(self, as_set, cluster, namespace, live):
        cluster.create(at(config_map("dns", zone="theirs"), namespace))
        as_set(config_map("dns", zone="ours", extra="1"), state="patched")

        [(key, value)] = live(config_map("dns"))["metadata"]["annotations"].items()

        assert (key[:-12], value) == ("steadystate.k8s/added-by-", '{"f:data":{"f:extra":{}}}')


class TestContents:
    @pytest.mark.parametrize("check_mode", [True, False])
    @pytest.mark.parametrize("inside", ["kept", "member", "skipped"])
    def test_a_namespace_is_not_deleted_with_what_must_stay(self, as_set, cluster, namespace, inside, check_mode):
        home = ref("v1", "Namespace", f"{namespace}-own")
        precious = at(widget("precious"), f"{namespace}-own")
        objects = [home, BASE, *([precious] if inside == "skipped" else [])]
        as_set(*objects)
        if inside == "kept":
            cluster.create(kept(precious))
        elif inside == "member":
            as_set(precious, apply_set="other")
        options = {"state": "absent", "rules": [{"match": {"kind": "Widget"}, "skip": True}], "check_mode": check_mode}

        with cluster.expect_no_writes():
            refused = as_set(*objects, **options, fails=True)

        assert refused["reason"] == "HasContents"
        assert f"Widget {namespace}-own/precious" in refused["msg"]
        assert "delete_contents" in refused["msg"]
        assert as_set(*objects, **options, delete_contents=True)["summary"]["deleted"] == 2

    def test_a_namespace_goes_with_what_nobody_has_marked(self, as_set, cluster, namespace):
        home = ref("v1", "Namespace", f"{namespace}-own")
        as_set(home, at(BASE, f"{namespace}-own"))
        cluster.create(at(widget(), f"{namespace}-own"))

        removal = as_set(home, state="absent", prune=False)

        assert (removal["summary"]["deleted"], warned(removal)) == (1, "")

    def test_a_crd_goes_with_what_the_input_owns_but_not_with_a_strangers(self, converge, cluster, namespace, live):
        group = f"{namespace}.example.test"
        objects = [gadget_crd(group), gadget(group)]
        converge(*objects)
        cluster.create(at(owned_by(gadget(group, "derived"), live(gadget(group))), namespace))
        cluster.create(at(gadget(group, "theirs"), namespace))

        with cluster.expect_no_writes():
            refused = converge(*objects, state="absent", fails=True)

        assert f"also delete Gadget {namespace}/theirs." in refused["msg"]
        cluster.delete(at(gadget(group, "theirs"), namespace))
        assert converge(*objects, state="absent")["summary"]["deleted"] == 2

    def test_a_crd_whose_objects_cannot_be_listed_stays(self, converge, cluster, namespace):
        crd = gadget_crd(f"{namespace}.example.test")
        converge(crd)
        rights = [rule("get list delete", "apiextensions.k8s.io", "customresourcedefinitions")]

        refused = converge(crd, state="absent", api_key=cluster.account(namespace, "narrow", rights, True), fails=True)

        assert "every Gadget that this task cannot list" in refused["msg"]


class TestDependents:
    def test_a_member_of_another_set_is_found_whatever_its_kind(self, as_set, new_namespace, namespace, live):
        as_set(BASE, config_map("anchor"))
        robot = owned_by(at(ref("v1", "ServiceAccount", "robot"), namespace), live(config_map("anchor")))
        as_set(robot, apply_set="other", namespace=new_namespace())

        assert row_of(as_set(BASE), "anchor")["spared"] == [f"ServiceAccount {namespace}/robot"]

    @pytest.mark.parametrize("owner", [widget("owner"), config_map("owner")], ids=lambda each: each["kind"])
    def test_an_owner_is_orphaned_where_claims_may_not_be_listed(self, as_set, cluster, namespace, live, owner):
        verbs = "get list watch create patch delete"
        token = cluster.account(
            namespace, "narrow", [rule(verbs, "", "configmaps"), rule(verbs, "example.test", "widgets")]
        )
        as_set(BASE, owner)
        cluster.create(at(owned_by(claim(), live(owner)), namespace))

        result = as_set(BASE, api_key=token, wait=True)

        assert "for the sake of any claims" in warned(result)
        assert not live(owner)
        assert stays(live(claim()))


class TestInUse:
    MOUNTING = deployment(pod={"volumes": [{"name": "settings", "configMap": {"name": "old"}}]})

    @pytest.fixture
    def running(self, as_set, plane, namespace):
        as_set(BASE, config_map("old"), self.MOUNTING)
        plane.node.set_pods(namespace, "app=web", "Ready")

    def test_it_is_pruned_once_no_pod_uses_it(self, running, as_set, predicted, plane, namespace, cluster):
        assert reasons(predicted(as_set, BASE, deployment(), max_deletions=0)) == {"web": "updated", "old": "InUse"}
        assert not as_set(BASE, deployment())["changed"]

        plane.node.keep_pods(namespace, "Ready")
        eventually(lambda: "settings" not in json.dumps(cluster.list("v1", "Pod", namespace)), "the old pod to go")

        assert reasons(as_set(BASE, deployment())) == {"old": "deleted"}

    @pytest.mark.parametrize("options", [{}, {"state": "absent"}], ids=["its workload goes", "absent"])
    def test_pods_that_do_not_count(self, running, as_set, predicted, options):
        named = [config_map("old")] if options else [BASE]

        assert reasons(predicted(as_set, *named, **options, prune=not options))["old"] == "deleted"

    def test_an_ended_pod_or_a_forbidden_list_holds_nothing_back(self, as_set, plane, cluster, namespace):
        token = cluster.account(
            namespace, "narrow", [rule("get list create patch delete", "", "secrets", "configmaps")]
        )
        as_set(BASE, secret("ended", a="1"), secret("unseen", a="1"))
        for name in ("ended", "unseen"):
            spec = {"containers": [{"name": "a", "image": "a", "envFrom": [{"secretRef": {"name": name}}]}]}
            cluster.create({**with_meta(ref("v1", "Pod", name, namespace), labels={"pod": name}), "spec": spec})
        plane.node.set_pods(namespace, "pod=ended", "Succeeded")

        assert reasons(as_set(BASE)) == {"ended": "deleted", "unseen": "InUse"}
        assert reasons(as_set(BASE, api_key=token)) == {"unseen": "deleted"}


class TestPartialManifests:
    @pytest.mark.parametrize("check_mode", [True, False])
    @pytest.mark.parametrize("whole", [secret(word="made-up"), config_map()], ids=lambda each: each["kind"])
    def test_no_data_key_empties_nothing(self, converge, cluster, live, whole, check_mode):
        converge(whole)
        labelled = with_meta(ref("v1", whole["kind"], whole["metadata"]["name"]), labels={"team": "shop"})

        with cluster.expect_no_writes():
            null = {"data": None} if whole["kind"] == "Secret" else {}
            refused = converge({**labelled, **null}, check_mode=check_mode, fails=True)

        assert (refused["reason"], "state: patched" in refused["msg"]) == ("PartialManifest", True)
        converge({**labelled, "data": {}})
        assert not live(whole).get("data")
        assert not converge({**labelled, "data": {}})["changed"]

    def test_an_adopted_secret_is_not_emptied_but_one_that_an_operator_fills_is_labelled(
        self, converge, cluster, namespace, live
    ):
        cluster.create(at(secret(word="made-up"), namespace), manager="OpenAPI-Generator")
        labelled = with_meta(ref("v1", "Secret", "login"), labels={"team": "shop"})

        assert converge(labelled, adopt_managers=["OpenAPI-Generator"], fails=True)["reason"] == "PartialManifest"
        assert actions(converge(labelled)) == {"login": "updated"}
        assert list(live(labelled)["data"]) == ["word"]

    def test_a_task_with_no_set_removes_no_field_of_a_member(self, as_set, converge, cluster):
        as_set(deployment(replicas=3))
        only_replicas = {**ref("apps/v1", "Deployment", "web"), "spec": {"replicas": 5}}

        with cluster.expect_no_writes():
            messages = [converge(each, fails=True)["msg"] for each in (only_replicas, deployment())]

        assert all("state: patched" in each for each in messages)
        assert "would remove spec.replicas." in messages[1]
        assert actions(converge(only_replicas, field_manager="scaler")) == {"web": "updated"}


class TestNullsInAPatch:
    def test_they_remove_fields_whoever_owns_them(self, converge, predicted, cluster, namespace, live):
        app = deployment(replicas=0, minReadySeconds=5)
        cluster.create(at(with_meta(app, labels={"old": "x", "other": "y"}), namespace))
        converge(with_meta(ref("apps/v1", "Deployment", "web"), labels={"patched": "z"}), state="patched")
        template = {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": None}}}]}}
        patch = with_meta(ref("apps/v1", "Deployment", "web"), labels={"old": None, "patched": None, "never": None})
        patch["spec"] = {"minReadySeconds": None, "template": template}

        predicted(converge, patch, state="patched")

        after = live(app)
        assert after["metadata"]["labels"] == {"other": "y"}
        assert "minReadySeconds" not in after["spec"]
        assert after["spec"]["template"]["spec"]["containers"][0]["resources"] == {"requests": {"memory": "1Gi"}}
        assert not converge(patch, state="patched")["changed"]

    def test_a_map_that_the_server_holds_atomic_is_merged(self, converge, live):
        converge(service(selector={"app": "web", "track": "old"}))
        patch = {**ref("v1", "Service", "web"), "spec": {"selector": {"track": None, "zone": "a"}}}

        converge(patch, state="patched")

        assert live(patch)["spec"]["selector"] == {"app": "web", "zone": "a"}
        assert not converge(patch, state="patched")["changed"]

    def test_a_secrets_key_goes_and_our_records_stay(self, as_set, converge, live):
        as_set(with_meta(secret(a="1", b="2"), annotations={"steadystate.k8s/keep": "true", "note": "x"}))
        patch = with_meta(secret(a=None), annotations=None, labels=None)

        converge(patch, state="patched")
        converge(with_meta(secret(), annotations={"steadystate.k8s/config-revision": "9"}), state="patched")

        after = live(patch)
        assert (list(after["data"]), after["metadata"]["annotations"]) == (["b"], {"steadystate.k8s/keep": "true"})
        assert PART_OF in after["metadata"]["labels"]


def test_a_member_that_has_become_a_test_hook_is_not_pruned(as_set, cluster, namespace, live):
    as_set(BASE, config_map("smoke"))
    hook = with_meta(config_map("smoke"), annotations={"helm.sh/hook": "test"})

    with cluster.expect_no_writes():
        assert reasons(as_set(BASE, hook)) == {"smoke": "HelmHook"}

    assert actions(as_set(BASE)) == {"smoke": "deleted"}


def test_a_config_map_with_a_null_for_its_data_is_meant_to_be_empty(converge, cluster, namespace):
    bare = {key: value for key, value in config_map("bare").items() if key != "data"}
    converge(bare, config_map("full", a="b"))

    result = converge({**bare, "data": None}, {**config_map("full"), "data": None})

    assert (actions(result), "data" in cluster.get(at(config_map("full"), namespace))) == ({"full": "updated"}, False)
    assert converge({**bare, "data": None}, {**config_map("full"), "data": None})["api"]["dry_runs"] == 0
