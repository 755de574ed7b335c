"""Reads the documentation that plugins hold, without importing them."""

import ast

import yaml

from tools.control_plane.checkout import ROOT


def texts_in(path):
    """Return the file's string constants, those of its classes included, by name."""
    return {
        node.targets[0].id: node.value.value
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Constant)
    }


def plugins(kind):
    """Return {name: its DOCUMENTATION, EXAMPLES and RETURN} for `modules`, `filter` or `callback`."""
    return {path.stem: texts_in(path) for path in sorted((ROOT / "plugins" / kind).glob("[a-z]*.py"))}


def fragment(name):
    file, *section = name.removeprefix("steadystate.k8s.").split(".")
    texts = texts_in(ROOT / "plugins" / "doc_fragments" / f"{file}.py")
    return yaml.safe_load(texts[section[0].upper() if section else "DOCUMENTATION"])
