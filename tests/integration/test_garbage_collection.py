"""What a delete does to the objects that it owns, beside the real garbage collector."""

import pytest

from tests.support.objects import (
    at,
    claim,
    config_map,
    deployment,
    job,
    kept,
    owned_by,
    rule,
    secret,
    stateful_set,
    widget,
    with_meta,
)
from tests.support.running import actions, row_of, warned
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

BASE = config_map("base")
CLAIM = ref("v1", "PersistentVolumeClaim", "data-db-0")
POD = ref("v1", "Pod", "db-0")


class NamespaceView:
    """Reads and writes one namespace as an administrator, independently of the collection."""

    def __init__(self, plane, namespace):
        self._plane = plane
        self._cluster = plane.cluster
        self.namespace = namespace

    def get(self, manifest):
        return self._cluster.get(at(manifest, self.namespace))

    def create(self, manifest):
        return self._cluster.create(at(manifest, self.namespace))

    def names(self, *manifests):
        return sorted(f"{each['kind']} {self.namespace}/{each['metadata']['name']}" for each in manifests)

    def once_owned(self, manifest):
        def owned():
            live = self.get(manifest)
            return live and live["metadata"].get("ownerReferences") and live

        return eventually(owned, "its controller to own it")

    def await_gone(self, *manifests):
        eventually(lambda: not any(map(self.get, manifests)), "the garbage collector")

    def assert_survive(self, *objects):
        """Assert that the objects survive.

        Once one has no reference to a missing owner, the garbage collector leaves it.
        """

        def has_no_missing_owner(live):
            owners = [
                (self.get(ref(o["apiVersion"], o["kind"], o["name"])), o)
                for o in live["metadata"].get("ownerReferences", [])
            ]
            return all(found and found["metadata"]["uid"] == owner["uid"] for found, owner in owners)

        self._plane.wait_for_collector()
        for before in objects:
            eventually(
                lambda before=before: not (live := self.get(before)) or has_no_missing_owner(live), "the collector"
            )
            metadata = (self.get(before) or {}).get("metadata", {})
            assert (metadata.get("uid"), metadata.get("deletionTimestamp")) == (before["metadata"]["uid"], None)


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def view(plane, namespace):
    return NamespaceView(plane, namespace)


@pytest.fixture
def database(as_set, view):
    """Start a StatefulSet in the set, and return its PersistentVolumeClaim and its pod."""

    def database(**spec):
        as_set(BASE, stateful_set(**spec))
        pod = view.once_owned(POD)
        return (view.get(CLAIM) if spec.get("when_deleted") == "Retain" else view.once_owned(CLAIM)), pod

    return database


@pytest.fixture
def narrow(cluster, namespace):
    """Return the connection options of a ServiceAccount with the documented RBAC for ConfigMaps and StatefulSets, plus
    any further rules.
    """

    def narrow(*more):
        verbs = "get list create patch delete"
        rules = [rule(verbs, "", "configmaps"), rule(verbs, "apps", "statefulsets"), *more]
        return {"api_key": cluster.account(namespace, "narrow", rules)}

    return narrow


def test_recreate_keeps_a_stateful_sets_claims_pods_and_ignored_fields(as_set, predicted, database, view, cluster):
    data, pod = database(replicas=1)
    old = cluster.patch(view.get(stateful_set()), {"spec": {"minReadySeconds": 9}}, "someone")
    options = {"recreate": True, "ignore_fields": ["spec.minReadySeconds"]}

    result = predicted(as_set, BASE, stateful_set(size="2Gi", replicas=1), **options)

    assert (row_of(result, "db")["action"], row_of(result, "db")["spared"]) == ("recreated", view.names(CLAIM))
    assert "do not grow" in warned(result)
    view.assert_survive(data, pod)
    new = view.get(old)
    assert (new["metadata"]["uid"] != old["metadata"]["uid"], new["spec"]["minReadySeconds"]) == (True, 9)
    assert view.once_owned(POD)["metadata"]["ownerReferences"][0]["uid"] == new["metadata"]["uid"]
    with cluster.expect_no_writes():
        as_set(BASE, stateful_set(size="2Gi", replicas=1), **options)


