"""Brings a chart onto this machine, once for all that a task does with it."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Mapping
from pathlib import Path

from ...._base.documents import InputSize
from ..sources.anonymous_files import AnonymousFiles
from .helm_errors import fetching_error
from .helm_process import run_helm
from .options import Chart

_ALIAS = "private"


def fetched(chart: Chart, program: str, environ: Mapping[str, str], folder: Path, sent: Mapping[str, str]) -> Path:
    """Return the chart's folder or archive. `sent` has what the controller has read for a task on another host."""
    destination = folder / "chart"
    if chart.chart in sent:
        return _unpacked(sent[chart.chart], destination)
    if not chart.repo and os.path.exists(chart.chart):
        return Path(os.path.abspath(chart.chart))
    destination.mkdir()
    subject = f"{chart.option} {chart.chart}"
    with AnonymousFiles(folder) as files:
        ca_file = files.path_of(sent[chart.ca_file]) if chart.ca_file and chart.ca_file in sent else chart.ca_file
        name, flags = chart.chart, {"version": chart.version, "repo": chart.repo, "ca-file": ca_file}
        if chart.login and name.startswith("oci://"):
            logins = {name.split("/")[2]: {"auth": base64.b64encode(":".join(chart.login).encode()).decode()}}
            environ = {**environ, "HELM_REGISTRY_CONFIG": files.path_of(json.dumps({"auths": logins}))}
        elif chart.login:
            # Helm takes a login only from its command line, or from its list of repositories.
            entry = {"name": _ALIAS, "url": chart.repo, "username": chart.login[0], "password": chart.login[1]}
            listing = files.path_of(json.dumps({"repositories": [{**entry, "caFile": ca_file or ""}]}))
            environ = {**environ, "HELM_REPOSITORY_CONFIG": listing, "HELM_REPOSITORY_CACHE": str(folder / "index")}
            update = [program, "repo", "update", _ALIAS]
            run_helm(update, environ, subject, fetching_error, folder, files.descriptors)
            name, flags = f"{_ALIAS}/{name}", {**flags, "repo": None}
        command = [program, "pull", f"--destination={destination}"]
        command += [*(f"--{flag}={value}" for flag, value in flags.items() if value), "--", name]
        run_helm(command, environ, subject, fetching_error, folder, files.descriptors)
    return next(destination.iterdir())


def packed(path: Path) -> str:
    """Return a local chart as text, to be sent to another host. Hidden folders, such as .git, stay behind."""
    files = {"": path} if path.is_file() else {}
    size, seen = InputSize(), set()
    for parent, folders, names in os.walk(path, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [each for each in folders if each[0] != "." and os.path.realpath(Path(parent, each)) not in seen]
        files.update({str(file.relative_to(path)): file for name in names if (file := Path(parent, name)).is_file()})
    for file in files.values():
        size.add(str(file), file.stat().st_size)
    return json.dumps({name: base64.b64encode(file.read_bytes()).decode() for name, file in files.items()})


def _unpacked(text: str, destination: Path) -> Path:
    for name, data in json.loads(text).items():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (destination / name).write_bytes(base64.b64decode(data))
    return destination
