"""The scrape object of model pods. test_victoriametrics_discovery.py gives it to the real vmagent."""

import re

import pytest

from tests.support.pods import ON, SERVICE
from tests.support.running import actions
from tools.control_plane.admin_client import ref

NAME = "steadystate-pod-metrics"
VERSIONS = {"VMPodScrape": "operator.victoriametrics.com/v1beta1", "PodMonitor": "monitoring.coreos.com/v1"}


@pytest.fixture
def scrape(run, namespace):
    chosen = {"mode": "workloads", "namespaces": [namespace], "label_selector": "app=none", "kserve_config": ON}
    return lambda kind, **options: run(
        "pod_metrics", **{**chosen, "scrape": {"kind": kind, "namespace": namespace}, **options}
    )


def life_of(cluster, predicted, scrape, kind):
    assert actions(predicted(scrape, kind)) == {NAME: "created"}
    with cluster.expect_no_writes():
        assert not scrape(kind)["changed"]
        assert not scrape(kind, state="absent", scrape=None)["changed"]
    assert actions(predicted(scrape, kind, state="absent")) == {NAME: "deleted"}


@pytest.mark.parametrize("kind", VERSIONS)
def test_it_is_made_rests_and_is_removed(cluster, predicted, scrape, kind):
    life_of(cluster, predicted, scrape, kind)


def test_someone_elses_is_left(cluster, scrape, namespace):
    theirs = ref(VERSIONS["VMPodScrape"], "VMPodScrape", NAME, namespace)
    cluster.create({**theirs, "spec": {"podMetricsEndpoints": []}})

    with cluster.expect_no_writes():
        for state in ("present", "absent"):
            assert [row["reason"] for row in scrape("VMPodScrape", state=state)["changes"]] == ["NotOurs"]


def test_it_selects_the_pods_that_are_injected(scrape, namespace):
    [*others, made] = scrape("VMPodScrape", mode="webhook", label_selector="tier=gold", check_mode=True)["diff"]

    assert all(words in made["after"] for words in (f"- {namespace}", SERVICE, "gold"))


def test_a_missing_kind_writes_nothing(run, bare_plane):
    options = {"kubeconfig": str(bare_plane.kubeconfig), "mode": "webhook", "scrape": {"namespace": "default"}}

    with bare_plane.cluster.expect_no_writes():
        assert run("pod_metrics", **options, fails=True)["reason"] == "KindNotServed"
        assert not run("pod_metrics", **options, state="absent")["changed"]


def test_the_address_has_a_default_port_and_brackets_for_ipv6(cluster, scrape, namespace):
    scrape("VMPodScrape")
    endpoints = cluster.get(ref(VERSIONS["VMPodScrape"], "VMPodScrape", NAME, namespace))["spec"]["podMetricsEndpoints"]
    rules = [rule for rule in endpoints[1]["relabelConfigs"] if rule.get("targetLabel") == "__address__"]

    def addresses(joined):
        matches = ((re.fullmatch(rule["regex"], joined), rule["replacement"]) for rule in rules)
        return [match.expand(replacement.replace("$", "\\")) for match, replacement in matches if match]

    assert [addresses(joined) for joined in ("10.0.0.1;", "10.0.0.1;8002", "fd00::1;", "fd00::1;8002")] == [
        ["10.0.0.1:8080"],
        ["10.0.0.1:8002"],
        ["[fd00::1]:8080"],
        ["[fd00::1]:8002"],
    ]


class TestWithTheRealCrds:
    @pytest.fixture
    def plane(self, real_plane):
        return real_plane

    @pytest.mark.parametrize("kind", VERSIONS)
    def test_it_is_made_rests_and_is_removed(self, cluster, predicted, scrape, kind):
        life_of(cluster, predicted, scrape, kind)
