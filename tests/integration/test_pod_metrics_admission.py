import base64
import random

import pytest

from ansible_collections.steadystate.k8s.plugins.filter.inject_pod_metrics import FilterModule
from ansible_collections.steadystate.k8s.plugins.module_utils._features.pod_metrics import manifests
from tests.support.pods import AGGREGATE, AGGREGATION, OFF, ON, PATH, PORT, SCRAPING, SERVICE, model_pod, random_pod
from tests.support.policies import policy_version
from tests.support.running import run_module
from tools.control_plane.admin_client import Refused, ref
from tools.control_plane.processes import eventually
from tools.control_plane.server import ControlPlane

NAME = "steadystate-pod-metrics"
POLICY = "MutatingAdmissionPolicy"
BINDING = "MutatingAdmissionPolicyBinding"
WEBHOOK = ref("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", NAME)
inject = FilterModule().filters()["inject_pod_metrics"]


def named(cluster, kind, name=NAME):
    return ref(policy_version(cluster), kind, name)


def stored(cluster):
    found = [each for kind in (POLICY, BINDING) for each in cluster.list(policy_version(cluster), kind)]
    return [each for each in found if each["metadata"]["name"].startswith(NAME)]


@pytest.fixture(autouse=True)
def _leave_no_admission(cluster):
    yield
    for found in filter(None, [*stored(cluster), cluster.get(WEBHOOK)]):
        cluster.delete(found)


@pytest.fixture
def policy(run, namespace):
    return lambda **options: run("pod_metrics", **{"namespaces": [namespace], "kserve_config": ON, **options})


def admitted(cluster, pod):
    return cluster.create(pod, dryRun="All")["metadata"].get("annotations", {})


def is_refused(cluster, pod):
    try:
        admitted(cluster, pod)
    except Refused:
        return True
    return False


def test_a_policy_is_created_updated_and_removed(cluster, policy, namespace, new_namespace):
    chosen = {"label_selector": "tier in (gold),!legacy"}
    pod = model_pod(namespace, labels={SERVICE: "", "tier": "gold"})
    with cluster.expect_no_writes():
        preview = policy(check_mode=True, **chosen)

    created = policy(**chosen)

    assert cluster.create(pod)["metadata"]["annotations"]["prometheus.io/port"] == "9088"
    assert (preview["changes"], created["summary"]["created"], len(stored(cluster))) == (created["changes"], 2, 2)
    pod["metadata"]["name"] = "next"
    for labels in ({SERVICE: "a"}, {"tier": "gold"}, {SERVICE: "a", "tier": "gold", "legacy": ""}):
        assert not admitted(cluster, model_pod(namespace, "other", labels=labels))
    assert not admitted(cluster, model_pod(new_namespace(), labels=pod["metadata"]["labels"]))
    with cluster.expect_no_writes():
        again = policy(**chosen)
    assert (again["changed"], again["summary"]["unchanged"], again["api"]["dry_runs"]) == (False, 2, 1)

    assert policy(kserve_config=OFF, **chosen)["summary"]["updated"] == 1
    assert admitted(cluster, pod) == {AGGREGATION: "false", SCRAPING: "false"}

    assert policy(state="absent", namespaces=[])["summary"]["deleted"] == 2
    assert not admitted(cluster, pod)
    assert not policy(state="absent")["changed"]


def test_the_policy_agrees_with_the_filter_on_random_pods(cluster, policy, namespace):
    hostile = "it's \\ \"q\" \n') + string(1/0) + ('{{ x }} \u00e9\U0001f600\x01"
    rng = random.Random(3)
    for config in (ON, {"enableMetricAggregation": hostile}):
        policy(kserve_config=config)
        for turn in range(100):
            pod = random_pod(rng, namespace)
            expected = inject(pod, config)
            answer = cluster.create(pod, dryRun="All")
            assert answer["metadata"]["annotations"] == expected["metadata"]["annotations"]
            for ours, theirs in zip(expected["spec"]["containers"], answer["spec"]["containers"], strict=True):
                if ours["name"] == "queue-proxy" and expected["metadata"]["annotations"][AGGREGATION] == "true":
                    for name in (PORT, PATH, AGGREGATE):  # the one difference: what is set loses its valueFrom
                        next(each for each in ours["env"] if each["name"] == name).pop("valueFrom", None)
                assert (theirs.get("env"), theirs.get("ports")) == (ours.get("env"), ours.get("ports"))


def test_a_policy_that_refuses_pods_is_never_bound(cluster, policy, namespace, monkeypatch):
    policy()
    before = stored(cluster)
    monkeypatch.setattr(manifests, "_PATCH", manifests._PATCH.replace("p.?name", "p.nmae.?x"))

    result = policy(fails=True)

    assert (result["reason"], result["changed"], stored(cluster)) == ("TrialFailed", False, before)
    assert admitted(cluster, model_pod(namespace))["prometheus.io/port"] == "9088"


