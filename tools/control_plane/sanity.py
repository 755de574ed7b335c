"""Runs `ansible-test sanity`, which refuses both a checkout outside ansible_collections/ and a link to one."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .checkout import ROOT, SITECUSTOMIZE, with_collection

# ansible-test would download pip from a host that is no package index. Python's own copy does as well.
_PIP_BOOTSTRAP = """\
import ensurepip, glob, os, runpy, sys
folders = [os.path.join(os.path.dirname(ensurepip.__file__), "_bundled"), "/usr/share/python-wheels"]
sys.path.insert(0, [wheel for folder in folders for wheel in glob.glob(os.path.join(folder, "pip-*.whl"))][0])
sys.argv = ["pip", "install", *(word for word in sys.argv[1:] if word not in ("--no-setuptools", "--no-wheel"))]
runpy.run_module("pip", run_name="__main__")
"""
_NOT_SHIPPED = (":!tests", ":!tools")  # Galaxy runs these checks on the tarball. Ruff checks all code.


def _holds_several_documents(file: Path) -> bool:
    """Sanity takes every YAML file for Ansible's and allows one document. ansible-lint checks such manifests."""
    return file.suffix == ".yaml" and file.read_text(encoding="utf-8").splitlines().count("---") > 1


def main(arguments: list[str]) -> int:
    from ansible_test._internal.python_requirements import get_venv_packages

    environment = with_collection(dict(os.environ))
    del environment["ANSIBLE_COLLECTIONS_PATH"], environment["ANSIBLE_CONFIG"]
    with tempfile.TemporaryDirectory(prefix="steadystate-sanity-") as folder:
        copy = Path(folder, "ansible_collections", "steadystate", "k8s")
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *_NOT_SHIPPED]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file() and not _holds_several_documents(ROOT / name):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
        shutil.copy(SITECUSTOMIZE, folder)  # ansible-test drops our PYTHONPATH, and puts this folder on pylint's.
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        pip = get_venv_packages(type("Python", (), {"version": version}))["pip"]
        bootstrap = Path.home() / ".ansible" / "test" / "cache" / f"get_pip_{pip.replace('.', '_')}.py"
        is_ours = not bootstrap.exists()
        if is_ours:
            bootstrap.parent.mkdir(parents=True, exist_ok=True)
            bootstrap.write_text(_PIP_BOOTSTRAP, encoding="utf-8")
        try:
            command = ["ansible-test", "sanity", "--python", version, *arguments]
            return subprocess.run(command, cwd=copy, env=environment, check=False).returncode
        finally:
            if is_ours:
                bootstrap.unlink(missing_ok=True)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
