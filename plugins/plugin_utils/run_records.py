"""What one task of a run notes for the others. Each runs in a process of its own, so notes are files of hashes."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

# It is made before Ansible forks, so all tasks have it. A plain hash could betray a password.
_SALT = secrets.token_hex(16)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps([_SALT, value], default=str).encode()).hexdigest()


def note_and_compare(folder: Path, subject: Any, author: Any, value: Any) -> bool:
    """Note the author's value, and return whether another author has noted a different one for the subject."""
    notes = folder / f"steadystate-notes-{digest(subject)}"
    notes.mkdir(exist_ok=True)
    own, own_value = digest(author), digest(value)
    # Both are in the file's name, so a task beside this one never sees half a note.
    (notes / f"{own}-{own_value}").touch()
    pairs = (note.name.split("-") for note in notes.iterdir())
    return any(other != own and other_value != own_value for other, other_value in pairs)


def remembered(folder: Path, question: Any, ask: Callable[[], str]) -> str:
    """Return the answer, which only the first task to need it asks for."""
    file = folder / f"steadystate-answer-{digest(question)}"
    if not file.exists():
        draft = file.with_name(f"{file.name}-{secrets.token_hex(4)}")
        draft.write_text(ask(), encoding="utf-8")
        draft.replace(file)
    return file.read_text(encoding="utf-8")
