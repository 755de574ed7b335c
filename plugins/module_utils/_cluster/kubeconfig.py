"""Reads kubeconfig files as kubectl does.

The kubernetes package can do this too, but importing it takes longer than a whole quiet run's requests,
and it leaves private keys in temporary files when the process is one of Ansible's forked workers.
"""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, NamedTuple

from .._base.errors import MissingLibrary
from .._base.quick_dataclass import dataclass
from .._base.redaction import HIDDEN, could_be_content, shown
from .errors import ConfigError
from .kubeconfig_fields import type_mistake

try:
    import yaml
except ImportError:
    yaml = None  # type: ignore[assignment]

VAULT_HEADER = b"$ANSIBLE_VAULT;"
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SECTIONS = ("cluster", "user", "context")


@dataclass(frozen=True)
class Context:
    """A cluster and a user, in the kubeconfig's own vocabulary, with absolute paths."""

    cluster: dict[str, Any] = field(default_factory=dict, repr=False)
    user: dict[str, Any] = field(default_factory=dict, repr=False)
    namespace: str | None = None
    label: str = "The kubeconfig"  # what an error calls it
    user_name: str = ""
    user_file: Path | None = None  # the file that defines the user, if it is one in which tokens can be saved
    warnings: Sequence[str] = ()


class _Source(NamedTuple):
    label: str
    folder: Path  # where its relative paths start
    plain_file: Path | None = None


class _Entry(NamedTuple):
    fields: dict[str, Any]
    source: _Source


def find_files(paths: Sequence[str], folders: Sequence[str]) -> list[Path]:
    """Return the absolute path of each file that exists. With no folders, the working directory is searched."""
    found = (next(filter(os.path.exists, _places(path, folders)), None) for path in paths)
    return [Path(path) for path in found if path]


def from_files(paths: Sequence[str], name: str | None, folders: Sequence[str], decrypted: Mapping[str, str]) -> Context:
    existing = find_files(paths, folders)
    is_content = any(map(could_be_content, paths)) or (not existing and could_be_content(os.pathsep.join(paths)))
    label = f"The kubeconfig {HIDDEN if is_content else os.pathsep.join(paths)}"
    if not existing and is_content:
        raise ConfigError(f"{label} does not exist. Give the path of a file, not its content.")
    if not existing:
        looked = ", ".join(dict.fromkeys(os.path.abspath(place) for path in paths for place in _places(path, folders)))
        raise ConfigError(f"{label} does not exist." + (f" Looked for: {looked}." if looked not in label else ""))
    return _select_context([_read(path, decrypted.get(os.path.realpath(path))) for path in existing], name, label)


def from_mapping(config: dict[str, Any], name: str | None) -> Context:
    label = "The kubeconfig given as a mapping"
    return _select_context([(config, _Source(label, Path.cwd()))], name, label)


def parse_yaml(data: bytes) -> Any:
    """Return the first document that is not empty. The ValueError for bad YAML quotes nothing of it."""
    if yaml is None:
        raise MissingLibrary("PyYAML")
    try:
        return next(filter(None, yaml.load_all(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader))), {})
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"not valid YAML{f' (line {mark.line + 1})' if mark else ''}") from None


def _places(path: str, folders: Sequence[str]) -> list[str]:
    expanded = os.path.expanduser(path)
    return [str(Path(folder, expanded).absolute()) for folder in folders or [""]]


def _read(path: Path, decrypted: str | None) -> tuple[Any, _Source]:
    source = _Source(f"The kubeconfig {path}", path.parent, path if decrypted is None else None)
    try:
        data = path.read_bytes() if decrypted is None else base64.b64decode(decrypted)
        if data.startswith(VAULT_HEADER):
            raise ConfigError(
                f"{source.label} is encrypted. Only a task on a local connection opens a vaulted file, and only one "
                "that the kubeconfig option names."
            )
        return parse_yaml(data), source
    except OSError as error:
        raise ConfigError(f"{source.label} cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise ConfigError(f"{source.label} is {error}.") from None


def _select_context(configs: Sequence[tuple[Any, _Source]], name: str | None, label: str) -> Context:
    named = _merged(configs)
    name = name or next(filter(None, (config.get("current-context") for config, source in configs)), None)
    if str(name) not in named["context"]:
        problem = f"has no context {shown(name)}" if name else "has no current-context"
        raise ConfigError(f"{label} {problem}. Set context to one of: {', '.join(named['context']) or '(none)'}.")
    context = named["context"][str(name)].fields
    cluster = named["cluster"].get(str(context.get("cluster")))
    user = named["user"].get(str(context.get("user")))

    def undefined(section: str) -> str:
        return (
            f"{label}: the context {shown(name)} names the {section} {shown(context[section])}, which is not defined."
        )

    if context.get("cluster") and not cluster:
        raise ConfigError(undefined("cluster"))
    return Context(
        _checked_fields("cluster", context, cluster),
        _checked_fields("user", context, user),
        context.get("namespace"),
        user.source.label if user else label,
        str(context.get("user")),
        user.source.plain_file if user else None,
        # kubectl goes on without the user, since a gateway or `kubectl proxy` needs none.
        [undefined("user")] if context.get("user") and not user else [],
    )


def _merged(configs: Sequence[tuple[Any, _Source]]) -> dict[str, dict[str, _Entry]]:
    """Return each section's entries by name. The first file to define a name wins."""
    named: dict[str, dict[str, _Entry]] = {section: {} for section in _SECTIONS}
    for config, source in configs:
        try:
            for section, entries in named.items():
                for entry in config.get(f"{section}s") or []:
                    entries.setdefault(str(entry["name"]), _Entry({**(entry.get(section) or {})}, source))
        except (AttributeError, KeyError, TypeError):
            raise ConfigError(
                f"{source.label} is malformed: clusters, users and contexts must be lists of named entries."
            ) from None
    return named


def _checked_fields(section: str, context: Mapping[str, Any], entry: _Entry | None) -> dict[str, Any]:
    if entry is None:
        return {}
    if mistake := type_mistake(section, entry.fields):
        raise ConfigError(f"{entry.source.label}: in the {section} {shown(context.get(section))}, {mistake}.")
    return _with_absolute_paths(entry.fields, entry.source.folder)


def _with_absolute_paths(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Resolve relative paths from the folder of the file that holds them."""
    paths: dict[str, Any] = {key: str(folder / str(entry[key])) for key in _PATH_KEYS if entry.get(key)}
    if isinstance(entry.get("exec"), dict) and os.sep in str(entry["exec"].get("command")):
        paths["exec"] = {**entry["exec"], "command": str(folder / str(entry["exec"]["command"]))}
    return {**entry, **paths}
