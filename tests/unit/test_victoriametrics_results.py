"""Whole targets, for every kind, receiver and kind of discovery."""

from pathlib import Path

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.filter.to_victoriametrics import FilterModule

convert = FilterModule().filters()["to_victoriametrics"]
EXPECTED = yaml.safe_load((Path(__file__).parent / "expected" / "victoriametrics.yaml").read_text(encoding="utf-8"))
METADATA = {"name": "till", "namespace": "shop", "labels": {"team": "checkout"}, "annotations": {"note": ""}}
SOURCE_VERSION_AND_TARGET_KIND = {
    "ServiceMonitor": ("v1", "VMServiceScrape"),
    "PodMonitor": ("v1", "VMPodScrape"),
    "PrometheusRule": ("v1", "VMRule"),
    "Probe": ("v1", "VMProbe"),
    "ScrapeConfig": ("v1alpha1", "VMScrapeConfig"),
    "AlertmanagerConfig": ("v1alpha1", "VMAlertmanagerConfig"),
}


def source(kind, spec):
    version = SOURCE_VERSION_AND_TARGET_KIND[kind][0]
    metadata = {**METADATA, "uid": "u-1", "resourceVersion": "5", "finalizers": ["example.test/hold"]}
    return {"apiVersion": f"monitoring.coreos.com/{version}", "kind": kind, "metadata": metadata, "spec": spec}


def target(source_kind, spec):
    kind = SOURCE_VERSION_AND_TARGET_KIND[source_kind][1]
    return {"apiVersion": "operator.victoriametrics.com/v1beta1", "kind": kind, "metadata": METADATA, "spec": spec}


def dropped_paths(warnings):
    return sorted(path for warning in warnings for path in warning.rpartition(": ")[2].removesuffix(".").split(", "))


@pytest.mark.parametrize("case", EXPECTED["cases"].values(), ids=EXPECTED["cases"])
def test_a_source_gives_its_whole_target(warned, case):
    assert convert(source(case["kind"], case["source"])) == target(case["kind"], case["target"])
    assert dropped_paths(warned) == sorted(f"spec.{path}" for path in case.get("dropped", []))


@pytest.mark.parametrize(("name", "case"), EXPECTED["receivers"].items(), ids=EXPECTED["receivers"])
def test_a_receiver_gives_its_whole_target(warned, name, case):
    service = case.get("list", name)
    given = {"receivers": [{"name": "desk", f"{service}Configs": [case["source"]]}]}
    expected = {"receivers": [{"name": "desk", f"{service}_configs": [case["target"]]}]}

    assert convert(source("AlertmanagerConfig", given)) == target("AlertmanagerConfig", expected)
    item = f"spec.receivers[0].{service}Configs[0]"
    assert dropped_paths(warned) == sorted(f"{item}.{path}" for path in case.get("dropped", []))


def test_a_label_prefix_drops_labels_of_the_metadata_only():
    spec = {"selector": {"matchLabels": {"team": "checkout"}}, "endpoints": []}

    converted = convert(source("ServiceMonitor", spec), drop_label_prefixes=["te"], drop_annotation_prefixes=["no"])

    assert converted == {**target("ServiceMonitor", spec), "metadata": {"name": "till", "namespace": "shop"}}
