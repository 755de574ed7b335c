"""Writes YAML in the style that ansible-lint asks for."""

from __future__ import annotations

from typing import Any

import yaml

from tools.generate import NOTICE

HEADER = f"# {NOTICE}\n"


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return '"' if style == "'" else style


def as_yaml(value: Any, width: int = 120) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=width)


def as_file(value: Any, width: int = 120) -> str:
    return f"---\n{HEADER}{as_yaml(value, width)}"
