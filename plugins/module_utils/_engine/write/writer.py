"""Brings one object to its desired state, or deletes it, and starts over when someone else gets there first."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..._base import kinds
from ..._base.data import Manifest, annotations_of, describe, is_terminating, owner_references_of, uid_of
from ..._base.errors import SteadyStateError
from ..._base.fields.compare import differences
from ..._base.masking import scrubbed
from ..._base.quick_dataclass import dataclass
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..._cluster.retry import retry_on_conflict
from ..delete.deletion import Deletion
from ..delete.gate import Gate
from ..guards import Cause
from ..hooks import WriteHook
from ..model import RECREATING, UNREAD, Options, SkipReason, Target
from ..outcomes import Action, Outcome
from ..plan.planner import Planner
from ..plan.prerequisites import Prerequisites
from ..plan.recreation import successor_of
from ..plan.settled import is_settled
from ..plans import UNCHANGED, Plan
from ..report.journal import Journal
from ..wait.causes import why_it_lingers
from ..wait.pods import outgoing_containers
from ..wait.waiter import Waiter
from .handover import Handover, as_if_finished, marked
from .sending import Sender

T = TypeVar("T")
_SCHEMA_POLL = 0.25
_CONFLICTS_OF_A_BUSY_WRITER = 3
_NOTHING_TO_PATCH = SkipReason(Reason.NOT_FOUND, "It does not exist, and state=patched creates nothing.")
_NAMESAKE = SkipReason(Reason.NOT_IN_SET, "It was made again while this run was pruning, and stays.", warn=False)


@dataclass
class Run:
    """What the writers of one engine share."""

    cluster: Cluster
    options: Options
    journal: Journal
    prerequisites: Prerequisites
    planner: Planner
    gate: Gate
    waiter: Waiter
    hooks: Sequence[WriteHook] = ()
    handover: Handover | None = None

    def note(self, target: Target, live: Manifest | None) -> None:
        for hook in self.hooks:
            hook.note(target, live)


class Writer:
    """Works on one object. Each public method reports the outcome or raises; `live` is then the object as last seen."""

    def __init__(self, run: Run, target: Target) -> None:
        self._cluster = run.cluster
        self._options = target.options(run.options)
        self._of_task = run.options
        self._planner = run.planner
        self._prerequisites = run.prerequisites
        self._journal = run.journal
        self._gate = run.gate
        self._waiter = run.waiter
        self._hooks = run.hooks
        self._handover = run.handover
        self._note = run.note
        self.target = target
        self._live = target.live
        # A write whose answer was lost may have happened. If the next look finds nothing to do, it did.
        self._unconfirmed: Plan | None = None
        self._write = Write(run.options.field_manager, run.options.dry_run, self._warn)
        self._dry_run = Write(run.options.field_manager, True, self._warn)
        self._sender = Sender(run.cluster, target, self._write, run.options.force_conflicts)
        self._conflicts = 0
        self._warnings: list[str] = []
        self.is_skipped = False
        self.outgoing = target.outgoing

    @property
    def live(self) -> Manifest | None:
        return None if self._live is UNREAD else self._live

    def read(self) -> None:
        self._read(self._cluster.get)

    def apply(self) -> None:
        def skip_reason(live: Manifest | None) -> SkipReason | None:
            if live is None:
                return _NOTHING_TO_PATCH if self._options.patch_only else None
            return self.target.policy.skip_reason(live)

        try:
            self._until_settled(self._apply, skip_reason)
        finally:
            self._note(self.target, self.live)

    def delete(self, deletion: Deletion) -> None:
        def skip_reason(live: Manifest | None) -> SkipReason | None:
            if live is None:
                return None
            is_namesake = deletion.cause is not Cause.ABSENT and uid_of(live) != uid_of(deletion.live)
            return self._gate.skip_reason(self.target, live, deletion.cause) or (_NAMESAKE if is_namesake else None)

        self._until_settled(partial(self._delete, deletion), skip_reason)

    def _until_settled(
        self, attempt: Callable[[], Plan | SkipReason], guard: Callable[[Manifest | None], SkipReason | None]
    ) -> None:
        if self._live is UNREAD:
            self.read()

        def unless_skipped(is_retry: bool) -> None:
            if is_retry:
                self._conflicts += 1
                self._read(self._cluster.get_current)
            result = guard(self._live) or attempt()
            if isinstance(result, SkipReason):
                self._journal.skipped(self.target.with_live(self._live), result)
                self.is_skipped = True
            else:
                self._record(result)

        while True:
            try:
                retry_on_conflict(unless_skipped)
                return
            except ApiError as error:
                if not self._prerequisites.is_lagging(self.target, error):
                    raise
            # The server still validates by the CRD that this run has just replaced.
            time.sleep(_SCHEMA_POLL)
            self._read(self._cluster.get_current)

    def _read(self, get: Callable[..., Manifest | None]) -> None:
        resource = self._prerequisites.readable(self.target)
        self._live = get(resource, self.target.namespace, self.target.name) if resource else None

    def _apply(self) -> Plan | SkipReason:
        if self._live and is_terminating(self._live):
            if self._options.patch_only or not (self._options.wait or _is_being_orphaned(self._live)):
                raise _terminating(self._live, "Run again once it is gone, or set wait=true.")
            if self._options.dry_run:
                return Plan("created", after=self.target.manifest, verified=False)
            self._wait_until_gone(self._live)
        return self._update(self._live) if self._live else self._create()

    def _create(self) -> Plan | SkipReason:
        if reason := self.target.policy.reason_not_to_write(None):
            return reason
        predecessor = self._handover.recall(self.target, self._options) if self._handover else None
        target = self._bound(predecessor)
        if predecessor:
            target = replace(target, manifest=successor_of(predecessor, target.manifest, self._options.ignore_fields))
        plan = self._amended(target, self._planner.creation(target, self._dry_run))
        self._send(plan, partial(self._carry_out, replace(plan, body=marked(plan.body)) if predecessor else plan))
        if predecessor:
            self._unconfirmed = plan
            self._finish_handover()
        return plan

    def _update(self, live: Manifest) -> Plan | SkipReason:
        target = self._bound(live)
        if is_settled(target, live, self._of_task):
            return self._change_by_sparing(live)
        has_busy_writer = self._conflicts >= _CONFLICTS_OF_A_BUSY_WRITER
        plan = self._planner.update(target, live, self._dry_run, has_busy_writer)
        if plan.action != "recreated" and self._finish_handover():
            self._journal.note_side_effect(f"{describe(live)}: its unfinished recreate is tidied up.")
            if not self._options.dry_run:
                return self._update(self._live or live)
            plan = as_if_finished(plan)
        if plan is UNCHANGED:
            return self._change_by_sparing(live)
        if reason := target.policy.reason_not_to_write(live):
            return reason
        plan = self._amended(target, plan)
        if plan.action == "recreated":
            return self._recreate(target, plan)
        self._send(plan, partial(self._carry_out, plan))
        return plan

    def _bound(self, live: Manifest | None) -> Target:
        target = self.target
        for hook in self._hooks:
            target = hook.bound(target, live)
        return target

    def _amended(self, target: Target, plan: Plan) -> Plan:
        for hook in self._hooks:
            plan = hook.amended(target, plan)
        return plan

    def _finish_handover(self) -> bool:
        if not (self._handover and self._live and RECREATING in annotations_of(self._live)):
            return False
        self._live = self._handover.finish(self.target, self._live, self._write)
        return True

    def _change_by_sparing(self, live: Manifest) -> Plan:
        """The recreate of a former owner may have removed the reference that this update was going to remove."""
        change = self._gate.change_by_sparing(live)
        return Plan("updated", *change) if change else UNCHANGED

    def _carry_out(self, plan: Plan) -> None:
        if self._options.dry_run:
            self._live = plan.after
        elif plan.before is None:
            self._live = self._sender.create(plan.body)
        else:
            for written in self._sender.update(plan):
                self._live = written
                self._unconfirmed = plan  # If a later write meets a conflict, the object has still been changed.

    def _recreate(self, target: Target, plan: Plan) -> Plan:
        old, successor = plan.before or {}, plan.body
        self._gate.count([self.target])
        [deletion] = self._gate.with_effects([Deletion(replace(self.target, live=old), Cause.RECREATE, plan.body)])
        if self._handover and self._handover.is_needed(target, old, self._options):
            old, successor = self._handover.begin(target, old, self._options, self._write), marked(successor)
            deletion = replace(deletion, target=replace(self.target, live=old))
        plan = self._remove(deletion, plan) or _with_effects(plan, deletion)
        if self._options.dry_run:
            self._live = plan.body
            return plan
        try:
            self._wait_until_gone(old)
            self._live = self._sender.create_successor(successor)
        except SteadyStateError as error:
            if isinstance(error, ApiError) and error.is_stale:
                self._unconfirmed = plan
                raise
            self._journal.note_side_effect(f"{describe(old)} was deleted to be created again.")
            raise SteadyStateError(
                f"It was deleted to be created again, which the next run does: {error}", error.reason
            ) from error
        self._unconfirmed = plan
        self._finish_handover()
        return plan

    def _delete(self, deletion: Deletion) -> Plan:
        live = self._live
        if live is None or is_terminating(live):
            # The collector may have been quicker, once an owner of the same batch was deleted.
            return (
                _with_effects(Plan("deleted", deletion.live), deletion)
                if owner_references_of(deletion.live)
                else UNCHANGED
            )
        if uid_of(live) == uid_of(deletion.live):
            deletion = replace(deletion, target=replace(self.target, live=live))
        else:
            self._gate.forget_dependents()
            [deletion] = self._gate.with_effects([Deletion(replace(self.target, live=live), deletion.cause)])
        if plan := self._remove(deletion, Plan("deleted", live)):
            return plan
        self._live = None
        return self._delete(deletion)

    def _remove(self, deletion: Deletion, plan: Plan) -> Plan | None:
        """Return the plan with what the delete did to other objects, or None if someone else had deleted the object."""
        expected = _with_effects(plan, deletion)
        if deletion.unlisted_warning:
            self._journal.warn(deletion.unlisted_warning)
        try:
            return _with_effects(plan, self._send(expected, partial(self._gate.send, deletion, self._write)))
        except ApiError as error:
            if error.code != 404:
                raise
            return expected if error.after_lost_answer else None

    def _send(self, plan: Plan, write: Callable[[], T]) -> T:
        try:
            return write()
        except ApiError as error:
            if error.after_lost_answer:
                self._unconfirmed = plan
            raise

    def _wait_until_gone(self, old: Manifest) -> None:
        [(seen, state)] = self._waiter.watch_deletion([replace(self.target, live=old)])
        self._live = seen.live
        if state:
            advice = f"It was still there after {self._options.wait_timeout:g} s (wait_timeout)."
            raise _terminating(seen.live or old, advice)

    def _record(self, plan: Plan) -> None:
        plan = (self._unconfirmed or plan) if plan is UNCHANGED else plan
        # The outcome must not keep the object alive, since a run may have thousands.
        target = self.target.with_live(UNREAD)
        if plan is UNCHANGED:
            self._journal.unchanged(target, self._warnings)
            return
        resource, before, after = target.resource, plan.before, plan.after
        if target.kind == kinds.POD and before and self.live:
            self.outgoing = outgoing_containers(before, self.live)
        outcome = Outcome(
            target,
            Action(plan.action),
            changed=differences(before, after, with_status=not resource.has_status) if before and after else (),
            before=before,
            after=after,
            is_verified=plan.verified and not self._cluster.is_predicted(resource, target.manifest),
            remark=plan.msg,
            details=plan.details,
            warnings=[*self._warnings, *(scrubbed(warning, self.live) for warning in plan.warnings)],
        )
        self._journal.add(outcome)
        self._prerequisites.note(self.target, plan)
        self._cluster.note_unsent(resource, before, plan.as_stored or after, self._write.manager)
        if before and after and self._options.dry_run:
            is_recreated = plan.action == "recreated"
            self._gate.note_prediction(before, plan.body if is_recreated else after, is_recreated)

    def _warn(self, text: str) -> None:
        """The report hears it at once, since the write may yet fail."""
        self._warnings.append(scrubbed(text, self.live))
        self._journal.warn(self._warnings[-1], self.target.manifest)


def _with_effects(plan: Plan, deletion: Deletion) -> Plan:
    return replace(plan, details={**plan.details, **deletion.details}, warnings=[*plan.warnings, *deletion.warnings])


def _is_being_orphaned(live: Manifest) -> bool:
    """A recreate that was cut off leaves this, and the garbage collector ends it in a moment."""
    return bool(live["metadata"].get("finalizers") == ["orphan"])


def _terminating(live: Manifest, advice: str) -> SteadyStateError:
    finalizers = live["metadata"].get("finalizers")
    why = f"finalizers: {', '.join(finalizers)}" if finalizers else why_it_lingers(live)
    return SteadyStateError(
        f"It is being deleted (terminating; {why}), so nothing was applied. {advice}", Reason.TERMINATING
    )
