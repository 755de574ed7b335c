"""The one conditional edit: a small change to an object that is not wholly the caller's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import NamedTuple, Optional, Union

from ..._base.data import Manifest, with_metadata
from ..._base.errors import SteadyStateError
from ..._base.fields.compare import differences
from ..._base.masking import scrubbed
from ..._base.quick_dataclass import dataclass
from ..._cluster.client import Cluster, Write, name_selector, version_guard
from ..._cluster.errors import ApiError
from ..._cluster.retry import DEFAULT_ATTEMPTS, is_conflict_or_gone, retry_on_conflict
from ..model import Options, SkipReason, Target
from ..outcomes import Action, Outcome


class Edited(NamedTuple):
    after: Manifest
    remark: str = ""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Replacement:
    """The whole object as it is to be. Sending it needs the verb `update`, where a patch needs `patch`."""

    manifest: Manifest


# What no patch can do, such as giving up fields. It must make its writes conditional itself.
OwnWrite = Callable[[Write], Edited]
# For the live object, it returns a merge patch, a JSON patch, a replacement, why to leave it alone, or nothing to do.
Change = Callable[[Manifest], Optional[Union[Manifest, Sequence[Manifest], Replacement, SkipReason, OwnWrite]]]


@dataclass
class Editor:
    cluster: Cluster
    options: Options
    target: Target
    change: Change
    subresource: str
    selector: str
    _warnings: list[str] = field(default_factory=list)
    _before_lost_answer: Manifest | None = None

    def edit(self, may_retry: bool) -> Outcome:
        try:
            outcome = retry_on_conflict(self._attempt, DEFAULT_ATTEMPTS if may_retry else 1, is_conflict_or_gone)
        except SteadyStateError as error:
            outcome = Outcome(self.target, Action.FAILED, error=error)
        return outcome._replace(warnings=[scrubbed(text, self.target.live) for text in self._warnings])

    def _attempt(self, is_retry: bool) -> Outcome:
        live = self._read_again() if is_retry else self.target.live
        wanted = self.change(live) if live else None
        if isinstance(wanted, SkipReason):
            return Outcome(self.target, Action.SKIPPED, live, skip_reason=wanted)
        if live and wanted:
            return self._updated(live, self._send(live, wanted))
        if live and self._before_lost_answer:  # There is nothing left to do, so that write did happen.
            return self._updated(self._before_lost_answer, Edited(live))
        return Outcome(self.target, Action.UNCHANGED, live)

    def _send(self, live: Manifest, wanted: Manifest | Sequence[Manifest] | Replacement | OwnWrite) -> Edited:
        write = Write(self.options.field_manager, self.options.dry_run, self._warnings.append)
        try:
            if callable(wanted):
                return wanted(write)
            if isinstance(wanted, Replacement):
                guarded = with_metadata(wanted.manifest, resourceVersion=live["metadata"]["resourceVersion"])
                return Edited(self.cluster.update(self.target.resource, guarded, write))
            return Edited(
                self.cluster.patch(self.target.resource, live, _guarded(wanted, live), write, self.subresource)
            )
        except ApiError as error:
            if error.after_lost_answer:
                self._before_lost_answer = live
            raise

    def _updated(self, before: Manifest, edited: Edited) -> Outcome:
        resource, after = self.target.resource, edited.after
        self._warnings += edited.warnings
        self.cluster.note_unsent(resource, before, after, self.options.field_manager)
        return Outcome(
            self.target,
            Action.UPDATED,
            after,
            differences(before, after, with_status=bool(self.subresource)),
            before=before,
            after=after,
            is_verified=not self.cluster.is_predicted(resource, before),
            remark=edited.remark,
        )

    def _read_again(self) -> Manifest | None:
        """It is read through the selector, since the other write may have been to its labels."""
        target = self.target
        if not self.selector:
            return self.cluster.get_current(target.resource, target.namespace, target.name)
        found = self.cluster.list(target.resource, target.namespace, self.selector, name_selector(target.name)).items
        return found[0] if found else None


def _guarded(patch: Manifest | Sequence[Manifest], live: Manifest) -> Manifest | list[Manifest]:
    """A merge patch that names the object's uid asks for no more than that."""
    if not isinstance(patch, dict):
        guard = version_guard(live)
        return [guard, *(step for step in patch if step != guard)]
    if "uid" in patch.get("metadata", {}):
        return patch
    return with_metadata(patch, resourceVersion=live["metadata"]["resourceVersion"])
