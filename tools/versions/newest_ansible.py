"""Makes a virtual environment with the newest ansible-core, on the newest Python that it supports."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

from tools.control_plane.binaries import SetupError, install, offered_versions
from tools.control_plane.checkout import ROOT


def newest_environment() -> tuple[Path, str]:
    """Return its interpreter, and words that name its versions."""
    report = _pip(
        sys.executable, "--dry-run", "--no-deps", "-I", "--ignore-requires-python", "--report=-", "ansible-core"
    )
    metadata = json.loads(report)["install"][0]["metadata"]
    supported = re.findall(r"Python :: (3\.\d+)", "\n".join(metadata["classifier"]))
    pythons = [version for version in offered_versions("python") if version.rpartition(".")[0] in supported]
    if not pythons:
        raise SetupError(f"conda-forge has no Python that ansible-core {metadata['version']} supports.")
    folder = ROOT / ".venv" / f"newest-{pythons[-1]}"
    interpreter = folder / "bin" / "python"
    if not interpreter.exists():
        binaries = install(f"python-{pythons[-1]}", [f"python={pythons[-1]}"])
        subprocess.run([binaries / "python", "-m", "venv", folder], check=True)
    _pip(interpreter, "-r", ROOT / "requirements" / "newest.txt", f"ansible-core=={metadata['version']}")
    return interpreter, f"ansible-core {metadata['version']}, Python {pythons[-1]}"


def _pip(interpreter: str | Path, *arguments: str | Path) -> str:
    command = [interpreter, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(f"pip could not install the newest ansible-core:\n{done.stderr[-2000:]}")
    return done.stdout
