"""Each controller works in the daemon's image, which has no Ansible, under its file of deploy/daemon/rbac alone."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from tests.support import vm_pools
from tests.support.daemon import as_in_the_image, set_kserve_config
from tests.support.daemon_runs import at_rest, manager
from tests.support.objects import collector_named, inference_service, scaled_component
from tests.support.pods import ON
from tests.support.prometheus import source
from tests.support.running import STAND_IN_CRDS
from tests.support.spark import live
from tests.support.stack_runs import agent_config, custom, static_scrape
from tests.support.vm_runners import desk, prepare_namespace
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

ACCOUNT = ("steadystate-system", "steadystate-daemon")


@pytest.fixture(scope="module")
def plane():
    """The controllers work in all namespaces, so they have a cluster of their own."""
    with control_plane(controllers=True, crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        plane.node.keep_pods(None, "Ready")
        plane.cluster.create(ref("v1", "Namespace", ACCOUNT[0]))
        plane.cluster.kubectl("apply", "-f", str(ROOT / "tools/demo/kserve-settings.yaml"))
        yield plane


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return as_in_the_image(tmp_path_factory.mktemp("image"))


def comes_back(cluster, manifest):
    eventually(lambda: cluster.get(manifest), f"{manifest['kind']} to be made")
    cluster.delete(manifest)
    eventually(lambda: cluster.get(manifest), f"{manifest['kind']} to come back")


def otel_collector(cluster, namespace, daemon):
    cluster.create(inference_service("iris", namespace, predictor=scaled_component("a")))
    comes_back(cluster, collector_named("iris-predictor", namespace))


def pod_metrics(cluster, namespace, daemon):
    policy = ref("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicy", "steadystate-pod-metrics")
    before = cluster.get(policy)["spec"]
    set_kserve_config(cluster, "kserve", ON)
    eventually(lambda: cluster.get(policy)["spec"] != before, "the policy to follow KServe's settings")


def victoriametrics_convert(cluster, namespace, daemon):
    cluster.create(source("ServiceMonitor", namespace, "web"))
    comes_back(cluster, custom("VMServiceScrape", namespace, "web"))


def victoriametrics_stack(cluster, namespace, daemon):
    cluster.create(custom("VMAgent", namespace, staticScrapeNamespaceSelector={}))
    comes_back(
        cluster, ref("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", f"monitoring:{namespace}:vmagent-main")
    )
    cluster.create(static_scrape(namespace, "a", bearerTokenSecret={"name": "login", "key": "token"}))
    cluster.create({**ref("v1", "Secret", "login", namespace), "stringData": {"token": "a"}})
    eventually(lambda: "/a/0" in agent_config(cluster, namespace), "the job")


def spark_executor_metrics(cluster, namespace, daemon):
    live(cluster, namespace, "a", "Failed")
    eventually(lambda: daemon.executors().get("failure") == 1, "the count")


def vmoperator_cleanup(cluster, namespace, daemon):
    vm_pools.install(cluster, namespace, vm_pools.pool(), vm_pools.vm("a", "user-1"))
    cluster.delete(ref(vm_pools.API_VERSION, "VmPool", "desks", namespace))
    eventually(lambda: not vm_pools.users(cluster, namespace), "the assignment to end with its pool")


def vmoperator_runner(cluster, namespace, daemon):
    prepare_namespace(cluster, namespace)
    vm = cluster.create(desk(namespace=namespace, state="Stopped"))
    comes_back(cluster, ref("v1", "ConfigMap", "desk", namespace))
    pod = ref("v1", "Pod", "desk", namespace)
    assert not cluster.get(pod)
    for state in ("Running", "Stopped", "Running"):
        cluster.patch(vm, {"spec": {"vm": {"state": state}}})
        eventually(lambda state=state: bool(cluster.get(pod)) == (state == "Running"), f"the VM to be {state}")


@pytest.mark.parametrize("controller", [name for name in CONTROLLERS if name != "converge"])
def test_the_shipped_rbac_is_enough_and_a_playbook_agrees(plane, cluster, namespace, image, playbook, controller):
    roles = read_manifests(ROOT / f"deploy/daemon/rbac/{controller}.yaml")
    token = cluster.account(*ACCOUNT)
    for manifest in roles:
        cluster.create(manifest)
    eventually(lambda: cluster.allows(*ACCOUNT, roles[-2]["rules"][0], None), "the roles to count")
    variables = {
        **{f"{name}_enabled": name == controller for name in CONTROLLERS},
        "victoriametrics_stack_trusted_namespaces": [namespace],
        "pod_metrics_probe_namespace": namespace,
        "spark_executor_metrics_ledger": {"namespace": namespace},
        "vmoperator_cleanup_namespace": namespace,
        "vmoperator_cleanup_missing_pool_grace": 0,
        "vmoperator_runner_namespace": namespace,
    }
    command, environment = image
    kubeconfig = f"--kubeconfig={plane.write_kubeconfig('daemon', {'token': token})}"
    try:
        with manager(plane, controller, variables, kubeconfig, command=command, env=environment) as daemon:
            globals()[controller](cluster, namespace, daemon.ready())
            at_rest(daemon, 0.5)
            assert daemon.terminate() == 0
    finally:
        for manifest in roles:
            cluster.delete(manifest)

    assert [line["msg"] for line in daemon.logs() if "orbidden" in line["msg"] or "Watching" in line["msg"]] == []
    assert playbook("steadystate.k8s.reconcile", "--check", variables=variables).recap["changed"] == 0
