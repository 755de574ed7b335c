"""The real vmagent, vmalert, amtool and vmauth as judges of a file. A dry run dials nothing."""

import subprocess

import pytest

from tools.control_plane.debian_programs import find_programs

FOLDER = find_programs()
VERSIONS = ["1.112.0", "0.28.1"]
needs_programs = pytest.mark.skipif(
    FOLDER is None, reason="the VictoriaMetrics programs are absent: python -m tools.control_plane.debian_programs"
)
_COMMANDS = {
    "VMAgent": ["vmagent", "-promscrape.config={}", "-promscrape.config.dryRun"],
    "VMAlert": ["vmalert", "-rule={}", "-dryRun"],
    "VMAlertmanager": ["amtool", "--enable-feature=utf8-strict-mode", "check-config", "{}"],
    "VMAuth": ["vmauth", "-auth.config={}", "-dryRun"],
}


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
