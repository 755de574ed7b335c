"""Sources and targets for the tests of the conversion to VictoriaMetrics."""

import copy
from pathlib import Path

import yaml

CONVERSIONS = yaml.safe_load(Path(__file__).with_name("conversions.yaml").read_text(encoding="utf-8"))
TARGET_KINDS = {
    "ServiceMonitor": "VMServiceScrape",
    "PodMonitor": "VMPodScrape",
    "PrometheusRule": "VMRule",
    "Probe": "VMProbe",
    "ScrapeConfig": "VMScrapeConfig",
    "AlertmanagerConfig": "VMAlertmanagerConfig",
}
TEMPLATED = "{{ $labels.pod }} {{ 6 * 7 }} {% raw %} {# c #}\n  {{ range .Alerts }}\"\\n'{{ end }} \u00e9\n"
_SELECTOR = {"matchLabels": {"app": "web"}}
_SPECS = {
    "ServiceMonitor": {
        "selector": _SELECTOR,
        "jobLabel": "app",
        "endpoints": [
            {"port": "http", "interval": "30s", "relabelings": [{"sourceLabels": ["a"], "targetLabel": "b"}]}
        ],
    },
    "PodMonitor": {"selector": _SELECTOR, "podMetricsEndpoints": [{"port": "http"}]},
    "PrometheusRule": {
        "groups": [
            {
                "name": "a",
                "interval": "1m",
                "rules": [{"alert": "A", "expr": "up == 0", "annotations": {"summary": TEMPLATED}}],
            },
            {"name": "b", "rules": [{"record": "b", "expr": "up"}]},
        ]
    },
    "Probe": {"prober": {"url": "prober:9115"}, "targets": {"staticConfig": {"static": ["web"]}}},
    "ScrapeConfig": {"staticConfigs": [{"targets": ["web:80"]}]},
    "AlertmanagerConfig": {
        "route": {"receiver": "chat"},
        "receivers": [{"name": "chat", "slackConfigs": [{"text": TEMPLATED}]}],
    },
}


def source(kind, namespace, name="web", **metadata):
    version = "v1alpha1" if kind.endswith("Config") else "v1"
    return {
        "apiVersion": f"monitoring.coreos.com/{version}",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, **metadata},
        "spec": copy.deepcopy(_SPECS[kind]),
    }


def target_of(manifest, **metadata):
    """Return enough of a source's target to name it."""
    identity = {key: manifest["metadata"][key] for key in ("name", "namespace")}
    return {
        "apiVersion": "operator.victoriametrics.com/v1beta1",
        "kind": TARGET_KINDS[manifest["kind"]],
        "metadata": {**identity, **metadata},
    }


def as_prometheus_labels(case):
    """Return a shared case's target, with what the operator's converter lacks of the labels that Prometheus gives."""
    expected = copy.deepcopy(case["expected"])
    spec, name = expected["spec"], case["source"]["spec"].get("jobName")
    job = [{"targetLabel": "job", "replacement": name}] if name else []
    if expected["kind"] == "VMScrapeConfig" and job:
        spec["relabelConfigs"] = job + spec.get("relabelConfigs", [])
    targets = spec.get("targets", {})
    if "static" in targets:
        targets["static"].setdefault("labels", {})["namespace"] = expected["metadata"]["namespace"]
    for each in [targets.get("static", {}), *targets.get("kubernetes", [])]:
        if "relabelingConfigs" in each:
            instance = {"sourceLabels": ["__param_target"], "targetLabel": "instance"}
            prober = {"targetLabel": "__address__", "replacement": spec["vmProberSpec"]["url"]}
            each["relabelingConfigs"][:0] = [*job, instance, prober]
    return expected
