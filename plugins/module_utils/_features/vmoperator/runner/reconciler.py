"""Brings one VM's children in step. Nothing here restarts a VM, or deletes a PVC or a Secret."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from ...._base.data import Manifest, describe, dig, is_terminating, some_of, uid_of, with_annotations
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._cluster.discovery import PODS, PVCS, SECRETS
from ...._cluster.errors import is_connection_failure
from ..rules import Vm
from .child_objects import ChildWriter, Outdated, is_outdated, until_current
from .children import Children, Pvc, children_of, record_config_map
from .differences import STARTED_WITH, may_be_patched, pending_fields, started_with, unchangeable_fields
from .existing import POD, SECRET, name_of
from .pods import CONFIG_VERSION, failure_of, has_ended, is_stranded, main_pod, mounted_secret, stale_versions
from .reading import Seen, read_vm, vm_resource
from .settings import Settings

NEXT_START = "spec.vm.state"  # is pending while a VM that is to run waits for its old pod to end


@dataclass
class Outcome:
    vm: Manifest
    pod: Manifest | None = None  # the one that runs, or was created
    pending: list[str] = field(default_factory=list)
    children: list[Manifest] = field(default_factory=list)  # those that were looked at, for the count
    has_failed: bool = False


def planned(seen: Seen, settings: Settings) -> Children | SteadyStateError | None:
    """Return the VM's children, or why it is refused, or None if it gets nothing in this run."""
    if is_terminating(seen.vm) or not seen.is_complete:
        return None
    try:
        return children_of(seen.vm, seen.pools, seen.existing, settings)
    except SteadyStateError as error:
        return error


