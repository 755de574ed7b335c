"""Renders charts with the real helm, which sees the cluster, so that a chart's `lookup` finds what exists.

`helm template --dry-run=server` also reads every object that it has rendered, and fails for a kind that is not served
yet. With `--output-dir` it has no rendered objects in hand, and so does neither.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._cluster.client import Cluster
from ..._data import plain
from ..._errors import InputError
from ..._redaction import shown
from .programs import find_program, run_program
from .sources import ReadFile, Text, read_text
from .yaml_reader import read_documents

_ADVICE = "Install Helm 3.13 or later there, as https://helm.sh/docs/intro/install/ describes."
_RELEASE = re.compile(r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?")
_LOGIN_IN_URL = re.compile(r"://[^/]*@")
# These would send helm to another cluster, or have it print values.
_OVERRIDING_VARIABLES = ("HELM_KUBE", "HELM_NAMESPACE", "HELM_DEBUG")


@dataclass(frozen=True)
class Chart:
    option: str  # for messages, as in helm[0]
    chart: str
    release: str
    version: str | None
    repo: str | None
    values_files: Sequence[str]
    values: Mapping[str, Any] = field(repr=False)


def parse_charts(entries: Sequence[Mapping[str, Any]]) -> list[Chart]:
    """Take the entries as the module's argument spec leaves them."""
    charts: list[Chart] = []
    for index, entry in enumerate(entries):
        option = f"helm[{index}]"
        if not _RELEASE.fullmatch(entry["release"]):
            raise InputError(
                f"{option}.release: {shown(entry['release'])} is not a release's name. "
                "Use at most 53 lower-case letters, digits, '-' and '.'."
            )
        if any(each.release == entry["release"] for each in charts):
            raise InputError(f"{option}.release: {entry['release']} is given twice. Give each chart its own.")
        if any(_LOGIN_IN_URL.search(entry[key] or "") for key in ("chart", "repo")):
            raise InputError(
                f"{option}: a login in a URL would show in the list of processes. "
                "Use helm repo add or helm registry login."
            )
        values = plain(entry["values"] or {})
        charts.append(
            Chart(
                option,
                entry["chart"],
                entry["release"],
                entry["version"],
                entry["repo"],
                entry["values_files"] or [],
                values,
            )
        )
    return charts


class Helm:
    """Making one finds the program and reads the files of values. The cluster is not needed before `render`."""

    def __init__(self, charts: Sequence[Chart], environ: Mapping[str, str], read: ReadFile) -> None:
        self._charts = charts
        self._environ = {name: value for name, value in environ.items() if not name.startswith(_OVERRIDING_VARIABLES)}
        self._program = find_program(["helm"], environ, _ADVICE)
        self._values = {
            chart.release: [
                *(read_text(Path(path), read) for path in chart.values_files),
                json.dumps(chart.values, ensure_ascii=False),
            ]
            for chart in charts
        }

    def render(self, cluster: Cluster, namespace: str) -> list[Text]:
        # The folder holds credentials, values and rendered Secrets. Only this user can enter it.
        with tempfile.TemporaryDirectory(prefix="steadystate-helm-", dir=cluster.run_folder) as name:
            folder = Path(name)
            version = run_program([self._program, "version", "--template={{.Version}}"], self._environ, "helm")
            environ = {**self._environ, **_connection(cluster, folder, self._environ)}
            # Without --validate, Helm 3 gives a chart a built-in version and list of APIs. Helm 4 refuses the flag.
            flags = [f"--namespace={namespace}", *(["--validate"] if version.startswith("v3.") else [])]
            return [
                text for chart in self._charts for text in self._render(chart, flags, environ, folder / chart.release)
            ]

    def _render(self, chart: Chart, flags: list[str], environ: Mapping[str, str], folder: Path) -> Iterator[Text]:
        folder.mkdir()
        output = folder / "output"
        command = [self._program, "template", "--dry-run=server", "--include-crds", f"--output-dir={output}", *flags]
        command += [f"--{name}={value}" for name, value in (("version", chart.version), ("repo", chart.repo)) if value]
        for number, text in enumerate(self._values[chart.release]):
            _write_privately(folder / f"values-{number}.yaml", text)
            command.append(f"--values=values-{number}.yaml")
        is_local = not chart.repo and os.path.exists(chart.chart)
        command += ["--", chart.release, os.path.abspath(chart.chart) if is_local else chart.chart]
        run_program(command, environ, chart.option, folder, _strings_in(self._values[chart.release]))
        for file in sorted(path for path in output.rglob("*") if path.is_file()):
            origin = f"{chart.option} {file.relative_to(output)}"
            yield Text(origin, read_text(file, Path.read_bytes), release=chart.release)


def _connection(cluster: Cluster, folder: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give helm our own server and credentials, however those were chosen."""
    kubeconfig = cluster.transport.as_kubeconfig()
    _write_privately(folder / "_kubeconfig", json.dumps(kubeconfig))
    server = kubeconfig["clusters"][0]["cluster"]["server"].split("/")[2]
    # If the server is to be reached through a proxy, the kubeconfig names it. The variables still count for charts.
    no_proxy = ",".join(filter(None, [environ.get("NO_PROXY") or environ.get("no_proxy"), server]))
    return {"KUBECONFIG": str(folder / "_kubeconfig"), "KUBECACHEDIR": str(folder / "_cache"), "NO_PROXY": no_proxy}


def _write_privately(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text, encoding="utf-8")


def _strings_in(texts: Sequence[str]) -> Iterator[str]:
    """Yield each value, and each line of one. It is run only if helm fails."""
    queue: list[Any] = []
    for text in texts:
        with suppress(InputError):  # helm reports a file that is not YAML
            queue += [document for line, document in read_documents(text, "", lambda warning: None)]
    for value in queue:
        if isinstance(value, (dict, list)):
            queue += value.values() if isinstance(value, dict) else value
        else:
            yield from (str(value), *str(value).splitlines())
