"""Housekeeping, derived from the present state, so that no event has to be seen."""

from __future__ import annotations

from ..._cluster.errors import ApiError
from ..._converge.report.report import Report
from .fleet import Fleet, has_moved_on
from .rules import housekeeping


def clean_up(fleet: Fleet, report: Report) -> None:
    settled: set[str] = set()
    for attempt in fleet.attempts():
        # VMs first: a pool or pod that a listed VM refers to is then older than its own list.
        vms = [vm for vm in fleet.vms() if vm.name not in settled]
        pools, with_pod = fleet.pools(), fleet.names_with_pod()
        for vm in vms:
            try:
                if patch := housekeeping(vm, pools, with_pod):
                    report.changed("updated", vm.manifest, fleet.patch_status(vm, patch).manifest, with_status=True)
                else:
                    report.unchanged()
            except ApiError as error:
                if error.after_lost_answer:
                    report.note_side_effect(f"The answer to a write to VirtualMachine {vm.name} was lost.")
                if has_moved_on(error):
                    continue
                report.failed(vm.manifest, error)
            settled.add(vm.name)
        if all(vm.name in settled for vm in vms):
            return
