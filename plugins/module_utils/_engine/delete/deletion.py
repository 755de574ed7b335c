"""One delete, and what the result says about it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import field

from ..._base import kinds
from ..._base.data import Manifest, describe, dig, some_of
from ..._base.quick_dataclass import dataclass
from ..guards import Cause
from ..model import Target
from ..report.wording import count_of_objects
from .effects import Effects, holds_data, is_kept, selector_matches_old_pods

MOST_LISTED = 200  # names in one list of a row, and in the message about max_deletions


@dataclass(frozen=True)
class Deletion:
    """An object to delete, as it was read, and what the delete does to other objects."""

    target: Target
    cause: Cause
    successor: Manifest | None = None
    effects: Effects = field(default_factory=Effects)
    unlisted: Sequence[str] = ()  # The kinds that RBAC does not let us list in the search for dependents.
    is_handed_on: bool = False  # The caller means the successor to adopt all that the object owns.

    @property
    def live(self) -> Manifest:
        return self.target.live or {}

    @property
    def details(self) -> dict[str, list[str]]:
        """The keys that it adds to the object's row."""
        return {"collected": _truncated_names(self.effects.collected), "spared": _truncated_names(self.effects.spared)}

    @property
    def warnings(self) -> list[str]:
        return [] if self.is_handed_on else list(filter(None, [self._loss_warning, self._survivors_warning]))

    @property
    def unlisted_warning(self) -> str | None:
        """The warning about kinds that could not be listed. It names no object, so that a run shows it only once."""
        if not self.unlisted:
            return None
        return f"What the deleted objects own among {', '.join(self.unlisted)} is not known: those may not be listed."

    @property
    def _loss_warning(self) -> str | None:
        if self.target.kind == kinds.CRD:
            defined = (dig(self.live, "spec", "group"), dig(self.live, "spec", "names", "kind"))
            if objects := names_of(each for each in self.effects.collected if each.kind == defined):
                count = count_of_objects(len(objects))
                return f"Deleting it also deletes {count} of its kind outside the input: {some_of(objects)}."
        lost = names_of(each for each in self.effects.collected if holds_data(each.manifest) or is_kept(each.manifest))
        return f"Deleting it also deletes {some_of(lost)}." if lost else None

    @property
    def _survivors_warning(self) -> str | None:
        spared = some_of(names_of(self.effects.spared))
        unseen = "any claims among it" if "PersistentVolumeClaim" in self.unlisted else "an object of the input"
        if self.successor:
            return self._recreation_warning(self.successor)
        if self.effects.orphan and self.target.kind != kinds.STATEFUL_SET:
            return f"All that it owns stays, pods too, for the sake of {spared or unseen}."
        if self.effects.orphan and not spared:
            return "Its claims stay, if it has any."
        return f"It owned {spared}, which was spared. Delete that with state=absent." if spared else None

    def _recreation_warning(self, successor: Manifest) -> str | None:
        if self.target.kind != kinds.STATEFUL_SET:
            is_workload = self.effects.orphan and self.target.kind in kinds.POD_SPECS
            return "Its old pods stay, for the sake of what else it owns." if is_workload else None
        if self.effects.orphan and not selector_matches_old_pods(successor, self.live):
            return "Its old pods stay, and the new selector does not match them. Delete them to free their names."
        if dig(self.live, "spec", "volumeClaimTemplates"):
            return "Its existing claims stay as they are, and do not grow. Only new claims follow the new template."
        return None


def names_of(targets: Iterable[Target]) -> list[str]:
    return sorted(describe(target.manifest) for target in targets)


def _truncated_names(targets: Sequence[Target]) -> list[str]:
    names = names_of(targets)
    return [*names[:MOST_LISTED], f"and {len(names) - MOST_LISTED:,} more"] if len(names) > MOST_LISTED else names
