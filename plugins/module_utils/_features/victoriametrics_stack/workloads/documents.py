"""The Secrets and ConfigMaps that hold a parent's documents and the files that they name."""

from __future__ import annotations

import base64
from collections.abc import Mapping

from ...._base.data import Manifest
from ..core.results import Configuration, Document
from .draft import Draft
from .parent import filled, manifest

_MAX_BYTES = 2**20  # of a Secret or ConfigMap


def holders_of(draft: Draft, configuration: Configuration) -> list[Manifest]:
    """`draft` is the component that reads the documents."""
    files: dict[tuple[str, str], dict[str, bytes]] = {
        ("Secret", name): dict(assets) for name, assets in _assets(draft, configuration).items()
    }
    documents = {}
    for document in configuration.documents:
        files.setdefault((document.kind, document.name), {})[document.key] = document.content
        documents[document.kind, document.name] = document
    return [_holder(draft, kind, name, data, documents.get((kind, name))) for (kind, name), data in files.items()]


def _assets(draft: Draft, configuration: Configuration) -> dict[str, Mapping[str, bytes]]:
    secret = draft.reloader and draft.reloader.secret
    if draft.program in ("vmalertmanager", "vmauth"):
        return {secret.name: configuration.tls_files} if secret else {}
    assets: dict[str, Mapping[str, bytes]] = {}
    if secret or draft.program == "vmalert":
        assets[draft.name] = draft.parent.passwords
    if draft.has_tls_secret:
        assets[f"tls-assets-{draft.name}"] = configuration.tls_files
    return assets


def _holder(draft: Draft, kind: str, name: str, files: Mapping[str, bytes], document: Document | None) -> Manifest:
    parent = draft.parent
    if sum(map(len, files.values())) > _MAX_BYTES:
        parent.scope.refuse(f"gives the {kind} {name} more than the {_MAX_BYTES // 2**20} MiB that it can hold.")
    is_rule_file = kind == "ConfigMap" and draft.program == "vmalert"
    annotations: dict[str, str] | None = {} if is_rule_file else None
    if kind == "Secret" and draft.program in ("vmsingle", "vmagent", "vmauth"):
        annotations = {"generated": "true"}
    metadata = parent.metadata(name, {**draft.labels, **(document.labels if document else {})}, annotations)
    if kind == "ConfigMap" and not is_rule_file:
        return manifest("v1", kind, metadata, data={key: value.decode() for key, value in files.items()})
    encoded = {key: base64.b64encode(value).decode() for key, value in sorted(files.items())}
    return manifest("v1", kind, metadata, **filled(binaryData=encoded) if is_rule_file else filled(data=encoded))
