"""The five options that give converge its manifests. They may be combined, and all feed the one loader."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from itertools import chain
from pathlib import Path
from typing import Any

from ...._base.documents import Document, InputSize, ReadFile, load, read_text
from ...._base.errors import InputError
from ...._base.quick_dataclass import dataclass
from ..charts.helm import Helm
from ..charts.options import Chart, parse_charts
from . import kustomize, templates
from .shorthand import Shorthand

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Sources:
    definition: Any = field(repr=False)
    src: Sequence[str]
    template: Sequence[str]
    kustomize: Sequence[str]
    charts: Sequence[Chart]
    contents: Mapping[str, str] = field(repr=False)  # what the action plugin has rendered or decrypted, by path
    known_gaps: Sequence[str]
    shorthand: Shorthand
    is_only_a_name: bool
    _size: InputSize = field(default_factory=InputSize)  # of what `load` has read, to which the charts add

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Sources:
        shorthand = Shorthand(options["api_version"], options["kind"], options["name"])
        is_only_a_name = all(options[name] is None for name in ("definition", "src", "template", "kustomize", "helm"))
        if is_only_a_name and not (shorthand.kind and shorthand.name):
            raise InputError(
                "One of definition and src is required, or else template, kustomize or helm, or both kind and name."
            )
        paths = [options[name] or [] for name in ("src", "template", "kustomize")]
        charts = parse_charts(options["helm"] or [], options["state"])
        given = (options["definition"], paths[0], paths[1], paths[2], charts)
        return cls(*given, options["contents"] or {}, options["src_gaps"], shorthand, is_only_a_name)

    def load(self, warn: Warn, read: ReadFile, environ: Mapping[str, str]) -> tuple[list[Document], list[str]]:
        """Return the objects of all but the charts, and the places that unexpectedly gave none."""
        if self.is_only_a_name:
            return [Document({}, "")], []
        gaps = list(self.known_gaps)
        texts = chain(
            templates.texts_of(self.template, self.contents, read, gaps.append),
            kustomize.build(self.kustomize, environ, gaps.append),
        )
        documents = load(
            self.definition, self.src, warn, read, gaps.append, keeps_nulls=True, texts=texts, size=self._size
        )
        return documents, gaps

    def helm(self, read: ReadFile, environ: Mapping[str, str]) -> Helm:
        def read_values(path: str) -> str:
            return self.contents[path] if path in self.contents else read_text(Path(path), read)

        return Helm(self.charts, environ, read_values, self._size, self.contents)
