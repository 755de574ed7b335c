"""Has the real Helm render a revision. It sees the cluster, so `lookup` and `.Capabilities` are true.

Helm keeps its releases in memory here. It then reads none of the rendered objects and minds no kind that is not served
yet, and an earlier revision that we give it makes `.Release.IsUpgrade` and `.Release.Revision` true too.
"""

from __future__ import annotations

import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ...._base.data import Manifest, type_name
from ...._base.documents import InputSize, Text, check_no_ciphertext, decoded, is_blank, load
from ...._base.errors import InputError
from ...._base.quick_dataclass import dataclass
from ...._base.yaml_reader import read_documents
from ...._cluster.client import Cluster
from ..sources.anonymous_files import AnonymousFiles
from ..sources.programs import SourceFailed, find_program, run_program
from .chart_files import asks_about, read_chart
from .down_apis import down_apis
from .fetching import fetched
from .helm_errors import fetching_error, rendering_error
from .helm_process import run_helm
from .options import Chart
from .patches import patched
from .revision import Revision, parts_of

_ADVICE = "Install Helm 3.13 or later there, as https://helm.sh/docs/intro/install/ describes."
# These would send helm to another cluster, or have it print values.
_OVERRIDING_VARIABLES = ("HELM_KUBE", "HELM_NAMESPACE", "HELM_DEBUG")
_TEMPLATE = re.compile(r"(charts/[^/]+/)*templates/(.*/)?[^_/][^/]*\.(ya?ml|json)")
_CRD_FILE = re.compile(r"(charts/[^/]+/)*crds/.*\.(ya?ml|json)")
_ARCHIVE = re.compile(r"(^|(?<=charts/))[^/]+\.(tgz|gz)/")
_UNSERVED_LOOKUP = "error calling lookup: unable to get apiresource"


class LookupOfUnservedKind(SourceFailed):
    """The chart may render once its CRDs are installed."""


class Values(NamedTuple):
    texts: list[str]  # as Helm gets them
    documents: list[Any]
    gaps: list[str]


class Helm(ExitStack):
    """Making one finds the program and reads the files of values. Use it in a `with` block."""

    def __init__(
        self,
        charts: Sequence[Chart],
        environ: Mapping[str, str],
        read: Callable[[str], str],
        size: InputSize,
        sent: Mapping[str, str],
    ) -> None:
        """`sent` has the files that the controller has read, by their paths there."""
        super().__init__()
        self._sent = sent
        self.charts = charts
        self.size = size
        self._environ = {name: value for name, value in environ.items() if not name.startswith(_OVERRIDING_VARIABLES)}
        self._program = find_program(["helm"], environ, _ADVICE) if any(each.chart for each in charts) else ""
        self._values = {chart.release: _read_values(chart, read, size) for chart in charts if chart.chart}
        self._renderers: dict[str, Renderer] = {}

    def without_charts(self) -> Helm:
        return Helm([], self._environ, str, self.size, {})

    def renderer(self, chart: Chart, cluster: Cluster, namespace: str) -> Renderer:
        if chart.release not in self._renderers:
            # The folder holds Helm's cache of discovery, and perhaps the chart. Nothing in it is secret.
            folder = self.enter_context(tempfile.TemporaryDirectory(prefix="steadystate-helm-", dir=cluster.run_folder))
            self._renderers[chart.release] = Renderer(
                self._program,
                self._environ,
                chart,
                self._values[chart.release],
                Path(folder),
                cluster,
                namespace,
                self._sent,
            )
        return self._renderers[chart.release]


