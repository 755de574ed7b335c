import json
import time

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import retry, settings
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.client import connect
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.report.report import Report
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.assignment import Assigner, Request
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.fleet import Fleet
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.times import (
    SECOND,
    format_instant,
    parse_instant,
)
from tests.support.running import actions
from tests.support.shared import shared_cases
from tests.support.vm_pools import API_VERSION, FAR_AHEAD, condition, install, live_vms, pool, started, users, vm
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.proxy import Exchange

ROLES = {role["metadata"]["name"]: role["rules"] for role in read_manifests(ROOT / "examples/vm-pools/rbac.yaml")}
ROLES["vmoperator-cleanup"] = read_manifests(ROOT / "examples/rbac/vmoperator_cleanup.yaml")[0]["rules"]
IN_USE = [condition("ConsoleConnected", True)]
RUNNER = {
    "app.kubernetes.io/name": "vm-runner",
    "app.kubernetes.io/component": "vm-runner",
    "app.kubernetes.io/managed-by": "vm-operator",
}


@pytest.fixture
def given(cluster, namespace):
    return lambda *manifests: install(cluster, namespace, *manifests)


@pytest.fixture
def run_with_role(plane, cluster, namespace, run):
    """Run a module under exactly the Role that the docs give for it."""
    tokens = {}

    def run_with_role(module, via=plane, **options):
        role = module.replace("_", "-")
        tokens[role] = tokens.get(role) or cluster.account(namespace, role, ROLES[role])
        return run(module, host=via.url, api_key=tokens[role], **{"namespace": namespace, **options})

    return run_with_role


@pytest.fixture
def assign(run_with_role):
    return lambda user="user-1", **options: run_with_role(
        "vmoperator_assignment", **{"pool": "desks", "user": user, **options}
    )


def claims(cluster, namespace):
    return cluster.list("coordination.k8s.io/v1", "Lease", namespace)


def is_status_write(exchange):
    return "/status" in exchange.path


class TestWithTheRealCrds:
    @pytest.fixture
    def plane(self, real_plane):
        return real_plane

    @pytest.mark.parametrize("case", shared_cases("vm-pools"))
    def test_shared_case(self, plane, cluster, namespace, given, run, case):
        given(*case["pools"], *case["vms"])
        before = live_vms(cluster, namespace)
        if "query" in case:
            found = run("vmoperator_vm_info", namespace=namespace, **case["query"])["vms"]
            assert [row["name"] for row in found] == case["expected"]
            return
        if case.get("needs_clock"):
            vms = Fleet(connect({"kubeconfig": str(plane.kubeconfig)}, print), namespace, print)
            result = Assigner(vms, Request(**case["request"]), Report(), lambda: parse_instant(case["now"])).assign()
        else:
            result = run("vmoperator_assignment", namespace=namespace, **case["request"])
            assert result["changed"] == case["newly_assigned"]

        assert result["vm"] == case["expected"]
        written = {name: item for name, item in live_vms(cluster, namespace).items() if item != before[name]}
        assert list(written) == [case["expected"]] * case["newly_assigned"]
        for item in written.values():
            assert case["request"].items() <= item["status"]["assignment"].items()
            assert item["spec"]["vm"]["state"] == "Running"

    def test_the_example_is_assigned_released_and_cleaned_up(self, cluster, namespace, given, assign, run_with_role):
        given(*read_manifests(ROOT / "examples/vm-pools/desks.yaml")[1:])
        assert [assign(user)["vm"] for user in ("a", "b", "c")] == ["desk-1", "desk-2", None]
        assert assign("a", state="absent")["released"] == ["desk-1"]
        cluster.delete(ref(API_VERSION, "VmPool", "desks", namespace))
        assert actions(run_with_role("vmoperator_cleanup")) == {"desk-2": "updated"}
        assert not run_with_role("vmoperator_cleanup")["changed"]
        assert users(cluster, namespace) == {"desk-2": "b"}
        conditions = live_vms(cluster, namespace)["desk-2"]["status"]["conditions"]
        conditions[-1]["lastTransitionTime"] = format_instant(time.time_ns() - 3601 * SECOND)
        desk = ref(API_VERSION, "VirtualMachine", "desk-2", namespace)
        cluster.patch(desk, {"status": {"conditions": conditions}}, subresource="status")
        assert actions(run_with_role("vmoperator_cleanup")) == {"desk-2": "updated"}
        assert users(cluster, namespace) == {}


