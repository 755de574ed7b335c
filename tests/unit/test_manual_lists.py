"""The manual's lists of controllers, of reasons and of stored names are complete.

The source is searched by what it does, so a renamed class or a moved file is still found.
"""

import ast
import importlib
import re

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._manager.registry import CONTROLLERS
from tools.control_plane.checkout import ROOT

FILES = sorted((ROOT / "plugins").rglob("*.py"))
OUR_NAME = re.compile(
    r"(steadystate\.k8s|applyset\.kubernetes\.io|operator-sdk|argocd\.argoproj\.io)/[\w-]+|steadystate(-[\w-]*)?"
)
# These name the dry-run pods, and working files in Ansible's temporary folder.
NEVER_STORED = {
    f"steadystate-{name}"
    for name in ("probe-", "notes-", "answer-", "predictions-", "helm-", "kinds-", "rate", "credential-")
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def nodes():
    return [node for file in FILES for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))]


def last_name(node):
    """Return `c` for the expressions `c` and `a.b.c`, and None for any other."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def parameters_of(definition):
    """Return the positional parameters of a function, or of a class's constructor."""
    if isinstance(definition, ast.FunctionDef):
        return [each.arg for each in definition.args.args if each.arg not in ("self", "cls")]
    for member in definition.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return parameters_of(member)
    return [member.target.id for member in definition.body if isinstance(member, ast.AnnAssign)]


def reason_positions(nodes):
    """Return pairs of a callable's name and the position at which it takes a `reason`."""
    definitions = [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))]
    found = {
        (each.name, parameters_of(each).index("reason")) for each in definitions if "reason" in parameters_of(each)
    }
    heirs = [
        (each.name, last_name(base))
        for each in definitions
        if isinstance(each, ast.ClassDef) and not parameters_of(each)
        for base in each.bases
    ]
    while inherited := {(heir, at) for heir, base in heirs for name, at in found if name == base} - found:
        found |= inherited
    return found


def assignments(nodes):
    for node in nodes:
        if isinstance(node, ast.Assign):
            yield from ((last_name(target), node.value) for target in node.targets)
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield last_name(node.target), node.value


def reason_expressions(nodes):
    """Yield whatever is assigned to a `reason`, passed as one, or put under that key."""
    positions = reason_positions(nodes)
    yield from (value for name, value in assignments(nodes) if name == "reason")
    for node in nodes:
        if isinstance(node, ast.Call):
            yield from (value for at, value in enumerate(node.args) if (last_name(node.func), at) in positions)
            yield from (keyword.value for keyword in node.keywords if keyword.arg == "reason")
        elif isinstance(node, ast.Dict):
            yield from (value for key, value in zip(node.keys, node.values) if getattr(key, "value", None) == "reason")


def reasons_in(nodes):
    constants = {name: value for name, value in assignments(nodes) if name and name.isupper()}

    def words(expression):
        if isinstance(expression, ast.IfExp):
            return [*words(expression.body), *words(expression.orelse)]
        if isinstance(expression, ast.BoolOp):
            return [word for value in expression.values for word in words(value)]
        value = getattr(constants.get(last_name(expression), expression), "value", None)
        return [value] if isinstance(value, str) and re.fullmatch(r"[A-Z][A-Za-z]+", value) else []

    return {word for expression in reason_expressions(nodes) for word in words(expression)}


def test_the_manual_lists_the_controllers_in_the_order_in_which_they_run():
    assert tuple(re.findall(r"^\| \[`(\w+)`\]", page("reconcile.md"), re.MULTILINE)) == CONTROLLERS


def test_each_way_to_give_a_reason_is_found():
    source = """
class Base(Exception):
    reason = "OfClass"
    def __init__(self, message, reason=None): ...
class Heir(Base): ...
class Skip(NamedTuple):
    reason: str
NAMED = "OfConstant"
Heir("Message", "Inherited" if x else y.reason or "Fallback")
Skip(NAMED)
row(reason="Keyword", kind="Pod")
{"reason": "Key", "kind": "Pod"}
"""

    found = reasons_in(list(ast.walk(ast.parse(source))))

    assert found == {"OfClass", "OfConstant", "Inherited", "Fallback", "Keyword", "Key"}


def test_the_manual_lists_every_reason_and_no_other(nodes):
    listed = re.findall(r"^\| `(\w+)` \| .+ \| .+ \|$", page("reasons.md"), re.MULTILINE)

    assert sorted(listed) == sorted(reasons_in(nodes))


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
