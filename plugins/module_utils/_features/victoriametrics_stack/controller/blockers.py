"""Deletes an unwanted child early if it stands in the way of a wanted one.

Removals come last, and only if nothing has failed. Without this, such a child would hold up every run.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...._base.data import Manifest, dig, labels_of
from ...._base.errors import SteadyStateError
from ...._controller.context import Context
from ...._engine import Blocked, EarlyPrune, Engine, Identity, Options, Target, WriteHook
from . import adoption, removal
from .desired_objects import Desired
from .failures import failing_alone


class Blockers(WriteHook):
    def __init__(self, context: Context, options: Options, parents: Sequence[Desired], adopt: bool) -> None:
        self._context = context
        self._options = options
        self._engine = Engine(context.cluster, options, context.report)
        self._parents = parents
        self._adopt = adopt
        self._early_prunes: dict[Desired, EarlyPrune] = {}
        self._removed: set[Identity] = set()
        self._failures: dict[Desired, SteadyStateError] = {}

    def unblock(self, blocked: Sequence[Blocked], may_delete: bool) -> list[Blocked]:
        """Let a node port or an address move between one parent's Services. Other parents' failures do not count."""
        services = [each for each in blocked if each.target.resource.kind == "Service"]
        again: list[Blocked] = []
        for desired in self._parents:
            own = [each for each in services if each.target.identity in desired.targets]
            if own and desired not in self._failures:
                with failing_alone(partial(self._failures.setdefault, desired)):
                    again += self._early_prune(desired).unblock(own, may_delete=True)
        return again

    def failure_of(self, desired: Desired) -> SteadyStateError | None:
        """Return why a Service could not be unblocked."""
        return self._failures.get(desired)

    def remaining(self, desired: Desired, kind: str = "") -> list[Target]:
        """Return the former children that have not gone early, of one kind or of all."""
        return [
            each for each in desired.former if each.identity not in self._removed and kind in ("", each.resource.kind)
        ]

    def remove_budgets_of(self, desired: Desired, pod: Manifest) -> None:
        """They could refuse its eviction."""

        def covers_pod(budget: Target) -> bool:
            selector: Manifest = dig(budget.live, "spec", "selector", "matchLabels", default={})
            return selector.items() <= labels_of(pod).items()

        self._remove(list(filter(covers_pod, self.remaining(desired, "PodDisruptionBudget"))))

    def remove_autoscalers_of(self, desired: Desired, workload: Target) -> None:
        """They would undo the count that has just been written."""
        autoscalers = self.remaining(desired, "HorizontalPodAutoscaler")
        self._remove(
            [each for each in autoscalers if dig(each.live, "spec", "scaleTargetRef", "name") == workload.name]
        )

    def _remove(self, children: Sequence[Target]) -> bool:
        """Raise if one of them fails."""
        self._removed.update(each.identity for each in children)
        due = adoption.released(self._engine, children) if self._adopt else children
        removal.raise_first_failure(children, removal.delete(self._context, self._options, due))
        return True

    def _early_prune(self, desired: Desired) -> EarlyPrune:
        if desired not in self._early_prunes:
            departing = partial(self.remaining, desired, "Service")
            wanted = list(desired.targets.values())
            self._early_prunes[desired] = EarlyPrune(
                self._context.cluster, self._options, wanted, departing, self._remove
            )
        return self._early_prunes[desired]
