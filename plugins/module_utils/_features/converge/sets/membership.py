"""Labels objects as members of an ApplySet, and decides whether a member that left the input may be pruned."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property

from ...._base.data import Manifest, annotations_of, controller_of, dig, labels_of, with_annotations, with_labels
from ...._base.fields.managed_fields import Ownership, appliers_of, appliers_of_label, is_named
from ...._base.names import HELM_NAMESPACE, HELM_RELEASE, PART_OF, SHARE
from ...._base.quick_dataclass import dataclass
from ...._base.reasons import Reason
from ...._engine import (
    PATCH_FIELD_MANAGER,
    ObjectPolicy,
    Options,
    PolicyWrapper,
    SkipReason,
    Target,
    adopts_client_side,
    has_body,
    is_patch,
    keep_annotation,
    kept_because_of,
    marks_of,
    with_marks,
)
from .additions import record_key
from .authorship import looks_created_by_others

# The values of the label SHARE.
WHOLE = "whole"
PART = "part"


@dataclass(frozen=True)
class Membership:
    set_id: str
    options: Options
    name_of_set: Callable[[str], str]  # for messages, from another set's id
    releases: Collection[tuple[str, str]] = ()  # the task's, by name and namespace

    def is_of_a_release(self, live: Manifest) -> bool:
        """Whether Helm made the object for a release of this task, and no set has taken it since."""
        marks = annotations_of(live)
        return (marks.get(HELM_RELEASE), marks.get(HELM_NAMESPACE)) in self.releases and PART_OF not in labels_of(live)

    def label_as_member(self, target: Target) -> Target:
        """Add the set's labels. If the object turns out to exist, the policy works out the share label again."""
        manifest = with_labels(target.manifest, {PART_OF: self.set_id, SHARE: WHOLE})
        return replace(target, manifest=manifest, policy=_MemberPolicy(target, self))

    def departing(self, member: Target) -> Target:
        """`member.manifest` is what the input says of it, or the live object if the input no longer has it."""
        kept_by = None if member.manifest is member.live else keep_annotation(member.manifest)
        return replace(member, policy=_PrunePolicy(self, kept_by))

    def appliers(self, live: Manifest) -> list[str]:
        """Return the field managers that marked the object for this set.

        On a copy of a member, the label is owned by whoever made the copy, so the result is empty.
        """
        if labels_of(live).get(PART_OF) == self.set_id:
            return appliers_of_label(live, PART_OF)
        if self.is_of_a_release(live):
            return [self.options.field_manager]
        return appliers_of(live, ("metadata", "annotations", self.record_key))

    def is_marked(self, live: Manifest) -> bool:
        """Whether the object has the set's label, or is another set's member to which this one has added fields."""
        return labels_of(live).get(PART_OF) == self.set_id or self.record_key in annotations_of(live)

    def holders(self, live: Manifest) -> list[str]:
        """Return those of the appliers in whose name this task may act."""
        return [
            manager
            for manager in self.appliers(live)
            if manager == self.options.field_manager or is_named(manager, self.options.adopt_managers)
        ]

    def only_patches(self, live: Manifest) -> bool:
        """Whether the set has never meant to describe the whole object."""
        is_anothers = labels_of(live).get(PART_OF) != self.set_id and not self.is_of_a_release(live)
        return self.options.patch_only or is_anothers or self.holders(live) == [PATCH_FIELD_MANAGER]

    @cached_property
    def record_key(self) -> str:
        return record_key(self.set_id)

    def other_set(self, live: Manifest) -> str | None:
        """Return the name of the set that holds the object, if that is another one."""
        set_id = labels_of(live).get(PART_OF, self.set_id)
        return None if set_id == self.set_id else self.name_of_set(set_id)

    def owns_only_some_fields(self, live: Manifest) -> bool:
        """Whether someone else created the member.

        The first release wrote no share label, so managedFields decides then.
        """
        if self.is_of_a_release(live):
            return False
        if share := _recorded_share(live):
            return share == PART
        manager = self.holders(live)[0]
        ours_too = appliers_of_label(live, PART_OF)
        entries = Ownership.of(live, manager).entries
        entries = [each for each in entries if each.get("manager") == manager or each.get("manager") not in ours_too]
        return looks_created_by_others(live, Ownership(entries, manager))

    def share(self, manifest: Manifest, live: Manifest, options: Options) -> str | None:
        """Return the share to record on an object that exists, or None to record none."""
        recorded = _recorded_share(live)
        is_member = labels_of(live).get(PART_OF) == self.set_id and bool(appliers_of_label(live, PART_OF))
        # A share label that another set wrote under another field manager describes that manager's fields, not ours.
        share_is_ours = is_member or options.field_manager in appliers_of_label(live, SHARE)
        if (share_is_ours and recorded == WHOLE) or (self.releases and self.is_of_a_release(live)):
            return WHOLE
        owners = Ownership.of(live, options.field_manager)
        if not is_patch(manifest, options):
            owners_after_takeover = owners.adopting(options.adopt_managers, adopts_client_side(manifest, options))
            if owners_after_takeover is not owners:
                return PART if looks_created_by_others(live, owners_after_takeover) else WHOLE
            if options.replace and has_body(manifest) and not share_is_ours:
                return WHOLE
        if share_is_ours:
            return recorded
        is_ours = owners.ours and not options.patch_only and not looks_created_by_others(live, owners)
        return WHOLE if is_ours else PART


