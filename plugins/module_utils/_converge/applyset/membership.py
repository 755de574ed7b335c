"""Labels objects as members of an ApplySet, and decides whether a member that left the input may be pruned."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..._data import Manifest, controller_of, dig, labels_of, with_labels
from ..load.manifests import PART_OF, SHARE
from ..model import ObjectPolicy, Options, PolicyWrapper, SkipReason, Target
from ..plan.managed_fields import Ownership, appliers_of_label, is_named
from ..plan.marks import marks_of, with_marks
from ..plan.updates import adopts_client_side, has_body, is_patch
from .authorship import looks_created_by_others

# The values of the label SHARE.
WHOLE = "whole"
PART = "part"


@dataclass(frozen=True)
class Membership:
    set_id: str
    options: Options
    name_of_set: Callable[[str], str]  # for messages, from another set's id

    def label_as_member(self, target: Target) -> Target:
        """Add the set's labels. If the object turns out to exist, the policy works out the share label again."""
        manifest = with_labels(target.manifest, {PART_OF: self.set_id, SHARE: WHOLE})
        return replace(target, manifest=manifest, policy=_MemberPolicy(target, self))

    def unless_anothers(self, target: Target) -> Target:
        """Return a target that is not deleted if it is a member of another set."""
        return replace(target, policy=_SkipOtherSets(target.policy, self))

    def departing(self, member: Target) -> Target:
        return replace(member, policy=_PrunePolicy(self))

    def holders(self, live: Manifest) -> list[str]:
        """Return those of our field managers that applied the set's label.

        On a copy of a member, the label is owned by whoever made the copy, so the result is empty.
        """
        if labels_of(live).get(PART_OF) != self.set_id:
            return []
        return [
            manager
            for manager in appliers_of_label(live, PART_OF)
            if manager == self.options.field_manager or is_named(manager, self.options.adopt_managers)
        ]

    def other_set(self, live: Manifest) -> str | None:
        """Return the name of the set that holds the object, if that is another one."""
        set_id = labels_of(live).get(PART_OF, self.set_id)
        return None if set_id == self.set_id else self.name_of_set(set_id)

    def owns_only_some_fields(self, live: Manifest) -> bool:
        """Whether someone else created the member.

        The first release wrote no share label, so managedFields decides then.
        """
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
        if share_is_ours and recorded == WHOLE:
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
        share = self._membership.share(manifest, live, self._options_for(self._membership.options, live))
        if share == WHOLE:
            return manifest
        marks = {mark: value for mark, value in marks_of(manifest).items() if mark[1] != SHARE}
        return with_labels(with_marks(manifest, marks), {SHARE: share} if share else {})

    def warnings(self, live: Manifest) -> list[str]:
        if other := self._membership.other_set(live):
            return [
                f"It is taken from the set {other}. If that set still has it in its input, the two will take turns."
            ]
        return []


class _SkipOtherSets(PolicyWrapper):
    def __init__(self, inner: ObjectPolicy, membership: Membership) -> None:
        super().__init__(inner)
        self._membership = membership

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if other := self._membership.other_set(live):
            why = f"It is a member of the set {other}, so it stays. To delete it, name that set or none."
            return SkipReason("NotInSet", why)
        return super().skip_reason(live)


class _PrunePolicy(ObjectPolicy):
    """Decides whether a member may be pruned. It runs again if the object changes between the list and the delete."""

    def __init__(self, membership: Membership) -> None:
        self._membership = membership

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        holders = self._membership.holders(live)
        if not holders:
            return SkipReason("NotInSet", "It left the set while this run was pruning, and stays.", warn=False)
        if (owner := controller_of(live)) and not any(
            _applied_owner_reference(live, manager, owner) for manager in holders
        ):
            why = f"It left the set, but stays because {owner['kind']} {owner['name']} now controls it."
            return SkipReason("Controlled", why)
        return None


def _applied_owner_reference(live: Manifest, manager: str, owner: Manifest) -> bool:
    keys = dig(Ownership.of(live, manager).ours, "f:metadata", "f:ownerReferences", default={})
    return any(owner["uid"] in key for key in keys)
