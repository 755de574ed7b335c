"""Builds kustomizations with the real program.

The program opens the files itself. Those that a kustomization names first pass our reader, since the program would
apply a vault's ciphertext, take an empty file for no objects, and read only the first document of a file in UTF-16.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...._base.documents import InputSize, OnGap, Text, check_no_ciphertext, decoded, is_blank, read_bytes
from ...._base.errors import InputError
from ...._base.redaction import could_be_content, shown
from ...._base.yaml_reader import read_documents
from .programs import SourceFailed, find_program, run_program
from .quoting import SYNTAX_PHRASES, only_recognised

_ADVICE = "Install kustomize or kubectl there, as https://kubernetes.io/docs/tasks/tools/ describes."
_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_LISTS_OF_PATHS = (
    *("resources", "bases", "components", "crds", "configurations"),
    *("generators", "transformers", "validators", "patchesStrategicMerge"),
)
_WITH_A_PATH = ("patches", "patchesJson6902", "replacements", "openapi")
_GENERATORS = ("configMapGenerator", "secretGenerator")
_OBJECT = r"\w+\.[\w\[\]]+\.[\w.\[\]-]+/[\w.:\[\]-]*[\w\]]"  # as in Deployment.v1.apps/web.[noNs]
_PHRASES = (
    r"^[Ee]rror",
    _OBJECT,
    r"accumulating (resources|components)( from)?|accumulation err=|merging (resources from|from generator)",
    r"(recursed|couldn't make target for) (accumulation of )?path|recursed merging from path",
    r"evalsymlink failure on|not a valid directory|must resolve to a file|cycle detected",
    r"security; file|is not in or below|new root|cannot be absolute",
    r"unable to find one of 'kustomization.yaml', 'kustomization.yml' or 'Kustomization' in directory",
    r"Found multiple kustomization files under|kustomization.yaml is empty|invalid Kustomization",
    r'(json: )?unknown field "[A-Za-z0-9]+"|(apiVersion|kind) (for \w+ )?should be [\w./]+( or \w+)?',
    r"may not add resource with an already registered id|missing (Resource metadata|metadata.name|kind)( in object)?",
    r"no (resource matches strategic merge patch|matches for Id)|failed to find unique target for patch",
    r"multiple matches for|does not exist; cannot merge or replace|exists; behavior must be merge or replace",
    r'Kind:"\w+"|Name:"[a-z0-9.-]+"|namespace transformation produces ID conflict',
    r"trouble configuring builtin \w+|must specify --enable-helm|external plugins disabled|unable to load \w+ plugin",
    r"unable to parse SM or JSON patch|must specify a target for JSON patch|must specify one of patch and path",
    r"(add|remove|replace|move|copy) operation does not apply|doc is missing (path|key): /[\w./~-]*|missing value",
    r"testing value /[\w./~-]* failed|Unable to remove nonexistent key|invalid index referenced",
    r"loading KV pairs|(literal|file) sources|env source files|invalid literal source|expected key=value",
    r"is not a valid key name|illegally repeats the key|cannot add key|invalid utf8 bytes",
    r"nothing selected by|(unable to find|error looking up) (field|replacement \w+)|is missing for replacement source",
    r"fieldPath .[\w.\[\]=-]+.|in replacement target|wrong [Nn]ode [Kk]ind|MalformedYAMLError|in File",
    r"failed to run|git fetch|[Rr]epository not found|couldn't find remote ref|no 'git' program on path",
    r"Authentication failed|could not read Username|Could not resolve host|hit \w+ timeout|status code \d+",
    r"connection refused|no such host|URL is a git repository",
    r"unable to run|is .helm. installed|requires helm V\d|no repo specified for pull|no chart found at",
    *SYNTAX_PHRASES,
)


def build_command(environ: Mapping[str, str]) -> list[str]:
    program = find_program(["kustomize", "kubectl"], environ, _ADVICE)
    return [program, "build" if os.path.basename(program) == "kustomize" else "kustomize"]


def recognised_in(error: str, names: Iterable[str] = ()) -> str:
    """Return what may be shown of the program's error."""
    return only_recognised(error, _PHRASES, set(names))


