"""Distinguishes a deleted source file from one that this run did not read. Only a deleted file's output is pruned.

An output does not record its source, so the source is inferred from the output's path under the destination.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Collection
from pathlib import Path

_YAML = (".yaml", ".yml")
# A source under one of these further suffixes is a template that was not rendered, or is encrypted.
_WRAPPERS = (".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".gotmpl", ".age", ".asc", ".enc", ".gpg", ".vault")


def output_name(source: Path) -> Path:
    """The suffix is added, not changed, or a.json and a.yaml would share an output."""
    return source if source.suffix.lower() in _YAML else source.with_name(f"{source.name}.yaml")


def why_source_may_exist(name: Path, src: Path, dest: Path, read: Collection[Path]) -> str | None:
    """Return None if the output `dest / name` has no source in the folder `src`, other than the files in `read`."""
    try:
        for folder in (src, *_mirrored_parents(src, dest)):
            for source in (folder / each for each in _source_names(name)):
                if not _exists(source) or source.resolve().is_relative_to(dest.resolve()):
                    continue
                if folder != src:
                    return f"{source} exists, and src is only a part of {folder}"
                if source not in read:
                    return f"{source} exists, and was not read"
        return _why_folder_is_unseen(name, src)
    except OSError as error:
        return f"{error.filename} cannot be read ({error.strerror})"


def _source_names(output: Path) -> list[Path]:
    names = [name for name in (output, output.with_suffix("")) if output_name(name) == output]
    return [name.with_name(name.name + wrapper) for name in names for wrapper in ("", *_WRAPPERS)]


def _mirrored_parents(src: Path, dest: Path) -> list[Path]:
    """Return the folders above `src` that `dest` mirrors: this run may cover only a part of an earlier one."""
    whole = Path(os.path.abspath(src))
    return [parent for parent in whole.parents if (dest / whole.relative_to(parent)).is_dir()]


def _why_folder_is_unseen(name: Path, src: Path) -> str | None:
    """A submodule that was not checked out, or a volume that is not mounted, leaves an empty folder or a dead link."""
    folder = next((src / parent for parent in name.parents if _exists(src / parent)), src)
    if not folder.exists():
        return f"{folder} is a link that leads nowhere"
    if folder.is_dir() and all(entry.startswith(".git") for entry in os.listdir(folder)):
        return f"the folder {folder} is empty"
    return None


def _exists(path: Path) -> bool:
    """Unlike os.path.lexists, this raises if it may not look."""
    try:
        path.lstat()
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        return False
    return True
