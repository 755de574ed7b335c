"""The real API server judges the objects that the parents give."""

import json

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.data import dig
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.parents.kubernetes_shapes import (  # noqa: E501
    KUBERNETES_SHAPES,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.stack import PARENTS
from tests.support.pem import with_real_pem
from tests.support.shared import SHARED
from tests.support.stack import full_parents, rendered, whole_stack
from tools.control_plane.admin_client import read_manifests, ref

_TYPES = {"string": "str", "integer": "int", "boolean": "bool", "Quantity": "quantity", "IntOrString": "int|str"}


def stack_of(inputs):
    with_uids = [{**each, "metadata": {**each["metadata"], "uid": f"uid-{index}"}} for index, each in enumerate(inputs)]
    return whole_stack(with_uids)


def differences(sent, stored, path=""):
    """Return the paths of what the server would not store as it was sent. It may add its defaults."""
    if isinstance(sent, dict) and isinstance(stored, dict):
        return [found for key in sent for found in differences(sent[key], stored.get(key), f"{path}.{key}")]
    if isinstance(sent, list) and isinstance(stored, list) and len(sent) == len(stored):
        return [
            found for index, pair in enumerate(zip(sent, stored)) for found in differences(*pair, f"{path}[{index}]")
        ]
    return [] if sent == stored else [path]


def assert_accepted(cluster, objects):
    distinct = {json.dumps(each, sort_keys=True): each for each in objects}.values()
    for namespace in {each["metadata"].get("namespace", "default") for each in distinct}:
        cluster.apply(ref("v1", "Namespace", namespace))
    for each in distinct:
        stored = cluster.apply(each, dryRun="All", fieldValidation="Strict")
        assert differences(each, stored) == [], (each["kind"], each["metadata"]["name"])


def test_the_objects_of_fuller_parents_are_stored_as_they_are_and_then_cost_no_request(converge, cluster, namespace):
    results = rendered([cluster.create(each) for each in full_parents(namespace)])
    objects = [each for result in results for each in result.objects]
    assert [result.configuration.problems for result in results] == [[]] * 14

    assert_accepted(cluster, objects)

    # The server's defaults in a claim template are taken from the live object, by the controller.
    inside = [
        each for each in objects if "Cluster" not in each["kind"] and not dig(each, "spec", "volumeClaimTemplates")
    ]
    converge(*inside)
    with cluster.expect_no_writes() as requests:
        assert converge(*inside)["changed"] is False
    assert [each.uri.partition("?")[0] for each in requests if each.is_dry_run] == []


def test_the_shapes_of_kubernetes_types_are_those_of_the_api_server(plane, cluster):
    definitions = cluster.request("GET", "/openapi/v2")["definitions"]

    def type_of(schema):
        if "items" in schema:
            return f"[{type_of(schema['items'])}]"
        if "additionalProperties" in schema:
            return f"{{{type_of(schema['additionalProperties'])}}}"
        name = schema.get("$ref", schema.get("type")).rpartition(".")[2]
        return {**_TYPES, "ObjectMeta": "Metadata"}.get(name, name)

    groups = ("io.k8s.api.core.v1", "io.k8s.api.autoscaling.v2", "io.k8s.api.networking.v1")
    served = {
        (name.rpartition(".")[2], field): type_of(schema)
        for name, definition in definitions.items()
        if name.rpartition(".")[0] in (*groups, "io.k8s.apimachinery.pkg.apis.meta.v1")
        and name.rpartition(".")[2] in KUBERNETES_SHAPES
        for field, schema in definition["properties"].items()
    }
    ours = {
        (name, word.partition(":")[0].rstrip("!")): word.partition(":")[2] or "str"
        for name, shape in KUBERNETES_SHAPES.items()
        for word in shape.split()
    }
    # An older server lacks some fields, and a newer one has more.
    compared = ours.keys() | served.keys() if plane.minor_version == 34 else ours.keys() & served.keys()
    assert len(compared) > 400
    assert {key: ours.get(key) for key in compared} == {key: served.get(key) for key in compared}


class TestWithTheRealCRDs:
    @pytest.fixture
    def plane(self, real_plane):
        return real_plane

    def test_every_object_of_the_shared_cases_and_samples_is_accepted(self, cluster):
        files = [SHARED / f"cases/victoriametrics-{name}.json" for name in ("stack", "logs-and-traces")]
        cases = [case for file in files for case in json.loads(file.read_text(encoding="utf-8"))]
        samples = map(read_manifests, sorted((SHARED / "samples/victoriametrics").glob("*.yaml")))
        results = [
            stack_of(inputs)
            for inputs in (*(with_real_pem(case)["objects"] for case in cases), *samples, full_parents())
        ]

        assert_accepted(cluster, [each for result in results for each in result["objects"]])
        problems = [row for result in results for row in result["problems"] if row["kind"] in PARENTS]
        assert [(row["name"], row["field"]) for row in problems] == [
            ("example-service-change", "spec.vmstorage.containers[0].image"),
            ("streaming-aggr", "spec.streamAggrConfig.dedupInterval"),  # The real program does not start on it.
        ]
