"""The order of deletes: custom resources before their operator, and a blocking member before the apply it blocks."""

import itertools

import pytest

from tests.support.objects import (
    at,
    config_map,
    container,
    dead_webhook,
    deployment,
    gadget,
    gadget_crd,
    secret,
    service,
    widget,
)
from tests.support.running import actions, row_of, warned
from tests.support.shared import SHARED, needs_shared
from tools.control_plane.admin_client import Refused, ref
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

BASE = config_map("base")
# The server picks ports from above 30085 when it is not told one, so these are never taken by chance.
_ports = itertools.count(30000, 3)


@pytest.fixture
def plane(full_plane):
    return full_plane


@pytest.fixture
def port():
    """The first of three free node ports."""
    return next(_ports)


def exposed(name, node_port, **spec):
    return service(name, type="NodePort", ports=[{"port": 80, "nodePort": node_port}], **spec)


def await_refusal(cluster, send):
    def is_refused():
        try:
            send()
        except Refused:
            return True
        return False

    eventually(is_refused, "admission to take effect")


@pytest.mark.parametrize("state", ["present", "absent"])
def test_an_operator_stays_for_as_long_as_its_object_does(as_set, cluster, namespace, state):
    operator = [deployment("operator"), ref("v1", "ServiceAccount", "account")]
    as_set(BASE, widget(), *operator)
    held = cluster.patch(at(widget(), namespace), {"metadata": {"finalizers": ["example.test/hold"]}})

    for attempt in ("deletes it", "finds it terminating"):
        result = as_set(BASE, state=state, wait_timeout=1, fails=True)
        assert "/dial: Timed out: not gone" in result["msg"] and "example.test/hold" in result["msg"]
        assert [row_of(result, name)["reason"] for name in ("operator", "account")] == ["HeldBack"] * 2
        assert (result["summary"]["failed"], result["summary"]["unchanged"]) == (1, int(state == "present"))
    assert all("deletionTimestamp" not in cluster.get(at(each, namespace))["metadata"] for each in operator)

    cluster.patch(held, {"metadata": {"finalizers": None}})
    assert actions(as_set(BASE, state=state))["operator"] == "deleted"


def test_a_custom_resource_is_not_waited_for_when_no_operator_is_deleted(as_set, cluster, namespace):
    as_set(BASE, widget(), config_map("old"))
    cluster.patch(at(widget(), namespace), {"metadata": {"finalizers": ["example.test/hold"]}})

    assert actions(as_set(BASE)) == {"dial": "deleted", "old": "deleted"}
    assert not as_set(BASE)["changed"]


def test_a_set_with_its_crd_and_its_namespace_is_removed_in_one_task(
    as_set, predicted, cluster, namespace, new_namespace
):
    group = f"{namespace}.example.test"
    home = f"{namespace}-own"
    objects = [ref("v1", "Namespace", home), gadget_crd(group), gadget(group), BASE]
    as_set(*objects, namespace=home)
    cluster.create(at(gadget(group, "unmanaged"), namespace))

    result = predicted(as_set, *objects, namespace=home, state="absent", delete_contents=True)

    assert result["summary"]["deleted"] == 4
    assert f"also deletes 1 object of its kind outside the input: Gadget {namespace}/unmanaged." in warned(result)
    assert not as_set(*objects, namespace=home, state="absent", wait=True)["changed"]


def test_a_dead_webhook_does_not_hold_up_the_removal_of_its_set(as_set, predicted, cluster, namespace):
    objects = [widget(), dead_webhook(namespace, "example.test", "widgets", ["DELETE"])]
    as_set(*objects)
    path = cluster.path(at(widget(), namespace))
    await_refusal(cluster, lambda: cluster.request("DELETE", path, {"dryRun": ["All"]}))

    assert predicted(as_set, *objects, state="absent")["summary"]["deleted"] == 2


@pytest.mark.parametrize("blocked", ["secrets", "configmaps"])
def test_a_dead_webhook_that_leaves_the_set_is_deleted_first(as_set, cluster, namespace, blocked):
    as_set(secret(a="1"), dead_webhook(namespace, "", blocked))
    probe = secret("probe") if blocked == "secrets" else config_map("probe")
    await_refusal(cluster, lambda: cluster.create(at(probe, namespace), dryRun="All"))
    wanted = [secret(a="2"), widget()]  # The new kind makes the set write its parent, which is a ConfigMap.

    with cluster.expect_no_writes():
        preview = as_set(*wanted, check_mode=True)

    assert actions(preview) == actions(as_set(*wanted)) == {"login": "updated", "dial": "created", namespace: "deleted"}
    assert not as_set(*wanted)["changed"]


