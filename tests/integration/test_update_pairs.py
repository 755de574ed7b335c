"""After an update from one random manifest to another, the object is what a create of the second gives.

For a long run: pytest tests/integration/test_update_pairs.py --pairs 2000
"""

import json
from random import Random

import pytest

from tests.support.manifest_pairs import GADGET_GROUP, GADGET_PROPERTIES, KINDS, random_pair
from tests.support.objects import at, gadget_crd
from tests.support.running import run_module, warned
from tools.control_plane.admin_client import Refused, ref

ALLOCATED = ("nodePort", "healthCheckNodePort", "controller-uid", "batch.kubernetes.io/controller-uid")
# These kinds have a field that the server derives on create, and that can never change. The task must warn of it.
MAY_WARN = ("Pod", "Job")


def pytest_generate_tests(metafunc):
    kinds = list(KINDS)
    seeds = range(metafunc.config.getoption("pairs"))
    pairs = [
        pytest.param(seed, *kinds[seed % len(kinds)], id=f"{kinds[seed % len(kinds)][1]}-{seed}") for seed in seeds
    ]
    metafunc.parametrize(("seed", "api_version", "kind"), pairs)


@pytest.fixture(scope="module")
def namespaces(stand_in_plane):
    """One for the updated objects, and one for the fresh ones."""
    cluster = stand_in_plane.cluster
    crd = gadget_crd(GADGET_GROUP, GADGET_PROPERTIES)
    assert not run_module("converge", kubeconfig=str(stand_in_plane.kubeconfig), definition=crd).get("failed")
    for namespace in ("pairs-updated", "pairs-fresh"):
        cluster.apply(ref("v1", "Namespace", namespace))
        for account in ("default", "reader", "admin"):
            cluster.apply(ref("v1", "ServiceAccount", account, namespace))
    return "pairs-updated", "pairs-fresh"


def fields(value, path=""):
    """Return the values by their paths, without those that the cluster allocates."""
    if not isinstance(value, (dict, list)) or not value:
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    found = {
        at: item
        for key, inner in members
        if key not in ALLOCATED
        for at, item in fields(inner, f"{path}/{key}").items()
    }
    return {at: "allocated" if "/clusterIP" in at and item != "None" else item for at, item in found.items()}


def differences(updated, fresh):
    def content(live):
        labels = {"labels": live["metadata"].get("labels", {})}
        return fields({**{key: value for key, value in live.items() if key != "status"}, "metadata": labels})

    left, right = content(updated), content(fresh)
    return {
        at: (left.get(at, "absent"), right.get(at, "absent"))
        for at in {*left, *right}
        if left.get(at, ...) != right.get(at, ...)
    }


def valid_pair(cluster, namespace, seed, api_version, kind):
    random = Random(seed)
    while True:
        pair = random_pair(random, api_version, kind, f"pair-{seed}")
        try:
            for manifest in pair:
                cluster.create(at(manifest, namespace), dryRun="All")
        except Refused as error:
            assert error.code == 422
            continue
        if pair[0] != pair[1]:
            return pair


def test_an_update_ends_as_a_fresh_create(plane, cluster, namespaces, seed, api_version, kind):
    updated_in, fresh_in = namespaces
    first, second = valid_pair(cluster, fresh_in, seed, api_version, kind)
    print(json.dumps(first), json.dumps(second), sep="\n")

    def converge(manifest, **options):
        return run_module("converge", kubeconfig=str(plane.kubeconfig), definition=at(manifest, updated_in), **options)

    assert converge(first)["summary"]["created"] == 1
    before = cluster.get(at(first, updated_in))
    try:
        if "data" not in second and converge(second, check_mode=True).get("reason") == "PartialManifest":
            second = {**second, "data": {}}
        preview, result = converge(second, check_mode=True), converge(second)
        if result.get("failed"):
            assert (preview["reason"], result["reason"]) == ("Immutable", "Immutable"), result["msg"]
            assert cluster.get(before) == before
            preview, result = converge(second, recreate=True, check_mode=True), converge(second, recreate=True)
            assert result["summary"]["recreated"] == 1, result.get("msg")
        updated = cluster.get(before)
        again = converge(second)
        after_again = cluster.get(before)
        fresh = cluster.create(at(second, fresh_in))
    finally:
        for manifest in filter(cluster.get, (before, at(second, fresh_in))):
            cluster.delete(manifest)

    assert (preview["changes"], warned(preview)) == (result["changes"], warned(result))
    assert result["changed"] == (updated != before)
    assert (again["changed"], again.get("failed"), after_again) == (False, None, updated)
    left = differences(updated, fresh)
    named = {
        at for at in left if kind in MAY_WARN and any(f".{step}" in warned(result) for step in at.split("/")[2:][-3:])
    }
    assert {at: left[at] for at in left.keys() - named} == {}
    assert bool(named) == ("a new object would differ" in warned(result))
