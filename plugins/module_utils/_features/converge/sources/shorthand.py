"""The options `api_version`, `kind` and `name`, which name one object or complete the manifests."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.data import Manifest
from ...._base.documents import Document
from ...._cluster.discovery import Discovery
from ...._cluster.kind_names import resource_named
from ...._engine import ObjectPolicy


class Shorthand(NamedTuple):
    api_version: str | None
    kind: str | None
    name: str | None

    def resolved(self, discovery: Discovery) -> Shorthand:
        """The kind may be named as kubectl takes it. One that is not served stays as it is, and fails later."""
        resource = resource_named(discovery, self.kind, self.api_version) if self.kind else None
        return self._replace(api_version=resource.api_version, kind=resource.kind) if resource else self

    def completed(self, document: Document) -> Document:
        """What a manifest says wins."""
        manifest = document.manifest
        defaults = {"apiVersion": self.api_version or (self.kind and "v1"), "kind": self.kind}
        manifest = {**manifest, **{key: value for key, value in defaults.items() if value and not manifest.get(key)}}
        metadata = manifest.get("metadata") or {}
        if self.name and isinstance(metadata, dict) and not metadata.get("name"):
            manifest["metadata"] = {**metadata, "name": self.name}
        return document._replace(manifest=manifest)


class OnlyExists(ObjectPolicy):
    """A name alone does not say that the object is to be empty, so one that exists keeps all its fields."""

    def is_equivalent(self, desired: Manifest, live: Manifest) -> bool:
        return True
