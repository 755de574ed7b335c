"""Rollouts of the module victoriametrics_stack, beside the real controllers."""

import itertools
import re

import pytest

from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import (
    agent_config,
    break_pod,
    custom,
    states,
    static_scrape,
    storage,
    uids,
    written,
)
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually


def three_stages(namespace, replicas=3, **vmstorage):
    sections = {"vmstorage": {**storage("1Gi", replicas), **vmstorage}, "vmselect": {"replicaCount": 1}, "vminsert": {}}
    return custom("VMCluster", namespace, **sections)


def steps(requests):
    """Return the writes to workloads and pods, in order."""
    pattern = r"/(?:statefulsets|deployments|pods)/([\w-]+)(/eviction)?(\?|$)"
    found = [(request.verb, re.search(pattern, request.uri)) for request in requests if request.is_write]
    return [f"{'evict' if match[2] else verb} {match[1]}" for verb, match in found if match]


def storage_pods(cluster, namespace):
    return cluster.list("v1", "Pod", namespace, labelSelector="app.kubernetes.io/name=vmstorage")


def serving(cluster, namespace):
    return sum(
        pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]
        for pod in storage_pods(cluster, namespace)
    )


class TestRollouts(OnFullPlane):
    def test_a_cluster_goes_by_component_and_pod(self, stack, rests, predicted, cluster, namespace, proxy):
        parent = cluster.create(three_stages(namespace))
        stack()
        up = []

        def count(request):
            up.append(serving(cluster, namespace))
            request.forward()

        proxy.inject(
            count, lambda request: request.is_write and re.search("eviction|vmselect|vminsert", request.path), 99
        )
        cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})
        with cluster.audit() as requests:
            result = predicted(lambda **options: stack(kubeconfig=str(proxy.kubeconfig), **options))

        assert steps(requests) == [
            "patch vmstorage-main",
            *(f"evict vmstorage-main-{ordinal}" for ordinal in range(3)),
            "patch vmselect-main",
            "evict vmselect-main-0",
            "patch vminsert-main",
        ]
        assert set(up) == {3}
        assert len(result["restarts"]) == 3
        status = cluster.get(ref("apps/v1", "StatefulSet", "vmstorage-main", namespace))["status"]
        assert (status["currentRevision"], status["currentReplicas"]) == (status["updateRevision"], 3)
        rests()

    def test_a_broken_pod_goes_first_and_a_broken_new_one_stops_the_rest(self, stack, plane, cluster, namespace):
        parent = cluster.create(three_stages(namespace))
        stack()
        break_pod(cluster, namespace, "vmstorage-main-2")
        result = stack(fails=True)
        assert cluster.get(parent)["status"]["reason"] == (
            f"Pod {namespace}/vmstorage-main-2 is not ready: the container vmstorage is in CrashLoopBackOff."
        )
        assert (result["reason"], states(result)) == ("NotReady", {"VMCluster/main": "failed"})
        before = uids(cluster, "Pod", namespace)
        plane.node.keep_pods(namespace, None)

        cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})
        with cluster.audit() as requests:
            result = stack(wait_timeout=1.5)
            assert states(result) == {"VMCluster/main": "expanding"}
            eventually(
                lambda: (
                    uids(cluster, "Pod", namespace).get("vmstorage-main-2") not in (None, before["vmstorage-main-2"])
                ),
                "a new pod",
            )
            break_pod(cluster, namespace, "vmstorage-main-2", "ImagePullBackOff")
            result = stack(fails=True)

        assert steps(requests) == ["patch vmstorage-main", "delete vmstorage-main-2"]
        assert {("skipped", "StatefulSet/vmselect-main"), ("skipped", "Deployment/vminsert-main")} <= written(result)
        plane.node.keep_pods(namespace, "Ready")
        cluster.patch(parent, {"spec": {"clusterVersion": "v1.150.0-cluster"}})
        assert states(stack()) == {"VMCluster/main": "operational"}
        assert [name for name, uid in uids(cluster, "Pod", namespace).items() if before.get(name) != uid] == [
            "vmstorage-main-2"
        ]

    def test_a_mended_deployment_does_not_fail_for_its_old_pod(self, stack, cluster, namespace):
        parent = cluster.create(custom("VMAuth", namespace))
        stack()
        break_pod(cluster, namespace, next(iter(uids(cluster, "Pod", namespace))))
        deployment = ref("apps/v1", "Deployment", "vmauth-main", namespace)
        eventually(lambda: not cluster.get(deployment)["status"].get("readyReplicas"), "the pod to be missed")
        assert states(stack(fails=True)) == {"VMAuth/main": "failed"}

        cluster.patch(parent, {"spec": {"logLevel": "WARN"}})

        assert states(stack()) == {"VMAuth/main": "operational"}

    def test_a_budget_that_refuses_holds_the_rollout_and_nothing_else(self, stack, cluster, namespace):
        parent = cluster.create(three_stages(namespace, 2, podDisruptionBudget={"minAvailable": 2}))
        cluster.create(custom("VMAgent", namespace))
        stack()
        before = uids(cluster, "Pod", namespace)

        cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})
        cluster.create(static_scrape(namespace, "new"))
        result = stack(wait_timeout=1)

        assert states(result) == {"VMAgent/main": "operational", "VMCluster/main": "expanding"}
        assert "a PodDisruptionBudget refuses its eviction" in cluster.get(parent)["status"]["reason"]
        assert (uids(cluster, "Pod", namespace), result["api"]["retries"]) == (before, 0)
        assert "/new/0" in agent_config(cluster, namespace)

        cluster.patch(parent, {"spec": {"vmstorage": {"rollingUpdateStrategyBehavior": {"maxUnavailable": "100%"}}}})
        with cluster.audit() as requests:
            assert states(stack())["VMCluster/main"] == "operational"
        assert steps(requests)[:2] == ["delete vmstorage-main-0", "delete vmstorage-main-1"]

    @pytest.mark.parametrize("kind", ["VMAuth", "VMAlertmanager"], ids=["deployment", "stateful-set"])
    def test_a_full_quota_is_named(self, stack, cluster, namespace, kind):
        quota = cluster.create({**ref("v1", "ResourceQuota", "full", namespace), "spec": {"hard": {"pods": "0"}}})
        cluster.patch(quota, {"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}, subresource="status")
        parent = cluster.create(custom(kind, namespace))

        eventually(lambda: "exceeded quota: full" in stack(wait_timeout=0.3)["parents"][0]["reason"], "the cause")

        status = cluster.get(parent)["status"]
        assert (status["updateStatus"], "exceeded quota: full" in status["reason"]) == ("expanding", True)

    def test_what_keeps_a_pod_from_starting_is_named(self, stack, plane, cluster, namespace):
        plane.node.keep_pods(namespace, None)
        cluster.create(custom("VLAgent", namespace))
        stack(wait_timeout=0)
        [pod] = eventually(lambda: cluster.list("v1", "Pod", namespace), "the pod")
        subject = {"kind": "Pod", **{key: pod["metadata"][key] for key in ("namespace", "name", "uid")}}
        event = {"type": "Warning", "reason": "FailedMount", "message": 'secret "login" not found'}
        cluster.create({**ref("v1", "Event", "mount", namespace), "involvedObject": subject, **event})

        def reason():
            return stack(wait_timeout=0, fails=None)["parents"][0]["reason"]

        eventually(lambda: 'FailedMount: secret "login" not found' in reason(), "the pod's event")
        break_pod(cluster, namespace, "vlagent-main-0", "CreateContainerConfigError", "no key a in the Secret b")
        assert "is in CreateContainerConfigError (no key a in the Secret b)" in reason()

    @pytest.mark.parametrize("may_watch", [True, False])
    def test_a_wait_lists_only_after_a_change_unless_it_may_not_watch(
        self, stack, plane, cluster, namespace, proxy, may_watch
    ):
        plane.node.keep_pods(namespace, None)
        cluster.create(custom("VMAuth", namespace))
        stack(wait_timeout=0)
        deployment = ref("apps/v1", "Deployment", "vmauth-main", namespace)
        eventually(lambda: cluster.get(deployment)["status"].get("replicas"), "the pod")
        if not may_watch:
            proxy.inject(lambda request: request.refuse(403), lambda request: "watch=true" in request.path, 99)

        with cluster.audit() as requests:
            result = stack(kubeconfig=str(proxy.kubeconfig), wait_timeout=2)

        lists = [each for each in requests if (each.verb, each.resource) == ("list", "deployments")]
        assert states(result) == {"VMAuth/main": "expanding"}
        # There is one at the start, one before the watch, and one at the end.
        assert (len(lists) <= 3) is may_watch

    def test_runs_that_are_each_killed_after_one_write_finish_it(self, stack, rests, cluster, namespace, proxy):
        parent = cluster.create(three_stages(namespace, 2))
        stack()
        claims = uids(cluster, "PersistentVolumeClaim", namespace)
        cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})

        def die_after_it(request):
            assert "eviction" not in request.path or serving(cluster, namespace) == 2
            proxy.inject(lambda later: later.refuse(401), times=10**6)
            request.forward()

        with cluster.audit() as requests:
            for turn in itertools.count():
                proxy.heal()
                fault = proxy.inject(die_after_it, lambda request: request.is_write)
                stack(kubeconfig=str(proxy.kubeconfig), fails=None)
                assert turn < 30
                if not fault.hits:
                    break

        evictions = [step for step in steps(requests) if step.startswith("evict")]
        assert evictions == ["evict vmstorage-main-0", "evict vmstorage-main-1", "evict vmselect-main-0"]
        assert (states(rests()), uids(cluster, "PersistentVolumeClaim", namespace)) == (
            {"VMCluster/main": "operational"},
            claims,
        )

    def test_a_parent_that_is_paused_in_mid_rollout_is_let_go(self, stack, cluster, namespace, proxy):
        parent = cluster.create(three_stages(namespace))
        stack()

        def pause(request):
            cluster.patch(parent, {"spec": {"paused": True}})
            request.forward()

        proxy.inject(pause, lambda request: "eviction" in request.path)
        cluster.patch(parent, {"spec": {"clusterVersion": "v1.151.0-cluster"}})
        with cluster.audit() as requests:
            stack(kubeconfig=str(proxy.kubeconfig))

        assert steps(requests) == ["patch vmstorage-main", "evict vmstorage-main-0"]
