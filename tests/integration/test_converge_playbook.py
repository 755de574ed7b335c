"""Behaviour that needs ansible-playbook, with the module running in-process and as a separate process."""

import base64
import json
import subprocess
import sys

import pytest
import yaml

from tests.support.objects import at, config_map, secret, widget
from tools.control_plane.checkout import with_collection

pytestmark = pytest.mark.oldest
CANARY = "canary-7be2d0"
RULE = config_map("rule", text="{{ $labels.x }} {% raw %}", json='{"a": 1}', date="2024-01-01", number="3")


@pytest.fixture
def other_python(tmp_path):
    """An interpreter that is not the playbook's, so that the module runs as a process. It keeps the system log here."""
    (tmp_path / "spy").mkdir()
    (tmp_path / "spy" / "syslog.py").write_text(
        "LOG_USER = LOG_INFO = 0\n"
        "def openlog(*arguments): pass\n"
        f"def syslog(level, text): print(text, file=open({str(tmp_path / 'syslog')!r}, 'a'), flush=True)\n"
    )
    (tmp_path / "spy" / "sitecustomize.py").write_text(
        "import runpy, sys, types\n"
        "sys.modules['systemd'] = None\n"
        f"sys.modules['syslog'] = types.SimpleNamespace(**runpy.run_path({str(tmp_path / 'spy' / 'syslog.py')!r}))\n"
    )
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH={tmp_path / "spy"} exec {sys.executable} "$@"\n')
    python.chmod(0o755)
    return str(python)


@pytest.fixture(params=["in-process", "another-interpreter"])
def interpreter(request, other_python):
    return {"ansible_python_interpreter": other_python if request.param != "in-process" else sys.executable}


def converge(**arguments):
    return {"steadystate.k8s.converge": arguments}


def test_files_arrive_intact_and_no_secret_is_shown_or_logged(
    playbook, plane, cluster, namespace, tmp_path, interpreter
):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "app.yaml").write_text(yaml.safe_dump_all([RULE, secret(key=CANARY)]))
    (tmp_path / "vars.json").write_text(json.dumps({"hidden": CANARY, "token": plane.token}))
    common = {"namespace": namespace, "api_key": "{{ token }}"}
    own = {"converge_enabled": True, "converge_namespace": namespace, "reconcile_namespaces": [namespace]}
    own["converge_definition"] = secret("by-role", key="{{ hidden }}")
    tasks = [
        {"ansible.builtin.include_role": {"name": "steadystate.k8s.reconcile"}, "vars": own},
        converge(src="app.yaml", **common, return_objects=True),
        converge(definition=secret(key="new-{{ hidden }}"), **common),
        {
            **converge(definition={**secret(key="{{ hidden }}"), "typo": "{{ hidden }}"}, **common),
            "ignore_errors": True,
        },
        {**converge(definition=secret(key="{{ hidden }}"), **common, state="nonsense"), "ignore_errors": True},
    ]

    run = playbook(tasks, "-vvv", "--diff", "-e", "@vars.json", variables=interpreter)

    assert (run.recap["changed"], run.recap["ignored"]) == (3, 2)
    assert cluster.get(at(RULE, namespace))["data"] == RULE["data"]
    is_module = interpreter["ansible_python_interpreter"] != sys.executable
    assert ("AnsiballZ" in run.output, (tmp_path / "syslog").exists()) == (is_module, is_module)
    shown = run.output + ((tmp_path / "syslog").read_text() if is_module else "")
    for text in (CANARY, f"new-{CANARY}", plane.token):
        assert text not in shown
        assert base64.b64encode(text.encode()).decode().rstrip("=") not in shown
    assert "Traceback" not in shown


def test_task_keywords_behave(playbook, plane, cluster, namespace, tmp_path, other_python):
    def make(name, **keywords):
        environment = {"K8S_AUTH_KUBECONFIG": str(plane.kubeconfig)}
        return {**converge(definition=config_map(name), namespace=namespace), "environment": environment, **keywords}

    connection = {"kubeconfig": str(plane.kubeconfig)}
    (tmp_path / "hosts").write_text(f"bastion ansible_connection=local ansible_python_interpreter={other_python}\n")
    tasks = [
        make("environment"),
        {**make("leaked"), "environment": {}, "register": "without", "failed_when": "'kubeconfig' not in without.msg"},
        make("grouped", environment={}, module_defaults={"group/steadystate.k8s.cluster": connection}),
        make("quiet", no_log=True),
        make("async", **{"async": 60, "poll": 1}),
        make("previewed", check_mode=True),
        make("delegated", delegate_to="bastion"),
    ]

    run = playbook(tasks, "-v", "--diff", "-i", "hosts", env={"KUBECONFIG": str(tmp_path / "absent")})

    made = {found["metadata"]["name"] for found in cluster.list("v1", "ConfigMap", namespace)}
    assert made == {"environment", "grouped", "quiet", "async", "delegated"}
    assert "quiet" not in run.output
    assert "ASYNC OK" in run.output
    assert (tmp_path / "syslog").read_text().count("Invoked with") == 1


