"""Decides what one object needs, and writes nothing. If managedFields cannot prove it unchanged, a dry run decides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..._data import Manifest, is_terminating, some_of, with_metadata
from ..._errors import SteadyStateError
from .. import kinds
from ..delete.guards import Cause, guard_skip_reason
from ..load.exported import without_controller_fields
from ..model import CREATE_ONLY, Options, Target, is_annotated
from . import fieldsets, merging, rejections, takeover
from .compare import differences, pointer
from .ignored_fields import with_live_values
from .managed_fields import Ownership
from .marks import marks_are_current, marks_of, with_marks
from .prerequisites import Prerequisites
from .server_defaults import without_dry_run_cluster_ips
from .shortcut import proves_unchanged
from .updates import Update, prepare_update

# This is a precondition that the object does not exist. No object has this resourceVersion: the server ignores it on
# create, and answers 409 if the object has appeared meanwhile.
_ONLY_IF_ABSENT = "1"
_ADOPTED = "Only the ownership of its fields changes; no value does."


@dataclass(frozen=True)
class Plan:
    action: str
    before: Manifest | None = None
    after: Manifest | None = None
    body: Manifest = field(default_factory=dict)  # what to apply, with its preconditions
    takeover: list[Manifest] | None = None  # managedFields to store first
    verified: bool = True
    msg: str = ""
    emptying: Sequence[Manifest] = ()  # steps of a JSON patch to send before the apply
    details: Mapping[str, list[str]] = field(default_factory=dict)  # further keys of the object's row
    warnings: Sequence[str] = ()  # to give once it is carried out


UNCHANGED = Plan("unchanged")


class Planner:
    def __init__(self, cluster: Cluster, options: Options, prerequisites: Prerequisites) -> None:
        self._cluster = cluster
        self._options = options
        self._prerequisites = prerequisites

    def is_settled(self, target: Target, live: Manifest) -> bool:
        """Whether the object is known to need nothing, without a request."""
        if is_terminating(live):
            return False
        desired = target.policy.adjust_to_live(target.manifest, live)
        owners = Ownership.of(live, self._options.field_manager)
        if is_annotated(target.manifest, CREATE_ONLY) and not self._options.patch_only:
            return marks_are_current(desired, live, owners.ours)
        if self._options.ask_server:
            return False
        if target.policy.is_equivalent(desired, live):
            return True
        update = prepare_update(target, desired, live, owners, self._options)
        return self._managed_fields_prove_unchanged(update, desired["apiVersion"])

    def creation(self, target: Target, dry_run: Write) -> Plan:
        plan = Plan(
            "created", after=target.manifest, body=with_metadata(target.manifest, resourceVersion=_ONLY_IF_ABSENT)
        )
        if not self._options.dry_run:
            return plan
        try:
            self._cluster.apply(target.resource, plan.body, dry_run)
        except ApiError as error:
            self._prerequisites.raise_unless_prerequisite_pending(target, error)
            return replace(plan, verified=False)
        self._prerequisites.check_schema(target)
        return plan

    def update(self, target: Target, live: Manifest, dry_run: Write) -> Plan:
        desired = target.policy.adjust_to_live(target.manifest, live)
        update = prepare_update(target, desired, live, Ownership.of(live, self._options.field_manager), self._options)
        try:
            plan = self._plan_by_dry_run(update, dry_run)
        except ApiError as error:
            if error.field_conflicts:
                raise _conflict_error(error) from None
            if rejections.is_immutable(error):
                return _with_takeover_details(self._plan_recreate(update, error, dry_run), update)
            self._prerequisites.raise_unless_prerequisite_pending(target, error)
            return _with_takeover_details(Plan("updated", live, update.estimate(), verified=False), update)
        if plan is UNCHANGED:
            return plan
        self._prerequisites.check_schema(target)
        return _with_takeover_details(plan, update)

    def _managed_fields_prove_unchanged(self, update: Update, api_version: str) -> bool:
        owners = update.owners
        changes_api_version = owners.our_version not in (None, api_version)
        # The server does not track fields on an object that has no managedFields yet. So `replace` needs a dry run
        # to find what others added.
        may_have_untracked_additions = self._options.replace and not owners.entries
        if update.adopted or changes_api_version or may_have_untracked_additions:
            return False
        if not proves_unchanged(update.body, update.live, owners.ours):
            return False
        if update.takes_over_fields:
            return proves_unchanged(update.body, update.live, update.owners_after_takeover.ours)
        return True

    def _plan_by_dry_run(self, update: Update, dry_run: Write) -> Plan:
        metadata = update.live["metadata"]
        body = with_metadata(update.body, uid=metadata.get("uid"), resourceVersion=metadata.get("resourceVersion"))
        if plan := self._plan_emptying_patch(update, body, dry_run):
            return plan
        try:
            answer = self._dry_apply(update, body, dry_run)
        except ApiError as error:
            return self._plan_after_rejection(update, body, error, dry_run)
        return self._plan_from_answer(update, body, answer, dry_run)

    def _plan_after_rejection(self, update: Update, body: Manifest, error: ApiError, dry_run: Write) -> Plan:
        """Plan an update that is invalid only together with live fields which we can remove. Otherwise raise."""
        stale = self._fields_behind_rejection(update, error)
        takeover_may_fix_it = update.takes_over_fields and rejections.is_invalid(error)
        if not stale and not takeover_may_fix_it:
            raise error
        owners = update.owners_after_takeover.taking(stale, body["apiVersion"])
        after = self._dry_replace(update, update.estimate(owners), dry_run)
        return Plan("updated", update.live, after, body, owners.entries)

    def _fields_behind_rejection(self, update: Update, error: ApiError) -> fieldsets.FieldSet:
        known = update.owners.all_fields
        force = self._options.force_conflicts
        stale = rejections.stale_union_members(error, update.body, update.live, known, force)
        if not force:
            return stale
        return fieldsets.union([stale, rejections.items_with_changed_key(error, update.body, update.live, known)])

    def _plan_from_answer(self, update: Update, body: Manifest, answer: Manifest, dry_run: Write) -> Plan:
        """Plan an update whose dry run the server accepted."""
        live = update.live
        owners_after = Ownership.of(answer, self._options.field_manager)
        if not update.owners.entries:
            update = self._with_owners_from_answer(update, owners_after)
        stripped = _without_taken_over_fields(answer, update, owners_after)
        whole = merging.restore_emptied(stripped, update.body, live, owners_after.all_fields)
        after = answer if whole == answer else self._dry_replace(update, whole, dry_run)

        needs_takeover = stripped != answer or bool(update.adopted)
        entries = update.owners_after_takeover.entries if needs_takeover else None
        warnings = _shared_field_warnings(update, owners_after, after)
        plan = Plan("updated", live, after, body, entries, warnings=warnings)
        if differences(live, after, with_status=not update.target.resource.has_status):
            _raise_if_patch_loses_fields(update, after)
            return plan
        if update.adopted or (not update.is_patch and _ownership_changes(update, owners_after)):
            return replace(plan, msg=_ADOPTED)
        return UNCHANGED

    def _with_owners_from_answer(self, update: Update, owners_after: Ownership) -> Update:
        """If an object has no managedFields, only the dry run's answer shows who owns its other fields."""
        entries = [entry for entry in owners_after.entries if not owners_after.is_ours(entry)]
        others = Ownership(entries, owners_after.manager)
        return prepare_update(update.target, update.body, update.live, others, self._options)

    def _plan_emptying_patch(self, update: Update, body: Manifest, dry_run: Write) -> Plan | None:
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
            lost = differences(merged, self._dry_apply(update, body, dry_run))
            if not any(location[:depth] in lost for location in emptied for depth in range(len(location))):
                return None
        except ApiError as error:
            if not rejections.is_invalid(error):
                raise
        after = self._dry_replace(update, merged, dry_run)
        steps = [{"op": "add", "path": pointer(location), "value": empty} for location, empty in emptied.items()]
        # The state between the patch and the apply must be valid too.
        self._cluster.patch(update.target.resource, update.live, steps, dry_run)
        takeover = update.owners_after_takeover.entries if update.takes_over_fields else None
        return Plan("updated", update.live, after, body, takeover, emptying=steps)

    def _dry_apply(self, update: Update, body: Manifest, dry_run: Write) -> Manifest:
        try:
            return self._cluster.apply(update.target.resource, body, dry_run, self._options.force_conflicts)
        except ApiError as error:
            # The real write comes after the takeover, so a conflict with a manager that we replace will not happen.
            adopted = _managers(update.adopted)
            if not error.field_conflicts or any(
                rejections.conflicting_manager(cause) not in adopted for cause in error.field_conflicts
            ):
                raise
            return self._cluster.apply(update.target.resource, body, dry_run)

    def _dry_replace(self, update: Update, whole: Manifest, dry_run: Write) -> Manifest:
        """Return the whole object after defaulting and admission.

        It is sent as a patch, so the update verb is not needed.
        """
        whole = without_dry_run_cluster_ips(whole, update.body, update.live)
        return self._cluster.patch(update.target.resource, update.live, whole_object_patch(whole, update.live), dry_run)

    def _plan_recreate(self, update: Update, rejection: ApiError, dry_run: Write) -> Plan:
        target = update.target
        live = update.live
        if advice := self._why_not_recreate(update):
            raise SteadyStateError(
                f"{_without_quoted_objects(rejection)}. The object was left as it is. {advice}", "Immutable"
            )
        successor = without_controller_fields(with_live_values(target.manifest, live, self._options.ignore_fields))
        successor = with_marks(successor, marks_of(target.manifest))
        try:
            self._cluster.create(target.resource, successor, dry_run)
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise SteadyStateError(
                    f"It was not deleted, because its successor would be refused: {error}", error.reason
                ) from None
        body = with_metadata(successor, resourceVersion=_ONLY_IF_ABSENT)
        return Plan("recreated", live, replace(update, body=successor).estimate(), body)

    def _why_not_recreate(self, update: Update) -> str | None:
        if skip_reason := guard_skip_reason(update.live, Cause.RECREATE):
            return skip_reason.msg
        if update.is_patch:
            return "Restore the field: a task that only sets some fields never deletes an object."
        if not self._options.recreate:
            return "Restore the field, or set recreate=true to delete the object and create it again."
        if keys := _data_keys_of_other_managers(update):
            return (
                f"Creating it again would lose the keys that others set ({some_of(keys)}). "
                "Add them to the manifest, or name their manager in adopt_managers."
            )
        return None


