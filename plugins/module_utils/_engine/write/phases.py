"""Applies objects phase by phase, and wave by wave inside a phase."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..._base import kinds
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..hooks import Blocked
from ..model import FIRST_PHASE, UNREAD, Position, SkipReason, Target
from ..plan import rejections
from ..plan.observe import grouped
from .batch import Batch
from .blockers import may_be_blocked
from .writer import Run, Writer

_RETRY_PAUSE = 0.25
_WEBHOOK_LAG_SECONDS = 1  # The server starts to call a new webhook within this time.


class Phases:
    """`is_wanted` says whether the caller needs an object back once it is applied."""

    def __init__(self, run: Run, batch: Batch, position: Callable[[Target], Position]) -> None:
        self._run = run
        self._batch = batch
        self._position = position
        self.waits_for_webhooks = False

    def apply(
        self, unsettled: Sequence[Target], settled: Sequence[Target], is_wanted: Callable[[Target], bool]
    ) -> list[Target]:
        """Write the unsettled objects, and wait for each phase before the next. A failure stops the later phases."""
        to_write, to_check = (
            grouped(each, lambda target: self._position(target).phase) for each in (unsettled, settled)
        )
        done: list[Target] = []
        has_failed = False
        for phase in sorted({*to_write, *to_check}):
            if has_failed:
                done += to_check.get(phase, [])
                self._hold_back(to_write.get(phase, []), "an earlier phase has failed")
                continue
            done += self._until_ready(self._apply_phase(to_write.get(phase, []), to_check.get(phase, []), is_wanted))
            # A CRD or a Namespace that fails stops only what needs it, as any other object of one phase does.
            has_failed = phase != FIRST_PHASE and self._run.journal.has_failures
        return done

    def apply_waves(self, targets: Sequence[Target], is_wanted: Callable[[Target], bool]) -> list[Target]:
        """An object that meets a webhook which is not up is tried again at the end, since a later wave may start it."""
        done: list[Target] = []
        early: list[Target] = []
        waves = grouped(targets, self._position)
        for position in sorted(waves):
            self._run.gate.forget_dependents()
            done += self._apply_wave(waves[position], is_wanted, early)
        early = [replace(target, live=UNREAD) for target in early]
        seconds = self._run.options.wait_timeout
        return done + self._batch.run_until(Writer.apply, early, rejections.is_webhook_down, seconds)

    def unblocked(self, blocked: Sequence[Blocked]) -> list[Blocked]:
        """Clear what stands in the way of these writes, and return those that are worth another try."""
        hooks = self._run.hooks if blocked else ()
        again = [each for hook in hooks for each in hook.unblock(blocked, not self._run.journal.has_failures)]
        if self._run.options.dry_run:
            return [each for each in again if self._run.prerequisites.note_unblocked(each.target)]
        if again:
            time.sleep(_RETRY_PAUSE)
        return again

    def _apply_phase(
        self, targets: Sequence[Target], settled: Sequence[Target], is_wanted: Callable[[Target], bool]
    ) -> list[Target]:
        is_judged = grouped(targets, lambda target: self._position(target).wave == kinds.AFTER_WEBHOOKS)
        first, judged = is_judged.get(False, []), is_judged.get(True, [])
        done = [*settled, *self.apply_waves(first, is_wanted)]
        if not judged:
            return done
        is_server = grouped(done, lambda target: target.serves_webhook)
        servers = self._until_ready(is_server.get(True, []))
        done = is_server.get(False, []) + [
            replace(each, overrides={**each.overrides, "wait": False}) for each in servers
        ]
        needed = [each for each in [*first, *settled] if each.serves_webhook or kinds.is_admission(each.kind)]
        if any(self._run.journal.has_failed(each) for each in needed):
            self._hold_back(judged, "the webhook that must judge it is not ready")
            return done
        if any(kinds.is_admission(target.kind) for target in first) and not self._run.options.dry_run:
            time.sleep(_WEBHOOK_LAG_SECONDS)
        return done + self.apply_waves(judged, is_wanted)

    def _apply_wave(
        self, targets: Sequence[Target], is_wanted: Callable[[Target], bool], early: list[Target]
    ) -> list[Target]:
        done: list[Target] = []
        blocked: list[Blocked] = []

        def defer(target: Target, error: SteadyStateError) -> bool:
            is_deferred = may_be_blocked(error) or self._may_outwait(target, error)
            if is_deferred:
                blocked.append(Blocked(target, error))
            return is_deferred

        while targets:
            done += self._batch.run(Writer.apply, targets, is_wanted, defer)
            again = {each.target.identity: each.target for each in self.unblocked(blocked)}
            for target, error in blocked:
                if target.identity in again:
                    continue
                if not self._may_outwait(target, error):
                    self._batch.fail(target, error)
                    continue
                if self._run.options.dry_run:
                    self._run.prerequisites.note_unblocked(target)
                early.append(target)
            targets = [replace(target, live=UNREAD) for target in again.values()]
            blocked.clear()
        return done

    def _may_outwait(self, target: Target, error: SteadyStateError) -> bool:
        is_patient = self.waits_for_webhooks or target.options(self._run.options).wait
        return is_patient and rejections.is_webhook_down(error)

    def _until_ready(self, targets: Sequence[Target]) -> list[Target]:
        """Wait for those that are to be waited for. Return all as they were last seen."""
        run = self._run
        is_awaited = grouped(targets, lambda target: target.options(run.options).wait and not run.options.dry_run)

        def on_pending(target: Target, why: str) -> None:
            for hook in run.hooks:
                hook.note_pending(target, why, not run.journal.has_failures)

        awaited = run.waiter.until_ready(is_awaited.get(True, []), on_pending)
        for target in awaited:
            run.note(target, target.live)
        return is_awaited.get(False, []) + awaited

    def _hold_back(self, targets: Sequence[Target], why: str) -> None:
        for target in targets:
            self._run.journal.skipped(
                target, SkipReason(Reason.NOT_STARTED, f"It was not applied, because {why}.", warn=False)
            )
