"""A run that is slow, or that cannot see everything, undoes nothing. What it leaves out, it names."""

import threading

import pytest

from tests.support.daemon_runs import at_rest, manager
from tests.support.objects import at, secret
from tests.support.running import warned
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import (
    GROUP,
    agent_config,
    break_pod,
    confirm,
    custom,
    documents_in,
    main_container,
    shipped_account,
    size,
    states,
    static_scrape,
    storage,
    uids,
    written,
)
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

TARGET = {"targetRefs": [{"static": {"url": "http://store.example"}}]}


def delay(proxy, when, meanwhile):
    """Hold every request from the first that matches, until `meanwhile` is done."""
    lock, done = threading.Lock(), []

    def hold(exchange):
        with lock:
            if not done and when(exchange):
                done.append(meanwhile())
        exchange.forward()

    # Both runs are in this process, and the dry run of a create may hold a lock of Python's that they share.
    proxy.inject(hold, lambda exchange: "dryRun" not in exchange.path, times=10**9)
    return done


class TestOverlap(OnFullPlane):
    @pytest.mark.parametrize(
        "path", ["/secrets?", "/vmusers?", "/vmauths?", "/secrets/vmuser-b", "/secrets/vmauth-config"]
    )
    def test_a_delayed_run_brings_back_no_token(self, stack, rests, cluster, namespace, proxy, path):
        cluster.create(custom("VMAuth", namespace))
        leaving = cluster.create(custom("VMUser", namespace, "a", bearerToken="of-a", **TARGET))
        stack()
        rotated = cluster.create(custom("VMUser", namespace, "b", bearerToken="old-of-b", **TARGET))

        def meanwhile():
            cluster.delete(leaving)
            cluster.patch(rotated, {"spec": {"bearerToken": "new-of-b"}})
            return stack()

        done = delay(proxy, lambda exchange: path in exchange.path, meanwhile)
        stack(kubeconfig=str(proxy.kubeconfig))

        document = documents_in(cluster, namespace)["vmauth-config-main"]
        assert (len(done), [each in document for each in ("of-a", "old-of-b", "new-of-b")]) == (1, [False, False, True])
        rests()

    def test_a_delayed_run_brings_back_no_retention_and_no_status(self, stack, rests, cluster, namespace, proxy):
        parent = cluster.create(custom("VMSingle", namespace, storage=size("1Gi"), retentionPeriod="1y"))
        stack()
        cluster.patch(parent, {"spec": {"logLevel": "WARN"}})

        def meanwhile():
            cluster.patch(parent, {"spec": {"retentionPeriod": "5y"}})
            return stack()

        done = delay(proxy, lambda exchange: exchange.command == "PATCH", meanwhile)
        result = stack(kubeconfig=str(proxy.kubeconfig))

        assert "-retentionPeriod=5y" in main_container(cluster, "Deployment", namespace, "vmsingle-main")["args"]
        assert (len(done), states(result), result["changed"]) == (1, {"VMSingle/main": "operational"}, False)
        rests()

    def test_a_delayed_run_brings_back_no_child(self, stack, rests, cluster, namespace, proxy):
        parent = cluster.create(custom("VMAuth", namespace, ingress={}))
        stack()
        cluster.patch(parent, {"spec": {"ingress": {"class_name": "public"}}})

        def meanwhile():
            cluster.patch(parent, {"spec": {"ingress": None}})
            return stack()

        delay(proxy, lambda exchange: "/ingresses/" in exchange.path, meanwhile)
        result = stack(kubeconfig=str(proxy.kubeconfig))

        assert (written(result), cluster.list("networking.k8s.io/v1", "Ingress", namespace)) == (
            {("skipped", "Ingress/vmauth-main")},
            [],
        )
        rests()


