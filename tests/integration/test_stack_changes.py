"""Changes of a parent that meet what the cluster already holds."""

import json

import pytest

from tests.support.running import warned
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import custom, size, states, storage, storage_class, uids, written
from tools.control_plane.admin_client import ref

NODE_PORT = {"type": "NodePort", "ports": [{"name": "http", "port": 8429, "nodePort": 30429}]}


class TestChanges(OnFullPlane):
    def test_a_budget_that_was_removed_refuses_no_eviction(self, stack, rests, predicted, cluster, namespace):
        section = {**storage("1Gi", replicas=1), "podDisruptionBudget": {"minAvailable": 1}}
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section, vminsert={}))
        stack()
        cluster.patch(parent, {"spec": {"vmstorage": {"logLevel": "WARN"}}})
        assert states(stack(wait_timeout=1)) == {"VMCluster/main": "expanding"}

        cluster.patch(parent, {"spec": {"vmstorage": {"podDisruptionBudget": None}}})
        result = predicted(stack, wait_timeout=15)

        assert states(result) == {"VMCluster/main": "operational"}
        assert {("deleted", "PodDisruptionBudget/vmstorage-main"), ("deleted", "Pod/vmstorage-main-0")} < written(
            result
        )
        rests()

    def test_an_autoscaler_that_was_removed_goes_with_the_new_count(self, stack, predicted, plane, cluster, namespace):
        plane.node.keep_pods(namespace, None)
        section = {"replicaCount": 2, "hpa": {"minReplicas": 2, "maxReplicas": 3}}
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section, vminsert={}))
        stack(wait_timeout=0)

        cluster.patch(parent, {"spec": {"vmstorage": {"replicaCount": 1, "hpa": None}}})
        results = [stack(wait_timeout=0, check_mode=check_mode) for check_mode in (True, False)]

        assert all(("deleted", "HorizontalPodAutoscaler/vmstorage-main") in written(each) for each in results)
        assert states(results[1]) == {"VMCluster/main": "expanding"}

    def test_a_node_port_moves_between_a_parents_services(self, stack, cluster, namespace):
        parent = cluster.create(custom("VMSingle", namespace, serviceSpec={"spec": NODE_PORT}))
        cluster.create(custom("VLSingle", namespace, serviceSpec={"spec": {"type": "Other"}}))
        stack(fails=True)

        for change, holder in (
            ({"metadata": {"name": "public"}}, "public"),
            ({"metadata": None, "useAsDefault": True}, "vmsingle-main"),
            ({"useAsDefault": False}, "vmsingle-main-additional-service"),
        ):
            cluster.patch(parent, {"spec": {"serviceSpec": change}})
            preview, result = (stack(fails=True, check_mode=check_mode) for check_mode in (True, False))
            assert (states(result)["VMSingle/main"], written(result)) == ("operational", written(preview))
            assert cluster.get(ref("v1", "Service", holder, namespace))["spec"]["ports"][0]["nodePort"] == 30429
            assert not stack(fails=True)["changed"]

        # A successor that is invalid anyway takes nothing away.
        cluster.patch(parent, {"spec": {"serviceSpec": {"metadata": {"name": "b"}, "spec": {"sessionAffinity": "x"}}}})
        assert states(stack(fails=True))["VMSingle/main"] == "failed"
        assert cluster.get(ref("v1", "Service", holder, namespace))

    def test_what_others_added_to_a_template_outlasts_replacements(self, stack, rests, predicted, cluster, namespace):
        section = {"replicaCount": 1, "podMetadata": {"labels": {"own": "a"}}}
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section))
        stack()
        stateful_set = ref("apps/v1", "StatefulSet", "vmstorage-main", namespace)
        added = {"labels": {"example.test/mesh": "on"}, "annotations": {"example.test/stamp": "1"}}
        cluster.patch(stateful_set, {"spec": {"template": {"metadata": added}}})
        stack()
        assert rests()["api"]["dry_runs"] == 0
        pods = uids(cluster, "Pod", namespace)

        for strategy in ("RollingUpdate", "OnDelete"):
            cluster.patch(parent, {"spec": {"vmstorage": {"rollingUpdateStrategy": strategy}}})
            result = predicted(stack)
            assert (("recreated", "StatefulSet/vmstorage-main") in written(result), result["restarts"]) == (True, [])
            assert (rests()["api"]["dry_runs"], uids(cluster, "Pod", namespace)) == (0, pods)
        assert cluster.get(stateful_set)["metadata"]["annotations"] == {
            "steadystate.k8s/carried-over": "annotations:example.test/stamp labels:example.test/mesh"
        }

        for labels in ({"own": None, "example.test/mesh": "off"}, {"example.test/mesh": None}):
            cluster.patch(parent, {"spec": {"vmstorage": {"podMetadata": {"labels": labels}}}})
            stack(wait_timeout=0)
        metadata = cluster.get(stateful_set)["spec"]["template"]["metadata"]
        assert (metadata["labels"].keys() & {"own", *added["labels"]}, metadata["annotations"]) == (
            set(),
            added["annotations"],
        )

    def test_a_claim_that_changes_in_three_ways_is_predicted(self, stack, cluster, namespace):
        claim = size("1Gi", **storage_class(cluster, True))
        parent = cluster.create(custom("VMSingle", namespace, storage=claim, removePvcAfterDelete=True))
        stack()

        change = {"storage": size("2Gi"), "storageMetadata": {"labels": {"a": "b"}}, "removePvcAfterDelete": None}
        cluster.patch(parent, {"spec": change})
        results = [stack(wait_timeout=0, check_mode=check_mode) for check_mode in (True, False)]

        for result in results:
            assert [row["fields"] for row in result["changes"] if row["kind"] == "PersistentVolumeClaim"] == [
                ["/metadata/ownerReferences"],
                ["/spec/resources/requests/storage"],
                ["/metadata/labels/a"],
            ]

    def test_a_status_that_ends_as_it_began_is_no_change(self, stack, predicted, cluster, namespace):
        cluster.create(custom("VMAlertmanager", namespace))
        stack()
        step = {"op": "add", "path": "/status/conditions/0/lastTransitionTime", "value": "2020-01-01T00:00:00Z"}
        cluster.patch(custom("VMAlertmanager", namespace), [step], subresource="status")

        result = predicted(stack, alertmanager_version="v0.30.0")

        assert {name for action, name in written(result)} == {
            "StatefulSet/vmalertmanager-main",
            "Pod/vmalertmanager-main-0",
        }

    def test_a_claim_that_is_being_deleted_is_left_alone_with_a_warning(self, stack, cluster, namespace):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi", **storage_class(cluster, True))))
        stack()
        cluster.delete(ref("v1", "PersistentVolumeClaim", "vmsingle-main", namespace))
        cluster.patch(parent, {"spec": {"storage": size("2Gi")}})

        result = stack()

        assert (written(result), "It is being deleted" in warned(result)) == ({("updated", "VMSingle/main")}, True)

    @pytest.mark.parametrize("template", [{}, {"metadata": {"labels": {"a": "b"}}}])
    def test_a_claim_template_without_a_name_fails_its_parent_alone(self, stack, cluster, namespace, template):
        cluster.create(custom("VMAlertmanager", namespace, claimTemplates=[{**template, "spec": size("1Gi")}]))
        cluster.create(custom("VLSingle", namespace))

        result = stack(fails=True, wait_timeout=0)

        assert [row["field"] for row in result["problems"]] == ["spec.claimTemplates[0].metadata.name"]
        assert ("created", "Deployment/vlsingle-main") in written(result)

    def test_no_line_of_a_secrets_value_is_shown(self, stack, cluster, namespace):
        login = ref("v1", "Secret", "login", namespace)
        basic_auth = {"username": {"name": "login", "key": "user"}}
        cluster.create(custom("VMAlert", namespace, datasource={"url": "http://a.example", "basicAuth": basic_auth}))

        for value in ("hidden-1\nhidden-2", "hidden-3\nhidden-4"):
            cluster.apply({**login, "stringData": {"user": value}})
            result = json.dumps(stack(wait_timeout=0))
            assert ("-datasource.basicAuth.username=" in result, "hidden-" in result) == (True, False)
