"""The module victoriametrics_stack beside the real controllers: what it writes, removes and reports."""

import base64
import json
import re

import pytest
import yaml

from tests.support.running import warned
from tests.support.shared import SHARED
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import (
    NEWER_KINDS,
    PARENT_KINDS,
    agent_config,
    custom,
    events_of,
    gone,
    states,
    static_scrape,
    storage,
    uids,
    version_of,
    with_claims,
    written,
)
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.server import control_plane

MANAGER = "steadystate-victoriametrics-stack"


def secret(namespace, name, **values):
    return {**ref("v1", "Secret", name, namespace), "stringData": values}


def user(namespace, name, **spec):
    return custom("VMUser", namespace, name, targetRefs=[{"static": {"url": "http://a.example"}}], **spec)


def stored(cluster, namespace, name, key):
    return base64.b64decode(cluster.get(ref("v1", "Secret", name, namespace))["data"][key])


class TestRuns(OnFullPlane):
    def test_every_kind_becomes_operational_as_predicted_and_rests(self, stack, rests, predicted, cluster, namespace):
        text = (ROOT / "examples/victoriametrics-stack/monitoring.yaml").read_text().replace("monitoring", namespace)
        cluster.kubectl("apply", "-f", "-", stdin=text)
        for kind in ("VLSingle", "VMCluster", *NEWER_KINDS):
            cluster.create(custom(kind, namespace, **with_claims(kind, "1Gi")))

        result = predicted(stack)

        assert states(result) == {f"{kind}/main": "operational" for kind in PARENT_KINDS}
        status = cluster.get(custom("VMAgent", namespace))["status"]
        [ready] = status.pop("conditions")
        assert (ready["type"], ready["status"], ready["reason"]) == ("Ready", "True", "Operational")
        labels = "component=monitoring,app.kubernetes.io/instance=main,app.kubernetes.io/name=vmagent"
        assert {**status, "replicas": None} == {
            "updateStatus": "operational",
            "observedGeneration": 1,
            "shards": 1,
            "replicas": None,
            "selector": f"app.kubernetes.io/{labels},managed-by=vm-operator",
        }
        assert f"serviceScrape/{namespace}/vmstorage-main/0" in agent_config(cluster, namespace)
        assert f"podScrape/{namespace}/vlagent-main/0" in agent_config(cluster, namespace)
        assert cluster.get(custom("VLAgent", namespace))["status"]["replicas"] == 1
        assert (
            cluster.get(custom("VMServiceScrape", namespace, "vmagent-main"))["status"]["updateStatus"] == "operational"
        )
        assert not cluster.get(custom("VMAgent", namespace))["metadata"].get("finalizers")
        assert rests()["api"]["dry_runs"] == 0

    def test_a_new_scrape_object_writes_its_status_and_the_configuration(self, stack, predicted, cluster, namespace):
        cluster.create(custom("VMAgent", namespace))
        stack()
        cluster.create(static_scrape(namespace, "new"))

        with cluster.audit() as requests:
            result = predicted(stack)

        assert written(result) == {("updated", "Secret/vmagent-main"), ("updated", "VMStaticScrape/new")}
        assert sum(request.is_write for request in requests) == 2
        assert (
            result["diff"][0]["prepared"] == f"Secret {namespace}/vmagent-main:\n+ job staticScrape/{namespace}/new/0\n"
        )

    def test_a_changed_secret_reaches_the_configuration_and_no_output(self, stack, cluster, namespace):
        cluster.create(secret(namespace, "login", token="first-token-value", user="first-user-name"))
        basic_auth = {"username": {"name": "login", "key": "user"}, "password": {"name": "login", "key": "token"}}
        cluster.create(custom("VMAgent", namespace, remoteWrite=[{"url": "http://a.example", "basicAuth": basic_auth}]))
        cluster.create(static_scrape(namespace, "a", bearerTokenSecret={"name": "login", "key": "token"}))
        results = [stack()]
        pods = uids(cluster, "Pod", namespace)

        cluster.apply(secret(namespace, "login", token="second-token-value", user="first-user-name"))
        results.append(stack())
        assert "second-token-value" in agent_config(cluster, namespace)
        assert (written(results[1]), uids(cluster, "Pod", namespace)) == ({("updated", "Secret/vmagent-main")}, pods)

        cluster.apply(secret(namespace, "login", token="second-token-value", user="second-user-name"))
        results.append(stack())
        assert results[2]["restarts"] == [f"Deployment {namespace}/vmagent-main"]
        assert "-token-value" not in json.dumps(results)
        assert "-user-name" not in json.dumps(results)

    def test_a_bad_parent_and_a_bad_child_fail_alone(self, stack, rests, cluster, namespace):
        cluster.create(custom("VMAgent", namespace))
        bad_parent = cluster.create(custom("VMAgent", namespace, "bad", port="http"))
        cluster.create(static_scrape(namespace, "good"))
        bad_child = cluster.create(static_scrape(namespace, "bad", bearerTokenSecret={"name": "no", "key": "a"}))

        result = stack(fails=True)

        assert states(result) == {"VMAgent/bad": "failed", "VMAgent/main": "operational"}
        fields = {row["kind"]: row["field"] for row in result["problems"]}
        assert fields == {"VMAgent": "spec.port", "VMStaticScrape": "spec.targetEndpoints[0].bearerTokenSecret"}
        for each in (bad_parent, bad_child):
            status = cluster.get(each)["status"]
            assert (status["updateStatus"], fields[each["kind"]] in status["reason"]) == ("failed", True)
            assert fields[each["kind"]] in result["msg"]
        assert "/good/0" in agent_config(cluster, namespace)
        assert not cluster.get(ref("v1", "ServiceAccount", "vmagent-bad", namespace))
        assert rests(fails=True)["summary"]["failed"] == 2
        described = cluster.kubectl("describe", "vmagent/bad", "-n", namespace)
        assert re.search(r"Events:.*Warning +BadInput .* spec.port must be", described, re.DOTALL)

        cluster.patch(bad_parent, {"spec": {"port": None}})
        cluster.patch(bad_child, {"spec": static_scrape(namespace, "bad")["spec"]})
        with cluster.expect_no_writes():
            stack(check_mode=True)
        stack()
        for each in (bad_parent, bad_child):
            assert events_of(cluster, each) == ["Normal Recovered", "Warning BadInput"]
        assert len(cluster.list("v1", "Event", namespace, fieldSelector=f"source={MANAGER}")) == 4

    def test_a_list_that_fails_leaves_the_configuration_and_the_verdicts(self, stack, cluster, namespace, proxy):
        cluster.create(custom("VMAgent", namespace))
        scrape = cluster.create(static_scrape(namespace, "a"))
        stack()
        config, status = agent_config(cluster, namespace), cluster.get(scrape)["status"]

        for kind in ("vmstaticscrapes", "vmagents", "vmprobes"):
            proxy.inject(lambda request: request.refuse(500), lambda request, kind=kind: f"/{kind}?" in request.path)
            stack(kubeconfig=str(proxy.kubeconfig), fails=True)
            assert (agent_config(cluster, namespace), cluster.get(scrape)["status"]) == (config, status)

    def test_a_verdict_goes_with_its_parent_but_not_when_that_is_paused(self, stack, rests, cluster, namespace):
        agent = cluster.create(custom("VMAgent", namespace))
        scrape = cluster.create(static_scrape(namespace, "a"))
        stack()

        cluster.patch(agent, {"spec": {"paused": True, "logLevel": "WARN"}})
        assert written(stack()) == {("updated", "VMAgent/main")}
        assert cluster.get(agent)["status"]["updateStatus"] == "paused"
        rests()

        cluster.delete(agent)
        stack()
        assert cluster.get(scrape)["status"] == {"observedGeneration": 1, "updateStatus": "ignored"}

    def test_a_parent_that_is_being_deleted_gets_no_write(self, rests, cluster, namespace):
        leaving = custom("VMSingle", namespace)
        leaving["metadata"]["finalizers"] = ["example.test/hold"]
        cluster.delete(cluster.create(leaving))

        assert rests()["parents"] == []

    def test_what_is_no_longer_wanted_goes_and_so_does_a_removed_field(self, stack, predicted, cluster, namespace):
        extras = {
            "tolerations": [{"key": "a", "operator": "Exists"}],
            "podDisruptionBudget": {"maxUnavailable": 1},
            "serviceSpec": {"spec": {"type": "ClusterIP"}},
            "inlineRelabelConfig": [{"action": "drop", "regex": "a", "sourceLabels": ["b"]}],
        }
        agent = cluster.create(custom("VMAgent", namespace, **extras))
        stack()

        cluster.patch(agent, {"spec": {**dict.fromkeys(extras), "serviceAccountName": "vmagent-main"}})
        result = predicted(stack)

        assert {name for action, name in written(result) if action == "deleted"} == {
            "ConfigMap/relabelings-assets-vmagent-main",
            "PodDisruptionBudget/vmagent-main",
            "Service/vmagent-main-additional-service",
            f"Role/monitoring:{namespace}:vmagent-main",
            f"RoleBinding/monitoring:{namespace}:vmagent-main",
        }
        deployment = cluster.get(ref("apps/v1", "Deployment", "vmagent-main", namespace))
        assert "tolerations" not in deployment["spec"]["template"]["spec"]

    def test_an_old_workload_serves_until_its_successor_is_ready(self, stack, plane, cluster, namespace):
        agent = cluster.create(custom("VMAgent", namespace))
        stack()
        old = ref("apps/v1", "Deployment", "vmagent-main", namespace)
        plane.node.keep_pods(namespace, None)

        cluster.patch(agent, {"spec": {"statefulMode": True}})
        result = stack(wait_timeout=0.5)
        assert (states(result), bool(cluster.get(old))) == ({"VMAgent/main": "expanding"}, True)
        assert "the next run goes on" in warned(result)

        plane.node.keep_pods(namespace, "Ready")
        assert ("deleted", "Deployment/vmagent-main") in written(stack())
        assert cluster.get(ref("v1", "Service", "vmagent-main", namespace))["spec"]["clusterIP"] == "None"

    def test_a_service_keeps_its_address_when_its_type_changes(self, stack, rests, cluster, namespace):
        single = cluster.create(custom("VMSingle", namespace))
        stack()
        service = cluster.get(ref("v1", "Service", "vmsingle-main", namespace))

        for spec, action in (
            ({"type": "NodePort"}, "updated"),
            ({"clusterIP": "None"}, "recreated"),
            ({}, "recreated"),
        ):
            cluster.patch(
                single, [{"op": "add", "path": "/spec/serviceSpec", "value": {"useAsDefault": True, "spec": spec}}]
            )
            assert (action, "Service/vmsingle-main") in written(stack())
            address = cluster.get(service)["spec"]["clusterIP"]
            assert (address == service["spec"]["clusterIP"]) == (action == "updated")
            assert (address == "None") == ("clusterIP" in spec)
            rests()

    def test_what_an_autoscaler_or_a_restart_wrote_stays(self, stack, rests, cluster, namespace):
        hpa = {"minReplicas": 1, "maxReplicas": 5}
        vmauth = cluster.create(custom("VMAuth", namespace, hpa=hpa))
        stack()
        cluster.kubectl("scale", "deployment/vmauth-main", "-n", namespace, "--replicas=3")
        cluster.kubectl("rollout", "restart", "deployment/vmauth-main", "-n", namespace)

        cluster.patch(vmauth, {"spec": {"logLevel": "WARN"}})
        stack()

        spec = cluster.get(ref("apps/v1", "Deployment", "vmauth-main", namespace))["spec"]
        assert (spec["replicas"], *spec["template"]["metadata"]["annotations"]) == (
            3,
            "kubectl.kubernetes.io/restartedAt",
        )
        rests()

    def test_a_rule_is_shown_as_text_and_its_pods_are_told(self, stack, cluster, namespace):
        cluster.create(custom("VMAlert", namespace))
        stack()
        pods = uids(cluster, "Pod", namespace)
        cluster.create(custom("VMRule", namespace, groups=[{"name": "g", "rules": [{"record": "a:b", "expr": "up"}]}]))

        result = stack()

        assert any('"record": "a:b"' in entry["after"] for entry in result["diff"])
        [pod] = cluster.list("v1", "Pod", namespace)
        assert ("configmap-sync-lastupdate-at" in pod["metadata"]["annotations"], uids(cluster, "Pod", namespace)) == (
            True,
            pods,
        )

    def test_a_rule_that_is_left_out_says_so_in_its_own_status(self, stack, rests, cluster, namespace):
        cluster.create(custom("VMAlert", namespace, notifier={"url": "http://a.example"}, remoteWrite=None))
        rules = [{"record": "a:b", "expr": "up"}, {"alert": "Down", "expr": "up == 0"}]
        rule = cluster.create(custom("VMRule", namespace, groups=[{"name": "g", "rules": rules}]))

        stack()

        [condition] = cluster.get(rule)["status"]["conditions"]
        assert condition["status"] == "True"
        assert "has no remoteWrite, so the recording rules are left out" in condition["message"]
        rests()

    def test_bytes_that_unpack_to_the_same_text_stay(self, stack, rests, cluster, namespace):
        cluster.create(custom("VMAgent", namespace))
        stack()
        packed = bytearray(stored(cluster, namespace, "vmagent-main", "vmagent.yaml.gz"))
        packed[4] = 1  # the time in gzip's header
        live = cluster.get(ref("v1", "Secret", "vmagent-main", namespace))
        metadata = {
            key: live["metadata"][key] for key in ("name", "namespace", "labels", "annotations", "ownerReferences")
        }
        repacked = {**live, "metadata": metadata, "data": {"vmagent.yaml.gz": base64.b64encode(packed).decode()}}
        cluster.apply(
            {key: value for key, value in repacked.items() if key != "type"}, "steadystate-victoriametrics-stack"
        )

        rests()

    def test_of_two_racing_runs_one_password_is_stored_and_used(self, stack, rests, cluster, namespace, proxy):
        cluster.create(custom("VMAuth", namespace))
        cluster.create(user(namespace, "a", generatePassword=True))
        passwords = []

        def let_another_run_go_first(request):
            stack(wait_timeout=0)
            passwords.append(stored(cluster, namespace, "vmuser-a", "password"))
            request.forward()

        proxy.inject(let_another_run_go_first, lambda request: request.is_write and "vmuser-a" in request.path)
        stack(kubeconfig=str(proxy.kubeconfig))

        assert passwords == [stored(cluster, namespace, "vmuser-a", "password")]
        rests()

    def test_a_user_whose_secret_cannot_be_written_is_broken_alone(self, stack, cluster, namespace, proxy):
        cluster.create(custom("VMAuth", namespace))
        users = [cluster.create(user(namespace, name, generatePassword=True)) for name in "ab"]
        proxy.inject(
            lambda request: request.refuse(403), lambda each: each.is_write and "vmuser-a" in each.path, times=9
        )

        assert states(stack(kubeconfig=str(proxy.kubeconfig), fails=True)) == {"VMAuth/main": "operational"}
        assert [cluster.get(each)["status"]["updateStatus"] for each in users] == ["failed", "operational"]

    def test_many_parents_and_secrets_take_few_requests(self, stack, rests, cluster, namespace):
        for number in range(20):
            cluster.create(secret(namespace, f"login-{number}", token="a"))
            cluster.create(
                static_scrape(namespace, f"s{number}", bearerTokenSecret={"name": f"login-{number}", "key": "token"})
            )
        cluster.create(custom("VMAgent", namespace))
        for number in range(4):
            cluster.create(custom("VMCluster", namespace, f"c{number}", vmstorage=storage("1Gi", replicas=1)))
        stack()

        assert sum(rests()["api"].values()) <= 60

    def test_a_parent_that_is_deleted_takes_its_children_with_it(self, stack, plane, cluster, namespace):
        agent = cluster.create(custom("VMAgent", namespace))
        stack()
        plane.wait_for_collector(agent)

        cluster.delete(agent)

        for api_version, kind in (("apps/v1", "Deployment"), ("v1", "Secret"), (version_of(""), "VMServiceScrape")):
            gone(cluster, ref(api_version, kind, "vmagent-main", namespace))


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"wait_timeout": -1}, "wait_timeout"),
        ({"trusted_namespaces": ["A_b"]}, "trusted_namespaces"),
        ({"kinds": ["VMAnomaly"]}, "kinds"),
    ],
)
def test_a_bad_setting_is_refused_before_any_request(run, options, word):
    result = run("victoriametrics_stack", fails=True, **options)

    assert (word in result["msg"], sum(result["api"].values())) == (True, 0)


