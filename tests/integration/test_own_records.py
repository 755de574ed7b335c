"""The engine's own records hold under ignore_fields, in any phase, and when a run is killed."""

import base64
import json

import pytest

from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, job, rule, secret
from tests.support.running import actions
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

USING = deployment(replicas=0, pod={"volumes": [{"name": "settings", "configMap": {"name": "settings"}}]})
ONCE = [{"match": {"kind": "Job"}, "run_once": True}]


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


def reselected(workload):
    labels = {"app": "web", "tier": "new"}
    template = {**workload["spec"]["template"], "metadata": {"labels": labels}}
    return {**workload, "spec": {**workload["spec"], "selector": {"matchLabels": labels}, "template": template}}


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"ignore_fields": ["metadata.annotations", "spec.template.metadata.annotations"]}, id="ignored"),
        pytest.param({"rules": [{"match": {"kind": "Deployment"}, "phase": -1, "wait": False}]}, id="earlier-phase"),
    ],
)
def test_a_workload_restarts_once_for_a_change(as_set, predicted, live, options):
    options = {**options, "restart_on_config_change": True}
    assert predicted(as_set, config_map(), USING, **options)["summary"]["created"] == 2
    assert not as_set(config_map(), USING, **options)["changed"]
    before = live(USING)["spec"]["template"]

    result = predicted(as_set, config_map(colour="blue"), USING, **options)

    assert (result["summary"]["updated"], result["summary"]["unchanged"]) == (2, 0)
    assert live(USING)["spec"]["template"] != before
    assert not as_set(config_map(colour="blue"), USING, **options)["changed"]


def test_a_job_runs_once_for_a_change_though_annotations_are_ignored(as_set):
    options = {"rules": ONCE, "ignore_fields": ["metadata.annotations"]}
    as_set(job(), **options)

    assert actions(as_set(job(image="example/app:2"), **options)) == {"once": "recreated"}
    assert not as_set(job(image="example/app:2"), **options)["changed"]


def test_a_success_that_a_run_has_seen_outlives_its_job(as_set, plane, cluster, namespace, live):
    as_set(job(), rules=ONCE)
    plane.node.set_pods(namespace, "job-name=once", "Succeeded")
    eventually(lambda: live(job())["status"].get("completionTime"), "the Job to complete")
    as_set(job(), rules=ONCE)
    cluster.delete(at(job(), namespace))

    with cluster.expect_no_writes():
        assert not as_set(job(), rules=ONCE)["changed"]


def kill_at_write(proxy, number):
    """From that write on, no request arrives."""
    writes = []

    def is_dead(asked):
        writes.extend([asked.path] if asked.is_write else [])
        return len(writes) >= number

    return proxy.inject(lambda asked: asked.refuse(400, "BadRequest", "the run was killed"), is_dead, times=9999)


def leftovers(cluster, namespace):
    found = cluster.list("v1", "ConfigMap", namespace) + cluster.list("v1", "Secret", namespace)
    return [each for each in found if "handover" in each["metadata"]["name"]]


@pytest.mark.parametrize("write", range(2, 8))
def test_a_killed_recreate_loses_neither_ignored_values_nor_a_due_restart(
    converge, cluster, namespace, proxy, live, write
):
    options = {"ignore_fields": ["spec.replicas"], "recreate": True, "restart_on_config_change": True}
    converge(config_map(), USING, **options)
    cluster.patch(live(USING), {"spec": {"replicas": 7, "paused": True}})
    eventually(lambda: live(USING)["status"].get("replicas") == 7, "the controller to settle")
    changed = [config_map(colour="blue"), reselected(USING)]
    kill_at_write(proxy, write)
    converge(*changed, **options, kubeconfig=str(proxy.kubeconfig), fails=True)

    converge(*changed, **options)

    after = live(USING)
    assert (after["spec"]["replicas"], after["spec"]["selector"]) == (7, changed[1]["spec"]["selector"])
    assert "steadystate.k8s/config-revision" in after["spec"]["template"]["metadata"]["annotations"]
    assert "steadystate.k8s/recreating" not in after["metadata"]["annotations"]
    assert leftovers(cluster, namespace) == []
    assert not converge(*changed, **options)["changed"]


def test_a_secrets_values_wait_in_a_secret_in_the_first_format(converge, cluster, namespace, proxy, live):
    options = {"ignore_fields": ["data.word"], "recreate": True}
    converge(secret(word="generated", other="1"), **options)
    retyped = {**secret(word="placeholder", other="1"), "type": "example.test/login"}
    kill_at_write(proxy, 4)
    converge(retyped, **options, kubeconfig=str(proxy.kubeconfig), fails=True)

    [record] = leftovers(cluster, namespace)
    converge(retyped, **options)

    word = base64.b64encode(b"generated").decode()
    assert (record["type"], record["metadata"]["labels"]) == ("Opaque", {"steadystate.k8s/handover": "1"})
    assert json.loads(base64.b64decode(record["data"]["values.json"]))["data"] == {"word": word}
    assert live(retyped)["data"]["word"] == word


def test_nothing_is_deleted_if_its_values_cannot_be_stored(converge, cluster, namespace):
    token = cluster.account(namespace, "narrow", [rule("get list create patch delete", "apps", "deployments")])
    converge(deployment(replicas=0))
    options = {"ignore_fields": ["spec.replicas"], "recreate": True, "api_key": token}

    with cluster.expect_no_writes():
        refused = converge(reselected(deployment(replicas=1)), **options, fails=True)

    assert "could not be stored in ConfigMap" in refused["msg"]


def test_a_set_is_not_ready_while_an_object_of_it_is_refused(as_set, run, namespace):
    def state():
        [found] = run("apply_set_info", namespace=namespace)["sets"]
        return found["ready"], found.get("msg")

    as_set(config_map(), deployment(replicas=-1), fails=True)
    assert state() == (False, f"Its last run could not create Deployment {namespace}/web.")

    as_set(config_map())
    assert state() == (True, None)


def test_validate_first_installs_a_new_crd_and_then_validates_the_rest(converge, cluster, namespace):
    group = f"{namespace}.example.test"
    crd = gadget_crd(group, {"size": {"type": "integer", "x-kubernetes-validations": [{"rule": "self < 10"}]}})
    home = ref("v1", "Namespace", f"{namespace}-new")
    objects = [crd, home, config_map()]

    refused = converge(*objects, at(gadget(group, size=50), f"{namespace}-new"), validate_first=True, fails=True)

    assert [row["kind"] for row in refused["changes"]] == ["CustomResourceDefinition", "Gadget", "Namespace"]
    assert cluster.get(at(config_map(), namespace)) is None
    assert converge(*objects, gadget(group, size=5), validate_first=True)["summary"]["created"] == 2


def test_a_default_is_derived_again_under_a_full_quota(converge, namespace, live):
    quota = {**ref("v1", "ResourceQuota", "full"), "spec": {"hard": {"count/deployments.apps": "1"}}}
    converge(deployment(replicas=0))
    converge(quota)
    eventually(lambda: live(quota).get("status", {}).get("used"), "the quota to be counted")

    converge(deployment(replicas=0, pod={"containers": [{"name": "app", "image": "example/app:latest"}]}))

    assert live(deployment())["spec"]["template"]["spec"]["containers"][0]["imagePullPolicy"] == "Always"
