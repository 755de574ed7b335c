"""SparkApplications are counted as exactly as executors."""

import json
import re
import time
import uuid
from datetime import datetime

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark import ledger as ledgers
from ansible_collections.steadystate.k8s.plugins.module_utils._features.spark.rules import Event, Known, Naming
from tests.support.exposition import HTTP, series
from tests.support.running import run_module
from tests.support.scraping import lint_findings, needs_promtool, needs_pushgateway, promtool, pushgateway
from tests.support.spark import application_totals, ledger_of, live, run_application, set_phase, set_state, totals
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.checkout import ROOT

RULES = read_manifests(ROOT / "examples/rbac/spark_executor_metrics.yaml")[0]["rules"]
ALERTS = ROOT / "deploy/spark/alerts.yaml"


@pytest.fixture
def count(run, namespace):
    defaults = {"namespaces": [namespace], "ledger": {"namespace": namespace}, "applications": True}
    return lambda **options: run("spark_executor_metrics", **{**defaults, **options})


def test_applications_that_start_end_and_are_deleted_between_runs_count_once(
    plane, cluster, namespace, count, predicted
):
    options = {"host": plane.url, "api_key": cluster.account(namespace, "spark", RULES), "labels": ["team"]}
    run_application(cluster, namespace, "before", "SUBMITTED", "RUNNING", "COMPLETED", team="a")
    run_application(cluster, namespace, "stays", "SUBMITTED", "RUNNING", team="a")
    assert application_totals(count(**options)["application_samples"]) == {"running_count": 1}
    for number in range(12):
        ending = ("FAILING", "FAILED") if number % 3 else ("SUCCEEDING", "COMPLETED")
        run_application(cluster, namespace, "same-name", "SUBMITTED", "RUNNING", *ending, "deleted", team="b")
    run_application(cluster, namespace, "refused", "SUBMISSION_FAILED", "deleted", team="b")
    run_application(cluster, namespace, "cancelled", "SUBMITTED", "RUNNING", "deleted", team="b")

    second = predicted(count, **options)
    third = count(**options)

    counted = application_totals(second["application_samples"])
    assert {name: value for name, value in counted.items() if not re.search("latency.*_sum", name)} == {
        "count": 14,
        "submit_count": 13,
        "failed_submission_count": 1,
        "running_count": 1,
        "success_count": 4,
        "failure_count": 8,
        "success_execution_time_seconds_count": 4,
        "success_execution_time_seconds_sum": 360,
        "failure_execution_time_seconds_count": 8,
        "failure_execution_time_seconds_sum": 720,
        **{f"{step}_latency_seconds{form}_count": 13 for step in ("submit", "start") for form in ("", "_histogram")},
    }
    assert 'spark_application_failure_count{team="b"} 8' in second["diff"][0]["after"]
    assert (second["changed"], second["gaps"], second["samples"]) == (True, 0, [])
    assert (third["changed"], third["application_samples"]) == (False, second["application_samples"])


def test_a_latency_is_the_servers_and_a_bad_application_fails_alone(cluster, namespace, count):
    count()
    slow = run_application(cluster, namespace, "slow")
    time.sleep(1.1)  # The server records whole seconds.
    metadata = set_state(cluster, slow, "RUNNING", executionAttempts=1)["metadata"]
    time.sleep(1.1)
    set_state(cluster, slow, "RUNNING", submissionAttempts=1)
    bad = run_application(cluster, namespace, "bad", "SUBMITTED")
    set_state(cluster, bad, "COMPLETED", terminationTime="2024-01-01T00:00:00Z")

    result = count(fails=True)

    [written] = [entry["time"] for entry in metadata["managedFields"] if entry["manager"] == "spark-operator"]
    latency = datetime.fromisoformat(written) - datetime.fromisoformat(metadata["creationTimestamp"])
    counted = application_totals(result["application_samples"])
    assert counted["start_latency_seconds_sum"] == latency.total_seconds() >= 1
    assert result["msg"].startswith(f"SparkApplication {namespace}/bad: status.terminationTime is before")
    assert (counted["success_count"], counted.get("success_execution_time_seconds_count")) == (1, None)
    assert count()["application_samples"] == result["application_samples"]


def test_a_ledger_of_the_first_format_goes_on_counting(cluster, namespace, count):
    pod = live(cluster, namespace, "a", "Running")
    watch = {
        "cursor": int(cluster.get(pod)["metadata"]["resourceVersion"]),
        "pods": {"RUNNING": {pod["metadata"]["uid"]: 0}},
    }
    stored = {
        "format": 1,
        "prefix": "",
        "labels": [],
        "gaps": 2,
        "series": [[[], 1, 7, 3]],
        "watches": {namespace: watch},
    }
    cluster.create({**ledger_of(namespace), "data": {"ledger.json": json.dumps(stored)}})
    set_phase(cluster, pod, "Succeeded")
    cluster.delete(pod)

    result = count()

    assert (totals(result["samples"]), result["gaps"]) == ({"running": 0, "success": 8, "failure": 3}, 2)
    assert "warnings" not in result
    assert json.loads(cluster.get(ledger_of(namespace))["data"]["ledger.json"])["format"] == 2


