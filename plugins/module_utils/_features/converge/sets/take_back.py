"""Removes a set's fields and labels from an object that someone else created. The object itself stays."""

from __future__ import annotations

from ...._base.data import Manifest, annotations_of, with_metadata
from ...._base.fields import fieldsets
from ...._base.fields.compare import differences
from ...._base.fields.fieldsets import FieldSet
from ...._base.fields.managed_fields import Ownership, fields_in
from ...._base.names import LAST_APPLIED
from ...._cluster.client import Cluster, Write
from ...._cluster.errors import ApiError
from ...._engine import Edited, Target, as_if_replaced, is_invalid, owned_part
from .additions import bookkeeping_of, overwritten, record_key, recorded_additions
from .authorship import adds_nothing
from .membership import Membership

_HEIR = "steadystate-left"  # the field manager of the values that a set has overwritten and left behind
_TAKEN_BACK = (
    "It left the set. Someone else made it, so it stays, and only the fields that the set added are taken back."
)
_VALUES_STAY = (
    "It left the set. Someone else made it, so it stays. So do our values that replaced its own, or that it needs."
)
_HOW_TO_DELETE = "To delete it, use state=absent with no apply_set."


def manifest_was_whole_object(cluster: Cluster, member: Target, manager: str) -> bool:
    """Whether our manifest described the whole object: it added nothing new, and the creator's other fields are
    defaults.
    """
    live = member.live or {}
    owners = Ownership.of(live, manager)
    if not adds_nothing(live, owners):
        return False
    # Controllers write some fields through a subresource, such as a revision. Those do not show that anyone else has
    # content in the object.
    controllers = fieldsets.union(fields_in(entry) for entry in owners.entries if entry.get("subresource"))
    ours_only = owned_part(member, live, fieldsets.union([owners.ours, controllers]))
    copy = {key: value for key, value in annotations_of(live).items() if key == LAST_APPLIED}
    metadata = {"labels": ours_only["metadata"].get("labels"), "annotations": {**annotations_of(ours_only), **copy}}
    ours_only = with_metadata({**ours_only, "metadata": live["metadata"]}, **metadata)
    try:
        answer = as_if_replaced(cluster, member.resource, live, ours_only, manager)
    except ApiError as error:
        if error.code not in (400, 403, 404, 409, 422):
            raise
        return False
    return not differences(live, answer)


def take_back(cluster: Cluster, member: Target, membership: Membership, live: Manifest, write: Write) -> Edited:
    """Under each manager that holds the object, apply only those of its fields that the set did not add."""
    managers = membership.holders(live)
    bookkeeping = bookkeeping_of(live, membership.set_id)
    added = recorded_additions(live, record_key(membership.set_id))
    after = live
    msg = _TAKEN_BACK

    def keeping(fields: FieldSet, manager: str) -> Manifest:
        preconditions = {key: (live if write.dry_run else after)["metadata"][key] for key in ("uid", "resourceVersion")}
        body = with_metadata(owned_part(member, after, fields), **preconditions)
        return cluster.apply(member.resource, body, Write(manager, write.dry_run, write.warn))

    for manager in managers:
        owners = Ownership.of(after, manager)
        staying = {} if added is None else overwritten(owners, added, bookkeeping)
        msg = _VALUES_STAY if staying else msg
        try:
            # A patch never removes what it omits, but the next whole manifest under this manager would.
            if staying and not (write.dry_run or membership.only_patches(live)):
                after = keeping(fieldsets.union([staying, Ownership.of(after, _HEIR).ours]), _HEIR)
                staying = {}
            after = keeping(staying, manager)
        except ApiError as error:
            if not is_invalid(error) or "uid" in str([cause.get("field") for cause in error.causes]):
                raise
            after = keeping(fieldsets.subtract(owners.ours, bookkeeping), manager)
            msg = _VALUES_STAY
    return Edited(after, msg, [f"{msg} {_HOW_TO_DELETE}"])
