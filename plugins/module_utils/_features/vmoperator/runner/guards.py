"""Why a VM is refused. Its pod is privileged and on the node's network, so its author must not steer it freely.

Each guard yields sentences that name the field and the setting. None quotes the VM's value, which may hold a password.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from ...._base.data import Manifest, annotations_of, is_dns_label, some_of
from ...._base.errors import SteadyStateError
from ...._base.reasons import Reason
from ...._base.redaction import shown
from .config import REPOSITORY, cd_file, is_remote_url, scheme_of
from .existing import (
    CONFIG_MAP,
    DISK,
    POD,
    PVC,
    SECRET,
    SERVICE,
    Existing,
    Volume,
    is_child,
    labels_for,
    record_name,
    secret_name,
)
from .settings import Settings
from .spec import image_of

_FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_DISK_NAME = re.compile(r"disk-[0-9]+|.+-disk")
_QEMU_VALUE = re.compile(r"[A-Za-z0-9._:/+-]*")
_CPU_MODEL = re.compile(r"[A-Za-z0-9._:/+,=-]*")
_UNSAFE_IN_FILE = re.compile(r"""[,'"\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]""")
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]")
_VOLUME_SOURCES = ("volumeName", "selector", "dataSource", "dataSourceRef")
_LABEL_RULE = "at most 63 lower-case letters, digits and '-', with a letter or digit at each end"
_NO_SETTING = "No setting allows that"
_MOST_SHOWN = 8


class Refused(SteadyStateError):
    reason = Reason.REFUSED

    def __init__(self, problems: list[str]) -> None:
        more = f" There are {len(problems) - _MOST_SHOWN} more faults." if problems[_MOST_SHOWN:] else ""
        super().__init__(" ".join(f"{problem}." for problem in problems[:_MOST_SHOWN]) + more)


def wants_service(spec: Manifest, settings: Settings) -> bool:
    is_on = settings.load_balancer_service is not None
    return is_on and "spice" in spec["vm"]["display"] and spec.get("loadBalancerService") != {}


def raise_if_refused(
    name: str, spec: Manifest, volumes: list[Volume], assignee: str | None, existing: Existing, settings: Settings
) -> None:
    """`assignee` is the assigned user, if the runner is to log them in."""
    problems = list(_name_problems(name, volumes, wants_service(spec, settings))) or [
        *_runner_problems(spec, settings),
        *_cd_problems(spec["vm"], settings),
        *_qemu_argument_problems(spec["vm"]),
        *_network_problems(spec["vm"], settings),
        *_display_problems(spec["vm"]["display"], bool(existing.labelled(SECRET, name)), settings),
        *line_problems({"status.assignment.user": assignee}),
        *_volume_problems(volumes, existing, settings),
        *_ownership_problems(name, spec, volumes, existing, settings),
    ]
    if problems:
        raise Refused(problems)


def line_problems(values: dict[str, str | None]) -> Iterator[str]:
    """These values go into a line for the guest's agent, or into one of a console's file."""
    for field, value in values.items():
        if value and _SPACE_OR_CONTROL.search(value):
            yield f"{field} has white space or a control character. {_NO_SETTING}"


def address_problems(spice: Manifest) -> Iterator[str]:
    return line_problems({f"spec.vm.display.spice.{key}": spice.get(key) for key in ("server", "proxyUrl")})


def _unless_allowed(field: str, word: str, settings: Settings) -> Iterator[str]:
    if word not in settings.allow:
        yield f"{field} needs {word} in the setting allow"


def _name_problems(name: str, volumes: list[Volume], has_service: bool) -> Iterator[str]:
    if not is_dns_label(name):
        yield f"metadata.name must have {_LABEL_RULE}"
    elif has_service and not name[0].isalpha():
        yield "metadata.name must start with a letter while the setting load_balancer_service gives the VM a Service"
    seen = set()
    for volume in volumes:
        if DISK in annotations_of(volume.template or {}):
            field = f"{volume.field}.metadata.annotations: {DISK}"
            if not (is_dns_label(volume.name) and _DISK_NAME.fullmatch(volume.name)):
                yield f"{field} must be a disk's name as its claim has it, such as disk-0 or system-disk"
            elif volume.name in seen:
                yield f"{field} names an earlier disk too"
        elif not is_dns_label(volume.name):
            yield f"{volume.field}.metadata.name, with -disk appended, must have {_LABEL_RULE}"
        elif volume.name in seen:
            yield f"{volume.field}.metadata.name is the name of an earlier disk too"
        seen.add(volume.name)


def _runner_problems(spec: Manifest, settings: Settings) -> Iterator[str]:
    if not any(fnmatchcase(image_of(spec), pattern) for pattern in settings.allowed_images):
        yield "spec.image matches no pattern of the setting allowed_images"
    if "source" in spec["runnerTemplate"] and not _FILE_NAME.fullmatch(spec["runnerTemplate"]["source"]):
        yield (
            "spec.runnerTemplate.source is not a file name of letters, digits and ._- that starts with a letter or "
            f"digit. {_NO_SETTING}"
        )
    if "loggingProperties" in spec:
        yield from _unless_allowed("spec.loggingProperties", "logging", settings)
    if spec.get("nodeName"):
        yield from _unless_allowed("spec.nodeName", "node_name", settings)
    if spec.get("loadBalancerService") and settings.load_balancer_service is not None:
        yield from _unless_allowed("spec.loadBalancerService", "service_metadata", settings)


