import json
import os
import subprocess
import sys

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.offline import folder
from tests.support.programs import FOLDER, complaint, needs_programs
from tests.support.prometheus import source
from tests.support.running import run_module, run_playbook, warned
from tests.support.stack import RESULTS, SECRETS, custom, objects_of, parent, secret, static_scrape, vmrule, vmuser
from tools.control_plane.checkout import ROOT, collections_path, with_collection

TOKEN = {"name": "login", "key": "token"}
RECORD = ".steadystate-files.json"


class Site:
    def __init__(self, root):
        self.src = root / "src"
        self.dest = root / "dest"
        self.src.mkdir()

    def put(self, *objects, name="objects.yaml"):
        (self.src / name).write_text(yaml.safe_dump_all(objects))

    def run(self, fails=False, **options):
        options = {"src": str(self.src), "dest": str(self.dest), "check_with_programs": False, **options}
        result = run_module("victoriametrics_config_files", **options)
        assert result.get("failed", False) == fails, result
        return result

    def actions(self, result):
        return {os.path.relpath(row["path"], self.dest): row["action"] for row in result["files"]}

    def files(self):
        return {str(path.relative_to(self.dest)): path.read_bytes() for path in self.dest.rglob("*") if path.is_file()}

    def read(self, name):
        return yaml.safe_load((self.dest / name).read_text())


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def test_check_mode_predicts_the_run_and_a_second_run_changes_nothing(site):
    site.put(
        static_scrape(tlsConfig={"keySecret": TOKEN}),
        source("PrometheusRule", "shop") | {"spec": vmrule()["spec"]},
        vmuser(generatePassword=True),
        *SECRETS,
    )
    site.put(source("AlertmanagerConfig", "shop") | {"spec": {}}, {"kind": "Pod", "apiVersion": "v1"}, name="more.yml")

    preview = site.run(check_mode=True)
    assert not site.dest.exists()
    first = site.run()
    written = site.files()
    second = site.run()

    assert preview == first
    assert (
        set(site.actions(first))
        == set(written) - {RECORD}
        == {
            *("passwords.json", "vmagent/tls/shop_login_token", "vmagent/vmagent.yaml", "vmalert/shop_web.yaml"),
            *("vmalertmanager/alertmanager.yaml", "vmauth/config.yaml"),
        }
    )
    assert {(site.dest / name).stat().st_mode & 0o777 for name in written} == {0o600}
    assert site.read("vmagent/vmagent.yaml")["scrape_configs"][0]["tls_config"] == {
        "key_file": f"{site.dest}/vmagent/tls/shop_login_token"
    }
    assert site.read("vmauth/config.yaml")["users"][0]["password"] == site.read("passwords.json")["shop/web"]
    assert [each["checked_by"] for each in first["programs"]] == ["built-in"] * 4
    assert (first["changed"], second["changed"], site.files()) == (True, False, written)


def test_each_parent_has_a_folder_and_names_its_files_where_they_will_be(site):
    texts = secret("mon/texts", {"a.tmpl": "{{ .Status }}\n"}, "ConfigMap")
    site.put(
        parent("VMAlertmanager", {"templates": [{"name": "texts", "key": "a.tmpl"}]}),
        texts,
        parent("VMAlert", {"ruleSelector": {}}),
        vmrule(),
    )

    result = site.run(installed_at="/etc/monitoring")

    assert site.read("vmalertmanager_mon_main/alertmanager.yaml")["templates"] == [
        "/etc/monitoring/vmalertmanager_mon_main/templates/texts/a.tmpl"
    ]
    assert site.files()["vmalertmanager_mon_main/templates/texts/a.tmpl"] == b"{{ .Status }}\n"
    assert result["programs"][1]["documents"] == [f"{site.dest}/vmalertmanager_mon_main/alertmanager.yaml"]
    assert "No parent selects VMRule shop/web." in warned(result)


