"""One parent with its children, as a run goes on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...._base.data import Manifest, describe
from ...._base.errors import SteadyStateError
from ...._cluster.discovery import Resource
from ...._cluster.errors import is_connection_failure
from ...._engine import WRITES, Identity, Report, Target
from ..core.objects import KubeObject
from ..workloads.model import Children, Workload


@dataclass(eq=False)
class ParentState:
    parent: KubeObject
    resource: Resource
    live: Manifest  # the parent, as last read or written
    failure: SteadyStateError | None = None
    children: Children | None = None  # None if it is paused, or failed before it was rendered
    targets: dict[Identity, Target] = field(default_factory=dict)  # every wanted child, as last read or written
    workloads: dict[Identity, Workload] = field(default_factory=dict)
    former: dict[Identity, Target] = field(default_factory=dict)  # the live children that it no longer gives
    is_configured: bool = False  # all but its workloads is written
    is_applied: bool = False  # its workloads are written too
    is_outdated: bool = False  # the parent was changed or deleted while the run waited
    has_changed: bool = False
    is_announced: bool = False  # its status says that this run is waiting for it
    unready: str = ""  # the first workload that is not ready, and why
    growing: str = ""  # the first claim that has yet to grow
    notes: dict[str, None] = field(default_factory=dict)  # about claims that stay as they are

    @property
    def is_active(self) -> bool:
        return self.children is not None and self.failure is None and not self.is_outdated

    @property
    def waits_for(self) -> str:
        return self.unready or self.growing

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """Only a connection that fails ends the whole run."""
        try:
            yield
        except SteadyStateError as error:
            if is_connection_failure(error):
                raise
            self.failure = self.failure or error

    def take_outcome(self, sent: Target, written: Target | None, report: Report) -> None:
        """Note what the engine did with a child. One that it did not return has failed, or was skipped."""
        if written:
            self.targets[sent.identity] = written
            self.has_changed |= report.row_of(sent.manifest).get("action") in WRITES
        else:
            self.failure = self.failure or failure_of(sent.manifest, report)


def active(families: Iterable[ParentState]) -> list[ParentState]:
    return [family for family in families if family.is_active]


def failure_of(child: Manifest, report: Report) -> SteadyStateError:
    row = report.row_of(child)
    return SteadyStateError(f"{describe(child)}: {row.get('msg', 'It could not be written.')}", row.get("reason"))