def test_recreate_under_another_selector_keeps_the_claims_and_frees_the_pods_names(as_set, database, view):
    data, pod = database()
    renamed = stateful_set(selector={"matchLabels": {"tier": "db"}})
    renamed["spec"]["template"]["metadata"]["labels"] = {"tier": "db"}

    as_set(BASE, renamed, recreate=True)

    eventually(lambda: (view.get(POD) or pod)["metadata"]["labels"].get("tier"), "a pod of the new StatefulSet")
    view.assert_survive(data)


@pytest.mark.parametrize("rights", ["all", "list-claims", "no-claims"])
def test_prune_spares_a_stateful_sets_claims_and_ends_its_pods(as_set, predicted, database, view, narrow, rights):
    data, pod = database()
    more = [rule("list", "", "persistentvolumeclaims")] if rights == "list-claims" else []

    result = predicted(as_set, BASE, **({} if rights == "all" else narrow(*more)))

    assert row_of(result, "db").get("spared") == (None if rights == "no-claims" else view.names(CLAIM))
    assert ("PersistentVolumeClaim, Secret is not known" in warned(result)) == (rights == "no-claims")
    view.await_gone(stateful_set(), pod)
    view.assert_survive(data)


def test_recreate_keeps_pvcs_that_it_may_not_list(as_set, database, view, narrow):
    data, pod = database()

    as_set(BASE, stateful_set(size="2Gi"), recreate=True, **narrow())

    view.assert_survive(data, pod)


def test_absent_deletes_and_reports_the_pvcs_that_the_retention_policy_deletes(converge, predicted, database, view):
    data, pod = database()

    result = predicted(converge, stateful_set(), state="absent")

    assert row_of(result, "db")["collected"] == view.names(CLAIM)
    assert f"also deletes {view.names(CLAIM)[0]}" in warned(result)
    view.await_gone(data, pod)


def test_a_declared_claim_that_a_stateful_set_owns_does_not_keep_its_other_claims(converge, as_set, database, view):
    data, pod = database()
    as_set(
        claim("backup"),
        apply_set="other",
        owner_reference={"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"},
    )
    backup = view.get(claim("backup"))

    row = row_of(converge(stateful_set(), state="absent"), "db")

    assert (row["collected"], row["spared"]) == (view.names(CLAIM), view.names(backup))
    view.await_gone(data)
    view.assert_survive(backup)


@pytest.mark.parametrize("state", ["present", "absent"])
def test_a_chain_through_another_kind_is_followed(as_set, predicted, view, state):
    as_set(BASE, config_map("trunk"))
    branch = view.create(owned_by(ref("v1", "ServiceAccount", "branch"), view.get(config_map("trunk"))))
    leaf = view.create(owned_by(secret("leaf", a="b"), branch))
    precious = view.create(owned_by(kept(config_map("precious")), branch))
    shared = view.create(owned_by(config_map("shared"), branch, view.get(BASE)))

    named = [BASE] if state == "present" else [config_map("trunk")]
    row = row_of(predicted(as_set, *named, state=state, prune=state == "present"), "trunk")

    assert (row["collected"], row["spared"]) == (view.names(branch, leaf), view.names(precious))
    view.await_gone(branch, leaf)
    view.assert_survive(precious, shared)


def test_a_claim_that_a_controller_holds_keeps_its_whole_owner_chain(as_set, predicted, view):
    as_set(BASE, widget())
    database = view.create(owned_by(stateful_set(), view.get(widget()), controller=True))
    data = view.once_owned(CLAIM)

    result = predicted(as_set, BASE)

    assert row_of(result, "dial")["spared"] == view.names(data, database)
    assert "All that it owns stays, pods too" in warned(result)
    view.await_gone(widget())
    view.assert_survive(data, database)


