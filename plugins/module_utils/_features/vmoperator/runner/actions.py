"""Starts, stops, resets and resizes one VM, and reconciles it at once, since nothing else may be watching."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...._base.data import Manifest, describe, is_terminating, uid_of, with_annotations
from ...._base.errors import InputError, SteadyStateError
from ...._base.reasons import Reason
from ...._cluster.discovery import CONFIG_MAPS
from ...._cluster.errors import ApiError
from ...._controller.context import Context
from ..rules import Vm
from .access import Caller, not_running, resized_fields
from .child_objects import ChildWriter, until_current
from .config_file import CONFIG_KEY, live_text, reset_counter_in, with_reload_comment, with_reset_counter
from .controller import report_outcomes
from .existing import CONFIG_MAP, name_of, version_of
from .pods import CONFIG_VERSION, is_down, main_pod
from .reading import Seen, read_vm
from .reconciler import Outcome, Reconciler, planned
from .settings import Settings
from .spec import bytes_of

RELOAD_SECONDS = 5
_PERMISSIONS = {"running": "start", "stopped": "stop", "reset": "reset"}
_STATES = {"running": "Running", "stopped": "Stopped"}


@dataclass(frozen=True)
class Request:
    namespace: str
    name: str
    caller: Caller
    state: str | None = None
    cpus: int | None = None
    ram: str | None = None

    def __post_init__(self) -> None:
        if self.state is None and not self.resizes:
            raise InputError("Give state, cpus or ram.")
        if self.cpus is not None and self.cpus < 1:
            raise InputError("cpus must be at least 1.")
        if self.ram is not None:
            bytes_of(self.ram, "ram")
        if self.resizes and not self.caller.is_administrator:
            message = "No grant covers cpus and ram, so only an administrator may set them. Leave out user and roles."
            raise SteadyStateError(message, Reason.NOT_GRANTED)

    @property
    def resizes(self) -> bool:
        return self.cpus is not None or self.ram is not None


def no_such_vm(namespace: str, name: str) -> SteadyStateError:
    return SteadyStateError(f"There is no VirtualMachine {namespace}/{name}.", Reason.NO_SUCH_VM)


def about_vm(vm: Manifest, error: SteadyStateError) -> SteadyStateError:
    return SteadyStateError(f"{describe(vm)}: {error}", error.reason)


class Actor:
    def __init__(self, context: Context, settings: Settings, request: Request) -> None:
        self._writer = ChildWriter(context)
        self._settings = settings
        self._request = request

    def act(self) -> dict[str, Any]:
        seen = until_current(lambda is_retry: self._change_spec())
        outcome = Reconciler(self._writer, self._settings, seen).run(planned(seen, self._settings))
        if self._request.state == "reset" and not outcome.has_failed:
            self._reset(outcome)
        report_outcomes([outcome], self._writer)
        return {"state": Vm(outcome.vm).state, "pod": outcome.pod and name_of(outcome.pod), "pending": outcome.pending}

    def _read(self) -> Seen:
        request = self._request
        seen = read_vm(self._writer.cluster, request.namespace, request.name, self._settings)
        if seen is None:
            raise no_such_vm(request.namespace, request.name)
        if request.state:
            request.caller.raise_unless_granted(_PERMISSIONS[request.state], seen.vm, seen.pools)
        if is_terminating(seen.vm):
            raise SteadyStateError(f"{describe(seen.vm)} is being deleted, so nothing was done.", Reason.TERMINATING)
        return seen

    def _change_spec(self) -> Seen:
        """Return the VM as it is afterwards. One that would be refused is not changed, except to stop it."""
        request = self._request
        seen = self._read()
        if request.state == "reset":
            _running_pod(seen)
        try:
            fields = resized_fields(seen.vm, request.cpus, request.ram)
        except InputError as error:
            raise about_vm(seen.vm, error) from None
        state = _STATES.get(request.state or "")
        if isinstance(refusal := planned(_with_fields(seen, fields), self._settings), SteadyStateError):
            if state != "Stopped":
                raise about_vm(seen.vm, refusal)
            fields = {}
        if state and state != Vm(seen.vm).state:
            fields["state"] = state
        return replace(seen, vm=self._writer.patch_vm(seen.vm, {"spec": {"vm": fields}})) if fields else seen

    def _reset(self, outcome: Outcome) -> None:
        """The runner compares the counter with its previous reload, and has none after it boots. So it gets one."""
        if not outcome.pod:
            raise not_running(outcome.vm, "its pod has ended")
        uid = uid_of(outcome.pod)
        config_map, pod = self._read_for_reset(uid)
        if not self._writer.dry_run:
            until_current(lambda is_retry: self._cause_reload(uid))
            time.sleep(RELOAD_SECONDS)
        raised = self._raise_counter(uid)
        self._writer.record_update(config_map, raised, "The VM is reset.")
        annotations = {CONFIG_VERSION: self._writer.version_after(raised)}
        until_current(lambda is_retry: self._writer.annotate_pod(self._read_for_reset(uid)[1], annotations))
        self._writer.record_update(pod, with_annotations(pod, annotations))

    def _read_for_reset(self, pod_uid: str) -> tuple[Manifest, Manifest]:
        seen = self._read()
        pod = _running_pod(seen)
        config_map = seen.existing.named(CONFIG_MAP, name_of(seen.vm))
        if uid_of(pod) != pod_uid:
            raise not_running(seen.vm, "the pod that was to be reset has ended")
        if config_map is None:
            raise SteadyStateError(
                f"{describe(seen.vm)} has no ConfigMap, so it was not reset. Run again.", Reason.NOT_FOUND
            )
        return config_map, pod

    def _cause_reload(self, pod_uid: str) -> None:
        config_map, pod = self._read_for_reset(pod_uid)
        written = self._write_text(config_map, with_reload_comment(live_text(config_map), version_of(config_map)))
        self._writer.report.note_side_effect(f"{describe(written)} got a comment, so that the runner reloads it.")
        self._writer.annotate_pod(pod, {CONFIG_VERSION: version_of(written)})

    def _raise_counter(self, pod_uid: str) -> Manifest:
        perhaps_written: int | None = None

        def attempt(is_retry: bool) -> Manifest:
            nonlocal perhaps_written
            config_map = self._read_for_reset(pod_uid)[0]
            counter = reset_counter_in(live_text(config_map))
            if perhaps_written is not None and counter >= perhaps_written:
                return config_map  # A second raise would reset the guest twice.
            try:
                return self._write_text(config_map, with_reset_counter(live_text(config_map), counter + 1))
            except ApiError as error:
                perhaps_written = counter + 1 if error.after_lost_answer else None
                raise

        return until_current(attempt)

    def _write_text(self, config_map: Manifest, text: str) -> Manifest:
        return self._writer.edit(CONFIG_MAPS, config_map, {"data": {CONFIG_KEY: text}})


def _running_pod(seen: Seen) -> Manifest:
    pod = main_pod(seen.pods)
    if Vm(seen.vm).state != "Running" or not pod or is_down(pod):
        raise not_running(seen.vm, "it has no pod to reset")
    return pod


def _with_fields(seen: Seen, fields: Mapping[str, Any]) -> Seen:
    if not fields:
        return seen
    spec = seen.vm["spec"]
    return replace(seen, vm={**seen.vm, "spec": {**spec, "vm": {**spec["vm"], **fields}}})