def test_a_renamed_service_keeps_its_node_port(as_set, predicted, port):
    as_set(exposed("old", port), config_map("also-old"))

    result = predicted(as_set, exposed("new", port))

    assert actions(result) == {"old": "deleted", "also-old": "deleted", "new": "created"}


def test_a_renamed_service_keeps_its_address(as_set, cluster, namespace):
    as_set(service("old"))
    address = cluster.get(at(service("old"), namespace))["spec"]["clusterIP"]

    assert actions(as_set(service("new", clusterIP=address))) == {"old": "deleted", "new": "created"}


@pytest.mark.parametrize("fault", ["invalid-successor", "another-failure", "limit", "unmanaged-port"])
def test_a_blocker_stays_where_deleting_it_would_not_help(as_set, cluster, namespace, port, fault):
    as_set(exposed("old", port))
    cluster.create(at(exposed("unmanaged", port + 1), namespace))
    wanted = {
        "invalid-successor": [exposed("new", port, sessionAffinity="Sticky")],
        "another-failure": [exposed("new", port), deployment(replicas=-1)],
        "unmanaged-port": [exposed("new", port + 1)],
    }.get(fault, [exposed("new", port)])

    as_set(*wanted, max_deletions=0 if fault == "limit" else None, fails=True)

    assert cluster.get(at(service("old"), namespace))


@pytest.mark.parametrize("second", [0, 2], ids=["swap", "move"])
def test_node_ports_move_between_members_in_one_run(converge, predicted, cluster, namespace, port, second):
    converge(exposed("a", port), exposed("b", port + 1))
    wanted = [exposed("a", port + 1), exposed("b", port + second)]

    assert actions(predicted(converge, *wanted, concurrency=1)) == {"a": "updated", "b": "updated"}

    assert [cluster.get(at(each, namespace))["spec"]["ports"][0]["nodePort"] for each in wanted] == [
        port + 1,
        port + second,
    ]
    with cluster.expect_no_writes():
        converge(*wanted)


def limit(cluster, namespace, used, **hard):
    quota = cluster.create({**ref("v1", "ResourceQuota", "limit", namespace), "spec": {"hard": hard}})
    eventually(lambda: cluster.get(quota)["status"].get("used") == used, "the quota controller")


def test_a_member_is_pruned_early_to_free_a_quota(as_set, predicted, cluster, namespace):
    as_set(secret("old", a="b"))
    limit(cluster, namespace, {"secrets": "1"}, secrets="1")

    assert actions(predicted(as_set, secret("new", a="b"))) == {"old": "deleted", "new": "created"}


def test_a_workload_is_pruned_early_to_free_quota_for_new_pods(as_set, plane, cluster, namespace):
    plane.node.keep_pods(namespace, "Ready")
    as_set(deployment("old"), wait=True)
    limit(cluster, namespace, {"pods": "1"}, pods="1")

    result = as_set(deployment("new", {"containers": [container()]}), wait=True, wait_timeout=60)

    assert actions(result) == {"old": "deleted", "new": "created"}


@needs_shared
@pytest.mark.long
def test_real_crds_and_kube_prometheus_install_stay_unchanged_and_are_removed_as_one_set(run):
    with control_plane(controllers=True) as own:
        options = {
            "kubeconfig": str(own.kubeconfig),
            "definition": ref("v1", "Namespace", "monitoring"),
            "src": [str(SHARED / "samples" / "kube-prometheus"), str(SHARED / "crds")],
            "namespace": "monitoring",
            "apply_set": "monitoring",
            "prune": True,
            "wait": True,
            "diff": False,
        }
        with own.cluster.expect_no_writes():
            preview = run("converge", **options, check_mode=True)
        assert run("converge", **options)["summary"] == preview["summary"]
        count = preview["summary"]["created"]
        with own.cluster.expect_no_writes():
            assert run("converge", **options)["summary"]["unchanged"] == count

        assert run("converge", **options, state="absent")["summary"]["deleted"] == count

        assert own.cluster.list("apiextensions.k8s.io/v1", "CustomResourceDefinition") == []
        assert not own.cluster.get(options["definition"])
        with own.cluster.expect_no_writes():
            assert not run("converge", **options, state="absent")["changed"]
