"""Tells without a request that an object needs nothing."""

from __future__ import annotations

from ..._base.data import Manifest, annotations_of, is_terminating
from ..._base.fields.managed_fields import Ownership
from ..model import CREATE_ONLY, RECREATING, Options, Target, is_annotated
from .marks import marks_are_current
from .shortcut import proves_unchanged
from .updates import Update, prepare_update


def is_settled(target: Target, live: Manifest, of_task: Options) -> bool:
    """Whether the object is known to need nothing, without a request."""
    if is_terminating(live) or RECREATING in annotations_of(live) or target.policy.reason_to_recreate(live):
        return False
    desired = target.policy.adjust_to_live(target.manifest, live)
    owners = Ownership.of(live, of_task.field_manager)
    if is_annotated(target.manifest, CREATE_ONLY) and not of_task.patch_only:
        return marks_are_current(desired, live, owners.ours)
    if of_task.ask_server:
        return False
    if target.policy.is_equivalent(desired, live):
        return True
    options = target.options(of_task, live)
    return _managed_fields_prove_unchanged(prepare_update(target, desired, live, owners, options), options)


def _managed_fields_prove_unchanged(update: Update, options: Options) -> bool:
    owners = update.owners
    changes_api_version = owners.our_version not in (None, update.body["apiVersion"])
    # The server does not track fields on an object that has no managedFields yet. So `replace` needs a dry run
    # to find what others added.
    may_have_untracked_additions = options.replace and not owners.entries
    if update.adopted or changes_api_version or may_have_untracked_additions:
        return False
    if not proves_unchanged(update.body, update.live, owners.ours):
        return False
    if update.takes_over_fields:
        return proves_unchanged(update.body, update.live, update.owners_after_takeover.ours)
    return True