def test_the_role_finds_vaulted_files_beside_the_playbook(playbook, plane, cluster, namespace, tmp_path):
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests" / "login.yaml").write_text(yaml.safe_dump(secret(key="value")))
    (tmp_path / "password").write_text("open sesame")
    vault = ["--vault-password-file", "password"]
    encrypt = ["ansible-vault", "encrypt", *vault, "manifests/login.yaml"]
    environment = with_collection(plane.environment())
    subprocess.run(encrypt, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    role = {"ansible.builtin.include_role": {"name": "steadystate.k8s.converge"}}
    variables = {"converge_src": ["manifests"], "converge_namespace": namespace}

    assert "no vault password opens it" in playbook([role], variables=variables, expect=2).output
    playbook(
        [role, {"ansible.builtin.assert": {"that": "converge_result.summary.created == 1"}}],
        *vault,
        variables=variables,
    )

    assert cluster.get(at(secret(), namespace))["data"] == {"key": "dmFsdWU="}


def test_the_filters_work_in_templates(playbook):
    holds = [
        "old | steadystate.k8s.manifest_diff(new) == ['/data/a']",
        "({'name': 'a'} | steadystate.k8s.otel_collector(['m'], config)).spec.resources.limits.cpu == '500m'",
    ]
    variables = {"old": config_map(a="1"), "new": config_map(a="2"), "config": {"resource": {"cpuLimit": "0.5"}}}

    assert playbook([{"ansible.builtin.assert": {"that": holds}}], variables=variables).recap["ok"] == 1


@pytest.mark.parametrize("looping", ["the task", "an include"])
def test_a_loop_cannot_prune_one_set_but_may_have_a_set_for_each_item(playbook, cluster, namespace, tmp_path, looping):
    def looped(apply_set, items):
        task = converge(definition=config_map("{{ item }}"), namespace=namespace, apply_set=apply_set, prune=True)
        if looping == "the task":
            return {**task, "loop": items, "ignore_errors": True}
        (tmp_path / f"{len(apply_set)}.yml").write_text(yaml.safe_dump([{**task, "ignore_errors": True}]))
        return {"ansible.builtin.include_tasks": f"{len(apply_set)}.yml", "loop": items}

    tasks = [
        looped("{{ item }}", ["a", "b"]),
        looped("one", ["first", "second"]),
        looped("alone", ["x"]),
        looped("alone", ["y"]),
    ]
    run = playbook(tasks)

    names = {found["metadata"]["name"] for found in cluster.list("v1", "ConfigMap", namespace)}
    assert {name for name in names if not name.startswith("steadystate-set-")} == {"a", "b", "first", "second", "y"}
    assert (run.recap["ignored"], "gives the apply_set one another input" in run.output) == (1, True)


def test_an_empty_file_stops_the_prune_wherever_the_module_runs(playbook, run, namespace, tmp_path, interpreter):
    options = {"namespace": namespace, "apply_set": "shop", "prune": True}
    run("converge", definition=[config_map("base"), config_map("extra")], **options)
    (tmp_path / "base.yaml").write_text(json.dumps(config_map("base")))
    (tmp_path / "extra.yaml").write_text("")

    failed = playbook([converge(src=["base.yaml", "extra.yaml"], **options)], variables=interpreter, expect=2)

    assert f"Nothing was pruned, because {tmp_path / 'extra.yaml'} is empty" in failed.output


def test_the_tasks_of_a_run_share_only_the_discovery_that_cannot_change(playbook, cluster, namespace):
    task = {"steadystate.k8s.converge": {"namespace": namespace, "definition": [config_map(), widget(size=1)]}}

    with cluster.audit() as requests:
        playbook([task, task])

    assert [each.uri for each in requests if not each.resource] == ["/api/v1", *["/apis/example.test/v1"] * 2]


@pytest.mark.oldest
def test_python_keeps_the_engines_bytecode(playbook, tmp_path):
    environment = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path / "bytecode")}

    playbook([{"steadystate.k8s.cluster_info": {}}], env=environment)

    assert len(list(tmp_path.glob("bytecode/**/module_utils/_cluster/transport.*.pyc"))) == 1
