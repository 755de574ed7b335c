"""Reads the kubeconfig's fields that name a file, or that hold its content as base64."""

from __future__ import annotations

import base64
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._base.redaction import could_be_content
from .errors import ConfigError


def file_or_data(section: Mapping[str, Any], name: str) -> bytes | None:
    """Return the field `<name>-data`, else the content of the file that the field `<name>` gives."""
    if data := section.get(f"{name}-data"):
        try:
            return base64.b64decode(data)
        except (ValueError, TypeError):
            raise ConfigError(f"The kubeconfig's {name}-data is not base64.") from None
    return read_file(section[name], name) if section.get(name) else None


def read_file(path: str, what: str) -> bytes:
    if could_be_content(path) or "\0" in path:
        raise ConfigError(f"The {what} must be the path of a file, not its content.")
    file = Path(os.path.expanduser(path)).absolute()
    try:
        return file.read_bytes()
    except OSError as error:
        raise ConfigError(f"The {what} {file} cannot be read: {error.strerror}.") from None