def _cd_problems(machine: Manifest, settings: Settings) -> Iterator[str]:
    for index, disk in enumerate(machine["disks"]):
        if "cdrom" not in disk or not (image := disk["cdrom"]["image"]):
            continue
        field = f"spec.vm.disks[{index}].cdrom.image"
        if _UNSAFE_IN_FILE.search(image + cd_file(image)):
            yield f"{field} has a comma, a quote, a backslash, a control character or bad UTF-8. {_NO_SETTING}"
        elif not _is_allowed_cd(image, tuple(settings.allowed_cdrom_urls)):
            yield f"{field} is neither a file under {REPOSITORY} nor a URL that the setting allowed_cdrom_urls allows"


def _is_allowed_cd(image: str, prefixes: tuple[str, ...]) -> bool:
    if is_remote_url(image):
        return image.startswith(prefixes)
    file = cd_file(image)
    if file.startswith(REPOSITORY):
        return True
    # The path is normalised before it is used, so `..` must not lead out of the prefix either.
    is_inside = any(form.startswith(prefixes) for form in (f"file://{file}", f"file:{file}"))
    return bool(scheme_of(image)) and image.startswith(prefixes) and is_inside


def _qemu_argument_problems(machine: Manifest) -> Iterator[str]:
    """The runner pastes these into QEMU's arguments as they are."""
    values = {f"spec.vm.{key}": machine.get(key) for key in ("rtcBase", "rtcClock", "machineUuid")}
    values["spec.vm.display.spice.streamingVideo"] = machine["display"].get("spice", {}).get("streamingVideo")
    for index, network in enumerate(machine["networks"]):
        kind, address = ("tap", "mac") if "tap" in network else ("user", "net")
        values.update(
            {f"spec.vm.networks[{index}].{kind}.{key}": network[kind].get(key) for key in ("device", address)}
        )
    for field, value in values.items():
        if value and not _QEMU_VALUE.fullmatch(value):
            yield f"{field} has a character other than letters, digits and ._:/+-. {_NO_SETTING}"
    if not _CPU_MODEL.fullmatch(machine["cpuModel"]):
        yield f"spec.vm.cpuModel has a character other than letters, digits and ._:/+,=-. {_NO_SETTING}"


def _network_problems(machine: Manifest, settings: Settings) -> Iterator[str]:
    for index, network in enumerate(machine["networks"]):
        if "user" in network:
            yield from _unless_allowed(f"spec.vm.networks[{index}].user", "user_network", settings)
        elif network["tap"]["bridge"] not in settings.allowed_bridges:
            yield f"spec.vm.networks[{index}].tap.bridge is not in the setting allowed_bridges"


def _display_problems(display: Manifest, has_secret: bool, settings: Settings) -> Iterator[str]:
    yield from line_problems({"spec.vm.display.loggedInUser": display.get("loggedInUser")})
    if not (spice := display.get("spice")):
        return
    yield from address_problems(spice)
    if spice["port"] not in (ports := settings.allowed_ports):
        yield f"spec.vm.display.spice.port is outside the setting allowed_ports, {ports[0]} to {ports[-1]}"
    if not spice["generateSecret"] and not has_secret:
        field = "spec.vm.display.spice.generateSecret: false, with no display Secret,"
        yield from _unless_allowed(field, "open_console", settings)


def _volume_problems(volumes: list[Volume], existing: Existing, settings: Settings) -> Iterator[str]:
    for volume in volumes:
        if volume.template and not existing.pvc(volume):
            for key in _VOLUME_SOURCES:
                if volume.template["spec"].get(key, "") != "":
                    yield from _unless_allowed(f"{volume.field}.spec.{key}", "volume_sources", settings)


def _ownership_problems(
    name: str, spec: Manifest, volumes: list[Volume], existing: Existing, settings: Settings
) -> Iterator[str]:
    children = [
        ("metadata.name", CONFIG_MAP, name),
        ("metadata.name", CONFIG_MAP, record_name(name)),
        ("metadata.name", POD, name),
    ]
    if wants_service(spec, settings):
        children.append(("metadata.name", SERVICE, name))
    if wants_secret(spec) and not existing.labelled(SECRET, name):
        children.append(("metadata.name", SECRET, secret_name(name)))
    for volume in volumes:
        children += [(volume.field, PVC, volume.pvc_name), (volume.field, PVC, volume.legacy_pvc_name)]
    for field, kind, child_name in children:
        if (live := existing.holder_of(kind, child_name)) and not is_child(live, name):
            labels = some_of([f"{key}={value}" for key, value in labels_for(kind, name).items()])
            yield (
                f"{field} leads to the {kind} {shown(child_name)}, which is not this VM's. Choose another name, or, if "
                f"it does belong to this VM, label it {labels}"
            )


def wants_secret(spec: Manifest) -> bool:
    return bool(spec["vm"]["display"].get("spice", {}).get("generateSecret", True))
