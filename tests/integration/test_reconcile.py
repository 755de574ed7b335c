"""The manager, through ansible-playbook."""

import json
import shutil

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.objects import collector_named, config_map, inference_service, service, service_monitor
from tools.control_plane.admin_client import read_manifests, ref
from tools.control_plane.checkout import ROOT

JSON_LOG = {"ANSIBLE_STDOUT_CALLBACK": "steadystate.k8s.json_log"}


@pytest.fixture
def reconcile(playbook, cluster, namespace):
    """Run in a namespace that has a source for each default controller."""
    cluster.create(inference_service("chat", namespace))
    cluster.create(service_monitor("web", namespace))

    def reconcile(*arguments, name="reconcile", env=None, expect=0, **variables):
        variables = {"reconcile_namespaces": [namespace], **variables}
        return playbook(f"steadystate.k8s.{name}", *arguments, env=env, expect=expect, variables=variables)

    return reconcile


@pytest.fixture
def lease(namespace):
    return ref("coordination.k8s.io/v1", "Lease", "steadystate-reconcile", namespace)


@pytest.fixture
def elected(namespace):
    return {"reconcile_leader_election": True, "reconcile_lease_namespace": namespace}


def own_manifests(namespace, *manifests):
    return {"converge_enabled": True, "converge_definition": list(manifests), "converge_namespace": namespace}


def table(run):
    """The closing table, as {controller: [status, created, updated, deleted, unchanged, skipped, failed]}."""
    lines = json.JSONDecoder().raw_decode(run.output, run.output.index("{", run.output.index("Show the outcome")))[0]
    rows = [line.split() for line in lines["msg"][1:]]
    return {row[0]: [row[1], *map(int, row[2:8])] for row in rows if len(row) == 9 and row[2].isdigit()}


def gauges(path):
    families = text_string_to_metric_families(path.read_text())
    samples = (sample for family in families for sample in family.samples)
    return {
        (sample.name.removeprefix("steadystate_reconcile_"), *sorted(sample.labels.values())): sample.value
        for sample in samples
    }


@pytest.mark.oldest
def test_a_whole_run_under_roles_alone_then_a_quiet_one(reconcile, cluster, namespace, tmp_path, elected, lease):
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests" / "web.yaml").write_text(yaml.safe_dump(config_map()))
    cluster.apply(ref("v1", "Namespace", "kserve"))
    roles = {role["metadata"]["name"]: role["rules"] for role in read_manifests(ROOT / "examples/reconcile/roles.yaml")}
    own = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch"]}
    token = cluster.account(namespace, "manager", [*roles["steadystate-reconcile"], own])
    cluster.grant(namespace, "manager", roles["steadystate-read-kserve-config"], "kserve")
    settings = {"converge_enabled": True, "converge_src": "manifests", "converge_namespace": namespace, **elected}
    settings.update(reconcile_metrics_textfile="run.prom", env={"K8S_AUTH_API_KEY": token})

    first = reconcile(**settings)
    with cluster.audit() as requests:
        second = reconcile(**settings)

    order = ["converge", "otel_collector", "victoriametrics_convert"]
    assert list(table(first).items()) == [(name, ["changed", 1, 0, 0, 0, 0, 0]) for name in order]
    assert table(second) == {name: ["ok", 0, 0, 0, 1, 0, 0] for name in order}
    assert (second.recap["changed"], "Kubernetes v1." in second.output) == (0, True)
    assert {request.resource for request in requests if request.is_write} == {"leases"}
    assert {request.namespace for request in requests if request.resource} == {namespace, "kserve"}
    assert cluster.get(lease)["spec"]["holderIdentity"] == ""
    metrics = gauges(tmp_path / "run.prom")
    assert (metrics["success",], metrics["objects", "converge", "unchanged"]) == (1, 1)
    counted = sum(value for key, value in metrics.items() if key[0] == "requests")
    assert counted == sum(request.resource != "leases" for request in requests) - 1  # the one for the version


