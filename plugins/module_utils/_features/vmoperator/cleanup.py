"""Housekeeping, derived from the present state, so that no event has to be seen."""

from __future__ import annotations

import time

from ..._base.data import Manifest
from ..._cluster.errors import ApiError
from ..._cluster.retry import is_conflict_or_gone
from ..._engine import Report
from .fleet import Fleet
from .rules import Vm, housekeeping


def clean_up(fleet: Fleet, report: Report, grace_seconds: int) -> None:
    settled: set[str] = set()

    def attempt() -> None:
        # VMs are listed first. A pool or pod that a listed VM refers to is then older than its own list.
        vms = [vm for vm in fleet.vms() if vm.name not in settled]
        now = time.time_ns()  # A run that is delayed from here on does not count the delay against a pool.
        pools = fleet.pools()
        with_pod = fleet.names_with_pod()
        conflict = None
        for vm in vms:
            try:
                _write(fleet, vm, housekeeping(vm, pools, with_pod, now, grace_seconds), report)
            except ApiError as error:
                if error.after_lost_answer:
                    report.note_side_effect(f"The answer to a write to VirtualMachine {vm.name} was lost.")
                if is_conflict_or_gone(error):
                    conflict = error
                    continue
                report.failed(vm.manifest, error)
            settled.add(vm.name)
        if conflict:
            raise conflict

    fleet.until_unchallenged(attempt)


def _write(fleet: Fleet, vm: Vm, status: Manifest | None, report: Report) -> None:
    if status:
        report.changed("updated", vm.manifest, fleet.patch_status(vm, status).manifest, with_status=True)
    else:
        report.unchanged()
