"""Renders charts with the real helm, which sees the cluster, so that a chart's `lookup` finds what exists.

`helm template --dry-run=server` also reads every object that it has rendered, and fails for a kind that is not served
yet. When its releases are kept in memory it does neither, while `lookup` and `.Capabilities` still ask the server.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...._base.data import plain, type_name
from ...._base.documents import Document, InputSize, Text, check_no_ciphertext, decoded, is_blank, load
from ...._base.errors import InputError
from ...._base.redaction import URL_LOGIN, shown
from ...._base.yaml_reader import read_documents
from ...._cluster.client import Cluster
from ..sources.anonymous_files import AnonymousFiles
from ..sources.programs import find_program, run_program
from .chart_files import asks_about, read_chart
from .down_apis import down_apis
from .helm_annotations import is_skipped_hook
from .helm_errors import fetching_error, rendering_error

_ADVICE = "Install Helm 3.13 or later there, as https://helm.sh/docs/intro/install/ describes."
_RELEASE = re.compile(r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?")
# These would send helm to another cluster, or have it print values.
_OVERRIDING_VARIABLES = ("HELM_KUBE", "HELM_NAMESPACE", "HELM_DEBUG")
_SOURCE_LINE = re.compile(rb"^---\n# Source: (.*)\n", re.MULTILINE)
_MANIFEST_FILE = re.compile(r"(charts/[^/]+/)*(templates|crds)/(.*/)?[^_/][^/]*\.(ya?ml|json)")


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
        addresses = ["".join((entry[key] or "").split()) for key in ("chart", "repo")]
        if any(URL_LOGIN.search(address) for address in addresses):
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


class _Values(NamedTuple):
    texts: list[str]  # as Helm gets them
    documents: list[Any]
    gaps: list[str]


class Helm:
    """Making one finds the program and reads the files of values. The cluster is not needed before `render`."""

    def __init__(
        self, charts: Sequence[Chart], environ: Mapping[str, str], read: Callable[[str], str], size: InputSize
    ) -> None:
        self._charts = charts
        self._environ = {name: value for name, value in environ.items() if not name.startswith(_OVERRIDING_VARIABLES)}
        self._program = find_program(["helm"], environ, _ADVICE)
        self._size = size
        self._values = {chart.release: _read_values(chart, read, size) for chart in charts}

    def render(self, cluster: Cluster, namespace: str, warn: Callable[[str], None]) -> tuple[list[Document], list[str]]:
        """Return the charts' objects, and the reasons to doubt that these are all."""
        version = run_program(
            [self._program, "version", "--template={{.Version}}"], self._environ, "helm", fetching_error
        )
        # Without --validate, Helm 3 gives a chart a built-in version and list of APIs. Helm 4 refuses the flag.
        flags = ["--validate"] if version.startswith(b"v3.") else []
        size = replace(self._size)  # A second rendering takes the place of the first.
        documents: list[Document] = []
        gaps: list[str] = []
        for chart in self._charts:
            # The folder holds Helm's cache of discovery, and perhaps the chart. Nothing in it is secret.
            with tempfile.TemporaryDirectory(prefix="steadystate-helm-", dir=cluster.run_folder) as folder:
                run = _ChartRun(self._program, self._environ, chart, self._values[chart.release], Path(folder))
                texts = run.render(cluster, namespace, flags)
                objects = load(None, [], warn, keeps_nulls=True, texts=texts, size=size)
                gaps += run.gaps(cluster, objects)
            documents += objects
        return documents, gaps


