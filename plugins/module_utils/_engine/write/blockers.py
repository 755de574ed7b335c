"""Prunes a member early if it blocks an object of the input, and the same run would prune it anyway.

Nothing is pruned after a failure. Without this, a Service that is renamed and keeps its node port would fail on every
run.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from ..._base import kinds
from ..._base.data import dig
from ..._base.errors import SteadyStateError
from ..._cluster.client import Cluster
from ..._cluster.errors import ApiError
from ..hooks import Blocked, WriteHook
from ..model import Identity, Options, Target
from ..plan import rejections
from ..plan.addresses import addresses_of
from .node_ports import PortMoves

_CACHE_LAG_SECONDS = 30  # Admission and the quota controller notice within this time that an object is gone.


class EarlyPrune(WriteHook):
    """`departing` returns what the task will prune. `prune` deletes some of that now, and says whether all went."""

    def __init__(
        self,
        cluster: Cluster,
        options: Options,
        wanted: Sequence[Target],
        departing: Callable[[], Sequence[Target]] = tuple,
        prune: Callable[[Sequence[Target]], bool] = bool,
    ) -> None:
        self._port_moves = PortMoves(cluster, options, wanted)
        self._departing = departing
        self._prune = prune
        self._removed_at: dict[Identity, float] = {}

    def unblock(self, blocked: Sequence[Blocked], may_delete: bool) -> list[Blocked]:
        if not all(self._port_moves.is_otherwise_valid(*each) for each in blocked):
            return []
        moved = [each for each in blocked if self._port_moves.free_requested_addresses(*each)]
        rest = [(each, self._blockers_of(each)) for each in blocked if each not in moved]
        # As with any prune, nothing is deleted in a run that has failed, or is about to.
        if not may_delete or not all(blockers for each, blockers in rest):
            return moved
        are_gone = self._remove_once([blocker for each, blockers in rest for blocker in blockers])
        return list(blocked) if are_gone else moved

    def note_pending(self, target: Target, why: str, may_delete: bool) -> None:
        """Prune the members that use up the quota which a workload's pods need.

        A ResourceQuota rejects the pods and not the workload, so the error appears only during the wait.
        """
        if may_delete and rejections.exceeded_quota(why):
            self._remove_once(blockers_among(self._departing(), target, why))

    def _blockers_of(self, blocked: Blocked) -> list[Target]:
        """Return the members that may have caused the error. One that was deleted long enough ago is ruled out."""
        now = time.monotonic()
        found = blockers_among(self._departing(), blocked.target, str(blocked.error))
        return [each for each in found if now < self._removed_at.get(each.identity, now) + _CACHE_LAG_SECONDS]

    def _remove_once(self, blockers: Sequence[Target]) -> bool:
        not_yet_removed = {each.identity: each for each in blockers if each.identity not in self._removed_at}
        if not not_yet_removed:
            return True
        are_gone = self._prune(list(not_yet_removed.values()))
        self._removed_at.update(dict.fromkeys(not_yet_removed, time.monotonic()))
        return are_gone


def may_be_blocked(error: SteadyStateError) -> bool:
    """Whether another object may have caused the error."""
    text = str(error)
    is_about_limits = rejections.exceeded_quota(text) or rejections.breaks_limit_range(text)
    return isinstance(error, ApiError) and bool(
        rejections.is_admission_error(error) or is_about_limits or "already" in text
    )


def blockers_among(departing: Sequence[Target], target: Target, why: str) -> list[Target]:
    """Return the members to be pruned that an error, or a workload's reason for not being ready, points at."""
    found = [
        each
        for each in departing
        if _is_source_of_rejection(each, target, why) or _holds_requested_value(each, target, why)
    ]
    if found or not (quota := rejections.exceeded_quota(why)):
        return found
    users = [each for each in departing if each.namespace == target.namespace and _shares_quota(each, target, why)]
    return users if len(users) >= _objects_over_quota(quota, target) else []


def _is_source_of_rejection(member: Target, target: Target, why: str) -> bool:
    """Whether the member is the webhook, admission policy, ResourceQuota or LimitRange that rejected the target."""
    if kinds.is_admission(member.kind):
        hooks = dig(member.live, "webhooks", default=[])
        named = [f'webhook "{hook["name"]}"' for hook in hooks]
        named += [
            f"binding '{member.name}'" if member.kind[1].endswith("Binding") else f"{member.kind[1]} '{member.name}'"
        ]
        return any(name in why for name in named)
    if member.namespace != target.namespace:
        return False
    if member.kind == ("", "ResourceQuota"):
        return f"exceeded quota: {member.name}," in why
    return member.kind == ("", "LimitRange") and rejections.breaks_limit_range(why)


def _holds_requested_value(member: Target, target: Target, why: str) -> bool:
    """Whether a member of the same kind holds a unique value that the target needs, such as a node port or a host."""
    if member.kind != target.kind or "already" not in why:
        return False
    if member.kind == kinds.SERVICE:
        return bool(addresses_of(member.live or {}) & addresses_of(target.manifest))
    return rejections.names_as_holder(why, member.namespace, member.name)


def _shares_quota(member: Target, target: Target, why: str) -> bool:
    is_about_pods = target.kind in kinds.POD_SPECS and 'pods "' in why
    return member.kind in kinds.POD_SPECS if is_about_pods else member.kind == target.kind


def _objects_over_quota(quota: rejections.ExceededQuota, target: Target) -> int:
    """Return how many objects of the target's kind must go, where the quota counts objects, and else 1."""
    plural = target.resource.plural
    counts = (name for name in quota.requested if name == plural or name.partition(".")[0] == f"count/{plural}")
    return next((int(quota.excess(name)) for name in counts), 1)