@pytest.mark.parametrize("case", RESULTS.values(), ids=RESULTS)
def test_no_result_or_record_holds_the_value_of_a_secret(site, case):
    site.put(*objects_of(case), secret("mon/texts", {"a.tmpl": "", "b.tmpl": ""}, "ConfigMap"))

    created = site.run()
    record = site.files()[RECORD]
    site.put(vmrule("other/rule"))
    deleted = site.run()

    shown = f"{created}{record}{deleted}"
    assert created["diff"] and deleted["diff"]
    values = [
        f"{namespace}-{key}"
        for namespace in ("shop", "mon")
        for key in ("user", "token", "password", "path", "job", "key")
    ]
    assert [value for value in [*values, "c2hvcC11c2Vy", "%{HOME}", "x25{HOME}"] if value in shown] == []


def test_a_diff_shows_what_changed_but_neither_the_old_secret_nor_an_edited_file(site):
    site.put(static_scrape(path="/old", bearerTokenSecret=TOKEN), secret("shop/login", {"token": "first-value"}))
    site.run()
    site.put(static_scrape(path="/new", bearerTokenSecret=TOKEN), secret("shop/login", {"token": "second-value"}))

    [diff] = site.run()["diff"]
    (site.dest / "vmagent/vmagent.yaml").write_text("note: third-value")
    [repair] = site.run()["diff"]

    assert '"/old"' in diff["before"]
    assert diff["after"] == diff["before"].replace("/old", "/new") == repair["after"]
    assert "-value" not in str([diff, repair])


def test_a_wider_mode_is_put_right(site):
    site.put(vmrule())
    site.run()
    (site.dest / "vmalert/shop_web.yaml").chmod(0o644)

    assert site.actions(site.run()) == {"vmalert/shop_web.yaml": "updated"}
    assert (site.dest / "vmalert/shop_web.yaml").stat().st_mode & 0o777 == 0o600


def test_only_its_own_files_are_removed_or_overwritten(site):
    site.put(vmrule("shop/a"), vmrule("shop/b"), static_scrape())
    site.run()
    (site.dest / "vmalert/shop_c.yaml").write_text("theirs")

    site.put(vmrule("shop/a"))
    pruned = site.run()
    before = site.files()
    site.put(vmrule("shop/c"))
    refused = site.run(fails=True)

    assert site.actions(pruned) == {"vmalert/shop_b.yaml": "deleted", "vmagent/vmagent.yaml": "deleted"}
    assert "shop_c.yaml is in the way" in refused["msg"]
    assert (site.files(), before["vmalert/shop_c.yaml"]) == (before, b"theirs")


def test_the_first_format_of_the_record_is_read_and_cannot_reach_outside(site, tmp_path):
    site.put(vmrule())
    (site.dest / "old").mkdir(parents=True)
    (site.dest / "link").symlink_to(tmp_path)
    for path in (site.dest / "old/a", tmp_path / "outside"):
        path.write_text("a")
    entry = {"sha256": "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "shown": "b"}

    (site.dest / RECORD).write_text(json.dumps({"format": 1, "files": {"../outside": entry}}))
    assert "is damaged" in site.run(fails=True)["msg"]
    (site.dest / RECORD).write_text(json.dumps({"format": 1, "files": {"old/a": entry, "link/outside": entry}}))
    result = site.run()

    assert site.actions(result) == {"vmalert/shop_web.yaml": "created", "old/a": "deleted"}
    assert (result["diff"][1]["before"], (tmp_path / "outside").exists()) == ("b", True)


@pytest.mark.parametrize("writes", range(4))
def test_a_run_that_is_killed_is_finished_by_the_next(site, monkeypatch, writes):
    write = folder.write_textfile
    allowed = iter(range(writes))

    def write_or_die(*arguments):
        next(allowed)
        write(*arguments)

    site.put(vmuser(generatePassword=True), vmrule())
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(folder, "write_textfile", write_or_die)
        site.run()
    site.run()

    assert set(site.files()) == {RECORD, "passwords.json", "vmalert/shop_web.yaml", "vmauth/config.yaml"}
    assert site.read("vmauth/config.yaml")["users"][0]["password"] == site.read("passwords.json")["shop/web"]


def test_passwords_of_the_first_format_are_read(site):
    frozen = '{\n "shop/web": "made-earlier"\n}\n'
    site.put(vmuser(generatePassword=True))
    site.dest.mkdir()
    (site.dest / "passwords.json").write_text(frozen)
    (site.dest / RECORD).write_text('{"files": {"passwords.json": {"sha256": "", "shown": ""}}, "format": 1}')

    site.run()

    assert site.read("vmauth/config.yaml")["users"][0]["password"] == "made-earlier"
    assert (site.dest / "passwords.json").read_text() == frozen


def test_a_password_outlasts_a_mistake_but_not_its_user(site):
    site.put(vmuser(generatePassword=True))
    site.run()
    passwords = site.read("passwords.json")

    site.put(vmuser(generatePassword=True, headers=["bad"]))
    site.run()
    assert site.read("passwords.json") == passwords
    site.put(vmuser("shop/other"))
    assert site.actions(site.run())["passwords.json"] == "deleted"


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "sops: {}\nkind: ENC", "metadata: {name: b}"])
def test_nothing_is_written_while_a_file_is_empty_or_encrypted(site, text):
    site.put(vmrule("shop/a"))
    site.put(static_scrape("shop/b"), name="b.yaml")
    site.run()
    before = site.files()
    site.put(vmrule("shop/a", expr="up == 1"))
    (site.src / "b.yaml").write_text(text, encoding="utf-8")

    result = site.run(fails=True)

    assert (site.files(), result["changed"], result["reason"]) == (before, False, "BadInput")
    assert "b.yaml" in result["msg"]


