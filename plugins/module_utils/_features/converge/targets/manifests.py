"""Checks one manifest and puts it in the form that is sent. Messages never quote a value that could be secret."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from ...._base import kinds
from ...._base.data import Manifest, annotations_of, check_namespace, describe, dig, labels_of, type_name, with_metadata
from ...._base.documents import Document
from ...._base.errors import InputError
from ...._base.names import LAST_APPLIED, PART_OF, RECORDED_FIELDS, SERVER_METADATA, SHARE
from ...._base.quantity import not_a_quantity, value_of
from ...._base.redaction import HIDDEN, could_be_content, shown

MAX_OBJECT_BYTES = 3 * 2**20  # the API server's limit on a request
_BARE = {"name", "namespace", "labels"}
_AS_SENT = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))
_API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z0-9][-a-z0-9]*")
_KIND = re.compile(r"[A-Za-z][-A-Za-z0-9]{0,62}")
_NAME = re.compile(r"(?!\.\.?$)[^/%\x00-\x1f]+")
# Kubebuilder's scaffolding wrote the base64 of a line break where a certificate is injected.
_PLACEHOLDERS: tuple[Any, ...] = ("", 0, [], {}, "Cg==")


def normalise(document: Document) -> Manifest:
    manifest = document.manifest
    try:
        _check_identity(manifest)
        _check_values(manifest)
        manifest = _without_exported_metadata(manifest)
        if kinds.group_kind(manifest) == kinds.SECRET:
            manifest = _with_string_data_in_data(manifest)
    except InputError as error:
        subject = f"{describe(manifest)}: " if _is_safe_to_name(manifest) else ""
        raise InputError(": ".join(filter(None, [document.origin, f"{subject}{error}"]))) from None
    for path in kinds.server_filled_paths(manifest):
        manifest = _without_placeholder(manifest, path)
    return manifest


def _is_safe_to_name(manifest: Manifest) -> bool:
    """Whether a message may name the object.

    Wrong indentation can put a Secret's values under the name or namespace.
    """
    kind = manifest.get("kind")
    name = dig(manifest, "metadata", "name")
    parts = [str(part) for part in (kind, name, dig(manifest, "metadata", "namespace"))]
    return bool(kind and name) and all(part.isprintable() and not could_be_content(part) for part in parts)


def _key_name(key: str) -> str:
    return HIDDEN if could_be_content(key) else key


def _check_identity(manifest: Manifest) -> None:
    if manifest.get("kind") == "Kustomization" and str(manifest.get("apiVersion")).startswith("kustomize.config."):
        raise InputError("this is a kustomization, not an object. Render it with kustomize and pass the output.")
    name = dig(manifest, "metadata", "name")
    for field, value in (
        ("apiVersion", manifest.get("apiVersion")),
        ("kind", manifest.get("kind")),
        ("metadata.name", name),
    ):
        if value in (None, ""):
            hint = (
                " generateName would make another object on every run."
                if dig(manifest, "metadata", "generateName")
                else ""
            )
            raise InputError(f"{field} is missing.{hint}")
        _check_string(value, field)
    if not _API_VERSION.fullmatch(manifest["apiVersion"]):
        raise InputError(f"apiVersion: {shown(manifest['apiVersion'])} is not of the form v1 or apps/v1.")
    if not _KIND.fullmatch(manifest["kind"]):
        raise InputError(f"kind: {shown(manifest['kind'])} is not the name of a kind, such as Deployment.")
    if not _NAME.fullmatch(name):
        raise InputError(
            f"metadata.name: {shown(name)} cannot be a name: "
            "it may not be . or .., nor hold /, % or a control character."
        )
    if (namespace := manifest["metadata"].get("namespace", "")) != "":
        _check_string(namespace, "metadata.namespace")
        check_namespace(namespace, "metadata.namespace")


def _check_values(manifest: Manifest) -> None:
    """Raise InputError for common mistakes before anything is written. The server validates the rest."""
    kind = kinds.group_kind(manifest)
    string_maps: list[kinds.Path] = [("metadata", "labels"), ("metadata", "annotations")]
    if kind in (kinds.SECRET, ("", "ConfigMap")):
        string_maps += [("data",), ("stringData",), ("binaryData",)]
    if pod_spec := kinds.POD_SPECS.get(kind):
        string_maps += [(*pod_spec[:-1], "metadata", "labels"), (*pod_spec[:-1], "metadata", "annotations")]
        for field, container in _containers(manifest, pod_spec):
            _check_container(container, field)
    elif kind == ("", "PersistentVolumeClaim"):
        _check_quantities(dig(manifest, "spec", "resources", "requests"), "spec.resources.requests")
    elif kind == ("", "ResourceQuota"):
        _check_quantities(dig(manifest, "spec", "hard"), "spec.hard")
    for path in string_maps:
        _check_string_map(dig(manifest, *path, default={}), ".".join(path))
    owners = manifest["metadata"].get("ownerReferences", [])
    if not isinstance(owners, list) or not all(isinstance(owner, dict) for owner in owners):
        raise InputError("metadata.ownerReferences must be a list of mappings.")
    if len(_AS_SENT.encode(manifest).encode(errors="replace")) > MAX_OBJECT_BYTES:
        raise InputError(f"the object passes the limit of {MAX_OBJECT_BYTES // 2**20} MiB that an API server accepts.")


def _containers(manifest: Manifest, pod_spec: kinds.Path) -> Iterator[tuple[str, Any]]:
    for name in ("initContainers", "containers"):
        containers = dig(manifest, *pod_spec, name)
        for index, container in enumerate(containers if isinstance(containers, list) else []):
            yield f"{'.'.join(pod_spec)}.{name}[{index}]", container


def _check_container(container: Any, field: str) -> None:
    for name in ("requests", "limits"):
        _check_quantities(dig(container, "resources", name), f"{field}.resources.{name}")
    env = dig(container, "env")
    for variable in env if isinstance(env, list) else []:
        _check_string(dig(variable, "value", default=""), f"{field}.env[{dig(variable, 'name')}].value")


def _check_quantities(quantities: Any, field: str) -> None:
    for name, value in quantities.items() if isinstance(quantities, dict) else ():
        if value_of(str(value).strip()) is None:
            raise InputError(not_a_quantity(f"{field}.{name}", value))


def _check_string_map(values: Any, field: str) -> None:
    if not isinstance(values, dict):
        raise InputError(f"{field} must be a mapping, not {type_name(values)}.")
    for key, value in values.items():
        if not isinstance(value, str):
            _check_string(value, f"{field}.{_key_name(key)}")


def _check_string(value: Any, field: str) -> None:
    if not isinstance(value, str):
        hint = " (YAML reads yes, no, on and off as booleans)" if isinstance(value, bool) else ""
        raise InputError(f"{field} must be text, not {type_name(value)}{hint}. Put it in quotes.")


def _without_exported_metadata(manifest: Manifest) -> Manifest:
    """Drop what an export from a cluster carries. A copied part-of label would make the object another set's."""
    metadata = manifest["metadata"]
    if metadata.keys() <= _BARE and "status" not in manifest:  # as people write it
        labels = metadata.get("labels")
        if "labels" not in metadata or (labels and PART_OF not in labels and SHARE not in labels):
            return {**manifest, "metadata": dict(metadata)}
    manifest = with_metadata(
        manifest,
        **dict.fromkeys(SERVER_METADATA),
        labels={key: value for key, value in labels_of(manifest).items() if key not in (PART_OF, SHARE)},
        annotations={
            key: value for key, value in annotations_of(manifest).items() if key not in (LAST_APPLIED, RECORDED_FIELDS)
        },
    )
    return (
        manifest if manifest.get("status", True) else {key: value for key, value in manifest.items() if key != "status"}
    )