@dataclass
class Renderer:
    """Renders one chart with its values."""

    program: str
    environ: Mapping[str, str] = field(repr=False)
    chart: Chart
    values: Values = field(repr=False)
    folder: Path
    cluster: Cluster
    namespace: str
    sent: Mapping[str, str] = field(repr=False)
    _runs: int = 0
    _rendered_files: set[str] | None = None  # those that Helm has taken into a release, apart from the subcharts'

    def render(self, number: int, is_upgrade: bool) -> Revision:
        chart = self.chart
        earlier = {
            "name": chart.release,
            "namespace": self.namespace,
            "version": number - 1,
            "info": {"status": "deployed"},
            "chart": {"metadata": {"name": "earlier", "version": "0.0.0", "apiVersion": "v2"}},
        }
        verb = ["upgrade", "--reset-values"] if is_upgrade else ["install"]
        output = self._run([*verb, "--output=json", "--skip-crds"], [earlier] if is_upgrade else [])
        # Before the release, Helm may print a line of its own.
        release = json.loads(decoded(output[output.index(b'{"name"') :], chart.option, "utf-8"))
        for text in [release.get("manifest", ""), *(hook["manifest"] for hook in release.get("hooks") or [])]:
            check_no_ciphertext(text, chart.option, self._files.items())
        self._rendered_files = {each["name"] for each in release["chart"].get("files") or ()}
        revision = Revision({**release, "version": number}, self.digest, chart.option)
        return patched(revision, chart.patches, self.environ, self.folder) if chart.patches else revision

    def crd_texts(self, of_every_subchart: bool = False) -> list[Text]:
        """Return the files of crds/. Only Helm knows which subcharts are enabled, and its release does not say."""
        names = [name for name in self._files if _CRD_FILE.fullmatch(name)]
        if not of_every_subchart and any(name.startswith("charts/") for name in names):
            output = self._run(["template", "--include-crds", "--no-hooks", *self._capability_flags()], [])
            parts = parts_of(decoded(output, self.chart.option, "utf-8"))
            named = [(name.partition("/")[2], text) for name, text in parts]
            return [Text(f"{self.chart.option} {name}", text) for name, text in named if _CRD_FILE.fullmatch(name)]
        files = self._own_files() if names else {}
        return [Text(f"{self.chart.option} {name}", files[name]) for name in sorted(names) if name in files]

    def _own_files(self) -> dict[str, str]:
        """Return the files without those that .helmignore names, which only Helm can tell."""
        if not (self._path / ".helmignore").is_file():
            return self._files
        if self._rendered_files is None or any(_CRD_FILE.fullmatch(name) for name in self._files if "charts/" in name):
            command = [self.program, "package", f"--destination={self.folder / 'package'}", "--", str(self._path)]
            run_program(command, self.environ, self.chart.option, fetching_error)
            return _unpacked(next((self.folder / "package").iterdir()))
        return {name: text for name, text in self._files.items() if name in self._rendered_files}

    def blank_templates(self) -> dict[str, Path]:
        """Return those of a folder, by their names in the chart. An archive cannot have lost its text by accident."""
        files = self._files if self._path.is_dir() else {}
        return {name: self._path / name for name, text in files.items() if _TEMPLATE.fullmatch(name) and is_blank(text)}

    def gaps(self) -> Iterator[str]:
        """Yield the reasons to doubt that the latest rendering has all the chart's objects."""
        chart = self.chart
        yield from self.values.gaps
        for api_version in down_apis(self.cluster, self._cache):
            if asks_about(api_version, self._files, self.values.texts):
                yield f"the API {api_version} is down, and the chart {chart.chart} asks whether it is served"

    @cached_property
    def digest(self) -> str:
        """It stands for what Helm's record leaves out of a chart, which is its subcharts and our patches."""
        files = sorted((name, text) for name, text in self._files.items() if name.startswith("charts/"))
        return hashlib.sha256(json.dumps([*files, *self.chart.patches], sort_keys=True).encode()).hexdigest()[:32]

    @property
    def has_unrecorded_input(self) -> bool:
        """Whether the rendering can change while all that Helm's own record holds stays the same."""
        return bool(self.chart.patches) or any(name.startswith("charts/") for name in self._files)

    def _run(self, verb: Sequence[str], earlier: Sequence[Manifest]) -> bytes:
        chart = self.chart
        self._runs += 1
        command = [self.program, *verb, "--dry-run=server", f"--namespace={self.namespace}"]
        environ = {**self.environ, "KUBECACHEDIR": str(self._cache), "HELM_DRIVER": "memory"}
        files = AnonymousFiles(self.folder)
        errors: list[str] = []

        def explain(error: str) -> str:
            errors.append(error)
            names = [chart.chart, chart.release, self.namespace]
            error = re.sub(r"^Error: (INSTALLATION|UPGRADE) FAILED: ", "Error: ", error)
            reason = rendering_error(error, self._files, self.values.documents, names)
            if "YAML parse error" not in error or "yaml: line" in error:
                return reason
            # Helm gives no line for some faults. With --debug it prints the text, in which our reader finds the line.
            debug = [self.program, "template", "--debug", *command[1 + len(verb) :]]
            text = run_program(debug, environ, chart.option, None, self.folder, files.descriptors).decode(
                errors="replace"
            )
            try:
                load(
                    None,
                    [],
                    lambda warning: None,
                    texts=[Text(f"{chart.option} {at}", each) for at, each in parts_of(text)],
                )
            except InputError as fault:
                return f"{reason.rstrip('.')}. {fault}"
            return reason

        with files:
            environ.update(_connection(self.cluster, files, self.environ))
            environ["HELM_MEMORY_DRIVER_DATA"] = files.path_of(json.dumps(earlier))
            command += [f"--values={files.path_of(text)}" for text in self.values.texts]
            command += ["--", chart.release, str(self._path)]
            try:
                return run_helm(command, environ, chart.option, explain, self.folder, files.descriptors)
            except SourceFailed as failure:
                if any(_UNSERVED_LOOKUP in " ".join(error.split()) for error in errors):
                    raise LookupOfUnservedKind(str(failure)) from None
                raise

    def _capability_flags(self) -> list[str]:
        """Without --validate, `helm template` 3 gives a chart a built-in list of APIs. Helm 4 refuses the flag."""
        version = run_program(
            [self.program, "version", "--template={{.Version}}"], self.environ, "helm", fetching_error
        )
        return ["--validate"] if version.startswith(b"v3.") else []

    @property
    def _cache(self) -> Path:
        """Each run has its own, since the kinds may have changed."""
        return self.folder / f"cache-{self._runs}"

    @cached_property
    def _path(self) -> Path:
        return fetched(self.chart, self.program, self.environ, self.folder, self.sent)

    @cached_property
    def _files(self) -> dict[str, str]:
        return _unpacked(self._path)


def _unpacked(chart: Path) -> dict[str, str]:
    """Return the chart's files by their paths in its folder, as if each archive were unpacked."""
    files = {_ARCHIVE.sub("", name): text for name, text in read_chart(chart).items()}
    return files if chart.is_dir() else {name.partition("/")[2]: text for name, text in files.items()}


def _read_values(chart: Chart, read: Callable[[str], str], size: InputSize) -> Values:
    """Helm gets each file's own text. It is parsed here too, since Helm's errors would quote it and not name it."""
    values = Values([], [chart.values], [])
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


def _connection(cluster: Cluster, files: AnonymousFiles, environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give helm our own server and credentials, however those were chosen."""
    kubeconfig = cluster.transport.as_kubeconfig()
    server = kubeconfig["clusters"][0]["cluster"]["server"].split("/")[2]
    # If the server is to be reached through a proxy, the kubeconfig names it. The variables still count for charts.
    no_proxy = ",".join(filter(None, [environ.get("NO_PROXY") or environ.get("no_proxy"), server]))
    return {"KUBECONFIG": files.path_of(json.dumps(kubeconfig)), "NO_PROXY": no_proxy}