def test_a_policy_that_was_broken_by_hand_is_repaired(cluster, policy, namespace):
    policy()
    broken = [{"patchType": "JSONPatch", "jsonPatch": {"expression": "[JSONPatch{op: 'remove', path: '/nothing'}]"}}]
    cluster.patch(named(cluster, POLICY), {"spec": {"mutations": broken, "matchConstraints": {"objectSelector": None}}})
    cluster.patch(named(cluster, BINDING), {"spec": {"matchResources": {"objectSelector": {"matchLabels": {}}}}})
    eventually(lambda: is_refused(cluster, model_pod(namespace)), "the edit to count")

    assert policy()["changed"]

    assert admitted(cluster, model_pod(namespace))["prometheus.io/port"] == "9088"
    assert not policy()["changed"]


def test_a_policy_that_refuses_pods_only_once_it_is_bound_is_unbound(cluster, policy, monkeypatch):
    trap = f"('{SERVICE}' in object.metadata.labels ? [JSONPatch{{op: 'remove', path: '/nothing'}}] : []) + "
    monkeypatch.setattr(manifests, "_PATCH", trap + manifests._PATCH)

    assert policy(fails=True)["reason"] == "PolicyRefusesPods"
    assert cluster.get(named(cluster, BINDING)) is None


def test_probes_need_only_minimal_rbac_and_pass_a_full_quota(cluster, plane, policy, namespace):
    cluster.patch(
        ref("v1", "Namespace", namespace),
        {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}},
    )
    quota = cluster.create({**ref("v1", "ResourceQuota", "full", namespace), "spec": {"hard": {"pods": "0"}}})
    cluster.patch(quota, {"status": {"hard": {"pods": "0"}, "used": {"pods": "0"}}}, subresource="status")
    rules = [
        {
            "apiGroups": ["admissionregistration.k8s.io"],
            "resources": ["mutatingadmissionpolicies", "mutatingadmissionpolicybindings"],
            "resourceNames": [NAME, f"{NAME}-trial"],
            "verbs": ["get", "create", "patch", "delete"],
        }
    ]
    token = cluster.account(namespace, "injector", rules, cluster_wide=True)
    limited = {"kubeconfig": str(plane.write_kubeconfig(namespace, {"token": token}))}
    with cluster.expect_no_writes():
        refused = policy(fails=True, **limited)
    assert (refused["reason"], "probe_namespace" in refused["msg"]) == ("ProbeFailed", True)
    cluster.grant(namespace, "injector", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["create"]}], namespace)

    result = policy(**limited)

    assert (result["summary"]["created"], result.get("warnings")) == (2, None)
    cluster.delete(quota)
    eventually(lambda: not policy(**limited).get("warnings"), "a probe to be admitted")
    assert policy(state="absent", **limited)["summary"]["deleted"] == 2


def test_a_namespace_that_admission_leaves_out_or_that_is_missing_is_reported(cluster, policy, namespace):
    cluster.patch(ref("v1", "Namespace", namespace), {"metadata": {"labels": {"control-plane": "x"}}})

    warnings = policy(namespaces=[namespace, "to-come"])["warnings"]

    assert ["control-plane" in warnings[0], '"to-come" not found' in warnings[1]] == [True, True]
    assert not admitted(cluster, model_pod(namespace))
    cluster.create(ref("v1", "Namespace", "to-come"))
    assert admitted(cluster, model_pod("to-come"))


def test_the_config_map_is_read_and_running_pods_are_warned_about(cluster, policy, namespace):
    data = {"metricsAggregator": '{"enableMetricAggregation": "yes", "enablePrometheusScraping": "true"}'}
    cluster.create({**ref("v1", "ConfigMap", "settings", namespace), "data": data})
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "iris-1", "uid": "1", "controller": True}
    for name in "ab":
        pod = model_pod(namespace, name, containers=[{"name": "model", "image": "example/app:1"}])
        cluster.create({**pod, "metadata": {**pod["metadata"], "ownerReferences": [owner]}})
    cluster.create({**named(cluster, BINDING, f"{NAME}-trial"), "spec": {"policyName": f"{NAME}-trial"}})

    result = policy(kserve_config=None, kserve_config_map={"namespace": namespace, "name": "settings"})

    assert [warning.partition(",")[0] for warning in result["warnings"]] == [
        "KServe's enableMetricAggregation is 'yes'",
        f"ReplicaSet {namespace}/iris-1: It has no queue-proxy container",
    ]
    assert admitted(cluster, model_pod(namespace))["prometheus.io/port"] == "9091"
    assert len(stored(cluster)) == 2, "the trial that an interrupted run left is gone"


