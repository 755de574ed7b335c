"""python -m tools.versions [PYTEST_ARGUMENT...]"""

from __future__ import annotations

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

from tools.control_plane.binaries import VERSION_VARIABLE, SetupError, numbers_of, offered_versions
from tools.control_plane.checkout import ROOT
from tools.control_plane.processes import exit_on_sigterm
from tools.control_plane.server import control_plane

from .newest_ansible import newest_environment

_OLDEST_SUPPORTED = (1, 29)
_FIRST_WITH_POLICIES = (1, 32)
_ENGINE = [
    "test_converge_cases.py",
    "test_converge_faults.py",
    "test_converge_order.py",
    "test_converge_playbook.py",
    "test_converge_prune.py",
    "test_converge_refusals.py",
    "test_converge_shortcut.py",
    "test_converge_truth.py",
    "test_garbage_collection.py",
    "test_lease.py",
    "test_phases.py",
    "test_platforms.py",
    "test_set_members.py",
    "test_stack.py",
    "test_stack_data.py",
    "test_stack_rights.py",
    "test_stack_rollouts.py",
    "test_taking_over.py",
    "test_update_pairs.py",
    "test_updates.py",
    "test_vm_runners.py",
    "test_wait_causes.py",
    "test_waiting.py",
]
_FOLDERS = ["tests/unit", "tests/integration"]
_POLICY = "test_pod_metrics_admission.py"


class Run(NamedTuple):
    kubernetes: str
    interpreter: Path
    title: str
    paths: Sequence[str]
    whole_files: Sequence[str]


def plan(releases: Sequence[str]) -> list[Run]:
    ours = Path(sys.executable), f"ansible-core {version('ansible-core')}, Python {platform.python_version()}"
    with_policies = next(release for release in releases if numbers_of(release) >= _FIRST_WITH_POLICIES)
    return [
        Run(releases[0], *ours, _FOLDERS, _ENGINE),
        Run(releases[-1], *newest_environment(), _FOLDERS, _ENGINE),
        Run(with_policies, ours[0], "the admission policy alone", [f"tests/integration/{_POLICY}"], [_POLICY]),
    ]


def save_openapi(release: str, file: Path) -> None:
    os.environ[VERSION_VARIABLE] = release
    with control_plane() as plane:
        file.write_text(json.dumps(plane.cluster.request("GET", "/openapi/v2")), encoding="utf-8")


def execute(run: Run, openapi: Path, arguments: Sequence[str]) -> tuple[int, str]:
    """Return pytest's exit code, and a line for the summary."""
    title = f"Kubernetes {run.kubernetes}, {run.title}"
    print(f"\n{title}", flush=True)
    report = openapi.with_name("report.xml")
    report.unlink(missing_ok=True)
    command = [run.interpreter, "-m", "pytest", "-q", "-n", "2", "--dist=worksteal", "-p", "tools.versions.plugin"]
    command += [f"--newest-openapi={openapi}", f"--junitxml={report}", *(f"--whole={name}" for name in run.whole_files)]
    environment = {**os.environ, VERSION_VARIABLE: run.kubernetes}
    started = time.monotonic()
    code = subprocess.run([*command, *run.paths, *arguments], cwd=ROOT, env=environment, check=False).returncode
    counts = _counts(report) if report.exists() else f"pytest ended with code {code}"
    return code, f"{title}: {counts}, in {time.monotonic() - started:.0f} s"


def _counts(report: Path) -> str:
    suite = ElementTree.parse(report).getroot()[0].attrib
    failed = int(suite["failures"]) + int(suite["errors"])
    skipped = int(suite["skipped"])
    return f"{int(suite['tests']) - failed - skipped} passed, {failed} failed, {skipped} skipped"


def main(arguments: Sequence[str]) -> int | str:
    exit_on_sigterm()
    if gone := [name for name in _ENGINE if not (ROOT / "tests" / "integration" / name).exists()]:
        return f"tests/integration has no {', '.join(gone)}. Correct the list in {__file__}."
    os.environ.pop("KUBEBUILDER_ASSETS", None)  # it would stand in for every release
    try:
        releases = [each for each in offered_versions("kubernetes-server") if numbers_of(each) >= _OLDEST_SUPPORTED]
        if not releases or numbers_of(releases[-1]) < _FIRST_WITH_POLICIES:
            return "conda-forge has no recent kubernetes-server for this platform."
        runs = plan(releases)
        with tempfile.TemporaryDirectory(prefix="steadystate-versions-") as folder:
            openapi = Path(folder, "openapi.json")
            save_openapi(releases[-1], openapi)
            outcomes = [execute(run, openapi, arguments) for run in runs]
    except SetupError as error:
        return str(error)
    print("", *(line for code, line in outcomes), sep="\n")
    # With -k, some of the runs may be left with no test.
    codes = {code for code, line in outcomes} - ({pytest.ExitCode.NO_TESTS_COLLECTED} if arguments else set())
    return 0 if codes == {pytest.ExitCode.OK} else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
