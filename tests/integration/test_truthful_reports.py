"""A run says what it really did, and stays in the namespaces that it was given."""

import json
import sys

import pytest
import yaml

from tests.support.objects import at, collector_named, config_map, inference_service, service_monitor
from tests.support.running import run_module
from tools.control_plane.admin_client import read_manifests
from tools.control_plane.checkout import ROOT

SCRAPES = ("operator.victoriametrics.com/v1beta1", "VMServiceScrape")
RECONCILE = {"ansible.builtin.include_role": {"name": "steadystate.k8s.reconcile"}}
MISSING = "The namespace mistyped does not exist"


def said(run):
    """The output with its lines joined, since ansible-core 2.18 wraps warnings."""
    return " ".join(run.output.split())


@pytest.mark.oldest
def test_the_dumped_defaults_keep_the_scope_and_a_wider_list_counts_with_a_warning(
    playbook, cluster, namespace, new_namespace, tmp_path
):
    other = new_namespace()
    for each in (namespace, other):
        cluster.create(service_monitor("web", each))
    playbook("steadystate.k8s.defaults", variables={"defaults_format": "yaml", "defaults_file": "all.yml"})
    dump = tmp_path / "all.yml"
    dump.write_text(dump.read_text().replace("reconcile_namespaces: []", f"reconcile_namespaces: [{namespace}]"))

    with cluster.audit() as requests:
        scoped = playbook("steadystate.k8s.reconcile", "-e", "@all.yml")
    wider = {"victoriametrics_convert_namespaces": [namespace, other]}
    warned = playbook("steadystate.k8s.reconcile", "-e", "@all.yml", variables=wider)

    assert {request.namespace for request in requests if request.resource} == {namespace}
    assert "WARNING" not in scoped.output
    assert f"victoriametrics_convert_namespaces has {other}, so its controller also works outside" in said(warned)
    assert len(cluster.list(*SCRAPES, other)) == 1


def test_an_empty_list_of_a_controller_is_wider_too(playbook, namespace):
    settings = {"reconcile_namespaces": [namespace], "otel_collector_namespaces": []}

    run = playbook("steadystate.k8s.reconcile", "--check", variables=settings, expect=None)

    assert "otel_collector_namespaces is empty" in said(run)


def test_the_defaults_playbook_writes_nothing_in_check_mode(playbook, tmp_path):
    playbook("steadystate.k8s.defaults", "--check", variables={"defaults_file": "all.txt"})

    assert not (tmp_path / "all.txt").exists()


@pytest.mark.oldest
def test_drift_fails_when_no_controller_is_on(playbook, tmp_path):
    settings = {
        "converge_src": ["manifests"],
        "otel_collector_enabled": False,
        "victoriametrics_convert_enabled": False,
    }

    run = playbook("steadystate.k8s.drift", variables=settings, expect=2)

    report = (tmp_path / "drift-report.md").read_text()
    assert "Nothing was checked. No controller ran." in run.output.rpartition("TASK")[2]
    assert "converge is off, so these settings have no effect: converge_src." in said(run)
    assert ("Nothing has drifted" in report, "- Checked: nothing." in report) == (False, True)
    assert r"no effect: converge\_src" in report


def test_drift_fails_when_every_controller_is_skipped(playbook, bare_plane):
    run = playbook("steadystate.k8s.drift", env={"KUBECONFIG": str(bare_plane.kubeconfig)}, expect=2)

    assert "Nothing was checked. otel_collector was skipped. The cluster does not serve" in run.output


def test_drift_fails_when_no_namespace_exists(playbook, tmp_path):
    run = playbook("steadystate.k8s.drift", variables={"reconcile_namespaces": ["mistyped"]}, expect=2)

    assert "Nothing was checked. None of the namespaces exists: mistyped." in run.output
    assert MISSING in (tmp_path / "drift-report.md").read_text()


def test_the_drift_report_lists_what_was_checked_and_who_changed_it():
    row = {"action": "updated", "kind": "Service", "namespace": "shop", "name": "web", "fields": ["/spec/type"]}
    changes = [{**row, "managers": ["kubectl-edit", "a|b"]}, {**row, "name": "api"}]
    results = {"converge": {"changed": True, "changes": changes}, "otel_collector": {"skipped": True}}

    report = run_module("drift_report", results=results, namespaces=["shop"])

    assert (report["checked"], report["why_nothing_was_checked"]) == (["converge"], "")
    assert "- Checked: converge.\n- Namespaces: shop.\n" in report["markdown"]
    assert r"| Service shop/web | differs | /spec/type | kubectl-edit, a\|b |" in report["markdown"]
    assert "| Service shop/api | differs | /spec/type |" in report["markdown"]


@pytest.mark.oldest
def test_each_run_of_a_play_reports_only_its_own_results(playbook, namespace, tmp_path):
    def attempt(name, **variables):
        keep = {"save_text": {"content": "{{ reconcile_result | to_json }}", "dest": f"{tmp_path}/{name}"}}
        include = {**RECONCILE, "vars": {"reconcile_metrics_textfile": f"{name}.prom", **variables}}
        return {"block": [include], "rescue": [{"ansible.builtin.meta": "noop"}], "always": [keep]}

    tasks = [
        attempt("good"),
        attempt("bad-controller-setting", otel_collector_prune="perhaps"),
        attempt("good-again"),
        attempt("bad-plan", reconcile_disabled_controllers=["otel"]),
        attempt("good-once-more"),
        attempt("bad-switch", otel_collector_enabled="perhaps"),
    ]

    playbook(tasks, variables={"reconcile_namespaces": [namespace], "ansible_python_interpreter": sys.executable})

    for name in ("good", "bad-controller-setting", "good-again", "bad-plan", "good-once-more", "bad-switch"):
        success = int(name.startswith("good"))
        outcome = json.loads((tmp_path / name).read_text())
        assert (outcome["success"], bool(outcome["server_version"])) == (success, success)
        assert {each["status"] for each in outcome["controllers"].values()} <= {"ok" if success else "not_run"}
        assert f"steadystate_reconcile_success {success}.0" in (tmp_path / f"{name}.prom").read_text()


