"""Lists settings with their defaults, for the defaults playbook and the daemon."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..module_utils._base.errors import InputError
from ..module_utils._base.readable_yaml import to_yaml
from ..module_utils._base.table import table

FORMATS = ("table", "list", "json", "yaml")
_HEADINGS = ("KEY", "TYPE", "DEFAULT", "REQUIRED", "DESCRIPTION")


class Setting(NamedTuple):
    key: str
    type: str
    default: Any
    required: bool
    description: str
    follows: str = ""  # the setting whose value it has while it is not set


def listing(settings: Sequence[Setting], form: str) -> str:
    """`json` and `yaml` map each key to its default; `table` and `list` say all there is.

    The first two are given back as settings. They leave out one that follows another, which a value would pin.
    """
    if form not in FORMATS:
        raise InputError(f"format: {form!r} is not allowed. Give one of: {', '.join(FORMATS)}.")
    defaults = {setting.key: setting.default for setting in settings if not setting.follows}
    if form == "json":
        return json.dumps(defaults, indent=2)
    if form == "yaml":
        notes = [f"# {each.key} follows {each.follows} unless it is set." for each in settings if each.follows]
        return "\n".join([to_yaml(defaults).rstrip("\n"), *notes])
    rows = [
        (key, kind, follows or json.dumps(default), json.dumps(required), text)
        for key, kind, default, required, text, follows in settings
    ]
    if form == "table":
        return "\n".join(table([_HEADINGS, *rows]))
    return "\n".join(
        "\n".join([row[0], *(f"  {name.lower()}: {cell}" for name, cell in zip(_HEADINGS[1:], row[1:]))])
        for row in rows
    )


def without_markup(description: str | Sequence[str], quote: str = "") -> str:
    """Return a description from Ansible's docs as one line, with `quote` around what was marked up."""
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b(?:C|V|O|E|M|P|RV)\(([^)#]*)(?:#\w+)?\)", rf"{quote}\1{quote}", " ".join(text.split()))
