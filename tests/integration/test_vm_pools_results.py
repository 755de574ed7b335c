"""Whole results of the VM pool rules, through the modules."""

import pytest

from tests.support.vm_pools import FAR_AHEAD, LONG_AGO, condition, install, pool, started, users, vm


@pytest.fixture
def given(cluster, namespace):
    return lambda *manifests: install(cluster, namespace, *manifests)


@pytest.fixture
def assign(run, namespace):
    return lambda user: run("vmoperator_assignment", namespace=namespace, pool="desks", user=user)


def test_a_pool_is_handed_out_in_order_until_nothing_is_free(cluster, namespace, given, assign):
    running = [condition("Running", True)]
    given(
        pool(retention="P2W"),
        pool("lab", retention=FAR_AHEAD),
        vm("a-lapsed-last", "old-1", "2021-06-01T00:00:00Z", conditions=running),
        vm("b-lapsed-first", "old-2", "2021-06-01T01:00:00+02:00"),
        vm("c-unused"),
        vm("d-unused", pools=["lab", "desks"]),
        vm("e-unused-and-running", conditions=running),
        vm("f-in-use", conditions=[condition("ConsoleConnected", True)]),
        vm("g-retained", "old-3", FAR_AHEAD),
        vm("h-retained-by-lab", "old-4", source="lab", pools=["lab", "desks"]),
        vm("i-no-member", pools=["lab"]),
    )
    order = ["e-unused-and-running", "c-unused", "d-unused", "b-lapsed-first", "a-lapsed-last"]

    *served, refused = [assign(f"user-{number}") for number in range(6)]

    assert [(result["vm"], result["changed"]) for result in served] == [(name, True) for name in order]
    assert (refused["vm"], refused["changed"], refused["reason"]) == (None, False, "NoFreeVm")
    assert refused["counts"] == {"members": 8, "in_use": 1, "retained": 7, "terminating": 0, "unreadable": 0}
    assert started(cluster, namespace) == set(order)
    assert users(cluster, namespace) == {
        **{name: f"user-{number}" for number, name in enumerate(order)},
        "g-retained": "old-3",
        "h-retained-by-lab": "old-4",
    }


@pytest.mark.parametrize("pools", [[pool()], []], ids=["the-pool-exists", "the-pool-is-gone"])
def test_a_user_keeps_the_first_of_their_vms_though_it_lapsed_and_left_the_pool(cluster, given, assign, pools):
    given(*pools, vm("a-free"), vm("b-from-lab", "user-1", source="lab"), vm("c-other-case", "User-1"))
    given(vm("e-theirs-too", "user-1"), vm("d-theirs", "user-1", pools=[]))

    with cluster.expect_no_writes():
        result = assign("user-1")

    assert (result["vm"], result["changed"], result["changes"]) == ("d-theirs", False, [])


def test_a_query_gives_whole_rows_in_the_order_of_their_names(run, namespace, given):
    conditions = [condition("Running", True), condition("ConsoleConnected", True)]
    given(
        vm("b", "user-2", pools=["desks", "lab"], grants=[{"role": "ops", "may": ["*"]}], conditions=conditions),
        vm("a", grants=[{"user": "user-1", "may": ["reset"]}, {"role": "ops", "may": ["stop"]}]),
        vm("c", "user-1", grants=[{"role": "ops", "may": []}, {"role": "user-1", "may": ["start"]}]),
    )

    assert run("vmoperator_vm_info", namespace=namespace, user="user-1", roles=["ops"])["vms"] == [
        {
            "name": "a",
            "pools": ["desks"],
            "state": "Stopped",
            "running": False,
            "console_connected": False,
            "assignment": {},
            "permissions": ["stop", "reset"],
        },
        {
            "name": "b",
            "pools": ["desks", "lab"],
            "state": "Stopped",
            "running": True,
            "console_connected": True,
            "assignment": {"pool": "desks", "user": "user-2", "lastUsed": LONG_AGO},
            "permissions": ["start", "stop", "reset", "accessConsole", "takeConsole"],
        },
    ]


def test_the_playbook_hands_a_vm_back(cluster, namespace, given, playbook):
    given(pool(), vm("a", "user-1"), vm("b", "user-2"))
    variables = {"awx_user_name": "user-1", "assign_vm_pool": "desks", "assign_vm_namespace": namespace}

    playbook("steadystate.k8s.assign_vm", variables={**variables, "assign_vm_state": "absent"})

    assert users(cluster, namespace) == {"b": "user-2"}