def test_a_vm_is_predicted_assigned_started_and_then_only_returned(cluster, namespace, given, assign):
    given(pool(), vm("a", "user-2"), vm("b"))
    with cluster.expect_no_writes():
        predicted = assign(check_mode=True)

    result = assign()

    assert (result["vm"], result["changes"]) == ("b", predicted["changes"]) and predicted["vm"] == "b"
    assert {"/spec/vm/state", "/status/assignment/user"} <= set(result["changes"][0]["fields"])
    stored = live_vms(cluster, namespace)["b"]
    last_used = stored["status"]["assignment"]["lastUsed"]
    assert last_used.endswith("Z") and abs(parse_instant(last_used) / SECOND - time.time()) < 60
    [claim] = claims(cluster, namespace)
    assert (claim["spec"]["holderIdentity"], claim["metadata"]["ownerReferences"][0]["name"]) == ("", "desks")

    cluster.patch(stored, {"spec": {"pools": [], "vm": {"state": "Stopped"}}})
    cluster.delete(ref(API_VERSION, "VmPool", "desks", namespace))
    with cluster.expect_no_writes():
        again = assign()
    assert (again["vm"], again["changed"]) == ("b", False)


def test_when_no_vm_is_free_the_error_gives_the_reasons(cluster, given, assign):
    given(pool(), pool("empty"), vm("a", conditions=IN_USE), vm("b", "x", FAR_AHEAD), vm("c", "y", FAR_AHEAD))
    given(vm("d", "z", "soon"), vm("elsewhere", pools=["lab"]))
    with cluster.expect_no_writes():
        full = assign()
        unknown = assign(pool="a,b/c")
        empty = assign(pool="empty")

    assert (full["vm"], full["changed"], full["reason"]) == (None, False, "NoFreeVm")
    assert full["msg"].endswith("of 4, 1 in use, 2 retained, 1 with a timestamp that cannot be read.")
    assert "/d: lastUsed" in full["warnings"][0]
    assert (unknown["vm"], unknown["reason"]) == (None, "NoSuchPool")
    assert "no VM names it" in empty["msg"]


def test_a_release_frees_the_users_vms_of_that_pool_and_leaves_them_running(cluster, namespace, given, assign):
    given(pool(), vm("a"), vm("b", "user-1", source="lab"), vm("c", "user-2", FAR_AHEAD))
    assign()
    given(vm("second", "user-1"))
    assert assign()["vm"] == "a"
    with cluster.expect_no_writes():
        predicted = assign(state="absent", check_mode=True)

    result = assign(state="absent")

    assert (result["vm"], result["released"], result["changes"]) == (None, ["a", "second"], predicted["changes"])
    assert (users(cluster, namespace), started(cluster, namespace)) == ({"b": "user-1", "c": "user-2"}, {"a"})
    assert not assign(state="absent")["changed"]
    assert assign("user-3")["vm"] == "a"


def test_require_grant_refuses_a_user_whom_the_pool_grants_nothing(cluster, given, assign):
    given(pool(permissions=[{"role": "staff"}, {"user": "mute", "may": []}]), vm("a"), vm("b", "former"))
    with cluster.expect_no_writes():
        for user in ("user-1", "mute", "former"):
            assert assign(user, require_grant=True, roles=["guest"], fails=True)["reason"] == "NotGranted"
    assert assign(require_grant=True, roles=["staff"])["vm"] == "a"
    assert assign("former", require_grant=True, state="absent")["released"] == ["b"]


@pytest.mark.parametrize("writes_made", range(4))
def test_the_next_run_finishes_one_that_stopped_at_any_write(cluster, namespace, given, assign, proxy, writes_made):
    given(pool(), vm("b"))
    proxy.inject(lambda exchange: exchange.refuse(403), lambda exchange: exchange.is_write, skip=writes_made)
    assert assign(via=proxy, fails=True)["changed"] == (writes_made > 1)
    given(vm("a"))
    expected = "b" if writes_made else "a"

    with cluster.expect_no_writes():
        assert assign(check_mode=True)["changed"]
    result = assign()

    assert (result["vm"], result["changed"]) == (expected, True)
    assert (users(cluster, namespace), started(cluster, namespace)) == ({expected: "user-1"}, {expected})
    assert claims(cluster, namespace)[0]["spec"]["holderIdentity"] == ""


def test_a_claim_of_the_first_format_is_honoured(cluster, namespace, given, assign):
    given(pool(), vm("a"), vm("b"))
    version = live_vms(cluster, namespace)["b"]["metadata"]["resourceVersion"]
    claim = ref("coordination.k8s.io/v1", "Lease", "vm-claim-756fbde9d09262f71e441ff1539bb590", namespace)
    cluster.create({**claim, "spec": {"holderIdentity": f"b@{version}"}})

    assert assign()["vm"] == "b"


