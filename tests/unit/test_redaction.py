import base64
import importlib
import inspect
import random

import pytest
import yaml
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.module_utils._base.redaction import HIDDEN, Redactor, could_be_content
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.report.diffs import diff_entry
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.__main__ import main
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.flags import FLAGS
from tests.support.content import CONTENT, TEXTS, leaked, with_each_leaf_replaced
from tests.support.objects import secret, service_monitor, with_meta
from tests.support.stack import parent, static_scrape
from tests.support.vm_pools import pool
from tests.support.vm_runners import desk
from tools.generate.plugin_docs import plugins


@pytest.mark.parametrize(
    "text",
    [
        "manifests/",
        "manifests\n",
        "~/.kube/config:/etc/kubernetes/admin.conf",
        "/Users/AL/K8S/PROD/MyShopApp/Overlays/EU1/config",
        "/builds/3f2a9c41d07be5566a1f3f2a9c41d07be5566a1f/manifests",
        "/nowhere/tmp.Xy3Ab9Qz1K/My Documents/ca.crt",
        "arn:aws:eks:eu-west-1:123456789012:cluster/Shop-Prod",
        "https://0123456789ABCDEF0123456789ABCDEF.gr7.eu-west-1.eks.example:443",
        "AWSManagedMachinePoolIAMRoleV2",
        "VMAlertmanagerConfig",
        "[fd00::1]:80",
        "app in (web,shop),tier!=db",
        "My_Namespace",
        "{{ not_templated }}",
    ],
)
def test_a_mistyped_path_or_name_is_no_content(text):
    assert not could_be_content(text)


@pytest.mark.parametrize("text", [*TEXTS.values(), "password: x", "3f2a9c41d07be556" * 2], ids=[*TEXTS, "key", "hex"])
def test_content_is_known_also_behind_a_folder(text, tmp_path):
    assert could_be_content(text)
    assert could_be_content(f"{tmp_path}/{text}")


def test_random_keys_are_content():
    chance = random.Random(1)
    keys = [base64.b64encode(chance.randbytes(size)).decode() for size in (32, 48, 64) for number in range(1000)]

    assert all(map(could_be_content, keys))


def test_what_exists_is_named_however_random_its_name(tmp_path):
    folder = tmp_path / TEXTS["short-base64"]
    folder.mkdir()

    assert not could_be_content(str(folder))
    assert not could_be_content(str(folder / "mistyped.yaml"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("src: {yaml!r} is not a name.", f"src: {HIDDEN} is not a name."),
        ("No such file: {pem}", f"No such file: {HIDDEN}\n"),
        ("namespaces: 'tiger' is not a name of this kind.", f"namespaces: {HIDDEN} is not a name of this kind."),
        ("https://me:word@gateway.example is down.", f"https://{HIDDEN}@gateway.example is down."),
    ],
)
def test_only_the_quotation_is_hidden(message, expected):
    assert Redactor(TEXTS["yaml"], TEXTS["pem"])(message.format(**TEXTS)) == expected


def test_a_diff_masks_the_values_that_slipped_out_of_a_secrets_data():
    slipped = with_meta({**secret(), "stringdata": {"password": "hunter2"}, "type": "Opaque"}, password="hunter2")

    shown = yaml.safe_load(diff_entry(None, slipped, [])["after"])

    assert (shown["stringdata"], shown["type"]) == ("********", "Opaque")
    assert shown["metadata"] == {"name": "login", "password": "********"}


_POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "iris", "annotations": {"serving.kserve.io/enable-metric-aggregation": "true"}},
    "spec": {"containers": [{"name": "queue-proxy", "env": [{"name": "A", "value": "1"}]}]},
}
_EVENT = {"type": "ADDED", "object": {"metadata": {"uid": "1", "namespace": "a"}, "status": {"phase": "Running"}}}
_CONFIG = {"enableMetricAggregation": "true", "scrapeInterval": "5s", "resource": {"cpuLimit": "1"}}
_OPERATOR = {"env": [{"name": "VM_LOOPBACK", "value": "a"}], "args": ["-disableSecretKeySpaceTrim=true"]}
FILTER_ARGUMENTS = {
    "inject_pod_metrics": [_POD, _CONFIG],
    "manifest_diff": [_POD, _POD],
    "otel_collector": [{"name": "a", "namespace": "b", "annotations": {"a": "b"}}, ["waiting"], _CONFIG],
    "spark_executor_samples": [[_EVENT], "prefix", ["team"]],
    "to_victoriametrics": [{**service_monitor("web", "shop"), "typo": 1}, ["a"], ["b"], False, False],
    "victoriametrics_operator_settings": [
        {"kind": "Deployment", "spec": {"template": {"spec": {"containers": [_OPERATOR]}}}}
    ],
    "victoriametrics_problems": [static_scrape(typo=1)],
    "victoriametrics_stack": [[parent("VMAgent"), static_scrape(), static_scrape(typo=1)], ["mon"]],
    "vmoperator_children": [desk(namespace="vms"), [pool()], [_POD]],
}


@pytest.mark.parametrize("name", plugins("filter"))
def test_no_filter_quotes_content_from_any_argument(name, warned):
    module = importlib.import_module(f"ansible_collections.steadystate.k8s.plugins.filter.{name}")
    function = module.FilterModule().filters()[name]
    valid = FILTER_ARGUMENTS[name]
    assert len(valid) == len(inspect.signature(function).parameters.keys() - {"warn", "options"})

    errors = []
    for content in CONTENT.values():
        for arguments in with_each_leaf_replaced(valid, content):
            try:
                function(*arguments)
            except AnsibleFilterError as error:
                errors.append(str(error))

    assert errors
    assert [message for message in errors + warned if leaked(message)] == []


@pytest.mark.parametrize("flag", [*(flag.name for flag in FLAGS), "--print-defaults", "--unknown"])
def test_no_daemon_flag_quotes_content(flag, capsys, tmp_path):
    # With no kubeconfig the daemon ends before it listens.
    others = {"--kubeconfig": "none", "--spark-ledger": "a/b", "--leader-lease": "a/b"}
    if flag.startswith(("--webhook", "--metrics-c", "--metrics-k")):
        (tmp_path / "file").touch()
        others.update({f"--{flag.split('-')[2]}-{part}": str(tmp_path / "file") for part in ("cert", "key")})
    valid = ["--leader-elect", *(f"{name}={value}" for name, value in others.items() if name != flag)]

    for text in TEXTS.values():
        for words in ([f"{flag}={text}"], [flag, text], [flag, *text.split()]):
            assert main([*valid, *words]) != 0
            printed = capsys.readouterr().err
            assert printed
            assert not leaked(printed), printed


def test_a_possessive_is_not_taken_for_a_quoted_piece_of_a_token():
    redact = Redactor({"api_key": "Zx81Kq0Pw7Lm-s-Ab39Xy2Qr5Tn8Vc"})

    assert redact("The VM's pod has ended.") == "The VM's pod has ended."
    assert HIDDEN in redact("The value 's' is wrong.")
