"""Builds the body of an apply to an object that exists, and decides whose fields it takes. No request is made."""

from __future__ import annotations

from dataclasses import replace

from ..._base import kinds
from ..._base.data import Manifest, with_metadata
from ..._base.fields import fieldsets, merging
from ..._base.fields.compare import differences
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.ignored_fields import join_dotted_keys, keeping_live
from ..._base.fields.managed_fields import Ownership
from ..._base.quick_dataclass import dataclass
from ..exported import owned_controller_paths
from ..model import CREATE_ONLY, Options, Target, is_annotated
from . import merge_patch
from .marks import marks_of, with_marks, with_own_metadata_of
from .platform_additions import keeping_platform_additions
from .server_defaults import stale_derived_fields


@dataclass(frozen=True)
class Update:
    """An apply to an object that exists, before the server is asked."""

    target: Target
    live: Manifest
    body: Manifest
    ignored: list[kinds.Path]
    owners: Ownership
    owners_after_takeover: Ownership  # the owners once we have taken over what must go; the same object if nothing must
    adopted: list[Manifest]  # the entries of the managers whose place we take
    is_patch: bool = False

    @property
    def takes_over_fields(self) -> bool:
        return self.owners_after_takeover is not self.owners

    @property
    def adopted_managers(self) -> set[str]:
        return {entry["manager"] for entry in self.adopted}

    @property
    def conditional_body(self) -> Manifest:
        """The body, with the preconditions that the object is still as it was read."""
        metadata = self.live["metadata"]
        return with_metadata(self.body, uid=metadata.get("uid"), resourceVersion=metadata.get("resourceVersion"))

    @property
    def is_independent_of_live(self) -> bool:
        """Whether we would send the same, whatever others have written meanwhile."""
        return self.body == self.target.manifest and not (self.takes_over_fields or self.ignored or self.is_patch)

    @property
    def fields_owned_afterwards(self) -> FieldSet:
        declared = fieldsets.fields_of(self.body, self.owners.all_fields)
        return fieldsets.union([self.owners_after_takeover.others, declared])

    def taking(self, fields: FieldSet) -> Update:
        """Return the update that also removes these fields."""
        return replace(self, owners_after_takeover=self.owners_after_takeover.taking(fields, self.body["apiVersion"]))

    def estimate(self) -> Manifest:
        """Merge locally, to predict the result where the server cannot do a dry run of the apply."""
        remaining = merging.remove(self.live, self.owners_after_takeover.ours, self.fields_owned_afterwards)
        merged: Manifest = merging.overlay(remaining, self.body, self.owners.all_fields or None)
        return merged

    def changes_values(self, after: Manifest) -> bool:
        return bool(differences(self.live, after, with_status=not self.target.resource.has_status))

    def locate(self, paths: list[kinds.Path], known: FieldSet) -> FieldSet:
        return _locate(self.body, paths, known)


def is_patch(manifest: Manifest, options: Options) -> bool:
    """Whether the task only sets some fields, and leaves the rest as it is, our own earlier fields included."""
    return options.patch_only or is_annotated(manifest, CREATE_ONLY)


def has_body(manifest: Manifest) -> bool:
    return any(key not in ("apiVersion", "kind", "metadata") for key in manifest)


def adopts_client_side(manifest: Manifest, options: Options) -> bool:
    """Whether to take over from client-side apply. A manifest with only metadata is partial, so it does not."""
    return options.adopt_client_side and has_body(manifest)


def prepare_update(target: Target, desired: Manifest, live: Manifest, owners: Ownership, options: Options) -> Update:
    if is_patch(desired, options):
        return _prepare_patch(target, desired, live, owners, options)
    desired, as_the_platform_left_them = keeping_platform_additions(desired, live, owners)
    ignored = [
        *as_the_platform_left_them,
        *(join_dotted_keys(path, desired, live) for path in options.ignore_fields),
        *kinds.required_placeholders(desired),
        *owned_controller_paths(live, owners.ours),
    ]
    client_side = adopts_client_side(desired, options)
    adopted = owners.entries_to_adopt(options.adopt_managers, client_side)
    owners_after_takeover = owners.adopting(options.adopt_managers, client_side) if adopted else owners
    if options.replace and owners_after_takeover.has_others:
        spared = _locate(desired, ignored + kinds.server_filled_paths(desired), owners.all_fields)
        spared = fieldsets.union([spared, fieldsets.empty_lists(desired, live)])
        owners_after_takeover = owners_after_takeover.taking_additions(spared, client_side=has_body(desired))
    if removed := target.policy.fields_to_remove(desired, live):
        owners_after_takeover = owners_after_takeover.taking(removed, desired["apiVersion"])
    body = _with_ignored_fields_kept(desired, live, ignored, owners_after_takeover.ours, owners)
    owners_after_takeover = owners_after_takeover.taking(
        stale_derived_fields(body, live, owners_after_takeover, options.force_conflicts), desired["apiVersion"]
    )
    return Update(target, live, body, ignored, owners, owners_after_takeover, adopted)


def owned_part(target: Target, live: Manifest, ours: FieldSet) -> Manifest:
    """Return the manifest that would leave our fields as they are."""
    named = target.resource.blank(target.namespace, target.name)
    part = fieldsets.extract(live, ours) if ours else {}
    return {**part, **named, "metadata": {**part.get("metadata", {}), **named["metadata"]}}


def _prepare_patch(target: Target, desired: Manifest, live: Manifest, owners: Ownership, options: Options) -> Update:
    """Build an update that only sets fields, and removes those that are null.

    An apply removes what its manager omits, so our earlier fields are resent.
    """
    owned = owned_part(target, live, owners.ours)
    ignored: list[kinds.Path] = []
    removed: FieldSet = {}
    if options.patch_only:
        known = owners.all_fields
        desired = merge_patch.with_atomic_maps_completed(desired, live, known)
        body = merging.in_order_of(live, merging.extended(owned, desired, owners.ours), known)
        ignored = [join_dotted_keys(path, body, live) for path in options.ignore_fields]
        if target.patch:
            patch = merge_patch.with_permitted_nulls(target.patch, live)
            body = merge_patch.without_nulled(body, patch, known)
            removed = fieldsets.subtract(merge_patch.nulled_fields(patch, live, known), _locate(live, ignored, known))
    else:
        body = with_marks(owned, marks_of(desired))
    body = _with_ignored_fields_kept(body, live, ignored, owners.ours, owners)
    return Update(target, live, body, ignored, owners, owners.taking(removed, body["apiVersion"]), [], is_patch=True)


def _with_ignored_fields_kept(
    desired: Manifest, live: Manifest, ignored: list[kinds.Path], ours: FieldSet, owners: Ownership
) -> Manifest:
    if not ignored:
        return desired
    return with_own_metadata_of(desired, keeping_live(desired, live, ignored, ours, owners.all_fields))


def _locate(desired: Manifest, paths: list[kinds.Path], known: FieldSet) -> FieldSet:
    return fieldsets.union(fieldsets.locate(desired, path, known) for path in paths)
