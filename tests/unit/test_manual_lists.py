"""The manual's lists of controllers, of reasons and of stored names are complete.

The source is searched by what it does, so a renamed class or a moved file is still found.
"""

import ast
import importlib
import re

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.reasons import Reason
from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from tools.control_plane.checkout import ROOT

# The throwaway control plane stores nothing in a cluster of the user's.
FILES = sorted(path for path in (ROOT / "plugins").rglob("*.py") if path.parent.name != "control_plane")
OUR_NAME = re.compile(
    r"(steadystate\.k8s|applyset\.kubernetes\.io|operator-sdk|argocd\.argoproj\.io)/[\w-]+|steadystate(-[\w-]*)?"
)
# These name the dry-run pods, and working files in Ansible's temporary folder.
NEVER_STORED = {
    f"steadystate-{name}"
    for name in ("probe-", "notes-", "answer-", "predictions", "helm-", "kinds-", "rate", "credential-")
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def nodes():
    return [node for file in FILES for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]


def test_the_manual_lists_the_controllers_in_the_order_in_which_they_run():
    assert tuple(re.findall(r"^\| \[`(\w+)`\]", page("reconcile.md"), re.MULTILINE)) == CONTROLLERS


def test_the_manual_lists_every_reason_and_no_other():
    listed = re.findall(r"^\| `(\w+)` \| .+ \| .+ \|$", page("reasons.md"), re.MULTILINE)

    assert sorted(listed) == sorted(reason.value for reason in Reason)


def test_every_reason_is_given_somewhere(nodes):
    assert set(Reason.__members__) <= {node.attr for node in nodes if isinstance(node, ast.Attribute)}


@pytest.fixture(scope="module")
def our_names(nodes):
    """The names in string literals, and in the constants that modules put together from parts."""
    packages = (
        ".".join(file.relative_to(ROOT).with_suffix("").parts) for file in FILES if "module_utils" in file.parts
    )
    modules = [importlib.import_module(f"ansible_collections.steadystate.k8s.{name}") for name in packages]
    values = [value for module in modules for value in vars(module).values()]
    values += [node.value for node in nodes if isinstance(node, ast.Constant)]
    return {value.strip("!/") for value in values if isinstance(value, str) and OUR_NAME.fullmatch(value.strip("!/"))}


@pytest.fixture(scope="module")
def stored_names():
    quoted = (text.partition("<")[0] for text in re.findall(r"`([^`]+)`", page("stored.md")))
    return set(filter(OUR_NAME.fullmatch, quoted))


def test_the_manual_lists_every_label_annotation_and_field_manager(our_names, stored_names):
    assert our_names - NEVER_STORED - stored_names == set()


def test_the_manual_lists_no_name_that_is_not_written(our_names, stored_names):
    operator = "".join(
        file.read_text(encoding="utf-8") for file in (ROOT / "deploy/operator").iterdir() if file.is_file()
    )

    assert {name for name in stored_names - our_names if name not in operator} == set()
