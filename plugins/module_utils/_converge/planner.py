"""Decides what one object needs. It writes nothing: where the shortcut proves nothing, dry runs are the judge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .._cluster.client import Cluster, Write
from .._cluster.errors import ApiError
from .._data import Manifest, is_terminating, with_metadata
from .._errors import SteadyStateError
from . import fieldsets, kinds, refusals
from .compare import differences, pointer
from .derived import outlived, without_made_up_addresses
from .fieldsets import FieldSet
from .ignoring import keeping_live, spelled_out
from .model import CREATE_ONLY, KEEP, Options, Target, is_annotated
from .ownership import Ownership
from .prerequisites import Prerequisites
from .shortcut import proves_unchanged

# No object has this version. The server ignores it on create, and answers 409 if the object has appeared meanwhile.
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


UNCHANGED = Plan("unchanged")


@dataclass(frozen=True)
class _Update:
    """An apply to an object that exists, before the server is asked."""

    target: Target
    live: Manifest
    body: Manifest
    ignored: list[kinds.Path]
    owners: Ownership
    claims: Ownership  # the owners once we have taken over what must go; the same object if nothing must
    adopts: bool


class Planner:
    def __init__(self, cluster: Cluster, options: Options, prerequisites: Prerequisites) -> None:
        self._cluster = cluster
        self._options = options
        self._prerequisites = prerequisites

    def is_settled(self, target: Target, live: Manifest) -> bool:
        """Whether the object is known to need nothing, without a request."""
        if is_terminating(live):
            return False
        if is_annotated(target.manifest, CREATE_ONLY):
            return True
        if self._options.ask_server:
            return False
        desired = target.steward.tailored(target.manifest, live)
        if target.steward.is_equivalent(desired, live):
            return True
        update = self._draft(target, desired, live, Ownership.of(live, self._options.field_manager))
        owners, claims = update.owners, update.claims
        # The server records no one's additions to an object that has no managedFields yet.
        if (
            update.adopts
            or owners.our_version not in (None, desired["apiVersion"])
            or (self._options.replace and not owners.entries)
        ):
            return False
        return proves_unchanged(update.body, live, owners.ours) and (
            claims is owners or proves_unchanged(update.body, live, claims.ours)
        )

    def creation(self, target: Target, dry_run: Write) -> Plan:
        plan = Plan(
            "created", after=target.manifest, body=with_metadata(target.manifest, resourceVersion=_ONLY_IF_ABSENT)
        )
        if not self._options.dry_run:
            return plan
        try:
            self._cluster.apply(target.resource, plan.body, dry_run)
        except ApiError as error:
            self._prerequisites.excuse(target, error)
            return replace(plan, verified=False)
        self._prerequisites.check_schema(target)
        return plan

    def update(self, target: Target, live: Manifest, dry_run: Write) -> Plan:
        desired = target.steward.tailored(target.manifest, live)
        update = self._draft(target, desired, live, Ownership.of(live, self._options.field_manager))
        try:
            plan = self._judge(update, dry_run)
        except ApiError as error:
            if error.field_conflicts:
                raise _conflict(error) from None
            if refusals.is_immutable(error):
                return self._recreation(target, live, error, dry_run)
            self._prerequisites.excuse(target, error)
            return Plan("updated", live, _estimate(update, update.claims), verified=False)
        if plan is not UNCHANGED:
            self._prerequisites.check_schema(target)
        return plan

    def _draft(self, target: Target, desired: Manifest, live: Manifest, owners: Ownership) -> _Update:
        ignored = [
            spelled_out(path, desired, live) for path in self._options.ignore_fields
        ] + kinds.required_placeholders(desired)
        claims = owners.adopting(self._options.adopt_managers)
        adopts = claims is not owners
        if self._options.replace and claims.has_others:
            spared = _locate(desired, ignored + kinds.filled_paths(desired), owners.everyones)
            claims = claims.taking_additions(fieldsets.union([spared, fieldsets.empty_lists(desired, live)]))
        claims = claims.taking(target.steward.evicted(desired, live), desired["apiVersion"])
        body = keeping_live(desired, live, ignored, claims.ours, owners.everyones) if ignored else desired
        claims = claims.taking(outlived(body, live, claims), desired["apiVersion"])
        return _Update(target, live, body, ignored, owners, claims, adopts)

    def _judge(self, update: _Update, dry_run: Write) -> Plan:
        live, claims = update.live, update.claims
        body = with_metadata(
            update.body, uid=live["metadata"].get("uid"), resourceVersion=live["metadata"].get("resourceVersion")
        )
        if plan := self._emptying(update, body, dry_run):
            return plan
        try:
            answer = self._dry_apply(update, body, dry_run)
        except ApiError as error:
            # It may be invalid only together with fields that are about to go.
            known, force = update.owners.everyones, self._options.force_conflicts
            stale = refusals.abandoned_branches(error, update.body, live, known, force)
            if force:
                stale = fieldsets.union([stale, refusals.renumbered_items(error, update.body, live, known)])
            if not stale and (claims is update.owners or not refusals.is_invalid(error)):
                raise
            claims = claims.taking(stale, body["apiVersion"])
            return Plan(
                "updated", live, self._dry_replace(update, _estimate(update, claims), dry_run), body, claims.entries
            )

        owners_after = Ownership.of(answer, self._options.field_manager)
        if not update.owners.entries:  # only now does the server say that someone owns the rest
            others = Ownership(
                [entry for entry in owners_after.entries if not owners_after.is_ours(entry)], owners_after.manager
            )
            update = self._draft(update.target, update.body, live, others)
            claims = update.claims
        kept = fieldsets.union([owners_after.ours, claims.others, {"f:metadata": {}}])
        stripped = answer if claims is update.owners else fieldsets.remove(answer, claims.ours, kept)
        removes = stripped != answer
        whole = fieldsets.with_emptied(stripped, update.body, live, owners_after.everyones)
        after = answer if whole == answer else self._dry_replace(update, whole, dry_run)
        plan = Plan("updated", live, after, body, claims.entries if removes or update.adopts else None)
        if differences(live, after, with_status=not update.target.resource.has_status):
            return plan
        return replace(plan, msg=_ADOPTED) if update.adopts or _ownership_moves(update, owners_after) else UNCHANGED

    def _emptying(self, update: _Update, body: Manifest, dry_run: Write) -> Plan | None:
        """An apply makes null of a custom resource's emptied map or list, and of each parent that holds nothing else.

        Where the schema refuses that, or a parent would go, a patch does the emptying first.
        """
        if kinds.is_built_in(update.target.kind):
            return None
        merged = _estimate(update, update.claims)
        emptied = dict(fieldsets.emptied(update.body, update.live, merged, update.owners.everyones))
        if not emptied:
            return None
        try:
            lost = differences(merged, self._dry_apply(update, body, dry_run))
            if not any(location[:depth] in lost for location in emptied for depth in range(len(location))):
                return None
        except ApiError as error:
            if not refusals.is_invalid(error):
                raise
        after = self._dry_replace(update, merged, dry_run)
        steps = [{"op": "add", "path": pointer(location), "value": empty} for location, empty in emptied.items()]
        self._cluster.patch(update.target.resource, update.live, steps, dry_run)  # the state between must be valid too
        takeover = None if update.claims is update.owners else update.claims.entries
        return Plan("updated", update.live, after, body, takeover, emptying=steps)

    def _dry_apply(self, update: _Update, body: Manifest, dry_run: Write) -> Manifest:
        try:
            return self._cluster.apply(update.target.resource, body, dry_run, self._options.force_conflicts)
        except ApiError as error:
            # The real write comes after the takeover, so the managers that we replace cannot object.
            adopted = {entry["manager"] for entry in update.owners.predecessors(self._options.adopt_managers)}
            if not error.field_conflicts or any(
                refusals.conflicting_manager(cause) not in adopted for cause in error.field_conflicts
            ):
                raise
            return self._cluster.apply(update.target.resource, body, dry_run)

    def _dry_replace(self, update: _Update, whole: Manifest, dry_run: Write) -> Manifest:
        """Ask what defaulting and admission make of this whole object. By a patch, so that RBAC needs no more."""
        whole = without_made_up_addresses(whole, update.body, update.live)
        steps = [{"op": "add", "path": pointer((key,)), "value": value} for key, value in whole.items()]
        steps += [{"op": "remove", "path": pointer((key,))} for key in update.live if key not in whole]
        return self._cluster.patch(update.target.resource, update.live, steps, dry_run)

    def _recreation(self, target: Target, live: Manifest, refusal: ApiError, dry_run: Write) -> Plan:
        advice = None
        if target.kind in kinds.PRECIOUS:
            advice = f"Restore the field: recreate never deletes a {target.resource.kind}."
        elif is_annotated(live, KEEP):
            advice = f"Restore the field: recreate never deletes an object annotated {KEEP}."
        elif not self._options.recreate:
            advice = "Restore the field, or set recreate=true to delete the object and create it again."
        if advice:
            raise SteadyStateError(
                f"{_without_quoted_objects(refusal)}. The object was left as it is. {advice}", "Immutable"
            )
        try:
            self._cluster.create(target.resource, target.manifest, dry_run)
        except ApiError as error:
            if error.reason != "AlreadyExists":
                raise SteadyStateError(
                    f"It was not deleted, because its successor would be refused: {error}", error.reason
                ) from None
        update = self._draft(target, target.manifest, live, Ownership.of(live, self._options.field_manager))
        body = with_metadata(target.manifest, resourceVersion=_ONLY_IF_ABSENT)
        return Plan("recreated", live, _estimate(replace(update, body=target.manifest), update.claims), body)


def _locate(desired: Manifest, paths: list[kinds.Path], known: FieldSet) -> FieldSet:
    return fieldsets.union(fieldsets.locate(desired, path, known) for path in paths)


def _estimate(update: _Update, claims: Ownership) -> Manifest:
    """Merge here, for a prediction, when the server cannot do it yet."""
    known = update.owners.everyones
    kept = fieldsets.union([claims.others, fieldsets.fields_of(update.body, known)])
    merged: Manifest = fieldsets.overlay(fieldsets.remove(update.live, claims.ours, kept), update.body, known or None)
    return merged


def _ownership_moves(update: _Update, after: Ownership) -> bool:
    """An equal body under another field set is written once, or it would need a dry run for ever."""
    ignored = _locate(update.body, update.ignored, fieldsets.union([update.owners.everyones, after.ours]))
    old, new = (fieldsets.subtract(owners.ours, ignored) for owners in (update.owners, after))
    return old != new or (bool(new) and update.owners.our_version != after.our_version)


def _conflict(error: ApiError) -> SteadyStateError:
    fields = "; ".join(
        f"{cause.get('field')} is managed by {refusals.conflicting_manager(cause)}" for cause in error.field_conflicts
    )
    advice = "Set force_conflicts=true to take such fields back, or list them in ignore_fields."
    return SteadyStateError(f"Conflict: {fields}. The object was left as it is. {advice}", "Conflict")


def _without_quoted_objects(error: ApiError) -> str:
    """The server prints the whole refused value, which for a pod template is a page of Go."""
    causes = [(cause.get("field"), cause.get("message", "")) for cause in error.causes]
    return "; ".join(
        f"{field}: {message if len(message) < 400 else message.rpartition('}: ')[2]}" for field, message in causes
    )
