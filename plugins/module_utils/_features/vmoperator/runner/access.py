"""Who may act on a VM, what they may ask for, and what a console's file holds."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...._base.data import Manifest, describe, dig
from ...._base.errors import InputError, SteadyStateError
from ...._base.quantity import value_of
from ...._base.reasons import Reason
from ..rules import VM_PERMISSIONS, Vm, permissions
from .guards import Refused, address_problems
from .pods import spice_port_of
from .spec import bytes_of, checked_spec, maximum_cpus

# A .vv file is read as a GLib key file, which has these escapes.
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_UNIX_TIME = re.compile(r"[0-9]{1,20}")


@dataclass(frozen=True)
class Caller:
    """With neither a user nor a role, it is an administrator, whom only RBAC limits."""

    user: str | None = None
    roles: Sequence[str] = ()

    @classmethod
    def parse(cls, user: str | None, roles: Sequence[str], is_user_null: bool) -> Caller:
        # A variable that came out empty must not make its owner an administrator.
        is_nobody = user is None and not any(roles) and (is_user_null or bool(roles))
        if is_nobody or (user is not None and not user.strip()):
            raise InputError("user or roles is empty. Give a name, or leave both out to act as an administrator.")
        return cls(user, list(filter(None, roles)))

    @property
    def is_administrator(self) -> bool:
        return self.user is None and not self.roles

    def permissions_on(self, vm: Manifest, pools: Mapping[str, Manifest]) -> set[str]:
        if self.is_administrator:
            return set(VM_PERMISSIONS)
        granted = set(permissions(vm, self.user, self.roles))
        holder = Vm(vm).holder
        if holder and holder[1] == self.user and holder[0] in pools:
            granted.update(permissions(pools[holder[0]], self.user, self.roles))
        return granted

    def raise_unless_granted(self, permission: str, vm: Manifest, pools: Mapping[str, Manifest]) -> None:
        if permission not in self.permissions_on(vm, pools):
            who = f"the user {self.user!r}" if self.user else f"the roles {', '.join(self.roles)}"
            raise SteadyStateError(
                f"{describe(vm)} does not grant {permission} to {who}, so nothing was done. Add a grant to its "
                "spec.permissions, or to those of the pool from which it is assigned to the user.",
                Reason.NOT_GRANTED,
            )


def resized_fields(vm: Manifest, cpus: int | None, ram: str | None) -> Manifest:
    """Return the fields of spec.vm that must change, or raise InputError for a value above the VM's maximum."""
    if cpus is None and ram is None:
        return {}
    machine = checked_spec(vm)["vm"]
    fields: Manifest = {}
    if cpus is not None and cpus > maximum_cpus(machine):
        raise InputError(f"cpus is {cpus}, above the maximum of {maximum_cpus(machine)}.")
    if cpus is not None and cpus != machine.get("currentCpus"):
        fields["currentCpus"] = cpus
    if ram is not None and bytes_of(ram, "ram") > bytes_of(machine["maximumRam"], "spec.vm.maximumRam"):
        raise InputError(f"ram is {ram}, and spec.vm.maximumRam is {machine['maximumRam']}.")
    if ram is not None and value_of(ram) != value_of(machine.get("currentRam", "")):
        fields["currentRam"] = ram
    return fields


def not_running(vm: Manifest, why: str) -> SteadyStateError:
    return SteadyStateError(f"{describe(vm)} is not running: {why}. Start it, or let it boot.", Reason.NOT_RUNNING)


def raise_if_console_is_anothers(vm: Manifest, caller: Caller, pools: Mapping[str, Manifest]) -> None:
    if "takeConsole" in caller.permissions_on(vm, pools):
        return

    def is_caller(field: str) -> bool:
        return caller.user is not None and dig(vm, "status", field) == caller.user

    login: Manifest = next(
        (each for each in dig(vm, "status", "conditions", default=[]) if each["type"] == "UserLoggedIn"), {}
    )
    if Vm(vm).has("ConsoleConnected") and not is_caller("consoleUser"):
        message = "has another user at its console. Only takeConsole may end their session."
        raise SteadyStateError(f"{describe(vm)} {message}", Reason.CONSOLE_IN_USE)
    if login.get("reason") != "NotRequested" and not is_caller("loggedInUser"):
        message = "has not logged this user in. Wait for the login, or use takeConsole."
        raise SteadyStateError(f"{describe(vm)} {message}", Reason.NOT_LOGGED_IN)


def is_fixed(expiry: str | None, renewed_expiry: int) -> bool:
    """Whether a password outlasts one that would be made now. `now` and QEMU's `+<seconds>` do not."""
    if expiry is None or expiry.strip() == "never":
        return True
    return bool(_UNIX_TIME.fullmatch(expiry.strip())) and int(expiry) > renewed_expiry


def console_address(vm: Manifest, pod: Manifest, ip_family: str) -> dict[str, Any]:
    """Return the host, the port and any proxy. A Service's address is never used."""
    spice = checked_spec(vm)["vm"]["display"].get("spice", {})
    if problems := list(address_problems(spice)):
        raise Refused(problems)
    if not (port := spice_port_of(pod)):
        message = "was started without spec.vm.display.spice, so it has no console. Add that, and stop and start it."
        raise SteadyStateError(f"{describe(vm)} {message}", Reason.NO_DISPLAY)
    addresses = [each["ip"] for each in dig(pod, "status", "podIPs", default=[])]
    preferred = [address for address in addresses if (":" in address) == (ip_family == "IPv6")]
    if not (host := spice.get("server") or next(iter(preferred or addresses), None)):
        raise not_running(vm, "its pod has no address yet")
    return {"host": host, "port": port, "proxy": spice.get("proxyUrl") or None}


def viewer_file(address: Mapping[str, Any], password: str | None, is_deleted_after_use: bool) -> str:
    values = {
        "type": "spice",
        "host": address["host"],
        "port": address["port"],
        "password": password,
        "proxy": address["proxy"],
        "delete-this-file": 1 if is_deleted_after_use else None,
    }
    lines = [f"{key}={_escaped(str(value))}\n" for key, value in values.items() if value is not None]
    return "".join(["[virt-viewer]\n", *lines])


def _escaped(value: str) -> str:
    return re.sub("^ ", r"\\s", value.translate(_ESCAPES))
