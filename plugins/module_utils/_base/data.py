"""JSON-shaped data, and the few things that every part does with a manifest."""

from __future__ import annotations

import datetime
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Dict

from .errors import InputError
from .redaction import shown

Manifest = Dict[str, Any]

MAX_DEPTH = 128
_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_DNS_SUBDOMAIN = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")


def plain(value: Any, drop_nulls: bool = False, depth: int = 0) -> Any:
    """Return a copy made of JSON's types alone, free of Ansible's wrappers and of shared parts."""
    if value.__class__ in (str, int, bool) or value is None:
        return value
    if depth > MAX_DEPTH:
        raise InputError(f"the data is nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, (str, int, float)):  # The first test of each type against Mapping is slow.
        return _plain_scalar(value)
    if isinstance(value, (dict, Mapping)):
        return {
            key if key.__class__ is str else key_text(plain(key)): (
                item if item.__class__ is str else plain(item, drop_nulls, depth + 1)
            )
            for key, item in value.items()
            if item is not None or not drop_nulls
        }
    if isinstance(value, (list, tuple)):
        return [plain(item, drop_nulls, depth + 1) for item in value]
    return _plain_scalar(value)


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)  # str() would keep ansible-core 2.18's subclass
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"the number {value} has no JSON form; quote it if it is text")
        return int(value) if value.is_integer() and abs(value) < 2**63 else float(value)
    if isinstance(value, datetime.date):
        return value.isoformat().replace("+00:00", "Z")
    if hasattr(value, "__ENCRYPTED__") or type(value).__name__ == "EncryptedString":  # an inline vault value
        return str.__str__(str(value))
    raise InputError(f"a value of the type {type(value).__name__} has no JSON form")


def key_text(key: Any) -> str:
    """Return a mapping key as a JSON string: 5432 gives "5432", and true gives "true"."""
    return key if isinstance(key, str) else json.dumps(key)


def type_name(value: Any) -> str:
    """Name the value's type for a message. The value itself is not quoted, because it may be a secret."""
    names = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list", dict: "a mapping"}
    return names.get(type(value), "null")


def dig(value: Any, *path: str, default: Any = None) -> Any:
    """Follow keys through nested mappings; anything missing or null on the way gives `default`."""
    for key in path:
        if not isinstance(value, dict):
            return default
        value = value.get(key)
    return default if value is None else value


def _metadata_field(manifest: Manifest, name: str) -> Any:
    """Like `dig`, but several times as fast, which counts since each object is asked a dozen times."""
    metadata = manifest.get("metadata") if isinstance(manifest, dict) else None
    return metadata.get(name) if isinstance(metadata, dict) else None


def labels_of(manifest: Manifest) -> dict[str, str]:
    return _metadata_field(manifest, "labels") or {}


def annotations_of(manifest: Manifest) -> dict[str, str]:
    return _metadata_field(manifest, "annotations") or {}


def with_metadata(manifest: Manifest, **fields: Any) -> Manifest:
    """Return the manifest with these metadata fields set; an empty one is removed."""
    metadata = {**manifest.get("metadata", {}), **fields}
    return {**manifest, "metadata": {key: value for key, value in metadata.items() if value or key not in fields}}


def with_labels(manifest: Manifest, labels: Mapping[str, str]) -> Manifest:
    return with_metadata(manifest, labels={**labels_of(manifest), **labels})


def with_annotations(manifest: Manifest, annotations: Mapping[str, str]) -> Manifest:
    return with_metadata(manifest, annotations={**annotations_of(manifest), **annotations})


def group_of(manifest: Manifest) -> str:
    return str(manifest.get("apiVersion", "")).rpartition("/")[0]


def is_terminating(live: Manifest) -> bool:
    return bool(live["metadata"].get("deletionTimestamp"))


def uid_of(live: Manifest) -> str:
    return str(live["metadata"].get("uid", ""))


def owner_references_of(manifest: Manifest) -> list[Manifest]:
    return _metadata_field(manifest, "ownerReferences") or []


def controller_of(manifest: Manifest) -> Manifest | None:
    """Return the reference to the owner that controls the object."""
    return next((owner for owner in owner_references_of(manifest) if owner.get("controller")), None)


def controller_reference(owner: Manifest) -> Manifest:
    """Return the owner reference by which a live object controls another."""
    identity = {"apiVersion": owner["apiVersion"], "kind": owner["kind"]}
    metadata = owner["metadata"]
    return {
        **identity,
        "name": metadata["name"],
        "uid": metadata["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }


def describe(manifest: Manifest) -> str:
    """Name an object for people: `Deployment shop/web`."""
    namespace = dig(manifest, "metadata", "namespace")
    name = dig(manifest, "metadata", "name", default="(no name)")
    return f"{manifest.get('kind', 'Object')} {f'{namespace}/' if namespace else ''}{name}"


def some_of(names: Sequence[str], limit: int = 5) -> str:
    """Join the first few names for a message, and count the rest."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def check_namespace(name: Any, option: str) -> str:
    if not isinstance(name, str) or not _DNS_LABEL.fullmatch(name):
        raise InputError(
            f"{option}: {shown(name)} is not a namespace name. "
            "Use at most 63 lower-case letters, digits and '-', with a letter or digit at each end."
        )
    return name


def is_dns_label(name: str) -> bool:
    return bool(_DNS_LABEL.fullmatch(name))


def is_object_name(name: str | None) -> bool:
    return len(name or "") <= 253 and bool(_DNS_SUBDOMAIN.fullmatch(name or ""))


def check_object_name(name: str, option: str) -> str:
    if not is_object_name(name):
        raise InputError(
            f"{option}: {shown(name)} is not an object's name. "
            "Use lower-case letters, digits, '-' and '.', with a letter or digit at each end."
        )
    return name


def check_namespaces(names: Iterable[Any] | None, option: str = "namespaces") -> list[str]:
    """Return the names, each once. An empty list means the whole cluster."""
    return list(dict.fromkeys(check_namespace(name, option) for name in names or []))
