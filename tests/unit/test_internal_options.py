"""What only action plugins pass to modules is offered to nobody."""

import importlib
import json
import re

import pytest
from ansible.module_utils import basic

from tests.support.running import run_module
from tools.generate.plugin_docs import documentation_of, plugins

INTERNAL = {"sealed", "src_gaps", "contents", "predictions", "turn", "version"}


def module_named(name):
    return importlib.import_module(f"ansible_collections.steadystate.k8s.plugins.modules.{name}").MODULE


@pytest.mark.parametrize("name", ["converge", "fleet_report", "reconcile_report", "drift_report"])
def test_an_unknown_option_is_answered_with_the_public_ones(name):
    module = module_named(name)
    samples = {"str": "a", "path": "a", "list": [], "dict": {}, "float": 1}
    required = {option: samples[spec["type"]] for option, spec in module.options.items() if spec.get("required")}

    message = run_module(name, nonsense=1, **required)["msg"]

    offered = set(re.findall(r"\w+", message.partition("Supported parameters include")[2]))
    assert offered >= module.options.keys()
    assert not offered & INTERNAL


def test_no_module_documents_an_internal_option():
    documented = {option for name in plugins("modules") for option in documentation_of(name).get("options", {})}

    assert not documented & INTERNAL


def test_sealed_arguments_reach_a_module_and_are_not_returned(monkeypatch, capsys):
    sealed = json.dumps({"contents": [{"opensesame": 1}]})
    monkeypatch.setattr(basic, "_load_params", lambda: {"hosts": [], "sealed": sealed})
    monkeypatch.setattr(basic, "_ANSIBLE_PROFILE", "legacy", raising=False)

    with pytest.raises(SystemExit):
        module_named("fleet_report").main()

    printed = capsys.readouterr().out
    assert "contents is set by the action plugin" in printed
    assert "opensesame" not in printed
