"""Reads the objects of a folder, converts those of the Prometheus operator, and supplies missing parents."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...._base.data import Manifest, describe, dig, group_of, with_metadata
from ...._base.documents import Document, ReadFile, find_files, load
from ...._base.errors import InputError
from ...victoriametrics import rules as converter
from ...victoriametrics.folders import is_inside
from ..core.objects import GROUP, Inventory, KubeObject, Problem, is_relevant
from ..scrape.generator import scrapes
from ..stack import PARENTS, SELECTED_KINDS

_CONVERSION = converter.Settings((), (), argocd_ignore=False, owner_references=False)
# What stands in for a parent that the folder lacks. It selects every object, and has what validation asks for.
_DEFAULT_SPECS: dict[str, Manifest] = {
    "VMAgent": {"remoteWrite": [{"url": "unused"}], "externalLabelName": ""},
    "VMAlert": {
        "datasource": {"url": "unused"},
        "remoteWrite": {"url": "unused"},
        "extraArgs": {"notifier.blackhole": "true"},
    },
    "VMAlertmanager": {},
    "VMAuth": {},
}
_OUR_KINDS = {kind.lower() for kind in (*PARENTS, *SELECTED_KINDS, *converter.KINDS)}


@dataclass
class Inputs:
    warn: Callable[[str], None]
    manifests: list[Manifest] = field(default_factory=list)
    origins: dict[tuple[str, str], str] = field(default_factory=dict)  # by kind and key
    problems: list[Problem] = field(default_factory=list)  # of objects that could not be converted
    gaps: list[str] = field(default_factory=list)  # why the folder may hold objects that were not seen

    def read(self, src: Path, dest: Path, read_file: ReadFile) -> Inventory:
        files = [str(file) for file in find_files([str(src)], self.gaps.append) if not is_inside(file, dest)]
        for document in load(None, files, self.warn, read_file, _refuse_gap):
            self._add(document)
        return Inventory(self.manifests, self.warn)

    def origin_of(self, problem: Problem) -> str:
        return self.origins.get((problem.kind, f"{problem.namespace}/{problem.name}"), "")

    def _add(self, document: Document) -> None:
        manifest = document.manifest
        kind = str(manifest.get("kind", ""))
        where = f"{document.origin}: {describe(manifest)}"
        if "sops" in manifest:
            _refuse_gap(f"{document.origin} is encrypted")
        elif not kind and manifest.keys() & {"apiVersion", "metadata", "spec"}:
            _refuse_gap(f"{document.origin} has no kind")
        elif not kind:
            self.gaps.append(f"{document.origin} has no kind")
        elif kind in converter.KINDS and group_of(manifest) == converter.SOURCE_GROUP:
            self._convert(document, where)
        elif kind.lower() in _OUR_KINDS and group_of(manifest) in ("", GROUP, converter.SOURCE_GROUP):
            if group_of(manifest) != GROUP or kind not in (*PARENTS, *SELECTED_KINDS):
                raise InputError(f"{where}: apiVersion and kind do not go together. Check their spelling.")
            self._keep(manifest, document.origin)
        elif is_relevant(manifest):
            if group_of(manifest) == GROUP:
                self.warn(f"{where}: no configuration is made of this kind. Check its spelling.")
            self._keep(manifest, document.origin)

    def _convert(self, document: Document, where: str) -> None:
        source = KubeObject(document.manifest)
        try:
            conversion = converter.convert(source.manifest, _CONVERSION)
        except InputError as error:
            path = str(error).partition(" ")[0]
            is_path = path.startswith(("spec", "metadata", "apiVersion"))
            self.problems.append(Problem(source.kind, source.namespace, source.name, path * is_path, str(error)))
            self.origins[source.kind, source.key] = document.origin
            return
        if conversion.dropped:
            self.warn(f"{where}: {conversion.warning}")
        times = {key: dig(source.metadata, key) for key in ("creationTimestamp", "deletionTimestamp")}
        self._keep(with_metadata(conversion.target, **times), document.origin)

    def _keep(self, manifest: Manifest, origin: str) -> None:
        kube_object = KubeObject(manifest)
        self.manifests.append(manifest)
        self.origins[kube_object.kind, kube_object.key] = origin


def _refuse_gap(gap: str) -> None:
    raise InputError(f"{gap}. Nothing was written, since the programs would lose what it should hold.")


def default_parents(inventory: Inventory) -> list[KubeObject]:
    """Return a parent for each kind of selected object that has none."""
    given = {kind for kind in _DEFAULT_SPECS if inventory.of_kind(kind)}
    if any(isinstance(single.spec, dict) and scrapes(single, single.spec) for single in inventory.of_kind("VMSingle")):
        given.add("VMAgent")
    return [
        KubeObject({"kind": kind, "metadata": {"name": "default"}, "spec": {**spec, "selectAllByDefault": True}})
        for kind, spec in _DEFAULT_SPECS.items()
        if kind not in given and any(map(inventory.of_kind, PARENTS[kind].selects))
    ]
