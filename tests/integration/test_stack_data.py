"""No change of a parent loses a database's data."""

import pytest

from tests.support.running import warned
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import custom, gone, size, states, storage, storage_class, uids, written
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
    def test_a_change_that_leaves_data_behind_fails_until_the_workload_is_deleted(
        self, stack, cluster, namespace, kind, spec, change
    ):
        parent = cluster.create(custom(kind, namespace, **spec))
        stack(wait_timeout=0)
        workload_kind = "StatefulSet" if kind == "VMCluster" else "Deployment"
        [workload] = cluster.list("apps/v1", workload_kind, namespace)

        cluster.patch(parent, {"spec": change})
        with cluster.audit() as requests:
            result = stack(fails=True)

        assert result["reason"] == "DataLeftBehind"
        assert [request.resource for request in requests if request.is_write] == [f"{kind.lower()}s"]
        claims = uids(cluster, CLAIM, namespace)
        cluster.delete(workload)
        stack(wait_timeout=0)
        assert claims.items() <= uids(cluster, CLAIM, namespace).items()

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
        assert ("deleted", "StatefulSet/vmstorage-main") in written(stack())

        eventually(lambda: not uids(cluster, "Pod", namespace), "the pods to go")
        assert uids(cluster, CLAIM, namespace) == claims
        assert not any(
            each["metadata"].keys() & {"deletionTimestamp", "ownerReferences"}
            for each in cluster.list("v1", CLAIM, namespace)
        )