@dataclass
class _ChartRun:
    """One rendering of one chart."""

    program: str
    environ: Mapping[str, str] = field(repr=False)
    chart: Chart
    values: _Values = field(repr=False)
    folder: Path

    def render(self, cluster: Cluster, namespace: str, flags: Sequence[str]) -> list[Text]:
        chart = self.chart
        command = [self.program, "template", "--dry-run=server", "--include-crds", f"--namespace={namespace}"]
        environ = {**self.environ, "KUBECACHEDIR": str(self._cache), "HELM_DRIVER": "memory"}
        files = AnonymousFiles(self.folder)

        def explain(error: str) -> str:
            names = [chart.chart, chart.release, namespace]
            reason = rendering_error(error, self._files, self.values.documents, names)
            if "YAML parse error" not in error or "yaml: line" in error:
                return reason
            # Helm gives no line for some faults. With --debug it prints the text, in which our reader finds the line.
            debug = [*command[:2], "--debug", *command[2:]]
            output = run_program(debug, environ, chart.option, None, self.folder, files.descriptors)
            try:
                load(None, [], lambda warning: None, texts=_by_template(output, chart))
            except InputError as fault:
                return f"{reason.rstrip('.')}. {fault}"
            return reason

        with files:
            environ.update(_connection(cluster, files, self.environ))
            environ["HELM_MEMORY_DRIVER_DATA"] = files.path_of("[]")  # the earlier releases
            command += [*flags, *(f"--values={files.path_of(text)}" for text in self.values.texts)]
            command += [*self._repository_flags, "--", chart.release, str(self._local_path or chart.chart)]
            output = run_program(command, environ, chart.option, explain, self.folder, files.descriptors)
        texts = list(_by_template(output, chart))
        for text in texts:
            check_no_ciphertext(text.text, text.origin, self._named_files())
        return texts

    def gaps(self, cluster: Cluster, objects: Sequence[Document]) -> Iterator[str]:
        chart = self.chart
        yield from self.values.gaps
        if all(is_skipped_hook(each.manifest) for each in objects):
            yield f"the chart {chart.chart} renders nothing for the release {chart.release}"
        if self._local_path and self._local_path.is_dir():
            for name, text in self._files.items():
                if _MANIFEST_FILE.fullmatch(name) and is_blank(text):
                    yield f"{self._local_path / name} is empty"
        for api_version in down_apis(cluster, self._cache):
            if asks_about(api_version, self._files, self.values.texts):
                yield f"the API {api_version} is down, and the chart {chart.chart} asks whether it is served"

    @property
    def _cache(self) -> Path:
        return self.folder / "_cache"

    @property
    def _local_path(self) -> Path | None:
        is_local = not self.chart.repo and os.path.exists(self.chart.chart)
        return Path(os.path.abspath(self.chart.chart)) if is_local else None

    @property
    def _repository_flags(self) -> list[str]:
        given = {"version": self.chart.version, "repo": self.chart.repo}
        return [f"--{name}={value}" for name, value in given.items() if value]

    @cached_property
    def _files(self) -> dict[str, str]:
        """The chart's own files. A chart that is not local is fetched again, so ask only if something is amiss."""
        if self._local_path:
            return read_chart(self._local_path)
        destination = self.folder / "_chart"
        destination.mkdir()
        command = [
            self.program,
            "pull",
            f"--destination={destination}",
            *self._repository_flags,
            "--",
            self.chart.chart,
        ]
        run_program(command, self.environ, f"{self.chart.option} {self.chart.chart}", fetching_error, self.folder)
        return read_chart(destination)

    def _named_files(self) -> Iterator[tuple[str, str]]:
        """Being a generator, it fetches the chart only if someone looks."""
        yield from self._files.items()


def _read_values(chart: Chart, read: Callable[[str], str], size: InputSize) -> _Values:
    """Helm gets each file's own text. It is parsed here too, since Helm's errors would quote it and not name it."""
    values = _Values([], [chart.values], [])
    for path in chart.values_files:
        text = read(path)
        size.add_text(path, text)
        if is_blank(text):
            values.gaps.append(f"{path} is empty")
            continue
        values.texts.append(text)
        for line, document in read_documents(text, path, lambda warning: None):
            if document is not None and not isinstance(document, dict):
                raise InputError(f"{path}, line {line}: values must be a mapping, not {type_name(document)}.")
            values.documents.append(document)
    values.texts.append(json.dumps(chart.values, ensure_ascii=False))
    size.add_text(f"{chart.option}.values", values.texts[-1])
    return values


def _by_template(output: bytes, chart: Chart) -> Iterator[Text]:
    """Helm prints a comment with the file's name before each object. Before the first it may report a download."""
    parts = _SOURCE_LINE.split(output)[1:]
    files: dict[str, list[bytes]] = {}
    for name, content in zip(parts[::2], parts[1::2]):
        files.setdefault(name.decode(errors="replace"), []).append(content)
    for name in sorted(files, key=Path):
        origin = f"{chart.option} {name}"
        yield Text(origin, decoded(b"---\n".join(files[name]), origin, "utf-8"), release=chart.release)


def _connection(cluster: Cluster, files: AnonymousFiles, environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give helm our own server and credentials, however those were chosen."""
    kubeconfig = cluster.transport.as_kubeconfig()
    server = kubeconfig["clusters"][0]["cluster"]["server"].split("/")[2]
    # If the server is to be reached through a proxy, the kubeconfig names it. The variables still count for charts.
    no_proxy = ",".join(filter(None, [environ.get("NO_PROXY") or environ.get("no_proxy"), server]))
    return {"KUBECONFIG": files.path_of(json.dumps(kubeconfig)), "NO_PROXY": no_proxy}
