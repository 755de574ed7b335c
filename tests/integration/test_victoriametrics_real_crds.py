import random

import pytest

from tests.support.prometheus import TARGET_KINDS, source, target_of
from tests.support.random_sources import SETTINGS, convert, from_schema, unaccounted
from tests.support.running import actions
from tests.support.shared import SHARED
from tools.control_plane.admin_client import read_manifests, ref

# These fields are optional in a source, but required by the target's CRD.
REQUIRED_BY_TARGET = {
    *("spec.prober", "staticConfig.static", "route.receiver", "muteTimeIntervals.timeIntervals"),
    *("times.startTime", "times.endTime", "telegramConfigs.botToken"),
    *("pagerDutyImageConfigs.src", "pagerDutyLinkConfigs.href", "clientId.secret"),
}
# The target's CRD has no equivalent for these enum values.
UNSUPPORTED_VALUES = {"NS", "SDK", "WorkloadIdentity", "LoadBalancer"}


@pytest.fixture
def plane(real_plane):
    return real_plane


def without_unsupported_values(schema):
    if isinstance(schema, dict):
        return {
            key: [word for word in value if word not in UNSUPPORTED_VALUES]
            if key == "enum"
            else without_unsupported_values(value)
            for key, value in schema.items()
        }
    return schema


def spec_schema(cluster, kind):
    crd = cluster.get(
        ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.monitoring.coreos.com")
    )
    schema = without_unsupported_values(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
    if route := schema["properties"].get("route"):  # the CRD leaves the routes below a route untyped
        leaf = {key: value for key, value in route["properties"].items() if key != "routes"}
        route["properties"]["routes"]["items"] = {"properties": leaf}
    return schema


def parts(spec):
    """Split a spec into small ones, because `unaccounted` converts its whole input once for each field."""
    for key, value in spec.items():
        if key == "receivers":
            pairs = [(name, items) for receiver in value for name, items in receiver.items()]
            yield from ({key: [{name: items[:1] if isinstance(items, list) else items}]} for name, items in pairs)
        else:
            yield {key: value[:1] if key.endswith("SDConfigs") else value}


@pytest.mark.parametrize("kind", TARGET_KINDS)
def test_a_random_source_is_accounted_for_and_its_target_is_accepted(cluster, namespace, kind):
    rng = random.Random(5)
    schema = spec_schema(cluster, kind)
    strict = {"dryRun": "All", "fieldValidation": "Strict"}
    for round_ in range(20):
        # The first has every field, so that no row of the tables goes untried.
        density = rng.choice([0.15, 0.3]) if round_ else 1
        manifest = {**source(kind, namespace), "spec": from_schema(rng, schema, density, REQUIRED_BY_TARGET, "spec")}
        if kind == "ScrapeConfig":  # its CRD allows one of these
            for key in rng.sample(["basicAuth", "authorization", "oauth2"], 2):
                manifest["spec"].pop(key, None)
        manifest = cluster.create(manifest, **strict)
        cluster.create(convert(manifest, SETTINGS).target, **strict)
        for part in parts(manifest["spec"]):
            assert unaccounted({**source(kind, namespace), "spec": part}) == []


def test_all_of_kube_prometheus_converts_and_follows_its_sources(cluster, run, namespace):
    samples = [
        each for path in sorted((SHARED / "samples/kube-prometheus").glob("*.yaml")) for each in read_manifests(path)
    ]
    sources = [cluster.create({**each, "metadata": {**each["metadata"], "namespace": namespace}}) for each in samples]
    options = {"namespaces": [namespace], "prune": True}

    assert run("victoriametrics_convert", **options)["summary"]["created"] == len(sources) == 21

    with cluster.expect_no_writes():
        again = run("victoriametrics_convert", **options)
    assert (again["changed"], again["api"]["dry_runs"]) == (False, 0)
    rule = next(each for each in sources if each["metadata"]["name"] == "node-exporter-rules")
    monitor = next(each for each in sources if each["metadata"]["name"] == "kubelet")
    stored = cluster.get(target_of(rule))["spec"]["groups"][0]["rules"]
    assert [{**each, "record": ""} for each in rule["spec"]["groups"][0]["rules"]] == stored

    cluster.patch(monitor, [{"op": "remove", "path": "/spec/endpoints/0/interval"}])
    cluster.delete(rule)
    assert actions(run("victoriametrics_convert", **options)) == {
        "kubelet": "updated",
        "node-exporter-rules": "deleted",
    }
    assert "interval" not in cluster.get(target_of(monitor))["spec"]["endpoints"][0]
    assert cluster.get(target_of(rule)) is None


@pytest.mark.parametrize(("kind", "emptied"), [("PrometheusRule", {"groups": []}), ("AlertmanagerConfig", {})])
def test_a_source_that_is_emptied_empties_its_target(cluster, run, namespace, kind, emptied):
    manifest = cluster.create(source(kind, namespace))
    run("victoriametrics_convert", namespaces=[namespace])
    cluster.patch(manifest, [{"op": "replace", "path": "/spec", "value": {}}])

    assert [run("victoriametrics_convert", namespaces=[namespace])["changed"] for turn in range(2)] == [True, False]
    assert cluster.get(target_of(manifest))["spec"] == emptied


def test_an_enum_value_that_the_target_lacks_fails_only_that_object(cluster, run, namespace):
    cluster.create(source("ScrapeConfig", namespace))
    cluster.create(
        {**source("ScrapeConfig", namespace, "ns"), "spec": {"dnsSDConfigs": [{"names": ["a"], "type": "NS"}]}}
    )

    result = run("victoriametrics_convert", namespaces=[namespace], fails=True)

    assert actions(result) == {"web": "created", "ns": "failed"}
    assert "spec.dnsSDConfigs[0].type" in result["msg"]
