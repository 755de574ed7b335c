"""Clears what stands in a wanted object's way, where the same run would remove it anyway.

A failure forbids the prune. So without this, a Service that is renamed and keeps its node port would fail for ever.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ..._cluster.errors import ApiError
from ..._data import dig
from ..._errors import SteadyStateError
from .. import kinds
from ..apply.node_ports import PortMoves, addresses_of
from ..model import Identity, Target
from ..plan import rejections
from ..report.report import Report

_LAG = 30  # seconds within which admission and the quota controller notice that an object is gone
_QUOTA = re.compile(r"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s)]+)")
_LIMIT_RANGE = re.compile(r"(minimum|maximum) \S+ usage per |limit to request ratio per ")


class Blocked(NamedTuple):
    target: Target
    error: SteadyStateError


class Departing(Protocol):
    def to_delete(self) -> list[Target]:
        """Return the members that the prune will delete."""

    def prune_early(self, blockers: Sequence[Target]) -> None:
        """Delete some of them now."""


class Blockers:
    def __init__(self, report: Report, port_moves: PortMoves, departing: Departing | None) -> None:
        self._report = report
        self._port_moves = port_moves
        self._departing = departing
        self._removed_at: dict[Identity, float] = {}

    def clear(self, blocked: Sequence[Blocked]) -> list[Blocked]:
        """Remove what is in the way, and return those that are worth another try."""
        if not all(self._port_moves.is_otherwise_valid(*each) for each in blocked):
            return []
        moved = [each for each in blocked if self._port_moves.make_way(*each)]
        rest = [(each, self._blockers_of(each)) for each in blocked if each not in moved]
        # As with any prune, nothing is deleted in a run that has failed, or is about to.
        if self._report.has_failures or not all(blockers for each, blockers in rest):
            return moved
        self._remove_once([blocker for each, blockers in rest for blocker in blockers])
        return moved if self._report.has_failures else list(blocked)

    def make_room_for_pods(self, workload: Target, why: str) -> None:
        """A quota refuses a workload's pods and not the workload, so this shows only while it is waited for."""
        if self._departing and _QUOTA.search(why) and not self._report.has_failures:
            self._remove_once(blockers_among(self._departing.to_delete(), workload, why))

    def _blockers_of(self, blocked: Blocked) -> list[Target]:
        """One that was removed a while ago is no longer an explanation."""
        now = time.monotonic()
        found = blockers_among(
            self._departing.to_delete() if self._departing else [], blocked.target, str(blocked.error)
        )
        return [each for each in found if now < self._removed_at.get(each.identity, now) + _LAG]

    def _remove_once(self, blockers: Sequence[Target]) -> None:
        fresh = {each.identity: each for each in blockers if each.identity not in self._removed_at}
        if fresh and self._departing:
            self._departing.prune_early(list(fresh.values()))
            self._removed_at.update(dict.fromkeys(fresh, time.monotonic()))


def may_be_blocked(error: SteadyStateError) -> bool:
    """Whether the refusal may be about another object."""
    text = str(error)
    is_about_limits = _QUOTA.search(text) or _LIMIT_RANGE.search(text)
    return isinstance(error, ApiError) and bool(
        rejections.is_by_admission(error) or is_about_limits or "already" in text
    )


def blockers_among(departing: Sequence[Target], target: Target, why: str) -> list[Target]:
    """Return the departing members that a refusal, or a workload's reason for not being ready, points at."""
    found = [each for each in departing if _refuses(each, target, why) or _holds_what_is_asked(each, target, why)]
    if found or not (quota := _QUOTA.search(why)):
        return found
    users = [each for each in departing if each.namespace == target.namespace and _shares_quota(each, target, why)]
    return users if len(users) >= _objects_over_quota(quota, target) else []


def _refuses(member: Target, target: Target, why: str) -> bool:
    """Whether the member is the webhook, policy, quota or limit that the refusal comes from."""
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
    return member.kind == ("", "LimitRange") and bool(_LIMIT_RANGE.search(why))


def _holds_what_is_asked(member: Target, target: Target, why: str) -> bool:
    """Whether a member of the same kind has what only one object can have: a port, an address, a host, a default."""
    if member.kind != target.kind or "already" not in why:
        return False
    if member.kind == kinds.SERVICE:
        return bool(addresses_of(member.live or {}) & addresses_of(target.manifest))
    name = f"{member.namespace}/{member.name}" if member.namespace else member.name
    return bool(re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w/-])", why.partition(": ")[2]))


def _shares_quota(member: Target, target: Target, why: str) -> bool:
    is_about_pods = target.kind in kinds.POD_SPECS and 'pods "' in why
    return member.kind in kinds.POD_SPECS if is_about_pods else member.kind == target.kind


def _objects_over_quota(quota: re.Match[str], target: Target) -> int:
    """Return how many objects of the target's kind must go, where the quota counts objects, and else 1."""
    requested, used, limited = (
        dict(pair.split("=", 1) for pair in text.split(",") if "=" in pair) for text in quota.groups()[1:]
    )
    for name in requested:
        counts = [each.get(name, "") for each in (requested, used, limited)]
        plural = target.resource.plural
        if (name == plural or name.partition(".")[0] == f"count/{plural}") and all(map(str.isdecimal, counts)):
            return int(counts[0]) + int(counts[1]) - int(counts[2])
    return 1
