"""Keeps Secret values out of everything that leaves the engine."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress

from .._data import Manifest, annotations_of, with_annotations
from . import kinds
from .manifests import LAST_APPLIED

MASK = "********"
_VALUE_MAPS = ("data", "stringData")
_SHORT = 6  # a value below this length is masked as a whole word only, or it would riddle the message
_HOLDS_A_COPY = re.compile(r"""(^|["'\s{])(data|stringData)\\?["']?\s*:""")
# Validation quotes what it refuses, and Go prints bytes as numbers.
_QUOTED = re.compile(r'(Invalid value: )"(?:[^"\\]|\\.){80,}"|\[\]byte\{[^}]*\}|\[(?:\d{1,3} )+\d{1,3}\]')


def is_secret(manifest: Manifest) -> bool:
    return kinds.group_kind(manifest) == kinds.SECRET


def masked(manifest: Manifest, other: Manifest | None = None, side: str = "") -> Manifest:
    """Return a Secret with its values hidden. Those that differ from `other` are marked, for the diff to show."""
    if not is_secret(manifest):
        return manifest

    def mask(key: str, value: str, theirs: Manifest) -> str:
        return f"{MASK} ({side})" if theirs.get(key, value) != value else MASK

    other = other or {}
    hidden = {
        name: {key: mask(key, value, other.get(name) or {}) for key, value in manifest[name].items()}
        for name in _VALUE_MAPS
        if manifest.get(name)
    }
    spellings = [text for text in _spellings(manifest, other) if len(text) >= _SHORT]
    copies = {
        key: mask(key, value, annotations_of(other))
        for key, value in annotations_of(manifest).items()
        if key == LAST_APPLIED or _HOLDS_A_COPY.search(value) or any(text in value for text in spellings)
    }
    return {**with_annotations(manifest, copies), **hidden}


def scrubbed(message: str, *objects: Manifest | None) -> str:
    """Return a message about these objects without any of their Secret values, in any spelling."""
    secrets = [manifest for manifest in objects if manifest and is_secret(manifest)]
    if not secrets:
        return message
    message = _QUOTED.sub(lambda match: (match[1] or "") + MASK, message)
    for text in sorted(_spellings(*secrets), key=len, reverse=True):
        message = (
            message.replace(text, MASK)
            if len(text) >= _SHORT
            else re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", MASK, message)
        )
    return message


def _spellings(*secrets: Manifest) -> set[str]:
    texts: set[str] = set()
    for secret in secrets:
        texts.update((secret.get("stringData") or {}).values())
        for encoded in (secret.get("data") or {}).values():
            texts.add(encoded)
            with suppress(ValueError):
                texts.add(base64.b64decode(encoded).decode(errors="ignore"))
    texts.update([line.strip() for text in texts for line in text.splitlines() if len(line.strip()) >= _SHORT])
    texts.update([json.dumps(text, ensure_ascii=only_ascii)[1:-1] for text in texts for only_ascii in (True, False)])
    return {text.strip() for text in texts} - {""}
