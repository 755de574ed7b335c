"""The Secrets and ConfigMaps that hold a parent's documents and the files that they name."""

from __future__ import annotations

import base64
from collections.abc import Mapping

from ...._base.data import Manifest
from ..core.results import Configuration, Document
from .parent import filled, manifest
from .pod_builder import PodBuilder

_MAX_BYTES = 2**20  # of a Secret or ConfigMap


def holders_of(builder: PodBuilder, configuration: Configuration) -> list[Manifest]:
    """`builder` is the component that reads the documents."""
    files: dict[tuple[str, str], dict[str, bytes]] = {
        ("Secret", name): dict(assets) for name, assets in _assets(builder, configuration).items()
    }
    documents = {}
    for document in configuration.documents:
        files.setdefault((document.kind, document.name), {})[document.key] = document.content
        documents[document.kind, document.name] = document
    return [_holder(builder, kind, name, data, documents.get((kind, name))) for (kind, name), data in files.items()]


def _assets(builder: PodBuilder, configuration: Configuration) -> dict[str, Mapping[str, bytes]]:
    secret = builder.reloader and builder.reloader.secret
    if builder.program in ("vmalertmanager", "vmauth"):
        return {secret.name: configuration.tls_files} if secret else {}
    assets: dict[str, Mapping[str, bytes]] = {}
    if secret or builder.program == "vmalert":
        assets[builder.name] = builder.parent.passwords
    if builder.has_tls_secret:
        assets[f"tls-assets-{builder.name}"] = configuration.tls_files
    return assets


def _holder(
    builder: PodBuilder, kind: str, name: str, files: Mapping[str, bytes], document: Document | None
) -> Manifest:
    parent = builder.parent
    if sum(map(len, files.values())) > _MAX_BYTES:
        parent.scope.refuse(f"gives the {kind} {name} more than the {_MAX_BYTES // 2**20} MiB that it can hold.")
    is_rule_file = kind == "ConfigMap" and builder.program == "vmalert"
    annotations: dict[str, str] | None = {} if is_rule_file else None
    if kind == "Secret" and builder.program in ("vmsingle", "vmagent", "vmauth"):
        annotations = {"generated": "true"}
    metadata = parent.metadata(name, {**builder.labels, **(document.labels if document else {})}, annotations)
    if kind == "ConfigMap" and not is_rule_file:
        return manifest("v1", kind, metadata, data={key: value.decode() for key, value in files.items()})
    encoded = {key: base64.b64encode(value).decode() for key, value in sorted(files.items())}
    return manifest("v1", kind, metadata, **filled(binaryData=encoded) if is_rule_file else filled(data=encoded))
