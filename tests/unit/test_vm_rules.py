import random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator import rules
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.assignment_lease import lease_name
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.times import (
    SECOND,
    format_instant,
    parse_instant,
)
from tests.support.vm_pools import FAR_AHEAD, LONG_AGO, condition, pool, vm

NOON = "2027-01-01T12:00:00Z"
NOW = parse_instant(NOON)
DAY = 86400


def chosen(*vms, pools=None):
    by_name = {each["metadata"]["name"]: each for each in pools or [pool()]}
    choice = rules.choose(map(rules.Vm, vms), "desks", by_name, NOW)
    return choice and choice.name


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("PT1h", 3600),
        ("P1DT2h30m", DAY + 9000),
        ("PT1M", 60),
        ("P1M", 30 * DAY),
        ("P1Y1M2W1D", 410 * DAY),
        ("PT0.25s", 0.25),
        ("P0D", 0),
        ("P99999999Y", 99999999 * 365 * DAY),
    ],
)
def test_a_duration_counts_from_the_last_use(text, seconds):
    assert rules.retention_of(pool(retention=text)).until(5) == 5 + seconds * SECOND


@pytest.mark.parametrize("text", ["14:00:00+02:00", "14:00:00+0200", "14:00:00+02", "06:30:00.000-05:30", "12:00:00Z"])
def test_a_date_is_absolute(text):
    assert rules.retention_of(pool(retention=f"2027-01-01T{text}")).until(5) == NOW


@pytest.mark.parametrize("text", ["P", "PT", "P1DT", "2027-02-30T00:00:00Z", "0000-01-01T00:00:00Z", "18:00", ""])
def test_a_broken_retention_names_the_pool(text):
    with pytest.raises(InputError, match=r"VmPool desks: spec\.retention"):
        chosen(vm("a"), pools=[pool(retention=text)])


@pytest.mark.parametrize("text", [NOON, "2027-01-01T12:00:00.100Z", "2027-01-01T12:00:10.000000001Z"])
def test_an_instant_is_written_as_it_was_read(text):
    assert format_instant(parse_instant(text)) == text


@pytest.mark.parametrize(
    ("manifest", "is_free"),
    [
        pytest.param(vm("a", "u", "2027-01-01T11:00:00Z"), True, id="lapses-exactly"),
        pytest.param(vm("a", "u", "2027-01-01T11:00:00.000000001Z"), False, id="a-nanosecond-left"),
        pytest.param(vm("a", "u", "2027-01-01T13:00:00+02:00"), True, id="offset"),
        pytest.param(vm("a", "u", conditions=[condition("ConsoleConnected", False, NOON)]), False, id="just-left"),
        pytest.param(vm("a", conditions=[condition("ConsoleConnected", False, NOON)]), True, id="unassigned-just-left"),
        pytest.param(vm("a", conditions=[condition("ConsoleConnected", True)]), False, id="unassigned-in-use"),
        pytest.param(vm("a", conditions=[condition("ConsoleConnected", "Unknown")]), True, id="unknown-is-not-true"),
        pytest.param(vm("a", assignment={"pool": "desks", "user": "u"}), True, id="no-last-used"),
        pytest.param(vm("a", assignment={"pool": "desks", "lastUsed": FAR_AHEAD}), True, id="no-user"),
        pytest.param(vm("a", "u", "yesterday"), False, id="unreadable"),
        pytest.param(vm("a", pools=["Desks"]), False, id="case-matters"),
        pytest.param({**vm("a"), "metadata": {"name": "a", "deletionTimestamp": NOON}}, False, id="terminating"),
        pytest.param(vm("a", "u", source="lab"), False, id="the-other-pool-protects"),
        pytest.param(vm("a", "u", source="gone"), False, id="the-other-pool-is-missing"),
        pytest.param(vm("a", "u", NOON, source="gone"), False, id="the-asking-pool-protects"),
    ],
)
def test_which_vm_is_free(manifest, is_free):
    assert chosen(manifest, pools=[pool(), pool("lab", retention="P100Y")]) == ("a" if is_free else None)


