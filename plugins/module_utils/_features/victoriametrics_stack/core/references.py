"""Converters that read what a field names, always in the namespace of the object that holds the field."""

from __future__ import annotations

import re
from typing import Any

from ...._base.data import Manifest, is_object_name
from ...._base.field_tables import FLAG, TEXT, Converter, object_of, rows, then
from .marks import ParentSecretText, ParentText, SecretText, UnreadText
from .objects import Forbidden, KubeObject, stored_value
from .placeholders import IN_CREDENTIAL, has_unlisted_placeholder
from .scope import Scope
from .yaml_text import TAKEN_FOR_NULL

LONGEST_FILE_NAME = 253
UNREAD = UnreadText("(unread)")
_KEY = re.compile(r"(?!\.$|\.\.)[-._a-zA-Z0-9]{1,253}")
# What Go takes for white space. Python would also remove U+001C to U+001F.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

REFERENCE = object_of({**rows("name key"), **rows("optional", FLAG)})
_EITHER = object_of(rows("secret* configMap*", REFERENCE))


def find(kind: str, namespace: str, name: str, scope: Scope, is_optional: bool = False) -> KubeObject | None:
    """Return an object, or record why there is none. An error of the server is raised, and fails the parent."""
    source, scope.has_read = scope.run.source, True
    try:
        if source is None or not scope.run.settings.serves(namespace):
            raise Forbidden(namespace)
        found = source.get(kind, namespace, name)
    except Forbidden:
        scope.refuse_unread(f"names the {kind} {namespace}/{name}, which may not be read.")
        return None
    if found is None and not is_optional:
        scope.refuse(f"names the {kind} {namespace}/{name}, which does not exist.")
    return found


def read_bytes(kind: str, reference: Manifest, scope: Scope, trims: bool = True) -> bytes | None:
    """Return None after a fault, and when the scope reads nothing."""
    if scope.types_only or not is_plain_reference(reference, scope) or not scope.reads:
        return None
    values, scope.has_read = scope.run.values, True
    identity = (kind, scope.kube_object.namespace, reference["name"], reference["key"])
    if trims and identity in values:
        return values[identity]
    value = _stored(kind, reference, scope)
    if value is None or not trims:
        return value
    if not scope.run.settings.disable_secret_key_space_trim:
        value = value.decode(errors="surrogateescape").rstrip(_SPACE).encode(errors="surrogateescape")
    return values.setdefault(identity, value)


def _stored(kind: str, reference: Manifest, scope: Scope) -> bytes | None:
    holder = find(kind, scope.kube_object.namespace, reference["name"], scope)
    if holder is None:
        return None
    try:
        value = stored_value(holder, reference["key"])
    except ValueError:
        scope.refuse(f"names the key {reference['key']} of the {holder}, whose value is not validly encoded.")
        return None
    if value is None:
        scope.refuse(f"names the key {reference['key']}, which the {holder} does not have.")
    return value


def mounted_values(kind: str, name: str, scope: Scope) -> dict[str, bytes]:
    """Return what a pod mounts itself. It is only looked at, so it may be absent or unreadable for now."""
    if not scope.reads or scope.run.source is None or not is_object_name(name):
        return {}
    scope.has_read = True
    try:
        holder = scope.run.source.get(kind, scope.kube_object.namespace, name)
        if holder is None:
            return {}
        sections = [holder.manifest.get(field) for field in ("data", "stringData")]
        keys = [key for section in sections if isinstance(section, dict) for key in section]
        return {key: stored_value(holder, key) or b"" for key in keys}
    except (Forbidden, ValueError):
        return {}


def mounted_value(kind: str, reference: Manifest, scope: Scope) -> bytes | None:
    if scope.types_only or not is_plain_reference(reference, scope):
        return None
    return mounted_values(kind, reference["name"], scope).get(reference["key"])


def read_text(kind: str, reference: Manifest, scope: Scope, trims: bool = True) -> str:
    value = read_bytes(kind, reference, scope, trims)
    if value is None or not scope.has_room_for(len(value)):
        return UNREAD
    named = f"names the key {reference['key']} of the {kind} {reference['name']}"
    try:
        text = value.decode()
    except UnicodeDecodeError:
        scope.refuse(f"{named}, which is not UTF-8 text.")
        return UNREAD
    if has_unlisted_placeholder(text, scope):
        scope.refuse(f"{named}, which {IN_CREDENTIAL}")
    return (ParentSecretText if scope.is_parent else SecretText)(text)


def is_plain_reference(reference: Manifest, scope: Scope) -> bool:
    """The name and the key become parts of a URL and of a file's name."""
    if not is_object_name(reference.get("name")):
        scope.refuse("must be the name of an object: lower-case letters, digits, '-' and '.'.", "name")
    elif not _KEY.fullmatch(reference.get("key", "")):
        scope.refuse("must be a key: at most 253 letters, digits, '-', '_' and '.'.", "key")
    else:
        return True
    return False


def _store_file(kind: str, reference: Manifest, scope: Scope) -> str:
    value = read_bytes(kind, reference, scope)
    infix = "configmap_" if kind == "ConfigMap" else ""
    name = f"{scope.kube_object.namespace}_{infix}{reference.get('name')}_{reference.get('key')}"
    if len(name) > LONGEST_FILE_NAME and not scope.types_only:
        scope.refuse(f"would be stored under a name of more than {LONGEST_FILE_NAME} characters.")
    elif value is not None and scope.files.setdefault(name, value) != value:
        scope.refuse(f"would be stored as {name}, like another file of this object.")
    return f"{scope.tls_folder}/{name}"


def _from_either(use: Any) -> Converter:
    def convert(either: Manifest, scope: Scope) -> Any:
        for key, kind in (("secret", "Secret"), ("configMap", "ConfigMap")):
            if key in either:
                with scope.at(key):
                    return use(kind, either[key], scope)
        return None

    return then(_EITHER, convert)


def refuse_file_if_denied(path: str, scope: Scope) -> str:
    if path and scope.file_ban and not isinstance(path, ParentText):
        scope.refuse(f"names a file, and {scope.file_ban}")
    return path


def _null_fault(value: str, scope: Scope) -> str | None:
    """vmagent's and Alertmanager's credentials have types of their own, unlike user names."""
    if value in TAKEN_FOR_NULL and scope.program in ("vmagent", "alertmanager") and scope.path[-1] != "username":
        return "is text that Go's YAML reader takes for a null."
    return None


def secret_that(fault_of: Any) -> Converter:
    """Return a converter for a Secret whose value is checked. The message names the Secret and the key."""

    def convert(reference: Manifest, scope: Scope) -> str:
        value = read_text("Secret", reference, scope)
        if value is not UNREAD and (fault := fault_of(value) or _null_fault(value, scope)):
            scope.refuse(f"names the key {reference['key']} of the Secret {reference['name']}, whose value {fault}")
        return value

    return then(REFERENCE, convert)


SECRET = secret_that(lambda value: None)
FILLED_SECRET = secret_that(lambda value: None if value else "is empty.")
# Many charts write a reference with an empty name and key.
SECRET_IF_NAMED = then(REFERENCE, lambda reference, scope: SECRET(reference, scope) if "name" in reference else None)
SECRET_OR_CONFIG_MAP = _from_either(read_text)
SECRET_AS_FILE = then(REFERENCE, lambda reference, scope: _store_file("Secret", reference, scope))
EITHER_AS_FILE = _from_either(_store_file)
FILE = then(TEXT, refuse_file_if_denied)
