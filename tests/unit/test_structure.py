"""Holds the rules of docs/architecture.md that import-linter cannot see."""

import ast

import pytest

from tools.control_plane.checkout import ROOT
from tools.generate.everything import generated_files

UTILS = ROOT / "plugins/module_utils"


def files_with(is_match, pattern="**/*.py"):
    return {
        str(path.relative_to(UTILS))
        for path in UTILS.glob(pattern)
        if any(map(is_match, ast.walk(ast.parse(path.read_text(encoding="utf-8")))))
    }


def uses(*names):
    return lambda node: getattr(node, "attr", None) in names or getattr(node, "id", None) in names


def test_the_generated_files_are_current():
    stale = [name for name, text in generated_files().items() if (ROOT / name).read_text(encoding="utf-8") != text]

    assert stale == [], "Run make generate."


@pytest.mark.parametrize("package", ["_features", "_controller", "_engine", "_cluster"])
def test_a_controller_gets_nothing_from_the_environment(package):
    def reads_environment(node):
        return isinstance(node, ast.Attribute) and ast.unparse(node) in ("os.environ", "os.getenv")

    assert "_task.py" in files_with(reads_environment)
    assert files_with(reads_environment, f"{package}/**/*.py") == set()


def test_one_place_turns_namespaces_into_scopes():
    def is_everywhere_if_empty(node):
        return isinstance(node, ast.BoolOp) and "namespaces" in (text := ast.unparse(node)) and "or [None]" in text

    assert files_with(is_everywhere_if_empty) == {"_cluster/scope.py"}


def test_one_loop_retries_after_a_conflict():
    def is_loop_that_catches_conflicts(node):
        handlers = [each for each in ast.walk(node) if isinstance(each, ast.ExceptHandler)]
        is_about_conflicts = uses("is_stale", "is_conflict", "is_conflict_or_gone", "should_retry")
        repeats = isinstance(node, ast.While) or (isinstance(node, ast.For) and "range(" in ast.unparse(node.iter))
        return repeats and any(is_about_conflicts(each) for handler in handlers for each in ast.walk(handler))

    assert files_with(is_loop_that_catches_conflicts) == {"_cluster/retry.py"}


def test_features_prune_only_through_the_engine():
    assert "_engine/engine.py" in files_with(uses("Deletion", "Gate", "Remover"))
    assert files_with(uses("Deletion", "Gate", "Remover"), "_features/**/*.py") == set()
