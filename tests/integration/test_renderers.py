"""What the renderers may quote, what they leave on the disk, and when their output is not trusted with a prune."""

import base64
import json
import os
import shutil
import subprocess
import tempfile
from types import SimpleNamespace

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.steadystate.k8s.plugins.module_utils._base import documents as sources
from ansible_collections.steadystate.k8s.plugins.module_utils._features.converge.charts import down_apis
from ansible_collections.steadystate.k8s.plugins.plugin_utils.action import ClusterAction
from tests.support.charts import PASSWORD, SETTINGS, serving, write_chart, write_files
from tests.support.objects import at, config_map, secret
from tests.support.running import actions, warned
from tools.control_plane.processes import eventually

VALUE = "plum-orchard-gate"
VAULT = VaultLib().encrypt(f"password: {VALUE}", VaultSecret(b"open")).decode()
PEM = "-----BEGIN SAMPLE KEY----- cGx1bS1vcmNoYXJkLWdhdGUtMTIz -----END SAMPLE KEY-----"
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"


def only_if(condition, manifest):
    return f"{{{{ if {condition} }}}}\n{json.dumps(manifest)}\n{{{{ end }}}}"


def leaks(text):
    return [word for word in ("plum", "orchard", "cGx1b") if word in text]


@pytest.fixture(params=[3, 4], ids=["helm3", "helm4"])
def install(request, renderers, as_set, monkeypatch, tmp_path):
    renderers(request.param)
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm" / name))
    return lambda chart, entry=None, **options: as_set(
        helm=[{"chart": chart, "release": "shop", **(entry or {})}], **options
    )


@pytest.fixture
def build(renderers, as_set, tmp_path):
    return lambda files, **options: as_set(kustomize=[write_files(tmp_path, files)], **options)


def published(chart, folder):
    for command in (["package", chart, "-d", folder], ["repo", "index", folder]):
        subprocess.run(["helm", *command], check=True, capture_output=True)
    return serving(folder)


def test_a_blank_file_of_values_stops_a_prune_and_a_comment_does_not(install, cluster, tmp_path):
    chart = write_chart(tmp_path / "chart", config_map(), only_if(".Values.login", secret()))
    file = tmp_path / "prod.yaml"
    entry = {"values_files": [str(file)]}
    file.write_text("login: true")
    install(chart, entry)

    for blank in (b"", b" \r\n\t\n", b"\xef\xbb\xbf\n", b"\xff\xfe"):
        file.write_bytes(blank)
        with cluster.expect_no_writes():
            result = install(chart, entry, fails=True)
        assert f"Nothing was pruned, because {file} is empty" in result["msg"]
        assert f"helm: {file} is empty." in warned(result)

    file.write_text("# No login.")
    assert actions(install(chart, entry)) == {"login": "deleted"}


@pytest.mark.parametrize(
    ("templates", "gap"),
    [(["# Nothing."], "renders nothing for the release shop"), (["", config_map()], "templates/0.yaml is empty")],
)
def test_a_chart_that_gives_nothing_stops_a_prune_unless_that_is_allowed(install, tmp_path, templates, gap):
    others = {"definition": [config_map("other")]}
    install(write_chart(tmp_path / "old", secret()), **others)
    chart = write_chart(tmp_path / "new", *templates)

    assert gap in install(chart, fails=True, **others)["msg"]
    assert actions(install(chart, allow_empty=True, **others))["login"] == "deleted"


