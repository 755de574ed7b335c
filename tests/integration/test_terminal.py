"""What a person sees of a run: in the terminal, and in the callback preview's Markdown."""

import re

import pytest

from tests.support.objects import config_map, container, deployment, secret, with_meta

PREVIEW = {"ANSIBLE_CALLBACKS_ENABLED": "steadystate.k8s.preview", "STEADYSTATE_PREVIEW_FILE": "out.md"}


def lines_of(run):
    return re.findall(r"^\[localhost\] (.*)", run.output, re.MULTILINE)


def web(version):
    env = [{"name": "DB_PASSWORD", "value": f"swordfish{version}"}]
    pod = {"containers": [container(image=f"registry.example/shop/app:{version}", env=env)]}
    return with_meta(deployment(pod=pod), labels={"app.kubernetes.io/version": version})


@pytest.mark.oldest
def test_a_preview_names_every_delete_first_and_ends_with_the_totals(playbook, as_set, namespace, tmp_path):
    as_set(web("1"), secret(password="first"), *(secret(f"old-{number:02}") for number in range(56)))
    objects = [web("2"), secret(password="second"), *(config_map(f"new-{number:02}") for number in range(60))]
    options = {"definition": objects, "namespace": namespace, "apply_set": "shop", "prune": True}

    run = playbook([{"steadystate.k8s.converge": options}], "--check", "--diff", env=PREVIEW)

    lines = lines_of(run)
    assert lines[:56] == [f"would delete Secret {namespace}/old-{number:02}" for number in range(56)]
    assert lines[56:59] == [
        f"would update Deployment {namespace}/web: spec.template.spec.containers.app.image app:1 -> app:2, "
        "spec.template.spec.containers.app.env.DB_PASSWORD.value, metadata.labels[app.kubernetes.io/version] 1 -> 2",
        f"would update Secret {namespace}/login: data.password",
        f"would create ConfigMap {namespace}/new-00",
    ]
    assert lines[-2:] == ["and 12 more: 12 to create", "in all: 60 to create, 2 to update, 56 to delete"]
    text = (tmp_path / "out.md").read_text()
    assert re.findall("^#+ (.*)", text, re.MULTILINE) == ["Preview", "Deletes", "Plans", "Changes", "Diffs"]
    assert (text.count("- would delete `Secret "), text.count("<details>")) == (56, 118)


@pytest.mark.oldest
def test_a_failed_rollout_shows_its_write_and_then_its_failure_once(playbook, converge, namespace, tmp_path):
    converge(web("1"))
    options = {"definition": web("2"), "namespace": namespace, "wait": True, "wait_timeout": 0}

    run = playbook([{"steadystate.k8s.converge": options}], expect=2, env=PREVIEW)

    assert run.output.count("replicas is 0 of 1") == 1
    assert run.output.index(f"[localhost] updated Deployment {namespace}/web: ") < run.output.index("replicas is 0")
    assert len(lines_of(run)) == 1  # One object needs no totals.
    text = (tmp_path / "out.md").read_text()
    assert ("## Changes that were made" in text, text.count("replicas is 0 of 1")) == (True, 1)


def test_a_result_that_a_later_task_can_read_keeps_each_rows_message(playbook, namespace):
    task = {"steadystate.k8s.converge": {"definition": config_map("Bad_Name"), "namespace": namespace}}
    check = {"ansible.builtin.assert": {"that": ["registered.changes[0].msg == ansible_failed_result.changes[0].msg"]}}

    playbook([{**task, "register": "registered", "ignore_errors": True}, {"block": [task], "rescue": [check]}])


def test_a_missing_namespace_is_named_with_the_option_that_creates_it(as_set, converge):
    for task in (as_set, converge):
        message = task(config_map(), namespace="absent", fails=True)["msg"]

        assert re.search(r'namespaces? "?absent"? .*create_namespace=true', message)


def test_a_reconcile_of_one_cluster_has_no_empty_play_and_a_table_in_lines(playbook, namespace):
    variables = {
        "converge_enabled": True,
        "converge_definition": config_map("Bad_Name"),
        "converge_namespace": namespace,
    }

    run = playbook("steadystate.k8s.reconcile", variables={**variables, "reconcile_namespaces": [namespace]}, expect=2)

    assert "no hosts matched" not in run.output
    assert re.search(r'^ +"converge +failed +0 ', run.output, re.MULTILINE)
