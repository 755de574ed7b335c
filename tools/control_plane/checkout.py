"""Makes this checkout visible to Ansible and Python as the collection, without installing it."""

from __future__ import annotations

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from .binaries import cache_folder

ROOT = Path(__file__).resolve().parents[2]
SITECUSTOMIZE = Path(__file__).with_name("startup") / "sitecustomize.py"


def collections_path() -> Path:
    folder = cache_folder() / "links" / hashlib.sha256(bytes(ROOT)).hexdigest()[:12]
    link = folder / "ansible_collections" / "steadystate" / "k8s"
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(ROOT)
    return folder


def with_collection(environment: dict[str, str]) -> dict[str, str]:
    """Return the environment with this checkout as the collection, and this interpreter's tools first."""
    return {
        **environment,
        "ANSIBLE_COLLECTIONS_PATH": str(collections_path()),
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "PYTHONWARNINGS": "ignore:DSA is deprecated",  # ansible-core's own import from cryptography
        "ANSIBLE_CONFIG": str(Path(__file__).with_name("ansible.cfg")),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}",
    }


if __name__ == "__main__":
    print(collections_path())
