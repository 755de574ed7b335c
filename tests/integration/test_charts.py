"""The source `helm`, through the real Helm 3 and Helm 4."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.charts import PASSWORD, SETTINGS, serving, write_chart, write_files
from tests.support.objects import at, config_map, deployment, gadget, gadget_crd, rule, secret, service, with_meta
from tests.support.running import actions, warned

SECRET_VALUE = "correct-horse-battery"


@pytest.fixture(autouse=True, params=[3, 4], ids=["helm3", "helm4"])
def _helm(request, renderers, monkeypatch, tmp_path):
    renderers(request.param)
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm" / name))


@pytest.fixture
def helm(plane, namespace):
    def helm(*arguments):
        command = ["helm", "-n", namespace, *map(str, arguments)]
        return subprocess.run(command, env=plane.environment(), check=True, capture_output=True, text=True).stdout

    return helm


@pytest.fixture
def install(as_set):
    def install(chart, entry=None, **options):
        return as_set(helm=[{"chart": chart, "release": "shop", **(entry or {})}], **options)

    return install


@pytest.fixture
def live(cluster, namespace):
    return lambda manifest: cluster.get(at(manifest, namespace))


def hook(manifest, events):
    return with_meta(manifest, annotations={"helm.sh/hook": events})


def test_a_chart_from_a_repository_is_installed_rests_and_is_removed(install, helm, live, cluster, predicted, tmp_path):
    precious = with_meta(config_map("precious"), annotations={"helm.sh/resource-policy": "keep"})
    for version, more in (("1.0.0", [precious]), ("2.0.0", [service()])):
        chart = write_chart(tmp_path / version, PASSWORD, SETTINGS, *more, version=version)
        helm("package", chart, "-d", tmp_path / "repo")
    helm("repo", "index", tmp_path / "repo")
    write_files(
        tmp_path, {"a.yaml": {"data": {"a": "file", "b": "file"}}, "b.yaml": {"data": {"b": "later", "c": "later"}}}
    )
    with serving(tmp_path / "repo") as url:
        files = [str(tmp_path / name) for name in ("a.yaml", "b.yaml")]
        entry = {
            "repo": url,
            "version": "1.0.0",
            "values_files": files,
            "values": {"data": {"c": "caf\u00e9 \U0001f600"}},
        }

        installed = predicted(install, "tiny", entry)
        with cluster.expect_no_writes():
            assert install("tiny", entry)["changed"] is False
        data = live(config_map())["data"]
        removed = predicted(install, "tiny", entry, state="absent")

    assert actions(installed) == dict.fromkeys(["password", "settings", "precious"], "created")
    assert data == {"a": "file", "b": "later", "c": "caf\u00e9 \U0001f600", "text": "last line\n"}
    assert actions(removed) == {"password": "deleted", "settings": "deleted", "precious": "skipped"}


def test_a_release_is_taken_over_with_no_new_pods_and_no_new_password(install, helm, live, tmp_path):
    chart = write_chart(tmp_path / "chart", PASSWORD, SETTINGS, deployment(), service())
    helm("install", "shop", chart, "--set", "data.colour=red")
    before = [live(deployment())["spec"], live(secret("password"))["data"], live(service())["spec"]]

    taken = install(chart, {"values": {"data": {"colour": "red"}}})
    later = install(chart)

    assert [live(deployment())["spec"], live(secret("password"))["data"], live(service())["spec"]] == before
    assert {field.split("/")[1] for row in taken["changes"] for field in row["fields"]} == {"metadata"}
    assert (warned(taken), actions(later)) == ("", {"settings": "updated"})
    assert (live(config_map())["data"], helm("list", "-q")) == ({"text": "last line\n"}, "shop\n")


def test_an_object_of_another_release_is_refused_before_any_write(install, helm, live, cluster, tmp_path):
    helm("install", "other", write_chart(tmp_path / "other", config_map(theirs="1")))

    with cluster.expect_no_writes():
        refused = install(write_chart(tmp_path / "chart", config_map(ours="1"), service()), fails=True)

    assert (refused["reason"], "the release other" in refused["msg"]) == ("OtherRelease", True)
    assert live(config_map())["data"] == {"theirs": "1"}


def test_a_chart_sees_the_cluster_even_while_its_own_kind_is_new(install, live, cluster, namespace, tmp_path):
    group = f"{namespace}.example.test"
    cluster.create(at(secret("password", value="old"), namespace), manager="by-hand")
    facts = config_map(
        own=f'{{{{ .Capabilities.APIVersions.Has "{group}/v1" }}}}',
        gone='{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}',
        version="{{ .Capabilities.KubeVersion.Version }}",
        install="{{ .Release.IsInstall }}",
    )
    chart = write_chart(tmp_path, PASSWORD, facts, gadget(group, size=1), **{"crds/gadget.yaml": gadget_crd(group)})
    with cluster.expect_no_writes():
        preview = install(chart, adopt_managers=["by-hand"], check_mode=True)

    result = install(chart, adopt_managers=["by-hand"])

    assert (actions(result), result["summary"]) == (actions(preview), preview["summary"])
    version = cluster.request("GET", "/version")["gitVersion"]
    assert live(facts)["data"] == {"own": "true", "gone": "false", "version": version, "install": "true"}
    assert (live(secret("password"))["data"], install(chart)["changed"]) == ({"value": "b2xk"}, False)


def test_a_secret_that_is_an_install_hook_is_generated_once(install, tmp_path):
    generated = hook(secret("token", value="{{ randAlphaNum 24 }}"), "pre-install")
    smoke_test = hook({"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "test-"}}, "test")
    chart = write_chart(tmp_path, generated, smoke_test, config_map())

    first, second = install(chart), install(chart)

    assert actions(first) == {"token": "created", "settings": "created"}
    assert second["changed"] is False


def test_a_failure_gives_helms_reason_without_a_value_and_writes_nothing(install, cluster, tmp_path):
    chart = write_chart(tmp_path, '{{ fail (printf "the password %s is too weak" .Values.password) }}')

    with cluster.expect_no_writes():
        result = install(chart, {"values": {"password": SECRET_VALUE}}, definition=config_map(), fails=True)

    assert (result["reason"], "is too weak" in result["msg"]) == ("SourceFailed", True)
    assert SECRET_VALUE not in json.dumps(result)


def test_helm_runs_as_the_tasks_user_with_nothing_secret_in_its_command(
    plane, cluster, namespace, install, tmp_path, monkeypatch
):
    spy = tmp_path / "bin/helm"
    write_files(
        tmp_path,
        {"bin/helm": f'#!/bin/sh\necho "$@" $(stat -c %a .) >> {tmp_path}/seen\nexec {shutil.which("helm")} "$@"\n'},
    )
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HELM_KUBETOKEN", plane.token)
    token = cluster.account(namespace, "tenant", [rule("get list create patch", "", "configmaps", "secrets")])
    chart = write_chart(tmp_path / "chart", PASSWORD.replace('"Secret"', '"Service"'))

    result = install(chart, {"values": {"password": SECRET_VALUE}}, host=plane.url, api_key=token, fails=True)

    rendering = (tmp_path / "seen").read_text().splitlines()[-1]
    assert ("forbidden" in result["msg"], result["reason"]) == (True, "SourceFailed")
    assert (SECRET_VALUE in rendering, token in rendering, rendering.endswith(" 700")) == (False, False, True)


def test_a_vaulted_file_of_values_reaches_a_module_in_another_process(
    playbook, live, namespace, tmp_path, other_python
):
    write_chart(tmp_path / "files/chart", SETTINGS, secret(value="{{ .Values.password }}"))
    write_files(tmp_path, {"values.yaml": {"password": SECRET_VALUE, "data": {"a": "1"}}, "key": "open"})
    environment = {"ANSIBLE_VAULT_PASSWORD_FILE": str(tmp_path / "key")}
    vault = [os.path.join(os.path.dirname(sys.executable), "ansible-vault"), "encrypt", tmp_path / "values.yaml"]
    subprocess.run(vault, env={**os.environ, **environment}, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    task = {"helm": [{"chart": "chart", "release": "shop", "values_files": ["values.yaml"]}], "namespace": namespace}

    run = playbook([{"steadystate.k8s.converge": task}], "-vvv", "--diff", env=environment, variables=other_python)

    assert (live(config_map())["data"]["a"], SECRET_VALUE in run.output) == ("1", False)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"release": "--set=a"}, "helm[0].release: '--set=a' is not a release's name"),
        ({"repo": "https://user:pass@charts.example.test"}, "a login in a URL"),
        ({"values_files": ["/no/such/file"]}, "/no/such/file: this cannot be read"),
    ],
)
def test_a_bad_entry_is_refused_before_any_request(install, entry, message):
    result = install("tiny", entry, fails=True)

    assert (message in result["msg"], result["api"]["reads"]) == (True, 0)


def test_a_missing_program_gets_one_line(install, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    result = install("tiny", fails=True)

    assert (result["reason"], "Install Helm" in result["msg"], "\n" in result["msg"]) == ("MissingProgram", True, False)