def test_a_pods_ephemeral_volume_goes_with_its_workload(as_set, view, cluster, namespace):
    volume = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim()["spec"]}}}
    as_set(BASE, deployment(pod={"volumes": [volume]}))
    [scratch] = eventually(lambda: cluster.list("v1", "PersistentVolumeClaim", namespace), "the pod's claim")

    row = row_of(as_set(BASE), "web")

    assert (view.names(scratch)[0] in row["collected"], "spared" in row) == (True, False)
    view.await_gone(scratch)


def test_recreating_a_job_ends_its_old_pod(converge, view, cluster, namespace):
    converge(job())
    [pod] = eventually(lambda: cluster.list("v1", "Pod", namespace), "the Job's pod")

    converge(job(image="example/app:2"), recreate=True)

    view.await_gone(pod)


def test_recreate_deletes_no_dependent_and_gives_a_declared_one_its_new_owner(converge, view, cluster):
    options = {"owner_reference": {"apiVersion": "example.test/v1", "kind": "Widget", "name": "dial"}, "recreate": True}
    converge(widget(serial="1"), config_map("declared"), claim(), **options)
    old, declared, data = (view.get(each) for each in (widget(), config_map("declared"), claim()))
    generated = view.create(owned_by(secret("generated", a="b"), old, controller=True))
    objects = [config_map("declared"), claim(), widget(serial="2")]

    preview = converge(*objects, **options, check_mode=True)
    result = converge(*objects, **options)

    assert actions(preview) == actions(result) == {"dial": "recreated", "declared": "updated", "data": "updated"}
    view.assert_survive(declared, data, generated)
    assert [owner["uid"] for owner in view.get(declared)["metadata"]["ownerReferences"]] == [
        view.get(old)["metadata"]["uid"]
    ]
    with cluster.expect_no_writes():
        converge(*objects, **options)


def test_an_owner_that_the_input_names_is_not_pruned(as_set, predicted, view):
    as_set(config_map("trunk"))

    result = predicted(as_set, owned_by(config_map("leaf"), view.get(config_map("trunk"))))

    assert (row_of(result, "trunk")["reason"], "names it as its owner" in warned(result)) == ("StillOwner", True)


def test_an_object_of_the_input_survives_an_owner_reference_that_someone_else_added(as_set, view, cluster):
    as_set(BASE, config_map("trunk"))
    references = owned_by(BASE, view.get(config_map("trunk")))["metadata"]["ownerReferences"]
    base = cluster.patch(view.get(BASE), {"metadata": {"ownerReferences": references}})

    assert actions(as_set(BASE)) == {"trunk": "deleted"}

    view.assert_survive(base)


def test_a_cluster_wide_owner_is_searched_everywhere_and_deletes_no_namespace(
    as_set, predicted, view, cluster, namespace
):
    role = ref("rbac.authorization.k8s.io/v1", "ClusterRole", namespace)
    as_set(BASE, role)
    tenant = cluster.create(owned_by(ref("v1", "Namespace", f"{namespace}-tenant"), cluster.get(role)))
    leaf = view.create(owned_by(config_map("leaf"), cluster.get(role)))

    row = row_of(predicted(as_set, BASE), namespace)

    assert (row["spared"], row["collected"]) == ([f"Namespace {namespace}-tenant"], view.names(leaf))
    view.await_gone(leaf)
    view.assert_survive(tenant)


def test_deleting_a_namespace_names_what_is_in_it(converge, view, namespace):
    data = view.create(claim())
    note = view.create(config_map("note"))

    result = converge(ref("v1", "Namespace", namespace), state="absent", check_mode=True)

    assert set(view.names(data, note)) <= set(row_of(result, namespace)["collected"])
    assert f"also deletes {view.names(data)[0]}" in warned(result)


def test_the_search_reads_metadata_alone_and_only_before_a_delete(as_set, proxy):
    def searches(*objects):
        asked = []
        proxy.inject(
            lambda one: (asked.append(one.headers["Accept"]), one.forward()),
            lambda one: "/secrets" in one.path,
            times=9,
        )
        as_set(*objects, kubeconfig=str(proxy.kubeconfig))
        proxy.heal()
        return ["PartialObjectMetadataList" in accept for accept in asked]

    assert searches(BASE, config_map("old")) == []
    assert searches(BASE) == [True]