@pytest.mark.parametrize("write", range(4))
def test_a_lost_answer_still_gives_one_vm_and_a_true_report(cluster, namespace, given, assign, proxy, write):
    given(pool(), vm("a"), vm("b"))
    proxy.inject(Exchange.lose_answer, lambda exchange: exchange.is_write, skip=write)
    result = assign(via=proxy)
    assert "/status/assignment/user" in result["changes"][0]["fields"]
    assert (users(cluster, namespace), started(cluster, namespace)) == ({"a": "user-1"}, {"a"})


def test_a_job_that_dies_between_our_two_reads_has_its_vm_started(cluster, namespace, given, assign, proxy):
    given(pool(), vm("a"))
    proxy.inject(
        lambda exchange: (assign(via=proxy, fails=True), exchange.forward()), lambda exchange: "/vms?" in exchange.path
    )
    proxy.inject(lambda exchange: exchange.refuse(403), lambda exchange: "/vms/a?" in exchange.path)
    assert assign(via=proxy)["vm"] == "a"
    assert started(cluster, namespace) == {"a"}


@pytest.fixture
def _no_pauses(monkeypatch):
    monkeypatch.setattr(retry.random, "uniform", lambda low, high: 0)


@pytest.mark.usefixtures("_no_pauses")
def test_losing_many_rounds_to_other_users_is_no_failure(cluster, namespace, given, assign, proxy):
    given(pool(), *(vm(f"vm-{number:02}") for number in range(26)))

    def someone_is_faster(exchange):
        taken = ref(API_VERSION, "VirtualMachine", exchange.path.split("/")[-2], namespace)
        cluster.patch(taken, {"status": vm("-", exchange.path, FAR_AHEAD)["status"]}, subresource="status")
        exchange.forward()

    proxy.inject(someone_is_faster, is_status_write, times=25)
    assert assign(via=proxy)["vm"] == "vm-25"


@pytest.mark.usefixtures("_no_pauses")
def test_endless_conflicts_end_in_an_error(given, assign, proxy):
    given(pool(), vm("a"))
    conflicts = proxy.inject(lambda exchange: exchange.refuse(409, "Conflict"), is_status_write, times=10_000)
    assert (assign(via=proxy, fails=True)["reason"], conflicts.hits) == ("Conflict", 21)


def test_vm_info_applies_every_filter(given, run_with_role):
    ops = {"role": "ops", "may": ["takeConsole"]}
    given(pool(permissions=[{"user": "user-1", "may": ["*"]}]), vm("c", "user-1", source="lab", grants=[ops]))
    given(vm("b", "user-1"), vm("a", grants=[{"user": "user-1", "may": ["start"]}]))

    def names(**filters):
        return "".join(row["name"] for row in run_with_role("vmoperator_vm_info", **filters)["vms"])

    assert [names(user=None, roles=None), names(name="b"), names(name="B"), names(user="")] == ["abc", "b", "", ""]
    assert [names(user="user-1"), names(roles=["ops"]), names(user="user-1", roles=["ops"])] == ["a", "c", "ac"]
    assert [names(pool="desks"), names(assigned_to="user-1"), names(assigned_to="user-1", pool="lab")] == [
        "b",
        "bc",
        "c",
    ]
    assert run_with_role("vmoperator_vm_info", roles=["ops"])["vms"][0]["permissions"] == [
        "accessConsole",
        "takeConsole",
    ]