def _recorded_share(live: Manifest) -> str | None:
    return labels_of(live).get(SHARE) if appliers_of_label(live, SHARE) else None


class _MemberPolicy(PolicyWrapper):
    def __init__(self, target: Target, membership: Membership) -> None:
        super().__init__(target.policy)
        self._options_for = target.options
        self._membership = membership

    def adjust_to_live(self, manifest: Manifest, live: Manifest) -> Manifest:
        manifest = super().adjust_to_live(manifest, live)
        membership = self._membership
        holder = labels_of(live).get(PART_OF)
        is_unclaimed = holder is None and membership.record_key not in annotations_of(live)
        if membership.options.patch_only and holder != membership.set_id and not is_unclaimed:
            # A patch must not change whose member an object is. Its record of additions marks the object instead, also
            # once the other set has let go.
            marks = {at: value for at, value in marks_of(manifest).items() if at[0] != "labels"}
            so_far = annotations_of(live).get(membership.record_key, "{}")
            return with_annotations(with_marks(manifest, marks), {membership.record_key: so_far})
        share = membership.share(manifest, live, self._options_for(membership.options, live))
        if share == WHOLE:
            return manifest
        if (record := annotations_of(live).get(membership.record_key)) is not None:
            manifest = with_annotations(manifest, {membership.record_key: record})
        marks = {mark: value for mark, value in marks_of(manifest).items() if mark[1] != SHARE}
        return with_labels(with_marks(manifest, marks), {SHARE: share} if share else {})

    def warnings(self, live: Manifest) -> list[str]:
        is_about_patches = self._membership.options.patch_only or appliers_of_label(live, PART_OF) == [
            PATCH_FIELD_MANAGER
        ]
        if not is_about_patches and (other := self._membership.other_set(live)):
            return [
                f"It is taken from the set {other}. If that set still has it in its input, the two will take turns."
            ]
        return []


class _PrunePolicy(ObjectPolicy):
    """Decides whether a member may be pruned. It runs again if the object changes between the list and the delete."""

    def __init__(self, membership: Membership, kept_by: str | None) -> None:
        self._membership = membership
        self._kept_by = kept_by

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        holders = self._membership.holders(live)
        if not holders:
            other = self._membership.other_set(live)
            what = f"a member of the set {other}" if other else "no member of the set"
            return SkipReason(
                Reason.NOT_IN_SET, f"It is {what}, so it stays. To delete it, use state=absent with no apply_set."
            )
        if self._kept_by:
            return kept_because_of(self._kept_by)
        if (owner := controller_of(live)) and not any(
            _applied_owner_reference(live, manager, owner) for manager in holders
        ):
            why = f"It left the set, but stays because {owner['kind']} {owner['name']} now controls it."
            return SkipReason(Reason.CONTROLLED, why)
        return None


def _applied_owner_reference(live: Manifest, manager: str, owner: Manifest) -> bool:
    keys = dig(Ownership.of(live, manager).ours, "f:metadata", "f:ownerReferences", default={})
    return any(owner["uid"] in key for key in keys)