@pytest.mark.oldest
def test_reconcile_asks_once_and_only_about_a_namespace_that_gave_nothing(playbook, cluster, namespace, new_namespace):
    cluster.create(service_monitor("web", namespace))
    empty = new_namespace()

    with cluster.audit() as requests:
        run = playbook("steadystate.k8s.reconcile", variables={"reconcile_namespaces": [namespace, empty, "mistyped"]})

    asked = [request.uri for request in requests if request.resource == "namespaces"]
    assert asked == [f"/api/v1/namespaces/{empty}", "/api/v1/namespaces/mistyped"]
    assert (said(run).count("does not exist"), MISSING in said(run)) == (1, True)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("otel_collector", {"namespaces": ["mistyped"]}),
        ("victoriametrics_convert", {"namespaces": ["mistyped"]}),
        ("vmoperator_cleanup", {"namespaces": ["mistyped"]}),
        ("vmoperator_runner", {"namespaces": ["mistyped"]}),
        ("vmoperator_vm_info", {"namespace": "mistyped"}),
        (
            "pod_metrics",
            {"namespaces": ["mistyped"], "mode": "workloads", "label_selector": "app=web", "kserve_config": {}},
        ),
        ("spark_executor_metrics", {"namespaces": ["mistyped"], "ledger": {"namespace": "default"}}),
        ("kserve_metrics_info", {"namespaces": ["mistyped"]}),
        ("reconcile_report", {"namespaces": ["default", "mistyped"], "started": 0, "server_version": "v1"}),
    ],
)
def test_a_module_warns_about_a_namespace_that_does_not_exist(run, name, arguments):
    warnings = run(name, **arguments, check_mode=True)["warnings"]

    assert [warning.partition(",")[0] for warning in warnings if "does not exist" in warning] == [MISSING]


def test_the_doctor_finds_a_namespace_that_does_not_exist(run, namespace):
    result = run("kserve_metrics_info", namespaces=[namespace, "mistyped"])

    assert [(each["code"], each["object"]) for each in result["findings"]] == [
        ("namespace-missing", "Namespace mistyped")
    ]
    assert result["report"][-1].endswith("Errors: 0. Warnings: 1.")


@pytest.mark.parametrize("name", ["otel_collector", "victoriametrics_convert", "kserve_metrics_info"])
def test_an_account_that_may_not_read_namespaces_gets_no_warning_and_no_error(run, cluster, namespace, name):
    rules = read_manifests(ROOT / "examples/reconcile/roles.yaml")[0]["rules"]
    token = cluster.account(namespace, "humble", rules, cluster_wide=True)

    assert "warnings" not in run(name, namespaces=[namespace, "mistyped"], api_key=token)


@pytest.mark.oldest
def test_src_starts_at_the_playbook_and_the_error_lists_where_it_looked(playbook, cluster, namespace, tmp_path):
    for folder in ("manifests", "plays/defaults"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "map.yaml").write_text(yaml.safe_dump(config_map()))
    role = {"ansible.builtin.include_role": {"name": "steadystate.k8s.converge"}}
    # The role has a folder called defaults too.
    tasks = [{**role, "vars": {"converge_src": [folder]}} for folder in ("defaults", "manifests")]
    (tmp_path / "plays/own.yml").write_text(
        yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    )

    run = playbook(tmp_path / "plays/own.yml", variables={"converge_namespace": namespace}, expect=2)

    assert cluster.get(at(config_map(), namespace))
    assert f"Looked for: {tmp_path}/plays/files/manifests, {tmp_path}/plays/manifests. " in run.output


def test_a_path_means_the_same_in_a_module_of_its_own(playbook, tmp_path, other_python):
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(service_monitor("web", "shop")))

    playbook(
        "steadystate.k8s.convert_offline", variables={"convert_src": "web.yaml", "convert_dest": "out", **other_python}
    )

    assert (tmp_path / "out/web.yaml").exists()


@pytest.mark.oldest
def test_null_workloads_delete_nothing_and_the_roles_default_still_means_discovery(
    playbook, run, cluster, namespace, other_python
):
    cluster.create(inference_service("chat", namespace))
    run("otel_collector", namespaces=[namespace], workloads=None)
    arguments = {"namespaces": [namespace], "workloads": "{{ unset }}", "state": "absent"}
    task = {"steadystate.k8s.otel_collector": arguments, "ignore_errors": True}
    role = {"ansible.builtin.include_role": {"name": "steadystate.k8s.otel_collector"}}

    with cluster.expect_no_writes():
        refused = playbook([task, {**task, "vars": other_python}], variables={"unset": None})
    assert (refused.recap["ignored"], "workloads is null, so nothing was deleted" in refused.output) == (2, True)
    assert cluster.get(collector_named("chat-predictor", namespace))

    playbook([role], variables={"otel_collector_namespaces": [namespace], "otel_collector_state": "absent"})
    assert cluster.get(collector_named("chat-predictor", namespace)) is None
