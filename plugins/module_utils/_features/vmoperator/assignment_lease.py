"""One Lease for each pool and user, which names the only VM assignment that may be attempted for them.

Without it, two jobs of one user could write to different VMs, and neither write would conflict. Its holder changes
only after its VM's resourceVersion has changed, when a paused or dead job's write can no longer succeed. No clock is
involved.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

from ..._base.data import Manifest, with_metadata
from ..._cluster.discovery import LEASES
from ..._cluster.errors import ApiError
from ..._cluster.lease import holder_of
from ..._cluster.retry import is_conflict_or_gone
from ..._engine import Replacement
from .fleet import Fleet
from .rules import Vm


def lease_name(pool: str, user: str) -> str:
    return "vm-claim-" + hashlib.sha256(f"{pool}/{user}".encode()).hexdigest()[:32]


@dataclass(frozen=True)
class AssignmentLease:
    fleet: Fleet
    name: str
    live: Manifest | None

    @classmethod
    def read(cls, fleet: Fleet, pool: str, user: str) -> AssignmentLease:
        name = lease_name(pool, user)
        return cls(fleet, name, fleet.cluster.get(LEASES, fleet.namespace, name))

    def names(self, vm: Vm) -> bool:
        return holder_of(self.live).partition("@")[0] == vm.name

    def is_pending_on(self, vm: Vm) -> bool:
        return holder_of(self.live) == f"{vm.name}@{vm.version}"

    def stake(self, vm: Vm, pool: Manifest) -> AssignmentLease:
        """Write the VM into the Lease. The write fails with a conflict if the Lease has changed since it was read."""
        base = self.live or LEASES.blank(self.fleet.namespace, self.name)
        # The pool owns the Lease, so it is deleted with the pool. It must not be deleted earlier, because a paused job
        # that had found no Lease could then create it again.
        owner = {key: pool[key] for key in ("apiVersion", "kind")}
        owner.update({key: pool["metadata"][key] for key in ("name", "uid")})
        lease = {**with_metadata(base, ownerReferences=[owner]), "spec": {"holderIdentity": f"{vm.name}@{vm.version}"}}
        if self.live:
            written = self.fleet.edit(LEASES, self.live, Replacement(lease))
        else:
            written = self.fleet.cluster.create(LEASES, lease, self.fleet.write)
        return AssignmentLease(self.fleet, self.name, written)

    def settle(self) -> bool:
        """Clear the Lease's holder. Return False if another job changed the Lease first."""
        if self.fleet.write.dry_run or not self.live:
            return True
        try:
            self.fleet.edit(LEASES, self.live, Replacement({**self.live, "spec": {"holderIdentity": ""}}))
        except ApiError as error:
            if not is_conflict_or_gone(error):
                raise
            return False
        return True
