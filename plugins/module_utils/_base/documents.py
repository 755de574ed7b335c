"""Collects manifests from variables, files and folders."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Callable, NamedTuple

from .data import Manifest, plain, some_of, type_name
from .errors import InputError
from .quick_dataclass import dataclass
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
_BLANK = re.compile(r"[\s\ufeff]*")
_VAULT = re.compile(rb"(\xef\xbb\xbf)?\s*\$ANSIBLE_VAULT;")
# A vault's first two lines, as text or in base64.
_CIPHERTEXT = re.compile(r"\$ANSIBLE_VAULT;\d\.\d;[\w;.-]+(\s|\\[rn])+[0-9a-f]{8}|JEFOU0lCTEVfVkFVTFQ7")


class Document(NamedTuple):
    """A mapping of plain data, and where it came from."""

    manifest: Manifest
    origin: str
    release: str = ""  # if it comes from a chart
    may_have_nulls: bool = False
    patch: Manifest | None = None  # under state=patched, the manifest with its nulls
    has_null_data: bool = False  # A ConfigMap says `data:`, as add-ons do for one with no settings.

    def without_nulls(self) -> Document:
        return self._replace(manifest=plain(self.manifest, drop_nulls=True), may_have_nulls=False)


class Text(NamedTuple):
    """Manifests that a program or a template has rendered."""

    origin: str
    text: str
    release: str = ""
    is_expected_to_have_objects: bool = False


@dataclass
class InputSize:
    """Holds the limits. All files and renderings of a task share one."""

    size: int = 0
    objects: int = 0

    def add(self, origin: str, size: int, what: str = "file") -> None:
        self.size += size
        if size > MAX_FILE_BYTES:
            raise InputError(f"{origin}: the {what} passes the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")
        if self.size > MAX_INPUT_BYTES:
            raise InputError(
                f"{origin}: the files pass the limit of {MAX_INPUT_BYTES // 2**20} MiB in all. Split the task."
            )

    def add_text(self, origin: str, text: str) -> None:
        try:
            self.add(origin, len(text) if text.isascii() else len(text.encode()), "text")
        except UnicodeEncodeError as error:  # Ansible keeps the bytes that it cannot decode, as surrogates.
            raise _not_utf_8(origin, text.count("\n", 0, error.start)) from None

    def add_object(self, origin: str) -> None:
        self.objects += 1
        if self.objects > MAX_OBJECTS:
            raise InputError(f"{origin}: the input passes the limit of {MAX_OBJECTS:,} objects. Split the task.")


def load(
    definition: Any,
    paths: Sequence[str],
    warn: Callable[[str], None],
    read: ReadFile = Path.read_bytes,
    on_gap: OnGap | None = None,
    keeps_nulls: bool = False,
    texts: Iterable[Text] = (),
    size: InputSize | None = None,
) -> list[Document]:
    """Return every object of the definition, then of the files, with lists flattened and empty documents left out.

    Nulls are dropped, unless `keeps_nulls` leaves that to the caller.
    """
    size = size or InputSize()
    all_texts = []
    for text in chain(_files(paths, read, on_gap), texts):  # Input that is too large is refused before any is parsed.
        size.add_text(text.origin, text.text)
        all_texts.append(text)
    documents: list[Document] = []
    for document in _all_documents(definition, all_texts, warn, on_gap):
        if document.may_have_nulls and not keeps_nulls:
            documents.append(document.without_nulls())
        else:
            documents.append(document)
        size.add_object(document.origin)
    return documents


def find_files(paths: Sequence[str], on_gap: OnGap | None = None, suffixes: tuple[str, ...] = _SUFFIXES) -> list[Path]:
    """Return the files named, and those with these suffixes at any depth of the folders named, hidden ones aside."""
    files: list[Path] = []
    size = InputSize()
    try:
        for file in (file for path in paths for file in _files_of_entry(Path(path), on_gap, suffixes)):
            size.add(str(file), _size_of(file))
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
    return decoded(read_bytes(file, read), str(file))


def read_bytes(file: Path, read: ReadFile) -> bytes:
    """Refuse a file that is too large before reading it, and one that `read` has left encrypted."""
    try:
        InputSize().add(str(file), _size_of(file))
        data = read(file)
    except OSError as error:
        raise _read_error(error) from None
    if _VAULT.match(data):
        raise _encrypted(f"{file}: the file is")
    return data


def decoded(data: bytes, origin: str, encoding: str | None = None) -> str:
    """Without `encoding`, the data may be in UTF-8, UTF-16 or UTF-32."""
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise _not_utf_8(origin, error.object.count(b"\n", 0, error.start)) from None


def is_blank(text: str) -> bool:
    return bool(_BLANK.fullmatch(text))


def check_no_ciphertext(rendered: str, origin: str, files: Iterable[tuple[str, str]] = ()) -> None:
    """A program copies a vault as it would any file. `files` has the names and texts of those that it may have read."""
    if _CIPHERTEXT.search(rendered):
        vaults = [name for name, text in files if _CIPHERTEXT.search(text)]
        raise _encrypted(f"{origin}: it holds {some_of(vaults) if vaults else 'a value'}, which is")


def _size_of(file: Path) -> int:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        what = "a folder, and not a file" if file.is_dir() else "neither a regular file nor a folder"
        raise InputError(f"{file}: this is {what}.")
    return status.st_size


def _not_utf_8(origin: str, lines_before: int) -> InputError:
    return InputError(f"{origin}, line {lines_before + 1}: this is not UTF-8 text. Save the file as UTF-8.")


def _encrypted(subject: str) -> InputError:
    return InputError(
        f"{subject} encrypted with Ansible Vault, and cannot be decrypted here. "
        "Give the secret through src, template or a chart's values_files."
    )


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
    definition: Any, texts: Iterable[Text], warn: Callable[[str], None], on_gap: OnGap | None
) -> Iterator[Document]:
    aliases = AliasCount()
    is_list = isinstance(definition, (list, tuple))
    for index, item in enumerate(definition if is_list else [definition]):
        origin = f"definition[{index}]" if is_list else "definition"
        yield from _from_string(item, origin, warn, aliases) if isinstance(item, str) else _from_value(item, origin)
    for origin, text, release, is_expected_to_have_objects in texts:
        if on_gap and is_expected_to_have_objects and is_blank(text):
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
