"""The options of a run, which no parent or selected object can change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...._base.data import check_namespaces, is_object_name
from ...._base.errors import InputError
from ...._base.options import checked_options, specs_of
from ...._base.quantity import canonical
from ...._options import OPTIONS
from . import defaults
from .objects import RESERVED_PREFIXES
from .versions import Version, parse_versions, unknown_version, version_in_tag

ALL_NAMESPACES = "*"
_FOR_NEW = {
    "metrics_version": defaults.METRICS_VERSION,
    "logs_version": defaults.LOGS_VERSION,
    "traces_version": defaults.TRACES_VERSION,
    "alertmanager_version": defaults.ALERTMANAGER_VERSION,
}


@dataclass(frozen=True)
class Settings:
    namespaces: tuple[str, ...]  # those that are served; none means all
    trusted_namespaces: tuple[str, ...] | None  # None until someone has decided
    allowed_env_placeholders: tuple[str, ...]
    allow_skip_validation: bool
    enforce_endpoint_slices: bool
    disable_secret_key_space_trim: bool
    config_data_budget_bytes: int
    max_rule_config_maps: int
    cluster_domain_name: str
    program_version: Mapping[str, Version]
    metrics_version: str  # this and the next four are empty unless they are given
    logs_version: str
    traces_version: str
    alertmanager_version: str
    config_reloader_image: str
    component_defaults: Mapping[str, Mapping[str, Any]]
    container_registry: str
    enable_strict_security: bool
    disable_self_service_scrape_creation: bool
    enable_default_prestop_hook: bool
    enable_tcp6: bool
    loopback: str
    common_labels: Mapping[str, str]
    common_annotations: Mapping[str, str]
    openshift_compatibility: str
    allowed_service_accounts: tuple[str, ...]  # none means all
    max_shard_count: int
    max_replica_count: int

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        """A filter's arguments come unchecked, so each one is checked here."""
        specs = specs_of(cls, OPTIONS["victoriametrics_stack"])
        if unknown := sorted(options.keys() - specs.keys()):
            raise InputError(f"there is no option {unknown[0]}. The options are: {', '.join(specs)}.")
        lists = {name: _split_if_text(value) for name, value in options.items() if specs[name]["type"] == "list"}
        # Nothing is converted to text: unquoted, the version 1.120 is the number 1.12.
        values = checked_options(specs, {**options, **lists}, converts=("bool", "int"))
        return cls(**{**values, **{name: parse(values[name], name) for name, parse in _PARSERS.items()}})

    def serves(self, namespace: str) -> bool:
        return not self.namespaces or namespace in self.namespaces

    def trusts(self, namespace: str) -> bool:
        return not {ALL_NAMESPACES, namespace}.isdisjoint(self.trusted_namespaces or ())

    def allows_account(self, namespace: str, name: str) -> bool:
        allowed = self.allowed_service_accounts
        return not allowed or name in allowed or f"{namespace}/{name}" in allowed

    def defaults_of(self, component: str) -> defaults.Defaults:
        named = _tag_of(component, getattr(self, _version_option(component)))
        cells: dict[str, Any] = {"version": named, **self.component_defaults.get(component, {})}
        return defaults.COMPONENT_DEFAULTS[component]._replace(**cells)

    def version_without_parent(self, program: str) -> Version:
        """Return the version of the program that an object is judged by when nothing tells whose it will be."""
        if program in self.program_version:
            return self.program_version[program]
        component = "vmalertmanager" if program == "alertmanager" else "vmagent"
        tag = self.defaults_of(component).version or version_for_new(component)
        origin = "the default image"
        return version_in_tag(program, tag, origin) or unknown_version(program, origin, "enterprise" in tag)


def version_for_new(component: str) -> str:
    return _tag_of(component, _FOR_NEW[_version_option(component)])


def _version_option(component: str) -> str:
    if component == "vmalertmanager":
        return "alertmanager_version"
    if component.endswith("clusterlb"):  # Every balancer is a vmauth.
        return "metrics_version"
    return {"vl": "logs_version", "vt": "traces_version"}.get(component[:2], "metrics_version")


def _tag_of(component: str, version: str) -> str:
    return f"{version}-cluster" if version and component in ("vmstorage", "vmselect", "vminsert") else version


def is_port(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,5}", text)) and 0 < int(text) < 65536


