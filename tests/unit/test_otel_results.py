"""Whole collectors."""

from pathlib import Path

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.filter.otel_collector import FilterModule

otel_collector = FilterModule().filters()["otel_collector"]
CASES = yaml.safe_load((Path(__file__).parent / "expected" / "otel_collector.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_component_gives_its_whole_collector(case):
    assert otel_collector(case["metadata"], case["metric_names"], case["kserve_config"]) == case["collector"]