class TestGaps(OnFullPlane):
    def test_an_agent_that_would_lose_jobs_keeps_what_it_has_until_trust_is_decided(
        self, stack, predicted, cluster, namespace
    ):
        cluster.create(custom("VMAgent", namespace, selectAllByDefault=False, nodeScrapeSelector={}))
        kubelet = cluster.create(custom("VMNodeScrape", namespace, "kubelet"))
        everywhere = {"namespaces": [], "kinds": ["VMAgent"]}
        stack(trusted_namespaces=[namespace], **everywhere)

        result = predicted(stack, fails=True, **everywhere)

        assert (result["reason"], "kubelet" in agent_config(cluster, namespace)) == ("NotTrusted", True)
        assert cluster.get(ref("rbac.authorization.k8s.io/v1", "ClusterRole", f"monitoring:{namespace}:vmagent-main"))
        assert states(stack(trusted_namespaces=[], fails=True, **everywhere)) == {"VMAgent/main": "operational"}
        assert "trusted_namespaces" in cluster.get(kubelet)["status"]["reason"]
        cluster.delete(kubelet)

    def test_a_namespace_stays_loaded_while_it_is_forbidden_and_goes_only_if_that_is_confirmed(
        self, stack, rests, plane, cluster, namespace, new_namespace
    ):
        team = new_namespace()
        agent = cluster.create(custom("VMAgent", namespace))
        cluster.create(static_scrape(team, "theirs"))
        both = {"namespaces": [namespace, team], "trusted_namespaces": [namespace]}
        stack(**both)
        cluster.create(static_scrape(namespace, "new"))

        result = stack(kubeconfig=shipped_account(plane, namespace, cluster_wide=False), fails=True, **both)

        assert [f"/{name}/" in agent_config(cluster, namespace) for name in ("theirs", "new")] == [True, True]
        assert (states(result), f"from {team} stays" in result["parents"][0]["reason"]) == (
            {"VMAgent/main": "operational"},
            True,
        )
        narrowed = stack(trusted_namespaces=[namespace], fails=True)
        assert (narrowed["reason"], "/theirs/" in agent_config(cluster, namespace)) == ("DataLeftBehind", True)
        confirm(cluster, agent, narrowed)
        stack(trusted_namespaces=[namespace])
        assert "/theirs/" not in agent_config(cluster, namespace)
        rests(trusted_namespaces=[namespace])

    def test_a_namespace_selector_counts_beside_a_list_and_needs_only_a_role(
        self, stack, plane, cluster, namespace, new_namespace
    ):
        teams = {"chosen": new_namespace(), "excluded": new_namespace()}
        cluster.patch(ref("v1", "Namespace", teams["chosen"]), {"metadata": {"labels": {"team": "yes"}}})
        cluster.create(custom("VMAuth", namespace, userNamespaceSelector={"matchLabels": {"team": "yes"}}))
        for name, team in teams.items():
            cluster.create(custom("VMUser", team, bearerToken=name, **TARGET))
        kubeconfig = shipped_account(plane, namespace, cluster_wide=False, also_in=teams.values())

        stack(kubeconfig=kubeconfig, namespaces=[namespace, *teams.values()], trusted_namespaces=[namespace])

        assert [name in documents_in(cluster, namespace)["vmauth-config-main"] for name in teams] == [True, False]

    def test_a_daemon_with_only_a_role_rests_and_takes_up_a_confirmation(self, stack, plane, cluster, namespace):
        cluster.patch(ref("v1", "Namespace", namespace), {"metadata": {"labels": {"team": "yes"}}})
        cluster.create(custom("VMAuth", namespace, userNamespaceSelector={"matchLabels": {"team": "yes"}}))
        cluster.create(custom("VMUser", namespace, **TARGET))
        database = cluster.create(custom("VLSingle", namespace, storage=size("1Gi"), retentionPeriod="1y"))
        stack()
        role = read_manifests(ROOT / "deploy/daemon/rbac/victoriametrics_stack.yaml")[0]
        token = cluster.account(namespace, "daemon", role["rules"], False)
        kubeconfig = f"--kubeconfig={plane.write_kubeconfig(f'daemon-{namespace}', {'token': token})}"

        def becomes(status):
            eventually(lambda: cluster.get(database)["status"]["updateStatus"] == status, f"it to be {status}")

        with manager(plane, "victoriametrics_stack", {"reconcile_namespaces": [namespace]}, kubeconfig) as daemon:
            daemon.ready()
            at_rest(daemon)
            assert [line for line in daemon.logs() if line["level"] != "info"] == []
            cluster.patch(database, {"spec": {"retentionPeriod": None}})
            becomes("failed")
            confirm(cluster, database, stack(fails=True))
            becomes("operational")

    def test_an_adoption_fails_if_the_other_kinds_cannot_be_listed(self, stack, proxy):
        proxy.inject(lambda request: request.refuse(400), lambda request: "/vmanomalies?" in request.path, times=99)

        stack(kubeconfig=str(proxy.kubeconfig))
        assert "VMAnomaly" in stack(kubeconfig=str(proxy.kubeconfig), adopt=True, fails=True)["msg"]

    def test_a_secret_that_may_not_be_read_revokes_nothing(self, stack, cluster, namespace, proxy):
        login = cluster.create(at(secret("login", token="the-token"), namespace))
        cluster.create(custom("VMAuth", namespace))
        cluster.create(custom("VMUser", namespace, tokenRef={"name": "login", "key": "token"}, **TARGET))
        stack(wait_timeout=0)

        proxy.inject(lambda request: request.refuse(403, "Forbidden"), lambda request: "/secrets/login" in request.path)
        assert "may not be read" in stack(kubeconfig=str(proxy.kubeconfig), fails=True)["msg"]
        assert "the-token" in documents_in(cluster, namespace)["vmauth-config-main"]

        cluster.delete(login)
        stack(fails=True)
        assert "the-token" not in documents_in(cluster, namespace)["vmauth-config-main"]

    def test_a_kind_that_we_do_not_run_is_named_and_a_user_can_reach_it(self, stack, cluster, namespace):
        model = cluster.create({**ref(f"{GROUP}/v1", "VMAnomaly", "model", namespace), "spec": {}})
        cluster.create(custom("VMAuth", namespace))
        target = {"crd": {"kind": "VMAnomaly", "name": "model", "namespace": namespace}}
        cluster.create(custom("VMUser", namespace, targetRefs=[target]))

        assert f"VMAnomaly {namespace}/model: This collection does not run" in warned(stack())
        assert f"http://vmanomaly-model.{namespace}.svc:8490" in documents_in(cluster, namespace)["vmauth-config-main"]
        adopting = stack(adopt=True, fails=True)
        cluster.delete(model)
        assert (adopting["reason"], states(adopting)) == ("KindNotRun", {"VMAuth/main": "operational"})


