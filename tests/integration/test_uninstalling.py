"""Every feature is installed beside the controllers, and then removed as docs/uninstalling.md says.

The examples act on a whole cluster and on fixed namespaces, so this file has a control plane of its own.
"""

import json
import re
import shutil

import pytest
import yaml

from tests.support.objects import at, deployment, inference_service, service_monitor, with_meta
from tests.support.running import STAND_IN_CRDS
from tests.support.spark import executor
from tests.support.vm_pools import install, pool, vm
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

ON = {"enableMetricAggregation": "true", "enablePrometheusScraping": "true"}
MODEL = with_meta(deployment("model", replicas=0), namespace="default", labels={"app.kubernetes.io/component": "model"})
# The controllers write these on their own account. A ReplicaSet is its Deployment's history, annotations included.
NOT_COMPARED = {"Event", "ReplicaSet", "ComponentStatus"}


@pytest.fixture(scope="module")
def plane():
    with control_plane(controllers=True, crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        yield plane


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def everything(cluster):
    """Return the objects of every kind that can be listed, by kind, namespace and name."""
    groups = cluster.request("GET", "/apis")["groups"]
    found = {}
    for root in ["/api/v1", *(f"/apis/{group['preferredVersion']['groupVersion']}" for group in groups)]:
        for resource in cluster.request("GET", root)["resources"]:
            if "list" in resource["verbs"] and resource["kind"] not in NOT_COMPARED:
                for item in cluster.request("GET", f"{root}/{resource['name']}")["items"]:
                    found[resource["kind"], item["metadata"].get("namespace", ""), item["metadata"]["name"]] = item
    return {identity: item for identity, item in found.items() if not identity[1].startswith("kube-")}


def our_names_on(item):
    """Return the keys and field managers of an object that come from the collection."""
    metadata = item["metadata"]
    managers = [entry["manager"] for entry in metadata.get("managedFields", [])]
    names = [*metadata.get("labels", {}), *metadata.get("annotations", {}), *managers]
    return {name for name in names if name.startswith(("steadystate", "applyset."))}


def create_what_the_user_has(cluster):
    for manifest in (inference_service("chat", "default"), service_monitor("web", "default"), MODEL):
        cluster.create(manifest)
    eventually(lambda: cluster.get(ref("v1", "ServiceAccount", "default", "default")), "the ServiceAccount")
    eventually(lambda: cluster.get(ref("v1", "ConfigMap", "kube-root-ca.crt", "default")), "the CA's ConfigMap")
    cluster.create(executor("executor", "default"))
    install(cluster, "default", pool("lab"), vm("lab-1", pools=["lab"]))


def install_every_feature(run, cluster):
    here = {"namespaces": ["default"]}
    run("converge", src=[str(ROOT / "examples/shop")], namespace="shop", apply_set="shop", prune=True)
    run("converge", src=[str(ROOT / "deploy/daemon/manifests")])
    cluster.kubectl("apply", "-k", str(ROOT / "deploy/operator"))
    run("otel_collector", **here)
    autoscaling = {"max_replicas": 2, "metrics": [{"name": "jobs_waiting", "target": 1}]}
    worker = {"name": "worker", "namespace": "default", "deployment": "model", "autoscaling": autoscaling}
    run("otel_collector", workloads=[worker])
    run("pod_metrics", kserve_config=ON, scrape={"namespace": "default"}, **here)
    run("pod_metrics", mode="webhook", **here)
    run("pod_metrics", mode="workloads", label_selector="app.kubernetes.io/component=model", kserve_config=ON, **here)
    run("victoriametrics_convert", **here)
    run("spark_executor_metrics", ledger={"namespace": "default", "name": "spark-counts"})
    run("vmoperator_assignment", namespace="default", pool="lab", user="user-1")
    run("lease", namespace="default", name="steadystate-reconcile", holder="a-run")


def assert_the_manual_lists_what_is_stored(objects):
    stored = page("stored.md")
    names = {name for item in objects.values() for name in our_names_on(item)}
    assert {name for name in names if f"`{name}`" not in stored} == set()

    tooling = objects["ConfigMap", "shop", "steadystate-set-shop"]["metadata"]["annotations"][
        "applyset.kubernetes.io/tooling"
    ]
    patched = objects["Deployment", "default", "model"]["metadata"]["annotations"]["steadystate.k8s/pod-metrics"]
    ledger = objects["ConfigMap", "default", "spark-counts"]["data"]["ledger.json"]
    assert f"annotation is `{tooling}`" in stored
    assert f'`"version": {json.loads(patched)["version"]}`' in stored
    assert f'`"format": {json.loads(ledger)["format"]}`' in stored


def test_the_manuals_steps_leave_only_what_the_user_had(cluster, run, playbook, tmp_path):
    create_what_the_user_has(cluster)
    before = everything(cluster)
    install_every_feature(run, cluster)
    assert_the_manual_lists_what_is_stored(everything(cluster))
    shutil.copytree(ROOT / "examples/shop", tmp_path / "manifests")
    examples = re.findall(r"^```yaml\n(.*?)^```", page("uninstalling.md"), re.MULTILINE | re.DOTALL)

    # The page's shell commands come first here, so that their namespaces are emptied while the playbook runs.
    run("converge", src=[str(ROOT / "deploy/daemon/manifests")], state="absent")
    cluster.kubectl("delete", "reconcilers", "--all", "--all-namespaces")
    cluster.kubectl("delete", "-k", str(ROOT / "deploy/operator"), "--wait=false")
    playbook([task for text in examples for task in yaml.safe_load(text)])

    def deleted_namespaces_are_gone():
        return not any("deletionTimestamp" in each["metadata"] for each in cluster.list("v1", "Namespace"))

    eventually(deleted_namespaces_are_gone, "the namespace controller", timeout=90)
    after = everything(cluster)
    assert after.keys() == before.keys()
    model, machine = ("Deployment", "default", "model"), ("VirtualMachine", "default", "lab-1")
    assert after[model]["spec"] == before[model]["spec"]
    assert not after[machine]["status"].get("assignment")
    # The VM keeps running, so the field manager that started it is still recorded.
    assert {identity: names for identity, item in after.items() if (names := our_names_on(item))} == {
        machine: {"steadystate-vmoperator"}
    }


def test_collectors_owned_targets_and_claims_go_with_their_owners(cluster, run, namespace):
    owners = [inference_service("chat", namespace), service_monitor("web", namespace), at(pool(), namespace)]
    for owner in owners:
        cluster.create(owner)
    install(cluster, namespace, vm("desk-1"))
    run("otel_collector", namespaces=[namespace])
    run("victoriametrics_convert", namespaces=[namespace], owner_references=True)
    run("vmoperator_assignment", namespace=namespace, pool="desks", user="user-1")
    kinds = [
        ("opentelemetry.io/v1beta1", "OpenTelemetryCollector"),
        ("operator.victoriametrics.com/v1beta1", "VMServiceScrape"),
        ("coordination.k8s.io/v1", "Lease"),
    ]

    def counts():
        return [len(cluster.list(*kind, namespace)) for kind in kinds]

    assert counts() == [1, 1, 1]
    for owner in owners:
        cluster.delete(owner)
    assert eventually(lambda: counts() == [0, 0, 0], "the garbage collector")
