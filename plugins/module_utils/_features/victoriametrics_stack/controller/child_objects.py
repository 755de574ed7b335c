"""Hands the children of many parents to the engine at once, and says for each parent what became of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...._base.data import dig, is_terminating, labels_of, uid_of
from ...._base.errors import SteadyStateError
from ...._cluster.discovery import PODS, PVCS
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._controller.index import Index
from ...._engine import Action, Engine, Identity, Options, Outcome, Target
from .additions import with_additions
from .adoption import without_finalizer
from .blockers import Blockers
from .desired_objects import Desired
from .failures import failing_alone, raise_unless_done
from .overlap import only_over
from .ownership import has_finalizer
from .statuses import now
from .stored_data import with_first_record
from .targets import must_be_replaced, tuned


@dataclass
class Applied:
    outcomes: dict[Identity, Outcome] = field(default_factory=dict)  # of the children that are now as wanted
    failure: SteadyStateError | None = None

    def fail(self, error: SteadyStateError | None) -> None:
        self.failure = self.failure or error


class ChildWriter:
    def __init__(self, context: Context, options: Options, blockers: Blockers, adopt: bool) -> None:
        self._report = context.report
        self._engine = Engine(context.cluster, options, context.report, [blockers])
        self._unreported = Engine(context.cluster, options)
        self._blockers = blockers
        self._adopt = adopt

    def apply(self, due: Mapping[Desired, Sequence[Target]], index: Index) -> dict[Desired, Applied]:
        results = {desired: Applied() for desired in due}
        sent: list[tuple[Desired, Target]] = []
        for desired, targets in due.items():
            for target in targets:
                with failing_alone(results[desired].fail):
                    prepared = self._prepared(target, desired)
                    # A workload may have been listed again since its parent was read.
                    seen = (
                        desired.targets[target.identity].live if target.identity in desired.workloads else prepared.live
                    )
                    sent.append((desired, only_over(seen, prepared)))
        outcomes = self._engine.apply([target for desired, target in sent], keep=True)
        for desired, target in sent:
            results[desired].fail(self._blockers.failure_of(desired))
            with failing_alone(results[desired].fail):
                outcome = outcomes.of(target)
                raise_unless_done(outcome)
                index.take(outcome)
                results[desired].outcomes[target.identity] = outcome
        return results

    def hasten_rule_files(self, desired: Desired, outcomes: Mapping[Identity, Outcome], index: Index) -> None:
        """The kubelet refreshes a pod's files at once when the pod changes, and otherwise within a minute or two."""
        updated = {each.target.resource.kind for each in outcomes.values() if each.action is Action.UPDATED}
        if desired.parent.kind != "VMAlert" or "ConfigMap" not in updated:
            return
        selector = next(iter(desired.workloads.values())).manifest["spec"]["selector"]["matchLabels"].items()
        annotations = {"configmap-sync-lastupdate-at": now()}
        try:
            for pod in index.in_namespace(PODS, desired.parent.namespace).values():
                if selector <= labels_of(pod).items() and not is_terminating(pod):
                    outcome = self._unreported.edit(
                        PODS, pod, lambda live: {"metadata": {"uid": uid_of(live), "annotations": annotations}}
                    )
                    for warning in outcome.warnings:
                        self._report.warn(warning, pod)
                    if outcome.error:
                        raise outcome.error
        except ApiError as error:
            self._report.warn(f"Its pods will get the new rules a little later: {error}", desired.parent.manifest)

    def _prepared(self, target: Target, desired: Desired) -> Target:
        target = tuned(target, desired.parent, desired.workloads.get(target.identity), self._adopt)
        if target.resource.kind == "StatefulSet":
            target = with_additions(target)
        if not (self._adopt and target.live and has_finalizer(target.live) and self._is_leaving(target)):
            return target
        live = without_finalizer(self._engine, target.resource, target.live)  # or it would never go
        is_gone = is_terminating(live) and not dig(live, "metadata", "finalizers")
        return replace(target, live=None if is_gone else live)

    def _is_leaving(self, target: Target) -> bool:
        """A dry run cannot judge a StatefulSet, since its controller may have written the status meanwhile."""
        if is_terminating(target.live or {}):
            return True
        if target.resource.kind == "StatefulSet":
            return must_be_replaced(target)
        return target.resource.kind == "Service" and self._engine.foresee(target).action is Action.RECREATED


def all_but_workloads(desired: Desired, index: Index) -> list[Target]:
    """A PVC may have been patched by now, and one that is being deleted is left alone."""
    targets = []
    for identity, target in desired.targets.items():
        if target.resource == PVCS:
            live = index.get(PVCS, target.namespace, target.name)
            if not (live and is_terminating(live)):
                targets.append(with_first_record(target.with_live(live), desired))
        elif identity not in desired.workloads:
            targets.append(target)
    return targets
