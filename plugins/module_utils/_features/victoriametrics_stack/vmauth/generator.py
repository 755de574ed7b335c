"""The configuration of a VMAuth."""

from __future__ import annotations

import hashlib
from functools import lru_cache

from ...._base.data import Manifest, dig
from ..core.admission import Candidate, admit
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..core.selectors import select
from .unauthorized import unauthorized_user
from .users import candidate_of


def has_external_config(spec: Manifest) -> bool:
    external = dig(spec, "externalConfig", default={})
    return "secretRef" in external or bool(external.get("localPath") or spec.get("configSecret"))


def generate(parent: Scope, spec: Manifest) -> Configuration:
    if has_external_config(spec):
        return Configuration.of(parent, [], [])
    anonymous = unauthorized_user(parent, spec)
    selected_objects = select(parent, spec, "VMUser", "user")
    if parent.faults:
        return Configuration.of(parent, [], [])
    name = f"vmauth-config-{parent.kube_object.name}"
    head = {"unauthorized_user": anonymous} if anonymous else {}
    writer = parent.run.writer

    @lru_cache(maxsize=1)
    def document(admitted: tuple[Candidate, ...]) -> Document:
        files = {
            key: value for scope in (parent, *(each.scope for each in admitted)) for key, value in scope.files.items()
        }
        data = {**head, "users": [each.items.item for each in admitted]} if admitted else head
        text = writer.with_items(head, "users", [each.texts[0] for each in admitted]) if admitted else writer.text(head)
        # vmauth reloads only a file whose text has changed.
        return Document("Secret", name, "config.yaml.gz", data, f"# tls-assets-hash: {_digest(files)}\n{text}", True)

    candidates = [
        candidate_of(parent.scope_of(selected), spec.get("defaultTargetRefs", [])) for selected in selected_objects
    ]
    reserved = [("Secret", parent.kube_object.namespace, name)]
    admitted = admit(parent, candidates, reserved, lambda chosen: len(document(tuple(chosen)).content))
    configuration = Configuration.of(parent, [document(tuple(admitted))], [each.scope for each in candidates])
    if not parent.faults:
        configuration.credential_secrets = [each.items.secret for each in admitted if each.items.secret]
    return configuration


def validate_selected(scope: Scope) -> None:
    candidate_of(scope, None)


def _digest(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, value in sorted(files.items()):
        digest.update(f"{name}:{len(value)}:".encode() + value)
    return digest.hexdigest()
