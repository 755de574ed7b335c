"""Carries out a Containerfile's steps on a copy of the base image, since there is no container engine."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

from ..control_plane.binaries import SetupError
from . import parts

_OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/wheels", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def build(containerfile: Path, context: Path, root: Path) -> dict[str, Any]:
    """Make the image's files in `root`, and return its configuration."""
    shutil.copytree(parts.python_root(), root, symlinks=True)
    shutil.copytree(parts.wheels(), root / "wheels")
    config: dict[str, Any] = {"Env": []}
    for line in containerfile.read_text(encoding="utf-8").replace("\\\n", " ").splitlines():
        step, _, rest = line.partition(" ")
        if step == "COPY":
            source, target = rest.split()
            _copy(context / source, root / target.lstrip("/"))
        elif step == "RUN":
            environment = dict(each.split("=", 1) for each in config["Env"])
            parts.run_inside(root, ["sh", "-c", rest], {**_OFFLINE_PIP, **environment})
        elif step == "ENV":
            config["Env"] += rest.split()
        elif step == "USER":
            config["User"] = rest
        elif step == "ENTRYPOINT":
            config["Entrypoint"] = json.loads(rest)
        elif step not in ("", "#", "ARG", "FROM"):
            raise SetupError(f"{containerfile} has the step {step}, which {__name__} does not know.")
    shutil.rmtree(root / "wheels")
    return config


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)
