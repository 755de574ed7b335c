"""The option `hidden_fields`, whose paths read as in metadata.annotations[example.com/key] or spec.ports[0]."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..._base.errors import InputError
from ..._base.kinds import Path

_STEP = re.compile(r"\[([^\]]+)\]|([^.\[\]]+)")


def parse_hidden(texts: Sequence[str]) -> list[Path]:
    for text in texts:
        if not _STEP.match(text) or _STEP.sub("", text).strip("."):
            raise InputError(f"hidden_fields: {text!r} is not a path. Write spec.ports[0] or metadata.labels[a.b/c].")
    return [tuple(bracketed or bare for bracketed, bare in _STEP.findall(text)) for text in texts]


def without(value: Any, paths: Sequence[Path]) -> Any:
    if not paths or not isinstance(value, (dict, list)):
        return value
    kept = {
        key: without(item, [path[1:] for path in paths if path[0] == str(key)])
        for key, item in (value.items() if isinstance(value, dict) else enumerate(value))
        if (str(key),) not in paths
    }
    return kept if isinstance(value, dict) else list(kept.values())
