"""Reads and writes the VMs and pools of one namespace."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from ..._base.data import Manifest, labels_of
from ..._base.errors import SteadyStateError
from ..._base.reasons import Reason
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import PODS, Resource
from ..._cluster.errors import ApiError
from ..._cluster.retry import is_conflict_or_gone, retry_on_conflict
from ..._controller.index import Index, Query
from ..._controller.status import StatusWriter
from ..._engine import Engine, Options, Outcome, Replacement
from .rules import API_VERSION, Vm

FIELD_MANAGER = "steadystate-vmoperator"
T = TypeVar("T")
_ATTEMPTS = 20
_RUNNER_SELECTOR = (
    "app.kubernetes.io/name=vm-runner,app.kubernetes.io/component=vm-runner,app.kubernetes.io/managed-by=vm-operator"
)


class VmsKeepChanging(SteadyStateError):
    reason = Reason.CONFLICT


class _ListFailed(ApiError):
    """Its 404 means that a kind is not served, and not that someone has deleted a VM."""


def _lost_a_race(error: SteadyStateError) -> bool:
    return is_conflict_or_gone(error) and not isinstance(error, _ListFailed)


class Fleet:
    def __init__(self, cluster: Cluster, namespace: str, warn: Callable[[str], None], dry_run: bool = False) -> None:
        self.cluster = cluster
        self.namespace = namespace
        self.write = Write(FIELD_MANAGER, dry_run)
        self._warn = warn
        self._engine = Engine(cluster, Options(FIELD_MANAGER, dry_run))
        self._statuses = StatusWriter(cluster, FIELD_MANAGER, dry_run)
        self._vms = cluster.resource(API_VERSION, "VirtualMachine")
        self._holders: list[tuple[str, str] | None] = []

    def vms(self) -> list[Vm]:
        vms = [Vm(manifest) for manifest in self._list(self._vms)]
        self._holders = [vm.holder for vm in vms]
        return vms

    def pools(self) -> dict[str, Manifest]:
        pools = self._list(self.cluster.resource(API_VERSION, "VmPool"))
        return {pool["metadata"]["name"]: pool for pool in pools}

    def names_with_pod(self) -> set[str]:
        pods = self._list(PODS, _RUNNER_SELECTOR)
        return {labels_of(pod).get("app.kubernetes.io/instance", "") for pod in pods}

    def _list(self, resource: Resource, selector: str = "") -> list[Manifest]:
        """Each attempt must see the present, so no index is kept."""
        index = Index(self.cluster, [self.namespace], {resource.kind: Query(selector)})
        try:
            return list(index.in_namespace(resource, self.namespace).values())
        except ApiError as error:
            raise _ListFailed(error.code, {"reason": error.reason, "message": str(error)}) from None

    def patch_status(self, vm: Vm, status: Manifest) -> Vm:
        """Write only if the VM still has the version that the decision was based on."""
        return Vm(self._edited(self._statuses.patch_as_read(self._vms, vm.manifest, status)))

    def start(self, vm: Vm) -> Vm:
        started = self.edit(self._vms, vm.manifest, {"spec": {"vm": {"state": "Running"}}})
        # The answer to a dry run lacks what an earlier dry run did to the status.
        return Vm({**started, "status": vm.manifest.get("status", {})})

    def edit(self, resource: Resource, live: Manifest, change: Manifest | Replacement) -> Manifest:
        """Write once, and raise a conflict too: `until_unchallenged` then reads everything again."""
        return self._edited(self._engine.edit(resource, live, lambda live: change, may_retry=False))

    def _edited(self, outcome: Outcome) -> Manifest:
        for warning in outcome.warnings:
            self._warn(warning)
        if outcome.error:
            raise outcome.error
        return outcome.live or outcome.target.manifest

    def until_unchallenged(self, attempt: Callable[[], T]) -> T:
        """Call `attempt`, which must read what it needs, until none of its writes meets a changed or deleted object."""
        holders_before = self._holders

        def note_and_attempt(is_retry: bool) -> T:
            nonlocal holders_before
            holders_before = self._holders
            return attempt()

        def someone_got_a_vm() -> bool:
            return holders_before != self._holders

        try:
            return retry_on_conflict(note_and_attempt, _ATTEMPTS, _lost_a_race, someone_got_a_vm)
        except ApiError as error:
            if not _lost_a_race(error):
                raise
            raise VmsKeepChanging(
                f"The VMs of namespace {self.namespace} changed under each attempt. Run again."
            ) from None
