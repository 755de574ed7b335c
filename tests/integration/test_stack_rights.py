"""What a parent's author can and cannot gain, taking over from the operator, and the shipped RBAC."""

import json
import re

import pytest

from ansible_collections.steadystate.k8s.plugins.filter.victoriametrics_stack import victoriametrics_stack
from tests.support.objects import at, owned_by, secret, with_meta
from tests.support.running import warned
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import (
    FINALIZER,
    agent_config,
    custom,
    events_of,
    gone,
    shipped_account,
    size,
    states,
    static_scrape,
    storage,
    uids,
    with_claims,
    written,
)
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

RBAC = "rbac.authorization.k8s.io/v1"
CLAIM = "PersistentVolumeClaim"


def without_rule_files(value):
    """While a VMAlert has no rule, the operator makes no ConfigMap, volume, mount or flag for any."""
    if isinstance(value, dict):
        return {key: without_rule_files(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    names = [item if isinstance(item, str) else item.get("metadata", item).get("name", "") for item in value]
    return [without_rule_files(item) for item, name in zip(value, names) if not re.search("rules-src|rulefiles", name)]


def as_the_operator_leaves_it(cluster, parent, manager="app"):
    """Create a parent and its children by Update, with the finalizer on each and the parent as the claim's owner."""
    parent["metadata"]["finalizers"] = [FINALIZER]
    live = cluster.create(parent)
    cluster.patch(live, {"status": {"updateStatus": "operational", "lastAppliedSpec": {}}}, manager, "status")
    owner = {**{key: live[key] for key in ("apiVersion", "kind")}, "controller": True, "blockOwnerDeletion": True}
    owner.update({key: live["metadata"][key] for key in ("name", "uid")})
    can_sleep = int(cluster.request("GET", "/version")["minor"]) >= 30  # the filter has no cluster to ask
    options = {"enable_default_prestop_hook": can_sleep, "warn": lambda text: None}
    children = victoriametrics_stack([live], ["*"], **options)["objects"]
    if parent["kind"] == "VMAlert":
        children = without_rule_files(children)
    for child in children:
        if child["kind"] == "VMServiceScrape":  # Go writes a struct even if it is empty.
            child["spec"].update(namespaceSelector={}, attach_metadata={})
        child["metadata"]["finalizers"] = [FINALIZER]
        if child["kind"] == CLAIM:
            child["metadata"]["ownerReferences"] = [owner]
        cluster.create(child, manager)
    return children


class TestTakingOver(OnFullPlane):
    @pytest.mark.parametrize(
        ("manager", "kinds", "pods"),
        [
            ("app", ["VMSingle", "VMCluster", "VMAgent", "VMAlert"], 6),
            ("manager", ["VTSingle", "VLogs", "VLCluster", "VTCluster", "VLAgent"], 9),
        ],
    )
    def test_no_pod_restarts_and_the_data_is_safe(self, stack, rests, plane, cluster, namespace, manager, kinds, pods):
        parents = [custom(kind, namespace, **with_claims(kind, "1Gi")) for kind in kinds]
        children = [child for parent in parents for child in as_the_operator_leaves_it(cluster, parent, manager)]
        eventually(lambda: len(uids(cluster, "Pod", namespace)) == pods, "the pods")
        before = [uids(cluster, kind, namespace) for kind in ("Pod", CLAIM, "Service")]
        everywhere = {"namespaces": [], "trusted_namespaces": [namespace]}
        stack(**everywhere)  # earlier tests have left verdicts of parents that are gone
        assert "set adopt=true" in warned(rests(**everywhere))

        with cluster.expect_no_writes():
            preview = stack(adopt=True, check_mode=True, **everywhere)
        with cluster.audit() as requests:
            result = stack(adopt=True, **everywhere)

        assert (preview["restarts"], result["restarts"], written(preview)) == ([], [], written(result))
        assert (set(states(result).values()), "Taking it over" in warned(preview)) == ({"operational"}, False)
        assert next(request.resource for request in requests if request.is_write) == "persistentvolumeclaims"
        assert [uids(cluster, kind, namespace) for kind in ("Pod", CLAIM, "Service")] == before
        for live in map(cluster.get, [*parents, *children]):
            assert FINALIZER not in live["metadata"].get("finalizers", [])
            assert "lastAppliedSpec" not in live.get("status", {})
        rests(**everywhere)
        rests(adopt=True, **everywhere)
        plane.wait_for_collector(parents[0])
        cluster.delete(parents[0])
        gone(cluster, ref("v1", "Service", f"{kinds[0].lower()}-main", namespace))
        assert uids(cluster, CLAIM, namespace) == before[1]

    def test_a_vmalert_gets_its_rule_file_with_its_first_rule(self, stack, cluster, namespace):
        as_the_operator_leaves_it(cluster, custom("VMAlert", namespace, notifier={"url": "http://a.example"}))
        assert stack(adopt=True, wait_timeout=0)["restarts"] == []

        cluster.create(custom("VMRule", namespace, groups=[{"name": "g", "rules": [{"alert": "A", "expr": "up"}]}]))
        result = stack(wait_timeout=0)

        assert ("created", "ConfigMap/vm-main-rulefiles-0") in written(result)
        assert result["restarts"] == [f"Deployment {namespace}/vmalert-main"]

    def test_an_operator_that_still_runs_is_named_and_not_fought(self, stack, rests, cluster, namespace):
        parent = custom("VTSingle", namespace, storage=size("1Gi"))
        as_the_operator_leaves_it(cluster, parent)
        claim = cluster.get(ref("v1", CLAIM, "vtsingle-main", namespace))
        stack(adopt=True)
        adopted = cluster.get(parent)["metadata"]
        assert adopted["annotations"] == {"steadystate.k8s/adopted": adopted["uid"]}

        def reconcile_as_the_operator():
            cluster.patch(parent, {"metadata": {"finalizers": [FINALIZER]}}, "app")
            cluster.patch(claim, {"metadata": {"ownerReferences": claim["metadata"]["ownerReferences"]}}, "app")
            cluster.patch(parent, {"status": {"updateStatus": "operational", "reason": None}}, "app", "status")

        reconcile_as_the_operator()
        with cluster.audit() as requests:
            result = stack(adopt=True, fails=True)
        assert (result["reason"], "operator is running" in result["msg"]) == ("OperatorRunning", True)
        assert [each.resource for each in requests if each.is_write] == ["vtsingles", "events"]
        assert events_of(cluster, parent) == ["Warning OperatorRunning"]
        reconcile_as_the_operator()
        assert states(rests(adopt=True, fails=True)) == {"VTSingle/main": "failed"}

        cluster.patch(parent, {"metadata": {"annotations": {"steadystate.k8s/adopted": None}}})
        assert states(stack(adopt=True)) == {"VTSingle/main": "operational"}
        assert "ownerReferences" not in cluster.get(claim)["metadata"]

    def test_a_user_keeps_its_password_and_loses_the_finalizer(self, stack, rests, cluster, namespace):
        as_the_operator_leaves_it(cluster, custom("VMAuth", namespace))
        user = custom("VMUser", namespace, "a", generatePassword=True, targetRefs=[{"static": {"url": "http://a"}}])
        user = cluster.create(with_meta(user, finalizers=[FINALIZER]))
        login = with_meta(at(secret("vmuser-a", password="their-password"), namespace), finalizers=[FINALIZER])
        login = cluster.create(owned_by(login, user, controller=True), "app")
        cluster.patch(login, {"stringData": {"note": "someone else's"}})

        stack(adopt=True)

        assert [cluster.get(each)["metadata"].get("finalizers") for each in (user, login)] == [None, None]
        data = cluster.get(login)["data"]
        assert (data["password"], sorted(data)) == (login["data"]["password"], ["note", "password", "username"])
        rests()

    def test_a_preview_shows_no_credential_of_a_parent(self, stack, cluster, namespace):
        slack = "global: {slack_api_url: 'https://chat.example/leak-1', smtp_auth_password: leak-2}"
        env = [{"name": "SMTP_PASSWORD", "value": "leak-3"}]
        parents = [
            custom("VMAlertmanager", namespace, configRawYaml=slack, extraEnvs=env),
            custom("VMSingle", namespace, license={"key": "leak-4"}),
        ]
        for parent in parents:
            copies = dict.fromkeys(["operator.victoriametrics/last-applied-spec"], json.dumps(parent["spec"]))
            as_the_operator_leaves_it(cluster, with_meta(parent, annotations=copies))
            cluster.patch(parent, {"status": {"lastAppliedSpec": parent["spec"]}}, "app", "status")
            cluster.patch(parent, {"spec": {"extraEnvs": [{"name": "SMTP_PASSWORD", "value": "leak-5"}]}})

        preview = stack(adopt=True, check_mode=True)

        assert "lastAppliedSpec" in str(preview["diff"])
        assert re.findall(".{30}leak-.", str(preview)) == []

    def test_check_mode_names_a_workload_that_would_restart(self, stack, cluster, namespace):
        as_the_operator_leaves_it(cluster, custom("VMSingle", namespace))
        as_the_operator_leaves_it(cluster, custom("VLSingle", namespace))

        deployment = ref("apps/v1", "Deployment", "vlsingle-main", namespace)
        cluster.patch(deployment, {"metadata": {"labels": {"theirs": "a"}}}, "app")

        preview = stack(adopt=True, check_mode=True, metrics_version="v1.151.0")

        assert "vlsingle-main: Taking it over from app removes" in warned(preview)
        assert preview["restarts"] == [f"Deployment {namespace}/vmsingle-main"]
        assert f"Deployment {namespace}/vmsingle-main: Its pod template differs" in warned(preview)

    def test_check_mode_shows_each_write_as_the_real_run_does(self, stack, cluster, namespace):
        as_the_operator_leaves_it(cluster, custom("VMSingle", namespace, storage=size("1Gi")))

        preview, result = (
            stack(adopt=True, check_mode=each, metrics_version="v1.151.0")["changes"] for each in (True, False)
        )

        assert [{**row, "verified": None} for row in preview] == [{**row, "verified": None} for row in result]

    def test_a_former_child_that_stays_loses_the_finalizer(self, stack, cluster, namespace):
        parent = custom("VLSingle", namespace)
        as_the_operator_leaves_it(cluster, parent)
        cluster.patch(parent, {"spec": {"serviceAccountName": "vlsingle-main"}})

        stack(adopt=True, wait_timeout=0)

        assert "finalizers" not in cluster.get(ref("v1", "ServiceAccount", "vlsingle-main", namespace))["metadata"]

    def test_a_child_that_hangs_on_the_finalizer_is_created_again(self, stack, cluster, namespace):
        as_the_operator_leaves_it(cluster, custom("VLSingle", namespace))
        service = cluster.get(ref("v1", "Service", "vlsingle-main", namespace))
        cluster.delete(service)

        assert stack(adopt=True, check_mode=True)["changed"]
        assert states(stack(adopt=True)) == {"VLSingle/main": "operational"}
        assert cluster.get(service)["metadata"]["uid"] != service["metadata"]["uid"]

    def test_an_empty_section_in_the_operators_template_restarts_nothing(self, stack, rests, cluster, namespace):
        section = {"replicaCount": 1, "affinity": {}, "dnsConfig": {}, "securityContext": {"fsGroup": 2000}}
        parent = custom("VMCluster", namespace, vmstorage=section)
        as_the_operator_leaves_it(cluster, parent)
        stateful_set = ref("apps/v1", "StatefulSet", "vmstorage-main", namespace)
        paths = ("affinity", "dnsConfig", "containers/0/securityContext")
        steps = [{"op": "add", "path": f"/spec/template/spec/{path}", "value": {}} for path in paths]
        template = cluster.patch(stateful_set, steps, "app")["spec"]["template"]

        for change in ({}, {"rollingUpdateStrategy": "RollingUpdate"}):
            cluster.patch(parent, {"spec": {"vmstorage": change}})
            assert (stack(adopt=True)["restarts"], cluster.get(stateful_set)["spec"]["template"]) == ([], template)
            assert rests()["api"]["dry_runs"] == 0

    def test_a_kill_after_any_write_leaves_the_claim_safe(self, stack, rests, cluster, namespace, proxy):
        parent = custom("VMSingle", namespace, storage=size("1Gi"))
        as_the_operator_leaves_it(cluster, parent)
        eventually(lambda: uids(cluster, "Pod", namespace), "the pod")
        pods = uids(cluster, "Pod", namespace)

        def die_after_it(request):
            proxy.inject(lambda later: later.refuse(401), times=10**6)
            request.forward()

        for turn in range(40):
            proxy.heal()
            fault = proxy.inject(die_after_it, lambda request: request.is_write)
            stack(adopt=True, kubeconfig=str(proxy.kubeconfig), fails=None)
            assert not cluster.get(ref("v1", CLAIM, "vmsingle-main", namespace))["metadata"].get("ownerReferences")
            if not fault.hits:
                break

        assert (states(rests()), uids(cluster, "Pod", namespace)) == ({"VMSingle/main": "operational"}, pods)

    def test_a_finalizer_does_not_hold_up_a_replacement_or_a_removal(self, stack, cluster, namespace):
        section = {**storage("1Gi"), "podDisruptionBudget": {"maxUnavailable": 1}}
        parent = custom("VMCluster", namespace, vmstorage=section)
        as_the_operator_leaves_it(cluster, parent)
        cluster.patch(parent, {"spec": {"vmstorage": {"podDisruptionBudget": None, "minReadySeconds": 1}}})

        assert ("recreated", "StatefulSet/vmstorage-main") in written(stack(adopt=True))
        gone(cluster, ref("policy/v1", "PodDisruptionBudget", "vmstorage-main", namespace))


class TestPrivilege(OnFullPlane):
    def test_a_parent_cannot_take_what_is_not_its_own(self, stack, cluster, namespace):
        theirs = cluster.create({**ref("v1", "Secret", "login", namespace), "stringData": {"a": "b"}})
        cluster.create({**ref("v1", CLAIM, "data", namespace), "spec": size("1Gi", accessModes=["ReadWriteOnce"])})
        cluster.create(custom("VMAgent", namespace, "login", useLegacyNaming=True))
        cluster.create(custom("VMSingle", namespace, "data", useLegacyNaming=True, storage=size("1Gi")))

        with cluster.audit() as requests:
            result = stack(fails=True)

        assert {row["reason"] for row in result["changes"]} == {"NotOurs"}
        assert sorted(request.resource for request in requests if request.is_write) == [
            "events",
            "events",
            "vmagents",
            "vmsingles",
        ]
        assert cluster.get(theirs) == theirs

    def test_of_two_parents_that_want_one_name_one_gets_it(self, stack, rests, cluster, namespace):
        for kind in ("VLSingle", "VMSingle"):
            cluster.create(custom(kind, namespace, useLegacyNaming=True))

        assert states(stack(fails=True)) == {"VLSingle/main": "operational", "VMSingle/main": "failed"}
        rests(fails=True)

    def test_trust_gives_the_cluster_and_its_loss_or_a_deletion_takes_it_back(
        self, stack, cluster, namespace, new_namespace
    ):
        agent = cluster.create(custom("VMAgent", namespace, staticScrapeNamespaceSelector={}, selectAllByDefault=False))
        other = new_namespace()
        cluster.create(static_scrape(other, "theirs"))
        role = ref(RBAC, "ClusterRole", f"monitoring:{namespace}:vmagent-main")

        for trusted in ([], [namespace], [], ["*"]):
            stack(namespaces=[], trusted_namespaces=trusted, fails=None)
            assert (bool(cluster.get(role)), f"/{other}/theirs/" in agent_config(cluster, namespace)) == (
                bool(trusted),
            ) * 2
        assert {
            key: value for key, value in cluster.get(role)["metadata"]["labels"].items() if "steadystate" in key
        } == {
            "steadystate.k8s/parent-kind": "VMAgent",
            "steadystate.k8s/parent-namespace": namespace,
            "steadystate.k8s/parent-name": "main",
        }

        cluster.delete(agent)
        stack(namespaces=[], kinds=["VMSingle"], fails=None)
        assert cluster.get(role)
        stack(namespaces=[], fails=None)
        assert not cluster.get(role)
        assert not cluster.get({**role, "kind": "ClusterRoleBinding"})

    def test_a_role_in_another_namespace_goes_only_when_its_parent_is_known_to_be_gone(
        self, stack, cluster, namespace, new_namespace, proxy
    ):
        other = new_namespace()
        agent = cluster.create(custom("VMAgent", namespace))
        both = {"namespaces": [namespace, other], "trusted_namespaces": [namespace]}
        with cluster.audit() as requests:
            stack(**both)
        assert {request.namespace for request in requests if request.resource} == {namespace, other}
        role = ref(RBAC, "Role", f"monitoring:{namespace}:vmagent-main", other)
        cluster.delete(agent)

        stack(namespaces=[other])
        proxy.inject(lambda request: request.refuse(403), lambda request: "/vmagents?" in request.path, times=2)
        stack(kubeconfig=str(proxy.kubeconfig), fails=True, **both)
        assert cluster.get(role)

        stack(**both)
        assert not cluster.get(role)

    def test_a_forbidden_namespace_stops_no_other(self, stack, plane, cluster, namespace, new_namespace):
        forbidden = new_namespace()
        for each in (namespace, forbidden):
            cluster.create(custom("VMAgent", each))
            cluster.create(static_scrape(each, "a"))

        kubeconfig = shipped_account(plane, namespace, cluster_wide=False)
        result = stack(kubeconfig=kubeconfig, namespaces=[forbidden, namespace], fails=True)

        failures = {(row["namespace"], row["name"]) for row in result["changes"] if row["action"] == "failed"}
        assert (failures, states(result)) == ({(forbidden, "*")}, {"VMAgent/main": "operational"})
        assert f"staticScrape/{namespace}/a/0" in agent_config(cluster, namespace)

    def test_a_kind_without_rights_fails_the_run_unless_kinds_leaves_it_out(self, stack, plane, cluster, namespace):
        newer = ("vlclusters", "vlagents", "vlogs", "vtsingles", "vtclusters", "events")
        rules = [
            {**rule, "resources": [name for name in rule["resources"] if not name.startswith(newer)]}
            for rule in read_manifests(ROOT / "examples/rbac/victoriametrics_stack.yaml")[0]["rules"]
        ]
        rules.append({"apiGroups": ["operator.victoriametrics.com"], "resources": ["vlogs"], "verbs": ["list"]})
        token = cluster.account(namespace, "older", [rule for rule in rules if rule["resources"]], False)
        kubeconfig = str(plane.write_kubeconfig(f"older-{namespace}", {"token": token}))
        cluster.create(custom("VLSingle", namespace))

        result = stack(kubeconfig=kubeconfig, fails=True)

        assert (result["reason"], states(result)["VLSingle/main"]) == ("Forbidden", "operational")
        assert states(stack(kubeconfig=kubeconfig, kinds=["VLSingle"])) == {"VLSingle/main": "operational"}

        cluster.create(custom("VMAuth", namespace, port="http"))
        assert stack(kubeconfig=kubeconfig, kinds=["VMAuth"], fails=True)["summary"]["failed"] == 1  # and gets no Event

    def test_the_controllers_own_account_is_refused(self, stack, plane, cluster, namespace):
        kubeconfig = shipped_account(plane, namespace, cluster_wide=False)
        token = {**ref("v1", "Secret", "token", namespace), "type": "kubernetes.io/service-account-token"}
        token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "controller"}
        cluster.create(token)
        cluster.create(custom("VMSingle", namespace, "by-name", serviceAccountName="controller"))
        cluster.create(custom("VMSingle", namespace, "by-token", secrets=["token"]))
        cluster.create(custom("VMSingle", namespace, "other", serviceAccountName="default"))

        result = stack(kubeconfig=kubeconfig, fails=True)

        assert {row["name"]: row["field"] for row in result["problems"]} == {
            "by-name": "spec.serviceAccountName",
            "by-token": "spec.secrets[0]",
        }
        assert states(result)["VMSingle/other"] == "operational"

    @pytest.mark.oldest
    def test_a_parents_text_is_never_a_template(self, stack, playbook, cluster, namespace):
        text = "{{ 6 * 7 }}"
        cluster.create(custom("VMSingle", namespace, extraArgs={"selfScrapeJob": text}))
        cluster.create(custom("VLSingle", namespace, extraArgs={text: []}))
        task = {"steadystate.k8s.victoriametrics_stack": {"namespaces": [namespace], "wait_timeout": 0}}
        shown = {"ansible.builtin.debug": {"msg": "field={{ result.problems[0].field }}"}}

        output = playbook([{**task, "register": "result", "ignore_errors": True}, shown]).output

        assert f"field=spec.extraArgs.{text}" in output
        deployment = cluster.get(ref("apps/v1", "Deployment", "vmsingle-main", namespace))
        assert f"-selfScrapeJob={text}" in deployment["spec"]["template"]["spec"]["containers"][0]["args"]

    def test_pod_security_warnings_are_reported(self, stack, cluster, namespace):
        labels = {"pod-security.kubernetes.io/warn": "baseline"}
        cluster.patch(ref("v1", "Namespace", namespace), {"metadata": {"labels": labels}})
        cluster.create(custom("VMSingle", namespace, hostNetwork=True))

        assert "would violate PodSecurity" in warned(stack(wait_timeout=0))

    @pytest.mark.parametrize("cluster_wide", [False, True])
    def test_the_shipped_rbac_is_enough(self, stack, rests, plane, cluster, namespace, new_namespace, cluster_wide):
        options = {
            "kubeconfig": shipped_account(plane, namespace, cluster_wide),
            "trusted_namespaces": [namespace],
            "namespaces": [] if cluster_wide else [namespace],
            "adopt": True,
        }
        as_the_operator_leaves_it(cluster, custom("VMSingle", namespace, storage=size("1Gi")))
        own = {"selectAllByDefault": False}
        extras = {"podDisruptionBudget": {"maxUnavailable": 1}, "networkPolicy": {"ingress": [{}]}}
        parents = [
            cluster.create(custom("VMCluster", namespace, vmstorage={**storage("1Gi", 1), **extras}, vmselect={})),
            cluster.create(custom("VMAgent", namespace, daemonSetMode=True, podScrapeSelector={}, **own)),
            cluster.create(custom("VMAuth", namespace, ingress={}, hpa={"maxReplicas": 2}, userSelector={}, **own)),
            cluster.create(custom("VMAlertmanager", namespace)),
            cluster.create(custom("VLAgent", namespace, k8sCollector={"enabled": True})),
            cluster.create(custom("VTCluster", namespace, storage={})),
        ]
        assert set(states(stack(**options)).values()) == {"operational"}

        vmstorage = {"minReadySeconds": 1, "logLevel": "WARN", **dict.fromkeys(extras)}
        cluster.patch(parents[0], {"spec": {"vmstorage": vmstorage, "vmselect": None}})
        cluster.delete(parents[1])
        cluster.patch(parents[4], {"spec": {"k8sCollector": None}})
        result = stack(**options)

        assert ("deleted", "DaemonSet/vlagent-main") in written(result)
        assert (("deleted", f"ClusterRole/monitoring:{namespace}:vlagent-main") in written(result)) == cluster_wide

        assert {("deleted", "Pod/vmstorage-main-0"), ("deleted", "StatefulSet/vmselect-main")} <= written(result)
        assert "may not be listed" not in warned(result)
        rests(**options)
