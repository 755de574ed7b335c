"""Reads and writes the VMs and pools of one namespace."""

from __future__ import annotations

import random
import time
from collections.abc import Iterator

from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import PODS
from ..._cluster.errors import ApiError
from ..._data import Manifest, labels_of
from ..._errors import SteadyStateError
from .rules import API_VERSION, Vm

FIELD_MANAGER = "steadystate-vmoperator"
# Users who ask at once all want the same VM, so a round that someone else won is no reason to give up.
_FRUITLESS_ATTEMPTS = 20
_ATTEMPTS = 1000
_RUNNER_SELECTOR = (
    "app.kubernetes.io/name=vm-runner,app.kubernetes.io/component=vm-runner,app.kubernetes.io/managed-by=vm-operator"
)


class Fleet:
    def __init__(self, cluster: Cluster, namespace: str, dry_run: bool = False) -> None:
        self.cluster = cluster
        self.namespace = namespace
        self.write = Write(FIELD_MANAGER, dry_run)
        self._vms = cluster.resource(API_VERSION, "VirtualMachine")
        self._holders: list[tuple[str, str] | None] = []

    def vms(self) -> list[Vm]:
        vms = [Vm(manifest) for manifest in self.cluster.list(self._vms, self.namespace).items]
        self._holders = [vm.holder for vm in vms]
        return vms

    def pools(self) -> dict[str, Manifest]:
        pools = self.cluster.list(self.cluster.resource(API_VERSION, "VmPool"), self.namespace).items
        return {pool["metadata"]["name"]: pool for pool in pools}

    def names_with_pod(self) -> set[str]:
        pods = self.cluster.list(PODS, self.namespace, _RUNNER_SELECTOR).items
        return {labels_of(pod).get("app.kubernetes.io/instance", "") for pod in pods}

    def patch_status(self, vm: Vm, status: Manifest) -> Vm:
        """Write only if the VM still has the version that the decision was based on."""
        patch = {"metadata": {"resourceVersion": vm.version}, "status": status}
        return Vm(self.cluster.patch(self._vms, vm.manifest, patch, self.write, "status"))

    def start(self, vm: Vm) -> Vm:
        patch = {"spec": {"vm": {"state": "Running"}}}
        started = self.cluster.patch(self._vms, vm.manifest, patch, self.write)
        # The answer to a dry run lacks what an earlier dry run did to the status.
        return Vm({**started, "status": vm.manifest.get("status", {})})

    def attempts(self) -> Iterator[int]:
        """Yield once for each try, with a pause in between, and raise when they run out."""
        fruitless = 0
        for attempt in range(1, _ATTEMPTS + 1):
            holders = self._holders
            yield attempt
            fruitless = fruitless + 1 if holders == self._holders else 0
            if fruitless == _FRUITLESS_ATTEMPTS:
                break
            time.sleep(random.uniform(0, min(0.02 * attempt, 1)))
        raise SteadyStateError(
            f"The VMs of namespace {self.namespace} changed under each of {attempt} attempts. Run again.", "Conflict"
        )


def has_moved_on(error: ApiError) -> bool:
    """Whether the object was changed or deleted since it was read."""
    return error.code in (404, 409)
