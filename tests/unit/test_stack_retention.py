"""Which changes of a database's flags delete data, and which version a workload runs."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.controller import (
    data_records,
    retention,
)
from tests.support.stack import faults, parent, pod_of, rendered, stack

pytestmark = pytest.mark.usefixtures("warned")
DIGEST = "sha256:" + "a" * 64


def tightened(old, new, program="vmsingle"):
    limits = (retention.limits_of({"args": flags.split()}) for flags in (old, new))
    return len(list(retention.tightened(*limits, program)))


@pytest.mark.parametrize(
    ("keeps_more", "keeps_less"),
    [
        ("-retentionPeriod=5y", ""),
        ("-retentionPeriod=5y", "-retentionPeriod=5"),
        ("-retentionPeriod=12", "-retentionPeriod=1y"),
        ("-retentionPeriod=6M", "-retentionPeriod=6m"),
        ("", "-retentionPeriod=30d"),
        ("-retentionPeriod=5y", "-retentionPeriod=5y --retentionPeriod=1y"),
        ("", "-retention.maxDiskSpaceUsageBytes=1TiB"),
        ("-retention.maxDiskSpaceUsageBytes=1GiB", "-retention.maxDiskSpaceUsageBytes=1gb"),
        ("-retention.maxDiskUsagePercent=0", "-retention.maxDiskUsagePercent=90"),
        ("-futureRetention=1y", ""),
        ("", '-retentionFilter={a="b:c"}:3d'),
        ('-retentionFilter={a="b"}:3', '-retentionFilter={a="b"}:3d'),
        ("", "-downsampling.period=30d:5m"),
        ("-downsampling.period=30d:5m", "-downsampling.period=3d:5m"),
        ('-downsampling.period={a="b"}:30d:5m', '-downsampling.period={a="b"}:30d:5h'),
        ("-dedup.minScrapeInterval=1ms", "-dedup.minScrapeInterval=1m"),
    ],
)
def test_only_one_way_of_a_change_deletes_data(keeps_more, keeps_less):
    assert (tightened(keeps_more, keeps_less), tightened(keeps_less, keeps_more)) == (1, 0)


@pytest.mark.parametrize(
    ("old", "new", "program", "expected"),
    [
        ("-retentionPeriod=1", "", "vmsingle", 0),
        ("-retentionPeriod=31d", "-retentionPeriod=1M", "vmsingle", 0),
        ("-retentionPeriod=14d", "", "vmstorage", 0),
        *(
            ("-retentionPeriod=14d", "", each, 1)
            for each in ("vlsingle", "vlogs", "vlstorage", "vtsingle", "vtstorage")
        ),
        ("", "-dedup.minScrapeInterval=1ms", "vmstorage", 0),
        ("-retentionPeriod=5y", "-retentionPeriod=50years", "vmsingle", 1),
        ("-retentionPeriod=%{KEEP}", "-retentionPeriod=%{KEEP}", "vmsingle", 0),
        ("-retentionPeriod=%{KEEP}", "-retentionPeriod=5y", "vmsingle", 1),
    ],
)
def test_defaults_count_and_what_is_not_understood_must_stay_the_same(old, new, program, expected):
    assert tightened(old, new, program) == expected


@pytest.mark.parametrize(
    ("flags", "variable", "expected"),
    [
        ("-envflag.enable=true", "retentionPeriod", ["5y"]),
        ("-envflag.enable -envflag.prefix=VM_", "VM_retentionPeriod", ["5y"]),
        ("-envflag.enable=true -retentionPeriod=1y", "retentionPeriod", ["1y"]),
        ("-retentionPeriod=$(KEEP)", "KEEP", ["5y"]),
        ("-retentionPeriod=%{KEEP}", "KEEP", ["5y"]),
        ("", "retentionPeriod", None),
    ],
)
def test_a_variable_may_give_the_retention(flags, variable, expected):
    container = {"args": flags.split(), "env": [{"name": variable, "value": "5y"}]}

    assert retention.limits_of(container).get("retentionPeriod") == expected


def test_a_retention_that_a_secret_may_set_is_not_lost_with_its_line():
    def limits(*flags):
        return retention.limits_of(
            {"args": ["-envflag.enable=true", *flags], "envFrom": [{"secretRef": {"name": "a"}}]}
        )

    assert len(list(retention.tightened(limits(), {}, "vmsingle"))) == 1
    assert list(retention.tightened(limits(), limits(), "vmsingle")) == []
    assert limits("-retentionPeriod=1y") == {"retentionPeriod": ["1y"]}


def test_the_records_of_format_1_are_read_and_written():
    data = '{"folder":".","image":"vm:v1.150.0","inUse":true,"limits":{"retentionPeriod":["5y"]},"version":1}'
    claims = '{"uids":{"data-0":"1f0c"},"version":1}'
    live = {
        "metadata": {"uid": "1f0c", "annotations": {"steadystate.k8s/data": data, "steadystate.k8s/claims": claims}}
    }

    record = data_records.data_record_of(live)

    assert (record, record.text) == ((("vm:v1.150.0", ".", {"retentionPeriod": ["5y"]}), True, ""), data)
    assert (data_records.claim_uids_of(live), data_records.claim_uids_text({"data-0": live})) == (
        {"data-0": "1f0c"},
        claims,
    )


@pytest.mark.parametrize(
    "text", ["", "[]", "{", '{"inUse":true}', '{"inUse":true,"image":"","folder":"","limits":{"a":1}}']
)
def test_a_damaged_record_counts_as_missing(text):
    assert data_records.data_record_of({"metadata": {"annotations": {"steadystate.k8s/data": text}}}) is None


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("VMSingle", {"storage": {}}, "spec.storage"),
        ("VLSingle", {"storage": {"resources": {"requests": {"storage": "0Gi"}}}}, "spec.storage"),
        ("VMSingle", {"storage": {"resources": {"limits": {"storage": "1Gi"}}}}, "spec.storage"),
        ("VMCluster", {"vmstorage": {"storage": {}}}, "spec.vmstorage.storage.volumeClaimTemplate.spec"),
    ],
)
def test_storage_that_requests_no_size_is_an_error(kind, spec, field):
    assert faults(stack([parent(kind, spec)])) == {"mon/main": f"{field}.resources.requests.storage"}


@pytest.mark.parametrize("behaviour", [{}, {"behaviour": {"scaleDown": {"selectPolicy": "Disabled"}}}])
def test_an_autoscaler_of_vmstorage_never_scales_down(behaviour):
    hpa = {"hpa": {"maxReplicas": 3, **behaviour}}

    objects = stack([parent("VMCluster", {"vmstorage": hpa, "vminsert": {"hpa": {"maxReplicas": 3}}})])["objects"]

    found = [each["spec"].get("behavior") for each in objects if each["kind"] == "HorizontalPodAutoscaler"]
    assert found == [{"scaleDown": {"selectPolicy": "Disabled"}}, None]


@pytest.mark.parametrize(
    ("running", "flags", "spec", "options", "expected"),
    [
        (None, [], {}, {}, ":v1.150.0"),
        ("mirror.example:5000/vmagent:v1.148.0", [], {}, {}, ":v1.148.0"),
        (f"vmagent@{DIGEST}", [], {}, {}, f"@{DIGEST}"),
        (f"vmagent:v1.148.0@{DIGEST}", [], {}, {}, f":v1.148.0@{DIGEST}"),
        ("vmagent:v1.148.0", [], {}, {"metrics_version": "v1.150.0"}, ":v1.150.0"),
        ("vmagent:v1.148.0", [], {}, {"component_defaults": {"vmagent": {"version": "v1.149.0"}}}, ":v1.149.0"),
        ("vmagent:v1.148.0", [], {"image": {"tag": "v1.151.0"}}, {}, ":v1.151.0"),
        ("vmagent:v1.148.0", [], {"license": {"key": "k"}}, {}, ":v1.148.0-enterprise"),
        ("vmagent:v1.148.0-enterprise", ["-license=k"], {"license": {"key": "k"}}, {}, ":v1.148.0-enterprise"),
        ("vmagent:v1.148.0-enterprise", ["-license=k"], {}, {}, ":v1.148.0"),
    ],
)
def test_a_default_never_moves_a_version_that_runs(running, flags, spec, options, expected):
    containers = {"vmagent": {"image": running, "args": flags}} if running else {}

    [result] = rendered([parent("VMAgent", spec)], {"running": lambda namespace, selector: containers}, **options)

    assert pod_of(result.workloads[0].manifest)["containers"][0]["image"] == f"victoriametrics/vmagent{expected}"


@pytest.mark.parametrize(
    ("running", "expected"), [("v0.74.0", "v0.74.0"), ("v0.80.0", "v0.80.0"), ("v0.60.0", "v0.74.1")]
)
def test_a_reloader_keeps_its_version_if_that_has_our_flags(running, expected):
    containers = {"config-reloader": {"image": f"victoriametrics/operator:config-reloader-{running}"}}

    [result] = rendered([parent("VMAgent")], {"running": lambda namespace, selector: containers})

    pod = pod_of(result.workloads[0].manifest)
    images = {each["image"] for each in (*pod["initContainers"], pod["containers"][1])}
    assert images == {f"victoriametrics/operator:config-reloader-{expected}"}
