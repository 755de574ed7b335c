"""Takes all rollouts forward together, within one time limit, so that no parent holds up another."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ...._base.data import Manifest, is_terminating, uid_of
from ...._base.reasons import Reason
from ...._engine import MAX_SINGLE_GETS
from . import pvcs as pvcs
from . import statuses
from .blockers import Blockers
from .child_objects import Writing
from .lists import Lists
from .parent_state import ParentState, active
from .rollout import Rollout

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class Rollouts:
    def __init__(self, writing: Writing, blockers: Blockers, families: Sequence[ParentState], seconds: float) -> None:
        self._writing = writing
        self._context = context = writing.context
        self._deadline = time.monotonic() + seconds
        self._rollouts = [
            Rollout(context, writing.engine, blockers, family, seconds > 0) for family in active(families)
        ]

    def advance(self, lists: Lists, among: Sequence[Rollout] | None = None) -> None:
        """Take each rollout as far as it goes without waiting."""
        rollouts = self._rollouts if among is None else among
        while rollouts := [each for each in rollouts if each.family.is_active]:
            due = []
            for rollout in rollouts:
                with rollout.family.failing_alone():
                    due += [(rollout.family, target) for target in rollout.due(lists)]
            self._writing.apply(due, lists)
            moving = []
            for rollout in (each for each in rollouts if each.family.is_active):
                with rollout.family.failing_alone():
                    moving += [rollout] if rollout.advance(lists) else []
            rollouts = moving

    def wait(self) -> None:
        pause = _FIRST_PAUSE
        while not self._context.dry_run and (left := self._deadline - time.monotonic()) > 0:
            if not (waiting := [each for each in self._rollouts if each.family.is_active and each.family.waits_for]):
                break
            for rollout in waiting:
                self._announce(rollout.family)
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            self.advance(self._look_again([each.family for each in waiting]), waiting)
        for rollout in self._rollouts:
            why = str(rollout.family.failure or rollout.family.waits_for).rstrip(".")
            for target in rollout.held_back:
                self._context.report.skipped(
                    target.manifest, Reason.NOT_STARTED, f"It was not applied: {why}.", warn=False
                )

    def _look_again(self, families: Sequence[ParentState]) -> Lists:
        """Stop work on a parent that has changed, since a newer run may be at it already."""
        context = self._context
        namespaces = sorted({family.parent.namespace for family in families})
        scopes = namespaces if context.namespaces or len(namespaces) <= MAX_SINGLE_GETS else context.scopes
        parents, lists = Lists(context.cluster, scopes, selector=""), Lists(context.cluster, scopes)
        for family in families:
            with family.failing_alone():
                live = parents.named_in(family.resource, family.parent.namespace).get(family.parent.name)
                family.is_outdated = not live or _state(live) != _state(family.parent.manifest)
                if family.growing and not family.is_outdated:
                    pvcs.bring_up_to_date(context, family, lists)
        return lists

    def _announce(self, family: ParentState) -> None:
        """Others can tell from the status that a change is under way."""
        if family.has_changed and not family.is_announced:
            family.is_announced = True
            self._context.report.progress(f"{family.parent}: {family.waits_for}.")
            with family.failing_alone():
                statuses.write_parent(self._context, family)


def _state(parent: Manifest) -> tuple[str, int, bool]:
    return uid_of(parent), parent["metadata"]["generation"], is_terminating(parent)
