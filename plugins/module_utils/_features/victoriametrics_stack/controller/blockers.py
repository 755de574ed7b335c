"""Deletes an unwanted child early if it stands in the way of a wanted one.

Removals come last, and only if nothing has failed. Without this, such a child would hold up every run.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...._base.data import Manifest, dig, labels_of
from ...._controller.context import Context
from ...._engine import Blocked, EarlyPrune, Options, Target, WriteHook
from . import adoption, removal
from .parent_state import ParentState, active


class Blockers(WriteHook):
    def __init__(self, context: Context, options: Options, families: Sequence[ParentState], adopt: bool) -> None:
        self._context = context
        self._options = options
        self._families = families
        self._adopt = adopt
        self._blockers: dict[ParentState, EarlyPrune] = {}

    def unblock(self, blocked: Sequence[Blocked], may_delete: bool) -> list[Blocked]:
        """Let a node port or an address move between one parent's Services. Return those that are worth a retry."""
        services = [each for each in blocked if each.target.resource.kind == "Service"]
        again: list[Blocked] = []
        for family in active(self._families):
            if own := [each for each in services if each.target.identity in family.targets]:
                with family.failing_alone():
                    again += self._of_family(family).unblock(
                        own, may_delete=True
                    )  # Other parents' failures do not count.
        return again

    def remove_budgets_of(self, family: ParentState, pod: Manifest) -> None:
        """They could refuse its eviction."""
        labels = labels_of(pod).items()
        budgets = _former(family, "PodDisruptionBudget")
        self.remove(
            family,
            [
                each
                for each in budgets
                if dig(each.live, "spec", "selector", "matchLabels", default={}).items() <= labels
            ],
        )

    def remove_autoscalers_of(self, family: ParentState, workload: Target) -> None:
        """They would undo the count that has just been written."""
        autoscalers = _former(family, "HorizontalPodAutoscaler")
        self.remove(
            family, [each for each in autoscalers if dig(each.live, "spec", "scaleTargetRef", "name") == workload.name]
        )

    def remove(self, family: ParentState, children: Sequence[Target]) -> None:
        if not children:
            return
        for child in children:
            del family.former[child.identity]
        due = adoption.released(self._context, children) if self._adopt else children
        removal.delete(self._context, self._options, {family: due})

    def _of_family(self, family: ParentState) -> EarlyPrune:
        def prune(blockers: Sequence[Target]) -> bool:
            self.remove(family, blockers)
            return True

        if family not in self._blockers:
            wanted = list(family.targets.values())
            self._blockers[family] = EarlyPrune(
                self._context.cluster, self._options, wanted, lambda: _former(family, "Service"), prune
            )
        return self._blockers[family]


def _former(family: ParentState, kind: str) -> list[Target]:
    return [each for each in family.former.values() if each.resource.kind == kind]
