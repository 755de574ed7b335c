"""No change of a parent loses a database's data."""

import pytest

from tests.support.objects import with_meta
from tests.support.running import warned
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import (
    NEWER_KINDS,
    SECTIONS,
    confirm,
    custom,
    documents_in,
    gone,
    lose_claim,
    main_container,
    size,
    states,
    static_scrape,
    storage,
    storage_class,
    uids,
    with_claims,
    written,
)
from tools.control_plane.admin_client import ref
from tools.control_plane.node import STAY_PENDING
from tools.control_plane.processes import eventually

CLAIM = "PersistentVolumeClaim"
EXPANSION = "operator.victoriametrics.com/pvc-allow-volume-expansion"
HOST_PATH = [{"name": "data", "hostPath": {"path": "/srv/a"}}]


def sizes(cluster, namespace):
    return [claim["spec"]["resources"]["requests"]["storage"] for claim in cluster.list("v1", CLAIM, namespace)]


def finish_growing(cluster, namespace):
    for claim in cluster.list("v1", CLAIM, namespace):
        cluster.patch(claim, {"status": {"capacity": claim["spec"]["resources"]["requests"]}}, subresource="status")


class TestData(OnFullPlane):
    def test_a_vmstorage_grows_with_its_claims_and_pods_in_place(self, stack, rests, cluster, namespace):
        section = {
            **storage("1Gi", **storage_class(cluster, True)),
            "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        }
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section))
        stack()
        cluster.kubectl("rollout", "restart", "statefulset/vmstorage-main", "-n", namespace)
        stack()
        before = uids(cluster, CLAIM, namespace), uids(cluster, "Pod", namespace)

        cluster.patch(parent, {"spec": {"vmstorage": storage("2Gi")}})
        with cluster.expect_no_writes():
            preview = stack(check_mode=True)
        result = stack(wait_timeout=1.5)

        assert (
            written(preview)
            == written(result)
            == {
                ("updated", f"{CLAIM}/vmstorage-db-vmstorage-main-0"),
                ("updated", f"{CLAIM}/vmstorage-db-vmstorage-main-1"),
                ("recreated", "StatefulSet/vmstorage-main"),
                ("updated", "VMCluster/main"),
            }
        )
        assert (states(result), preview["restarts"], result["restarts"]) == ({"VMCluster/main": "expanding"}, [], [])
        finish_growing(cluster, namespace)
        assert states(stack()) == {"VMCluster/main": "operational"}
        assert (uids(cluster, CLAIM, namespace), uids(cluster, "Pod", namespace)) == before
        assert sizes(cluster, namespace) == ["2Gi", "2Gi"]
        rests()

    def test_logs_and_traces_grow_are_guarded_and_outlive_their_parents(self, stack, rests, plane, cluster, namespace):
        def spec_of(kind, amount, retention):
            spec = with_claims(kind, amount, **storage_class(cluster, True))
            if kind != "VLAgent":
                (spec[SECTIONS[kind][0]] if kind in SECTIONS else spec)["retentionPeriod"] = retention
            return spec

        def change(*values):
            for parent in parents:
                cluster.patch(parent, {"spec": spec_of(parent["kind"], *values)})

        parents = [cluster.create(custom(kind, namespace, **spec_of(kind, "1Gi", "30d"))) for kind in NEWER_KINDS]
        stack()
        claims, pods = uids(cluster, CLAIM, namespace), uids(cluster, "Pod", namespace)

        change("2Gi", "30d")
        assert set(states(stack(wait_timeout=0)).values()) == {"expanding"}
        finish_growing(cluster, namespace)
        assert set(states(stack()).values()) == {"operational"}
        assert sizes(cluster, namespace) == ["2Gi"] * 5
        rests()

        databases = {"VLCluster", "VLogs", "VTSingle", "VTCluster"}
        older = stack(fails=True, logs_version="v1.51.0", traces_version="v0.9.0", check_mode=True)
        assert {row["kind"] for row in older["parents"] if "confirm=downgrade-" in row["reason"]} == databases
        change("2Gi", "8d")
        shorter = stack(fails=True)
        assert {row["kind"] for row in shorter["parents"] if "confirm=retention-" in row["reason"]} == databases
        # The limit of an agent's queue follows its claim.
        assert dict(uids(cluster, "Pod", namespace).items() - pods.items()).keys() == {"vlagent-main-0"}

        for parent in parents:
            plane.wait_for_collector(parent)
            cluster.delete(parent)
        eventually(lambda: not uids(cluster, "Pod", namespace), "the pods to go")
        assert uids(cluster, CLAIM, namespace) == claims

    def test_a_run_that_dies_between_the_delete_and_the_create_loses_nothing(self, stack, cluster, namespace, proxy):
        section = {
            **storage("1Gi", replicas=1, **storage_class(cluster, True)),
            "hpa": {"minReplicas": 1, "maxReplicas": 5},
        }
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section, vminsert={}))
        stack()
        cluster.kubectl("scale", "statefulset/vmstorage-main", "-n", namespace, "--replicas=3")
        stack()
        eventually(lambda: len(uids(cluster, "Pod", namespace)) == 4, "the old vminsert to go")
        before = uids(cluster, CLAIM, namespace), uids(cluster, "Pod", namespace)
        cluster.patch(parent, {"spec": {"vmstorage": storage("2Gi", replicas=1)}})

        def die_after_it(request):
            proxy.inject(lambda later: later.refuse(401), times=10**6)
            request.forward()

        proxy.inject(die_after_it, lambda request: request.command == "DELETE")
        stack(kubeconfig=str(proxy.kubeconfig), fails=True)
        gone(cluster, ref("apps/v1", "StatefulSet", "vmstorage-main", namespace))
        finish_growing(cluster, namespace)

        assert states(stack()) == {"VMCluster/main": "operational"}
        assert (uids(cluster, CLAIM, namespace), uids(cluster, "Pod", namespace)) == before

    @pytest.mark.parametrize(
        ("expands", "wanted", "annotations", "expected", "note"),
        [
            (True, "3Gi", {}, "3Gi", ""),
            (True, "3Gi", {EXPANSION: "false"}, "2Gi", ""),
            (False, "3Gi", {}, "2Gi", "cannot grow to 3Gi"),
            (True, "1Gi", {}, "2Gi", "cannot shrink to 1Gi"),
        ],
    )
    def test_only_the_size_of_a_claim_changes_and_only_upwards(
        self, stack, rests, cluster, namespace, expands, wanted, annotations, expected, note
    ):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("2Gi", **storage_class(cluster, expands))))
        stack()
        claims = uids(cluster, CLAIM, namespace)

        changed = size(wanted, storageClassName="another", accessModes=["ReadWriteMany"])
        cluster.patch(parent, {"spec": {"storage": changed, "storageMetadata": {"annotations": annotations}}})
        stack(wait_timeout=0)
        finish_growing(cluster, namespace)
        result = stack()

        status = cluster.get(parent)["status"]
        assert (sizes(cluster, namespace), uids(cluster, CLAIM, namespace)) == ([expected], claims)
        assert (status["updateStatus"], "reason" in status) == ("operational", bool(note))
        assert note in status.get("reason", "")
        assert note in warned(result)
        rests()

    @pytest.mark.parametrize(
        ("kind", "spec", "change"),
        [
            ("VMSingle", {"storage": size("1Gi")}, {"storage": None}),
            ("VLSingle", {"storage": size("1Gi"), "retentionPeriod": "5y"}, {"retentionPeriod": None}),
            ("VMSingle", {"volumes": HOST_PATH}, {"image": {"tag": "v1.149.0"}}),
            ("VMCluster", {"vmstorage": storage("1Gi")}, {"vmstorage": {"replicaCount": None}}),
            ("VTCluster", {"storage": storage("1Gi")}, {"storage": {"replicaCount": 1}}),
            ("VLSingle", {"storage": size("1Gi")}, {"useLegacyNaming": True}),
            ("VMSingle", {"volumes": HOST_PATH}, {"volumes": [{"name": "data", "hostPath": {"path": "/srv/b"}}]}),
            ("VMSingle", {"storage": size("1Gi")}, {"extraArgs": {"storageDataPath": "/victoria-metrics-data/new"}}),
            ("VMCluster", {"vmstorage": storage("1Gi")}, {"vmstorage": {"storage": None}}),
            ("VMCluster", {"vmstorage": storage("1Gi")}, {"useLegacyNaming": True}),
            (
                "VMCluster",
                {"vmstorage": storage("1Gi")},
                {"vmstorage": {"storage": {"volumeClaimTemplate": {"metadata": {"name": "new"}}}}},
            ),
        ],
    )
    def test_a_change_that_costs_data_fails_until_it_is_confirmed(
        self, stack, rests, predicted, cluster, namespace, kind, spec, change
    ):
        parent = cluster.create(custom(kind, namespace, **spec))
        stack()
        claims = uids(cluster, CLAIM, namespace)

        cluster.patch(parent, {"spec": change})
        with cluster.audit() as requests:
            result = predicted(stack, fails=True)

        assert result["reason"] == "DataLeftBehind"
        assert [request.resource for request in requests if request.is_write] == [f"{kind.lower()}s", "events"]
        confirm(cluster, parent, result)
        assert states(stack()) == {f"{kind}/main": "operational"}
        assert claims.items() <= uids(cluster, CLAIM, namespace).items()
        cluster.patch(parent, {"metadata": {"annotations": None}})
        rests()

    def test_a_confirmation_allows_neither_another_change_nor_the_same_one_later(self, stack, cluster, namespace):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi"), retentionPeriod="5y"))

        def with_retention(period, **options):
            cluster.patch(parent, {"spec": {"retentionPeriod": period}})
            return stack(wait_timeout=0, **options)

        stack(wait_timeout=0)
        refused = with_retention("1y", fails=True)
        assert "retentionPeriod would go from 5y to 1y" in refused["msg"]
        confirm(cluster, parent, refused)
        with_retention("1d", fails=True)
        with_retention("1y")
        with_retention("5y")
        with_retention("1y", fails=True)
        assert "-retentionPeriod=5y" in main_container(cluster, "Deployment", namespace, "vmsingle-main")["args"]

    def test_a_refused_parent_gets_its_configuration_and_stops_no_other(self, stack, rests, cluster, namespace):
        scraping = {"ingestOnlyMode": False, "selectAllByDefault": True}
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi"), retentionPeriod="5y", **scraping))
        stack()

        cluster.patch(parent, {"spec": {"retentionPeriod": None}})
        scrape = cluster.create(static_scrape(namespace, "new"))
        cluster.create(custom("VLSingle", namespace))
        result = stack(fails=True)

        assert states(result) == {"VMSingle/main": "failed", "VLSingle/main": "operational"}
        assert (result["restarts"], cluster.get(scrape)["status"]["updateStatus"]) == ([], "operational")
        assert f"staticScrape/{namespace}/new/0" in documents_in(cluster, namespace)["vmsingle-main"]
        assert "lasts only as long as its pod" in result["parents"][1]["reason"]
        rests(fails=True)

    @pytest.mark.parametrize(
        ("kind", "spec", "mistakes"),
        [
            (
                "VMSingle",
                {"storage": size("1Gi")},
                [{"storage": None}, {"retentionPeriod": None}, {"image": {"tag": "v1.139.0"}}],
            ),
            (
                "VMCluster",
                {"vmstorage": storage("1Gi")},
                [{"vmstorage": storage("1Gi", replicas=1)}, {"vmstorage": None}, {"retentionPeriod": "1y"}],
            ),
        ],
    )
    def test_a_parent_that_is_made_again_is_judged_by_its_old_claims(
        self, stack, plane, cluster, namespace, kind, spec, mistakes
    ):
        spec = {**spec, "retentionPeriod": "5y"}
        parent = cluster.create(custom(kind, namespace, **spec))
        stack(metrics_version="v1.140.0")
        plane.wait_for_collector(parent)
        cluster.delete(parent)
        eventually(
            lambda: not uids(cluster, "Pod", namespace) and not uids(cluster, "Service", namespace), "them to go"
        )

        for mistake in mistakes:
            again = cluster.create(custom(kind, namespace, **{k: v for k, v in {**spec, **mistake}.items() if v}))
            assert (stack(fails=True)["reason"], uids(cluster, "Service", namespace)) == ("DataLeftBehind", {}), mistake
            cluster.delete(again)

        cluster.create(custom(kind, namespace, **spec))
        stack()
        assert {
            ":v1.140.0" in pod["spec"]["containers"][0]["image"] for pod in cluster.list("v1", "Pod", namespace)
        } == {True}

    def test_a_claim_with_no_record_is_not_given_the_default_retention(self, stack, cluster, namespace):
        labels = {"name": "vmsingle", "instance": "main", "component": "monitoring"}
        labels = {"managed-by": "vm-operator", **{f"app.kubernetes.io/{key}": value for key, value in labels.items()}}
        claim = {**ref("v1", CLAIM, "vmsingle-main", namespace), "spec": size("1Gi", accessModes=["ReadWriteOnce"])}
        cluster.create(with_meta(claim, labels=labels))
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi")))

        assert "may hold data that is older than 1M" in stack(fails=True)["msg"]
        cluster.patch(parent, {"spec": {"retentionPeriod": "1y"}})
        stack(wait_timeout=0)

    @pytest.mark.parametrize(
        ("kind", "spec", "claim"),
        [
            ("VMSingle", {"storage": size("1Gi")}, "vmsingle-main"),
            ("VMCluster", {"vmstorage": storage("1Gi", replicas=1)}, "vmstorage-db-vmstorage-main-0"),
        ],
    )
    def test_each_loss_of_a_claim_fails_its_parent_until_it_is_confirmed(
        self, stack, rests, cluster, namespace, kind, spec, claim
    ):
        parent = cluster.create(custom(kind, namespace, **spec))
        stack()
        for turn in range(2):
            before = uids(cluster, CLAIM, namespace)[claim]
            lose_claim(cluster, namespace, claim)
            cluster.kubectl("delete", "pods", "--all", "--wait=false", "-n", namespace)
            if kind == "VMCluster":  # The StatefulSet makes an empty one, and nothing can stop that.
                eventually(
                    lambda before=before: uids(cluster, CLAIM, namespace).get(claim, before) != before, "another"
                )

            result = stack(fails=True)

            assert (f"{claim} of" in result["msg"], bool(uids(cluster, CLAIM, namespace))) == (
                True,
                kind == "VMCluster",
            )
            confirm(cluster, parent, result)
            assert states(stack()) == {f"{kind}/main": "operational"}
        rests()

    def test_going_back_from_a_tag_is_a_downgrade_only_once_it_has_started(self, stack, plane, cluster, namespace):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi")))

        def with_tag(tag, **options):
            cluster.patch(parent, {"spec": {"image": {"tag": tag}}})
            return stack(**options)

        stack()
        plane.node.keep_pods(namespace, None)
        with_tag("v1.1510.0", wait_timeout=0)
        eventually(lambda: "v1.1510.0" in str(cluster.list("v1", "Pod", namespace)), "the pod that cannot start")
        with_tag("v1.151.0", wait_timeout=0)
        plane.node.keep_pods(namespace, "Ready")
        stack()

        assert "written by v1.151.0" in with_tag("v1.150.0", fails=True)["msg"]
        with_tag("v1.152.0", wait_timeout=0)  # No run sees it start.
        cluster.delete(parent)
        gone(cluster, ref("apps/v1", "Deployment", "vmsingle-main", namespace))
        cluster.create(custom("VMSingle", namespace, storage=size("1Gi"), image={"tag": "v1.151.0"}))
        gone(cluster, ref("v1", "Service", "vmsingle-main", namespace))
        eventually(lambda: "written by v1.152.0" in stack(fails=True)["msg"], "the old children to go")

    def test_a_task_can_give_the_confirmation(self, stack, converge, cluster, namespace):
        parent = custom("VMSingle", namespace, storage=size("1Gi"), retentionPeriod="5y")
        converge(parent)
        stack(wait_timeout=0)
        converge({**parent, "spec": {"storage": size("1Gi")}})
        key, value = stack(fails=True)["parents"][0]["reason"].rpartition(" ")[2].split("=")

        converge(with_meta(ref(parent["apiVersion"], "VMSingle", "main"), annotations={key: value}), state="patched")

        assert stack(wait_timeout=0)["restarts"] == [f"Deployment {namespace}/vmsingle-main"]

    def test_a_run_that_names_no_version_moves_none(self, stack, rests, cluster, namespace):
        cluster.create(custom("VMCluster", namespace, vmstorage=storage("1Gi", replicas=1), vminsert={}))
        cluster.create(custom("VMAlertmanager", namespace))
        stack(metrics_version="v1.148.0", alertmanager_version="v0.27.0")

        rests()

        cluster.create(custom("VMAuth", namespace))
        assert stack(wait_timeout=0)["restarts"] == []
        assert main_container(cluster, "Deployment", namespace, "vmauth-main")["image"].endswith(":v1.150.0")

    def test_a_request_may_fall_again_while_it_is_above_the_capacity(self, stack, plane, cluster, namespace):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi", **storage_class(cluster, True))))
        stack()

        found = []
        for wanted in ("2Ti", "1Gi", "2Gi"):
            cluster.patch(parent, {"spec": {"storage": size(wanted)}})
            found.append((warned(stack(wait_timeout=0)), *sizes(cluster, namespace)))

        assert [request for warning, request in found] == ["2Ti", "2Ti", "2Gi" if plane.minor_version >= 32 else "2Ti"]
        assert "can fall to any size above 1Gi" in found[1][0]

    def test_an_autoscaler_may_not_be_given_fewer_than_it_has(self, stack, cluster, namespace):
        parent = cluster.create(custom("VMCluster", namespace, vmstorage={**storage("1Gi"), "hpa": {"maxReplicas": 3}}))
        stack(wait_timeout=0)

        cluster.patch(parent, {"spec": {"vmstorage": {"replicaCount": None}}})
        stack(wait_timeout=0)
        for change in ({"maxReplicas": 1}, None):
            cluster.patch(parent, {"spec": {"vmstorage": {"hpa": change}}})
            assert "from 2 to 1 pods" in stack(fails=True)["msg"]

    def test_the_same_data_may_be_mounted_elsewhere_and_an_empty_dir_may_become_a_claim(
        self, stack, cluster, namespace
    ):
        parent = cluster.create(custom("VMSingle", namespace))
        stack(wait_timeout=0)

        for change in ({"storage": size("1Gi")}, {"storageDataPath": "/elsewhere"}):
            cluster.patch(parent, {"spec": change})
            assert ("updated", "Deployment/vmsingle-main") in written(stack(wait_timeout=0))

    def test_a_claim_outlives_its_parent_unless_that_asks_otherwise(self, stack, rests, plane, cluster, namespace):
        parents = [
            cluster.create(custom("VMSingle", namespace, "kept", storage=size("1Gi"), removePvcAfterDelete=True)),
            cluster.create(custom("VMSingle", namespace, "removed", storage=size("1Gi"), removePvcAfterDelete=True)),
            cluster.create(custom("VLSingle", namespace, "kept", storage=size("1Gi"))),
        ]
        stack()
        cluster.patch(parents[0], {"spec": {"removePvcAfterDelete": None}})
        stack()
        rests()
        claims = uids(cluster, CLAIM, namespace)
        plane.wait_for_collector(parents[0], parents[2])

        for parent in parents:
            cluster.delete(parent)
        gone(cluster, ref("v1", CLAIM, "vmsingle-removed", namespace))
        for name in ("vmsingle-kept", "vlsingle-kept"):
            gone(cluster, ref("v1", "Service", name, namespace))

        cluster.create(custom("VMSingle", namespace, "kept", storage=size("1Gi")))
        assert states(stack()) == {"VMSingle/kept": "operational"}
        assert uids(cluster, CLAIM, namespace) == {name: claims[name] for name in ("vmsingle-kept", "vlsingle-kept")}

    def test_a_claim_grows_only_once_it_is_bound(self, stack, cluster, namespace):
        held = {"labels": {STAY_PENDING: "true"}}
        claim = size("1Gi", **storage_class(cluster, True))
        parent = cluster.create(custom("VMSingle", namespace, storage=claim, storageMetadata=held))
        stack(wait_timeout=0)

        cluster.patch(parent, {"spec": {"storage": size("2Gi")}})
        assert (states(stack(wait_timeout=0)), sizes(cluster, namespace)) == ({"VMSingle/main": "expanding"}, ["1Gi"])

        cluster.patch(parent, {"spec": {"storageMetadata": None}})
        eventually(lambda: stack(wait_timeout=0) and sizes(cluster, namespace) == ["2Gi"], "the claim to grow")

    def test_removing_vmstorage_spares_the_claims_that_it_would_take(self, stack, cluster, namespace):
        section = {**storage("1Gi"), "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section))
        stack()
        claims = uids(cluster, CLAIM, namespace)

        cluster.patch(parent, {"spec": {"vmstorage": None}})
        confirm(cluster, parent, stack(fails=True))
        assert ("deleted", "StatefulSet/vmstorage-main") in written(stack())

        eventually(lambda: not uids(cluster, "Pod", namespace), "the pods to go")
        assert uids(cluster, CLAIM, namespace) == claims
        assert not any(
            each["metadata"].keys() & {"deletionTimestamp", "ownerReferences"}
            for each in cluster.list("v1", CLAIM, namespace)
        )