def whole_object_patch(whole: Manifest, live: Manifest) -> list[Manifest]:
    """Return the JSON patch that replaces the live object."""
    steps = [{"op": "add", "path": pointer((key,)), "value": value} for key, value in whole.items()]
    return steps + [{"op": "remove", "path": pointer((key,))} for key in live if key not in whole]


def _without_taken_over_fields(answer: Manifest, update: Update, owners_after: Ownership) -> Manifest:
    """The dry run came before the takeover, so its answer still has the fields that the real apply will remove."""
    if not update.takes_over_fields:
        return answer
    owners = update.owners_after_takeover
    kept = fieldsets.union([owners_after.ours, owners.others, {"f:metadata": {}}])
    stripped: Manifest = merging.remove(answer, owners.ours, kept)
    return stripped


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


def _with_takeover_details(plan: Plan, update: Update) -> Plan:
    """Add what the change means for the object's other managers."""
    before = update.live
    after = plan.after or {}
    declared = fieldsets.fields_of(update.body, update.owners.all_fields)
    warnings = [
        *plan.warnings,
        *takeover.adoption_warnings(update.adopted, declared, before, after),
        *update.target.policy.warnings(before),
    ]
    return replace(
        plan, details={"managers": takeover.overridden_managers(update.owners, before, after)}, warnings=warnings
    )


