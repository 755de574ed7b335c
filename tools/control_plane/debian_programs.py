"""Finds the real vmagent, vmalert, vmauth, amtool and OCI registry. As a program, it unpacks Debian 13's.

Their packages also run on Debian 12. apt gets a source list and a state of its own, so the machine's stay as they are.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .binaries import cache_folder

PROGRAMS = ("vmagent", "vmalert", "vmauth", "amtool", "docker-registry")
_PACKAGES = ("victoria-metrics", "prometheus-alertmanager", "docker-registry")
_SUITE = "trixie"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def _prefix() -> Path:
    return cache_folder() / f"debian-{_SUITE}"


def find_programs() -> Path | None:
    """Return the folder that holds them. The tests depend on their versions, so those on the PATH are not used."""
    folder = _prefix() / "usr" / "bin"
    return folder if all((folder / name).is_file() for name in PROGRAMS) else None


def _debian_mirror() -> str:
    command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = [uri for uri in subprocess.check_output(command, text=True).split() if uri.endswith("/debian/")]
    if not mirrors:
        sys.exit("None of apt's sources is a Debian mirror.")
    return mirrors[0]


def unpack() -> None:
    with tempfile.TemporaryDirectory(dir=cache_folder()) as name:
        work = Path(name)
        for folder in ("lists/partial", "cache/archives/partial", "no-sources"):
            (work / folder).mkdir(parents=True)
        source = f"deb [signed-by={_KEYRING}] {_debian_mirror()} {_SUITE} main\n"
        (work / "sources.list").write_text(source, encoding="utf-8")
        places = {
            "Etc::sourcelist": "sources.list",
            "Etc::sourceparts": "no-sources",
            "State::lists": "lists",
            "Cache": "cache",
        }
        apt = ["apt-get", "-qq", *(f"-oDir::{key}={work / path}" for key, path in places.items())]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", *_PACKAGES], cwd=work, check=True)
        for package in work.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, work / "root"], check=True)
        shutil.rmtree(_prefix(), ignore_errors=True)
        (work / "root").rename(_prefix())


if __name__ == "__main__":
    if find_programs() is None:
        unpack()
    print(find_programs() or sys.exit(f"The packages lack one of {', '.join(PROGRAMS)}."))
