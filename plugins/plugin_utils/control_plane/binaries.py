"""Finds kube-apiserver, kube-controller-manager, etcd and kubectl, or installs them from conda-forge."""

from __future__ import annotations

import fcntl
import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

KUBERNETES_VERSION = "1.34.3"
VERSION_VARIABLE = "TEST_KUBERNETES_VERSION"  # names another release, such as 1.29.4
PROGRAMS = ("kube-apiserver", "etcd", "kubectl")
CONTROLLER_MANAGER = "kube-controller-manager"
_OWN_BINARIES = f"Set KUBEBUILDER_ASSETS to a folder that holds {', '.join(PROGRAMS)} and {CONTROLLER_MANAGER}."


class SetupError(Exception):
    """The control plane cannot run here; the message says what to do."""


def cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "steadystate-k8s"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def find_binaries(controllers: bool = False) -> Path:
    """Return the folder that holds the programs. Only `controllers` needs kube-controller-manager."""
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        if missing := [name for name in PROGRAMS if not os.access(Path(assets) / name, os.X_OK)]:
            raise SetupError(f"KUBEBUILDER_ASSETS names {assets}, which lacks {', '.join(missing)}.")
        if controllers and not os.access(Path(assets) / CONTROLLER_MANAGER, os.X_OK):
            raise SetupError(
                f"KUBEBUILDER_ASSETS names {assets}, which lacks {CONTROLLER_MANAGER}; envtest's archives leave it "
                "out. Add the one of the same Kubernetes release, or unset KUBEBUILDER_ASSETS to use conda-forge's."
            )
        return Path(assets).resolve()

    version = os.environ.get(VERSION_VARIABLE) or KUBERNETES_VERSION
    if not re.fullmatch(r"1\.\d+\.\d+", version):
        raise SetupError(f"{VERSION_VARIABLE} is {version!r}. It must name a release, such as {KUBERNETES_VERSION}.")
    return _install_kubernetes(version)


def find_kubectl() -> Path:
    """The tests use flags that an old kubectl lacks, such as `wait --for=create`, so it does not follow the server."""
    folder = find_binaries() if os.environ.get("KUBEBUILDER_ASSETS") else _install_kubernetes(KUBERNETES_VERSION)
    return folder / "kubectl"


def _install_kubernetes(version: str) -> Path:
    packages = [f"kubernetes-server={version}", f"kubernetes-client={version}", "etcd"]
    try:
        return install(f"kubernetes-{version}", packages)
    except SetupError as error:
        raise SetupError(f"{error}\n{_OWN_BINARIES}") from None


@cache
def minor_version(binaries: Path) -> int:
    """Return 34 for a folder with kube-apiserver 1.34.3."""
    output = subprocess.check_output([binaries / "kube-apiserver", "--version"], text=True)
    return int(output.split(".")[1])


def install(name: str, packages: Sequence[str]) -> Path:
    """Install the packages into the cache, unless they are there under this name, and return their programs' folder."""
    prefix = cache_folder() / name
    with open(cache_folder() / "install.lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            print(f"Installing {', '.join(packages)} into {prefix}", file=sys.stderr)
            _conda_forge("install", str(prefix), str(cache_folder() / "packages"), *packages)
            (prefix / ".complete").touch()
    return prefix / "bin"


def offered_versions(package: str) -> list[str]:
    """Return the releases of a package that conda-forge has for this platform, oldest first."""
    releases = {version for version in _conda_forge("versions", package).split() if re.fullmatch(r"[\d.]+", version)}
    return sorted(releases, key=numbers_of)


def numbers_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _conda_forge(*arguments: str) -> str:
    if not importlib.util.find_spec("rattler"):
        raise SetupError(
            f"The download needs the Python package py-rattler: {sys.executable} -m pip install py-rattler"
        )
    # In a process of its own, so that the installer's threads and memory do not stay.
    command = [sys.executable, str(Path(__file__).with_name("conda_forge.py")), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SetupError(done.stderr.strip())
    return done.stdout