def test_a_kind_of_the_operators_group_that_gives_nothing_is_named(site):
    site.put(vmrule("shop/a"), {**vmrule("shop/b"), "kind": "VMRules"})

    assert "VMRules shop/b: no configuration is made of this kind" in warned(site.run())


def test_a_broken_child_is_named_with_its_file_and_left_out(site):
    site.put(vmrule("shop/good"))
    site.put(vmrule("shop/bad", expr="("), source("PodMonitor", "shop") | {"spec": {"jobLabel": 1}}, name="bad.yaml")

    result = site.run()

    assert [(row["kind"], row["field"]) for row in result["problems"]] == [
        ("PodMonitor", "spec.jobLabel"),
        ("VMRule", "spec.groups[0].rules[0].expr"),
    ]
    assert f"{site.src}/bad.yaml, line 1: VMRule shop/bad: spec.groups[0].rules[0].expr is not" in warned(result)
    assert list(site.actions(result)) == ["vmalert/shop_good.yaml"]


@pytest.mark.parametrize(("spec", "fails"), [({"scrapeInterval": "soon"}, True), ({"paused": True}, False)])
def test_a_broken_or_paused_parent_keeps_its_files_and_stops_no_other(site, spec, fails):
    site.put(parent("VMAgent"), static_scrape())
    site.run()
    site.put(parent("VMAgent", spec), vmrule())

    result = site.run(fails=fails)

    assert site.actions(result) == {"vmalert/shop_web.yaml": "created"}
    assert ("VMAgent mon/main: spec.scrapeInterval" in result.get("msg", "")) == fails


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a: [", {}, "bad.yaml, line 2: this is not valid YAML"),
        ("[" * 200 + "]" * 200, {}, "limit of 128 levels"),
        ("{apiVersion: operator.victoriametrics.com/v1beta1, kind: VmRule}", {}, "Check their spelling"),
        ("", {"installed_at": "here"}, "absolute path"),
        ("", {"program_version": "latest"}, "program_version must hold versions"),
        ("", {"src": "/no/such/folder"}, "no such file"),
    ],
)
def test_bad_input_writes_nothing(site, text, options, words):
    site.put(vmrule())
    (site.src / "bad.yaml").write_text(text)

    assert words in site.run(fails=True, **options)["msg"]
    assert not site.dest.exists()


def test_a_file_from_windows_gives_the_same_bytes(site):
    text = (ROOT / "examples/victoriametrics/monitoring.yaml").read_text()
    (site.src / "a.yaml").write_text(text)
    first = site.run()
    (site.src / "a.yaml").write_bytes(f"\ufeff---\n{text}---\n".replace("\n", "\r\n").encode())

    assert (len(first["files"]), site.run()["changed"]) == (5, False)


