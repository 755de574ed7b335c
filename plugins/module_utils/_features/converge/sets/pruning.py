"""Takes members out of a set: those that left the input, or under `state: absent` those that it names too.

Both are judged by the same rules. The members are listed before the input is applied and waited for. So a member that
a newer run adds meanwhile is never seen here, and max_deletions or an incomplete input can stop the run before it
deletes anything.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import field
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import partial

from ...._base import kinds
from ...._base.data import Manifest, describe, is_terminating, some_of, uid_of
from ...._base.errors import InputError, SteadyStateError
from ...._base.parallel import in_parallel
from ...._base.quick_dataclass import dataclass
from ...._base.reasons import Reason
from ...._cluster.client import Cluster
from ...._engine import (
    Action,
    Cause,
    Engine,
    Identity,
    Options,
    Outcome,
    OwnWrite,
    Report,
    Target,
    keep_annotation,
)
from .parent import ApplySet
from .take_back import manifest_was_whole_object, take_back


class Fate(Enum):
    DELETE = auto()
    TAKE_BACK = auto()
    GUARDED = auto()  # The gate reports why it is not deleted.
    TERMINATING = auto()
    OTHER_MANAGER = auto()
    NEWER = auto()
    LEFT_ALONE = auto()


_ON_THEIR_WAY_OUT = (Fate.DELETE, Fate.TAKE_BACK, Fate.TERMINATING)


@dataclass
class Pruning:
    """One run's prune, or the removal of a set."""

    cluster: Cluster
    options: Options
    report: Report
    engine: Engine
    members: ApplySet
    targets: Sequence[Target]
    gaps: Sequence[str] = ()  # each place in the input that unexpectedly gave no object, such as an empty file
    is_left_alone: Callable[[Target], bool] = lambda member: False
    wanted_later: Collection[Identity] = ()  # by another set of the same task, so never pruned early
    former: Sequence[Target] = ()  # what a release had before it joined the set, as it now is
    outsiders: Collection[Identity] = ()  # what the task applies without the set's label, and so takes out of it
    missed: Sequence[Target] = ()  # what a patch did not find
    undone: Collection[Identity] = ()  # what this run wrote and now rolls back, however new it is
    has_failures: bool = False  # of the whole task
    failures: list[Outcome] = field(default_factory=list)  # of the prune itself
    _gone: set[Identity] = field(default_factory=set)
    _deleted: set[Identity] = field(default_factory=set)  # those of the gone that were not merely taken back
    _fates: list[tuple[Target, Fate]] | None = None
    _error: SteadyStateError | None = None  # why the members could not be listed
    _pruned: set[Identity] = field(default_factory=set)

    def leaving(self) -> list[Target]:
        """Return the members to delete or to take fields back from. Raise InputError if the input may be incomplete."""
        leaving = self._with_fate(Fate.DELETE, Fate.TAKE_BACK)
        if leaving and self.gaps:
            raise InputError(
                f"Nothing was pruned, because {some_of(self.gaps, 20)}. That may be why the input lacks "
                f"{some_of(sorted(describe(each.manifest) for each in leaving))}. Mend or remove it, or set "
                "allow_empty=true. A file that holds only a comment counts as deliberate."
            )
        return leaving

    def to_delete(self) -> list[Target]:
        """Return the members that the prune will delete, unless a pod still uses them by then."""
        self.leaving()
        return [each for each in self._with_fate(Fate.DELETE) if each.identity not in self.wanted_later]

    def has_leftovers(self) -> bool:
        return bool(self._with_fate(Fate.GUARDED))

    def prune_early(self, blockers: Sequence[Target]) -> bool:
        """Delete some members ahead of the rest, and wait until they are gone. Return whether they are."""
        outcomes = self.engine.delete(self._not_pruned_yet(blockers), Cause.PRUNE, wait=True)
        self._take_in(outcomes.eventful)
        return not outcomes.failed

    def prune(self, written: Sequence[Target]) -> None:
        """Remove what has left the set, once the input is applied. `written` are the targets that may exist."""
        if self._can_prune():
            self._remove([])
            self._narrow_parent(written, delete_parent=False)

    def postpone(self, written: Sequence[Target]) -> list[str]:
        """Return the uids of the members that a later call is to prune. If there are none, finish now."""
        members = [each for each in self.leaving() if self.members.membership.is_marked(each.manifest)]
        if not (later := [each for each in members if each.identity not in self._pruned]):
            self.prune(written)
            return []
        if self._can_prune():
            self._pruned.update(each.identity for each in later)
            self._remove([])
        return [uid_of(each.manifest) for each in later]

    def remove_set(self, with_unnamed: bool) -> None:
        """Take the targets out of the set. `with_unnamed`, the other members follow, and then the parent."""
        read = self.engine.read(self.targets)
        self._take_in(read.failed)
        named = [self._judged(each.target.with_live(each.live), Cause.REMOVAL) for each in read if not each.error]
        if not with_unnamed or self.has_failures:
            self._fates = []
        self._remove(named)
        if with_unnamed and self._can_prune():
            self._narrow_parent([], delete_parent=True, named=named)

    def _can_prune(self) -> bool:
        if self.has_failures:
            self.report.warn("Nothing was pruned, because an object failed.")
            return False
        self.leaving()
        if self._error:
            raise self._error
        return True

    def _take_in(self, outcomes: Sequence[Outcome]) -> None:
        self.failures += [each for each in outcomes if each.error]
        self.has_failures = self.has_failures or bool(self.failures)
        self._gone.update(each.target.identity for each in outcomes if each.is_written)
        self._deleted.update(each.target.identity for each in outcomes if each.action is Action.DELETED)

    def _remove(self, named: Sequence[tuple[Target, Fate]]) -> None:
        def among_named(*fates: Fate) -> list[Target]:
            return [each for each, fate in named if fate in fates]

        pruned = self._not_pruned_yet(self.to_delete())
        # A terminating custom resource still needs its operator, even if an earlier run deleted it. It is passed along
        # so that the operator's delete waits for it.
        terminating = [each for each in self._with_fate(Fate.TERMINATING) if kinds.is_custom(each.kind)]
        unnamed = [*pruned, *self._with_fate(Fate.GUARDED), *(terminating if pruned or named else [])]
        to_delete = among_named(Fate.DELETE, Fate.GUARDED, Fate.TERMINATING)
        self._take_in(self.engine.delete(to_delete, Cause.REMOVAL, pruned=unnamed).eventful)
        if not self.has_failures:
            to_take_back = [*among_named(Fate.TAKE_BACK), *self._not_pruned_yet(self._with_fate(Fate.TAKE_BACK))]
            self._take_in(in_parallel(self._take_back, to_take_back, self.options.concurrency))
        for member in among_named(Fate.OTHER_MANAGER):
            self.report.skipped(member.manifest, Reason.OTHER_MANAGER, self._why_another_manager_keeps(member))
        for member in self._with_fate(Fate.OTHER_MANAGER):
            self._report_other_manager(member)
        for member in [*among_named(Fate.NEWER), *self._with_fate(Fate.NEWER)]:
            self.report.skipped(
                member.manifest, Reason.NEWER, "It was made after this run began, and stays.", warn=False
            )

    def _not_pruned_yet(self, members: Sequence[Target]) -> list[Target]:
        """Return each member only the first time that it is asked about."""
        due = [each for each in members if each.identity not in self._pruned]
        self._pruned.update(each.identity for each in due)
        return due

    def _narrow_parent(
        self, present: Sequence[Target], delete_parent: bool, named: Sequence[tuple[Target, Fate]] = ()
    ) -> None:
        if self.has_failures:
            return
        judged = [(each, fate) for each, fate in [*named, *(self._fates or [])] if each.live]
        # Check mode has deleted nothing, so it must be told which members a real run would no longer find.
        have_left = {*self._gone, *self.outsiders}
        gone = {uid_of(each.live or {}) for each, fate in judged if each.identity in have_left}
        inside = {uid_of(each.live or {}) for each, fate in judged if self._has_gone_with_its_container(each)}
        judged = [(each, fate) for each, fate in judged if uid_of(each.live or {}) not in inside]
        staying = [
            each
            for each, fate in judged
            if fate not in _ON_THEIR_WAY_OUT
            and each.identity not in self.outsiders
            and self.members.membership.appliers(each.live or {})
        ]
        unlisted = gone | inside if self.options.dry_run else inside
        self.members.narrow([*present, *staying], unlisted, self.engine, delete_parent, self.missed)

    def _has_gone_with_its_container(self, member: Target) -> bool:
        """Even a kept member does, under delete_contents."""
        crd = (*kinds.CRD, "", f"{member.resource.plural}.{member.resource.group}")
        return not self._deleted.isdisjoint([crd, (*kinds.NAMESPACE, "", member.namespace or "")])

    def _with_fate(self, *fates: Fate) -> list[Target]:
        """Return those of the members outside the input. They are listed when first asked for."""
        if self._fates is None:
            try:
                found = self.members.members_outside(self.targets)
            except SteadyStateError as error:
                found, self._error = [], error
            known = {each.identity for each in (*found, *self.targets)} if self.former else ()
            found += [each for each in self.former if each.identity not in known]
            self._fates = [
                self._judged(each, Cause.PRUNE) for each in found if self.members.membership.appliers(each.manifest)
            ]
        return [member for member, fate in self._fates if fate in fates]

    def _judged(self, member: Target, cause: Cause) -> tuple[Target, Fate]:
        member = self.members.membership.departing(member)
        return member, self._fate_of(member, cause)

    def _fate_of(self, member: Target, cause: Cause) -> Fate:
        membership = self.members.membership
        if not (live := member.live) or not membership.appliers(live):
            return Fate.GUARDED
        if is_terminating(live):
            return Fate.TERMINATING
        if self.is_left_alone(member):
            return Fate.LEFT_ALONE
        if not (holders := membership.holders(live)):
            return Fate.OTHER_MANAGER
        if member.identity not in self.undone and self._is_newer_than_the_run(live):
            return Fate.NEWER
        is_guarded = self.engine.foresee(member, cause).action is Action.SKIPPED
        is_kept = keep_annotation(live) or keep_annotation(member.manifest)
        if not is_kept and (membership.only_patches(live) or membership.owns_only_some_fields(live)):
            # A manifest shows nothing of what is inside a Namespace or a volume, so repeating it proves nothing.
            may_delete = not (is_guarded or membership.only_patches(live) or member.kind in kinds.NEVER_AUTO_DELETED)
            if not (may_delete and manifest_was_whole_object(self.cluster, member, holders[0])):
                return Fate.TAKE_BACK
        return Fate.GUARDED if is_guarded else Fate.DELETE

    def _is_newer_than_the_run(self, live: Manifest) -> bool:
        """Whether the object was created after the run began. Both times are the server's, in whole seconds."""
        try:
            began = parsedate_to_datetime(self.cluster.transport.first_date)
        except ValueError:
            return False
        return bool(live["metadata"].get("creationTimestamp", "") > f"{began:%Y-%m-%dT%H:%M:%SZ}")

    def _take_back(self, member: Target) -> Outcome:
        membership = self.members.membership

        def change(live: Manifest) -> OwnWrite | None:
            return partial(take_back, self.cluster, member, membership, live) if membership.holders(live) else None

        return self.engine.edit(member.resource, member.live or {}, change)

    def _why_another_manager_keeps(self, member: Target) -> str:
        manager = self.members.membership.appliers(member.live or {})[0]
        return (
            f"It has the set's label, but from the field manager {manager}, so it stays. "
            f"To prune it, add {manager} to adopt_managers."
        )

    def _report_other_manager(self, member: Target) -> None:
        why = self._why_another_manager_keeps(member)
        # If the manager never wrote the parent, it probably applied a copy of a member and never ran this set. That
        # deserves only a warning.
        if set(self.members.membership.appliers(member.manifest)) & set(self.members.managers):
            self.report.skipped(member.manifest, Reason.OTHER_MANAGER, why)
        else:
            self.report.warn(why, member.manifest)
