"""Tests the manifests, the image layout, the alerts and the dashboard in deploy/daemon."""

import json
import re

import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.metrics import gauges
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.outcomes import Run
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.flags import read_flags
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.options import Options
from tests.support.daemon import Daemon, as_in_the_image
from tests.support.exposition import series
from tests.support.pods import model_pod
from tests.support.scraping import needs_promtool, promtool
from tests.support.spark import live, run_application
from tools.control_plane.admin_client import Refused, read_manifests, ref
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import eventually

DEPLOY = ROOT / "deploy/daemon"
ALERTS = DEPLOY / "monitoring/alerts.yaml"
[DEPLOYMENT] = read_manifests(DEPLOY / "manifests/deployment.yaml")


def dashboard_queries():
    panels = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [query.replace("$__rate_interval", "5m").replace("${prefix}", "") for query in queries]


def alert_rules():
    return [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]


def test_the_manifests_install_and_the_daemon_works_with_their_flags_and_rbac(plane, cluster, namespace, run, tmp_path):
    installed = run("converge", src=[str(DEPLOY / "manifests")])
    with cluster.expect_no_writes():
        assert not run("converge", src=[str(DEPLOY / "manifests")])["changed"]
    assert "warnings" not in installed
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
    eventually(lambda: cluster.allows("steadystate-system", "steadystate-daemon", rule, None), "the roles to count")
    token = cluster.account("steadystate-system", "steadystate-daemon")
    command, environment = as_in_the_image(tmp_path)
    environment["KUBECONFIG"] = str(plane.write_kubeconfig("daemon", {"token": token}))
    flags = DEPLOYMENT["spec"]["template"]["spec"]["containers"][0]["args"]
    assert not Options.of(read_flags([flag for flag in flags if "webhook" not in flag])).ledger
    flags = [*flags, *re.findall(r"# - (--spark-\S+)", (DEPLOY / "manifests/deployment.yaml").read_text())]

    # Addresses and certificates that come later on the command line replace the manifest's.
    with Daemon(plane, *flags, certificate=plane.authority.issue("daemon"), env=environment, command=command) as daemon:
        assert daemon.ready().admit(model_pod()) == model_pod()
        live(cluster, namespace, "a", "Failed", "deleted")
        live(cluster, namespace, "b", "Running", "Succeeded", "deleted")
        eventually(lambda: daemon.metric("spark_executor_success_count", namespace=namespace) == 1, "the count")
        run_application(cluster, namespace, "a", "deleted")
        eventually(lambda: daemon.metric("spark_application_count", namespace=namespace) == 1, "the application")
        text = daemon.scrape()
        assert daemon.terminate() == 0
    # KServe's CRDs are here, but not its settings.
    [warning] = [line for line in daemon.logs() if line["level"] != "info"]
    assert (warning["level"], "inferenceservice-config" in warning["msg"]) == ("warning", True)

    reconcile = {gauge.name for gauge in gauges(Run({}, True, 0, 0, "", ""))}
    exported = {sample["name"] for sample in series(text)} | set(re.findall(r"# TYPE (\w+)", text)) | reconcile
    exported |= {
        f"{name}_{part}" for name in re.findall(r"# TYPE (\w+) histogram", text) for part in ("bucket", "sum", "count")
    }
    queries = " ".join([*dashboard_queries(), *(rule["expr"] for rule in alert_rules())])
    assert set(re.findall(r'(?<!["\w])(?:steadystate|spark|process|rest)_\w+', queries)) <= exported


def test_the_pod_meets_the_restricted_standard(cluster, namespace):
    enforce = {"pod-security.kubernetes.io/enforce": "restricted"}
    cluster.patch(ref("v1", "Namespace", namespace), {"metadata": {"labels": enforce}})

    def is_admitted(pod):
        try:
            return bool(cluster.create(pod, dryRun="All"))
        except Refused:
            return False

    eventually(lambda: not is_admitted(model_pod(namespace)), "the standard to be enforced")
    assert is_admitted({**ref("v1", "Pod", "daemon", namespace), "spec": DEPLOYMENT["spec"]["template"]["spec"]})


