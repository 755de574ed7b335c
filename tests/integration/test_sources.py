"""The sources `template` and `kustomize`, and the lines that a task prints."""

import json
import os

import pytest

from tests.support.charts import write_files
from tests.support.objects import at, config_map, secret, stateful_set
from tests.support.running import actions
from tools.control_plane.binaries import find_kubectl

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: "


@pytest.mark.oldest
@pytest.mark.parametrize("in_another_process", [False, True])
def test_templates_are_rendered_once_and_plain_files_never(
    playbook, cluster, namespace, tmp_path, other_python, in_another_process
):
    files = {
        "templates/app/a.yaml.j2": "\ufeff"
        + HEAD
        + 'a\r\ndata:\r\n  text: "{{ word | upper }} {% raw %}{{ x }}{% endraw %}"\r\n',
        "templates/app/b.yaml": HEAD + 'b\ndata:\n  text: "{{ $labels.pod }}"\n',
        "templates/app/off.j2": "{% if false %}" + HEAD + "off{% endif %}",
        "named.yaml": "{{ dict(apiVersion='v1', kind='ConfigMap', metadata={'name': word}, data={'text': 'c'}) }}",
    }
    write_files(tmp_path, files)
    options = {"template": ["app", "named.yaml"], "namespace": namespace, "apply_set": "shop", "prune": True}
    task = {"steadystate.k8s.converge": options, "vars": {"word": "hello"}}

    run = playbook([task, task], variables=other_python if in_another_process else None)

    texts = [cluster.get(at(config_map(name), namespace))["data"]["text"] for name in ("a", "b", "hello")]
    assert (texts, run.recap["changed"]) == (["HELLO {{ x }}", "{{ $labels.pod }}", "c"], 1)
    assert (run.output.count(f"[localhost] created ConfigMap {namespace}/"), "WARNING" in run.output) == (3, False)


@pytest.mark.oldest
def test_an_undefined_variable_names_the_template_and_writes_nothing(playbook, cluster, namespace, tmp_path):
    write_files(tmp_path, {"web.j2": HEAD + "{{ nobody_set_this }}"})
    options = {"template": "web.j2", "definition": config_map(), "namespace": namespace}

    with cluster.expect_no_writes():
        run = playbook([{"steadystate.k8s.converge": options}], expect=2)

    assert "web.j2 cannot be rendered: 'nobody_set_this' is undefined" in run.output


def test_no_line_is_printed_under_no_log(playbook, namespace):
    run = playbook([{"steadystate.k8s.converge": {"definition": config_map(), "namespace": namespace}, "no_log": True}])

    assert (run.recap["changed"], "ConfigMap" in run.output) == (1, False)


@pytest.mark.parametrize("program", ["kustomize", "kubectl"])
def test_a_kustomization_is_built_beside_the_other_sources(converge, renderers, monkeypatch, tmp_path, program):
    if program == "kubectl":
        monkeypatch.setenv("PATH", os.path.dirname(find_kubectl()))
    folder = write_files(
        tmp_path, {"kustomization.yaml": {"resources": ["a.yaml"], "namePrefix": "prod-"}, "a.yaml": config_map()}
    )

    assert actions(converge(secret(), kustomize=[folder])) == {"login": "created", "prod-settings": "created"}


@pytest.mark.parametrize(
    "files",
    [
        {"kustomization.yaml": {"secretGenerator": [{"name": "a", "literals": ["hunter-two-horse"]}]}},
        {"kustomization.yaml": {"resources": ["a.yaml"]}, "a.yaml": {"stringData": {"password": "hunter-two-horse"}}},
    ],
)
def test_a_failed_build_gives_its_reason_without_a_value(converge, renderers, cluster, tmp_path, files):
    with cluster.expect_no_writes():
        result = converge(config_map(), kustomize=[write_files(tmp_path, files)], fails=True)

    assert (result["reason"], "kustomize failed: Error: " in result["msg"]) == ("SourceFailed", True)
    assert "hunter-two-horse" not in json.dumps(result)


def test_the_diff_of_a_recreate_shows_no_default_as_removed(converge):
    converge(stateful_set(size="1Gi"))

    [row] = converge(stateful_set(size="2Gi"), recreate=True, check_mode=True)["changes"]

    assert row["fields"] == ["/spec/volumeClaimTemplates/0/spec/resources/requests/storage"]
