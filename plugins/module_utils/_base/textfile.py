"""Files that others may read at any moment, such as those for node-exporter's textfile collector."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress

from .errors import InputError, SteadyStateError
from .reasons import Reason


def check_textfile(path: str, option: str) -> None:
    """Refuse a path that cannot be written, before any work is done."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.isdir(path):
        raise InputError(f"{option}: {path} is a folder. Name a file in it.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise InputError(f"{option}: {path} is not a regular file, and would be replaced by one. Name another.")
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{option}: {folder} is not a folder that this user can write in.")


def write_textfile(path: str, content: bytes, mode: int = 0o644) -> None:
    """Replace the file in one step, so that a scrape never sees half of it."""
    partial = ""
    try:
        # node-exporter reads only *.prom, and runs as another user.
        handle, partial = tempfile.mkstemp(".partial", ".", os.path.dirname(os.path.abspath(path)))
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            os.fchmod(handle, mode)
        os.replace(partial, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(partial)
        raise SteadyStateError(f"{path} could not be written: {error.strerror}.", Reason.TEXTFILE_FAILED) from None
