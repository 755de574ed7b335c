"""Who may use a VM, which VM a user gets, and which status fields need cleaning up."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.data import Manifest, describe, dig, is_terminating
from ..._base.errors import InputError
from .times import SECOND, Retention, can_format, format_instant, parse_instant

API_VERSION = "vmoperator.jdrupes.org/v1"
POOL_PERMISSIONS = ("start", "stop", "reset", "accessConsole")
VM_PERMISSIONS = (*POOL_PERMISSIONS, "takeConsole")
_DEFAULT_RETENTION = "PT1h"
_POOL_MISSING = "PoolMissing"

FREE = "free"
# The reasons why a pool's VM cannot be assigned, each with its wording for messages.
OBSTACLES = {
    "in_use": "in use",
    "retained": "retained",
    "terminating": "being deleted",
    "unreadable": "with a timestamp that cannot be read",
}


@dataclass(frozen=True)
class Vm:
    manifest: Manifest

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def version(self) -> str:
        return str(self.manifest["metadata"]["resourceVersion"])

    @property
    def pools(self) -> list[str]:
        return list(dig(self.manifest, "spec", "pools", default=[]))

    @property
    def state(self) -> str:
        return str(dig(self.manifest, "spec", "vm", "state", default="Stopped"))

    @property
    def assignment(self) -> dict[str, str]:
        return dict(dig(self.manifest, "status", "assignment", default={}))

    @property
    def holder(self) -> tuple[str, str] | None:
        """The pool and user, if it is assigned."""
        pool = self.assignment.get("pool")
        user = self.assignment.get("user")
        return (pool, user) if pool and user else None

    @property
    def last_used(self) -> int | None:
        """None if it cannot be read."""
        return _instant(self.assignment.get("lastUsed")) if self.holder else 0

    @property
    def console_changed(self) -> int | None:
        return _instant(self._condition("ConsoleConnected").get("lastTransitionTime"))

    def has(self, condition: str) -> bool:
        return self._condition(condition).get("status") == "True"

    @property
    def conditions(self) -> list[Manifest]:
        return list(dig(self.manifest, "status", "conditions", default=[]))

    @property
    def pool_missing_since(self) -> int | None:
        """When the housekeeping first missed the pool of the present assignment."""
        condition = self._condition(_POOL_MISSING)
        if condition.get("message") != _missing_pool_message(self):
            return None
        return parse_instant(condition.get("lastTransitionTime", ""))

    def _condition(self, kind: str) -> Manifest:
        return next((condition for condition in self.conditions if condition.get("type") == kind), {})


def _missing_pool_message(vm: Vm) -> str:
    return f"The VmPool {vm.assignment.get('pool')} of the user {vm.assignment.get('user')} does not exist."


def _instant(text: str | None) -> int | None:
    return parse_instant(text) if text else 0


def permissions(manifest: Manifest, user: str | None, roles: Collection[str]) -> list[str]:
    """Return what a pool's or a VM's own grants let the user do."""
    is_pool = manifest["kind"] == "VmPool"
    granted: set[str] = set()
    for grant in dig(manifest, "spec", "permissions", default=[]):
        if (user is not None and grant.get("user") == user) or grant.get("role") in roles:
            granted.update(dig(grant, "may", default=["accessConsole"] if is_pool else []))
    if "takeConsole" in granted and not is_pool:
        granted.add("accessConsole")
    return [name for name in (POOL_PERMISSIONS if is_pool else VM_PERMISSIONS) if granted & {name, "*"}]


@dataclass(frozen=True)
class Query:
    name: str | None = None
    user: str | None = None
    roles: Sequence[str] = ()
    pool: str | None = None
    assigned_to: str | None = None

    def rows(self, vms: Iterable[Vm]) -> list[dict[str, Any]]:
        return [self._row(vm) for vm in sorted(vms, key=lambda vm: vm.name) if self._matches(vm)]

    @property
    def _has_subject(self) -> bool:
        return self.user is not None or bool(self.roles)

    def _matches(self, vm: Vm) -> bool:
        return (
            self.name in (None, vm.name)
            and self.pool in (None, vm.assignment.get("pool"))
            and self.assigned_to in (None, vm.assignment.get("user"))
            and (not self._has_subject or bool(permissions(vm.manifest, self.user, self.roles)))
        )

    def _row(self, vm: Vm) -> dict[str, Any]:
        return {
            "name": vm.name,
            "pools": vm.pools,
            "state": vm.state,
            "running": vm.has("Running"),
            "console_connected": vm.has("ConsoleConnected"),
            "assignment": vm.assignment,
            **({"permissions": permissions(vm.manifest, self.user, self.roles)} if self._has_subject else {}),
        }


def held_by(vms: Iterable[Vm], pool: str, user: str) -> list[Vm]:
    return sorted((vm for vm in vms if vm.holder == (pool, user)), key=lambda vm: vm.name)


def retention_of(pool: Manifest) -> Retention:
    text = dig(pool, "spec", "retention", default=_DEFAULT_RETENTION)
    if retention := Retention.parse(text):
        return retention
    raise InputError(
        f"{describe(pool)}: spec.retention {text!r} is neither a duration, such as PT1h or P2W, "
        "nor a real date and time, such as 2030-01-31T18:00:00Z. Correct the pool."
    )


def standing(vm: Vm, pool: str, pools: Mapping[str, Manifest], now: int) -> str:
    """Return FREE, or the one of OBSTACLES that keeps a member of the pool from being assigned."""
    if is_terminating(vm.manifest):
        return "terminating"
    if vm.has("ConsoleConnected"):
        return "in_use"
    if not vm.holder:
        return FREE
    if vm.last_used is None or vm.console_changed is None:
        return "unreadable"  # Its user may have been active recently, so it is not reassigned.
    if vm.holder[0] not in pools:
        return "retained"  # Its retention is not known. The housekeeping ends the assignment if the pool stays away.
    last_active = max(vm.last_used, vm.console_changed)
    retaining_pools = (pools[pool], pools[vm.holder[0]])
    return "retained" if any(now < retention_of(each).until(last_active) for each in retaining_pools) else FREE


def choose(vms: Iterable[Vm], pool: str, pools: Mapping[str, Manifest], now: int) -> Vm | None:
    """Return the least recently used VM that can be assigned from a pool that exists."""
    # An invalid retention raises here at once, and not only after the last unused VM is taken.
    retention_of(pools[pool])
    members = sorted(
        (vm for vm in vms if pool in vm.pools), key=lambda vm: (vm.last_used or 0, not vm.has("Running"), vm.name)
    )
    return next((vm for vm in members if standing(vm, pool, pools, now) == FREE), None)


def census(vms: Iterable[Vm], pool: str, pools: Mapping[str, Manifest], now: int) -> dict[str, int]:
    """Count the pool's VMs, and how many of them each obstacle keeps from being assigned."""
    availabilities = [standing(vm, pool, pools, now) for vm in vms if pool in vm.pools]
    return {"members": len(availabilities), **{obstacle: availabilities.count(obstacle) for obstacle in OBSTACLES}}


