"""Decides which nulls of a custom object mean something, such as a collector's bare `debug:`.

A null stays where the schema keeps it: in a free-form part, or in a nullable field. Elsewhere it means "not set".
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ...._base import kinds
from ...._base.data import Manifest, dig, plain
from ...._base.documents import Document
from ...._cluster.client import Cluster
from ...._cluster.discovery import CRDS, Resource
from ...._cluster.errors import ApiError
from ...._engine import schema_in

_FREE_FORM = "x-kubernetes-preserve-unknown-fields"
# Go writes this null into every template that it exports, and drops it when it reads one.
_NEVER_MEANINGFUL = "creationTimestamp"
_PUBLISHING_SECONDS = 3  # The server adds a new CRD to the OpenAPI document within this time.
_PUBLISHING_POLL = 0.25


class Schemas:
    """Fetches the schema of a kind once, and only if an object of that kind has a null."""

    def __init__(self, cluster: Cluster, crds: dict[Resource, Manifest], warn: Callable[[str], None]) -> None:
        self._cluster = cluster
        self._warn = warn
        self._schemas = {resource: schema_in(crd, resource.api_version) for resource, crd in crds.items()}

    def with_meaningful_nulls(self, resource: Resource, manifest: Manifest) -> Manifest:
        if not _has_null(manifest):
            return manifest
        if resource not in self._schemas:
            self._schemas[resource] = self._fetch(resource)
        kept: Manifest = keeping_nulls(manifest, self._schemas[resource] or {})
        return kept

    def _fetch(self, resource: Resource) -> Manifest | None:
        """The CRD is smaller and never out of date, but only the OpenAPI document is open to every user."""
        try:
            crd = self._cluster.get(CRDS, None, f"{resource.plural}.{resource.group}")
            return schema_in(crd, resource.api_version) if crd else None
        except ApiError as error:
            if error.code != 403:
                raise
        deadline = time.monotonic() + _PUBLISHING_SECONDS
        while (schema := self._cluster.discovery.schema_of(resource)) is None and time.monotonic() < deadline:
            time.sleep(_PUBLISHING_POLL)
            self._cluster.discovery.forget()
        if schema is None:
            self._warn(f"The schema of {resource.kind} cannot be read, so each null in it counts as not set.")
        return schema


def keeping_nulls(value: Any, schema: Manifest) -> Any:
    """Return the value without the nulls that the schema would refuse or drop."""
    is_free_form = bool(schema.get(_FREE_FORM)) or schema.get("additionalProperties") is True
    undeclared = {_FREE_FORM: True, "nullable": True} if is_free_form else {}
    if isinstance(value, list):
        return [keeping_nulls(item, schema.get("items", undeclared)) for item in value]
    if not isinstance(value, dict):
        return value
    others = schema.get("additionalProperties")
    kept = {}
    for name, item in value.items():
        below = dig(schema, "properties", name, default=others if isinstance(others, dict) else undeclared)
        if name == "metadata" and schema.get("x-kubernetes-embedded-resource"):
            below = {}
        if item is not None or (below.get("nullable") and name != _NEVER_MEANINGFUL):
            kept[name] = keeping_nulls(item, below)
    return kept


def without_idle_nulls(document: Document) -> Document:
    """Drop the nulls that mean nothing under any schema. Only those in a custom object's body stay."""
    if not document.may_have_nulls:
        return document
    if kinds.is_built_in(kinds.group_kind(document.manifest)):
        return document.without_nulls()
    manifest = {
        key: plain(value, drop_nulls=True) if key in ("metadata", "status") else value
        for key, value in document.manifest.items()
        if value is not None
    }
    return document._replace(manifest=manifest)


def _has_null(value: Any) -> bool:
    if isinstance(value, dict):
        return any(item is None or _has_null(item) for item in value.values())
    return isinstance(value, list) and any(map(_has_null, value))
