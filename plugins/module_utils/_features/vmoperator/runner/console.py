"""Hands out a VM's console as a file for remote-viewer. The password goes into that file, and nowhere else."""

from __future__ import annotations

import base64
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...._base.data import Manifest, annotations_of, describe, dig, uid_of, with_annotations
from ...._base.errors import InputError, SteadyStateError
from ...._base.masking import scrubbed
from ...._base.reasons import Reason
from ...._base.textfile import write_textfile
from ...._cluster.discovery import PODS, SECRETS
from ...._controller.context import Context
from ..rules import Vm
from .access import Caller, console_address, is_fixed, not_running, raise_if_console_is_anothers, viewer_file
from .actions import about_vm, no_such_vm
from .child_objects import ChildWriter, is_outdated, until_current
from .children import EXPIRY_KEY, PASSWORD_KEY, new_password
from .guards import Refused
from .pods import PASSWORD_VERSION, main_pod, mounted_secret
from .reading import read_labelled, read_pools, vm_resource

_POLL_SECONDS = 0.25
_FILE_MODE = 0o600


@dataclass(frozen=True)
class ConsoleRequest:
    namespace: str
    name: str
    caller: Caller
    dest: str
    password_validity: int
    ip_family: str
    delete_this_file: bool


@dataclass(frozen=True)
class _Admission:
    vm: Manifest  # as it was before status.consoleUser was written
    pod: Manifest
    address: dict[str, Any]
    secret: Manifest | None
    expires: int | None = None  # if the password is new


class Console:
    def __init__(self, context: Context, request: ConsoleRequest) -> None:
        self._writer = ChildWriter(context)
        self._cluster = context.cluster
        self._request = request
        self._user = request.caller.user or ""

    def open(self) -> dict[str, Any]:
        admission = until_current(lambda is_retry: self._admit())
        if not self._writer.dry_run:
            if admission.expires:
                self._wait_for_runner(admission, admission.expires)
            until_current(lambda is_retry: self._read_back(admission))
        password = _value(admission.secret, PASSWORD_KEY)
        self._write_file(viewer_file(admission.address, password, self._request.delete_this_file))
        address = {key: admission.address[key] for key in ("host", "port")}
        return {"dest": os.path.abspath(self._request.dest), **address, "expires": admission.expires}

    def _read_vm(self) -> Manifest:
        request = self._request
        if vm := self._cluster.get(vm_resource(self._cluster), request.namespace, request.name):
            return vm
        raise no_such_vm(request.namespace, request.name)

    def _admit(self) -> _Admission:
        request = self._request
        vm = self._read_vm()
        pools = {} if request.caller.is_administrator else read_pools(self._cluster, vm)
        request.caller.raise_unless_granted("accessConsole", vm, pools)
        pod = main_pod(read_labelled(self._cluster, PODS, request.namespace, request.name))
        if not pod or not Vm(vm).has("Running"):
            raise not_running(vm, "its condition Running is not true" if pod else "it has no pod")
        raise_if_console_is_anothers(vm, request.caller, pools)
        try:
            address = console_address(vm, pod, request.ip_family)
        except (InputError, Refused) as error:
            raise about_vm(vm, error) from None
        secret = self._read_secret(vm, pod)

        self._writer.patch_vm_status(vm, {"consoleUser": self._user})
        if secret is None:
            return _Admission(vm, pod, address, None)
        expiry = int(time.time()) + request.password_validity
        is_renewed = not is_fixed(_value(secret, EXPIRY_KEY), expiry)
        if is_renewed:
            secret = self._renew(secret, expiry)
        annotations = {PASSWORD_VERSION: self._writer.version_after(secret)}
        if not annotations.items() <= annotations_of(pod).items():
            self._writer.annotate_pod(pod, annotations)
            self._writer.record_update(pod, with_annotations(pod, annotations))
        return _Admission(vm, pod, address, secret, expiry if is_renewed else None)

    def _read_secret(self, vm: Manifest, pod: Manifest) -> Manifest | None:
        """The pod's own Secret counts, since a password cannot be switched on or off in a running VM."""
        name = mounted_secret(pod)
        secret = self._cluster.get(SECRETS, self._request.namespace, name) if name else None
        if name and not secret:
            message = f"its pod mounts the Secret {name}, which is gone. Restore it, or run vmoperator_runner."
            raise SteadyStateError(f"{describe(vm)}: {message}", Reason.NOT_FOUND)
        return secret

    def _renew(self, secret: Manifest, expiry: int) -> Manifest:
        values = {PASSWORD_KEY: new_password(), EXPIRY_KEY: str(expiry)}
        data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        try:
            renewed = self._writer.edit(SECRETS, secret, {"data": data})
        except SteadyStateError as error:
            if is_outdated(error):
                raise
            # An admission webhook may quote what it refuses.
            message = scrubbed(str(error), secret, {**secret, "data": data})
            raise SteadyStateError(f"{describe(secret)}: {message}", error.reason) from None
        self._writer.record_update(secret, renewed)
        return renewed

    def _wait_for_runner(self, admission: _Admission, expires: int) -> None:
        """The runner raises the serial once QEMU has the new password."""
        while _serial(self._read_vm()) <= _serial(admission.vm):
            if time.time() >= expires:
                raise SteadyStateError(
                    f"{describe(admission.vm)}: the new password expired before the runner had taken it, so no file "
                    "was written. Read the log of its pod, or raise password_validity.",
                    Reason.TIMEOUT,
                )
            time.sleep(_POLL_SECONDS)

    def _read_back(self, admission: _Admission) -> None:
        """The runner replaces the whole status with no precondition, which can undo our write of consoleUser."""
        vm = self._read_vm()
        user = _console_user(vm)
        is_taken = user not in (self._user, _console_user(admission.vm)) or uid_of(vm) != uid_of(admission.vm)
        password = _value(self._read_secret(vm, admission.pod), PASSWORD_KEY)
        if is_taken or password != _value(admission.secret, PASSWORD_KEY):
            message = "a later request has taken the console, so no file was written."
            raise SteadyStateError(f"{describe(vm)}: {message}", Reason.CONSOLE_IN_USE)
        if user != self._user:
            self._writer.patch_vm_status(vm, {"consoleUser": self._user})

    def _write_file(self, text: str) -> None:
        dest = Path(self._request.dest)
        content = text.encode(errors="surrogateescape")
        with suppress(OSError):
            if stat.S_IMODE(dest.lstat().st_mode) == _FILE_MODE and dest.read_bytes() == content:
                return
        if not self._writer.dry_run:
            write_textfile(str(dest), content, _FILE_MODE)
        self._writer.report.note_side_effect(f"The console's file {dest} is written.")


def _value(secret: Manifest | None, key: str) -> str | None:
    encoded = dig(secret, "data", key)
    return None if encoded is None else base64.b64decode(encoded).decode(errors="surrogateescape")


def _serial(vm: Manifest) -> int:
    return int(dig(vm, "status", "displayPasswordSerial", default=0))


def _console_user(vm: Manifest) -> str:
    return str(dig(vm, "status", "consoleUser", default=""))
