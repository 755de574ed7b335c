"""Deletes many objects, in reverse order. In each phase custom objects go first, while their operators still run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.data import describe, is_terminating, some_of, uid_of
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..delete.deletion import Deletion
from ..delete.gate import Gate
from ..guards import Cause
from ..model import DEFAULT_PHASE, FIRST_PHASE, Options, Phase, SkipReason, Target, annotated_phase
from ..outcomes import Action, Outcome
from ..plan import rejections
from ..plan.observe import grouped
from ..report.journal import Journal
from ..wait.waiter import Waiter
from .batch import Act, Batch
from .writer import Writer

_WEBHOOK_LAG_SECONDS = 10  # The server stops calling a webhook within this time after its configuration is deleted.


class Remover:
    def __init__(self, options: Options, journal: Journal, gate: Gate, waiter: Waiter, batch: Batch) -> None:
        self._options = options
        self._journal = journal
        self._gate = gate
        self._waiter = waiter
        self._batch = batch

    def remove(self, requests: Sequence[Deletion], wait: bool, announce: Callable[[list[Target]], None]) -> None:
        """Delete targets that have been read, and record each outcome. `announce` gets those to go, and may raise."""
        due, terminating = self._partition(requests)
        in_use = self._gate.in_use([each.target for each in due])
        for target in (each.target for each in due if each.target.identity in in_use):
            self._journal.skipped(target, in_use[target.identity])
        due = [each for each in due if each.target.identity not in in_use]
        announce([each.target for each in due])
        self._gate.forget_dependents()
        try:
            deletions = {each.target.identity: each for each in self._gate.with_effects(due)}
        except SteadyStateError as error:
            for each in due:
                self._journal.failed(each.target, error)
            return
        if unseen := self._gate.check_contents(list(deletions.values())):
            self._journal.warn(
                f"What the deleted Namespaces hold of {some_of(unseen)} is not known: those cannot be listed."
            )

        def delete(writer: Writer) -> None:
            writer.delete(deletions[writer.target.identity])

        # CRDs and Namespaces are the last wave of the last phase to go.
        first = min((_phase_of(each.target) for each in due), default=DEFAULT_PHASE)
        phases = grouped(
            [each.target for each in due],
            lambda target: first if target.stage.phase == FIRST_PHASE else _phase_of(target),
        )
        left = sorted(phases)
        while True:
            targets = phases[left.pop()] if left else []
            earlier = [target for phase in left for target in phases[phase]]
            if held := self._remove_phase(delete, targets, terminating, earlier, wait):
                self._report_held_back(earlier, held)
            if held or not left:
                return
            terminating = []

    def _remove_phase(
        self, delete: Act, targets: list[Target], terminating: list[Target], earlier: list[Target], wait: bool
    ) -> list[Target]:
        """Return the objects that have not gone, so that the `earlier` phases must stay."""
        custom_resources = [target for target in targets if kinds.is_custom(target.kind)]
        rest = [target for target in targets if not kinds.is_custom(target.kind)]
        deleted, rest = self._delete_custom_objects(delete, custom_resources, rest)
        to_wait_for = deleted + terminating
        if any(kinds.may_be_needed_by_operator(target.kind) for target in rest):
            held = self._failed_among(custom_resources) + self._wait_until_gone(
                [t for t in to_wait_for if kinds.is_custom(t.kind)]
            )
            if held:
                self._report_held_back(rest, held)
                return held
            to_wait_for = [target for target in to_wait_for if not kinds.is_custom(target.kind)]
        waves = grouped(rest, lambda target: kinds.wave_of(target.kind))
        for number in sorted(waves, reverse=True):
            to_wait_for += self._batch.run(delete, waves[number])
        task_options = replace(self._options, wait=wait or bool(earlier))
        staying = self._wait_until_gone([target for target in to_wait_for if target.options(task_options).wait])
        return list({each.identity: each for each in [*self._failed_among(targets), *staying]}.values())

    def _partition(self, requests: Sequence[Deletion]) -> tuple[list[Deletion], list[Target]]:
        """Report the objects that need no delete. Return the deletes to send, and the terminating objects."""
        due = []
        terminating = []
        for each in requests:
            live = each.target.live
            if not live:
                self._journal.unchanged(each.target)
            elif skip_reason := self._gate.skip_reason(each.target, live, each.cause):
                if each.cause is not Cause.PRUNE or not is_terminating(live):
                    self._journal.skipped(each.target, skip_reason)
            elif is_terminating(live):
                self._journal.unchanged(each.target)
                terminating.append(each.target)
            else:
                due.append(each)
        return due, terminating

    def _delete_custom_objects(
        self, delete: Act, custom_resources: list[Target], rest: list[Target]
    ) -> tuple[list[Target], list[Target]]:
        """Delete the custom resources. Return what was deleted, and what remains of `rest`.

        If a webhook that is down blocks them, and its configuration is in `rest`, that is deleted first.
        """
        rejected: list[Target] = []
        unreachable_webhooks: dict[str, Target] = {}

        def defer_if_webhook_is_down(target: Target, error: SteadyStateError) -> bool:
            hooks = [each for each in rest if rejections.webhook_was_unreachable(error, each.live or {})]
            unreachable_webhooks.update({describe(each.manifest): each for each in hooks})
            if hooks:
                rejected.append(target)
            return bool(hooks)

        deleted = self._batch.run(delete, custom_resources, defer=defer_if_webhook_is_down)
        if not rejected:
            return deleted, rest
        deleted += self._batch.run(delete, list(unreachable_webhooks.values()))
        if self._options.dry_run:
            for target in rejected:
                self._journal.add(Outcome(target, Action.DELETED, before=target.live, is_verified=False))
                self._gate.deleted.add(uid_of(target.live or target.manifest))
        else:
            deleted += self._batch.run_until(delete, rejected, rejections.is_webhook_failure, _WEBHOOK_LAG_SECONDS)
        return deleted, [target for target in rest if describe(target.manifest) not in unreachable_webhooks]

    def _failed_among(self, targets: Sequence[Target]) -> list[Target]:
        return list(filter(self._journal.has_failed, targets))

    def _wait_until_gone(self, targets: Sequence[Target]) -> list[Target]:
        """Wait until the objects are gone, and return those that are not."""
        return [] if self._options.dry_run else self._waiter.until_gone([each for each in targets if each.live])

    def _report_held_back(self, targets: Sequence[Target], held: Sequence[Target]) -> None:
        names = some_of(sorted(describe(target.manifest) for target in held))
        for target in targets:
            why = f"It stays until {names} is gone, which may need it until then. Run again then."
            self._journal.skipped(target, SkipReason(Reason.HELD_BACK, why, warn=False))


def _phase_of(target: Target) -> Phase:
    """A pruned member is in no input, so only its annotation can tell."""
    phase = annotated_phase(target.live or {}) if target.phase is None else target.phase
    return phase or DEFAULT_PHASE
