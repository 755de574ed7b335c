"""Deletes many objects: custom objects first, while their operators still run, and then the rest in reverse order."""

from __future__ import annotations

from collections.abc import Sequence

from ..._data import describe, is_terminating, some_of
from ..._errors import SteadyStateError
from .. import kinds
from ..apply.batch import Act, Batch
from ..apply.writer import Writer
from ..model import Options, Target
from ..plan import rejections
from ..plan.observe import grouped
from ..report.report import Report
from ..wait.waiter import Waiter
from .deletion import Deletion
from .gate import Gate
from .guards import Cause

_WEBHOOK_LAG = 10  # seconds within which a server stops calling a webhook whose configuration is gone


class Remover:
    def __init__(self, options: Options, report: Report, gate: Gate, waiter: Waiter, batch: Batch) -> None:
        self._options = options
        self._report = report
        self._gate = gate
        self._waiter = waiter
        self._batch = batch

    def remove(self, requests: Sequence[Deletion], wait: bool) -> None:
        """Each target must have been read. Outcomes go to the report; passing max_deletions is raised."""
        due, leaving = self._sort_out(requests)
        self._gate.count(each.target for each in due)
        self._gate.forget_dependents()
        try:
            deletions = {each.target.identity: each for each in self._gate.with_effects(due)}
        except SteadyStateError as error:
            for each in due:
                self._report.failed(each.target.manifest, error, each.live)
            return

        def delete(writer: Writer) -> None:
            writer.delete(deletions[writer.target.identity])

        customs = [each.target for each in due if kinds.is_custom(each.target.kind)]
        rest = [each.target for each in due if not kinds.is_custom(each.target.kind)]
        deleted, rest = self._delete_custom_objects(delete, customs, rest)
        left = deleted + leaving
        if any(kinds.may_serve_an_operator(target.kind) for target in rest):
            held = self._batch.failed_among(customs) + self._await([t for t in left if kinds.is_custom(t.kind)])
            if held:
                self._hold_back(rest, held)
                return
            left = [target for target in left if not kinds.is_custom(target.kind)]
        waves = grouped(rest, lambda target: kinds.wave_of(target.kind))
        for number in sorted(waves, reverse=True):
            left += self._batch.run(delete, waves[number])
        if wait:
            self._await(left)

    def _sort_out(self, requests: Sequence[Deletion]) -> tuple[list[Deletion], list[Target]]:
        """Report what needs no delete. Return the deletes that are due, and the objects that are going already."""
        due, leaving = [], []
        for each in requests:
            live = each.target.live
            if live and (skip_reason := self._gate.skip_reason(each.target, live, each.cause)):
                if each.cause is Cause.ABSENT or not is_terminating(live):
                    self._report.skipped(each.target.manifest, *skip_reason)
            elif live and not is_terminating(live):
                due.append(each)
            else:
                self._report.unchanged()
                leaving += [each.target] if live else []
        return due, leaving

    def _delete_custom_objects(
        self, delete: Act, customs: list[Target], rest: list[Target]
    ) -> tuple[list[Target], list[Target]]:
        """Return what was deleted, and what remains of `rest`. A dead webhook of the same batch goes ahead of them."""
        refused: list[Target] = []
        dead: dict[str, Target] = {}

        def is_for_a_dead_webhook(target: Target, error: SteadyStateError) -> bool:
            hooks = [each for each in rest if rejections.could_not_call(error, each.live or {})]
            dead.update({describe(each.manifest): each for each in hooks})
            refused.extend([target] if hooks else [])
            return bool(hooks)

        deleted = self._batch.run(delete, customs, defer=is_for_a_dead_webhook)
        if not refused:
            return deleted, rest
        deleted += self._batch.run(delete, list(dead.values()))
        if self._options.dry_run:
            for target in refused:
                self._report.changed("deleted", target.live, None, verified=False)
        else:
            deleted += self._batch.run_until(delete, refused, rejections.is_webhook_failure, _WEBHOOK_LAG)
        return deleted, [target for target in rest if describe(target.manifest) not in dead]

    def _await(self, targets: Sequence[Target]) -> list[Target]:
        """Wait until the objects are gone, and return those that are not."""
        return [] if self._options.dry_run else self._waiter.until_gone([each for each in targets if each.live])

    def _hold_back(self, targets: Sequence[Target], held: Sequence[Target]) -> None:
        names = some_of(sorted(describe(target.manifest) for target in held))
        for target in targets:
            why = f"It stays until {names} is gone, since an operator may need it to clean up. Run again then."
            self._report.skipped(target.manifest, "HeldBack", why, warn=False)
