"""The real vmagent, vmalert, amtool and vmauth as judges of a file. A dry run dials nothing.

STEADYSTATE_PROGRAMS may name a folder of other builds. Tests that ask `path_of` for a program then get those.
"""

import gzip
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tools.control_plane.debian_programs import find_programs

FOLDER = find_programs()
VERSIONS = ["1.112.0", "0.28.1"]  # of those in FOLDER
needs_programs = pytest.mark.skipif(
    FOLDER is None, reason="the VictoriaMetrics programs are absent: python -m tools.control_plane.debian_programs"
)
_COMMANDS = {
    "VMAgent": ["vmagent", "-promscrape.config={}", "-promscrape.config.dryRun"],
    "VMAlert": ["vmalert", "-rule={}", "-dryRun"],
    "VMAlertmanager": ["amtool", "--enable-feature=utf8-strict-mode", "check-config", "{}"],
    "VMAuth": ["vmauth", "-auth.config={}", "-dryRun"],
}


def path_of(program):
    """Return the chosen folder's build, or else Debian's, or None."""
    folders = [os.environ.get("STEADYSTATE_PROGRAMS"), FOLDER]
    paths = (Path(folder, program).absolute() for folder in folders if folder)
    return next((path for path in paths if path.is_file()), None)


@cache
def version_of(program):
    """Return such as 1.112.0. Debian's builds of VictoriaMetrics print none, but their package's changelog has it."""
    path = path_of(program)
    done = subprocess.run([path, "--version"], capture_output=True, text=True, timeout=60, check=True)
    text = (done.stdout + done.stderr).strip()
    if not text:
        text = gzip.decompress(
            (path.parents[1] / "share/doc/victoria-metrics/changelog.Debian.gz").read_bytes()
        ).decode()
    return re.search(r"[01]\.[0-9]+\.[0-9]+", text)[0]


def complaint(kind, path):
    """Return what the parent's program has against the file, or None. vmagent succeeds even if it skips a job."""
    program, *arguments = _COMMANDS[kind]
    command = [FOLDER / program, *(argument.format(path) for argument in arguments)]
    done = subprocess.run(command, env={"KUBE_NODE_NAME": "node"}, capture_output=True, timeout=60, check=False)
    output = (done.stdout + done.stderr).decode(errors="replace")
    return output if done.returncode or "skipping `scrape_config`" in output else None


def complaints(configuration, folder):
    found = []
    for document in configuration.documents:
        (folder / "judged.yaml").write_bytes(document.text.encode())
        found.append(complaint(configuration.parent.kind, folder / "judged.yaml"))
    return list(filter(None, found))
