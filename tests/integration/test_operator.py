"""deploy/operator. The last test needs the Operator SDK's `ansible-operator` on PATH, and its ports 5050 and 8888."""

import json
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from tests.support.objects import collector_named, inference_service, service_monitor
from tests.support.running import actions
from tools.control_plane.admin_client import Refused, ref
from tools.control_plane.checkout import ROOT, with_collection
from tools.control_plane.processes import eventually, free_port, spawn

FOLDER = ROOT / "deploy" / "operator"
TEMPLATE = "{{ 6 * 7 }}"
[CONTAINER] = yaml.safe_load((FOLDER / "deployment.yaml").read_text())["spec"]["template"]["spec"]["containers"]
_PRINT_PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def reconciler(namespace, name="default", **spec):
    return {**ref("steadystate.k8s/v1alpha1", "Reconciler", name, namespace), "spec": spec}


def marked_unsafe(value):
    """What markUnsafe makes of each string."""
    if isinstance(value, dict):
        return {key: marked_unsafe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [marked_unsafe(item) for item in value]
    return {"__ansible_unsafe": value} if isinstance(value, str) else value


def sdk_arguments(resource, folder, **variables):
    """The inventory and the extra variables that the SDK gives a run for this resource."""
    spec = marked_unsafe(resource["spec"])
    variables.update(spec, _steadystate_k8s_reconciler=resource, _steadystate_k8s_reconciler_spec=spec)
    variables["ansible_operator_meta"] = {key: resource["metadata"][key] for key in ("name", "namespace")}
    (folder / "extravars").write_text(json.dumps(variables))
    (folder / "hosts").write_text(f"localhost ansible_connection=local ansible_python_interpreter={sys.executable}\n")
    return ["-i", str(folder / "hosts"), "-e", f"@{folder / 'extravars'}"]


@pytest.fixture
def installed(run, cluster):
    return run("converge", definition=cluster.kubectl("kustomize", str(FOLDER)))


def test_the_manifests_install_with_no_warning_under_the_restricted_profile(installed, run, cluster):
    labels = {"pod-security.kubernetes.io/warn": "restricted"}
    cluster.patch(ref("v1", "Namespace", "steadystate-operator"), {"metadata": {"labels": labels}})
    deployment = yaml.safe_load((FOLDER / "deployment.yaml").read_text())

    assert "warnings" not in run("converge", definition=deployment, check_mode=True)


@pytest.mark.parametrize(
    "spec",
    [{"reconcile_namespaces": ["other"]}, {"converge_src": "/etc"}, {"victoriametricsConvert": {"adopt": True}}],
)
def test_a_resource_can_hold_nothing_but_its_settings(installed, cluster, namespace, spec):
    with pytest.raises(Refused, match="unknown field"):
        cluster.create(reconciler(namespace, **spec), fieldValidation="Strict")

    assert (
        cluster.create(reconciler(namespace, **spec))["spec"] == cluster.create(reconciler(namespace, "bare"))["spec"]
    )
    for name in ("default", "bare"):
        cluster.delete(reconciler(namespace, name))


def test_a_resource_deletes_and_changes_only_what_is_marked_as_its_own(run, cluster, namespace, monkeypatch):
    def as_resource(name, **options):
        monkeypatch.setenv("STEADYSTATE_OPERATOR_RESOURCE", f"Reconciler.steadystate.k8s/{namespace}/{name}")
        return actions(run("otel_collector", namespaces=[namespace], **options))

    cluster.create(inference_service("chat", namespace))
    run("otel_collector", namespaces=[namespace])

    assert as_resource("first", state="absent") == {"chat-predictor": "skipped"}
    assert as_resource("first") == {"chat-predictor": "updated"}
    with cluster.expect_no_writes():
        assert as_resource("first") == {}
        assert as_resource("second") == as_resource("second", state="absent") == {"chat-predictor": "skipped"}
    assert as_resource("first", state="absent") == {"chat-predictor": "deleted"}


@pytest.mark.oldest
def test_the_playbook_takes_a_resource_from_its_defaults_to_its_finalizer(
    installed, playbook, plane, cluster, namespace, tmp_path
):
    token = cluster.account("steadystate-operator", "steadystate-operator")
    kubeconfig = str(plane.write_kubeconfig("operator", {"token": token}))
    env = {"K8S_AUTH_KUBECONFIG": kubeconfig, "KUBECONFIG": kubeconfig}
    [watch] = yaml.safe_load((FOLDER / "watches.yaml").read_text())
    cluster.create(inference_service("chat", namespace))
    groups = [{"name": "web", "rules": [{"alert": "Down", "expr": "up == 0"}]}]
    cluster.create({**ref("monitoring.coreos.com/v1", "PrometheusRule", "web", namespace), "spec": {"groups": groups}})
    collector = collector_named("chat-predictor", namespace)
    rule = ref("operator.victoriametrics.com/v1beta1", "VMRule", "web", namespace)
    resource = cluster.create(reconciler(namespace))

    def play(**variables):
        playbook(FOLDER / watch["playbook"], *sdk_arguments(cluster.get(resource), tmp_path, **variables), env=env)
        return cluster.get(resource)["status"]

    status = play()
    assert (status["success"], status["summary"]["created"]) == (True, 2)
    assert status["controllers"] == {"otel_collector": "changed", "victoriametrics_convert": "changed"}
    assert cluster.get(collector)["spec"]["mode"] == "sidecar"
    assert cluster.get(rule)["spec"]["groups"][0]["rules"][0]["expr"] == "up == 0"

    config = {"scrapeInterval": "5s", "metricReceiverEndpoint": TEMPLATE}
    spec = {"otelCollector": {"kserveConfig": config}, "vmoperatorCleanup": {"enabled": True}}
    cluster.patch(resource, {"spec": {**spec, "victoriametricsConvert": {"enabled": False}}})
    assert play()["controllers"] == {"otel_collector": "changed", "vmoperator_cleanup": "ok"}
    assert cluster.get(collector)["spec"]["config"]["exporters"]["otlp"]["endpoint"] == TEMPLATE

    cluster.patch(resource, {"spec": {"otelCollector": {"kserveConfig": {"resource": {"cpuLimit": "lots"}}}}})
    play(**watch["finalizer"]["vars"])
    assert (cluster.get(collector), cluster.get(rule)) == (None, None)
    cluster.delete(resource)


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
def test_the_memory_limit_holds_as_many_playbooks_as_may_run_at_once(installed, plane, cluster, namespace, tmp_path):
    cluster.create(inference_service("chat", namespace))
    cluster.create(service_monitor("web", namespace))
    resource = cluster.create(reconciler(namespace))
    playbook = ["ansible-playbook", FOLDER / "playbook.yml", *sdk_arguments(resource, tmp_path)]
    environment = {**with_collection(plane.environment()), "PYTHONPATH": ""}  # Python collects garbage as by default.

    peak = subprocess.check_output([sys.executable, "-c", _PRINT_PEAK_KIB, *playbook], env=environment)

    assert cluster.get(resource)["status"]["summary"]["created"] == 2
    cluster.delete(resource)
    at_once = int(dict(flag.split("=") for flag in CONTAINER["args"])["--max-concurrent-reconciles"])
    limit_kib = int(CONTAINER["resources"]["limits"]["memory"].removesuffix("Gi")) * 1024 * 1024
    # A playbook is two processes, Ansible and its worker. A quarter is left for the operator and ansible-runner.
    assert at_once * 2 * int(peak) < limit_kib * 0.75


@pytest.fixture
def operator(installed, plane, cluster, tmp_path):
    """The real operator, as its own service account, with a period too long to matter."""
    if not shutil.which("ansible-operator"):
        pytest.skip("ansible-operator is not on PATH")
    watches = yaml.safe_load((FOLDER / "watches.yaml").read_text())
    (tmp_path / "watches.yaml").write_text(yaml.safe_dump([{**watches[0], "reconcilePeriod": "10h"}]))
    shutil.copy(FOLDER / "playbook.yml", tmp_path)
    token = cluster.account("steadystate-operator", "steadystate-operator")
    env = {
        **with_collection(plane.environment()),
        "KUBECONFIG": str(plane.write_kubeconfig("operator", {"token": token})),
    }
    flags = [flag for flag in CONTAINER["args"] if not flag.startswith("--health-probe-bind-address")]
    flags.append(f"--health-probe-bind-address=127.0.0.1:{free_port()}")
    process = spawn(["env", f"--chdir={tmp_path}", "ansible-operator", "run", *flags], tmp_path / "operator.log", env)
    yield
    process.terminate()
    try:
        process.wait(40)
    except subprocess.TimeoutExpired:
        process.kill()
    print((tmp_path / "operator.log").read_text()[-6000:])


@pytest.mark.oldest
def test_the_real_operator_converges_repairs_rests_and_cleans_up(operator, cluster, namespace, new_namespace):
    def until(condition, what):
        return eventually(condition, what, timeout=120)

    def is_at_rest():
        before = cluster.get(resource)
        time.sleep(3)
        running = [entry for entry in before.get("status", {}).get("conditions", []) if entry["type"] == "Running"]
        return running and running[0]["reason"] == "Successful" and cluster.get(resource) == before

    elsewhere = new_namespace()
    for where in (namespace, elsewhere):
        cluster.create(inference_service("chat", where))
    cluster.create(service_monitor("web", namespace))
    collector = collector_named("chat-predictor", namespace)
    scrape = ref("operator.victoriametrics.com/v1beta1", "VMServiceScrape", "web", namespace)
    config = {"scrapeInterval": "5s", "metricReceiverEndpoint": TEMPLATE}
    resource = reconciler(namespace, otelCollector={"kserveConfig": config}, vmoperatorCleanup={"enabled": True})

    cluster.create(resource)
    until(is_at_rest, "the first runs")

    status = cluster.get(resource)["status"]
    assert (status["success"], status["summary"]["created"] + status["summary"]["unchanged"]) == (True, 2)
    assert set(status["controllers"]) == {"otel_collector", "victoriametrics_convert", "vmoperator_cleanup"}
    assert "SUCCESS" in cluster.kubectl("get", "reconcilers", "-n", namespace)
    made = cluster.get(collector)["spec"]
    assert made["config"]["exporters"]["otlp"]["endpoint"] == TEMPLATE
    assert not cluster.get(collector_named("chat-predictor", elsewhere))

    cluster.patch(collector, {"spec": {"upgradeStrategy": "none"}})
    until(lambda: cluster.get(collector)["spec"] == made, "the edit to be undone")
    until(is_at_rest, "the loop to rest")
    cluster.delete(scrape)
    until(lambda: cluster.get(scrape), "the deleted object to come back")
    until(is_at_rest, "the loop to rest")

    cluster.delete(resource)
    until(lambda: not cluster.get(resource), "the finalizer")
    assert (cluster.get(collector), cluster.get(scrape)) == (None, None)
