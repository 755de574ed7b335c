"""What every controller has in common, and the architecture page's example of a new one."""

import re
import shutil
import subprocess
import sys

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import REGISTRY
from tests.support import vm_pools
from tests.support.objects import at, config_map, inference_service, rule, service, service_monitor
from tests.support.pods import ON, model_pod, workload
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.generate.rbac import permissions_of

SOURCES = {
    "otel_collector": (lambda namespace: inference_service("chat", namespace), {}),
    "victoriametrics_convert": (lambda namespace: service_monitor("web", namespace), {}),
    "pod_metrics": (
        lambda namespace: workload("Deployment", model_pod(namespace)),
        {"mode": "workloads", "label_selector": "metrics=on", "kserve_config": ON},
    ),
    "vmoperator_cleanup": (lambda namespace: vm_pools.vm("orphan", "someone", source="gone"), {}),
}


@pytest.mark.parametrize("controller", SOURCES)
def test_under_its_least_rbac_a_forbidden_namespace_stops_no_other(controller, plane, cluster, run, new_namespace):
    source, options = SOURCES[controller]
    forbidden, allowed = new_namespace(), new_namespace()
    for namespace in (forbidden, allowed):
        vm_pools.install(cluster, namespace, source(namespace))
    own, *others = read_manifests(ROOT / f"examples/rbac/{controller}.yaml")
    token = cluster.account(allowed, "manager", own["rules"])
    for role in others:
        if where := role["metadata"].get("namespace"):
            cluster.apply(ref("v1", "Namespace", where))
            cluster.grant(allowed, "manager", role["rules"], where)

    result = run(controller, fails=True, host=plane.url, api_key=token, namespaces=[forbidden, allowed], **options)

    outcomes = {(row["namespace"] or row["name"], row["action"] == "failed") for row in result["changes"]}
    assert (outcomes, result["changed"]) == ({(forbidden, True), (allowed, False)}, True)
    assert {row["reason"] for row in result["changes"] if row["action"] == "failed"} == {"Forbidden"}


def test_converge_carries_on_past_a_forbidden_namespace(plane, cluster, run, new_namespace):
    forbidden, allowed = new_namespace(), new_namespace()
    token = cluster.account(allowed, "manager", [rule("get create patch", "", "configmaps")])
    manifests = [at(config_map(), forbidden), at(config_map(), allowed)]

    result = run("converge", fails=True, host=plane.url, api_key=token, definition=manifests)

    assert {row["namespace"]: row["action"] for row in result["changes"]} == {forbidden: "failed", allowed: "created"}


@pytest.mark.parametrize("controller", ["otel_collector", "victoriametrics_convert", "vmoperator_cleanup"])
def test_the_operators_role_has_what_its_controllers_declare(controller):
    def grants(groups, resources, verbs):
        return {(group, resource, verb) for group in groups for resource in resources for verb in verbs}

    rules = read_manifests(ROOT / "deploy/operator/role.yaml")[0]["rules"]
    granted = set().union(*(grants(each["apiGroups"], each["resources"], each["verbs"]) for each in rules))
    used = [each for each in permissions_of(controller) if "For workloads" not in each.note]  # A Reconciler has none.
    needed = set().union(*(grants([each.group], each.resources, each.verbs) for each in used))

    assert needed and needed - granted == set()


def test_the_example_of_a_new_controller_runs_under_reconcile(playbook, cluster, namespace, tmp_path):
    copy = tmp_path / "ansible_collections/steadystate/k8s"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for name, source in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (copy / name).parent.mkdir(exist_ok=True)
        (copy / name).write_text(source, encoding="utf-8")
    [entry] = re.findall(r"`(Entry\(.*?\))`", page)
    registry = copy / "plugins/module_utils/_manager/registry.py"
    registry.write_text(registry.read_text().replace("REGISTRY = (\n", f"REGISTRY = (\n    {entry},\n"))
    subprocess.run([sys.executable, "-m", "tools.generate"], cwd=copy, check=True)
    [role] = read_manifests(copy / "examples/rbac/addresses.yaml")
    environment = {
        "ANSIBLE_COLLECTIONS_PATH": str(tmp_path),
        "K8S_AUTH_API_KEY": cluster.account(namespace, "manager", role["rules"]),
    }
    settings = {
        "addresses_enabled": True,
        "reconcile_namespaces": [namespace],
        "reconcile_disabled_controllers": ["otel_collector", "victoriametrics_convert"],
    }
    web = cluster.create(at(service("web"), namespace))
    address = ref("v1", "ConfigMap", "web", namespace)

    playbook("steadystate.k8s.reconcile", env=environment, variables=settings)
    created = cluster.get(address)
    cluster.delete(web)
    playbook("steadystate.k8s.reconcile", env=environment, variables=settings)

    assert (created["data"], cluster.get(address)) == ({"host": f"web.{namespace}.svc"}, None)


@pytest.mark.parametrize("name", [entry.name for entry in REGISTRY if entry.name != "converge"])
def test_with_namespaces_no_controller_reads_a_namespaced_kind_across_the_cluster(run, cluster, namespace, name):
    options = {
        "pod_metrics": {"mode": "workloads", "label_selector": "a", "state": "absent"},
        "spark_executor_metrics": {"ledger": {"namespace": namespace}},
    }.get(name, {})
    with cluster.audit() as requests:
        run(name, namespaces=[namespace], **options)

    namespaced = set(cluster.kubectl("api-resources", "--namespaced", "-o", "name").replace(".", " ").split())
    reads = [each for each in requests if each.resource in namespaced and each.verb in ("list", "watch")]
    assert reads
    assert [each.uri for each in reads if not each.namespace] == []