def runner_pod(name, instance, **labels):
    metadata = {"name": name, "labels": {**RUNNER, "app.kubernetes.io/instance": instance, **labels}}
    metadata["finalizers"] = ["example.com/hold"]
    spec = {"containers": [{"name": "runner", "image": "example/runner:1"}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def test_cleanup_makes_its_three_status_changes_once(cluster, namespace, given, run_with_role):
    closed = [condition("ConsoleConnected", False, "2024-01-01T02:00:00+02:00")]
    given(pool(), vm("orphan", "u", source="gone", conditions=IN_USE, runnerVersion="4"))
    given(vm("used", "v", consoleUser="v", conditions=closed), vm("visited", "w", consoleUser="v", conditions=closed))
    given(
        vm("podless", "x", runnerVersion="4"), runner_pod("podless", "podless", **{"app.kubernetes.io/name": "other"})
    )
    given(runner_pod("any-name", "orphan"))
    cluster.delete(ref("v1", "Pod", "any-name", namespace))
    with cluster.expect_no_writes():
        predicted = run_with_role("vmoperator_cleanup", missing_pool_grace=0, check_mode=True)

    result = run_with_role("vmoperator_cleanup", missing_pool_grace=0)

    assert {change["name"]: sorted(change["fields"]) for change in result["changes"]} == {
        "orphan": ["/status/assignment/lastUsed", "/status/assignment/pool", "/status/assignment/user"],
        "podless": ["/status/runnerVersion"],
        "used": ["/status/assignment/lastUsed"],
    }
    assert (result["changes"], result["diff"]) == (predicted["changes"], predicted["diff"])
    assert live_vms(cluster, namespace)["used"]["status"]["assignment"]["lastUsed"] == "2024-01-01T00:00:00Z"
    with cluster.expect_no_writes():
        assert run_with_role("vmoperator_cleanup")["summary"]["unchanged"] == 4


@pytest.mark.parametrize("code", [403, 404])
def test_a_failed_pool_list_is_not_taken_for_no_pools(cluster, given, run_with_role, proxy, code):
    given(pool(), vm("a", "user-1"))
    proxy.inject(lambda exchange: exchange.refuse(code), lambda exchange: "/vmpools?" in exchange.path)
    with cluster.expect_no_writes():
        run_with_role("vmoperator_cleanup", via=proxy, fails=True)


def test_cleanup_spares_an_assignment_made_while_it_ran(cluster, namespace, given, assign, run_with_role, proxy):
    given(vm("a", "old"), vm("b", "old", source="gone"))
    proxy.inject(lambda exchange: (given(pool()), assign(), exchange.forward()), is_status_write)
    result = run_with_role("vmoperator_cleanup", via=proxy, missing_pool_grace=0)
    assert (actions(result), result["summary"]["unchanged"]) == ({"b": "updated"}, 1)
    assert users(cluster, namespace) == {"a": "user-1"}


@pytest.mark.parametrize("module", ["vmoperator_assignment", "vmoperator_vm_info", "vmoperator_cleanup"])
def test_the_namespace_is_the_service_accounts_and_never_default(
    cluster, namespace, run, monkeypatch, tmp_path, module
):
    options = {"pool": "desks", "user": "u"} if module == "vmoperator_assignment" else {}
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path)
    assert "namespace is not set" in run(module, fails=True, **options)["msg"]

    (tmp_path / "namespace").write_text(f"{namespace}\nsecond line\n")
    with cluster.audit() as requests:
        run(module, **options)
    assert {request.namespace for request in requests} == {"", namespace}


@pytest.mark.oldest
def test_the_awx_playbook_assigns_to_whoever_launched_it(cluster, namespace, given, playbook):
    given(pool(permissions=[{"user": "007"}]), vm("a"), vm("b"))
    survey = json.loads((ROOT / "examples/vm-pools/survey.json").read_text())
    answers = {question["variable"]: question["default"] for question in survey["spec"]}
    answers.update(assign_vm_namespace=namespace, user="007", assign_vm_user="007")

    def launch(expect, **awx):
        return playbook("steadystate.k8s.assign_vm", variables={**answers, **awx}, expect=expect).output

    assert "no awx_user_name" in launch(2)
    assert "grants nothing to the user 'guest'" in launch(2, awx_user_name="guest")
    assert "007 has a from the pool desks" in launch(0, awx_user_name="007")
    assert users(cluster, namespace) == {"a": "007"}


def test_reconcile_cleans_each_of_its_namespaces_with_roles_alone(plane, cluster, namespace, new_namespace, playbook):
    other = new_namespace()
    spared = new_namespace()
    token = cluster.account(namespace, "cleaner", ROLES["vmoperator-cleanup"])
    cluster.grant(namespace, "cleaner", ROLES["vmoperator-cleanup"], other)
    for name in (namespace, other, spared):
        install(cluster, name, vm("a", "u"))
    variables = {
        "reconcile_namespaces": [namespace, other],
        "reconcile_disabled_controllers": ["otel_collector", "victoriametrics_convert"],
        "vmoperator_cleanup_enabled": True,
        "vmoperator_cleanup_missing_pool_grace": 0,
    }
    kubeconfig = plane.write_kubeconfig(namespace, {"token": token})
    playbook("steadystate.k8s.reconcile", variables=variables, env={"KUBECONFIG": str(kubeconfig)})
    assert [users(cluster, name) for name in (namespace, other, spared)] == [{}, {}, {"a": "u"}]
