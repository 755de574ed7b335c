"""Recognises an immutable change, and plans to delete the object and create it again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.data import Manifest, dig, some_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.fields import fieldsets, merging
from ..._base.fields.ignored_fields import with_live_values
from ..._base.names import SERVER_METADATA
from ..._base.reasons import Reason
from ..._cluster.errors import ApiError
from ..exported import without_controller_fields
from ..guards import Cause, guard_skip_reason
from ..plans import Plan
from . import rejections
from .addresses import addresses_of, without_addresses
from .creation import only_if_absent
from .dry_runs import DryRuns
from .fresh_create import body_part, created_under_another_name
from .marks import with_own_metadata_of
from .updates import Update


def is_immutable_change(server: DryRuns, update: Update, rejection: ApiError) -> bool:
    """Whether the update is invalid, though the same object would be valid as a new one.

    The trial has the fields of other managers too. If those make the object invalid, deleting it is no remedy.
    """
    if not rejections.is_invalid(rejection):
        return False
    refusal = _refusal_to_create(server.quietly, update, _as_new(update, update.estimate()))
    if refusal is None:
        return True
    # The object is invalid in another way too, or may not be created. Only the words of the message are left to go by.
    return any(rejections.says_immutable(cause) for cause in rejection.causes if cause not in refusal.causes)


def plan_recreate(server: DryRuns, update: Update, why: str) -> Plan:
    """`why` names the fields that cannot change. Raise unless the object may be deleted and its successor is valid."""
    manifest = update.target.manifest
    if advice := _why_not_recreate(update, server.options.recreate):
        raise SteadyStateError(f"{why}. The object was left as it is. {advice}", Reason.IMMUTABLE)
    successor = successor_of(update.live, manifest, server.options.ignore_fields)
    if refusal := _refusal_to_create(server, update, successor):
        raise SteadyStateError(f"It was not deleted, because its successor would be refused: {refusal}", refusal.reason)
    return Plan(
        "recreated", update.live, _as_created(server, replace(update, body=successor)), only_if_absent(successor)
    )


def successor_of(old: Manifest, manifest: Manifest, ignored: Sequence[kinds.Path]) -> Manifest:
    """Return what to create in the old object's place: the manifest, with the old values of the ignored fields."""
    return with_own_metadata_of(manifest, without_controller_fields(with_live_values(manifest, old, ignored)))


def _as_created(server: DryRuns, update: Update) -> Manifest:
    """Predict the successor with its defaults, so that a diff does not show those as removed."""
    estimate = update.estimate()
    is_built_in = kinds.is_built_in(update.target.kind)
    if not is_built_in or not (created := created_under_another_name(server, update, update.body)):
        return estimate
    known = update.owners.all_fields
    declared = fieldsets.extract(body_part(created), fieldsets.fields_of(update.body, known))
    after: Manifest = merging.in_order_of(estimate, merging.overlay(estimate, declared, known or None), known)
    return after


def causes_of(error: ApiError) -> str:
    """Return the error's causes without long quoted values. The server prints a rejected pod template in full."""
    causes = [(cause.get("field"), cause.get("message", "")) for cause in error.causes]
    return "; ".join(
        f"{field}: {message if len(message) < 400 else message.rpartition('}: ')[2]}" for field, message in causes
    )


def _refusal_to_create(server: DryRuns, update: Update, manifest: Manifest) -> ApiError | None:
    """Return why the manifest could not be created once the live object has gone, and has freed what it holds."""
    error = _create_beside_live(server, update, manifest)
    if error is None or error.reason == "AlreadyExists":
        return None
    if rejections.names_as_holder(str(error), update.target.namespace, update.target.name):
        return None
    return None if _live_frees_enough_quota(server, update, error) else error


def _create_beside_live(server: DryRuns, update: Update, manifest: Manifest) -> ApiError | None:
    try:
        server.create(update, without_addresses(manifest, addresses_of(update.live)))
    except ApiError as error:
        return error
    return None


def _live_frees_enough_quota(server: DryRuns, update: Update, error: ApiError) -> bool:
    """The server tells what the live object uses of a quota, when it refuses a second copy of it."""
    wanted = rejections.exceeded_quota(str(error))
    has_ended = dig(update.live, "status", "phase") in ("Succeeded", "Failed")  # such a pod uses no more of a quota
    if wanted is None or (has_ended and not all(name.startswith("count/") for name in wanted.requested)):
        return False
    held = rejections.exceeded_quota(str(_create_beside_live(server.quietly, update, _as_new(update, update.live))))
    return (
        held is not None
        and held.name == wanted.name
        and all(held.requested.get(name, 0) >= wanted.excess(name) for name in wanted.requested)
    )


def _as_new(update: Update, whole: Manifest) -> Manifest:
    manifest = with_metadata(without_controller_fields(whole), **dict.fromkeys(SERVER_METADATA))
    return {key: value for key, value in manifest.items() if key != "status" or not update.target.resource.has_status}


def _why_not_recreate(update: Update, is_allowed: bool) -> str | None:
    if skip_reason := guard_skip_reason(update.live, Cause.RECREATE):
        return skip_reason.msg
    if update.is_patch:
        return "Restore the field: a task that only sets some fields never deletes an object."
    if not is_allowed:
        return "Restore the field, or set recreate=true to delete the object and create it again."
    if keys := _data_keys_of_other_managers(update):
        return (
            f"Creating it again would lose the keys that others set ({some_of(keys)}). "
            "Add them to the manifest, or name their manager in adopt_managers."
        )
    return None


def _data_keys_of_other_managers(update: Update) -> list[str]:
    if update.target.kind not in (kinds.CONFIG_MAP, kinds.SECRET):
        return []
    declared = {**update.body.get("data", {}), **update.body.get("binaryData", {})}
    return [
        key
        for section in ("data", "binaryData")
        for key in update.live.get(section) or {}
        if key not in declared
        and fieldsets.has(update.owners_after_takeover.others, (section, key))
        and (section, key) not in kinds.server_filled_paths(update.live)
    ]
