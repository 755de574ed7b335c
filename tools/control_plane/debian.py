"""Unpacks Debian 13's packages into the cache. apt gets sources and a state of its own, so the machine's stay."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .binaries import SetupError, cache_folder

SUITE = "trixie"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _mirror() -> str:
    command = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = [uri for uri in subprocess.check_output(command, text=True).split() if uri.endswith("/debian/")]
    if not mirrors:
        raise SetupError("None of apt's sources is a Debian mirror.")
    return mirrors[0]


def _private_apt(work: Path) -> list[str]:
    for folder in ("lists/partial", "cache/archives/partial", "empty"):
        (work / folder).mkdir(parents=True)
    (work / "status").touch()
    (work / "sources.list").write_text(f"deb [signed-by={KEYRING}] {_mirror()} {SUITE} main\n", encoding="utf-8")
    places = {
        "Etc::sourcelist": "sources.list",
        "Etc::sourceparts": "empty",
        "State::lists": "lists",
        "State::status": "status",
        "State::extended_states": "extended_states",
        "Cache": "cache",
    }
    # The machine's hooks would clean its own cache, and apt's unprivileged user cannot reach this folder.
    (work / "apt.conf").write_text('#clear APT::Update;\n#clear DPkg;\nAPT::Sandbox::User "root";\n', encoding="utf-8")
    options = [f"-oDir::{key}={work / path}" for key, path in places.items()]
    return ["apt-get", "-qq", f"--config-file={work / 'apt.conf'}", *options]


def _run(command: Sequence[object], cwd: Path) -> None:
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = " ".join(done.stderr.split())
        raise SetupError(f"Debian's packages could not be fetched: {reason}")


def unpack(target: Path, packages: Sequence[str], with_dependencies: bool = False) -> None:
    """Make `target` anew from the packages' files. None of their scripts runs."""
    with tempfile.TemporaryDirectory(dir=cache_folder()) as name:
        work = Path(name)
        apt = _private_apt(work)
        archives = work / "cache" / "archives"
        _run([*apt, "update", "--error-on=any"], work)
        verb = ["install", "--download-only", "--no-install-recommends"] if with_dependencies else ["download"]
        _run([*apt, *verb, *packages], archives)
        for package in sorted(archives.glob("*.deb")):
            _run(["dpkg-deb", "--extract", package, work / "root"], work)
        shutil.rmtree(target, ignore_errors=True)
        (work / "root").rename(target)
