"""An advisory lock in a Lease, in the form that client-go's leader election uses."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta, timezone

from .._base.data import Manifest
from .._base.quick_dataclass import dataclass
from .client import Cluster, Write
from .discovery import LEASES
from .retry import retry_on_conflict

FIELD_MANAGER = "steadystate-lease"


@dataclass(frozen=True)
class Outcome:
    before: Manifest | None
    after: Manifest | None  # None when nothing was written

    @property
    def holder(self) -> str:
        return holder_of(self.after or self.before)


@dataclass(frozen=True)
class Lease:
    """Expiry is judged by this machine's clock, so holders' clocks must agree to well within `duration`."""

    cluster: Cluster
    namespace: str
    name: str
    holder: str
    duration: int
    dry_run: bool = False
    clock: Callable[[], datetime] = lambda: datetime.now(timezone.utc)

    def acquire(self, only_renew: bool = False) -> Outcome:
        """Take the lease if it is free or has expired, or renew it. We hold it if the outcome's `holder` is ours."""

        def spec_for(live: Manifest | None) -> Manifest | None:
            now, spec = self.clock(), (live or {}).get("spec", {})
            stamp = now.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            renewed = {**spec, "holderIdentity": self.holder, "leaseDurationSeconds": self.duration, "renewTime": stamp}
            if holder_of(live) == self.holder:
                return renewed
            if only_renew or (holder_of(live) and now < _expiry(spec)):
                return None
            return {**renewed, "acquireTime": stamp, "leaseTransitions": spec.get("leaseTransitions", 0) + bool(live)}

        return self._update(spec_for)

    def release(self) -> Outcome:
        """Let go if we hold it. The object stays, so that `delete` need not be granted."""
        return self._update(
            lambda live: {**live["spec"], "holderIdentity": ""} if live and holder_of(live) == self.holder else None
        )

    def _update(self, spec_for: Callable[[Manifest | None], Manifest | None]) -> Outcome:
        write = Write(FIELD_MANAGER, self.dry_run)
        blank = LEASES.blank(self.namespace, self.name)

        def attempt(is_retry: bool) -> Outcome:
            live = self.cluster.get(LEASES, self.namespace, self.name)
            spec = spec_for(live)
            if spec is None:
                return Outcome(live, None)
            send = self.cluster.update if live else self.cluster.create
            return Outcome(live, send(LEASES, {**(live or blank), "spec": spec}, write))

        return retry_on_conflict(attempt)


def holder_of(lease: Manifest | None) -> str:
    return str((lease or {}).get("spec", {}).get("holderIdentity") or "")


def _expiry(spec: Manifest) -> datetime:
    renewed = spec.get("renewTime") or spec.get("acquireTime") or "1970-01-01T00:00:00.000000Z"
    return datetime.fromisoformat(renewed.replace("Z", "+00:00")) + timedelta(
        seconds=spec.get("leaseDurationSeconds", 0)
    )
