import copy
import json

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter.otel_collector import FilterModule
from tests.support.shared import shared_cases

pytestmark = pytest.mark.oldest
otel_collector = FilterModule().filters()["otel_collector"]
METADATA = {"name": "chat-predictor", "namespace": "models"}


@pytest.mark.parametrize("case", shared_cases("otel-collector"))
def test_a_shared_case(case):
    if case.get("error"):
        with pytest.raises(AnsibleFilterError):
            otel_collector(case["metadata"], case["metric_names"], case["config"])
    else:
        assert otel_collector(case["metadata"], case["metric_names"], case["config"]) == case["expected"]


@pytest.mark.parametrize(("port", "target"), [(None, "localhost:8080"), ("9", "localhost:9"), ("", "localhost:")])
def test_the_port_annotation_counts_verbatim(port, target):
    annotations = {} if port is None else {"prometheus.kserve.io/port": port}

    config = otel_collector({**METADATA, "annotations": annotations})["spec"]["config"]

    assert config["receivers"]["prometheus"]["config"]["scrape_configs"][0]["static_configs"] == [{"targets": [target]}]


@pytest.mark.parametrize("names", [None, [], ["b", "a", "b", ""]])
def test_the_filter_processor_is_there_only_with_names(names):
    config = otel_collector(METADATA, names)["spec"]["config"]

    assert config["service"]["pipelines"]["metrics"]["processors"] == list(config["processors"])
    if names:
        assert config["processors"]["filter/metrics"]["metrics"]["include"]["metric_names"] == names
    else:
        assert list(config["processors"]) == ["resourcedetection/env", "transform"]


def test_config_is_a_mapping_or_text_and_has_no_fallbacks():
    config = {"resource": {"cpuLimit": "0.5", "memoryLimit": ""}, "unknown": 1}

    spec = otel_collector(METADATA, kserve_config=config)["spec"]

    assert spec == otel_collector(METADATA, kserve_config="\ufeff" + json.dumps(config))["spec"]
    assert spec["resources"] == {"limits": {"cpu": "500m"}}
    assert spec["config"]["exporters"]["otlp"]["endpoint"] == ""


def test_only_name_namespace_and_annotations_carry_over_and_the_input_stays():
    metadata = {**METADATA, "labels": {"a": "b"}, "uid": "1", "annotations": {"c": "d"}}
    before = copy.deepcopy(metadata)

    made = otel_collector(metadata)
    assert made["metadata"] == {**METADATA, "annotations": {"c": "d"}}
    made["metadata"]["annotations"].clear()

    assert metadata == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("text",), "must be a mapping"),
        (({},), "name is missing"),
        (({**METADATA, "annotations": {"port": 80}},), "annotations.port must be text"),
        ((METADATA, "one"), "metric_names must be a list"),
        ((METADATA, [], "{"), "not valid JSON"),
        ((METADATA, [], {"scrapeInterval": 5}), "scrapeInterval must be text"),
        ((METADATA, [], {"resource": {"memoryLimit": "2GB"}}), "resource.memoryLimit: '2GB' is not a quantity"),
    ],
)
def test_bad_input_names_the_field(arguments, message):
    with pytest.raises(AnsibleFilterError, match=message):
        otel_collector(*arguments)
