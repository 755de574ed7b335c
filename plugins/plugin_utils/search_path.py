"""Finds a user's file on the controller, in the places where ansible.builtin.copy looks.

Ansible's own search is not used. It prints what it looks for at -vvvvv, which may be content, and it looks in the
collection's own roles, where `defaults` or `.` would be found before the user's folder of that name.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..module_utils._base.errors import InputError
from ..module_utils._base.redaction import HIDDEN, could_be_content
from .version import COLLECTION_ROOT


def find_source(
    path: str, option: str, search_path: Sequence[str], playbook_folder: str, base_folder: str, subfolder: str = "files"
) -> str:
    """Return the absolute path, or raise InputError with the places that were tried."""
    if path.startswith(("~", os.sep)):
        places = [os.path.expanduser(os.path.expandvars(path))]
    else:
        folders = [*users_folders([*search_path, playbook_folder], subfolder), base_folder]
        places = [os.path.abspath(os.path.join(folder, path)) for folder in folders]
    if found := next(filter(os.path.exists, places), None):
        return found
    if could_be_content(path):
        raise InputError(f"{option}: {HIDDEN} is not a path that exists. Give a manifest's text as definition.")
    if "://" in path:
        raise InputError(
            f"{option} takes files and folders, not URLs. Pass the text from the url lookup as definition."
        )
    raise InputError(
        f"{option}: {path} was not found on the controller. Looked for: {', '.join(dict.fromkeys(places))}. "
        "Move it to one of these places, or give an absolute path."
    )


def users_folders(search_path: Sequence[str], subfolder: str = "files") -> Iterator[str]:
    """Yield the folders in which a relative path is looked for, in order."""
    ours = [(COLLECTION_ROOT / name).resolve() for name in ("roles", "playbooks")]
    for folder in map(Path, search_path):
        if any(folder.resolve().is_relative_to(own) for own in ours):
            continue
        if folder.parent.name == "tasks":  # a file of tasks in a role's subfolder
            yield from (str(folder.parent.parent / subfolder), str(folder.parent))
        yield from (str(folder / subfolder), str(folder))