def build(folders: Sequence[str], environ: Mapping[str, str], on_gap: OnGap) -> Iterator[Text]:
    for given in folders:
        if not os.path.isdir(given):
            raise InputError(f"kustomize: {shown(given)} is not a folder. Give the one that holds kustomization.yaml.")
        folder = os.path.abspath(given)
        origin = f"the kustomization {folder}"
        files = _Files(on_gap)
        files.read_folder(Path(folder))
        text = decoded(
            run_program([*build_command(environ), "--enable-helm", folder], environ, origin, files.explain), origin
        )
        check_no_ciphertext(text, origin)  # It may come from a remote base.
        if is_blank(text):
            on_gap(f"{origin} renders nothing")
        yield Text(origin, text)


class _Files:
    """The local files that a kustomization names, at any depth."""

    def __init__(self, on_gap: OnGap) -> None:
        self._on_gap = on_gap
        self._size = InputSize()
        self._folders: set[str] = set()
        self._names: set[str] = set()
        self._yaml: dict[Path, str] = {}

    def read_folder(self, folder: Path) -> None:
        real = os.path.realpath(folder)
        if real in self._folders:
            return
        self._folders.add(real)
        self._names.update([str(folder), real])
        for file in filter(os.path.isfile, (Path(real, name) for name in _FILE_NAMES)):
            for document in _documents(self._read_text(file), file):
                if isinstance(document, dict):
                    self._read_entries(Path(real), {key.lower(): value for key, value in document.items()})

    def explain(self, error: str) -> str:
        """The program often gives no line, or the line within one document, so our reader is asked first."""
        if re.search("yaml: |YAML", error):
            try:
                for file, text in self._yaml.items():
                    _documents(text, file)
            except SourceFailed as fault:
                return f"Error: {fault}"
        return recognised_in(error, self._names)

    def _read_entries(self, folder: Path, kustomization: Mapping[str, Any]) -> None:
        """The program ignores the case of a field's name."""

        def entries(fields: Sequence[str]) -> list[Any]:
            return [entry for field in fields for entry in _as_list(kustomization.get(field.lower()))]

        paths = [entry.get("path") for entry in entries(_WITH_A_PATH) if isinstance(entry, dict)]
        for path in self._existing(folder, [*entries(_LISTS_OF_PATHS), *paths]):
            if path.is_dir():
                self.read_folder(path)
            else:
                self._yaml[path] = self._read_text(path)
        for generator in (entry for entry in entries(_GENERATORS) if isinstance(entry, dict)):
            for path in self._existing(folder, [*_as_list(generator.get("envs")), generator.get("env")]):
                self._read_text(path)
            # These become values, which may be binary or empty.
            sources = [str(entry).rpartition("=")[2] for entry in _as_list(generator.get("files"))]
            for path in self._existing(folder, sources):
                self._read(path)

    def _existing(self, folder: Path, entries: Sequence[Any]) -> Iterator[Path]:
        """An entry may also be a URL or a patch's own text. The program reports one that is missing."""
        for entry in (entry for entry in entries if isinstance(entry, str) and entry):
            path = os.path.normpath(folder / entry)
            if "://" in entry and "\n" not in entry:
                self._names.add(re.sub(r".*(://|@)", "", entry.partition("?")[0]).partition("//")[0])
            elif not could_be_content(path):
                self._names.update([entry, path])
            if os.path.exists(path):
                yield Path(path)

    def _read(self, file: Path) -> bytes:
        data = read_bytes(file, Path.read_bytes)
        self._size.add(str(file), len(data))
        return data

    def _read_text(self, file: Path) -> str:
        text = decoded(self._read(file), str(file), "utf-8-sig")
        if "\r---" in text:
            raise InputError(f"{file}: its lines end in CR, so kustomize would read only the first object. Use LF.")
        if is_blank(text):
            self._on_gap(f"{file} is empty")
        return text


def _documents(text: str, file: Path) -> list[Any]:
    try:
        return [document for line, document in read_documents(text, str(file), lambda warning: None)]
    except InputError as error:
        raise SourceFailed(str(error)) from None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
