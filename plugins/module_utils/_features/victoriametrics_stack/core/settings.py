"""The options of a run, which no parent or child can change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ...._data import check_namespaces
from ...._errors import InputError
from ...victoriametrics.rules import parse_switch
from .versions import Version, parse_versions

ALL_NAMESPACES = "*"


@dataclass(frozen=True)
class Settings:
    namespaces: tuple[str, ...] = ()  # those that are served; none means all
    trusted_namespaces: tuple[str, ...] = ()
    allowed_env_placeholders: tuple[str, ...] = ()
    allow_skip_validation: bool = False
    enforce_endpoint_slices: bool = False
    disable_secret_key_space_trim: bool = False
    config_data_budget_bytes: int = 524_288
    max_rule_config_maps: int = 32
    cluster_domain_name: str = ""
    program_version: Mapping[str, Version] = field(default_factory=dict)

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        """A filter's arguments come unchecked, so each one is checked here."""
        if unknown := sorted(set(options) - set(_PARSERS)):
            known = ", ".join(each.name for each in fields(cls))
            raise InputError(f"there is no option {unknown[0]}. The options are: {known}.")
        return cls(**{name: _PARSERS[name](value, name) for name, value in options.items() if value is not None})

    def serves(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def trusts(self, namespace: str) -> bool:
        return ALL_NAMESPACES in self.trusted_namespaces or namespace in self.trusted_namespaces


def _words(value: Any, option: str) -> tuple[str, ...]:
    items = [word.strip() for word in value.split(",") if word.strip()] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{option} must be a list of text.")
    return tuple(items)


def _namespaces(value: Any, option: str) -> tuple[str, ...]:
    return tuple(check_namespaces(_words(value, option), option))


def _trusted(value: Any, option: str) -> tuple[str, ...]:
    names = _words(value, option)
    check_namespaces([name for name in names if name != ALL_NAMESPACES], option)
    return names


def _variables(value: Any, option: str) -> tuple[str, ...]:
    names = _words(value, option)
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", name) for name in names):
        raise InputError(f"{option} must hold names of environment variables, without %{{ and }}.")
    return names


def _switch(value: Any, option: str) -> bool:
    return parse_switch({option: value}, option)


def _count(value: Any, option: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,17}", str(value)):
        raise InputError(f"{option} must be a whole number above 0.")
    return int(value)


def _domain(value: Any, option: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9.-]*", value):
        raise InputError(f"{option} must be a DNS name, such as cluster.local.")
    return value


_PARSERS: dict[str, Any] = {
    "namespaces": _namespaces,
    "trusted_namespaces": _trusted,
    "allowed_env_placeholders": _variables,
    "allow_skip_validation": _switch,
    "enforce_endpoint_slices": _switch,
    "disable_secret_key_space_trim": _switch,
    "config_data_budget_bytes": _count,
    "max_rule_config_maps": _count,
    "cluster_domain_name": _domain,
    "program_version": parse_versions,
}
