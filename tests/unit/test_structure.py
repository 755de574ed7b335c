"""Holds the rules of docs/architecture.md that import-linter and ruff cannot see.

Each check is shown to catch the ways in which its rule could be broken.
"""

import ast
import functools
import inspect

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._engine import Engine, Options, Report
from tools.control_plane.checkout import ROOT
from tools.generate.everything import generated_files

UTILS = ROOT / "plugins/module_utils"
CALLERS = ("_features", "_manager", "_controller")


@functools.cache
def nodes_of(path):
    return list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


def files_with(is_match, *packages):
    paths = [path for package in packages for path in (UTILS / package).rglob("*.py")]
    assert paths
    return {str(path.relative_to(UTILS)) for path in paths if any(map(is_match, nodes_of(path)))}


def reads_environment(node):
    names = ("environ", "environb", "getenv", "getenvb")
    if isinstance(node, ast.ImportFrom):
        return node.module == "os" and any(each.name in names for each in node.names)
    if isinstance(node, ast.Import):  # Under another name, its attributes would pass for those of any object.
        return any(each.name == "os" and each.asname for each in node.names)
    return isinstance(node, ast.Attribute) and node.attr in names and ast.unparse(node.value) == "os"


def edits_directly(node):
    """A dict's update takes one argument, and the client's three."""
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    has_write = any(each.arg == "write" for each in node.keywords)
    return node.func.attr in ("patch", "update") and (len(node.args) >= 3 or has_write)


def reads_the_report(node):
    is_of_report = isinstance(node, ast.Attribute) and ast.unparse(node.value).lower().endswith("report")
    return getattr(node, "attr", None) == "as_result" or (is_of_report and node.attr == "warnings")


def retries_after_a_conflict(node):
    if not isinstance(node, (ast.While, ast.For)) or (
        isinstance(node, ast.For) and "range(" not in ast.unparse(node.iter)
    ):
        return False
    handlers = " ".join(ast.unparse(each) for each in ast.walk(node) if isinstance(each, ast.ExceptHandler))
    return any(word in handlers for word in ("is_stale", "is_conflict", "should_retry", "409", "CONFLICT"))


@pytest.mark.parametrize(
    ("is_match", "source"),
    [
        (reads_environment, "os.environ['A']"),
        (reads_environment, "from os import getenv as read"),
        (reads_environment, "import os as system"),
        (edits_directly, "anything.patch(kind, live, steps, write)"),
        (edits_directly, "client.update(kind, manifest, write=write)"),
        (reads_the_report, "other.as_result()['failed']"),
        (reads_the_report, "self._report.warnings"),
        (
            retries_after_a_conflict,
            "while True:\n try: send()\n except ApiError as error:\n  if error.code != 409: raise",
        ),
    ],
)
def test_a_breach_would_be_found(is_match, source):
    assert any(map(is_match, ast.walk(ast.parse(source))))


def test_the_generated_files_are_current():
    stale = [name for name, text in generated_files().items() if (ROOT / name).read_text(encoding="utf-8") != text]

    assert stale == [], "Run make generate."


def test_a_controller_gets_nothing_from_the_environment():
    assert files_with(reads_environment, "_features", "_controller", "_engine", "_cluster") == set()


def test_only_the_engine_edits():
    assert files_with(edits_directly, *CALLERS) == set()


def test_nobody_decides_by_the_report():
    readers = {
        name
        for name, member in vars(Report).items()
        if not name.startswith("_") and inspect.signature(getattr(member, "fget", member)).return_annotation != "None"
    }

    assert readers == {"as_result", "warnings", "masked_text"}  # The last one reads no row.
    assert files_with(reads_the_report, *CALLERS) == set()


def test_one_loop_retries_after_a_conflict():
    assert files_with(retries_after_a_conflict, ".") == {"_cluster/retry.py"}


def test_the_engine_has_only_the_methods_that_the_manual_shows():
    cluster = type("Cluster", (), {"operator_resource": ""})()
    public = {name for name in dir(Engine(cluster, Options("manager"))) if not name.startswith("_")}
    manual = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")

    assert public == {"apply", "delete", "edit", "evict", "foresee", "read", "store", "wait"}
    assert all(f"def {name}(" in manual for name in public)