def test_another_pools_broken_retention_matters_only_when_its_vm_is_next():
    pools = [pool(), pool("lab", retention="PT")]
    borrowed = vm("a", "u", source="lab")
    assert chosen(borrowed, vm("b"), pools=pools) == "b"
    with pytest.raises(InputError, match="VmPool lab"):
        chosen(borrowed, pools=pools)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_is_total(seed):
    running = {"conditions": [condition("Running", True)]}
    order = [
        vm("z", **running),
        vm("B", assignment={"lastUsed": NOON}),
        vm("a10"),
        vm("a2"),
        vm("y", "u", "2020-01-01T01:00:00+02:00"),
        vm("x", "u", **running),
        vm("w", "u"),
    ]
    for start, first in enumerate(order):
        rest = random.Random(seed).sample(order[start:], len(order) - start)
        assert chosen(*rest) == first["metadata"]["name"]


@pytest.mark.parametrize(
    ("manifest", "user", "roles", "expected"),
    [
        (pool(), "u", ["staff"], ["accessConsole"]),
        (pool(permissions=[{"user": "u", "may": ["*"]}]), "u", [], ["start", "stop", "reset", "accessConsole"]),
        (pool(permissions=[{"user": "u", "may": []}]), "u", [], []),
        (pool(permissions=[{"user": "*"}, {"role": "*"}, {"user": "U"}]), "u", ["staff"], []),
        (vm("a", grants=[{"user": "u"}]), "u", [], []),
        (vm("a", grants=[{"user": "u", "may": ["takeConsole"]}]), "u", [], ["accessConsole", "takeConsole"]),
        (
            vm("a", grants=[{"user": "u", "may": ["stop"]}, {"role": "r", "may": ["start"]}]),
            "u",
            ["r"],
            ["start", "stop"],
        ),
        (vm("a", grants=[{"role": "r", "may": ["*"]}]), None, ["other"], []),
    ],
)
def test_permissions_are_the_union_of_matching_grants(manifest, user, roles, expected):
    assert rules.permissions(manifest, user, roles) == expected


CLOSED = [condition("ConsoleConnected", False, "2027-01-01T14:00:00+02:00")]


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (vm("a", "u", consoleUser="u", conditions=CLOSED), {"assignment": {"lastUsed": NOON}}),
        (vm("a", "u", NOON, consoleUser="u", conditions=CLOSED), {}),
        (vm("a", "u", consoleUser="admin", conditions=CLOSED), {}),
        (vm("a", consoleUser="", conditions=CLOSED), {}),
        (vm("a", "u", source="gone", consoleUser="u", conditions=CLOSED), {"assignment": None}),
        (vm("a", assignment={"pool": "gone"}), {"assignment": None}),
        (vm("a", runnerVersion="4"), {"runnerVersion": None}),
        (vm("has-pod", runnerVersion="4"), {}),
    ],
)
def test_housekeeping(manifest, expected):
    assert rules.housekeeping(rules.Vm(manifest), {"desks"}, {"has-pod"}, NOW, grace_seconds=0) == expected


def missed(since, user="u"):
    message = f"The VmPool gone of the user {user} does not exist."
    return {
        "type": "PoolMissing",
        "status": "True",
        "reason": "NoSuchPool",
        "message": message,
        "lastTransitionTime": since,
    }


@pytest.mark.parametrize(
    ("source", "marks", "expected"),
    [
        pytest.param("gone", [], {"conditions": [*CLOSED, missed(NOON)]}, id="first-missed"),
        pytest.param("gone", [missed("2027-01-01T11:00:01Z")], {}, id="a-second-left"),
        pytest.param("gone", [missed("2027-01-01T11:00:00Z")], {"conditions": CLOSED, "assignment": None}, id="over"),
        pytest.param("gone", [missed(LONG_AGO, "v")], {"conditions": [*CLOSED, missed(NOON)]}, id="anothers-mark"),
        pytest.param("gone", [missed("once")], {"conditions": [*CLOSED, missed(NOON)]}, id="unreadable"),
        pytest.param("desks", [missed(LONG_AGO)], {"conditions": CLOSED}, id="back"),
    ],
)
def test_an_assignment_outlasts_its_pool_by_the_frozen_condition(source, marks, expected):
    manifest = vm("a", "u", source=source, conditions=[*CLOSED, *marks])

    assert rules.housekeeping(rules.Vm(manifest), {"desks"}, (), NOW, grace_seconds=3600) == expected


def test_the_claims_name_never_changes():
    assert lease_name("desks", "user-1") == "vm-claim-756fbde9d09262f71e441ff1539bb590"
