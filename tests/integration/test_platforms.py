"""What differs between releases of Kubernetes and of ansible-core."""

import json

import pytest

from tests.support.objects import config_map
from tests.support.running import run_module
from tests.support.spark import executor, set_phase, totals

_GATE = "start kube-apiserver with --feature-gates=MutatingAdmissionPolicy=true"
_API = "--runtime-config=admissionregistration.k8s.io"
# A callback is loaded before any worker is forked, so it can stand in for an ansible-core that drops the key.
_DROP_SKIPPED = """
from ansible.plugins.callback import CallbackBase
from ansible_collections.steadystate.k8s.plugins.plugin_utils.action import ClusterAction

run = ClusterAction.run


def run_without_skipped(self, tmp=None, task_vars=None):
    return {key: value for key, value in run(self, tmp, task_vars).items() if key != "skipped"}


ClusterAction.run = run_without_skipped


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "drop_skipped"
"""


@pytest.fixture
def plane(bare_plane):
    return bare_plane


def test_the_advice_on_admission_policies_names_the_servers_own_version(run, cluster):
    result = run("pod_metrics", fails=True)

    assert result["reason"] == "PolicyNotServed"
    assert f"Kubernetes 1.{cluster.request('GET', '/version')['minor']}" in result["msg"]


@pytest.mark.parametrize(
    ("version", "advice"),
    [
        ("v1.31.4+k3s1", "Kubernetes 1.31 does not have it, so upgrade to 1.32 or later."),
        ("v1.32.0", f"On Kubernetes 1.32, {_GATE} and {_API}/v1alpha1=true."),
        ("v1.33.4-eks-1a2b3c", f"On Kubernetes 1.33, {_GATE} and {_API}/v1alpha1=true."),
        ("v1.34.3", f"On Kubernetes 1.34, {_GATE} and {_API}/v1beta1=true."),
        ("v1.35.1-gke.100", f"On Kubernetes 1.35, {_GATE} and {_API}/v1beta1=true."),
        ("v1.36.0", "On Kubernetes 1.36 it is on by default"),
        ("v0.0.0-master", "It needs Kubernetes 1.32 or later"),
    ],
)
def test_the_advice_on_admission_policies_fits_each_version(proxy, version, advice):
    def answer(exchange):
        body = json.dumps({**json.loads(exchange.ask_upstream().read()), "gitVersion": version}).encode()
        exchange.send_response(200)
        exchange.send_header("Content-Type", "application/json")
        exchange.send_header("Content-Length", str(len(body)))
        exchange.end_headers()
        exchange.wfile.write(body)

    proxy.inject(answer, lambda exchange: exchange.path.startswith("/version"))

    message = run_module("pod_metrics", kubeconfig=str(proxy.kubeconfig))["msg"]

    assert advice in message
    assert "mode=webhook" in message


@pytest.mark.parametrize(("last_phase", "counted"), [("Failed", "failure"), ("Succeeded", "success"), (None, None)])
def test_a_deleted_executor_counts_by_the_last_phase_that_the_kubelet_gives_it(
    run, cluster, namespace, last_phase, counted
):
    options = {"namespaces": [namespace], "ledger": {"namespace": namespace}}
    pod = executor("deleted", namespace)
    # The API server removes a pod that has no node at once, with no grace period.
    cluster.create({**pod, "spec": {**pod["spec"], "nodeName": "some-node"}})
    set_phase(cluster, pod, "Running")
    run("spark_executor_metrics", **options)

    cluster.request("DELETE", cluster.path(pod))
    assert cluster.get(pod)["metadata"]["deletionGracePeriodSeconds"] == 30
    if last_phase:
        set_phase(cluster, pod, last_phase)
    cluster.delete(pod)

    expected = {"running": 0, **({counted: 1} if counted else {})}
    assert totals(run("spark_executor_metrics", **options)["samples"]) == expected


def test_a_module_still_returns_skipped_beside_its_reason(run):
    result = run("otel_collector", missing_crds="skip")

    assert (result["skipped"], result["reason"]) == (True, "KindNotServed")


@pytest.mark.oldest
@pytest.mark.long
def test_reconcile_and_drift_know_a_skipped_controller_without_the_key_skipped(playbook, tmp_path):
    (tmp_path / "drop_skipped.py").write_text(_DROP_SKIPPED)
    env = {"ANSIBLE_CALLBACK_PLUGINS": str(tmp_path)}

    reconciled = playbook("steadystate.k8s.reconcile", env=env)
    playbook("steadystate.k8s.drift", env=env, expect=2)

    assert reconciled.recap["skipped"] == 0
    assert "otel_collector was skipped. The cluster does not serve" in reconciled.output
    assert "Nothing was checked. otel_collector was skipped." in (tmp_path / "drift-report.md").read_text()


def test_an_accepted_failure_for_a_missing_kind_does_not_hide_the_drift_beside_it(run, namespace):
    drifted = run("converge", definition=config_map(), namespace=namespace, check_mode=True)
    # Under `failed_when: false`, a task in which one object lacked its CRD keeps its reason.
    accepted = {**drifted, "failed": False, "reason": "KindNotServed"}

    report = run_module("drift_report", results={"mine": accepted})

    assert report["checked"] == ["mine"]
    assert f"ConfigMap {namespace}/settings" in report["markdown"]


def test_a_reconcile_run_uses_nothing_that_this_ansible_core_deprecates(playbook, namespace):
    variables = {"converge_enabled": True, "converge_definition": [config_map()], "converge_namespace": namespace}

    run = playbook("steadystate.k8s.reconcile", "--diff", variables=variables)

    assert run.recap["changed"] == 1
    assert "DEPRECAT" not in run.output.upper()
