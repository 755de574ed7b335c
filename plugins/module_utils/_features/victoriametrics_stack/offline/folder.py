"""The folder that the files go in. A record in it lists them, because a TLS file cannot carry a header."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...._base.errors import InputError, SteadyStateError
from ...._base.textfile import write_textfile
from ...victoriametrics.folders import is_inside

RECORD = ".steadystate-files.json"
_FORMAT = 1
_MODE = 0o600
_EDITED = "(not shown: the file is not as it was written)\n"


class File(NamedTuple):
    content: bytes
    shown: str  # for a diff, with no Secret's value

    @property
    def entry(self) -> dict[str, str]:
        # The next run cannot tell which of today's values were secret, so it is told what it may show.
        return {"sha256": hashlib.sha256(self.content).hexdigest(), "shown": self.shown}


class Change(NamedTuple):
    name: str
    path: Path
    before: str | None  # as shown
    after: File | None

    @property
    def action(self) -> str:
        return "created" if self.before is None else "deleted" if self.after is None else "updated"

    @property
    def diff(self) -> dict[str, str]:
        after = self.after.shown if self.after else ""
        if after == self.before:
            after += "# A hidden value or the file's mode changes.\n"
        header = str(self.path)
        return {"before_header": header, "after_header": header, "before": self.before or "", "after": after}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries = self._read_record()

    def read(self, name: str) -> bytes | None:
        """Return one of our own files."""
        path = self.path / name
        return path.read_bytes() if name in self.entries and path.is_file() and not path.is_symlink() else None

    def plan(self, files: Mapping[str, File], stays: Callable[[str], bool]) -> list[Change]:
        """Return the writes in the order of `files`, and then the deletions."""
        changes = []
        for name in [*files, *(name for name in self.entries if name not in files and not stays(name))]:
            path = self.path / name
            content = self.read(name) if is_inside(path.parent, self.path) else None
            file = files.get(name)
            if file and content is None:
                self._raise_unless_free(path)
                changes.append(Change(name, path, None, file))
            elif content is not None and (not file or file.content != content or _mode_of(path) != _MODE):
                is_intact = hashlib.sha256(content).hexdigest() == self.entries[name].get("sha256")
                changes.append(Change(name, path, str(self.entries[name].get("shown")) if is_intact else _EDITED, file))
        return changes

    def carry_out(self, changes: list[Change], files: Mapping[str, File], stays: Callable[[str], bool]) -> None:
        """A file is recorded before it is made, so the next run finishes one that was killed."""
        wanted = {name: file.entry for name, file in files.items()}
        self._write_record({**wanted, **self.entries})
        for change in changes:
            try:
                self._make(change)
            except OSError as error:
                raise SteadyStateError(f"{change.path} could not be {change.action}: {error.strerror}.") from None
        self._write_record({**{name: entry for name, entry in self.entries.items() if stays(name)}, **wanted})

    def _make(self, change: Change) -> None:
        if change.after:
            change.path.parent.mkdir(parents=True, exist_ok=True)
            write_textfile(str(change.path), change.after.content, _MODE)
            return
        change.path.unlink()
        with suppress(OSError):  # a folder that is not empty
            for folder in list(Path(change.name).parents)[:-1]:
                (self.path / folder).rmdir()

    def _raise_unless_free(self, path: Path) -> None:
        existing = next(each for each in (path, *path.parents) if os.path.lexists(each))
        if existing == path or not existing.is_dir() or not is_inside(path.parent, self.path):
            raise InputError(
                f"{existing} is in the way, and was not written by this task. Move it, or choose another dest. "
                "Nothing was written."
            )

    def _read_record(self) -> dict[str, dict[str, str]]:
        path = self.path / RECORD
        if not os.path.lexists(path):
            return {}
        with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            record = json.loads(path.read_bytes())
            entries: dict[str, dict[str, str]] = record["files"]
            is_sound = all(isinstance(entry, dict) and _is_relative(name) for name, entry in entries.items())
            if record["format"] == _FORMAT and is_sound:
                return entries
        raise InputError(f"{path} is damaged, or is from a later release. Restore it, or choose an empty dest.")

    def _write_record(self, entries: dict[str, dict[str, str]]) -> None:
        if entries != self.entries:
            self.path.mkdir(parents=True, exist_ok=True)
            text = json.dumps({"format": _FORMAT, "files": entries}, indent=1, sort_keys=True)
            write_textfile(str(self.path / RECORD), text.encode(), _MODE)
            self.entries = entries


def _is_relative(name: str) -> bool:
    return "\0" not in name and not {"", ".", ".."} & set(name.split("/"))


def _mode_of(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)
