"""Reads a chart's own files, to learn what it asks the cluster about and which words its author wrote."""

from __future__ import annotations

import io
import os
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...._base.documents import MAX_FILE_BYTES

_DEEPEST_ARCHIVE = 8
_TEMPLATE = re.compile(r"(^|/)templates/")
_QUESTION = re.compile(r"""\bAPIVersions\b(?:\.Has\s+["`]([^"`]*)["`])?""")


def read_chart(path: Path) -> dict[str, str]:
    """Return the files of a chart's folder or archive, and of its subcharts. Helm reports those that cannot be read."""
    files = _of_folder(path) if path.is_dir() else _of_file(path, path.name)
    return {name: data.decode(errors="replace") for name, data in files}


def templates_in(files: Mapping[str, str]) -> str:
    return "\n".join(text for name, text in files.items() if _TEMPLATE.search(name))


def asks_about(api_version: str, files: Mapping[str, str], values: Iterable[str]) -> bool:
    """Whether the chart may look for this API in `.Capabilities.APIVersions`.

    If a question is not written out, as in a helper that takes the API as its argument, then any mention counts.
    """
    texts = [*(text for name, text in files.items() if not name.endswith(".md")), *values]
    questions = {question for text in texts for question in _QUESTION.findall(text)}
    if any(f"{question}/".startswith(f"{api_version}/") for question in questions):
        return True
    group = re.compile(rf"(?<![\w.-]){re.escape(api_version.partition('/')[0])}(?![\w.-])")
    return "" in questions and any(group.search(text) for text in texts)


def _of_folder(folder: Path) -> Iterator[tuple[str, bytes]]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name for name in folders if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in seen
        ]
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            yield from _of_file(file, str(file.relative_to(folder)))


def _of_file(file: Path, name: str) -> Iterator[tuple[str, bytes]]:
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_FILE_BYTES:
            yield from _unpacked(name, file.read_bytes(), 0)


def _unpacked(name: str, data: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    if not data.startswith(b"\x1f\x8b") or depth > _DEEPEST_ARCHIVE:
        yield name, data
        return
    with suppress(tarfile.TarError, EOFError, zlib.error), tarfile.open(fileobj=io.BytesIO(data)) as archive:
        for member in archive:
            if member.isfile() and member.size <= MAX_FILE_BYTES and (file := archive.extractfile(member)):
                yield from _unpacked(f"{name}/{member.name}", file.read(), depth + 1)
