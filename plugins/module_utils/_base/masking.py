"""Keeps Secret values, and credentials that were written into other objects, out of diffs and messages."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from . import kinds
from .data import Manifest, annotations_of, with_annotations
from .names import LAST_APPLIED, SERVER_METADATA
from .redaction import URL_LOGIN, could_be_content

MASK = "********"
_VALUE_MAPS = ("data", "stringData")
_STRING_MAPS = ("labels", "annotations")
# The fields that a Secret has beside its values. Anything else in one may be a value with the wrong indentation or key.
_FIELDS = {"apiVersion": str, "kind": str, "metadata": dict, "type": str, "immutable": bool}
_METADATA = {
    **dict.fromkeys(SERVER_METADATA, object),
    **dict.fromkeys(["name", "namespace", "generateName"], str),
    **dict.fromkeys(_STRING_MAPS, dict),
    **dict.fromkeys(["ownerReferences", "finalizers"], list),
}
# A shorter value is masked only as a whole word. Otherwise it would match inside ordinary words of the message.
_SHORT = 6
_HOLDS_A_COPY = re.compile(r"""(^|["'\s{])(data|stringData)\\?["']?\s*:""")
# Validation quotes what it refuses, and Go prints bytes as numbers.
_QUOTED = re.compile(r'(Invalid value: )"(?:[^"\\]|\\.){80,}"|\[\]byte\{[^}]*\}|\[(?:\d{1,3} )+\d{1,3}\]')
_REJECTED_STRING = re.compile(r'(?<= value: )"((?:[^"\\]|\\.)*)"')

# Few tasks need these, so they are compiled on first use. A group is the part that stays.
_CREDENTIAL_NAME = r"[\w-]{0,64}(?:authorization|token|key|secret|cookie)[\w-]{0,64} ?:"
_CREDENTIAL_HEADER = rf"(?i)^{_CREDENTIAL_NAME}"
_CREDENTIAL_KEY = r"(password|secret|token|credentials|_key|^key|authKey|webhook_url|_users)$"
_CREDENTIAL_FLAG = (
    r"(?i)(-[\w.-]{0,64}(?:username|clientID|password|token|secret|secretKey|accessKey|authKey|headers|license)=).*"
)
_CREDENTIALS_IN_TEXT = (_CREDENTIAL_FLAG, r"(?i)([?&]authKey=|authKey:\n *- ).*", rf'(?i)("{_CREDENTIAL_NAME})[^"\n]+')


class Masking(NamedTuple):
    """What a feature hides beyond the values of Secrets. It gives this to `Report.add_masking`."""

    # Returns one side of a diff as it may be shown. It takes the same arguments as `masked`.
    manifest: Callable[[Manifest, Manifest | None, str], Manifest]
    # Returns the text of a diff or of a failure as it may be shown.
    text: Callable[[str], str] = str
    # Given both sides unmasked, returns lines that tell what has changed in the part that a diff hides.
    summary: Callable[[Manifest | None, Manifest | None], list[str]] = lambda before, after: []


def without_url_logins(text: str) -> str:
    return URL_LOGIN.sub(MASK, text)


def without_credentials(text: str) -> str:
    """Mask the credentials in a text's URLs, command-line flags and HTTP headers."""
    text = without_url_logins(text)
    for pattern in _CREDENTIALS_IN_TEXT:
        text = re.sub(pattern, rf"\1{MASK}", text)
    return text


def masked_flag(flag: str) -> str:
    """Mask the value of a command-line flag that takes a credential, even a value of several lines."""
    found = re.match(_CREDENTIAL_FLAG, flag)
    return found[1] + MASK if found else flag


def holds_credential(value: str) -> bool:
    """Whether the value has a URL with a login, or is an HTTP header that carries a credential."""
    return bool(URL_LOGIN.search(value) or re.search(_CREDENTIAL_HEADER, value))


def is_credential_key(key: str) -> bool:
    """Whether a configuration file keeps a credential under this key."""
    return bool(re.search(_CREDENTIAL_KEY, key))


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
    encodings = [text for text in _value_encodings(manifest, other) if len(text) >= _SHORT]
    copies = {
        key: mask(key, value, annotations_of(other))
        for key, value in annotations_of(manifest).items()
        if key == LAST_APPLIED or _HOLDS_A_COPY.search(value) or any(text in value for text in encodings)
    }
    shown = with_annotations(manifest, copies)
    metadata = {**shown["metadata"], **dict.fromkeys(_unexpected_fields(shown["metadata"], _METADATA), MASK)}
    return {**shown, **dict.fromkeys(_unexpected_fields(manifest, _FIELDS), MASK), "metadata": metadata, **hidden}


def scrubbed(message: str, *objects: Manifest | None) -> str:
    """Return a message about these objects without any of their Secret values, in any encoding."""
    message = _REJECTED_STRING.sub(_mask_if_content, message)
    secrets = [manifest for manifest in objects if manifest and is_secret(manifest)]
    if not secrets:
        return message
    message = _QUOTED.sub(lambda match: (match[1] or "") + MASK, message)
    for text in sorted(_value_encodings(*secrets) | _misplaced_value_encodings(*secrets), key=len, reverse=True):
        message = (
            message.replace(text, MASK)
            if len(text) >= _SHORT
            else re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", MASK, message)
        )
    return message


def _mask_if_content(rejected: re.Match[str]) -> str:
    """Mask a rejected value if it could be a secret. The server quotes such values for objects of any kind."""
    return MASK if could_be_content(rejected[1].replace("\\n", "\n")) else rejected[0]


def _unexpected_fields(section: Manifest, fields: dict[str, Any]) -> dict[str, Any]:
    """Return what has no place in this part of a Secret: an unknown key, or a known one with the wrong type."""
    return {
        key: value for key, value in section.items() if value and not isinstance(value, fields.get(key, type(None)))
    }


def _misplaced_value_encodings(*secrets: Manifest) -> set[str]:
    """Return the strings that may be Secret values in the wrong place, such as under labels.

    The server quotes them when it rejects them. The Secret's own name and namespace are never included.
    """
    texts: set[str] = set()
    for secret in secrets:
        metadata = secret.get("metadata") or {}
        unexpected = [
            _unexpected_fields(secret, {**_FIELDS, **dict.fromkeys(_VALUE_MAPS, dict)}),
            _unexpected_fields(metadata, _METADATA),
        ]
        quotable = set(_leaves([metadata.get("labels"), metadata.get("finalizers")]))
        own_names = {metadata.get("name"), metadata.get("namespace")}
        texts.update(set(_leaves(unexpected)) - own_names)
        texts.update(json.dumps(text, ensure_ascii=False) for text in quotable - own_names)
        mappings = [secret, metadata, *map(secret.get, _VALUE_MAPS), *map(metadata.get, _STRING_MAPS)]
        texts.update(key for keys in mappings if isinstance(keys, dict) for key in keys if could_be_content(key))
    return _with_escaped_forms(texts)


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _value_encodings(*secrets: Manifest) -> set[str]:
    texts: set[str] = set()
    for secret in secrets:
        texts.update((secret.get("stringData") or {}).values())
        for encoded in (secret.get("data") or {}).values():
            texts.add(encoded)
            with suppress(ValueError):
                texts.add(base64.b64decode(encoded).decode(errors="ignore"))
    return _with_escaped_forms(texts)


def _with_escaped_forms(whole: set[str]) -> set[str]:
    texts = set(whole)
    texts.update([line.strip() for text in texts for line in text.splitlines() if len(line.strip()) >= _SHORT])
    texts.update([json.dumps(text, ensure_ascii=only_ascii)[1:-1] for text in texts for only_ascii in (True, False)])
    return {text.strip() for text in texts} - {""}