@pytest.mark.parametrize(
    ("version", "left_out"),
    [
        (None, ["tenant"]),
        ("v1.112.0", ["jwt", "tenant"]),
        ("1.137.0-enterprise", []),
        ({"vmauth": "1.136.1"}, ["jwt", "tenant"]),
        (["0.28.1"], ["tenant"]),
    ],
)
def test_a_child_that_needs_a_newer_program_is_broken(site, version, left_out):
    tenant = custom("VMRule", {"groups": [{"name": "g", "tenant": "1", "rules": []}]}, "shop/tenant")
    site.put(vmuser("shop/jwt", jwt={"skipVerify": True}), tenant)

    assert sorted(row["name"] for row in site.run(program_version=version)["problems"]) == left_out


@needs_programs
def test_an_installed_program_finds_what_python_cannot(site, monkeypatch):
    monkeypatch.setenv("PATH", str(FOLDER))
    receivers = {"good": {}, "jira": {"jira_configs": [{"project": "a", "issue_type": "b", "api_url": "http://a"}]}}
    configs = [
        custom("VMAlertmanagerConfig", {"receivers": [{"name": "a", **each}]}, f"shop/{name}")
        for name, each in receivers.items()
    ]
    # The installed vmalert is older than the default image, and lacks this function.
    site.put(vmrule("shop/good"), vmrule("shop/typo", annotations={"at": "{{ now }}"}), *configs)

    unchecked = site.run()
    assert (unchecked["problems"], bool(complaint("VMAlert", site.dest / "vmalert/*.yaml"))) == ([], True)
    result = site.run(check_with_programs=True)

    assert [each["checked_by"] for each in result["programs"]] == ["vmalert", "amtool"]
    assert [row["name"] for row in result["problems"]] == ["typo", "jira"]
    assert "not defined" in result["problems"][0]["msg"]
    assert complaint("VMAlert", site.dest / "vmalert/*.yaml") is None
    assert site.read("vmalertmanager/alertmanager.yaml")["receivers"] == [
        {"name": "blackhole"},
        {"name": "shop-good-a"},
    ]


@needs_programs
def test_a_base_that_amtool_refuses_fails_the_parent_and_no_child(site, monkeypatch):
    monkeypatch.setenv("PATH", str(FOLDER))
    site.put(parent("VMAlertmanager", {"configRawYaml": "unknown: 1"}), custom("VMAlertmanagerConfig", {}))

    result = site.run(fails=True, check_with_programs=True)

    assert ([row["kind"] for row in result["problems"]], result["files"]) == (["VMAlertmanager"], [])


@pytest.mark.oldest
def test_a_playbook_gets_the_same_in_and_out_of_process_and_evaluates_no_template(site, tmp_path):
    site.put(vmrule(annotations={"a": "{{ 6 }}"}), static_scrape(bearerTokenSecret=TOKEN), parent("VMAlert"), *SECRETS)
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    (tmp_path / "python").chmod(0o755)
    write = {"steadystate.k8s.victoriametrics_config_files": {"src": str(site.src), "dest": str(site.dest)}}
    objects = f"lookup('file', '{site.src}/objects.yaml') | from_yaml_all | list"
    tasks = [
        {**write, "vars": {"ansible_python_interpreter": str(tmp_path / "python")}},
        write,
        {"ansible.builtin.set_fact": {"stack": f"{{{{ {objects} | steadystate.k8s.victoriametrics_stack(['*']) }}}}"}},
        {"ansible.builtin.debug": {"var": "stack"}},
    ]

    run = run_playbook(tasks, "--diff", "-vvv", environment=with_collection(dict(os.environ)), folder=tmp_path)

    assert run.recap["changed"] == 1
    assert "{{ 6 }}" in run.output.rpartition("TASK [ansible.builtin.debug]")[2]
    assert "shop-token" not in run.output


def test_no_other_plugin_pays_for_importing_this_feature():
    names = [
        path.stem
        for path in (ROOT / "plugins/action").glob("[a-z]*.py")
        if path.stem not in ("victoriametrics_config_files", "victoriametrics_stack")
    ]
    imports = "".join(f"import ansible_collections.steadystate.k8s.plugins.action.{name}\n" for name in names)

    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys\n{imports}print(*sys.modules)"],
        env={"PYTHONPATH": str(collections_path())},
        text=True,
    )

    assert "_features.victoriametrics.folders" in loaded
    assert "victoriametrics_stack" not in loaded
