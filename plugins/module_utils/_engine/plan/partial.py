"""Refuses a manifest that is most likely a part of its object, where applying it would remove the rest."""

from __future__ import annotations

from ..._base import kinds
from ..._base.data import labels_of, some_of
from ..._base.errors import SteadyStateError
from ..._base.fields import fieldsets
from ..._base.fields.fieldsets import FieldSet
from ..._base.fields.managed_fields import appliers_of_label, body_of, fields_in
from ..._base.names import PART_OF
from ..._base.reasons import Reason
from ..model import Options
from . import takeover
from .updates import Update

_DATA = ("data", "binaryData")
_ADVICE = "It was left as it is. To set only some of its fields, use state: patched."


def raise_if_partial(update: Update, options: Options) -> None:
    if not options.refuses_partial or update.is_patch:
        return
    manifest = update.target.manifest
    says_nothing_of_data = not options.empties_data and not any(section in manifest for section in _DATA)
    if update.target.kind in (kinds.SECRET, kinds.CONFIG_MAP) and says_nothing_of_data:
        ours = update.owners_after_takeover.ours
        if lost := _lost_among(update, {f"f:{name}": ours[f"f:{name}"] for name in _DATA if f"f:{name}" in ours}):
            raise SteadyStateError(
                f"The manifest has no data, so applying it would remove {some_of(lost)}. {_ADVICE} "
                "To empty it, write data: {}.",
                Reason.PARTIAL_MANIFEST,
            )
    if PART_OF not in labels_of(manifest) and (holders := appliers_of_label(update.live, PART_OF)):
        of_the_set = fieldsets.union(fields_in(each) for each in update.owners.entries if each["manager"] in holders)
        if lost := _lost_among(update, body_of(of_the_set)):
            raise SteadyStateError(
                f"It is a member of a set, and this task has no apply_set, but would remove {some_of(lost)}. "
                f"{_ADVICE} To replace it, name its set in apply_set.",
                Reason.PARTIAL_MANIFEST,
            )


def _lost_among(update: Update, fields: FieldSet) -> list[str]:
    """Return the paths of these fields that the update removes."""
    if not fields:
        return []
    declared = fieldsets.fields_of(update.body, update.owners.all_fields)
    return list(takeover.changed_paths(update.live, update.estimate(), fields, declared))