def housekeeping(vm: Vm, pools: Collection[str], with_pod: Collection[str], now: int, grace_seconds: int) -> Manifest:
    """Return the merge patch that the VM's status needs, which may be empty."""
    patch = _for_missing_pool(vm, pools, now, grace_seconds)
    if "assignment" not in patch and vm.holder and vm.holder[1] == dig(vm.manifest, "status", "consoleUser"):
        used = vm.last_used
        console = vm.console_changed
        if used is not None and console is not None and console > used and can_format(console):
            patch["assignment"] = {"lastUsed": format_instant(console)}
    if dig(vm.manifest, "status", "runnerVersion") is not None and vm.name not in with_pod:
        patch["runnerVersion"] = None
    return patch


def _for_missing_pool(vm: Vm, pools: Collection[str], now: int, grace_seconds: int) -> Manifest:
    """A condition keeps the time, since the CRD prunes any new field of the status."""
    others = [condition for condition in vm.conditions if condition.get("type") != _POOL_MISSING]
    unmarked = {} if others == vm.conditions else {"conditions": others}
    pool = vm.assignment.get("pool")
    if not pool or pool in pools:
        return unmarked
    since = vm.pool_missing_since
    missing_for = 0 if since is None else max(0, now - since)
    if missing_for >= grace_seconds * SECOND:
        return {**unmarked, "assignment": None}
    if since is not None:
        return {}
    mark = {
        "type": _POOL_MISSING,
        "status": "True",
        "reason": "NoSuchPool",
        "message": _missing_pool_message(vm),
        "lastTransitionTime": format_instant(now - now % SECOND),
    }
    return {"conditions": [*others, mark]}