def test_a_cluster_without_the_crds_fails_or_is_skipped(run, bare_plane):
    options = {"kubeconfig": str(bare_plane.kubeconfig)}

    assert run("victoriametrics_stack", fails=True, **options)["reason"] == "KindNotServed"
    assert run("victoriametrics_stack", missing_crds="skip", **options)["skipped"]


# The first sample has a container with no image, which the API server would refuse.
REFUSED = {
    "vmcluster-with-service-override/VMCluster": "spec.vmstorage.containers[0].image",
    "vmsingle-stream-aggr/VMSingle": "spec.streamAggrConfig.dedupInterval",  # The real program does not start on it.
}


@pytest.mark.long
def test_each_real_sample_becomes_operational_and_rests_or_is_refused(run):
    if not (SHARED / "samples/victoriametrics").is_dir():
        pytest.skip("../shared is not beside the checkout")
    with control_plane(controllers=True, crds=sorted((SHARED / "crds").rglob("victoriametrics*.yaml"))) as plane:
        plane.node.keep_pods(None, "Ready")
        for file in sorted((SHARED / "samples/victoriametrics").glob("*.yaml")):
            namespace = plane.cluster.create(ref("v1", "Namespace", file.stem.replace("_", "-")))["metadata"]["name"]
            text = file.read_text().replace("namespace: default", f"namespace: {namespace}")
            for manifest in filter(None, yaml.safe_load_all(text)):
                if plane.cluster.answers(f"/apis/{manifest['apiVersion']}") or manifest["apiVersion"] == "v1":
                    plane.cluster.apply({**manifest, "metadata": {**manifest["metadata"], "namespace": namespace}})
        options = {"kubeconfig": str(plane.kubeconfig), "fails": None, "trusted_namespaces": []}

        result = run("victoriametrics_stack", **options)
        with plane.cluster.audit() as requests:
            again = run("victoriametrics_stack", **options)

    others = {
        f"{row['namespace']}/{row['kind']}": row["reason"]
        for row in result["parents"]
        if row["status"] != "operational"
    }
    assert not any(request.is_write for request in requests)
    assert others.keys() == REFUSED.keys(), others
    assert all(REFUSED[name] in reason for name, reason in others.items()), others
    assert (len(result["parents"]) > 20, again["changed"], again["api"]["dry_runs"] <= 1) == (True, False, True)
    assert "VLogs" in {row["kind"] for row in result["parents"]}