class TestRollouts(OnFullPlane):
    def test_adopt_takes_the_children_that_a_deleted_parent_has_orphaned(self, stack, rests, plane, cluster, namespace):
        parent = custom("VMCluster", namespace, vmstorage=storage("1Gi", replicas=1), vminsert={})
        cluster.create(parent)
        stack()
        pods = uids(cluster, "Pod", namespace)
        plane.wait_for_collector(parent)
        cluster.kubectl("delete", "vmcluster", "main", "-n", namespace, "--cascade=orphan")
        cluster.create(parent)

        assert stack(fails=True)["reason"] == "NotOurs"
        assert (states(stack(adopt=True)), uids(cluster, "Pod", namespace)) == ({"VMCluster/main": "operational"}, pods)
        rests()

    def test_a_fix_reaches_a_crashing_pod_whatever_its_budget_says(self, stack, cluster, namespace):
        section = {"replicaCount": 1, "podDisruptionBudget": {"minAvailable": 1}}
        parent = cluster.create(custom("VMCluster", namespace, vmstorage=section))
        stack()
        break_pod(cluster, namespace, "vmstorage-main-0")
        cluster.patch(parent, {"spec": {"vmstorage": {"logLevel": "WARN"}}})

        result = stack(wait_timeout=20)

        assert (states(result), ("deleted", "Pod/vmstorage-main-0") in written(result)) == (
            {"VMCluster/main": "operational"},
            True,
        )

    def test_a_new_shard_is_ready_before_the_others_hear_of_it(self, stack, plane, cluster, namespace):
        def members():
            flags = main_container(cluster, "Deployment", namespace, "vmagent-main-0")["args"]
            return [each[-1] for each in flags if "membersCount" in each]

        parent = cluster.create(custom("VMAgent", namespace, shardCount=2))
        stack()
        plane.node.keep_pods(namespace, None)
        cluster.patch(parent, {"spec": {"shardCount": 3}})

        for turn in range(2):
            assert (states(stack(wait_timeout=0)), members()) == ({"VMAgent/main": "expanding"}, ["2"])
        eventually(lambda: len(uids(cluster, "Pod", namespace)) == 3, "the new shard's pod")
        plane.node.keep_pods(namespace, "Ready")
        assert (states(stack()), members()) == ({"VMAgent/main": "operational"}, ["3"])
