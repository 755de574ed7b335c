"""What the administrator chooses for all VMs, and what their authors are allowed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...._base.data import Manifest, check_object_name, type_name
from ...._base.errors import InputError
from ...._base.redaction import shown

ALLOWANCES = ("logging", "node_name", "user_network", "open_console", "volume_sources", "service_metadata")
DEFAULTS: Mapping[str, Any] = {
    "runner_data_storage_class": None,
    "cpu_overcommit": 2,
    "ram_overcommit": 1.25,
    "load_balancer_service": False,
    "logging_properties": None,
    "password_validity": 60,
    "allowed_images": ["ghcr.io/mnlipp/org.jdrupes.vmoperator.runner.qemu-*"],
    "allowed_bridges": ["br0"],
    "allowed_ports": [5800, 5999],
    "allowed_cdrom_urls": [],
    "allow": [],
}
_LONGEST_VALIDITY = 86400
# `-e name=value` gives a string, and Ansible does not convert an option that may also be a mapping.
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Settings:
    runner_data_storage_class: str
    cpu_overcommit: Fraction
    ram_overcommit: Fraction
    load_balancer_service: Manifest | None  # the extra labels and annotations, or None while it is off
    logging_properties: str
    password_validity: int
    allowed_images: Sequence[str]
    allowed_bridges: Sequence[str]
    allowed_ports: range
    allowed_cdrom_urls: Sequence[str]
    allow: Sequence[str]

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        """Take the settings from among the options. One that is absent or null has its default."""
        values = {name: default if options.get(name) is None else options[name] for name, default in DEFAULTS.items()}
        storage_class = _text(values, "runner_data_storage_class")
        return cls(
            runner_data_storage_class=storage_class and check_object_name(storage_class, "runner_data_storage_class"),
            cpu_overcommit=_factor(values, "cpu_overcommit"),
            ram_overcommit=_factor(values, "ram_overcommit"),
            load_balancer_service=_service_metadata(values["load_balancer_service"]),
            logging_properties=_text(values, "logging_properties"),
            password_validity=check_password_validity(values["password_validity"]),
            allowed_images=_texts(values, "allowed_images"),
            allowed_bridges=_texts(values, "allowed_bridges"),
            allowed_ports=_ports(values["allowed_ports"]),
            allowed_cdrom_urls=_texts(values, "allowed_cdrom_urls"),
            allow=_allowances(_texts(values, "allow")),
        )


def check_password_validity(seconds: Any) -> int:
    if seconds.__class__ is not int or not 1 <= seconds <= _LONGEST_VALIDITY:
        raise InputError(f"password_validity must be a whole number of seconds from 1 to {_LONGEST_VALIDITY}.")
    return int(seconds)


def _text(values: Mapping[str, Any], name: str) -> str:
    if values[name] is not None and not isinstance(values[name], str):
        raise InputError(f"{name} must be a string, not {type_name(values[name])}.")
    return values[name] or ""


def _texts(values: Mapping[str, Any], name: str) -> list[str]:
    # An empty prefix would allow every URL.
    if not isinstance(values[name], list) or not all(isinstance(item, str) and item for item in values[name]):
        raise InputError(f"{name} must be a list of strings, none of them empty.")
    return list(values[name])


def _factor(values: Mapping[str, Any], name: str) -> Fraction:
    value = values[name]
    if value.__class__ not in (int, float) or not 0 < value < math.inf:
        raise InputError(f"{name} must be a number above 0.")
    return Fraction(str(value))  # from its digits, so that 1.1 is exactly eleven tenths


def _ports(ports: Any) -> range:
    is_pair = isinstance(ports, list) and [port.__class__ for port in ports] == [int, int]
    if not is_pair or not 1 <= ports[0] <= ports[1] <= 65535:
        raise InputError("allowed_ports must be the lowest and the highest port, such as [5800, 5999].")
    return range(ports[0], ports[1] + 1)


def _allowances(words: list[str]) -> list[str]:
    for word in words:
        if word not in ALLOWANCES:
            raise InputError(f"allow: {shown(word)} is not one of {', '.join(ALLOWANCES)}.")
    return words


def _service_metadata(value: Any) -> Manifest | None:
    if isinstance(value, str):
        value = _SWITCHES.get(value.lower(), value)
    if isinstance(value, bool):
        return {} if value else None
    if not isinstance(value, dict) or not value.keys() <= {"labels", "annotations"}:
        raise InputError("load_balancer_service must be true, false, or a mapping with labels and annotations.")
    for name, entries in value.items():
        is_map = isinstance(entries, dict) and all(text is None or isinstance(text, str) for text in entries.values())
        if entries is not None and not is_map:
            raise InputError(f"load_balancer_service.{name} must be a mapping whose values are strings. Quote them.")
    return {name: entries or {} for name, entries in value.items()}