@pytest.fixture
def down_api(cluster, namespace):
    """Its Service does not exist, so the server dials nothing."""
    group = f"{namespace}.example.test"
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 1}
    spec["service"] = {"namespace": namespace, "name": "missing"}
    name = f"v1.{group}"
    cluster.create(
        {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": name}, "spec": spec}
    )
    eventually(lambda: group in json.dumps(cluster.request("GET", "/apis")), "the API to be listed")
    yield f"{group}/v1"
    cluster.kubectl("delete", "apiservice", name)


def test_an_api_that_is_down_stops_the_prune_of_a_chart_that_asks_about_it(install, down_api, tmp_path, monkeypatch):
    mention = config_map(api=down_api)
    install(write_chart(tmp_path / "old", mention, secret()))
    direct = write_chart(
        tmp_path / "a", mention, only_if(f'.Capabilities.APIVersions.Has "{down_api}/Thing"', secret())
    )
    by_value = write_chart(tmp_path / "b", mention, only_if(".Capabilities.APIVersions.Has .Values.api", secret()))
    other = write_chart(tmp_path / "c", mention, only_if('.Capabilities.APIVersions.Has "a.test/v1"', secret()))

    results = [install(by_value, {"values": {"api": down_api}}, fails=True)]
    with published(direct, tmp_path / "repo") as url:
        results.append(install("tiny", {"repo": url}, fails=True))
    with monkeypatch.context() as patch:
        patch.setattr(down_apis, "_cached_groups", lambda file: [])
        results.append(install(direct, fails=True))

    assert all(f"Nothing was pruned, because the API {down_api} is down" in result["msg"] for result in results)
    assert results[2]["api"]["reads"] == results[1]["api"]["reads"] + 1
    assert actions(install(other)) == {"login": "deleted"}


def test_helms_errors_give_the_place_and_the_kind_and_no_value(install, cluster, namespace, tmp_path):
    cluster.create(at(secret(value=VALUE), namespace))
    stored = '(lookup "v1" "Secret" .Release.Namespace "login").data.value'
    cases = [
        ("a: 1\nb: *{{ .Values.word }}", ["tiny/templates/0.yaml, line 2", "unknown anchor"]),
        ("a: 1\nb: {{ .Values.word }}: c", ["0.yaml", "line 2", "mapping values are not allowed"]),
        ("\n{{ .Values.database.host }}", ["0.yaml:2", "<.Values.database.host>", "nil pointer"]),
        ('{{ tpl (print "{{ " .Values.word) . }}', ["0.yaml:1", "error calling tpl"]),
        ("{{ range .Values.word }}{{ end }}", ["0.yaml:1", "range can't iterate over"]),
        ('{{ include "shop.name" . }}', ['no template "shop.name"']),
        ("{{ nofunction }}", ['function "nofunction" not defined']),
        ('{{ required "Set database.host, e.g. to db:5432!" .Values.a }}', ["Set database.host, e.g. to db:5432!"]),
        ('{{ fail (printf "Bad:\\nkey %s is short" (b64enc .Values.word)) }}', ["Bad: key [not shown] is short"]),
        (f'{{{{ fail (print "It was " (b64dec {stored})) }}}}', ["0.yaml:1", "It was [not shown]"]),
    ]
    for template, expected in cases:
        result = install(write_chart(tmp_path, template), {"values": {"word": VALUE}}, fails=True)

        assert ([part for part in expected if part not in result["msg"]], leaks(result["msg"])) == ([], []), result


def test_a_value_that_breaks_the_schema_is_named_and_not_quoted(install, tmp_path):
    schema = json.dumps({"properties": {"word": {"pattern": "^[0-9]+$"}}, "required": ["host"]})
    chart = write_chart(tmp_path, config_map(), **{"values.schema.json": schema, "values.yaml": {"word": VALUE}})

    message = install(chart, fails=True)["msg"]

    assert ("'/word'" in message, "missing property 'host'" in message, leaks(message)) == (True, True, [])


def test_what_helm_cannot_find_is_named(install, tmp_path):
    chart = write_chart(tmp_path / "chart", '{{ fail "Choose a size." }}')
    with published(chart, tmp_path / "repo") as url:
        assert '"huge" not found' in install("huge", {"repo": url}, fails=True)["msg"]
        assert "9.9.9" in install("tiny", {"repo": url, "version": "9.9.9"}, fails=True)["msg"]
        assert f"{url}/none" in install("tiny", {"repo": f"{url}/none"}, fails=True)["msg"]
        assert "Choose a size." in install("tiny", {"repo": url}, fails=True)["msg"]
    assert "repo nowhere not found" in install("nowhere/tiny", fails=True)["msg"]
    about = {"apiVersion": "v2", "name": "a", "version": "1.0.0", "dependencies": [{"name": "db", "version": "1.0.0"}]}
    assert "charts/ directory: db" in install(write_files(tmp_path / "a", {"Chart.yaml": about}), fails=True)["msg"]


@pytest.mark.parametrize("has_anonymous_files", [True, False], ids=["linux", "macos"])
def test_nothing_secret_is_on_the_disk_while_helm_runs(install, plane, tmp_path, monkeypatch, has_anonymous_files):
    """Before and after the real Helm, the wrapper copies Helm's folder, as a killed run would leave it."""
    copy = f'cp -R . "$(mktemp -d {tmp_path}/left/XXXX)"'
    script = f'#!/bin/sh\n[ $1 = version ] || {copy}\n{shutil.which("helm")} "$@" || exit\n[ $1 = version ] || {copy}\n'
    write_files(
        tmp_path, {"bin/helm": script, "left/.keep": "", "values.yaml": {"data": {"a": VALUE, "b": "x" * 99999}}}
    )
    (tmp_path / "bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    if not has_anonymous_files:
        monkeypatch.delattr(os, "memfd_create", raising=False)
    chart = write_chart(tmp_path / "chart", PASSWORD, SETTINGS)

    result = install(chart, {"values_files": [str(tmp_path / "values.yaml")]}, return_objects=True)

    left = b"".join(file.read_bytes() for file in (tmp_path / "left").rglob("*") if file.is_file())
    assert (result["objects"][1]["data"]["a"], b"APIGroupList" in left) == (VALUE, True)
    assert [text for text in (VALUE, plane.token, "kind: Secret", "current-context") if text.encode() in left] == []


def test_a_vault_is_decrypted_with_no_temporary_file(tmp_path, monkeypatch):
    loader = DataLoader()
    loader.set_vault_secrets([("default", VaultSecret(b"open"))])
    write_files(tmp_path, {"values.yaml": VAULT})
    monkeypatch.delattr(tempfile, "mkstemp")

    text = ClusterAction.read_file(SimpleNamespace(_loader=loader), tmp_path / "values.yaml")

    assert text == f"password: {VALUE}".encode()


def test_helm_reads_none_of_the_objects_that_it_renders(install, tmp_path, cluster):
    def reads():
        lines = cluster.kubectl("get", "--raw", "/metrics").splitlines()
        return [line for line in lines if line.startswith("apiserver_request_total") and '"podtemplates"' in line]

    template = {"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "a"}}
    before = reads()

    install(write_chart(tmp_path, template, config_map()), rules=[{"match": {"kind": "PodTemplate"}, "skip": True}])

    assert reads() == before


def test_a_bad_file_of_values_is_refused_by_name_before_any_request(install, tmp_path):
    cases = {
        f"a: 1\nb: *{VALUE}".encode(): ", line 2: an alias",
        b"a: 1\nb: caf\xe9": ", line 2: this is not UTF-8",
        VALUE.encode(): ", line 1: values must be a mapping",
        b"a: !vault |\n  00": ", line 1: !vault values",
        b"huge": ": the file passes the limit of 32 MiB",
    }
    file = tmp_path / "values.yaml"
    for content, expected in cases.items():
        file.write_bytes(content)
        os.truncate(file, 3 * 2**30 if content == b"huge" else len(content))

        result = install("tiny", {"values_files": [str(file)]}, fails=True)

        assert (f"{file}{expected}" in result["msg"], leaks(result["msg"]), result["api"]["reads"]) == (True, [], 0)


def test_a_vault_that_a_chart_copies_is_refused_by_name(install, tmp_path):
    for template in (
        secret(value='{{ .Files.Get "key" | b64enc }}'),
        HEAD + 'data: {a: {{ .Files.Get "key" | quote }} }',
    ):
        assert (
            "it holds key, which is encrypted" in install(write_chart(tmp_path, template, key=VAULT), fails=True)["msg"]
        )


def test_all_sources_share_the_limit(install, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_INPUT_BYTES", 4500)
    text = "x" * 1000
    files = {f"{name}.yaml": config_map(name.replace("/", "-"), text=text) for name in ("src", "template", "k/a")}
    write_files(tmp_path, {**files, "k/kustomization.yaml": {"resources": ["a.yaml"]}, "values.yaml": {"a": text}})
    (tmp_path / "t").mkdir()
    (tmp_path / "template.yaml").rename(tmp_path / "t/a.yaml")
    options = {"src": str(tmp_path / "src.yaml"), "template": str(tmp_path / "t"), "kustomize": str(tmp_path / "k")}
    chart = write_chart(tmp_path / "chart", config_map(text=text))

    result = install(chart, {"values_files": [str(tmp_path / "values.yaml")]}, fails=True, **options)

    assert "helm[0] tiny/templates/0.yaml: the files pass the limit" in result["msg"]


@pytest.mark.parametrize(
    ("change", "gap"),
    [
        ({"base/a.yaml": "\ufeff\n"}, "base/a.yaml is empty"),
        ({"base/kustomization.yaml": {"resources": []}}, "renders nothing"),
    ],
)
def test_a_kustomization_that_gives_less_by_accident_stops_a_prune(build, change, gap):
    others = {"definition": [config_map()]}
    base = {"base/kustomization.yaml": {"resources": ["a.yaml"]}, "base/a.yaml": secret()}
    build({"kustomization.yaml": {"resources": ["base"]}, **base}, **others)

    result = build(change, fails=True, **others)

    assert ("Nothing was pruned" in result["msg"], gap in result["msg"], gap in warned(result)) == (True, True, True)


@pytest.mark.parametrize(
    ("kustomization", "expected"),
    [
        ({"helmCharts": [{"name": "a", "valuesInline": {"a": VALUE}}]}, "no repo specified for pull"),
        ({"patches": [{"patch": f"a: {VALUE}", "target": {"name": "a"}}]}, "unable to parse SM or JSON patch"),
        ({"secretGenerator": [{"name": "a", "literals": [VALUE]}]}, "invalid literal source"),
        ({"resources": ["star.yaml"]}, "star.yaml, line 2: an alias"),
        ({"resources": ["missing.yaml"]}, "missing.yaml"),
        ({"resources": ["a.yaml", "./a.yaml"]}, "already registered id: Secret.v1.[noGrp]/login"),
        ({"resourcez": [VALUE]}, 'unknown field "resourcez"'),
        ({"resources": ["wide.yaml"]}, "wide.yaml, line 1: this is not UTF-8"),
        ({"resources": ["cr.yaml"]}, "cr.yaml: its lines end in CR"),
        ({"resources": ["key"]}, "key: the file is encrypted"),
        ({"patches": [{"path": "key"}]}, "key: the file is encrypted"),
        ({"secretGenerator": [{"name": "a", "files": ["tls.key=key"]}]}, "key: the file is encrypted"),
        ({"configMapGenerator": [{"name": "a", "envs": ["key"]}]}, "key: the file is encrypted"),
        ({"resources": ["inline.yaml"]}, "it holds a value, which is encrypted"),
    ],
)
def test_a_kustomizations_fault_is_named_with_no_value(build, cluster, tmp_path, kustomization, expected):
    (tmp_path / "wide.yaml").write_text(f"{HEAD}---\n{json.dumps(secret())}", encoding="utf-16")
    (tmp_path / "cr.yaml").write_text(f"{HEAD}---\n{json.dumps(secret())}", newline="\r")
    inline = {**secret(), "data": {"a": base64.b64encode(VAULT.encode()).decode()}}
    files = {"a.yaml": secret(value=VALUE), "star.yaml": f"a: 1\nb: *{VALUE}", "key": VAULT, "inline.yaml": inline}

    with cluster.expect_no_writes():
        message = build({"kustomization.yaml": kustomization, **files}, fails=True)["msg"]

    assert (expected in message, leaks(message)) == (True, []), message


def test_a_generator_takes_binary_and_empty_files(build, tmp_path):
    (tmp_path / "logo").write_bytes(b"\xff\x00\xe9")
    generator = {"name": "a", "files": ["logo", "empty"]}

    result = build({"kustomization.yaml": {"configMapGenerator": [generator]}, "empty": ""})

    assert (list(actions(result).values()), warned(result)) == (["created"], "")


def messages_of(playbook, tmp_path, tasks, *arguments, **options):
    """Run the tasks, and return the run and each task's message."""
    steps = [{**task, "register": f"r{n}", "ignore_errors": True} for n, task in enumerate(tasks)]
    messages = ", ".join(f"r{n}.msg | default('')" for n in range(len(tasks)))
    save = {"content": f"{{{{ [{messages}] | to_json }}}}", "dest": str(tmp_path / "messages")}
    run = playbook([*steps, {"save_text": save}], *arguments, **options)
    return run, json.loads((tmp_path / "messages").read_text())


@pytest.mark.oldest
def test_a_templates_error_gives_the_line_and_the_kind_and_no_value(playbook, namespace, tmp_path):
    cases = {
        "{{ lookup('file', pem) }}": ["line 2", "ile not found"],
        "{{ lookup('file', word) }}": ["line 2", "ile not found"],
        "{{ lookup('file', word, errors='warn') }}{{ nobody }}": ["'nobody' is undefined", "line 2"],
        "{{ lookup('file', path) }}": ["'certs/tls.key'"],
        "{{ users[word] }}": ["has no attribute"],
        "{{ users.admin }}": ["has no attribute 'admin'", "line 2"],
        "{{ ('*' ~ word) | from_yaml }}": ["line 2", "undefined alias"],
        "{{ word | nofilter }}": ["nofilter", "line 2"],
        f"{VALUE} {{% if %}}": ["Expected an expression", "line 2"],
        "{{ word + 1 }}": ["can only concatenate", "line 2, TypeError"],
        "{{ nobody | mandatory('Set nobody, please.') }}": ["Set nobody, please."],
        "{% include 'gone.j2' %}": ["'gone.j2' not found", "line 2"],
        "{% include 'part.j2' %}": ["division by zero", "line 2, ", "part.j2, line 3"],
        "caf\udce9": ["line 2: this is not UTF-8"],
        "{{ 'x' * 33 * 2**20 }}": ["passes the limit of 32 MiB"],
    }
    for n, text in enumerate(cases):
        (tmp_path / f"{n}.j2").write_text(f"a: 1\nb: {text}\n", errors="surrogateescape")
    variables = {"pem": PEM, "word": VALUE, "path": "certs/tls.key", "users": {}}
    write_files(tmp_path, {"part.j2": "\n\n{{ 1 / 0 }}", "variables.yaml": variables})
    tasks = [{"steadystate.k8s.converge": {"template": f"{n}.j2", "namespace": namespace}} for n in range(len(cases))]

    run, messages = messages_of(playbook, tmp_path, tasks, "-vvvvv", "-e", "@variables.yaml")

    for n, (message, expected) in enumerate(zip(messages, cases.values())):
        assert [part for part in [f"{n}.j2", *expected] if part not in message] == [], message
    assert leaks(run.output) == []


@pytest.mark.oldest
def test_a_null_in_a_match_or_a_blank_template_stops_the_task_however_it_runs(
    playbook, as_set, cluster, namespace, tmp_path, other_python
):
    as_set(config_map(), secret())
    write_files(tmp_path, {"blank.j2": "\ufeff \n"})
    options = {"definition": config_map(), "namespace": namespace, "apply_set": "shop", "prune": True}
    null = {**options, "rules": [{"match": {"kind": "Secret", "name": None}, "skip": True}]}
    role = {"ansible.builtin.include_role": {"name": "steadystate.k8s.converge"}}
    role["vars"] = {f"converge_{name}": value for name, value in null.items()}
    sound = {**options, "prune": False, "rules": [{"match": {"kind": "ConfigMap"}, "wait": False}]}
    tasks = [
        {"steadystate.k8s.converge": null, "vars": other_python},
        {"steadystate.k8s.converge_sets": {"sets": [null]}},
        {"steadystate.k8s.converge": {**options, "template": "blank.j2"}},
        {"steadystate.k8s.converge": sound, "vars": other_python},
    ]

    with cluster.expect_no_writes():
        run, messages = messages_of(playbook, tmp_path, tasks)
        messages.append(playbook([role], expect=2).output)

    assert ["rules[0].match.name is null" in message for message in messages] == [True, True, False, False, True]
    assert ("blank.j2 is empty" in messages[2], run.recap["ignored"]) == (True, 3)


@pytest.mark.parametrize(
    ("match", "path"),
    [
        ({"kind": None}, "match.kind"),
        ({"labels": None}, "match.labels"),
        ({"labels": {"app": None}}, "match.labels.app"),
        ('{"namespace": null}', "match.namespace"),
    ],
)
def test_a_null_anywhere_in_a_match_is_refused(converge, match, path):
    result = converge(config_map(), rules=[{"match": {}, "keep": None}, {"match": match, "skip": True}], fails=True)

    assert (f"rules[1].{path} is null" in result["msg"], result["api"]["reads"]) == (True, 0)
