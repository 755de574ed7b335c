"""Does the engine's work. Many objects are worked on in waves, concurrently, and past any one object's failure."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from .._base import kinds
from .._base.data import Manifest, is_terminating, with_metadata
from .._base.errors import SteadyStateError
from .._base.parallel import in_parallel
from .._cluster.client import Cluster, Write
from .._cluster.discovery import PODS, Resource
from .._cluster.errors import ApiError
from .._cluster.retry import is_conflict_or_gone
from .delete.deletion import Deletion
from .delete.gate import Gate
from .guards import Cause
from .hooks import Blocked, WriteHook
from .model import DEFAULT_PHASE, FIRST_PHASE, UNREAD, Holdings, Options, Position, Target
from .outcomes import Action, Outcome, Outcomes
from .plan import rejections
from .plan.observe import Observer, grouped
from .plan.planner import Planner
from .plan.prerequisites import Prerequisites
from .plan.settled import is_settled
from .report.journal import Journal
from .wait.readiness import pending, reports_nothing
from .wait.waiter import Check, Waiter
from .write.batch import Batch
from .write.blockers import may_be_blocked
from .write.editor import Change, Editor
from .write.handover import Handover
from .write.operator_sdk import OperatorResource
from .write.phases import Phases
from .write.remover import Remover
from .write.writer import Run, Writer

_RETRY_PAUSE = 0.25


class Worker:
    """The methods are documented in `Engine`."""

    def __init__(
        self,
        cluster: Cluster,
        options: Options,
        journal: Journal,
        hooks: Sequence[WriteHook],
        holdings: Holdings | None,
    ) -> None:
        self._cluster = cluster
        self._options = options
        self._hooks = hooks
        self._journal = journal
        self._observer = Observer(cluster, bool(options.namespaces), hooks)
        self._waiter = waiter = Waiter(cluster, options, journal)
        self._operator_resource = OperatorResource(cluster) if cluster.operator_resource else None
        self._prerequisites = Prerequisites(cluster, options, holdings.predictions if holdings else [])
        self._planner = planner = Planner(cluster, options, self._prerequisites)
        self._gate = gate = Gate(cluster, options, waiter, holdings)
        handover = Handover(cluster, gate, holdings.namespace or "default") if holdings else None
        self._run = Run(cluster, options, journal, self._prerequisites, planner, gate, waiter, hooks, handover)
        self._batch = Batch(partial(Writer, self._run), journal, options.concurrency)
        self._remover = Remover(options, journal, gate, waiter, self._batch)
        self._phases = Phases(self._run, self._batch, self._position)
        self._has_counted_departing = False
        self._can_ask_about_records = True

    def apply(self, targets: Sequence[Target], keep: bool) -> list[Target]:
        """Return those that are needed later, each with its resulting object."""
        if self._operator_resource:
            targets = [self._operator_resource.marked(target) for target in targets]
        is_wanted = partial(self._is_needed_later, keep)
        self._phases.waits_for_webhooks = len({target.phase or DEFAULT_PHASE for target in targets}) > 1
        # The first wave decides which kinds are served, so the rest is not read before it.
        is_first = grouped(targets, lambda target: self._position(target).phase == FIRST_PHASE)
        unsettled, applied = self._sort_out(is_first.get(True, []), is_wanted)
        applied += self._phases.apply_waves(unsettled, is_wanted)
        if not self._options.dry_run:
            self._waiter.until_served(
                [target for target in applied if target.kind == kinds.CRD and self._is_unserved(target)]
            )
        unsettled, settled = self._sort_out(is_first.get(False, []), is_wanted)
        self._announce([*self._departing(), *self._recreations_to_count(unsettled)])
        for hook in self._hooks:
            hook.before_later_waves()
        applied = self._phases.apply(unsettled, [*applied, *settled], is_wanted)
        if self._operator_resource and not self._options.dry_run:
            self._operator_resource.start_watches()
        return applied

    def edit(self, target: Target, change: Change, subresource: str, selector: str, may_retry: bool) -> Outcome:
        editor = Editor(self._cluster, self._options, target, change, subresource, selector)
        outcome = editor.edit(may_retry)
        if outcome.after and is_terminating(outcome.after) and not outcome.after["metadata"].get("finalizers"):
            # It went with its last finalizer. In check mode it is still there, and fails a successor's dry run.
            self._prerequisites.note_unblocked(outcome.target)
        return self._journal.pass_on(outcome)

    def delete(self, targets: Sequence[Target], cause: Cause, pruned: Sequence[Target], wait: bool) -> Outcomes:
        if cause is Cause.RECORD:
            return Outcomes(targets, {each.identity: self._delete_record(each) for each in targets})
        requests = [
            *(Deletion(each, cause) for each in self.read(targets)),
            *(Deletion(each, Cause.PRUNE) for each in pruned),
        ]
        if self._operator_resource:
            requests = [replace(each, target=self._operator_resource.guarded(each.target)) for each in requests]
        self._remover.remove(
            requests, wait or self._options.wait, lambda due: self._announce([*due, *self._departing()])
        )
        return self._journal.take([*targets, *pruned])

    def evict(self, pod: Manifest, honour_budgets: bool) -> Outcome:
        outcome = Outcome(Target(PODS, pod), Action.DELETED, before=pod)
        try:
            if not self._options.dry_run:
                self._gate.replace_pod(pod, Write(self._options.field_manager), honour_budgets)
        except SteadyStateError as error:
            if not (isinstance(error, ApiError) and error.after_lost_answer and is_conflict_or_gone(error)):
                outcome = Outcome(outcome.target, Action.FAILED, pod, error=error)
        return self._journal.pass_on(outcome)

    def wait(self, targets: Sequence[Target], until: Check | None) -> Outcomes:
        seen = self._waiter.until_checked(targets, until) if until else self._waiter.until_ready(targets)
        return self._journal.take(targets, seen)

    def foresee(self, target: Target, cause: Cause | None = None) -> Outcome:
        live = target.live
        try:
            if live is UNREAD:
                live = self._cluster.get(target.resource, target.namespace, target.name)
            if live and cause:
                reason = self._gate.skip_reason(target, live, cause)
                return Outcome(target, Action.SKIPPED if reason else Action.DELETED, live, skip_reason=reason)
            if not live or is_terminating(live):
                return Outcome(target, Action.UNCHANGED if cause else Action.CREATED, live)
            trial = replace(target, manifest=with_metadata(target.manifest, ownerReferences=None))
            plan = self._planner.update(trial, live, Write(self._options.field_manager, True, lambda text: None))
        except SteadyStateError as error:
            return Outcome(target, Action.FAILED, error=error)
        return Outcome(target, Action(plan.action), live)

    def store(self, resource: Resource, record: Manifest) -> Manifest:
        target = Target(resource, record)
        deadline = time.monotonic() + self._options.wait_timeout
        while self._can_ask_about_records and not self._prerequisites.will_create_namespace(target.namespace):
            try:
                return self._cluster.apply(resource, record, Write(self._options.field_manager, self._options.dry_run))
            except ApiError as error:
                if not self._is_worth_retrying(Blocked(target, error), deadline):
                    raise
                self._can_ask_about_records = not self._options.dry_run
        return record

    def _is_worth_retrying(self, blocked: Blocked, deadline: float) -> bool:
        if may_be_blocked(blocked.error) and self._phases.unblocked([blocked]):
            return True
        is_patient = self._options.wait or self._phases.waits_for_webhooks
        if not is_patient or not rejections.is_webhook_down(blocked.error):
            return False
        time.sleep(_RETRY_PAUSE)
        return self._options.dry_run or time.monotonic() < deadline

    def _delete_record(self, target: Target) -> Outcome:
        try:
            [deletion] = self._gate.with_effects([Deletion(target, Cause.ABSENT)])
            done = self._gate.send(deletion, Write(self._options.field_manager, self._options.dry_run))
        except SteadyStateError as error:
            return Outcome(target, Action.FAILED, error=error)
        if collected := done.details["collected"]:
            self._journal.warn(f"Deleting it also deletes {', '.join(collected)}.", target.manifest)
        return Outcome(target, Action.DELETED)

    def read(self, targets: Sequence[Target]) -> list[Target]:
        is_unread = grouped(self._observe(targets, lambda target: True), lambda target: target.live is UNREAD)
        return is_unread.get(False, []) + self._batch.run(Writer.read, is_unread.get(True, []))

    def _announce(self, to_delete: Sequence[Target]) -> None:
        for hook in self._hooks:
            hook.will_delete(to_delete)
        self._gate.count(to_delete)

    def _departing(self) -> list[Target]:
        """Return what the task will prune, the first time. Under a limit, what a pod still uses does not count."""
        if self._has_counted_departing:
            return []
        self._has_counted_departing = True
        departing = [target for hook in self._hooks for target in hook.departing()]
        in_use = {} if self._options.max_deletions is None else self._gate.in_use(departing)
        return [target for target in departing if target.identity not in in_use]

    def _recreations_to_count(self, targets: Sequence[Target]) -> list[Target]:
        if self._options.max_deletions is None:
            return []
        candidates = [target for target in targets if target.options(self._options).recreate]
        foreseen = in_parallel(self.foresee, candidates, self._options.concurrency)
        return [each.target for each in foreseen if each.action is Action.RECREATED]

    def _sort_out(
        self, targets: Sequence[Target], is_wanted: Callable[[Target], bool]
    ) -> tuple[list[Target], list[Target]]:
        """Observe all at once. Return those that may need work, and the settled ones whose objects are still needed."""
        settled: list[Target] = []

        def needs_work(target: Target) -> bool:
            live = target.live
            if live is UNREAD or live is None or not self._is_settled(target, live):
                return True
            self._run.note(target, live)
            self._journal.unchanged(target)
            settled.extend(filter(is_wanted, [target]))
            return False

        return self._observe(targets, needs_work), settled

    def _is_settled(self, target: Target, live: Manifest) -> bool:
        if any(hook.must_wait_for_others(target) for hook in self._hooks):
            return False
        return not target.policy.skip_reason(live) and is_settled(target, live, self._options)

    def _is_needed_later(self, keep: bool, target: Target) -> bool:
        live = target.live or target.manifest
        waits = target.options(self._options).wait
        is_awaited = waits and (pending(live) is not None or reports_nothing(live) or bool(target.outgoing))
        return keep or target.kind == kinds.CRD or is_awaited or bool(target.wait_for)

    def _is_unserved(self, crd: Target) -> bool:
        return self._prerequisites.has_written(crd) or pending(crd.live or {}) is not None

    def _position(self, target: Target) -> Position:
        for hook in self._hooks:
            if position := hook.position(target):
                return position
        return target.stage

    def _observe(self, targets: Sequence[Target], needs_work: Callable[[Target], bool]) -> list[Target]:
        def observe(resource: Resource | None) -> list[Target]:
            members = groups[resource]
            return list(filter(needs_work, self._observer.observe(resource, members) if resource else members))

        groups = grouped(
            targets, lambda target: self._prerequisites.readable(target) if target.live is UNREAD else None
        )
        # The server takes longest over workloads, so it starts on those while the other kinds are compared.
        order = sorted(groups, key=lambda resource: groups[resource][0].kind not in kinds.POD_SPECS)
        found = dict(zip(order, in_parallel(observe, order, self._options.concurrency)))
        return [target for resource in groups for target in found[resource]]