def test_without_bytecode_a_quiet_run_does_not_load_the_code_that_writes(reconcile, run, namespace, tmp_path):
    for controller in ("otel_collector", "victoriametrics_convert"):
        run(controller, namespaces=[namespace])
    copy = tmp_path / "copy/ansible_collections/steadystate/k8s"
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(ROOT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "galaxy.yml", copy)
    for stage in ("write", "delete", "wait"):
        shutil.rmtree(copy / "plugins/module_utils/_engine" / stage)

    quiet = reconcile(env={"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "copy"), "PYTHONDONTWRITEBYTECODE": "1"})

    assert str(copy) in quiet.output
    assert list(table(quiet).values()) == [["ok", 0, 0, 0, 1, 0, 0]] * 2


def test_a_quiet_run_is_a_plan_a_task_for_each_controller_and_a_report(reconcile):
    reconcile()

    quiet = reconcile()

    assert (quiet.recap["changed"], quiet.recap["skipped"], len(table(quiet))) == (0, 0, 2)
    assert quiet.output.count("\nTASK [") <= 9


@pytest.mark.long
def test_the_plan_checks_settings_in_a_process_of_its_own_too(reconcile, cluster, other_python):
    with cluster.audit() as requests:
        refused = reconcile(expect=2, otel_collector_namespaces=["Not_A_Name"], **other_python)

    done = reconcile(**other_python)

    assert (requests, "is not a namespace name" in refused.output) == ([], True)
    assert [row[:2] for row in table(done).values()] == [["changed", 1], ["changed", 1]]


def test_controllers_without_their_crds_are_skipped(playbook, bare_plane):
    run = playbook("steadystate.k8s.reconcile", env={"KUBECONFIG": str(bare_plane.kubeconfig)})

    assert {name: row[0] for name, row in table(run).items()} == dict.fromkeys(
        ["otel_collector", "victoriametrics_convert"], "skipped"
    )
    assert "otel_collector was skipped. The cluster does not serve" in run.output


def test_one_failure_stops_no_other_and_fails_the_run(reconcile, namespace, tmp_path):
    settings = {
        "reconcile_metrics_textfile": "run.prom",
        "reconcile_disabled_controllers": [" victoriametrics_convert"],
    }

    run = reconcile(**own_manifests(namespace, service(portz=1)), **settings, expect=2)

    assert {name: row[0] for name, row in table(run).items()} == {"converge": "failed", "otel_collector": "changed"}
    assert f"converge: Service {namespace}/web" in run.output.rpartition("TASK")[2]
    metrics = gauges(tmp_path / "run.prom")
    assert (metrics["success",], metrics["controller_success", "otel_collector"]) == (0, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"reconcile_disabled_controllers": ["otel"]},
            "'otel' is not a controller. The controllers are: converge, otel",
        ),
        ({"reconcile_leader_election": True}, "Set reconcile_lease_namespace"),
        ({"otel_collector_kserve_config": {"resource": {"cpuLimit": "lots"}}}, "'lots' is not a quantity"),
        (
            {"spark_executor_metrics_enabled": True, "spark_executor_metrics_labels": {"a": 1}},
            "spark_executor_metrics_labels",
        ),
    ],
    ids=["controller", "lease", "first-controller", "last-controller"],
)
def test_a_bad_setting_stops_the_run_before_the_first_request(reconcile, cluster, settings, message):
    with cluster.audit() as requests:
        run = reconcile(**settings, expect=2)

    assert message in run.output
    assert "Traceback" not in run.output
    assert not requests


def test_the_rate_limit_holds_across_the_whole_run(reconcile, cluster, namespace):
    qps, burst = 15, 6
    maps = [config_map(f"map-{number}") for number in range(20)]

    with cluster.audit() as requests:
        reconcile(**own_manifests(namespace, *maps), reconcile_qps=qps, reconcile_burst=burst)

    # Summed over the whole run, so that one request that the machine delayed cannot tip it.
    times = sorted(request.time for request in requests if request.resource == "configmaps")
    assert len(times) > 20
    assert len(times) <= burst + qps * (times[-1] - times[0]) + 3


