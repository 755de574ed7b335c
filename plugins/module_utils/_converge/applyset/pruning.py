"""Prunes the members of a set that are no longer in the input.

The members are listed before the input is applied and waited for. So a member that a newer run adds meanwhile is never
seen here, and max_deletions or an incomplete input can stop the run before it deletes anything.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

from ..._cluster.client import Cluster, Write
from ..._data import Manifest, describe, is_terminating, some_of, uid_of
from ..._errors import InputError, SteadyStateError
from .. import kinds
from ..apply.writer import Writer
from ..delete.guards import Cause, is_kept
from ..engine import Engine
from ..load.manifests import PART_OF
from ..model import Identity, Options, Target
from ..plan.managed_fields import appliers_of_label
from ..plan.plans import Plan
from ..report.report import Report
from .parent import ApplySet
from .take_back import manifest_was_whole_object, take_back


@dataclass
class _PrunePlan:
    to_delete: list[Target] = field(default_factory=list)
    to_take_back: list[Target] = field(default_factory=list)
    guarded: list[Target] = field(default_factory=list)  # The gate reports why each of these is not deleted.
    terminating: list[Target] = field(default_factory=list)
    of_other_managers: list[Target] = field(default_factory=list)
    newer: list[Target] = field(default_factory=list)
    error: SteadyStateError | None = None  # why the members could not be listed


@dataclass
class Pruning:
    """One run's prune.

    `gaps` describes each place in the input that unexpectedly gave no object, such as an empty file.
    """

    cluster: Cluster
    options: Options
    report: Report
    engine: Engine
    members: ApplySet
    targets: Sequence[Target]
    gaps: Sequence[str] = ()
    _listed: _PrunePlan | None = None
    _pruned: set[Identity] = field(default_factory=set)

    def to_delete(self) -> list[Target]:
        """Return the members that the prune will delete. Raise InputError if the input may be incomplete."""
        leaving = [*self._plan.to_delete, *self._plan.to_take_back]
        if leaving and self.gaps:
            raise InputError(
                f"Nothing was pruned, because {some_of(self.gaps, 20)}. That may be why the input lacks "
                f"{some_of(sorted(describe(each.manifest) for each in leaving))}. Mend or remove it, or set "
                "allow_empty=true. A file that holds only a comment counts as deliberate."
            )
        return self._plan.to_delete

    def prune_early(self, blockers: Sequence[Target]) -> None:
        """Delete some members ahead of the rest, and wait until they are gone."""
        self.engine.gate.count(self.to_delete())
        self.engine.delete([], self._not_pruned_yet(blockers), wait=True)

    def prune(self) -> None:
        """Remove what has left the set, once the input is applied."""
        if self.report.has_failures:
            self.report.warn("Nothing was pruned, because an object failed.")
            return
        self._remove([])
        if not self.report.has_failures:
            written = [each for each in self.targets if each.identity not in self.engine.batch.never_written]
            self._narrow_parent(written, [], delete_parent=False)

    def remove_set(self) -> None:
        """Delete the targets and the other members, and then the parent."""
        named = self.engine.read(self.targets)
        if self.report.has_failures or self._plan.error:
            self.engine.delete(named)
            self.prune()
            return
        self._remove(named)
        if not self.report.has_failures:
            self._narrow_parent([], named, delete_parent=True)

    def _remove(self, named: Sequence[Target]) -> None:
        plan = self._plan
        if plan.error:
            raise plan.error
        pruned = self._not_pruned_yet(self.to_delete())
        # A terminating custom resource still needs its operator, even if an earlier run deleted it. It is passed along
        # so that the operator's delete waits for it.
        terminating = [each for each in plan.terminating if kinds.is_custom(each.kind)] if pruned or named else []
        self.engine.delete(named, [*pruned, *plan.guarded, *terminating])
        if not self.report.has_failures:
            self.engine.batch.run(self._take_back, plan.to_take_back)
        for member in plan.of_other_managers:
            self._report_other_manager(member)
        for member in plan.newer:
            self.report.skipped(member.manifest, "Newer", "It was made after this run began, and stays.", warn=False)

    def _not_pruned_yet(self, members: Sequence[Target]) -> list[Target]:
        """Return each member only the first time that it is asked about."""
        due = [each for each in members if each.identity not in self._pruned]
        self._pruned.update(each.identity for each in due)
        return due

    def _narrow_parent(self, present: Sequence[Target], deleted: Sequence[Target], delete_parent: bool) -> None:
        plan = self._plan
        remaining = [*present, *plan.guarded, *plan.of_other_managers, *plan.newer]
        # Check mode has deleted nothing, so it must be told which members a real run would no longer find.
        deleted = [each for each in deleted if each.live and not each.policy.skip_reason(each.live)]
        gone = [*deleted, *plan.to_delete, *plan.to_take_back] if self.options.dry_run else []
        self.members.narrow(remaining, {uid_of(each.live) for each in gone if each.live}, self.engine, delete_parent)

    @property
    def _plan(self) -> _PrunePlan:
        # Before Python 3.12, all instances share a cached_property's lock. Concurrent runs in one process would then
        # list one after another, so this caches by hand.
        self._listed = self._listed or self._make_plan()
        return self._listed

    def _make_plan(self) -> _PrunePlan:
        plan = _PrunePlan()
        try:
            found = self.members.members_outside(self.targets)
        except SteadyStateError as error:
            return _PrunePlan(error=error)
        for member in found:
            if appliers_of_label(member.manifest, PART_OF):
                self._list_for(member, plan).append(self.members.membership.departing(member))
        return plan

    def _list_for(self, member: Target, plan: _PrunePlan) -> list[Target]:
        """Return the list in which the member belongs."""
        live = member.manifest
        membership = self.members.membership
        if is_terminating(live):
            return plan.terminating
        if not (holders := membership.holders(live)):
            return plan.of_other_managers
        if self._is_newer_than_the_run(live):
            return plan.newer
        is_guarded = self.engine.gate.skip_reason(membership.departing(member), live, Cause.PRUNE) is not None
        is_created_by_others = self.options.patch_only or membership.owns_only_some_fields(live)
        if is_created_by_others and not is_kept(live, Cause.PRUNE):
            may_delete = not is_guarded and not self.options.patch_only
            if not (may_delete and manifest_was_whole_object(self.cluster, member, holders[0])):
                return plan.to_take_back
        return plan.guarded if is_guarded else plan.to_delete

    def _is_newer_than_the_run(self, live: Manifest) -> bool:
        """Whether the object was created after the run began. Both times are the server's, in whole seconds."""
        try:
            began = parsedate_to_datetime(self.cluster.transport.first_date)
        except ValueError:
            return False
        return bool(live["metadata"].get("creationTimestamp", "") > f"{began:%Y-%m-%dT%H:%M:%SZ}")

    def _take_back(self, writer: Writer) -> None:
        def change(live: Manifest, write: Write) -> Plan:
            return take_back(self.cluster, writer.target, self.members.membership.holders(live), live, write)

        writer.edit(change)

    def _report_other_manager(self, member: Target) -> None:
        managers = appliers_of_label(member.manifest, PART_OF)
        why = (
            f"It has the set's label, but from the field manager {managers[0]}, so it stays. "
            f"To prune it, add {managers[0]} to adopt_managers."
        )
        # If the manager never wrote the parent, it probably applied a copy of a member and never ran this set. That
        # deserves only a warning.
        if set(managers) & set(self.members.managers):
            self.report.skipped(member.manifest, "OtherManager", why)
        else:
            self.report.warn(why, member.manifest)
