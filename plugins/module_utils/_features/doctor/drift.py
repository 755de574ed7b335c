"""Finds where a collector, or a pod's copy of its config, has drifted. It names fields, and never their values."""

from __future__ import annotations

from typing import Any

from ..._base.data import Manifest, dig
from ..._base.errors import InputError
from ..._base.quantity import value_of
from ..._base.yaml_reader import read_documents

_CONFIG_VARIABLE = "OTEL_CONFIG"
_PARTS = (("receivers",), ("processors",), ("exporters",), ("service", "pipelines"))


def spec_differences(wanted: Manifest, live: Manifest) -> str:
    fields = [] if live.get("mode") == wanted["mode"] else ["mode"]
    fields += [
        f"resources.{group}.{name}"
        for group, quantities in wanted.get("resources", {}).items()
        for name, quantity in quantities.items()
        if value_of(str(dig(live, "resources", group, name))) != value_of(quantity)
    ]
    return _listed(
        [*fields, *(f"config.{field}" for field in _config_differences(wanted["config"], live.get("config")))]
    )


def stale_fields(sidecar: Manifest, chosen: Manifest) -> str:
    try:
        running = running_config(sidecar)
    except InputError:
        return f"{_CONFIG_VARIABLE} is not YAML"
    return "" if running is None else _listed(_config_differences(dig(chosen, "spec", "config"), running))


def running_config(sidecar: Manifest) -> Any:
    """Return the sidecar's copy of its collector's config, if it has one. Raise InputError if it is not YAML."""
    text = next((each.get("value") for each in sidecar.get("env") or [] if each["name"] == _CONFIG_VARIABLE), None)
    if text is None:
        return None
    return next(read_documents(text, _CONFIG_VARIABLE, lambda warning: None), (0, None))[1] or {}


def _config_differences(wanted: Any, actual: Any) -> list[str]:
    """Return the paths at which two collector configs differ.

    The operator adds settings that vary with its version, but never a receiver, processor, exporter or pipeline. So
    extra settings are ignored, and only an extra one of those is reported.
    """
    fields = []
    for part in _PARTS:
        ours = _mapping_at(wanted, part)
        theirs = _mapping_at(actual, part)
        for name in {**ours, **theirs}:
            at = ".".join((*part, name))
            fields += _differing_paths(ours[name], theirs[name], at) if name in ours and name in theirs else [at]
    return fields


def _mapping_at(config: Any, path: tuple[str, ...]) -> Manifest:
    found = dig(config, *path)
    return found if isinstance(found, dict) else {}


def _differing_paths(wanted: Any, actual: Any, at: str) -> list[str]:
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return [
            field for key, item in wanted.items() for field in _differing_paths(item, actual.get(key), f"{at}.{key}")
        ]
    if isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        return [
            field
            for index, pair in enumerate(zip(wanted, actual))
            for field in _differing_paths(pair[0], pair[1], f"{at}[{index}]")
        ]
    return [] if wanted == actual or (wanted in (None, "", {}, []) and not actual) else [at]


def _listed(fields: list[str]) -> str:
    return ", ".join(fields[:4]) + (f" and {len(fields) - 4} more" if len(fields) > 4 else "")
