"""Plans an update by server-side apply, from the server's answer to its dry run."""

from __future__ import annotations

from dataclasses import replace

from ..._base import kinds
from ..._base.data import Manifest, some_of, uid_of, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.fields import fieldsets, merging
from ..._base.fields.compare import differences, pointer
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import Ownership
from ..._base.reasons import Reason
from ..._cluster.errors import ApiError
from ..plans import UNCHANGED, Plan
from . import rejections, takeover
from .dry_runs import DryRuns
from .leftover_fields import Remnant, remnants_named_by
from .updates import Update, prepare_update

_ADOPTED = "Only the ownership of its fields changes; no value does."


def plan_apply(server: DryRuns, update: Update) -> Plan:
    if plan := _plan_emptying_patch(server, update):
        return plan
    try:
        answer = server.apply(update, update.conditional_body)
    except ApiError as error:
        return _plan_after_rejection(server, update, error)
    return _plan_from_answer(server, update, answer)


def plan_beside_busy_writer(server: DryRuns, update: Update) -> Plan:
    """Plan an apply whose only precondition is the uid. The body must not depend on the live object.

    The answer may hold the other writer's latest changes, so only our own fields are taken from it.
    """
    body = with_metadata(update.body, uid=uid_of(update.live))
    answer = server.apply(update, body)
    owners_after = Ownership.of(answer, server.options.field_manager)
    after = replace(update, body=fieldsets.extract(answer, owners_after.ours)).estimate()
    return _unless_unchanged(Plan("updated", update.live, after, body), update, owners_after)


def _plan_after_rejection(server: DryRuns, update: Update, error: ApiError) -> Plan:
    """Plan an update that is invalid only together with live fields which we can remove. Otherwise raise."""
    stale = _fields_behind_rejection(update, error, server.options.force_conflicts)
    if stale or (update.takes_over_fields and rejections.is_invalid(error)):
        try:
            return _plan_removing(server, update.taking(stale))
        except ApiError as remaining:
            return _plan_removing_remnants(server, update.taking(stale), remaining)
    return _plan_removing_remnants(server, update, error)


def _fields_behind_rejection(update: Update, error: ApiError, force: bool) -> FieldSet:
    known = update.owners.all_fields
    stale = rejections.stale_union_members(error, update.body, update.live, known, force)
    if not force:
        return stale
    return fieldsets.union([stale, rejections.items_with_changed_key(error, update.body, update.live, known)])


def _plan_removing(server: DryRuns, update: Update) -> Plan:
    after = server.replace(update, update.estimate())
    return Plan("updated", update.live, after, update.conditional_body, update.owners_after_takeover.entries)


def _plan_removing_remnants(server: DryRuns, update: Update, error: ApiError) -> Plan:
    """Remove the fewest remnants that make the object valid. Raise if no removal does."""

    def removing(remnants: list[Remnant]) -> Plan:
        return _plan_removing(server, update.taking(fieldsets.union(each.fields for each in remnants)))

    needed = remnants_named_by(error, update)
    if not needed:
        raise error
    plan = removing(needed)
    for remnant in list(needed) if len(needed) > 1 else []:
        fewer = [each for each in needed if each is not remnant]
        try:
            plan, needed = removing(fewer), fewer
        except ApiError as rejection:
            if not rejections.is_invalid(rejection):
                raise
    parts = some_of([f"{each.path}, which {' and '.join(each.managers)} also set" for each in needed])
    if not server.options.force_conflicts:
        raise SteadyStateError(
            f"Conflict: the manifest no longer has {parts}, and what would be left is invalid. "
            "The object was left as it is. Set force_conflicts=true to remove that too.",
            Reason.CONFLICT,
        )
    return replace(plan, warnings=[f"All of {parts}, is removed, since what would be left is invalid."])


