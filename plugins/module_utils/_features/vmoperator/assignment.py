"""Gives a user a VM, or takes it back, among jobs that overlap and may die at any step."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.data import Manifest
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.errors import ApiError
from ..._engine import Report
from .assignment_lease import AssignmentLease
from .fleet import Fleet
from .rules import OBSTACLES, Vm, census, choose, held_by, permissions, standing
from .times import format_instant


@dataclass(frozen=True)
class Request:
    pool: str
    user: str
    roles: Sequence[str] = ()
    require_grant: bool = False


class Assigner:
    def __init__(self, fleet: Fleet, request: Request, report: Report, clock: Callable[[], int] = time.time_ns) -> None:
        self._fleet = fleet
        self._request = request
        self._report = report
        self._clock = clock
        self._pool_title = f"{fleet.namespace}/{request.pool}"
        # The VM as it was before a write of ours whose answer was lost, and which may have been made.
        self._perhaps_written: Vm | None = None

    def assign(self) -> dict[str, Any]:
        return self._fleet.until_unchallenged(self._attempt)

    def release(self) -> dict[str, Any]:
        """Remove the user's assignments from the pool. The VMs keep running, as after housekeeping."""
        released: list[str] = []

        def attempt() -> None:
            for vm in held_by(self._fleet.vms(), self._request.pool, self._request.user):
                try:
                    after = self._fleet.patch_status(vm, {"assignment": None})
                except ApiError as error:
                    if error.after_lost_answer:
                        self._report.note_side_effect(
                            f"The answer to the release from pool {self._pool_title} was lost."
                        )
                    raise
                self._report.changed("updated", vm.manifest, after.manifest, with_status=True)
                released.append(vm.name)

        self._fleet.until_unchallenged(attempt)
        return {"vm": None, "released": list(dict.fromkeys(released))}

    def _attempt(self) -> dict[str, Any]:
        pool, user = self._request.pool, self._request.user
        # In this order: a list that is older than the Lease could miss the VM that the Lease led to.
        lease = AssignmentLease.read(self._fleet, pool, user)
        vms = self._fleet.vms()
        held = held_by(vms, pool, user)
        pools = self._fleet.pools() if self._request.require_grant or not held else {}
        if not held and pool not in pools:
            return {"vm": None, "reason": Reason.NO_SUCH_POOL.value, "msg": f"There is no VmPool {self._pool_title}."}
        self._check_grant(pools.get(pool))
        if held:
            return self._keep(held[0], lease)
        now = self._clock()
        vm = next((vm for vm in vms if lease.is_pending_on(vm)), None)
        if vm is None:
            vm = choose(vms, pool, pools, now)
            if vm is None:
                return self._exhausted(vms, pools, now)
            lease = lease.stake(vm, pools[pool])
        assignment = {"pool": pool, "user": user, "lastUsed": format_instant(now - now % 1000)}
        try:
            assigned = self._fleet.patch_status(vm, {"assignment": assignment})
        except ApiError as error:
            self._perhaps_written = vm if error.after_lost_answer else self._perhaps_written
            raise
        return self._finish(vm, assigned, lease)

    def _check_grant(self, pool: Manifest | None) -> None:
        request = self._request
        if request.require_grant and not (pool and permissions(pool, request.user, request.roles)):
            roles = f" or to the roles {', '.join(request.roles)}" if request.roles else ""
            raise SteadyStateError(
                f"VmPool {self._pool_title} grants nothing to the user {request.user!r}{roles}, so no VM was assigned. "
                "Add a grant to the pool's spec.permissions.",
                Reason.NOT_GRANTED,
            )

    def _keep(self, vm: Vm, lease: AssignmentLease) -> dict[str, Any]:
        if vm.state != "Running" and not lease.names(vm):
            # Another job may have named it in the Lease, assigned it and died, all between our two reads.
            lease = AssignmentLease.read(self._fleet, self._request.pool, self._request.user)
        before = self._perhaps_written if self._perhaps_written and self._perhaps_written.name == vm.name else vm
        return self._finish(before, vm, lease)

    def _finish(self, before: Vm, vm: Vm, lease: AssignmentLease) -> dict[str, Any]:
        """Start the VM if the Lease still names it, and report what was written even if that fails."""
        try:
            if lease.names(vm):
                vm = self._started(vm)
                if lease.settle():
                    self._report.note_side_effect(
                        f"Lease {self._fleet.namespace}/{lease.name}: the assignment is settled."
                    )
        finally:
            if vm == before:
                self._report.unchanged()
            else:
                self._report.changed("updated", before.manifest, vm.manifest, with_status=True)
        return {"vm": vm.name}

    def _started(self, vm: Vm) -> Vm:
        """A job that comes late must not start a VM that has since been stopped, or given to someone else."""
        attempts = itertools.count()

        def attempt() -> Vm:
            present = vm
            if next(attempts):
                # The VM is read first. A stop that follows the end of the Lease then makes the write conflict.
                held = held_by(self._fleet.vms(), self._request.pool, self._request.user)
                lease = AssignmentLease.read(self._fleet, self._request.pool, self._request.user)
                named = [each for each in held if each.name == vm.name and lease.names(each)]
                if not named:
                    return vm
                present = named[0]
            return present if present.state == "Running" else self._fleet.start(present)

        return self._fleet.until_unchallenged(attempt)

    def _exhausted(self, vms: Sequence[Vm], pools: Mapping[str, Manifest], now: int) -> dict[str, Any]:
        pool = self._request.pool
        counts = census(vms, pool, pools, now)
        for vm in vms:
            if pool in vm.pools and standing(vm, pool, pools, now) == "unreadable":
                self._report.warn("lastUsed or the console's lastTransitionTime is no timestamp.", vm.manifest)
        shown = [name for name in OBSTACLES if counts[name] or name in ("in_use", "retained")]
        details = ", ".join(f"{counts[name]} {OBSTACLES[name]}" for name in shown)
        why = f"of {counts['members']}, {details}" if counts["members"] else "no VM names it in spec.pools"
        msg = f"VmPool {self._pool_title} has no free VM: {why}."
        return {"vm": None, "reason": Reason.NO_FREE_VM.value, "msg": msg, "counts": counts}
