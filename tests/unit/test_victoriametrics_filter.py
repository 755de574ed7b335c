import copy
import random

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter import to_victoriametrics as plugin
from tests.support.prometheus import CONVERSIONS, as_prometheus_labels, source
from tests.support.random_sources import thinned, unaccounted
from tests.support.shared import shared_cases

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("warned")]
convert = plugin.FilterModule().filters()["to_victoriametrics"]


@pytest.mark.parametrize("case", shared_cases("prometheus-conversion"))
def test_the_filter_gives_the_shared_case(case):
    before = copy.deepcopy(case["source"])
    assert convert(case["source"], **case["options"]) == as_prometheus_labels(case)
    assert case["source"] == before


@pytest.mark.parametrize(("kind", "spec", "expected", "dropped"), CONVERSIONS.values(), ids=CONVERSIONS)
def test_a_spec_is_converted_and_its_losses_are_named(warned, kind, spec, expected, dropped):
    target = convert({**source(kind, "shop"), "spec": spec})

    paths = ", ".join(f"spec.{path}" for path in dropped)
    assert target["spec"] == expected
    assert warned == [f"{kind} shop/web: Not carried to the {target['kind']}: {paths}."] * bool(dropped)


def test_metadata_is_filtered_and_the_options_add_theirs():
    manifest = source(
        "ServiceMonitor",
        "shop",
        uid="u",
        finalizers=["f"],
        labels={"application": "a", "App": "b", "applyset.kubernetes.io/part-of": "c", "steadystate.k8s/x": "d"},
        annotations={"kubectl.kubernetes.io/last-applied-configuration": "{}", "argocd.argoproj.io/sync-options": "x"},
    )

    metadata = convert(manifest, ["app", ""], "argocd.", argocd_ignore="yes", owner_references=True)["metadata"]

    owner = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "name": "web", "uid": "u"}
    assert metadata == {
        "name": "web",
        "namespace": "shop",
        "labels": {"App": "b"},
        "annotations": {
            "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
            "argocd.argoproj.io/sync-options": "Prune=false",
        },
        "ownerReferences": [{**owner, "controller": True, "blockOwnerDeletion": True}],
    }


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"kind": "Prometheus"}, {}, "Prometheus shop/web: only these kinds"),
        ({"apiVersion": "monitoring.coreos.com/v2"}, {}, "apiVersion must be monitoring.coreos.com/v1"),
        ({"metadata": {"generateName": "a-"}}, {}, "metadata.name is missing"),
        ({"metadata": {"name": "a", "labels": {"on": True}}}, {}, "metadata.labels.on must be text, not a boolean"),
        ({"spec": []}, {}, "spec must be a mapping, not a list"),
        ({"spec": {"endpoints": {"port": "a"}}}, {}, "spec.endpoints must be a list"),
        ({"spec": {"endpoints": [None]}}, {}, r"spec.endpoints\[0\] must be a mapping, not null"),
        (
            {"spec": {"endpoints": [{"port": 80}]}},
            {},
            r"spec.endpoints\[0\].port must be text, not a number. Put it in",
        ),
        ({"spec": {"sampleLimit": True}}, {}, "spec.sampleLimit must be a whole number"),
        ({}, {"owner_references": True}, "needs metadata.uid"),
        ({}, {"argocd_ignore": "perhaps"}, "argocd_ignore must be true or false"),
        ({}, {"drop_label_prefixes": {"a": "b"}}, "drop_label_prefixes must be a list"),
    ],
)
def test_bad_input_is_named(changes, options, message):
    with pytest.raises(AnsibleFilterError, match=message):
        convert({**source("ServiceMonitor", "shop"), **changes}, **options)


def test_each_field_of_a_random_source_is_carried_or_reported():
    rng = random.Random(4)
    for kind, spec, *expected in [*CONVERSIONS.values()] * 20:
        assert unaccounted({**source(kind, "shop"), "spec": thinned(rng, spec or {})}) == []
