"""Adds an owner reference, but never one that would have the garbage collector delete the object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._cluster.client import Cluster
from ..._cluster.errors import ApiError
from ..._data import Manifest, describe, dig, with_metadata
from ..._errors import InputError
from ..model import Target, owner_identity
from ..report.report import Report

_SPELLINGS = {"api_version": "apiVersion", "block_owner_deletion": "blockOwnerDeletion"}
_TEXT_KEYS = ("apiVersion", "kind", "name", "uid", "namespace")
_FLAGS = ("controller", "blockOwnerDeletion")


def parse_reference(given: Any, option: str = "owner_reference") -> Manifest:
    """Check an ownerReferences entry. `uid` may be left to be looked up, and `namespace` may say where."""
    if not isinstance(given, Mapping):
        raise InputError(f"{option} must be a mapping with apiVersion, kind, name and uid.")
    reference = {str(_SPELLINGS.get(key, key)): value for key, value in given.items() if value is not None}
    for key, value in reference.items():
        if key not in (*_TEXT_KEYS, *_FLAGS):
            raise InputError(f"{option}.{key} is unknown. The keys are: {', '.join((*_TEXT_KEYS, *_FLAGS))}.")
        if not isinstance(value, bool if key in _FLAGS else str):
            raise InputError(f"{option}.{key} must be {'true or false' if key in _FLAGS else 'text'}.")
    if missing := [key for key in _TEXT_KEYS[:3] if not reference.get(key)]:
        raise InputError(f"{option}.{missing[0]} is missing.")
    return reference


def owned_by(
    cluster: Cluster, reference: Manifest, targets: Sequence[Target], namespace: str | None, report: Report
) -> list[Target]:
    """Return the targets with the reference added. The owner is in `namespace`, unless it names its own."""
    if not targets:
        return []
    owner = f"owner_reference: {reference['kind']} {reference['name']}"
    defined = {(target.resource.api_version, target.resource.kind): target.resource for target in targets}
    resource = defined.get((reference["apiVersion"], reference["kind"])) or cluster.discovery.find(
        reference["apiVersion"], reference["kind"]
    )
    home = None
    if resource is None or resource.namespaced:
        home = (
            reference.get("namespace")
            or namespace
            or next(filter(None, (target.namespace for target in targets)), None)
        )
        if stray := next((target for target in targets if not target.namespace or target.namespace != home), None):
            where = "which is cluster-wide" if not stray.namespace else f"which is outside the owner's namespace {home}"
            raise InputError(f"{owner} is namespaced, so it cannot own {describe(stray.manifest)}, {where}.")
    identity = owner_identity(reference, home)
    if any(target.identity == identity for target in targets):
        # The engine writes this owner first, and then gives the others its uid.
        entry = {key: value for key, value in reference.items() if key != "namespace"}
        return [
            target if target.identity == identity else replace(target, manifest=_with_reference(target.manifest, entry))
            for target in targets
        ]
    try:
        uid = dig(cluster.get(resource, home, reference["name"]), "metadata", "uid") if resource else None
    except ApiError as error:
        if error.code != 403 or "uid" not in reference:
            raise
        uid = reference["uid"]  # the right to read the owner is not needed
    if not uid and "uid" not in reference:
        raise InputError(f"{owner} does not exist{f' in {home}' if home else ''}.")
    entry = {"uid": uid, **{key: value for key, value in reference.items() if key != "namespace"}}
    if entry["uid"] != uid:
        _raise_if_existing_objects_would_be_collected(cluster, entry, targets, owner)
        report.warn(
            f"{owner} was not found with the uid {entry['uid']}, so the garbage collector will delete what it owns."
        )
    return [replace(target, manifest=_with_reference(target.manifest, entry)) for target in targets]


def _raise_if_existing_objects_would_be_collected(
    cluster: Cluster, entry: Manifest, targets: Sequence[Target], owner: str
) -> None:
    for target in targets:
        live = cluster.get(target.resource, target.namespace, target.name)
        if live and all(other["uid"] != entry["uid"] for other in live["metadata"].get("ownerReferences", [])):
            raise InputError(
                f"{owner} was not found with the uid {entry['uid']}. "
                f"Naming it would have the garbage collector delete {describe(live)}, so nothing was written."
            )


def _with_reference(manifest: Manifest, entry: Manifest) -> Manifest:
    others = [other for other in manifest["metadata"].get("ownerReferences", []) if not _is_the_same(other, entry)]
    return with_metadata(manifest, ownerReferences=[*others, entry])


def _is_the_same(reference: Manifest, other: Manifest) -> bool:
    return owner_identity(reference, None) == owner_identity(other, None)
