"""What the steps have found about one parent. No step sees it: one_pass.py fills it in from what they return."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...._base.data import Manifest
from ...._base.errors import SteadyStateError
from ...._cluster.discovery import Resource
from ...._controller.index import Index
from ...._engine import Identity, Outcome
from ..core.objects import KubeObject
from ..stack import is_active
from .desired_objects import Desired
from .rollout import Progress


@dataclass(eq=False)
class ParentState:
    parent: KubeObject
    resource: Resource
    live: Manifest  # the parent, as last read or written
    failure: SteadyStateError | None = None
    extra_status: Manifest = field(default_factory=dict)  # the fields that only some kinds have
    desired: Desired | None = None  # None if it is paused, or has failed before it was rendered
    applied: dict[Identity, Outcome] = field(default_factory=dict)  # its children but the workloads
    progress: Progress = field(default_factory=Progress)
    refusal: SteadyStateError | None = None  # It fails by this once it has got its configuration.
    notes: list[str] = field(default_factory=list)  # for its status
    index: Index | None = None  # the latest look at its children, once it has passed the guard

    def fail(self, error: SteadyStateError | None) -> None:
        """The first failure counts."""
        self.failure = self.failure or error

    @property
    def update_status(self) -> str:
        if self.failure:
            return "failed"
        if not is_active(self.parent):
            return "paused"
        return "expanding" if self.progress.waits_for else "operational"

    @property
    def reason(self) -> str:
        if self.failure:
            return str(self.failure)
        sentences = [f"{self.progress.waits_for}."] if self.progress.waits_for else []
        return " ".join([*sentences, *self.progress.pvcs.notes, *self.notes])


def active(states: list[ParentState]) -> dict[ParentState, Desired]:
    """Return the parents that the next step works on."""
    return {each: each.desired for each in states if each.desired and not (each.failure or each.progress.is_outdated)}
