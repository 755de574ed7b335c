"""Decides what one object needs, and writes nothing. If managedFields cannot prove it unchanged, a dry run decides."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.fields import fieldsets
from ..._base.fields.managed_fields import Ownership
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..model import Options, Target
from ..plans import UNCHANGED, Plan
from . import recreation, rejections, takeover, untyped
from .applying import plan_apply, plan_beside_busy_writer
from .creation import create, only_if_absent
from .dry_runs import DryRuns
from .fresh_create import FreshCreate
from .partial import raise_if_partial
from .prerequisites import Prerequisites
from .server_defaults import headless_change
from .updates import Update, prepare_update


class Planner:
    def __init__(self, cluster: Cluster, options: Options, prerequisites: Prerequisites) -> None:
        self._cluster = cluster
        self._options = options
        self._prerequisites = prerequisites

    def creation(self, target: Target, dry_run: Write) -> Plan:
        plan = Plan("created", after=target.manifest, body=only_if_absent(target.manifest))
        if not self._options.dry_run:
            return plan
        try:
            answer = create(self._cluster, target.resource, plan.body, dry_run)
        except ApiError as error:
            self._prerequisites.raise_unless_prerequisite_pending(target, error)
            return replace(plan, verified=False)
        self._prerequisites.check_schema(target)
        return replace(plan, as_stored=answer)

    def update(self, target: Target, live: Manifest, dry_run: Write, has_busy_writer: bool = False) -> Plan:
        """`has_busy_writer` says that someone else keeps writing the object between our read and our write."""
        desired = target.policy.adjust_to_live(target.manifest, live)
        options = target.options(self._options, live)
        update = prepare_update(target, desired, live, Ownership.of(live, options.field_manager), options)
        raise_if_partial(update, options)
        server = DryRuns(self._cluster, options, dry_run)
        try:
            plan = _plan_update(server, update, has_busy_writer)
        except ApiError as error:
            return _with_takeover_details(self._plan_after_error(server, update, error), update, self._options)
        if plan is UNCHANGED:
            return plan
        self._prerequisites.check_schema(target)
        return _with_takeover_details(plan, update, self._options)

    def _plan_after_error(self, server: DryRuns, update: Update, error: ApiError) -> Plan:
        if error.field_conflicts:
            raise _conflict_error(error) from None
        if recreation.is_immutable_change(server, update, error):
            return recreation.plan_recreate(server, update, recreation.causes_of(error))
        self._prerequisites.raise_unless_prerequisite_pending(update.target, error)
        return Plan("updated", update.live, update.estimate(), verified=False)


def _plan_update(server: DryRuns, update: Update, has_busy_writer: bool) -> Plan:
    why = update.target.policy.reason_to_recreate(update.live)
    if why := why or headless_change(update.body, update.live, update.owners_after_takeover):
        return recreation.plan_recreate(server, update, why)
    fresh = FreshCreate(server, update)
    try:
        if untyped.has_recorded_fields(update):
            return untyped.plan_for_recorded_fields(server, update)
        if has_busy_writer and update.is_independent_of_live:
            return fresh.with_warning(plan_beside_busy_writer(server, update))
        return fresh.plan(partial(plan_apply, server))
    except ApiError as error:
        return untyped.plan_after_error(server, update, error)


def _with_takeover_details(plan: Plan, update: Update, options: Options) -> Plan:
    """Add what the change means for the object's other managers."""
    before = update.live
    after = plan.after or {}
    declared = fieldsets.fields_of(update.body, update.owners.all_fields)
    warnings = [
        *plan.warnings,
        *takeover.adoption_warnings(update.adopted, declared, before, after, options),
        *update.target.policy.warnings(before),
    ]
    return replace(
        plan, details={"managers": takeover.overridden_managers(update.owners, before, after)}, warnings=warnings
    )


def _conflict_error(error: ApiError) -> SteadyStateError:
    fields = "; ".join(
        f"{cause.get('field')} is managed by {rejections.conflicting_manager(cause)}" for cause in error.field_conflicts
    )
    advice = "Set force_conflicts=true to take such fields back, or list them in ignore_fields."
    return SteadyStateError(f"Conflict: {fields}. The object was left as it is. {advice}", Reason.CONFLICT)
