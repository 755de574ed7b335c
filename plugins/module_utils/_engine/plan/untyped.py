"""Plans an update of a custom object that server-side apply cannot read. The object is merged here, and patched."""

from __future__ import annotations

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.fields.recorded_fields import recorded_in, with_record, without_record
from ..._base.reasons import Reason
from ..._cluster.errors import ApiError
from ..plans import UNCHANGED, Plan, whole_object_patch
from . import rejections, takeover
from .dry_runs import DryRuns
from .updates import Update


def has_recorded_fields(update: Update) -> bool:
    return bool(recorded_in(update.live))


def plan_for_recorded_fields(server: DryRuns, update: Update) -> Plan:
    """Go back to server-side apply if that can read the object again. If it cannot, its error is raised."""
    server.cluster.apply(update.target.resource, update.conditional_body, server.write)
    return _plan_patch_then_apply(server, update)


def plan_after_error(server: DryRuns, update: Update, error: ApiError) -> Plan:
    """Raise the error again, unless it says that the apply could not read the object."""
    if rejections.has_set_of_objects(error):
        whole = with_record(update.estimate(), update.body, server.options.field_manager)
        after = _checked(server, update, whole)
        patch = whole_object_patch(whole, update.live)
        return Plan("updated", update.live, after, rewrite=patch) if update.changes_values(after) else UNCHANGED
    if rejections.names_removed_version(error):
        after = _checked(server, update, update.estimate())
        return Plan("updated", update.live, after, update.conditional_body, _entries_to_store(server, update))
    if rejections.cannot_read_live(error):
        return _plan_patch_then_apply(server, update)
    raise error


def _plan_patch_then_apply(server: DryRuns, update: Update) -> Plan:
    """The patch mends the object, and the server drops its managedFields. They are put back before the apply."""
    whole = without_record(update.estimate())
    after = _checked(server, update, whole)
    if not update.changes_values(after):
        return UNCHANGED
    entries = _entries_to_store(server, update) or None
    patch = whole_object_patch(whole, update.live)
    return Plan("updated", update.live, after, update.conditional_body, entries, rewrite=patch)


def _checked(server: DryRuns, update: Update, whole: Manifest) -> Manifest:
    """Return the object as the server would store it. A patch knows nothing of conflicts, so they are found here."""
    after = server.replace(update, whole)
    overridden = takeover.overridden_managers(update.owners_after_takeover, update.live, after)
    if overridden and not server.options.force_conflicts:
        raise SteadyStateError(
            f"Conflict: the manifest changes fields that are managed by {', '.join(overridden)}. "
            "The object was left as it is. Set force_conflicts=true to take such fields back.",
            Reason.CONFLICT,
        )
    return after


def _entries_to_store(server: DryRuns, update: Update) -> list[Manifest]:
    """Return the managedFields, with the manifest's version in place of each that the CRD has dropped."""
    resource = update.target.resource
    discovery = server.cluster.discovery
    return [
        entry if discovery.find(entry["apiVersion"], resource.kind) else {**entry, "apiVersion": resource.api_version}
        for entry in update.owners_after_takeover.entries
    ]
