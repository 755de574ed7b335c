"""Reads the documentation that plugins hold, without importing them."""

from __future__ import annotations

import ast
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from tools.control_plane.checkout import ROOT

CONNECTION = "steadystate.k8s.cluster"


def texts_in(path: Path) -> dict[str, Any]:
    """Return the file's string constants, those of its classes included, by name."""
    return {
        node.targets[0].id: node.value.value
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Constant)
    }


def plugins(kind: str) -> dict[str, dict[str, Any]]:
    """Return {name: its DOCUMENTATION, EXAMPLES and RETURN} for `modules`, `filter`, `lookup` or `callback`."""
    return {path.stem: texts_in(path) for path in sorted((ROOT / "plugins" / kind).glob("[a-z]*.py"))}


@cache
def fragment(name: str) -> Any:
    file, *section = name.removeprefix("steadystate.k8s.").split(".")
    texts = texts_in(ROOT / "plugins" / "doc_fragments" / f"{file}.py")
    return yaml.safe_load(texts[section[0].upper() if section else "DOCUMENTATION"])


@cache
def documentation_of(module: str) -> Any:
    return yaml.safe_load(texts_in(ROOT / "plugins" / "modules" / f"{module}.py")["DOCUMENTATION"])


def options_of(module: str) -> dict[str, Any]:
    """Return a module's options with those of its fragments, apart from the ones that all modules share."""
    documentation = documentation_of(module)
    options = dict(documentation.get("options") or {})
    for name in documentation.get("extends_documentation_fragment", []):
        if name != CONNECTION:
            options.update(fragment(name)["options"])
    return options
