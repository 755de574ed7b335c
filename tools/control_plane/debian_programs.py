"""Finds the real vmagent, vmalert, vmauth, amtool and OCI registry. As a program, it unpacks Debian 13's.

Their packages also run on Debian 12.
"""

from __future__ import annotations

import sys
from pathlib import Path

from .binaries import SetupError, cache_folder
from .debian import SUITE, unpack

PROGRAMS = ("vmagent", "vmalert", "vmauth", "amtool", "docker-registry")
_PACKAGES = ("victoria-metrics", "prometheus-alertmanager", "docker-registry")


def _prefix() -> Path:
    return cache_folder() / f"debian-{SUITE}"


def find_programs() -> Path | None:
    """Return the folder that holds them. The tests depend on their versions, so those on the PATH are not used."""
    folder = _prefix() / "usr" / "bin"
    return folder if all((folder / name).is_file() for name in PROGRAMS) else None


def install_programs() -> Path:
    if find_programs() is None:
        unpack(_prefix(), _PACKAGES)
    folder = find_programs()
    if folder is None:
        raise SetupError(f"The packages lack one of {', '.join(PROGRAMS)}.")
    return folder


if __name__ == "__main__":
    try:
        print(install_programs())
    except SetupError as error:
        sys.exit(str(error))
