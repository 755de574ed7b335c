"""Content in the wrong place, in every option of every module and role."""

import importlib
import json
import socket
import sys

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import settings, transport
from tests.support.content import CONTENT, TEXTS, leaked, with_each_leaf_replaced
from tests.support.objects import config_map, deployment, secret, with_meta
from tests.support.running import run_module
from tools.control_plane.certificates import Authority
from tools.control_plane.checkout import ROOT
from tools.generate.plugin_docs import plugins

MODULES = {
    name: module.MODULE
    for name in plugins("modules")
    if hasattr(
        module := importlib.import_module(f"ansible_collections.steadystate.k8s.plugins.modules.{name}"), "MODULE"
    )
}


@pytest.fixture(autouse=True)
def _only_the_test_server(monkeypatch, tmp_path):
    """Content given as a host must reach no name server, and a relative path no folder but the test's."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(transport, "_back_off", lambda tries: 0)
    monkeypatch.chdir(tmp_path)


def complaints(result):
    rows = [row for row in result.get("changes", []) if row["action"] in ("failed", "skipped")]
    return json.dumps([result.get("msg"), result.get("warnings"), rows])


def valid_arguments(name, namespace):
    """Enough for the module to come to its work."""
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner"}
    workload = {"name": "a", "namespace": namespace, "metric_names": ["a"], "owner_reference": owner}
    workload["annotations"] = {"prometheus.kserve.io/path": "/a", "sidecar.opentelemetry.io/inject": "a"}
    own = {
        "converge": {"definition": config_map()},
        "lease": {"name": "lock", "holder": "me"},
        "operator_status": {"api_version": "example.test/v1", "kind": "Widget", "name": "a", "status": {"a": 1}},
        "otel_collector": {"workloads": [workload], "kserve_config": {"resource": {"cpuLimit": "1"}}},
        "pod_metrics": {"mode": "webhook", "label_selector": {"app": "web"}},
        "reconcile_plan": {"leader_election": True, "lease_namespace": namespace},
        "reconcile_report": {"started": 1},
        "spark_executor_metrics": {"ledger": {"namespace": namespace}},
        "victoriametrics_config_files": {"src": str(ROOT / "examples" / "victoriametrics"), "dest": "out"},
        "victoriametrics_convert_files": {"src": ".", "dest": "out"},
        "vmoperator_assignment": {"pool": "a", "user": "b"},
        "vmoperator_console": {"name": "a", "user": "b", "dest": "a.vv"},
        "vmoperator_runner": {"load_balancer_service": {"labels": {"a": "b"}}},
        "vmoperator_vm": {"name": "a", "state": "running"},
    }
    scope = {"namespace": namespace, "namespaces": [namespace]}
    return {**{key: value for key, value in scope.items() if key in MODULES[name].options}, **own.get(name, {})}


def with_each_option(spec, content):
    for name, option in spec.items():
        yield {name: content}
        if option["type"] == "list":
            yield {name: [content]}
        if option["type"] == "dict":
            yield from ({name: inner} for inner in with_each_option(option.get("options", {}), content))


@pytest.mark.parametrize("name", MODULES)
def test_no_module_quotes_content_from_any_option(name, plane, namespace):
    module, valid = MODULES[name], valid_arguments(name, namespace)
    connection = {} if module.offline else {"kubeconfig": json.loads(plane.kubeconfig.read_text())}
    # Every module passes the connection options to the same code.
    spec = module.argument_spec if name == "cluster_info" else {**module.options, **module.internal_options}

    results = [
        run_module(name, check_mode=True, **{**connection, **valid, **wrong})
        for content in CONTENT.values()
        for wrong in [*with_each_option(spec, content), *with_each_leaf_replaced(valid, content)]
    ]

    assert any(result.get("failed") for result in results)
    assert [text for text in map(complaints, results) if leaked(text)] == []


def test_no_variable_of_the_connection_is_quoted(plane, monkeypatch):
    variables = [name for names in settings._VARIABLES.values() for name in names]
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    results = []
    for variable in [*variables, "KUBECONFIG", "STEADYSTATE_OPERATOR_RESOURCE"]:
        for text in TEXTS.values():
            with monkeypatch.context() as patch:
                patch.setenv(variable, text)
                results.append(run_module("vmoperator_vm_info", namespace="default"))

    assert any(result.get("failed") for result in results)
    assert [text for text in map(complaints, results) if leaked(text)] == []


@pytest.mark.parametrize("key", ["certificate-authority", "client-certificate", "client-key", "tokenFile"])
@pytest.mark.parametrize("form", TEXTS)
def test_content_under_a_path_of_a_kubeconfig_file_is_not_quoted(run, plane, tmp_path, key, form):
    config = json.loads(plane.kubeconfig.read_text())
    section = "cluster" if key == "certificate-authority" else "user"
    config[f"{section}s"][0][section].update({key: TEXTS[form], f"{key}-data": None})
    (tmp_path / "config").write_text(json.dumps(config))

    message = run("cluster_info", kubeconfig="config", fails=True)["msg"]

    assert message == f"The {key.replace('File', ' file')} must be the path of a file, not its content."


@pytest.mark.parametrize("option", ["kubeconfig", "ca_cert", "client_key"])
def test_a_mistyped_path_is_named_with_the_folder_that_it_starts_at(run, tmp_path, option):
    assert str(tmp_path / "Prod/EU1.pem") in run("cluster_info", **{option: "Prod/EU1.pem"}, fails=True)["msg"]


SLIPPED = {"password": "hunter2 tiger"}


@pytest.mark.parametrize(
    "manifest",
    [
        pytest.param({**secret(), "stringdata": SLIPPED}, id="mistyped-key"),
        pytest.param({**secret(), **SLIPPED}, id="top-level"),
        pytest.param({**secret(), "type": SLIPPED}, id="type"),
        pytest.param({**secret(), "immutable": SLIPPED["password"]}, id="immutable"),
        pytest.param({**secret(), "stringData": {"password: hunter2": "x"}}, id="in-the-key"),
        pytest.param(with_meta(secret(), stringData=SLIPPED), id="metadata"),
        pytest.param(with_meta(secret(), labels=SLIPPED), id="labels"),
        pytest.param(with_meta(secret(), finalizers=SLIPPED), id="finalizers"),
        pytest.param(with_meta(secret(), ownerReferences=[SLIPPED]), id="owners"),
        pytest.param(with_meta(secret(), name=SLIPPED), id="name"),
        pytest.param(with_meta(secret(), namespace=SLIPPED), id="namespace"),
        pytest.param(with_meta(deployment(), labels={"key": TEXTS["pem"]}), id="another-kind"),
    ],
)
def test_a_value_that_slipped_under_another_key_is_not_quoted(converge, manifest):
    assert not leaked(json.dumps(converge(manifest, fails=True)))


def test_ca_cert_is_enforced_whatever_the_kubeconfig_says(run, plane, tmp_path, monkeypatch):
    config = json.loads(plane.kubeconfig.read_text())
    config["clusters"][0]["cluster"] = {"server": plane.url, "insecure-skip-tls-verify": True}
    stranger = str(Authority(tmp_path).cert)

    run("cluster_info", kubeconfig=config)
    run("cluster_info", kubeconfig=config, ca_cert=str(plane.authority.cert))
    run("cluster_info", kubeconfig=config, ca_cert=stranger, validate_certs=False)
    assert "not trusted" in run("cluster_info", kubeconfig=config, ca_cert=stranger, fails=True)["msg"]
    monkeypatch.setenv("K8S_AUTH_SSL_CA_CERT", stranger)
    assert "not trusted" in run("cluster_info", kubeconfig=config, fails=True)["msg"]


@pytest.mark.oldest
def test_ansible_shows_no_content_at_any_verbosity(playbook, namespace, tmp_path):
    (tmp_path / "content.json").write_text(json.dumps({"content": CONTENT}))
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (tmp_path / "python").chmod(0o755)

    def task(module, form, option, **arguments):
        return {f"steadystate.k8s.{module}": {option: f"{{{{ content['{form}'] }}}}", **arguments}}

    in_process = [
        *(task("converge", form, "src") for form in CONTENT),
        task("defaults_info", "yaml", "format"),
        task("defaults_info", "pem", "dest"),
    ]
    as_modules = [
        task("cluster_info", "base64", "ssl_ca_cert"),
        task("cluster_info", "pem", "validate_certs"),
        task("lease", "yaml", "name", namespace=namespace, holder="me"),
        task("victoriametrics_convert_files", "mapping", "src", dest="out"),
    ]
    other_python = {"ansible_python_interpreter": str(tmp_path / "python")}
    tasks = [{"block": [*in_process, {"block": as_modules, "vars": other_python}], "ignore_errors": True}]

    run = playbook(tasks, "-vvvvv", "-e", "@content.json", env={"ANSIBLE_NO_TARGET_SYSLOG": "true"})

    assert run.recap["ignored"] == len(in_process) + len(as_modules)
    assert ("AnsiballZ" in run.output, "Traceback" in run.output) == (True, False)
    assert "Give a manifest's text as definition" in run.output
    assert not leaked(run.output)


@pytest.mark.oldest
def test_no_role_quotes_content_from_any_variable(playbook, tmp_path):
    (tmp_path / "content.json").write_text(json.dumps({"content": TEXTS["yaml"] + TEXTS["pem"]}))
    specs = {path.parts[-3]: yaml.safe_load(path.read_text()) for path in ROOT.glob("roles/*/meta/argument_specs.yml")}
    converge = specs["converge"]["argument_specs"]["main"]["options"]
    tasks = [
        {
            "block": [
                {
                    "ansible.builtin.include_role": {"name": f"steadystate.k8s.{role}"},
                    "vars": dict.fromkeys(spec["argument_specs"]["main"]["options"], "{{ content }}"),
                }
            ],
            "rescue": [{"ansible.builtin.debug": {"msg": "It was refused."}}],
        }
        for role, spec in specs.items()
    ]

    as_controller = {"converge_enabled": True, **dict.fromkeys(converge, "{{ content }}")}
    reconcile = {"ansible.builtin.include_role": {"name": "steadystate.k8s.reconcile"}, "vars": as_controller}
    tasks.append({**tasks[0], "block": [reconcile]})

    run = playbook(tasks, "-vvv", "-e", "@content.json")

    assert run.output.count('"msg": "It was refused."') == len(tasks)
    assert "value of otel_collector_state must be one of: present, absent, got: [not shown" in run.output
    assert not leaked(run.output)