def _split_if_text(value: Any) -> Any:
    """A list may be given as text, with spaces around its commas."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return value


def _namespaces(value: Any, option: str) -> tuple[str, ...]:
    return tuple(check_namespaces(value, option))


def _trusted(value: Any, option: str) -> tuple[str, ...] | None:
    if value is None:
        return None
    names = tuple(value)
    check_namespaces([name for name in names if name != ALL_NAMESPACES], option)
    return names


def _variables(value: Any, option: str) -> tuple[str, ...]:
    names = tuple(value)
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", name) for name in names):
        raise InputError(f"{option} must hold names of environment variables, without %{{ and }}.")
    return names


def _count(value: int, option: str) -> int:
    if not 0 < value < 10**18:
        raise InputError(f"{option} must be a whole number above 0.")
    return value


def _domain(value: str | None, option: str) -> str:
    if value and not re.fullmatch(r"[A-Za-z0-9.-]*", value):
        raise InputError(f"{option} must be a DNS name, such as cluster.local.")
    return value or ""


def _image_part(value: Any, option: str) -> str:
    # Unquoted, 1.120 is the number 1.12.
    if not isinstance(value, str) or not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.:/@+-]*", value):
        raise InputError(f"{option} must be text that can be a part of an image's name.")
    return str(value)


def _if_named(value: Any, option: str) -> str:
    return "" if value is None else _image_part(value, option)


def _registry(value: str | None, option: str) -> str:
    return _image_part(value, option).rstrip("/") if value else ""


def _host(value: str | None, option: str) -> str:
    if not value:
        return ""
    if not re.fullmatch(r"[A-Za-z0-9.:\[\]-]*", value):
        raise InputError(f"{option} must be a host name or an IP address.")
    return f"[{value.strip('[]')}]" if ":" in value else value


def _versions(value: Any, option: str) -> Mapping[str, Version]:
    return {} if value is None else parse_versions(value, option)


def _metadata(value: Any, option: str) -> dict[str, str]:
    if not all(isinstance(item, str) for item in (*value, *value.values())):
        raise InputError(f"{option} must be a mapping of text to text.")
    if any(key.startswith(RESERVED_PREFIXES) for key in value):
        raise InputError(f"{option} must have no key that starts with {' or '.join(RESERVED_PREFIXES)}.")
    return dict(value)


def _accounts(value: Any, option: str) -> tuple[str, ...]:
    names = tuple(value)
    if not all(is_object_name(part) for name in names for part in name.split("/", 1)):
        raise InputError(f"{option} must hold names of ServiceAccounts, each as NAME or NAMESPACE/NAME.")
    return names


def _component_defaults(value: Any, option: str) -> dict[str, dict[str, Any]]:
    known = defaults.COMPONENT_DEFAULTS
    if set(value) - set(known):
        raise InputError(f"{option} must be a mapping whose keys are among {', '.join(known)}.")
    return {name: _cells(cells, name, f"{option}.{name}") for name, cells in value.items()}


def _cells(cells: Any, component: str, option: str) -> dict[str, Any]:
    fields = defaults.Defaults._fields
    known = [key for key in fields if key.startswith(("cpu_", "memory_")) or component != "config_reloader"]
    if not isinstance(cells, dict) or set(cells) - set(known):
        raise InputError(f"{option} must be a mapping whose keys are among {', '.join(known)}.")
    return {key: _cell(key, value, f"{option}.{key}") for key, value in cells.items() if value is not None}


def _cell(key: str, value: Any, option: str) -> object:
    if key == "use_default_resources":
        if not isinstance(value, bool):
            raise InputError(f"{option} must be true or false.")
        return value
    if key == "termination_grace_period_seconds":
        if not re.fullmatch("[0-9]{1,9}", str(value)):
            raise InputError(f"{option} must be a whole number of seconds.")
        return int(value)
    if key in ("image", "version"):
        return _image_part(value, option)
    if key != "port":
        return "" if value == "unlimited" else canonical(str(value), option)
    if not is_port(str(value)):
        raise InputError(f"{option} must be a number from 1 to 65535.")
    return str(value)


# What an option's value must be, beyond its type and its choices.
_PARSERS: dict[str, Any] = {
    "namespaces": _namespaces,
    "trusted_namespaces": _trusted,
    "allowed_env_placeholders": _variables,
    "config_data_budget_bytes": _count,
    "max_rule_config_maps": _count,
    "cluster_domain_name": _domain,
    "program_version": _versions,
    **dict.fromkeys((*_FOR_NEW, "config_reloader_image"), _if_named),
    "component_defaults": _component_defaults,
    "container_registry": _registry,
    "loopback": _host,
    "common_labels": _metadata,
    "common_annotations": _metadata,
    "allowed_service_accounts": _accounts,
    "max_shard_count": _count,
    "max_replica_count": _count,
}