def test_of_two_runs_at_once_one_works_and_one_is_skipped(reconcile, proxy, elected, tmp_path):
    second = []

    def meanwhile(asked):
        second.append(reconcile(**elected, reconcile_metrics_textfile="second.prom"))
        asked.forward()

    proxy.inject(meanwhile, lambda asked: "inferenceservices" in asked.path)

    first = reconcile(**elected, env={"KUBECONFIG": str(proxy.kubeconfig), "STEADYSTATE_REQUEST_TIMEOUT": "200"})

    assert first.recap["changed"] == 2
    assert (second[0].recap["changed"], "Skipped: another run" in second[0].output) == (0, True)
    assert not (tmp_path / "second.prom").exists()


def test_a_run_that_loses_the_lease_stops(reconcile, proxy, cluster, namespace, lease, elected):
    def usurp(asked):
        cluster.patch(lease, {"spec": {"holderIdentity": "usurper"}})
        asked.forward()

    proxy.inject(usurp, lambda asked: "inferenceservices" in asked.path)

    run = reconcile(**elected, env={"KUBECONFIG": str(proxy.kubeconfig)}, expect=2)

    assert "lost the lease to usurper" in run.output
    assert table(run)["victoriametrics_convert"][0] == "not_run"
    assert not cluster.list("operator.victoriametrics.com/v1beta1", "VMServiceScrape", namespace)
    assert cluster.get(lease)["spec"]["holderIdentity"] == "usurper"


@pytest.mark.oldest
def test_drift_writes_nothing_and_fails_until_it_is_gone(reconcile, run, cluster, namespace, tmp_path, elected):
    run("otel_collector", namespaces=[namespace])
    run("victoriametrics_convert", namespaces=[namespace])
    cluster.patch(collector_named("chat-predictor", namespace), {"spec": {"upgradeStrategy": "{{ 6 * 7 }} ```"}})

    with cluster.expect_no_writes():
        assert "Drift in: otel_collector" in reconcile(name="drift", **elected, expect=2).output
    report = (tmp_path / "drift-report.md").read_text()
    run("otel_collector", namespaces=[namespace])
    reconcile(name="drift", drift_report_file="later.md")

    assert f"| OpenTelemetryCollector {namespace}/chat-predictor | differs | /spec/upgradeStrategy |" in report
    assert "````diff" in report
    assert "-  upgradeStrategy: '{{ 6 * 7 }} ```'" in report
    assert "Nothing has drifted." in (tmp_path / "later.md").read_text()


@pytest.mark.oldest
def test_json_log_prints_one_object_a_line(reconcile, cluster, namespace):
    cluster.create(inference_service("mute", namespace, {"sidecar.opentelemetry.io/inject": None}))
    env = {**JSON_LOG, "STEADYSTATE_LOG_FIELDS": "ts:time, msg:message"}

    run = reconcile("--diff", **own_manifests(namespace, service(portz=1)), env=env, expect=2)

    lines = [json.loads(line) for line in run.output.splitlines()]
    assert all({"time", "level", "caller", "message"} <= line.keys() and "msg" not in line for line in lines)
    said = [(line["level"], line["message"]) for line in lines]
    assert ("info", f"OpenTelemetryCollector {namespace}/chat-predictor: created") in said
    assert [level for level, text in said if "inject is missing" in text] == ["warn"]
    assert any(level == "error" and "portz" in text for level, text in said)
    assert any("kind: VMServiceScrape" in line.get("diff", {}).get("after", "") for line in lines)


def test_the_defaults_playbook_needs_no_cluster(playbook, tmp_path):
    env = {"KUBECONFIG": str(tmp_path / "absent")}

    shown = playbook("steadystate.k8s.defaults", env=env).output
    playbook("steadystate.k8s.defaults", env=env, variables={"defaults_format": "json", "defaults_file": "all.json"})

    assert any(line.split()[:3] == ["reconcile_lease_duration", "int", "300"] for line in shown.splitlines())
    listed = json.loads((tmp_path / "all.json").read_text())
    actual = {
        name: value
        for path in ROOT.glob("roles/*/defaults/main.yml")
        for name, value in yaml.safe_load(path.read_text()).items()
    }
    assert listed == {name: value for name, value in actual.items() if "reconcile_namespaces" not in str(value)}
    assert any(
        line.split()[:3] == ["converge_namespaces", "list", "reconcile_namespaces"] for line in shown.splitlines()
    )
