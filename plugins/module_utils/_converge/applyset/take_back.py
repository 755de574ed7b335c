"""Removes a set's fields and labels from an object that someone else created. The object itself stays."""

from __future__ import annotations

from ..._cluster.client import Cluster, Write
from ..._cluster.errors import ApiError
from ..._data import Manifest, annotations_of, with_metadata
from ..load.manifests import LAST_APPLIED
from ..model import Target
from ..plan import fieldsets, rejections
from ..plan.compare import differences
from ..plan.managed_fields import Ownership, fields_in
from ..plan.marks import with_marks
from ..plan.plans import UNCHANGED, Plan, whole_object_patch
from ..plan.updates import owned_part
from .authorship import adds_nothing

_TAKEN_BACK = "It left the set. Someone else made it, so it stays, and only the set's own fields are taken back."
_VALUES_STAY = (
    "It left the set. Someone else made it, so it stays. So do our values, without which it would be invalid."
)
_HOW_TO_DELETE = "To delete it, use state=absent."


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
        answer = cluster.patch(
            member.resource, live, whole_object_patch(ours_only, live), Write(manager, True, _ignore_warning)
        )
    except ApiError as error:
        if error.code not in (400, 403, 404, 409, 422):
            raise
        return False
    return not differences(live, answer)


def take_back(cluster: Cluster, member: Target, managers: list[str], live: Manifest, write: Write) -> Plan:
    """Apply an empty manifest under each of the managers that hold the object."""
    after = live
    msg = _TAKEN_BACK
    for manager in managers:
        as_manager = Write(manager, write.dry_run, write.warn)
        preconditions = {key: (live if write.dry_run else after)["metadata"][key] for key in ("uid", "resourceVersion")}
        try:
            blank = member.resource.blank(member.namespace, member.name)
            after = cluster.apply(member.resource, with_metadata(blank, **preconditions), as_manager)
        except ApiError as error:
            if not rejections.is_invalid(error) or "uid" in str([cause.get("field") for cause in error.causes]):
                raise
            values = with_marks(owned_part(member, after, Ownership.of(after, manager).ours), {})
            after = cluster.apply(member.resource, with_metadata(values, **preconditions), as_manager)
            msg = _VALUES_STAY
    return Plan("updated", live, after, msg=msg, warnings=[f"{msg} {_HOW_TO_DELETE}"]) if managers else UNCHANGED


def _ignore_warning(warning: str) -> None:
    """Discard a warning about a dry run whose change is never made."""
