"""The role converge with several sets."""

import json

import pytest

from tests.support.objects import at, config_map, service
from tools.control_plane.admin_client import ref

PASSWORD = "correct-horse-battery"


def role(name, **variables):
    """Tasks that run the role, and write its result to <name>.json even if it fails."""
    include = {"name": "steadystate.k8s.converge", "apply": {"ignore_errors": True}}
    content = "{{ converge_result | to_json }}"
    keep = {"save_text": {"dest": f"{name}.json", "content": content}}
    return [{"ansible.builtin.include_role": include, "vars": variables}, keep]


def statuses(result):
    return [each["status"] for each in result["sets"]]


@pytest.fixture
def result(tmp_path):
    return lambda name: json.loads((tmp_path / f"{name}.json").read_text())


@pytest.mark.oldest
def test_sets_are_previewed_applied_and_pruned_in_order_under_reconcile(playbook, cluster, namespace, tmp_path):
    new = f"{namespace}-new"
    secret = {**ref("v1", "Secret", "login", new), "stringData": {"password": PASSWORD}}
    sets = [
        {"apply_set": "base", "definition": [ref("v1", "Namespace", new), config_map("old")]},
        {"apply_set": "app", "definition": [secret]},
    ]
    settings = {"converge_enabled": True, "converge_namespace": namespace, "converge_prune": True}
    settings["reconcile_disabled_controllers"] = ["otel_collector", "victoriametrics_convert"]

    def run(name, *arguments, expect=0):
        (tmp_path / "settings.json").write_text(json.dumps({**settings, "converge_sets": sets}))
        return playbook(f"steadystate.k8s.{name}", "-e", "@settings.json", *arguments, expect=expect)

    with cluster.expect_no_writes():
        preview = run("drift", expect=2)
    report = (tmp_path / "drift-report.md").read_text()
    first = run("reconcile", "--diff", "-vvv")
    sets[0]["definition"].pop()
    second = run("reconcile")

    assert f"| Secret {new}/login | missing |" in report
    assert "Could not be checked" not in report
    assert PASSWORD not in preview.output + first.output + report
    [row] = [line.split() for line in second.output.splitlines() if line.strip().startswith('"converge ')]
    assert row[1:6] == ["changed", "0", "0", "1", "2"]
    assert "old" not in [each["metadata"]["name"] for each in cluster.list("v1", "ConfigMap", namespace)]
    assert cluster.get(secret)["data"].keys() == {"password"}


@pytest.mark.oldest
def test_a_failed_set_stops_the_later_ones_and_module_defaults_still_count(playbook, cluster, namespace, result):
    sets = [{"definition": each} for each in (config_map("first"), service(portz=1), config_map("last"))]
    defaults = {"steadystate.k8s.converge": {"namespace": "{{ place }}", "context": "{{ omit }}"}}
    tasks = [*role("sets", converge_sets=sets), *role("single", converge_definition=config_map("single"))]

    playbook([{"block": tasks, "module_defaults": defaults, "vars": {"place": namespace}}])

    merged = result("sets")
    assert statuses(merged) == ["changed", "failed", "not_run"]
    assert (merged["changed"], merged["summary"]["created"], merged["summary"]["failed"]) == (True, 1, 1)
    assert [row["name"] for row in merged["changes"]] == ["first", "web"]
    assert merged["msg"].startswith(f"converge_sets[1]: Service {namespace}/web")
    assert {each["metadata"]["name"] for each in cluster.list("v1", "ConfigMap", namespace)} == {"first", "single"}
    assert "sets" not in result("single")


def test_every_set_is_checked_before_the_first_request(playbook, cluster, namespace, result, tmp_path):
    (tmp_path / "undefined.yaml.j2").write_text("kind: {{ nothing }}")
    good = {"definition": at(config_map(), namespace), "namespace": namespace, "apply_set": "shop"}
    cases = {
        "converge_sets[1]: Unsupported parameters: prun": {"converge_sets": [good, {**good, "prun": True}]},
        "converge_sets[1]: src: absent was not found": {"converge_sets": [good, {"src": "absent"}]},
        "converge_sets[1]: template: ": {"converge_sets": [good, {"template": "undefined.yaml.j2"}]},
        "converge_sets[1]: definition": {"converge_sets": [good, {"definition": {"kind": "ConfigMap"}}]},
        "converge_sets[1] has the apply_set of converge_sets[0]": {"converge_sets": [good, {**good, "prune": True}]},
        "converge_src cannot be combined with converge_sets": {"converge_sets": [good], "converge_src": ["."]},
    }

    with cluster.audit() as requests:
        playbook([task for number, variables in enumerate(cases.values()) for task in role(number, **variables)])

    assert [result(number)["msg"][: len(start)] for number, start in enumerate(cases)] == list(cases)
    assert requests == []


def test_reconcile_refuses_a_set_that_names_another_cluster(playbook, plane):
    sets = [{"definition": at(config_map(), "default"), "context": "another"}]
    settings = {"converge_enabled": True, "converge_sets": sets, "reconcile_kubeconfig": str(plane.kubeconfig)}

    with plane.cluster.audit() as requests:
        run = playbook("steadystate.k8s.reconcile", variables=settings, expect=2)

    assert ("converge_sets[0]: context cannot be combined" in run.output, requests) == (True, [])


def test_sets_run_in_a_process_of_their_own_too(playbook, cluster, namespace, result, other_python):
    sets = [{"definition": config_map(name)} for name in ("first", "second")]

    playbook(role("sets", converge_sets=sets, converge_namespace=namespace), variables=other_python)

    assert (statuses(result("sets")), result("sets")["summary"]["created"]) == (["changed", "changed"], 2)
    assert len(cluster.list("v1", "ConfigMap", namespace)) == 2