def test_without_the_crd_one_line_says_what_to_install_and_executors_count(bare_plane):
    names = ["spark-a", "spark-b"]
    for name in names:
        bare_plane.create_namespace(name)
    pod = live(bare_plane.cluster, names[0], "a", "Running")
    options = {"namespaces": names, "ledger": {"namespace": names[0]}, "applications": True}

    result = run_module("spark_executor_metrics", kubeconfig=str(bare_plane.kubeconfig), **options)

    bare_plane.cluster.delete(pod)
    assert (result["failed"], result["summary"]["failed"], totals(result["samples"])) == (True, 1, {"running": 1})
    assert "Install the Spark operator's CRDs" in result["msg"] and "\n" not in result["msg"]


def test_ten_thousand_applications_fit_beside_as_many_executors():
    ledger = ledgers.Ledger.empty(ledgers.Settings.of(Naming("", ("app",)), [], applications=True))
    for tally in (ledger.executors, ledger.applications):
        listed = [Event(str(uuid.uuid4()), Known("RUNNING", (f"app-{n % 100}",))) for n in range(10_000)]
        tally.take("*", ledgers.Replay(None, 10**9, listed=listed))

    assert len(ledger.encode()) < 0.82 * ledgers.MAX_BYTES


def dashboard_queries():
    panels = json.loads((ROOT / "deploy/spark/dashboard.json").read_text())["panels"]
    variables = {"$__rate_interval": "5m", "$__range": "1h", "${prefix}": "", "${by}": "namespace"}
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [re.sub(r"\$(\w+|{\w+})", lambda found: variables[found[0]], query) for query in queries]


@needs_promtool
@needs_pushgateway
def test_what_is_published_starts_from_zero_and_feeds_every_query(cluster, namespace, count, tmp_path):
    run_application(cluster, namespace, "a", "SUBMITTED", "RUNNING")
    live(cluster, namespace, "a", "Running")
    with pushgateway(tmp_path) as url:
        result = count(textfile=str(tmp_path / "spark.prom"), pushgateway=url, labels=["namespace"])
        pushed = HTTP.request("GET", f"{url}/metrics").data.decode()

    text = (tmp_path / "spark.prom").read_text()
    assert [line for line in lint_findings(text) if "should not include type 'histogram'" not in line] == []
    published = series(text, "spark_application_")
    assert len(published) == len(result["application_samples"])
    assert all(each in published for each in result["application_samples"])
    for output in (text, pushed):
        assert dict(re.findall(r"# TYPE spark_application_(\w+) (\w+)", output)) == {
            "running_count": "gauge",
            **{f"{name}count": "counter" for name in ("", "submit_", "failed_submission_", "success_", "failure_")},
            **{f"{name}_execution_time_seconds": "summary" for name in ("success", "failure")},
            **{f"{name}_latency_seconds": "summary" for name in ("submit", "start")},
            **{f"{name}_latency_seconds_histogram": "histogram" for name in ("submit", "start")},
        }
        assert totals(series(output, "spark_executor_")) == {"running": 1, "success": 0, "failure": 0}
    bounds = [each["labels"]["le"] for each in published if "le" in each["labels"]]
    assert " ".join(bounds) == "0.5 1 2 4 8 16 32 64 128 256 +Inf 30 60 90 120 150 180 210 240 270 300 +Inf"
    alerts = [rule["expr"] for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
    queried = set(re.findall(r'(?<!["\w])(?:steadystate|spark|push)_\w+', " ".join([*dashboard_queries(), *alerts])))
    assert len(queried) > 15 and queried <= {each["name"] for each in series(pushed)}


HEALTHY = {
    "spark_application_failure_count": "3+0x130",
    "spark_application_failed_submission_count": "3+0x130",
    "spark_executor_failure_count": "0+1x130",
    "spark_executor_success_count": "0+9x130",
    'spark_application_start_latency_seconds_histogram_bucket{le="300"}': "0+1x130",
    "spark_application_start_latency_seconds_histogram_count": "0+1x130",
    'steadystate_spark_ledger_usage_ratio{job="j",instance="l"}': "0+0x130",
    'push_time_seconds{job="j",instance="l"}': "0+60x130",
    'push_time_seconds{job="other",instance="l"}': "0+0x130",
}
FAULTS = {
    "SparkApplicationFailed": ("application_failure", "0+0x120 1+0x10"),
    "SparkSubmissionFailed": ("failed_submission", "0+0x120 1+0x10"),
    "SparkExecutorsFailing": ("executor_failure", "0+9x130"),
    "SparkApplicationsStartSlowly": ("bucket", "0+0x130"),
    "SparkCountsStale": ('push_time_seconds{job="j"', "0+60x100 6000+0x30"),
}


@needs_promtool
def test_the_dashboards_queries_parse_and_each_alert_fires_only_for_its_fault(tmp_path):
    def case(alert, part, values):
        inputs = [{"series": name, "values": values if part in name else usual} for name, usual in HEALTHY.items()]
        firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
        check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "125m"}
        return {"interval": "1m", "input_series": inputs, "promql_expr_test": [{**check, "exp_samples": firing}]}

    rules = [{"record": f"panel:{number}", "expr": query} for number, query in enumerate(dashboard_queries())]
    (tmp_path / "panels.json").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    tests = [case(None, "no series", ""), *(case(alert, *fault) for alert, fault in FAULTS.items())]
    (tmp_path / "tests.json").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))

    assert set(FAULTS) == set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
    for done in (
        promtool("check", "rules", ALERTS, tmp_path / "panels.json"),
        promtool("test", "rules", tmp_path / "tests.json"),
    ):
        assert done.returncode == 0, done.stdout + done.stderr
