"""Builds the body of an apply to an object that exists, and decides whose fields it takes. No request is made."""

from __future__ import annotations

from dataclasses import dataclass

from ..._data import Manifest
from .. import kinds
from ..load.exported import owned_controller_paths
from ..model import CREATE_ONLY, Options, Target, is_annotated
from . import fieldsets
from .fieldsets import FieldSet
from .ignored_fields import keeping_live, spelled_out
from .managed_fields import Ownership
from .marks import marks_of, with_marks
from .server_defaults import outlived


@dataclass(frozen=True)
class Draft:
    """An apply to an object that exists, before the server is asked."""

    target: Target
    live: Manifest
    body: Manifest
    ignored: list[kinds.Path]
    owners: Ownership
    claims: Ownership  # the owners once we have taken over what must go; the same object if nothing must
    adopted: list[Manifest]  # the entries of the managers whose place we take
    is_patch: bool = False

    def estimate(self, claims: Ownership | None = None) -> Manifest:
        """Merge here, for a prediction, when the server cannot do it yet."""
        claims, known = claims or self.claims, self.owners.everyones
        kept = fieldsets.union([claims.others, fieldsets.fields_of(self.body, known)])
        remaining = fieldsets.remove(self.live, claims.ours, kept)
        merged: Manifest = fieldsets.overlay(remaining, self.body, known or None)
        return merged

    def locate(self, paths: list[kinds.Path], known: FieldSet) -> FieldSet:
        return _locate(self.body, paths, known)


def is_patch(manifest: Manifest, options: Options) -> bool:
    """Whether the task only sets some fields, and leaves the rest as it is, our own earlier fields included."""
    return options.patch_only or is_annotated(manifest, CREATE_ONLY)


def has_body(manifest: Manifest) -> bool:
    return any(key not in ("apiVersion", "kind", "metadata") for key in manifest)


def adopts_client_side(manifest: Manifest, options: Options) -> bool:
    """A manifest with nothing outside its metadata is taken for a part of an object, and replaces no one."""
    return options.adopt_client_side and has_body(manifest)


def draft(target: Target, desired: Manifest, live: Manifest, owners: Ownership, options: Options) -> Draft:
    if is_patch(desired, options):
        return _patch(target, desired, live, owners, options)
    ignored = [
        *(spelled_out(path, desired, live) for path in options.ignore_fields),
        *kinds.required_placeholders(desired),
        *owned_controller_paths(live, owners.ours),
    ]
    client_side = adopts_client_side(desired, options)
    adopted = owners.predecessors(options.adopt_managers, client_side)
    claims = owners.adopting(options.adopt_managers, client_side) if adopted else owners
    if options.replace and claims.has_others:
        spared = _locate(desired, ignored + kinds.filled_paths(desired), owners.everyones)
        spared = fieldsets.union([spared, fieldsets.empty_lists(desired, live)])
        claims = claims.taking_additions(spared, client_side=has_body(desired))
    claims = claims.taking(target.steward.evicted(desired, live), desired["apiVersion"])
    body = _ignoring(desired, live, ignored, claims.ours, owners)
    claims = claims.taking(outlived(body, live, claims), desired["apiVersion"])
    return Draft(target, live, body, ignored, owners, claims, adopted)


def owned_part(target: Target, live: Manifest, ours: FieldSet) -> Manifest:
    """Return the manifest that would leave our fields as they are."""
    named = target.resource.blank(target.namespace, target.name)
    part = fieldsets.extract(live, ours) if ours else {}
    return {**part, **named, "metadata": {**part.get("metadata", {}), **named["metadata"]}}


def _patch(target: Target, desired: Manifest, live: Manifest, owners: Ownership, options: Options) -> Draft:
    """An apply removes what its manager owned and no longer sends, so our earlier fields are sent along."""
    owned = owned_part(target, live, owners.ours)
    ignored: list[kinds.Path] = []
    if options.patch_only:
        body = fieldsets.in_order_of(live, fieldsets.extended(owned, desired, owners.ours), owners.everyones)
        ignored = [spelled_out(path, body, live) for path in options.ignore_fields]
    else:
        body = with_marks(owned, marks_of(desired))
    body = _ignoring(body, live, ignored, owners.ours, owners)
    return Draft(target, live, body, ignored, owners, owners, [], is_patch=True)


def _ignoring(
    desired: Manifest, live: Manifest, ignored: list[kinds.Path], ours: FieldSet, owners: Ownership
) -> Manifest:
    if not ignored:
        return desired
    return with_marks(keeping_live(desired, live, ignored, ours, owners.everyones), marks_of(desired))


def _locate(desired: Manifest, paths: list[kinds.Path], known: FieldSet) -> FieldSet:
    return fieldsets.union(fieldsets.locate(desired, path, known) for path in paths)
