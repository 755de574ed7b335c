"""Fetches what the cluster is made of, and runs tests/e2e in a network namespace of their own."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from ..control_plane.binaries import SetupError
from ..control_plane.checkout import ROOT
from ..control_plane.debian import KEYRING
from ..control_plane.renderers import helm_folder
from . import network, parts


def what_is_lacking() -> list[str]:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return ["Linux on x86-64"]
    lacking = [program for program in ("apt-get", "dpkg-deb", "unshare", "git") if not shutil.which(program)]
    if not KEYRING.exists():
        lacking.append("the package debian-archive-keyring")
    if not os.access("/dev/net/tun", os.R_OK | os.W_OK):
        lacking.append("the use of /dev/net/tun")
    if "unshare" not in lacking:
        trial = subprocess.run([*network.UNSHARE, "true"], capture_output=True, check=False)
        lacking += ["the right to make user and network namespaces"] if trial.returncode else []
    return lacking


def main() -> None:
    if lacking := what_is_lacking():
        sys.exit(f"make e2e needs {', '.join(lacking)}.")
    try:
        parts.fetch_all()
        helm_folder()
    except SetupError as error:
        sys.exit(str(error))
    pytest = Path(sys.executable).with_name("pytest")
    os.chdir(ROOT)
    os.execvp(network.UNSHARE[0], [*network.UNSHARE, str(pytest), "tests/e2e", "--verbose", *sys.argv[1:]])


if __name__ == "__main__":
    main()
