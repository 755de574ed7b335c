"""The operator's own results, with the differences that we make on purpose."""

import copy
import re

import pytest

from tests.support.shared import shared_cases
from tests.support.stack import problems_filter, stack

pytestmark = pytest.mark.usefixtures("warned")


def with_our_corrections(case):
    configs = copy.deepcopy(case["configs"])
    jobs = {
        job["job_name"]: job
        for job in configs.get("Secret/mon/vmagent-main/vmagent.yaml.gz", {}).get("scrape_configs", [])
    }
    if case["name"] == "scrape-agent-enforcement":
        jobs["serviceScrape/shop/greedy/0"]["kubernetes_sd_configs"][0]["namespaces"] = {"names": ["shop"]}
        for name in ("serviceScrape/shop/greedy/0", "podScrape/shop/lazy/0"):
            jobs[name].setdefault("metric_relabel_configs", []).append(
                {"target_label": "tenant", "replacement": "shop"}
            )
    if case["name"] == "scrape-classes":
        discovery = jobs["serviceScrape/shop/default-class/0"]["kubernetes_sd_configs"][0]
        discovery["selectors"] = [selector for selector in discovery["selectors"] if selector["role"] != "pod"]
    return configs


@pytest.mark.parametrize("case", shared_cases("victoriametrics-stack"))
def test_the_filter_gives_the_shared_case(case):
    # The scrape objects for the programs themselves come with their workloads, so the case's own are passed in.
    self_scrapes = [each for each in case["expected"] if each["kind"] in ("VMServiceScrape", "VMPodScrape")]
    objects = case["objects"] + self_scrapes
    before = copy.deepcopy(objects)

    result = stack(objects)

    for user in result["configs"].get("Secret/mon/vmauth-config-main/config.yaml.gz", {}).get("users", []):
        if re.fullmatch("[A-Za-z0-9]{32}", user.get("password", "")):
            user["password"] = "<random>"
    named = {f"{row['kind']}/{row['namespace']}/{row['name']}" for row in result["problems"]}
    assert named == {key for key, status in case["status"].items() if status.get("updateStatus") == "failed"}, result[
        "problems"
    ]
    assert result["configs"] == with_our_corrections(case)
    assert objects == before


@pytest.mark.parametrize("case", shared_cases("victoriametrics-validation"))
def test_validation_gives_the_shared_verdict(case):
    if case["name"] == "pod-scrape-unknown-relabel-action":
        case = {**case, "valid": False, "field": "spec.podMetricsEndpoints[0].relabelConfigs[0].action"}

    fields = [row["field"] for row in problems_filter(case["object"])]

    assert bool(fields) != case["valid"]
    assert all(field.startswith(case["field"]) for field in fields), fields
