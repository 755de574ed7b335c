"""The last release makes a set, a chart, a stack, a VM and a ledger, and this one goes on with the same playbook."""

import subprocess

import pytest

from tests.support import spark
from tests.support.charts import write_chart
from tests.support.objects import claim, config_map, deployment, secret, stateful_set
from tests.support.running import STAND_IN_CRDS, run_playbook
from tests.support.vm_runners import desk, prepare_namespace
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT, with_collection
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

LAST_RELEASE = "f6974af"
KINDS = {
    "v1": "Pod PersistentVolumeClaim Secret ConfigMap Service ServiceAccount",
    "apps/v1": "Deployment StatefulSet",
}
PASSWORD = "{apiVersion: v1, kind: Secret, metadata: {name: made-up}, stringData: {value: '{{ randAlphaNum 20 }}'}}"


@pytest.fixture
def released(tmp_path):
    """A collections path that has the last release."""
    archive = subprocess.run(["git", "archive", LAST_RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks {LAST_RELEASE}")
    root = tmp_path / "released/ansible_collections/steadystate/k8s"
    root.mkdir(parents=True)
    subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=root, check=True)
    return root.parents[2]


@pytest.fixture
def plane():
    """One of its own, since the stack's example reaches across the cluster."""
    with control_plane(controllers=True, crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        plane.node.keep_pods(None, "Ready")
        yield plane


def tasks(folder, stack):
    web = deployment(pod={"volumes": [{"name": "login", "secret": {"secretName": "login"}}]})
    shop = [config_map(), secret("login", value="1"), web, stateful_set(), claim(storage_class=None)]
    chart = write_chart(folder / "chart", PASSWORD, deployment("storefront"))
    as_set = {"prune": True, "wait": True}
    arguments = [
        ("converge", {"definition": shop, "namespace": "shop", "apply_set": "shop", "restart_on_config_change": True}),
        ("converge", {"helm": [{"chart": chart, "release": "front"}], "namespace": "shop", "apply_set": "front"}),
        ("converge", {"definition": stack, "namespace": "monitoring", "apply_set": "stack"}),
        ("victoriametrics_stack", {"trusted_namespaces": ["monitoring"]}),
        ("converge", {"definition": desk(), "namespace": "vms", "apply_set": "vms"}),
        ("vmoperator_runner", {"namespaces": ["vms"]}),
        ("spark_executor_metrics", {"ledger": {"namespace": "spark", "name": "counts"}, "textfile": f"{folder}/prom"}),
    ]
    return [
        {f"steadystate.k8s.{module}": {**options, **(as_set if options.get("namespace") == "shop" else {})}}
        for module, options in arguments
    ]


def holdings(cluster):
    return {
        (kind, live["metadata"]["namespace"], live["metadata"]["name"]): live
        for api_version, kinds in KINDS.items()
        for kind in kinds.split()
        for live in cluster.list(api_version, kind)
        if live["metadata"]["namespace"] in ("shop", "monitoring", "vms")
    }


def what_must_stay(key, live):
    """A generated configuration may change, since its program reloads it. A chart's set gains its release's name."""
    is_generated = (key[1] == "monitoring" and not key[2].startswith("vmuser-")) or key[2] == "steadystate-set-front"
    return live["metadata"]["uid"], live.get("spec"), None if is_generated else live.get("data")


@pytest.mark.long
def test_no_pod_restarts_and_nothing_is_lost(released, plane, cluster, renderers, tmp_path):
    for name in ("shop", "monitoring", "vms", "spark"):
        plane.create_namespace(name)
    plane.node.keep_pods("spark", None)
    prepare_namespace(cluster, "vms")
    example = released / "ansible_collections/steadystate/k8s/examples/victoriametrics-stack/monitoring.yaml"
    playbook = tasks(tmp_path, read_manifests(example)[1:])

    def run(collections=None):
        environment = with_collection(plane.environment())
        environment["ANSIBLE_COLLECTIONS_PATH"] = str(collections or environment["ANSIBLE_COLLECTIONS_PATH"])
        return run_playbook(playbook, environment=environment, folder=tmp_path).recap["changed"]

    def successes():
        lines = (tmp_path / "prom").read_text().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith("spark_executor_success_count"))

    run(released)
    spark.live(cluster, "spark", "first", "Running", "Succeeded", "deleted")
    run(released)
    before = holdings(cluster)
    assert {key[1] for key in before if key[0] == "Pod"} == {"shop", "monitoring", "vms"}
    assert {key[1] for key in before if key[0] == "PersistentVolumeClaim"} == {"shop", "monitoring", "vms"}
    assert successes() == 1
    spark.live(cluster, "spark", "second", "Running", "Succeeded", "deleted")

    run()

    after = holdings(cluster)
    assert {key: what_must_stay(key, after[key]) for key in before} == {
        key: what_must_stay(key, live) for key, live in before.items()
    }
    assert sorted(key[2] for key in after.keys() - before.keys()) == ["desk.record", "sh.helm.release.v1.front.v1"]
    assert successes() == 2
    assert run() == 0

    del playbook[0]["steadystate.k8s.converge"]["definition"][0]
    run()
    eventually(lambda: not cluster.get(ref("v1", "ConfigMap", "settings", "shop")), "the old set's prune")