def _with_string_data_in_data(secret: Manifest) -> Manifest:
    """Move stringData into data.

    The server never returns stringData, so a key that is dropped from it could not be removed otherwise.
    """
    data = {}
    for key, text in secret.get("data", {}).items():
        try:
            data[key] = base64.b64decode(re.sub("[\r\n]", "", text), validate=True)
        except ValueError:
            raise InputError(f"data.{_key_name(key)} is not base64. Encode it, or move it to stringData.") from None
    data.update({key: text.encode(errors="replace") for key, text in secret.get("stringData", {}).items()})
    rest = {key: value for key, value in secret.items() if key not in ("data", "stringData")}
    if len(rest) == len(secret):
        return rest
    return {**rest, "data": {key: base64.b64encode(value).decode() for key, value in data.items()}}


def _without_placeholder(value: Any, path: kinds.Path) -> Any:
    key = path[0]
    rest = path[1:]
    if key == "*" and isinstance(value, list):
        return [_without_placeholder(item, rest) for item in value]
    if not isinstance(value, dict) or key not in value:
        return value
    inner = _without_placeholder(value[key], rest) if rest else value[key]
    # If a map held only the placeholder, it is dropped too. Applying an empty map would take ownership of it.
    is_dropped = (inner == {} and value[key] != {}) if rest else inner in _PLACEHOLDERS
    return {name: item for name, item in value.items() if name != key} if is_dropped else {**value, key: inner}