def test_nothing_is_deleted_while_the_search_fails(as_set, proxy, view):
    as_set(BASE, config_map("old"))
    proxy.inject(lambda one: one.refuse(500, "InternalError"), lambda one: "/persistentvolumeclaims" in one.path)

    result = as_set(BASE, kubeconfig=str(proxy.kubeconfig), fails=True)

    assert "what it may own cannot be listed" in result["msg"]
    assert view.get(config_map("old"))


def test_a_recreate_that_was_cut_off_while_orphaning_is_finished(as_set, database, view, cluster):
    data, pod = database()
    cluster.request("DELETE", cluster.path(view.get(stateful_set())), {"propagationPolicy": "Orphan"})

    assert actions(as_set(BASE, stateful_set(size="2Gi"))) == {"db": "created"}

    view.assert_survive(data, pod)


def test_an_export_is_restored_with_its_owner_and_is_not_collected(converge, view, cluster, namespace):
    converge(job(), deployment())
    eventually(lambda: "annotations" in view.get(deployment())["metadata"], "the Deployment's revision")
    view.create(owned_by(config_map("leaf"), view.get(deployment())))
    exported = [view.get(each) for each in (config_map("leaf"), job(), deployment())]
    converge(*exported, state="absent", wait=True)

    assert converge(*exported)["summary"]["created"] == 3

    view.assert_survive(*map(view.get, exported))
    with cluster.expect_no_writes():
        converge(*exported)


@pytest.mark.parametrize("name_is_reused", [False, True])
def test_an_owner_that_does_not_exist_fails_the_object(converge, predicted, view, cluster, name_is_reused):
    stale = with_meta(config_map("trunk"), uid="0b9f5a52-6f0c-4c55-9d0e-3f1c2a7be001")
    if name_is_reused:
        view.create(config_map("trunk"))

    result = predicted(converge, owned_by(config_map("leaf"), stale), BASE, fails=True)

    assert (row_of(result, "leaf")["reason"], row_of(result, "base")["action"]) == ("OwnerNotFound", "created")
    assert not view.get(config_map("leaf"))


def test_the_kinds_of_the_set_are_searched_without_prune_too(as_set, view):
    as_set(config_map("trunk"), widget())
    precious = view.create(owned_by(kept(widget("precious")), view.get(config_map("trunk"))))

    assert row_of(as_set(config_map("trunk"), state="absent", prune=False), "trunk")["spared"] == view.names(precious)

    view.assert_survive(precious)


def test_check_mode_plans_a_prune_with_the_owner_references_that_the_run_would_write(as_set, predicted, view):
    as_set(owned_by(BASE, config_map("trunk")), config_map("trunk"), widget(serial="1"))
    view.create(owned_by(kept(config_map("precious")), view.get(BASE)))
    shared = view.create(owned_by(config_map("shared"), view.get(config_map("trunk")), view.get(widget())))

    row = row_of(predicted(as_set, BASE, widget(serial="2"), recreate=True), "trunk")

    assert (row.get("spared"), row["collected"]) == (None, view.names(shared))


def test_a_reference_that_a_recreate_removes_first_is_still_reported(cluster, converge, predicted, namespace):
    converge(secret("owner"))
    owner = cluster.get(ref("v1", "Secret", "owner", namespace))
    converge(owned_by(widget(size=1), owner))

    result = predicted(converge, {**secret("owner"), "type": "example.test/other"}, widget(size=1), recreate=True)

    assert actions(result) == {"owner": "recreated", "dial": "updated"}


def test_a_create_only_object_that_loses_its_recreated_owner_is_predicted(cluster, converge, predicted, namespace):
    converge(secret("owner"))
    dependent = owned_by(widget(size=1), cluster.get(ref("v1", "Secret", "owner", namespace)))
    rules = [{"match": {"kind": "Widget"}, "create_only": True}]
    converge(dependent, rules=rules)

    result = predicted(
        converge, {**secret("owner"), "type": "example.test/other"}, dependent, recreate=True, rules=rules
    )

    assert actions(result) == {"owner": "recreated", "dial": "updated"}
