"""The configuration of a VMAuth."""

from __future__ import annotations

import hashlib
from functools import lru_cache

from ...._base.data import Manifest, dig
from ..core.admission import Candidate, admit
from ..core.loaded import Loaded, Stored, own_holder, stored_text
from ..core.results import Configuration, Document
from ..core.scope import Scope
from ..core.selection import select
from .unauthorized import unauthorized_user
from .users import candidate_as_loaded, candidate_of

_KEY = "config.yaml.gz"


def has_external_config(spec: Manifest) -> bool:
    external = dig(spec, "externalConfig", default={})
    return "secretRef" in external or bool(external.get("localPath") or spec.get("configSecret"))


def generate(parent: Scope, spec: Manifest) -> Configuration:
    if has_external_config(spec):
        return Configuration.of(parent, [], [])
    anonymous = unauthorized_user(parent, spec)
    name = f"vmauth-config-{parent.kube_object.name}"
    loaded = Loaded(parent, ["VMUser"], lambda: _stored(parent, name), name)
    selected_objects = select(parent, spec, "VMUser", "user", loaded)
    if parent.faults:
        return Configuration.of(parent, [], [])
    head = {"unauthorized_user": anonymous} if anonymous else {}
    writer = parent.run.writer

    @lru_cache(maxsize=1)
    def document(admitted: tuple[Candidate, ...]) -> Document:
        files = {
            key: value for scope in (parent, *(each.scope for each in admitted)) for key, value in scope.files.items()
        }
        data = {**head, "users": [each.items.item for each in admitted]} if admitted else head
        users = [f"# {each.scope.kube_object.key}\n{each.texts[0]}" for each in admitted]
        text = writer.with_items(head, "users", users) if admitted else writer.text(head)
        # vmauth reloads only a file whose text has changed.
        return Document("Secret", name, _KEY, data, f"# tls-assets-hash: {_digest(files)}\n{text}", True)

    candidates = [
        candidate_of(parent.scope_of(selected), spec.get("defaultTargetRefs", [])) for selected in selected_objects
    ]
    candidates = loaded.completed(candidates, candidate_as_loaded)
    reserved = [("Secret", parent.kube_object.namespace, name)]
    admitted = admit(parent, candidates, loaded.rank, reserved, lambda chosen: len(document(tuple(chosen)).content))
    loaded.check_unnamed(len(admitted))
    configuration = Configuration.of(parent, [document(tuple(admitted))], [each.scope for each in candidates])
    if not parent.faults:
        configuration.credential_secrets = [each.items.secret for each in admitted if each.items.secret]
    return configuration


def validate_selected(scope: Scope, parents_spec: Manifest | None) -> None:
    candidate_of(scope, None)


def _stored(parent: Scope, name: str) -> Stored:
    holder = own_holder(parent, "Secret", name)
    return Stored.of_items(holder, "VMUser", [stored_text(holder, _KEY)])


def _digest(files: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, value in sorted(files.items()):
        digest.update(f"{name}:{len(value)}:".encode() + value)
    return digest.hexdigest()
