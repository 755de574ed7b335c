"""Adds an owner reference, but never one that would have the garbage collector delete the object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...._base.data import Manifest, describe, dig, with_metadata
from ...._base.errors import InputError
from ...._cluster.client import Cluster
from ...._cluster.errors import ApiError
from ...._engine import Report, Target, owner_identity

_ALIASES = {"api_version": "apiVersion", "block_owner_deletion": "blockOwnerDeletion"}
_STRING_KEYS = ("apiVersion", "kind", "name", "uid", "namespace")
_BOOLEAN_KEYS = ("controller", "blockOwnerDeletion")


def parse_reference(given: Any, option: str = "owner_reference") -> Manifest:
    """Validate an owner reference. If it has no `uid`, that is looked up later, in its `namespace` if it gives one."""
    if not isinstance(given, Mapping):
        raise InputError(f"{option} must be a mapping with apiVersion, kind, name and uid.")
    reference = {str(_ALIASES.get(key, key)): value for key, value in given.items() if value is not None}
    for key, value in reference.items():
        if key not in (*_STRING_KEYS, *_BOOLEAN_KEYS):
            raise InputError(f"{option}.{key} is unknown. The keys are: {', '.join((*_STRING_KEYS, *_BOOLEAN_KEYS))}.")
        if not isinstance(value, bool if key in _BOOLEAN_KEYS else str):
            raise InputError(f"{option}.{key} must be {'true or false' if key in _BOOLEAN_KEYS else 'text'}.")
    if missing := [key for key in _STRING_KEYS[:3] if not reference.get(key)]:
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
    owner_namespace = None
    if resource is None or resource.namespaced:
        owner_namespace = (
            reference.get("namespace")
            or namespace
            or next(filter(None, (target.namespace for target in targets)), None)
        )
        if outside := next(
            (target for target in targets if not target.namespace or target.namespace != owner_namespace), None
        ):
            where = (
                "which is cluster-wide"
                if not outside.namespace
                else f"which is outside the owner's namespace {owner_namespace}"
            )
            raise InputError(f"{owner} is namespaced, so it cannot own {describe(outside.manifest)}, {where}.")
    identity = owner_identity(reference, owner_namespace)
    if any(target.identity == identity for target in targets):
        # The engine writes this owner first, and then gives the others its uid.
        entry = {key: value for key, value in reference.items() if key != "namespace"}
        return [
            target if target.identity == identity else replace(target, manifest=_with_reference(target.manifest, entry))
            for target in targets
        ]
    try:
        uid = dig(cluster.get(resource, owner_namespace, reference["name"]), "metadata", "uid") if resource else None
    except ApiError as error:
        if error.code != 403 or "uid" not in reference:
            raise
        uid = reference["uid"]  # Permission to read the owner is optional, so the given uid is trusted.
    if not uid and "uid" not in reference:
        raise InputError(f"{owner} does not exist{f' in {owner_namespace}' if owner_namespace else ''}.")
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
    others = [other for other in manifest["metadata"].get("ownerReferences", []) if not _is_same_owner(other, entry)]
    return with_metadata(manifest, ownerReferences=[*others, entry])


def _is_same_owner(reference: Manifest, other: Manifest) -> bool:
    return owner_identity(reference, None) == owner_identity(other, None)
