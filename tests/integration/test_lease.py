from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.objects import at, widget
from tools.control_plane.admin_client import ref
from tools.control_plane.proxy import Exchange


@pytest.fixture
def lease(run, namespace):
    return lambda holder, **options: run("lease", namespace=namespace, name="lock", holder=holder, **options)


@pytest.fixture
def stored(namespace):
    return ref("coordination.k8s.io/v1", "Lease", "lock", namespace)


def test_a_lease_is_taken_renewed_refused_and_released(lease, cluster):
    assert lease("a")["acquired"]
    assert lease("a", renew_only=True)["acquired"]
    with cluster.expect_no_writes():
        refused = lease("b")
        assert not lease("b", state="absent")["changed"]
    assert (refused["acquired"], refused["holder"], refused["changed"]) == (False, "a", False)

    assert lease("a", state="absent")["changed"]

    assert not lease("a", renew_only=True)["acquired"]
    assert lease("b")["acquired"]


def test_a_dead_holders_lease_is_taken_over(lease, cluster, stored):
    spec = {"holderIdentity": "dead", "leaseDurationSeconds": 300, "renewTime": "2020-01-01T00:00:00.000000Z"}
    cluster.create({**stored, "spec": spec})

    with cluster.expect_no_writes():
        assert lease("heir", check_mode=True)["acquired"]
    assert lease("heir")["acquired"]

    assert cluster.get(stored)["spec"]["leaseTransitions"] == 1


def test_of_many_at_once_exactly_one_gets_it(lease):
    with ThreadPoolExecutor(8) as pool:
        for attempt in range(3):
            (winner,) = [result for result in pool.map(lease, "abcdefgh") if result["acquired"]]
            lease(winner["holder"], state="absent")


def test_a_lost_answer_does_not_lose_the_lease(lease, proxy):
    proxy.inject(Exchange.lose_answer, lambda asked: asked.is_write)

    assert lease("a", kubeconfig=str(proxy.kubeconfig))["acquired"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"namespace": None}, "Set namespace"), ({"holder": ""}, "holder is empty"), ({"duration": 0}, "duration: 0")],
)
def test_bad_options_are_named(run, options, message):
    assert message in run("lease", **{"namespace": "a", "name": "b", "holder": "c", **options}, fails=True)["msg"]


def test_operator_status_sets_whole_fields_and_leaves_the_others(run, cluster, namespace):
    live = cluster.create(at(widget(), namespace))
    cluster.patch(live, {"status": {"theirs": 1, "ours": {"stale": 1}}}, subresource="status")
    options = {"api_version": "example.test/v1", "kind": "Widget", "namespace": namespace, "name": "dial"}

    assert run("operator_status", **options, status={"ours": {"fresh": 2}})["changed"]

    assert cluster.get(live)["status"] == {"theirs": 1, "ours": {"fresh": 2}}
    with cluster.expect_no_writes():
        assert not run("operator_status", **options, status={"ours": {"fresh": 2}})["changed"]
