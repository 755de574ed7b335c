"""Reads a CustomResourceDefinition's kinds and schema, for use before the server serves them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._base.data import Manifest, dig, type_name
from .._cluster.discovery import Resource

_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
}
_IMPLICIT = ("apiVersion", "kind", "metadata")


def served_by(crd: Manifest) -> list[Resource]:
    """Return the resources that it defines. A malformed one defines none, and the server will say why."""
    group = dig(crd, "spec", "group")
    kind = dig(crd, "spec", "names", "kind")
    plural = dig(crd, "spec", "names", "plural")
    if not all(isinstance(text, str) for text in (group, kind, plural)):
        return []
    namespaced = dig(crd, "spec", "scope") == "Namespaced"
    return [
        Resource(
            f"{group}/{version.get('name')}",
            kind,
            plural,
            namespaced,
            dig(version, "subresources", "status") is not None,
        )
        for version in _versions(crd)
        if version.get("served")
    ]


def first_violation(crd: Manifest, manifest: Manifest) -> str | None:
    """Check field names, types, required fields, enums and bounds. Patterns and CEL rules are left to the server."""
    schema = schema_in(crd, manifest["apiVersion"])
    if schema is None:
        return f"the version {manifest['apiVersion'].rpartition('/')[2]} is not served"
    return next(_violations(manifest, {**schema, "x-kubernetes-embedded-resource": True}, ""), None)


def schema_in(crd: Manifest, api_version: str) -> Manifest | None:
    """Return the schema of a version, or None if that is not served."""
    name = api_version.rpartition("/")[2]
    version = next((each for each in _versions(crd) if each.get("name") == name and each.get("served")), None)
    schema: Manifest = dig(version, "schema", "openAPIV3Schema", default={"x-kubernetes-preserve-unknown-fields": True})
    return schema if version else None


def _versions(crd: Manifest) -> list[Manifest]:
    versions = dig(crd, "spec", "versions")
    return [version for version in versions if isinstance(version, dict)] if isinstance(versions, list) else []


def _violations(value: Any, schema: Manifest, field: str) -> Iterator[str]:
    if value is None:
        return
    if schema.get("type") in _TYPES and type(value) not in _TYPES[schema["type"]]:
        yield f"{field}: expected {schema['type']}, got {type_name(value)}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{field}: must be one of {', '.join(map(str, schema['enum']))}"
    elif isinstance(value, dict):
        yield from _map_violations(value, schema, field)
    elif isinstance(value, list):
        for index, item in enumerate(value if "items" in schema else []):
            yield from _violations(item, schema["items"], f"{field}[{index}]")
    elif isinstance(value, (int, float)) and not schema.get("minimum", value) <= value <= schema.get("maximum", value):
        yield f"{field}: {value} is outside the schema's minimum and maximum"


def _map_violations(value: Manifest, schema: Manifest, field: str) -> Iterator[str]:
    properties = schema.get("properties", {})
    others = schema.get("additionalProperties")
    for name in schema.get("required", []):
        if name not in value and "default" not in properties.get(name, {}):
            yield f"{field}.{name}: Required value"
    for name, item in value.items():
        if name in _IMPLICIT and schema.get("x-kubernetes-embedded-resource"):
            continue
        if name in properties or isinstance(others, dict):
            yield from _violations(item, properties.get(name, others), f"{field}.{name}")
        elif not others and not schema.get("x-kubernetes-preserve-unknown-fields"):
            yield f"{field}.{name}: field not declared in schema"
