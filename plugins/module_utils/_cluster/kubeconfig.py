"""Reads kubeconfig files as kubectl does.

The kubernetes package can do this too, but importing it takes longer than a whole quiet run's requests,
and it leaves private keys in temporary files when the process is one of Ansible's forked workers.
"""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._errors import MissingLibrary
from .._redaction import HIDDEN, could_be_content, shown
from .errors import ConfigError

try:
    import yaml
except ImportError:
    yaml = None  # type: ignore[assignment]

_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_SECTIONS = ("cluster", "user", "context")


@dataclass(frozen=True)
class Context:
    """A cluster and a user, in the kubeconfig's own vocabulary, with absolute paths."""

    cluster: dict[str, Any] = field(default_factory=dict, repr=False)
    user: dict[str, Any] = field(default_factory=dict, repr=False)
    namespace: str | None = None


def from_files(paths: Sequence[str], name: str | None) -> Context:
    existing = [Path(path).expanduser() for path in paths if os.path.exists(os.path.expanduser(path))]
    is_content = any(map(could_be_content, paths)) or (not existing and could_be_content(os.pathsep.join(paths)))
    label = f"The kubeconfig {HIDDEN if is_content else os.pathsep.join(paths)}"
    if not existing and is_content:
        raise ConfigError(f"{label} does not exist. Give the path of a file, not its content.")
    if not existing:
        looked = ", ".join(os.path.abspath(os.path.expanduser(path)) for path in paths)
        raise ConfigError(f"{label} does not exist." + (f" Looked for: {looked}." if looked not in label else ""))
    return _select_context([(_read(path), path.absolute().parent) for path in existing], name, label)


def from_mapping(config: dict[str, Any], name: str | None) -> Context:
    return _select_context([(config, Path.cwd())], name, "The kubeconfig given as a mapping")


def _read(path: Path) -> Any:
    if yaml is None:
        raise MissingLibrary("PyYAML")
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        if text.lstrip().startswith('{"') or text.lstrip().startswith("{\n\t"):
            return json.loads(text)
        return next(filter(None, yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))), {})
    except OSError as error:
        raise ConfigError(f"The kubeconfig {path} cannot be read: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise ConfigError(
            f"The kubeconfig {path} is not valid YAML{f' (line {mark.line + 1})' if mark else ''}."
        ) from None


def _select_context(configs: list[tuple[Any, Path]], name: str | None, label: str) -> Context:
    """Merge the files, the first to define a name winning, and pick a context."""
    named: dict[str, dict[str, dict[str, Any]]] = {section: {} for section in _SECTIONS}
    try:
        for config, folder in configs:
            name = name or config.get("current-context")
            for section, entries in named.items():
                for entry in config.get(f"{section}s") or []:
                    entries.setdefault(str(entry["name"]), _with_absolute_paths(entry.get(section) or {}, folder))
    except (AttributeError, KeyError, TypeError):
        raise ConfigError(
            f"{label} is malformed: clusters, users and contexts must be lists of named entries."
        ) from None

    context = named["context"].get(str(name))
    if context is None:
        problem = f"has no context {shown(name)}" if name else "has no current-context"
        raise ConfigError(f"{label} {problem}. Set context to one of: {', '.join(named['context']) or '(none)'}.")
    for section in ("cluster", "user"):
        if context.get(section) and str(context[section]) not in named[section]:
            raise ConfigError(
                f"{label}: the context {shown(name)} names the {section} {shown(context[section])}, "
                "which is not defined."
            )
    cluster = named["cluster"].get(str(context.get("cluster")), {})
    user = named["user"].get(str(context.get("user")), {})
    return Context(cluster, user, context.get("namespace"))


def _with_absolute_paths(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Resolve relative paths from the folder of the file that holds them."""
    paths: dict[str, Any] = {key: str(folder / entry[key]) for key in _PATH_KEYS if entry.get(key)}
    if os.sep in (entry.get("exec") or {}).get("command", ""):
        paths["exec"] = {**entry["exec"], "command": str(folder / entry["exec"]["command"])}
    return {**entry, **paths}
