"""A task with expect_plan applies what its preview has shown, or nothing."""

import copy

import pytest

from tests.support.charts import PASSWORD, SETTINGS, write_chart
from tests.support.objects import at, config_map, container, deployment, rule, secret, service
from tools.control_plane.admin_client import ref

RANDOM = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: random
data: {chance: {{ randAlphaNum 12 | quote }}, time: {{ now | unixEpoch | quote }}, color: {{ .Values.data.color }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: named-{{ randAlpha 8 | lower }}
"""


def web(image="example/app:1"):
    return deployment(pod={"containers": [container(image=image)]})


@pytest.fixture
def is_refused(cluster):
    def is_refused(task, *objects, **options):
        with cluster.expect_no_writes():
            result = task(*objects, **options, fails=True)
        return (result["reason"], result["changed"]) == ("PlanChanged", False)

    return is_refused


def test_a_preview_and_its_run_have_one_plan_although_the_server_chooses_some_values(as_set, namespace):
    as_set(config_map("old"), web())
    owned = {**config_map("owned"), "metadata": {"name": "owned", "ownerReferences": [ref_to(service())]}}
    objects = [web("example/app:2"), service(type="NodePort"), secret(password="swordfish"), owned]

    plans = [as_set(*objects, restart_on_config_change=True, check_mode=True)["plan"] for _ in range(2)]
    real = as_set(*objects, restart_on_config_change=True, expect_plan=plans[0])
    again = as_set(*objects, restart_on_config_change=True, expect_plan=plans[0])

    assert plans == [real["plan"]] * 2
    assert [real["summary"][action] for action in ("created", "updated", "deleted")] == [3, 1, 1]
    assert (again["changed"], again["plan"] != real["plan"]) == (False, True)


def ref_to(manifest):
    return {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "name": manifest["metadata"]["name"]}


def test_another_input_is_refused(as_set, is_refused):
    as_set(config_map("a", k="1"), config_map("b"), secret(password="first"))
    approved = [config_map("a", k="2"), config_map("b"), secret(password="second"), secret("new", password="third")]
    plan = as_set(*approved, check_mode=True)["plan"]

    for position, other in enumerate([config_map("a", k="3"), None, secret(password="x"), secret("new", password="x")]):
        objects = list(filter(None, [*approved[:position], other, *approved[position + 1 :]]))
        assert is_refused(as_set, *objects, expect_plan=plan), other
    assert is_refused(as_set, *approved, config_map("more"), expect_plan=plan)
    assert is_refused(as_set, *approved[:3], expect_plan=plan, check_mode=True)


@pytest.mark.parametrize("edited", ["a", "b", "replaced"])
def test_a_change_by_hand_since_the_preview_is_refused(as_set, cluster, namespace, is_refused, edited):
    as_set(config_map("a", k="1"), config_map("b", k="1"), config_map("gone"))
    approved = [config_map("a", k="2"), config_map("b", k="1")]
    plan = as_set(*approved, check_mode=True)["plan"]

    if edited == "replaced":
        old = cluster.get(at(config_map("gone"), namespace))
        cluster.delete(old)
        labels = old["metadata"]["labels"]
        cluster.apply(
            {**config_map(k="new"), "metadata": {"name": "gone", "namespace": namespace, "labels": labels}},
            "steadystate",
        )
    else:
        cluster.patch(at(config_map(edited), namespace), {"data": {"k": "by hand"}})

    assert is_refused(as_set, *approved, expect_plan=plan)


def test_a_status_and_other_peoples_fields_do_not_count(converge, cluster, namespace):
    converge(web())
    plan = converge(web("example/app:2"), check_mode=True)["plan"]
    live = cluster.get(at(web(), namespace))
    sidecar = {"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "mesh", "image": "mesh"}}

    cluster.patch(live, [sidecar], manager="mesh")
    cluster.patch(live, {"metadata": {"annotations": {"note": "x"}}}, manager="someone")
    cluster.patch(live, {"status": {"observedGeneration": 1}}, subresource="status")

    assert converge(web("example/app:2"), expect_plan=plan)["summary"]["updated"] == 1


@pytest.mark.parametrize("given", ["", None, "approved"])
def test_what_is_no_plan_does_not_pass_for_none(converge, cluster, given):
    with cluster.audit() as requests:
        result = converge(config_map(), expect_plan=given, fails=True)

    assert (result["reason"], requests) == ("BadInput", [])


def test_the_plan_of_a_secret_cannot_be_computed_without_the_cluster(run, plane, bare_plane):
    def plans(manifest):
        options = {"definition": at(manifest, "default"), "check_mode": True}
        return {run("converge", kubeconfig=str(each.kubeconfig), **options)["plan"] for each in (plane, bare_plane)}

    assert (len(plans(config_map("unused", k="v"))), len(plans(secret("unused", k="v")))) == (1, 2)


def test_an_account_that_may_read_no_namespace_can_approve_a_new_secret(
    converge, plane, cluster, namespace, is_refused
):
    token = cluster.account(namespace, "ci", [rule("get list create patch", "", "secrets")])
    own = {"kubeconfig": str(plane.write_kubeconfig(namespace, {"token": token}))}
    plan = converge(secret(k="v"), check_mode=True, **own)["plan"]

    assert is_refused(converge, secret(k="other"), expect_plan=plan, **own)
    assert converge(secret(k="v"), expect_plan=plan, **own)["changed"]


def test_a_chart_with_random_values_is_approved_by_its_input(run, renderers, cluster, namespace, is_refused, tmp_path):
    chart = {"chart": write_chart(tmp_path, PASSWORD, SETTINGS, RANDOM), "release": "tiny"}

    def install(color, **options):
        helm = [{**copy.deepcopy(chart), "values": {"data": {"color": color}}}]
        return run("converge", namespace=namespace, helm=helm, **options)

    for color in ("red", "blue"):
        plan = install(color, check_mode=True)["plan"]
        assert is_refused(install, "green", expect_plan=plan)
        assert install(color, expect_plan=plan)["changed"]
    assert cluster.get(ref("v1", "ConfigMap", "random", namespace))["data"]["color"] == "blue"


def test_a_task_that_runs_in_several_calls_has_one_plan(playbook, cluster, namespace):
    def role(first, second, **variables):
        sets = [{"apply_set": "first", "definition": first}, {"apply_set": "second", "definition": second}]
        common = {"converge_sets": sets, "converge_namespace": namespace, "converge_prune": True}
        return {"ansible.builtin.include_role": {"name": "steadystate.k8s.converge"}, "vars": {**common, **variables}}

    def module(*objects, **options):
        own = {"definition": list(objects), "namespace": namespace, "apply_set": "third", "prune": True}
        return {"steadystate.k8s.converge": {**own, **options}}

    a, b, moved, gone = map(config_map, ("a", "b", "moved", "gone"))
    after = ([a], [b, moved, secret(k="v")])
    extra = [ref("v1", "Namespace", f"{namespace}-extra"), config_map("c")]
    playbook(
        [
            role([a, moved, gone], [b]),
            module(config_map("old")),
            {"block": [role(*after)], "check_mode": True},
            {"ansible.builtin.set_fact": {"approved": "{{ converge_result.plan }}"}},
            role(*after, converge_expect_plan="{{ approved }}"),
            {**module(*extra), "check_mode": True, "register": "preview"},
            module(*extra, expect_plan="{{ preview.plan }}"),
        ]
    )

    names = {each["metadata"]["name"] for each in cluster.list("v1", "ConfigMap", namespace)}
    assert names >= {"a", "b", "moved", "c"}
    assert names.isdisjoint({"gone", "old"})