@needs_promtool
def test_promtool_accepts_the_rules_and_the_dashboards_queries(tmp_path):
    rules = [{"record": f"panel:{number}", "expr": query} for number, query in enumerate(dashboard_queries())]
    (tmp_path / "panels.json").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    done = promtool("check", "rules", ALERTS, tmp_path / "panels.json")
    assert done.returncode == 0, done.stdout + done.stderr


HEALTHY = {
    "steadystate_daemon_uptime_seconds": "0+60x130",
    "steadystate_daemon_leader": "1+0x130",
    'steadystate_daemon_errors_total{controller="c",reason="r"}': "3+0x130",
    'steadystate_controller_runs_total{controller="c",result="failure"}': "3+0x130",
    'steadystate_controller_last_success_time_seconds{controller="c"}': "0+0x130",
    'steadystate_controller_run_duration_seconds_sum{controller="c"}': "0+1x130",
    'steadystate_controller_run_duration_seconds_count{controller="c"}': "0+1x130",
    "steadystate_daemon_kserve_config_malformed": "0+0x130",
    "steadystate_daemon_settings_refused": "0+0x130",
    'steadystate_admission_requests_total{result="unavailable"}': "3+0x130",
    'steadystate_admission_duration_seconds_bucket{le="0.01"}': "0+9x130",
    'steadystate_admission_duration_seconds_bucket{le="1"}': "0+9x130",
    'steadystate_admission_duration_seconds_bucket{le="+Inf"}': "0+9x130",
    'steadystate_spark_gaps_total{ledger="l",pod="old"}': "2+0x100",
    'steadystate_spark_gaps_total{ledger="l",pod="new"}': "_x101 2+0x29",
    'steadystate_spark_ledger_usage_ratio{ledger="l"}': "0.5+0x130",
    'steadystate_victoriametrics_parent_status{name="a",status="failed"}': "0+0x130",
    'steadystate_victoriametrics_parent_status{name="a",status="expanding"}': "0+0x110 1+0x20",
    'steadystate_victoriametrics_broken_objects{kind="VMRule"}': "0+0x130",
    "steadystate_reconcile_success": "1+0x130",
    "steadystate_reconcile_start_time_seconds": "0+60x130",
    'steadystate_reconcile_objects{controller="c",action="updated"}': "0+0x130",
}
FAULTS = {
    "DaemonDown": ("uptime", "0+60x10"),
    "DaemonHasNoLeader": ("leader", "0+0x130"),
    "DaemonErrors": ("errors", "0+1x130"),
    "ControllerFailing": ("runs_total", "0+1x130"),
    "ControllerSlow": ("seconds_sum", "0+40x130"),
    "KServeConfigMalformed": ("malformed", "1+0x130"),
    "SettingsRefused": ("settings_refused", "1+0x130"),
    "AdmissionFailing": ("unavailable", "0+1x130"),
    "AdmissionSlow": ("0.01", "0+0x130"),
    "StackParentFailed": ('status="failed"', "0+0x105 1+0x25"),
    "StackParentStuck": ('status="expanding"', "1+0x130"),
    "StackObjectsBroken": ("broken", "2+0x130"),
    "SparkGap": ('pod="new"', "_x101 3+0x29"),
    "SparkLedgerNearlyFull": ("usage", "0.8+0x130"),
    "ReconcileFailing": ("success", "0+0x130"),
    "ReconcileStale": ("start_time", "0+0x130"),
    "ReconcileNeverSettles": ("reconcile_objects", "1+0x130"),
}


@needs_promtool
def test_each_alert_fires_for_its_fault_and_for_nothing_else(tmp_path):
    def case(alert, part, values):
        inputs = [{"series": name, "values": values if part in name else usual} for name, usual in HEALTHY.items()]
        firing = [{"labels": f'{{alertname="SteadyState{alert}"}}', "value": 1}] if alert else []
        check = {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "125m",
            "exp_samples": firing,
        }
        return {"interval": "1m", "input_series": inputs, "promql_expr_test": [check]}

    assert {f"SteadyState{alert}" for alert in FAULTS} == {rule["alert"] for rule in alert_rules()}
    tests = [case(None, "no series", ""), *(case(alert, *fault) for alert, fault in FAULTS.items())]
    (tmp_path / "tests.json").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": tests}))
    done = promtool("test", "rules", tmp_path / "tests.json")
    assert done.returncode == 0, done.stdout + done.stderr
