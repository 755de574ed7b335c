"""Finds kube-apiserver, kube-controller-manager, etcd and kubectl, or installs them from conda-forge."""

from __future__ import annotations

import asyncio
import fcntl
import os
import subprocess
import sys
from pathlib import Path

KUBERNETES_VERSION = "1.34.3"
PACKAGES = [f"kubernetes-server={KUBERNETES_VERSION}", f"kubernetes-client={KUBERNETES_VERSION}", "etcd"]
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

    prefix = cache_folder() / f"kubernetes-{KUBERNETES_VERSION}"
    with open(cache_folder() / "install.lock", "w", encoding="utf-8") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            print(f"Installing Kubernetes {KUBERNETES_VERSION} and etcd into {prefix}", file=sys.stderr)
            # In a process of its own, so that the installer's threads and memory do not stay.
            done = subprocess.run([sys.executable, __file__, str(prefix)], capture_output=True, text=True, check=False)
            if done.returncode:
                raise SetupError(f"{done.stderr.strip()}\n{_OWN_BINARIES}")
            (prefix / ".complete").touch()
    return prefix / "bin"


async def _install(prefix: Path) -> str | None:
    """Install the packages; return what went wrong, if anything did."""
    import rattler
    from rattler.exceptions import SolverError

    try:
        records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, target_prefix=prefix, cache_dir=cache_folder() / "packages", show_progress=False)
    except SolverError:
        return f"conda-forge has no {', '.join(PACKAGES)} for this platform ({rattler.Platform.current()})."
    except Exception as error:  # noqa: BLE001  # rattler's errors have no common base class
        return f"The packages could not be downloaded from conda-forge: {error}"
    return None


if __name__ == "__main__":
    problem = asyncio.run(_install(Path(sys.argv[1])))
    print(problem or "", file=sys.stderr, flush=True)
    os._exit(1 if problem else 0)  # rattler's runtime can crash while the interpreter shuts down