class Reconciler:
    """Works on one VM. Its failures are reported, and only what ends the whole run is raised."""

    def __init__(self, writer: ChildWriter, settings: Settings, seen: Seen) -> None:
        self._writer = writer
        self._report = writer.report
        self._settings = settings
        self._seen = seen
        self._outcome = Outcome(seen.vm)
        self._failures: list[tuple[Manifest, SteadyStateError]] = []
        self._deleted: set[str] = set()

    def run(self, plan: Children | SteadyStateError | None) -> Outcome:
        """`plan` is what `planned` gave for the VM as it was seen."""

        def attempt(is_retry: bool) -> None:
            self._failures = []
            if not is_retry:
                self._attempt(plan)
            elif seen := self._read_again():
                self._seen = seen
                self._attempt(planned(seen, self._settings))

        try:
            until_current(attempt)
        except SteadyStateError as error:
            if is_connection_failure(error):
                raise
            self._failures.append((self._seen.vm, error))
        for manifest, failure in self._failures:
            self._writer.record_failure(manifest, failure)
        return replace(self._outcome, vm=self._seen.vm, has_failed=bool(self._failures))

    def _read_again(self) -> Seen | None:
        metadata = self._seen.vm["metadata"]
        return read_vm(self._writer.cluster, metadata["namespace"], metadata["name"], self._settings)

    def _attempt(self, plan: Children | SteadyStateError | None) -> None:
        self._outcome = Outcome(self._seen.vm)
        if is_terminating(self._seen.vm):
            return
        if isinstance(plan, Children) and self._is_to_run:
            plan = self._after_ended_pod(plan)
        if not self._is_to_run:
            self._delete_pods([pod for pod in self._seen.pods if not is_terminating(pod)])
        elif (pod := main_pod(self._seen.pods)) and not is_terminating(pod):
            self._outcome.pod = pod
        if isinstance(plan, Children):
            self._write_children(plan)
        elif plan:
            self._failures.append((self._seen.vm, plan))
        if self._deleted or self._writer.has_touched(self._outcome.children):
            # A write to a child cannot be conditional on the VM. If it came late, this run puts it right.
            self._raise_if_vm_has_changed()

    @property
    def _is_to_run(self) -> bool:
        return bool(dig(self._seen.vm, "spec", "vm", "state", default="Stopped") != "Stopped")

    def _after_ended_pod(self, children: Children) -> Children | SteadyStateError | None:
        """Deal with a pod whose runner has ended, and return the plan that holds afterwards."""
        pods = children.pods
        if len(pods) > 1:
            names = some_of([name_of(pod) for pod in pods])
            self._report.warn(f"It has the pods {names}, which may write to one disk. Stop it.", self._seen.vm)
        elif pods and (failure := failure_of(pods[0])):
            self._raise_if_pod_has_gone(pods[0])
            # The state comes first. Otherwise a run that dies between the two would have the VM started again.
            stopped = self._writer.patch_vm(self._seen.vm, {"spec": {"vm": {"state": "Stopped"}}})
            self._report.warn(f"{failure}, so the VM is stopped.", stopped)
            self._seen = replace(self._seen, vm=stopped)
            return planned(self._seen, self._settings)
        elif pods and self._is_spent(pods[0], children) and uid_of(pods[0]) not in self._deleted:
            is_deleted = self._delete_pods(pods)
            if not self._writer.dry_run:
                raise Outdated  # The server removes a pod that has ended, or has no node, at once.
            if is_deleted and not pods[0]["metadata"].get("finalizers"):
                self._seen = replace(self._seen, existing=self._seen.existing.without(POD, name_of(pods[0])))
                return planned(self._seen, self._settings)
        return children

    def _is_spent(self, pod: Manifest, children: Children) -> bool:
        return has_ended(pod) or is_stranded(pod, children.next_pod, self._seen.existing)

    def _raise_if_pod_has_gone(self, pod: Manifest) -> None:
        """Pods are read before VMs. The VM may have been stopped and started in between, and have a sound pod."""
        live = self._writer.cluster.get(PODS, pod["metadata"]["namespace"], name_of(pod))
        if not live or uid_of(live) != uid_of(pod) or is_terminating(live):
            raise Outdated

    def _delete_pods(self, pods: list[Manifest]) -> bool:
        """Return whether each that was not tried before has been deleted."""
        if pods := [pod for pod in pods if uid_of(pod) not in self._deleted]:
            self._raise_if_vm_has_changed()
        are_deleted = True
        for pod in pods:
            are_deleted &= self._writer.delete_pod(pod)
            self._deleted.add(uid_of(pod))
        return are_deleted

    def _raise_if_vm_has_changed(self) -> None:
        """In a run over many VMs, the list may be minutes old by the time that a child is created or deleted."""
        if self._writer.dry_run:
            return
        seen = self._seen.vm["metadata"]
        live = self._writer.cluster.get(vm_resource(self._writer.cluster), seen["namespace"], seen["name"])
        if not live or any(live["metadata"].get(key) != seen.get(key) for key in ("uid", "generation")):
            raise Outdated
        if Vm(live).holder != Vm(self._seen.vm).holder:
            raise Outdated

    def _write_children(self, children: Children) -> None:
        secret = children.secret.live or children.secret.wanted
        service = children.service.wanted or children.service.live
        pvcs = [pvc.live or pvc.wanted for pvc in children.pvcs]
        self._outcome.children = list(filter(None, [children.config_map, secret, *pvcs, *children.pods, service]))
        version = ""

        def write_config_map() -> None:
            nonlocal version
            written = self._writer.apply_config_map(children.config_map, children.live_config_map)
            version = self._writer.version_after(written)

        # The record comes first, so that whatever else exists is known to it, wherever a run is killed.
        record = self._writer.store_record(record_config_map(self._seen.vm, children.record), children.live_record)
        if children.secret.wanted or children.record.unmade:
            self._raise_if_vm_has_changed()  # They have no owner, so they would outlast a VM that has been deleted.
        is_ready = self._step(children.config_map, write_config_map)
        if children.secret.wanted:
            is_ready &= self._step(secret, partial(self._writer.create_unowned, SECRETS, children.secret.wanted))
        made = [pvc.volume for pvc in children.pvcs if self._write_pvc(pvc)]
        is_ready &= len(made) == len(children.pvcs)
        if children.record.unmade:  # No pod may put data on a PVC whose loss would go unnoticed.
            self._writer.store_record(record_config_map(self._seen.vm, children.record.after_making(made)), record)
        if children.needs_pod and is_ready:
            self._step(children.next_pod, partial(self._start, children, version))
        elif pod := self._outcome.pod:
            self._outcome.pending = pending_fields(children, pod)
            self._step(pod, partial(self._refresh_files, children, pod, version))
        elif children.pods and self._is_to_run:
            self._outcome.pending = [NEXT_START]
        if children.service.wanted:
            self._step(service, partial(self._writer.apply_service, children.service.wanted, children.service.live))
        elif children.service.live:
            self._raise_if_vm_has_changed()
            self._writer.delete_service(children.service.live)

    def _step(self, child: Manifest | None, write: Callable[[], None]) -> bool:
        """Return whether the write succeeded. One child's failure leaves the VM's other children to be written."""
        try:
            write()
        except SteadyStateError as error:
            if is_outdated(error) or is_connection_failure(error):
                raise
            self._failures.append((child or self._seen.vm, error))
            return False
        return True

    def _write_pvc(self, pvc: Pvc) -> bool:
        """Return whether the PVC exists afterwards."""
        if not pvc.live:
            return self._step(pvc.wanted, partial(self._writer.create_unowned, PVCS, pvc.wanted))
        if is_terminating(pvc.live):
            self._report.warn("Someone has deleted it. Its data is lost as soon as no pod uses it.", pvc.live)
            return True
        if fields := unchangeable_fields(pvc):
            self._report.warn(f"It differs from what the VM asks for in {', '.join(fields)}, and stays so.", pvc.live)
        if may_be_patched(pvc):
            self._step(pvc.live, partial(self._writer.update_pvc, pvc, pvc.live))
        return True

    def _start(self, children: Children, config_version: str) -> None:
        for live in (children.secret.live, *(pvc.live for pvc in children.pvcs)):
            if live and is_terminating(live):
                raise SteadyStateError(
                    f"It was not created, because {describe(live)} is being deleted.", Reason.TERMINATING
                )
        self._raise_if_vm_has_changed()
        pod = with_annotations(
            children.next_pod, {CONFIG_VERSION: config_version, STARTED_WITH: started_with(children)}
        )
        if self._writer.dry_run and self._deleted:
            # The server would refuse a dry run, since the old pod still has the name.
            self._writer.record_creation(pod, is_verified=False)
        else:
            self._writer.create_pod(pod)
        self._outcome.pod = pod

    def _refresh_files(self, children: Children, pod: Manifest, config_version: str) -> None:
        secret = self._seen.existing.named(SECRET, mounted_secret(pod) or "") or children.secret.live
        if secret is None and children.secret.wanted:  # It has just been created again.
            metadata = children.secret.wanted["metadata"]
            secret = (
                self._writer.cluster.get(SECRETS, metadata["namespace"], metadata["name"]) or children.secret.wanted
            )
        if stale := stale_versions(pod, config_version, self._writer.version_after(secret) if secret else ""):
            self._outcome.pod = self._writer.annotate_pod(pod, stale)
            self._writer.record_update(pod, with_annotations(pod, stale))