class WithServiceAccounts(ControlPlane):
    """As in a real cluster, a pod needs its ServiceAccount. But no controller creates the default one here."""

    def _run(self, program, flags):
        super()._run(program, {name: value for name, value in flags.items() if name != "disable-admission-plugins"})


def test_a_probe_finds_a_service_account_and_a_namespace_that_has_one(tmp_path):
    plane = WithServiceAccounts(tmp_path, admission_policies=True)
    try:
        plane.start()
        plane.cluster.create(ref("v1", "Namespace", "models"))
        plane.cluster.create(ref("v1", "ServiceAccount", "runner", "models"))

        result = run_module("pod_metrics", kubeconfig=str(plane.kubeconfig), kserve_config=ON)

        assert (result["summary"]["created"], result.get("msg"), result.get("warnings")) == (2, None, None)
        pod = model_pod()
        assert admitted(plane.cluster, {**pod, "spec": {**pod["spec"], "serviceAccountName": "runner"}})
    finally:
        plane.stop()


def test_a_server_without_the_api_gets_the_alternatives(bare_plane):
    result = run_module("pod_metrics", kubeconfig=str(bare_plane.kubeconfig))

    assert result["failed"]
    assert all(words in result["msg"] for words in ("MutatingAdmissionPolicy=true", "mode=webhook", "mode=workloads"))
    assert "failed" not in run_module("pod_metrics", kubeconfig=str(bare_plane.kubeconfig), state="absent")


def test_the_webhook_is_registered_and_an_injected_authority_is_kept(cluster, plane, policy, namespace):
    options = {"mode": "webhook", "kserve_config": None, "label_selector": "tier=gold"}
    options["webhook"] = {"annotations": {"cert-manager.io/inject-ca-from": "a/b"}}
    rule = {
        "apiGroups": ["admissionregistration.k8s.io"],
        "resources": ["mutatingwebhookconfigurations"],
        "resourceNames": [NAME],
    }
    token = cluster.account(
        namespace, "hook", [{**rule, "verbs": ["get", "create", "patch", "delete"]}], cluster_wide=True
    )
    options["kubeconfig"] = str(plane.write_kubeconfig(namespace, {"token": token}))
    policy(**options)
    bundle = base64.b64encode(plane.authority.cert.read_bytes()).decode()
    cluster.patch(WEBHOOK, [{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle}], "cainjector")

    with cluster.expect_no_writes():
        assert policy(**options)["api"]["dry_runs"] == 0

    webhook = cluster.get(WEBHOOK)["webhooks"][0]
    service = {"namespace": "steadystate-system", "name": "steadystate-daemon", "port": 443, "path": "/mutate-pods"}
    assert webhook["clientConfig"] == {"service": service, "caBundle": bundle}
    assert [each["key"] for each in webhook["objectSelector"]["matchExpressions"]] == [SERVICE, "tier"]
    assert webhook["namespaceSelector"]["matchExpressions"][1]["values"] == [namespace]

    pem = "\ufeff" + plane.authority.cert.read_text().replace("\n", "\r\n")
    policy(**{**options, "webhook": {"url": "https://127.0.0.1:9443", "ca_bundle": pem, "failure_policy": "Ignore"}})
    webhook = cluster.get(WEBHOOK)["webhooks"][0]
    assert webhook["clientConfig"] == {"url": "https://127.0.0.1:9443/mutate-pods", "caBundle": bundle}
    assert policy(**options, state="absent")["summary"]["deleted"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "webhook", "webhook": {"url": "http://127.0.0.1"}}, "webhook.url must be https"),
        ({"mode": "webhook", "webhook": {"url": "https://127.0.0.1", "service": {"name": "a"}}}, "not both"),
        ({"mode": "webhook", "webhook": {"ca_bundle": "ca.crt"}}, "must be PEM text"),
        ({"mode": "webhook", "webhook": {"annotations": {"a": 1}}}, "annotations.a must be text"),
        ({"mode": "workloads"}, "needs both"),
        ({"mode": "workloads", "namespaces": [], "label_selector": "a"}, "needs both"),
        ({"kserve_config": {"enableMetricAggregation": True}}, "must be text"),
        ({"label_selector": "a b"}, "label_selector"),
        ({"wait_timeout": 0}, "wait_timeout"),
    ],
)
def test_a_bad_option_costs_no_request(policy, options, words):
    result = policy(fails=True, **options)
    assert (words in result["msg"], result["api"]["reads"]) == (True, 0)
