"""Hands the children of many parents to the engine at once, and tells each parent what became of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...._base.data import describe, dig, is_terminating, labels_of
from ...._cluster.client import Write
from ...._cluster.discovery import PODS, PVCS
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ...._engine import Action, Engine, Target, grouped
from ..stack import is_active
from . import adoption
from . import pvcs as pvcs
from .additions import with_additions
from .kinds import FIELD_MANAGER
from .lists import Lists
from .ownership import has_finalizer
from .parent_state import ParentState, active
from .rollout import changes_template
from .statuses import now
from .targets import must_be_replaced, tuned


@dataclass
class Writing:
    context: Context
    engine: Engine
    adopt: bool
    restarts: list[str] = field(default_factory=list)  # the workloads whose pod template has changed

    def configure(self, families: Sequence[ParentState], lists: Lists) -> None:
        """Write all but the workloads, for every parent, before any is waited for."""
        due: list[tuple[ParentState, Target]] = []
        for family in families:
            with family.failing_alone():
                if is_active(family.parent):  # even one that has failed must not take its data with it
                    adoption.release_pvcs(self.context, family, lists)
                if family.is_active:
                    pvcs.bring_up_to_date(self.context, family, lists)
                    due += [(family, target) for target in _all_but_workloads(family, lists)]
        self.apply(due, lists)
        for family in active(families):
            family.is_configured = True
            if family.parent.kind == "VMAlert":
                self._hasten_rule_files(family, lists)

    def apply(self, due: Sequence[tuple[ParentState, Target]], lists: Lists) -> None:
        families = {target.identity: family for family, target in due}
        sent = {
            target.identity: tuned(target, family.parent, family.workloads.get(target.identity), self.adopt)
            for family, target in due
        }
        sent.update({key: with_additions(each) for key, each in sent.items() if each.resource.kind == "StatefulSet"})
        held = [each for each in sent.values() if self.adopt and each.live and has_finalizer(each.live)]
        for target in self._leaving_among(held):  # the finalizer would keep it from going
            with families[target.identity].failing_alone():
                sent[target.identity] = self._released(sent.pop(target.identity))
        written = {
            each.target.identity: each.target.with_live(each.live)
            for each in self.engine.apply(list(sent.values()), keep=True)
            if not (each.error or each.skip_reason)
        }
        for identity, target in sent.items():
            family = families[identity]
            family.take_outcome(target, written.get(identity), self.context.report)
            if identity in written and not self.context.dry_run:
                lists.note(target.resource, written[identity].live or {})
            if identity in family.workloads and changes_template(self.context, target):
                self.restarts.append(describe(target.manifest))
                if has_finalizer(family.parent.manifest):
                    msg = "Its pod template differs from the operator's, so taking it over restarts its pods."
                    self.context.report.warn(msg, target.manifest)

    def _released(self, target: Target) -> Target:
        [target] = adoption.released(self.context, [target])
        if is_terminating(target.live or {}) and not dig(target.live, "metadata", "finalizers"):
            self.engine._prerequisites.note_unblocked(target)
            return replace(target, live=None)
        return target

    def _leaving_among(self, targets: Sequence[Target]) -> list[Target]:
        """A dry run cannot judge a StatefulSet, since its controller may have written the status meanwhile."""
        leaving = grouped(
            targets,
            lambda each: (
                is_terminating(each.live or {}) or (each.resource.kind == "StatefulSet" and must_be_replaced(each))
            ),
        )
        services = [each for each in leaving.get(False, []) if each.resource.kind == "Service"]
        return leaving.get(True, []) + [
            each for each in services if self.engine.foresee(each).action is Action.RECREATED
        ]

    def _hasten_rule_files(self, family: ParentState, lists: Lists) -> None:
        """The kubelet refreshes a pod's files at once when the pod changes, and otherwise within a minute or two."""
        report = self.context.report
        files = [each.manifest for each in family.targets.values() if each.resource.kind == "ConfigMap"]
        if not any(report.row_of(each).get("action") == "updated" for each in files):
            return
        selector = next(iter(family.workloads.values())).manifest["spec"]["selector"]["matchLabels"].items()
        patch = {"metadata": {"annotations": {"configmap-sync-lastupdate-at": now()}}}
        try:
            for pod in lists.named_in(PODS, family.parent.namespace).values():
                if selector <= labels_of(pod).items() and not is_terminating(pod):
                    self.context.cluster.patch(PODS, pod, patch, Write(FIELD_MANAGER, self.context.dry_run))
        except ApiError as error:
            report.warn(f"Its pods will get the new rules a little later: {error}", family.live)


def _all_but_workloads(family: ParentState, lists: Lists) -> list[Target]:
    """A claim may have been patched by now, and one that is being deleted is left alone."""
    targets = [
        replace(each, live=lists.named_in(PVCS, each.namespace).get(each.name)) if each.resource == PVCS else each
        for identity, each in family.targets.items()
        if identity not in family.workloads
    ]
    return [each for each in targets if not (each.resource == PVCS and each.live and is_terminating(each.live))]
