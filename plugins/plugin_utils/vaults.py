"""Reads files on the controller that Ansible Vault may have encrypted."""

from __future__ import annotations

import base64
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from ..module_utils._base.errors import InputError
from ..module_utils._cluster.kubeconfig import VAULT_HEADER, find_files
from ..module_utils._cluster.settings import split_paths


def read_file(path: Path, loader: Any) -> bytes:
    data = path.read_bytes()
    if not data.startswith(VAULT_HEADER):
        return data
    try:
        # The loader's public method for bytes would write the plain text to a temporary file.
        return bytes(loader._vault.decrypt(data))
    except AnsibleError:
        raise InputError(f"{path}: the file is encrypted, and no vault password opens it.") from None


def decrypted_kubeconfigs(paths: str, folders: list[str], loader: Any) -> dict[str, str]:
    """Return those that are encrypted, as base64 and by their real paths."""
    decrypted = {}
    for file in find_files(split_paths(paths), folders):
        # The module reports a file that it cannot read, and under become it can read more than this process.
        with suppress(OSError):
            if file.is_file() and file.read_bytes().startswith(VAULT_HEADER):
                decrypted[os.path.realpath(file)] = base64.b64encode(read_file(file, loader)).decode()
    return decrypted