def _plan_from_answer(server: DryRuns, update: Update, answer: Manifest) -> Plan:
    """Plan an update whose dry run the server accepted."""
    body = update.conditional_body
    owners_after = Ownership.of(answer, server.options.field_manager)
    if not update.owners.entries:
        # If an object has no managedFields, only the answer shows who owns its other fields.
        others = [entry for entry in owners_after.entries if not owners_after.is_ours(entry)]
        owners = Ownership(others, owners_after.manager)
        update = prepare_update(update.target, update.body, update.live, owners, server.options)
    stripped = _without_taken_over_fields(answer, update, owners_after)
    whole = merging.restore_emptied(stripped, update.body, update.live, owners_after.all_fields)
    after = answer if whole == answer else server.replace(update, whole)

    needs_takeover = stripped != answer or bool(update.adopted)
    entries = update.owners_after_takeover.entries if needs_takeover else None
    warnings = _shared_field_warnings(update, owners_after, after)
    return _unless_unchanged(
        Plan("updated", update.live, after, body, entries, warnings=warnings), update, owners_after
    )


def _unless_unchanged(plan: Plan, update: Update, owners_after: Ownership) -> Plan:
    after = plan.after or {}
    if update.changes_values(after):
        _raise_if_patch_loses_fields(update, after)
        return plan
    if update.adopted or (not update.is_patch and _ownership_changes(update, owners_after)):
        return replace(plan, msg=_ADOPTED)
    return UNCHANGED


def _plan_emptying_patch(server: DryRuns, update: Update) -> Plan | None:
    """Plan a JSON patch that empties a custom resource's maps or lists before the apply, if one is needed.

    An apply turns an emptied map or list into null, and also each parent that holds nothing else. The patch is
    needed if the schema rejects that, or if a parent would be lost.
    """
    if kinds.is_built_in(update.target.kind):
        return None
    merged = update.estimate()
    emptied = dict(merging.emptied(update.body, update.live, merged, update.owners.all_fields))
    if not emptied:
        return None
    try:
        lost = differences(merged, server.apply(update, update.conditional_body))
        if not any(location[:depth] in lost for location in emptied for depth in range(len(location))):
            return None
    except ApiError as error:
        if not rejections.is_invalid(error):
            raise
    after = server.replace(update, merged)
    steps = [{"op": "add", "path": pointer(location), "value": empty} for location, empty in emptied.items()]
    server.patch(update, steps)  # The state between the patch and the apply must be valid too.
    entries = update.owners_after_takeover.entries if update.takes_over_fields else None
    return Plan("updated", update.live, after, update.conditional_body, entries, emptying=steps)


def _without_taken_over_fields(answer: Manifest, update: Update, owners_after: Ownership) -> Manifest:
    """The dry run came before the takeover, so its answer still has the fields that the real apply will remove."""
    if not update.takes_over_fields:
        return answer
    owners = update.owners_after_takeover
    kept = fieldsets.union([owners_after.ours, owners.others, {"f:metadata": {}}])
    stripped = merging.remove(answer, owners.ours, kept)
    if stripped == answer:
        return answer
    # The server may have overwritten a declared value from one of those fields, so the manifest goes on top again.
    known = owners_after.all_fields
    whole: Manifest = merging.in_order_of(answer, merging.overlay(stripped, update.body, known), known)
    return whole


def _shared_field_warnings(update: Update, owners_after: Ownership, after: Manifest) -> list[str]:
    old = fieldsets.subtract(update.owners.ours, update.locate(update.ignored, update.owners.all_fields))
    staying = [entry for entry in owners_after.entries if entry.get("manager") not in update.adopted_managers]
    return takeover.shared_field_warnings(old, Ownership(staying, owners_after.manager), after)


def _raise_if_patch_loses_fields(update: Update, after: Manifest) -> None:
    """Raise if a patch would drop fields that we applied under another API version.

    A patch sends our earlier fields along, but cannot find those that have other names in that version.
    """
    version = update.owners.our_version
    if not update.is_patch or version in (None, update.body["apiVersion"]):
        return
    if differences(merging.overlay(update.live, update.body, update.owners.all_fields), after):
        raise SteadyStateError(
            f"Its fields were written as {version}, and some would be lost now. The object was left as it is. "
            f"Give the manifest as {version}.",
            Reason.CONFLICT,
        )


def _ownership_changes(update: Update, after: Ownership) -> bool:
    """Whether the apply changes our managedFields entry.

    Such an apply is sent even if no value changes. Otherwise every later run would need a dry run.
    """
    ignored = update.locate(update.ignored, fieldsets.union([update.owners.all_fields, after.ours]))
    old = fieldsets.subtract(update.owners.ours, ignored)
    new = fieldsets.subtract(after.ours, ignored)
    return old != new or (bool(new) and update.owners.our_version != after.our_version)
