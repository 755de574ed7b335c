"""Has Python's own loader import the collection's private code.

Ansible's loader compiles every file on every run, which is most of what the collection adds to a playbook's start.
Python's loader keeps the bytecode in __pycache__, where it may write, and checks it against the source.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader
from types import ModuleType

_PLUGINS = __name__.rsplit(".", 2)[0]
_PRIVATE = (f"{_PLUGINS}.module_utils.", f"{_PLUGINS}.plugin_utils.")


class _Finder:
    def __init__(self) -> None:
        self._by_folder: dict[str, FileFinder] = {}  # Each lists its folder once.

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_PRIVATE):
            return None
        if path[0] not in self._by_folder:
            self._by_folder[path[0]] = FileFinder(path[0], (SourceFileLoader, SOURCE_SUFFIXES))
        spec = self._by_folder[path[0]].find_spec(name)
        return spec if spec and spec.loader else None


@contextmanager
def cached_bytecode() -> Iterator[None]:
    """Use it around imports. A plugin must leave the import system as it found it, so it ends with the block."""
    finder = _Finder()
    sys.meta_path.insert(0, finder)
    # What is imported stays to the end, so the garbage collector need never look at it.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()
        sys.meta_path.remove(finder)


def has_bytecode(module: ModuleType) -> bool:
    """Whether the next run need not compile the module."""
    return bool(module.__spec__ and module.__spec__.cached and os.path.exists(module.__spec__.cached))