def _shared_field_warnings(update: Update, owners_after: Ownership, after: Manifest) -> list[str]:
    old = fieldsets.subtract(update.owners.ours, update.locate(update.ignored, update.owners.all_fields))
    staying = [entry for entry in owners_after.entries if entry.get("manager") not in _managers(update.adopted)]
    return takeover.shared_field_warnings(old, Ownership(staying, owners_after.manager), after)


def _managers(entries: Sequence[Manifest]) -> set[str]:
    return {entry["manager"] for entry in entries}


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
            "Conflict",
        )


def _ownership_changes(update: Update, after: Ownership) -> bool:
    """Whether the apply changes our managedFields entry.

    Such an apply is sent even if no value changes. Otherwise every later run would need a dry run.
    """
    ignored = update.locate(update.ignored, fieldsets.union([update.owners.all_fields, after.ours]))
    old = fieldsets.subtract(update.owners.ours, ignored)
    new = fieldsets.subtract(after.ours, ignored)
    return old != new or (bool(new) and update.owners.our_version != after.our_version)


def _conflict_error(error: ApiError) -> SteadyStateError:
    fields = "; ".join(
        f"{cause.get('field')} is managed by {rejections.conflicting_manager(cause)}" for cause in error.field_conflicts
    )
    advice = "Set force_conflicts=true to take such fields back, or list them in ignore_fields."
    return SteadyStateError(f"Conflict: {fields}. The object was left as it is. {advice}", "Conflict")


def _without_quoted_objects(error: ApiError) -> str:
    """Return the error's causes without long quoted values. The server prints a rejected pod template in full."""
    causes = [(cause.get("field"), cause.get("message", "")) for cause in error.causes]
    return "; ".join(
        f"{field}: {message if len(message) < 400 else message.rpartition('}: ')[2]}" for field, message in causes
    )
