"""deploy/operator. The last test needs the Operator SDK's `ansible-operator` on PATH, and its ports 5050 and 8888."""

import json
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from tests.support.objects import collector_named, inference_service, service_monitor
from tests.support.pods import ON, model_pod, template_of, workload
from tests.support.running import actions
from tests.support.spark import ledger_of, live
from tests.support.stack_runs import custom
from tests.support.vm_runners import desk, prepare_namespace
from tools.control_plane.admin_client import Refused, read_manifests, ref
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
    [
        {"reconcile_namespaces": ["other"]},
        {"converge_src": "/etc"},
        {"victoriametricsConvert": {"adopt": True}},
        {"victoriametricsStack": {"trustedNamespaces": ["*"]}},
        {"vmoperator_runner_allowed_images": ["*"]},
        {"sparkExecutorMetrics": {"pushgateway": "http://127.0.0.1:1"}},
        {"podMetrics": {"mode": "policy"}},
    ],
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


@pytest.mark.parametrize("settings", [{"enabled": True}, {"matchLabels": {"a b": "c"}}, {"matchLabels": {"a": "b c"}}])
def test_a_selector_that_would_hold_up_the_finalizer_is_refused(installed, cluster, namespace, settings):
    with pytest.raises(Refused, match="matchLabels"):
        cluster.create(reconciler(namespace, podMetrics=settings))


def test_a_resource_has_a_switch_for_each_controller_but_converge(installed, cluster, namespace):
    spec = cluster.create(reconciler(namespace), dryRun="All")["spec"]

    assert {key.lower() for key in spec} == {name.replace("_", "") for name in CONTROLLERS if name != "converge"}
    assert {key for key in spec if spec[key]["enabled"]} == {"otelCollector", "victoriametricsConvert"}


def test_the_sdk_caches_only_the_kinds_whose_changes_start_a_run(cluster):
    [watch] = yaml.safe_load((FOLDER / "watches.yaml").read_text())
    [own] = read_manifests(FOLDER / "role.yaml")
    rules = [rule for file in FOLDER.glob("rbac/*.yaml") for rule in read_manifests(file)[0]["rules"]]

    def named(rules, verb):
        return {(rule["apiGroups"][0], name) for rule in rules if verb in rule["verbs"] for name in rule["resources"]}

    served = {}
    versions = [
        each["groupVersion"] for group in cluster.request("GET", "/apis")["groups"] for each in group["versions"]
    ]
    for group, version in {(each["group"], each["version"]) for each in watch["blacklist"]}:
        if not group or f"{group}/{version}" in versions:
            for each in cluster.request("GET", f"/apis/{group}/{version}" if group else "/api/v1")["resources"]:
                served[group, each["name"]] = {"group": group, "version": version, "kind": each["kind"]}
    by_name = named(rules, "get") - named(own["rules"], "watch") - {("", "endpoints")}  # which it only grants
    uncached = [served[name] for name in by_name if name in served]
    assert len(uncached) > 25 and [each for each in uncached if each not in watch["blacklist"]] == []


def test_a_resource_runs_the_other_controllers_in_its_namespace_under_the_installers_guards(
    installed, playbook, plane, cluster, namespace, new_namespace, tmp_path
):
    settings = {
        **yaml.safe_load((FOLDER / "settings.yml").read_text()),
        "reconcile_disabled_controllers": ["otel_collector"],
        "vmoperator_runner_allowed_bridges": ["br7"],
        "pod_metrics_kserve_config": ON,
        # As in a file that was written for the daemon.
        "reconcile_namespaces": [],
        "victoriametrics_stack_namespaces": [],
    }
    (tmp_path / "settings.yml").write_text(json.dumps(settings))
    kubeconfig = plane.write_kubeconfig("operator", {"token": cluster.account(*["steadystate-operator"] * 2)})
    env = {"KUBECONFIG": str(kubeconfig), "STEADYSTATE_OPERATOR_SETTINGS": str(tmp_path / "settings.yml")}
    elsewhere = new_namespace()
    prepare_namespace(cluster, namespace)
    service = {"spec": {"externalIPs": ["192.0.2.1"]}}
    inputs = [
        *(custom("VMAgent", where) for where in (namespace, elsewhere)),
        custom("VMAgent", namespace, "wide", serviceSpec=service),
        *(desk(name, namespace, networks=[{"tap": {"bridge": name}}]) for name in ("br0", "br7")),
    ]
    for manifest in inputs:
        cluster.create(manifest)
    model = cluster.create(workload("Deployment", model_pod(namespace)))
    live(cluster, namespace, "executor", "Running", team="data")
    on = {"enabled": True}
    spec = {"victoriametricsStack": on, "vmoperatorRunner": on, "podMetrics": {**on, "matchLabels": {"metrics": "on"}}}
    spark = {**on, "labels": ["team"], "applications": True, "selector": "spark-role"}
    resource = cluster.create(reconciler(namespace, **spec, sparkExecutorMetrics=spark))
    agent, pod = ref("apps/v1", "Deployment", "vmagent-main", namespace), ref("v1", "Pod", "br7", namespace)

    def play(expect, **variables):
        arguments = sdk_arguments(cluster.get(resource), tmp_path, **variables)
        return playbook(FOLDER / "playbook.yml", *arguments, env=env, expect=expect).output

    with cluster.audit() as requests:
        output = play(expect=2)

    status = cluster.get(resource)["status"]
    assert (status["summary"]["failed"], status["withheld"]) == (2, ["otel_collector"]), output
    assert "allowed only in trusted_namespaces" in output and "allowed_bridges" in output
    assert {request.namespace for request in requests if request.is_write} == {namespace}
    # The SDK's proxy would make the Reconciler an owner of whatever is sent by POST.
    posted = {request.resource for request in requests if request.is_write and request.verb == "create"}
    assert posted <= {"events", "configmaps"}
    made = [cluster.get(each)["metadata"] for each in (agent, pod)]
    assert [key for each in made for key in each.get("annotations", {}) if key.startswith("operator-sdk/")] == []
    assert not cluster.get(ref("v1", "Pod", "br0", namespace))
    assert template_of(cluster.get(model)) != template_of(model)
    ledger = json.loads(cluster.get(ledger_of(namespace))["data"]["ledger.json"])
    assert (ledger["series"], ledger["selector"]) == ([[["data"], 1, 0, 0]], "spark-role")
    assert list(ledger["applications"]["watches"]) == [namespace]

    play(expect=0, reconciler_is_deleted=True)

    assert template_of(cluster.get(model)) == template_of(model)
    assert [cluster.get(each)["metadata"] for each in (agent, pod)] == made
    for manifest in (resource, *inputs):
        cluster.delete(manifest)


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
    for name in ("playbook.yml", "settings.yml"):
        shutil.copy(FOLDER / name, tmp_path)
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
