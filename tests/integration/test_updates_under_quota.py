"""Quotas are counted by kube-controller-manager, so these tests run beside it."""

import pytest

from tests.support.objects import at, container
from tests.support.running import actions, row_of
from tools.control_plane.admin_client import ref


@pytest.fixture
def plane(full_plane):
    return full_plane


def quota(cpu):
    return {**ref("v1", "ResourceQuota", "cpu"), "spec": {"hard": {"requests.cpu": cpu}}}


def pod(name, cpu, command="a"):
    spec = {"containers": [container(command=[command], resources={"requests": {"cpu": cpu}})]}
    return {**ref("v1", "Pod", name), "spec": {**spec, "serviceAccountName": "app"}}


@pytest.fixture(autouse=True)
def _full_quota(converge):
    counted = [{"match": {"kind": "ResourceQuota"}, "wait_for": {"path": "/status/hard/requests.cpu", "value": "1"}}]
    converge(quota("1"), ref("v1", "ServiceAccount", "app"), rules=counted)
    converge(pod("first", "1"))


def test_a_successor_may_use_the_quota_that_its_predecessor_frees(converge, predicted):
    assert actions(predicted(converge, pod("first", "1", "b"), recreate=True)) == {"first": "recreated"}


def test_nothing_is_deleted_for_a_successor_that_needs_more(converge, cluster, namespace):
    with cluster.expect_no_writes():
        result = converge(pod("first", "2", "b"), recreate=True, fails=True)

    assert "its successor would be refused" in result["msg"]
    assert cluster.get(at(pod("first", "1"), namespace))


def test_check_mode_counts_on_a_quota_that_the_same_run_raises(converge):
    converge(pod("second", "1"), check_mode=True, fails=True)

    assert row_of(converge(quota("2"), pod("second", "1"), check_mode=True), "second")["verified"] is False
