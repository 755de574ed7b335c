"""The options of a run, which no parent or child can change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ...._base.data import check_namespaces, is_object_name
from ...._base.errors import InputError
from ...._base.quantity import canonical
from ...victoriametrics.rules import parse_switch
from . import defaults
from .objects import RESERVED_PREFIXES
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
    metrics_version: str = defaults.METRICS_VERSION
    logs_version: str = defaults.LOGS_VERSION
    alertmanager_version: str = defaults.ALERTMANAGER_VERSION
    config_reloader_image: str = defaults.CONFIG_RELOADER_IMAGE
    component_defaults: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    container_registry: str = ""
    enable_strict_security: bool = False
    disable_self_service_scrape_creation: bool = False
    enable_default_prestop_hook: bool = True
    enable_tcp6: bool = False
    loopback: str = ""
    common_labels: Mapping[str, str] = field(default_factory=dict)
    common_annotations: Mapping[str, str] = field(default_factory=dict)
    openshift_compatibility: str = "auto"
    allowed_service_accounts: tuple[str, ...] = ()  # none means all
    max_shard_count: int = 100
    max_replica_count: int = 1000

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

    def allows_account(self, namespace: str, name: str) -> bool:
        allowed = self.allowed_service_accounts
        return not allowed or name in allowed or f"{namespace}/{name}" in allowed

    def defaults_of(self, component: str) -> defaults.Defaults:
        versions = {
            "vlsingle": self.logs_version,
            "vmalertmanager": self.alertmanager_version,
            **dict.fromkeys(("vmstorage", "vmselect", "vminsert"), f"{self.metrics_version}-cluster"),
        }
        cells = {"version": versions.get(component, self.metrics_version), **self.component_defaults.get(component, {})}
        return defaults.COMPONENT_DEFAULTS[component]._replace(**cells)


def is_port(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,5}", text)) and 0 < int(text) < 65536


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


def _image_part(value: Any, option: str) -> str:
    # Unquoted, 1.120 is the number 1.12.
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.:/@+-]*", value):
        raise InputError(f"{option} must be text that can be a part of an image's name.")
    return str(value)


def _registry(value: Any, option: str) -> str:
    return "" if value == "" else _image_part(value, option).rstrip("/")


def _host(value: Any, option: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9.:\[\]-]*", value):
        raise InputError(f"{option} must be a host name or an IP address.")
    return f"[{value.strip('[]')}]" if ":" in value else str(value)


def _metadata(value: Any, option: str) -> dict[str, str]:
    if not isinstance(value, dict) or not all(isinstance(item, str) for item in (*value, *value.values())):
        raise InputError(f"{option} must be a mapping of text to text.")
    if any(key.startswith(RESERVED_PREFIXES) for key in value):
        raise InputError(f"{option} must have no key that starts with {' or '.join(RESERVED_PREFIXES)}.")
    return dict(value)


def _openshift(value: Any, option: str) -> str:
    if value not in ("auto", "enabled", "disabled"):
        raise InputError(f"{option} must be auto, enabled or disabled.")
    return str(value)


def _accounts(value: Any, option: str) -> tuple[str, ...]:
    names = _words(value, option)
    if not all(is_object_name(part) for name in names for part in name.split("/", 1)):
        raise InputError(f"{option} must hold names of ServiceAccounts, each as NAME or NAMESPACE/NAME.")
    return names


def _component_defaults(value: Any, option: str) -> dict[str, dict[str, str]]:
    known = defaults.COMPONENT_DEFAULTS
    if not isinstance(value, dict) or set(value) - set(known):
        raise InputError(f"{option} must be a mapping whose keys are among {', '.join(known)}.")
    return {name: _cells(cells, name, f"{option}.{name}") for name, cells in value.items()}


def _cells(cells: Any, component: str, option: str) -> dict[str, str]:
    known = [key for key in defaults.Defaults._fields if "_" in key or component != "config_reloader"]
    if not isinstance(cells, dict) or set(cells) - set(known):
        raise InputError(f"{option} must be a mapping whose keys are among {', '.join(known)}.")
    return {key: _cell(key, value, f"{option}.{key}") for key, value in cells.items() if value is not None}


def _cell(key: str, value: Any, option: str) -> str:
    if key in ("image", "version"):
        return _image_part(value, option)
    if key != "port":
        return "" if value == "unlimited" else canonical(str(value), option)
    if not is_port(str(value)):
        raise InputError(f"{option} must be a number from 1 to 65535.")
    return str(value)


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
    "metrics_version": _image_part,
    "logs_version": _image_part,
    "alertmanager_version": _image_part,
    "config_reloader_image": _image_part,
    "component_defaults": _component_defaults,
    "container_registry": _registry,
    "enable_strict_security": _switch,
    "disable_self_service_scrape_creation": _switch,
    "enable_default_prestop_hook": _switch,
    "enable_tcp6": _switch,
    "loopback": _host,
    "common_labels": _metadata,
    "common_annotations": _metadata,
    "openshift_compatibility": _openshift,
    "allowed_service_accounts": _accounts,
    "max_shard_count": _count,
    "max_replica_count": _count,
}
