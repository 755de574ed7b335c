"""Collects manifests from variables, files and folders."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ..._data import Manifest, plain, type_name
from ..._errors import InputError
from .yaml_reader import AliasCount, PlainMapping, likely_cause, read_documents

ReadFile = Callable[[Path], bytes]
# Called for each place in `src` that unexpectedly gave no object, such as an empty file. A prune must not conclude that
# those objects were removed on purpose.
OnGap = Callable[[str], None]

MAX_INPUT_BYTES = 128 * 2**20
MAX_FILE_BYTES = 32 * 2**20
MAX_OBJECTS = 100_000
_SUFFIXES = (".yaml", ".yml", ".json")
_TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2")


class Document(NamedTuple):
    """A mapping of plain data, and where it came from."""

    manifest: Manifest
    origin: str
    release: str = ""  # if it comes from a chart
    may_have_nulls: bool = False
    patch: Manifest | None = None  # under state=patched, the manifest with its nulls

    def without_nulls(self) -> Document:
        return self._replace(manifest=plain(self.manifest, drop_nulls=True), may_have_nulls=False)


class Text(NamedTuple):
    """Manifests that a program or a template has rendered."""

    origin: str
    text: str
    release: str = ""
    is_expected_to_have_objects: bool = False


def load(
    definition: Any,
    paths: Sequence[str],
    warn: Callable[[str], None],
    read: ReadFile = Path.read_bytes,
    on_gap: OnGap | None = None,
    keeps_nulls: bool = False,
    texts: Iterable[Text] = (),
) -> list[Document]:
    """Return every object of the definition, then of the files, with lists flattened and empty documents left out.

    Nulls are dropped, unless `keeps_nulls` leaves that to the caller.
    """
    documents: list[Document] = []
    for document in _all_documents(definition, _files(paths, read, on_gap), texts, warn, on_gap):
        if document.may_have_nulls and not keeps_nulls:
            documents.append(document.without_nulls())
        else:
            documents.append(document)
        if len(documents) > MAX_OBJECTS:
            raise InputError(
                f"{document.origin}: the input passes the limit of {MAX_OBJECTS:,} objects. Split the task."
            )
    return documents


def find_files(paths: Sequence[str], on_gap: OnGap | None = None, suffixes: tuple[str, ...] = _SUFFIXES) -> list[Path]:
    """Return the files named, and those with these suffixes at any depth of the folders named, hidden ones aside."""
    files: list[Path] = []
    total = 0
    try:
        for file in (file for path in paths for file in _files_of_entry(Path(path), on_gap, suffixes)):
            size = file.stat().st_size
            total += size
            if size > MAX_FILE_BYTES:
                raise InputError(f"{file}: the file passes the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")
            if total > MAX_INPUT_BYTES:
                raise InputError(
                    f"{file}: the files pass the limit of {MAX_INPUT_BYTES // 2**20} MiB in all. Split the task."
                )
            if not file.is_file():
                raise InputError(f"{file}: this is neither a regular file nor a folder.")
            files.append(file)
    except OSError as error:
        raise _read_error(error) from None
    return files


def find_templates(paths: Sequence[str], on_gap: OnGap | None = None) -> dict[Path, bool]:
    """Return the files of the option `template`, with whether each is to be rendered. One that is named always is."""
    files = find_files(paths, on_gap, (*_SUFFIXES, *_TEMPLATE_SUFFIXES))
    named = set(map(Path, paths))
    return {file: file in named or file.suffix.lower() in _TEMPLATE_SUFFIXES for file in files}


def read_text(file: Path, read: ReadFile) -> str:
    try:
        data = read(file)
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise _read_error(error) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def _files_of_entry(entry: Path, on_gap: OnGap | None, suffixes: tuple[str, ...]) -> Iterator[Path]:
    is_empty = True
    for file in _files_under(entry, (), on_gap, suffixes):
        is_empty = False
        yield file
    if on_gap and is_empty and entry.is_dir():
        on_gap(f"{entry} is a folder with no manifest")


def _files_under(
    path: Path, parents: tuple[Path, ...], on_gap: OnGap | None, suffixes: tuple[str, ...]
) -> Iterator[Path]:
    if path.is_dir():
        if path.resolve() not in parents:  # Otherwise it is a symbolic link to one of its own parents.
            for name in sorted(os.listdir(path)):
                if not name.startswith("."):
                    yield from _files_under(path / name, (*parents, path.resolve()), on_gap, suffixes)
    elif on_gap and path.is_symlink() and not path.exists():
        on_gap(f"{path} is a link to nothing")
    elif not parents or path.name.lower().endswith(suffixes):
        yield path
    elif on_gap and _is_a_manifests_template(path):
        on_gap(f"{path} is a template, which src does not render")


def _is_a_manifests_template(path: Path) -> bool:
    """Whether the file is a template of a manifest, such as `web.yaml.j2` or `web.j2`, but not `nginx.conf.j2`."""
    return path.suffix.lower() in _TEMPLATE_SUFFIXES and Path(path.stem).suffix.lower() in (*_SUFFIXES, "")


def _files(paths: Sequence[str], read: ReadFile, on_gap: OnGap | None) -> Iterator[Text]:
    for file in find_files(paths, on_gap):
        yield Text(str(file), read_text(file, read), is_expected_to_have_objects=True)


def _all_documents(
    definition: Any, files: Iterable[Text], texts: Iterable[Text], warn: Callable[[str], None], on_gap: OnGap | None
) -> Iterator[Document]:
    aliases = AliasCount()
    is_list = isinstance(definition, (list, tuple))
    for index, item in enumerate(definition if is_list else [definition]):
        origin = f"definition[{index}]" if is_list else "definition"
        yield from _from_string(item, origin, warn, aliases) if isinstance(item, str) else _from_value(item, origin)
    for origin, text, release, is_expected_to_have_objects in chain(files, texts):
        if on_gap and is_expected_to_have_objects and not text.strip():
            on_gap(f"{origin} is empty")
        documents = _from_string(text, origin, warn, aliases)
        yield from (document._replace(release=release) for document in documents) if release else documents


def _from_string(text: str, origin: str, warn: Callable[[str], None], aliases: AliasCount) -> Iterator[Document]:
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{origin}: the text passes the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")
    for line, value in read_documents(plain(text), origin, warn, aliases, marks_plain=True):
        yield from _from_value(value, f"{origin}, line {line}")


def _from_value(value: Any, origin: str) -> Iterator[Document]:
    """Yield the objects of a value, which may be one object, a List, or a plain list of either."""
    if isinstance(value, (list, tuple)):
        for index, item in enumerate(_as_plain(value, origin)):
            yield from _from_value(item, f"{origin}, item {index + 1}")
        return
    # Go writes an empty list as `items: null`.
    if isinstance(value, dict) and value.get("items", ()) is None and "List" in str(value.get("kind")):
        return
    may_have_nulls = value.__class__ is not PlainMapping
    value = _as_plain(value, origin) if may_have_nulls else dict(value)
    if value is None or (isinstance(value, dict) and all(item is None for item in value.values())):
        return
    if not isinstance(value, dict):
        hint = likely_cause(value) if isinstance(value, str) else ""
        raise InputError(f"{origin}: a manifest must be a mapping, not {type_name(value)}.{hint}")
    if _is_list(value):
        # The server leaves apiVersion and kind out of a typed list's items.
        kind = str(value.get("kind") or "")[: -len("List")]
        typed = {"apiVersion": value.get("apiVersion"), "kind": kind} if kind else {}
        yield from _from_value([_typed_item(item, typed) for item in value["items"]], origin)
    else:
        yield Document(value, origin, may_have_nulls=may_have_nulls)


def _typed_item(item: Any, typed: Manifest) -> Any:
    given = {key: value for key, value in item.items() if value is not None} if isinstance(item, dict) else None
    return {**typed, **given} if given else item


def _as_plain(value: Any, origin: str) -> Any:
    try:
        return plain(value)
    except InputError as error:
        raise InputError(f"{origin}: {error}.") from None


def _is_list(document: Manifest) -> bool:
    """Whether the document is a List.

    A custom resource may have `items` too, but it has a name, and they are not objects.
    """
    items = document.get("items")
    metadata = document.get("metadata")
    if not isinstance(items, list):
        return False
    is_named = isinstance(metadata, dict) and metadata.get("name") is not None
    holds_objects = bool(items) and all(isinstance(item, dict) and "metadata" in item for item in items)
    return holds_objects or not is_named or document.get("kind") == "List"


def _read_error(error: OSError) -> InputError:
    return InputError(f"{error.filename}: this cannot be read: {error.strerror}.")
