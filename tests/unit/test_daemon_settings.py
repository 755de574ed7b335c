"""--settings gives each controller what its role would."""

from random import Random
from types import SimpleNamespace

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.variables import task_for, variables_of
from ansible_collections.steadystate.k8s.plugins.module_utils._options import OPTIONS
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.__main__ import main
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.controllers.settings import SettingsFile
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.flags import read_flags
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.options import Options
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.settings_watch import SettingsWatch
from tools.control_plane.checkout import ROOT

RUNNABLE = [name for name in CONTROLLERS if name != "converge"]
VALUES = [
    True,
    False,
    "yes",
    "Off",
    0,
    1,
    7,
    2.0,
    2.5,
    "3",
    "a",
    "a,b",
    "",
    "present",
    [],
    ["a"],
    [1],
    {},
    {"name": "a"},
]


def options_with(tmp_path, content, *flags):
    (tmp_path / "settings.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Options.of(read_flags([f"--settings={tmp_path / 'settings.yml'}", *flags]))


@pytest.mark.parametrize("name", RUNNABLE)
def test_a_value_that_the_daemon_takes_is_what_ansible_makes_of_it(name):
    random = Random(name)
    variables = variables_of(name)
    taken = 0
    for turn in range(300):
        given = {random.choice(variables).name: random.choice(VALUES)} if turn else {}
        try:
            ours = SettingsFile(given).arguments_of(name)
        except InputError:
            continue
        arguments = task_for(name, {each.name: given.get(each.name, each.default) for each in variables})[1]
        spec = {
            key: {**each, "default": {}} if each.get("default") == {} else each for key, each in OPTIONS[name].items()
        }
        theirs = ArgumentSpecValidator(spec).validate(arguments)
        assert not theirs.error_messages, given
        assert {each.option: ours[each.option] for each in variables} == {
            each.option: theirs.validated_parameters[each.option] for each in variables
        }, given
        taken += 1
    assert taken > 50


def test_the_roles_own_defaults_are_a_valid_file(tmp_path):
    text = (ROOT / "roles/reconcile/defaults/main.yml").read_text()

    options = options_with(tmp_path, text, "--controllers=otel_collector,victoriametrics_stack", "--namespaces=a")

    assert (
        options.controllers
        == Options.of(read_flags(["--controllers=otel_collector,victoriametrics_stack", "--namespaces=a"])).controllers
    )


@pytest.mark.parametrize("saved", ["{}", "\ufeff{}", "---\n# a\n---\n{}---\n", "{crlf}"])
def test_the_variables_reach_their_controllers(tmp_path, saved):
    text = "reconcile_namespaces: [a]\notel_collector_namespaces: [b]\n"
    text += "reconcile_qps: 5\nreconcile_disabled_controllers: [pod_metrics]\n"

    options = options_with(
        tmp_path,
        saved.format(text, crlf=text.replace("\n", "\r\n")),
        "--controllers=otel_collector, pod_metrics,victoriametrics_convert",
    )

    assert {name: each["namespaces"] for name, each in options.controllers.items()} == {
        "otel_collector": ["b"],
        "victoriametrics_convert": ["a"],
    }
    assert options.connection["qps"] == 5


@pytest.mark.parametrize(
    ("content", "flag", "expected"),
    [
        ("{}", "--controllers=converge", "converge takes its input from files"),
        ("{}", "--controllers=nope", "--controllers: 'nope' is not one of"),
        ("{}", "--resync-period=soon", "--resync-period: 'soon' is not allowed"),
        ("{}", "--settings=/no/such/file", "No such file"),
        ("victoriametrics_stack_adpot: true", "", "Did you mean victoriametrics_stack_adopt?"),
        (
            "victoriametrics_stack_adopt: maybe",
            "",
            "victoriametrics_stack_adopt must be true or false, not 'maybe'",
        ),
        ("victoriametrics_stack_kinds: [Pod]", "", "victoriametrics_stack_kinds[0]: 'Pod' is not allowed"),
        ("victoriametrics_stack_trusted_namespaces: [A_b]", "", "trusted_namespaces: 'A_b' is not a namespace name"),
        ("victoriametrics_stack_metrics_version: '{{ v }}'", "", "holds a template"),
        ("reconcile_namespaces: [A_b]", "", "reconcile_namespaces: 'A_b'"),
        ("reconcile_qps: -1", "", "reconcile_qps: -1.0 is not allowed"),
        ("reconcile_disabled_controllers: [nope]", "", "'nope' is not a controller"),
        ("# nothing", "", "holds 0 documents"),
        ("- a", "", "Give a mapping of variables"),
        ("a: [", "", "settings.yml"),
        ("a: 1\n---\nb: 2", "", "holds 2 documents"),
        (b"\xff\xfe", "", "not UTF-8"),
        pytest.param("#" * (4 * 2**20 + 1), "", "over the limit of 4 MiB", id="large"),
    ],
)
def test_a_bad_setting_gets_one_line_before_any_request(tmp_path, capsys, content, flag, expected):
    (tmp_path / "settings.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    flags = [f"--settings={tmp_path / 'settings.yml'}", "--controllers=victoriametrics_stack", "--kubeconfig=/no/such"]

    code = main([*flags, *filter(None, [flag])])

    [line] = capsys.readouterr().err.splitlines()
    assert (code, expected in line) == (2, True), line


def test_a_half_written_or_blank_file_or_another_cluster_is_not_taken_up(tmp_path, caplog):
    file = tmp_path / "settings.yml"
    start = "victoriametrics_convert_prune: true\n"
    whole = f"{start}reconcile_namespaces: [b]\n"
    contents = iter([start, whole, whole, "\n", "\n", *[f"{whole}reconcile_context: other\n"] * 2])
    flags = read_flags([f"--settings={file}", "--controllers=victoriametrics_convert"])
    file.write_text("reconcile_namespaces: [a]")
    taken = []

    def wait(seconds):
        content = next(contents, None)
        file.write_text(content or "")
        return content is None

    SettingsWatch(flags, Options.of(flags)).run(taken.append, SimpleNamespace(wait=wait))

    assert [options.controllers["victoriametrics_convert"]["namespaces"] for options in taken] == [["b"]]
    assert "is blank. For the defaults, write {} into it." in caplog.text
    assert "reconcile_context can change only with a restart. The last good settings stay in use." in caplog.text
