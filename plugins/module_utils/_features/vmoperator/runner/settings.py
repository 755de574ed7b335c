"""What the administrator chooses for all VMs, and what their authors are allowed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...._base.data import Manifest, check_object_name
from ...._base.errors import InputError
from ...._base.options import checked_options, specs_of
from ...._options import OPTIONS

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
        values = checked_options(SPECS, options, converts=())
        storage_class = values["runner_data_storage_class"] or ""
        return cls(
            runner_data_storage_class=storage_class and check_object_name(storage_class, "runner_data_storage_class"),
            cpu_overcommit=_factor(values, "cpu_overcommit"),
            ram_overcommit=_factor(values, "ram_overcommit"),
            load_balancer_service=_service_metadata(values["load_balancer_service"]),
            logging_properties=values["logging_properties"] or "",
            password_validity=check_password_validity(values["password_validity"]),
            allowed_images=_texts(values, "allowed_images"),
            allowed_bridges=_texts(values, "allowed_bridges"),
            allowed_ports=_ports(values["allowed_ports"]),
            allowed_cdrom_urls=_texts(values, "allowed_cdrom_urls"),
            allow=values["allow"],
        )


SPECS = specs_of(Settings, OPTIONS["vmoperator_runner"])


def check_password_validity(seconds: int) -> int:
    if not 1 <= seconds <= _LONGEST_VALIDITY:
        raise InputError(f"password_validity must be a whole number of seconds from 1 to {_LONGEST_VALIDITY}.")
    return seconds


def _texts(values: Mapping[str, Any], name: str) -> list[str]:
    # An empty prefix would allow every URL.
    if not all(values[name]):
        raise InputError(f"{name} must be a list of strings, none of them empty.")
    return list(values[name])


def _factor(values: Mapping[str, Any], name: str) -> Fraction:
    value = values[name]
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a number above 0.")
    return Fraction(str(value))  # from its digits, so that 1.1 is exactly eleven tenths


def _ports(ports: list[int]) -> range:
    if len(ports) != 2 or not 1 <= ports[0] <= ports[1] <= 65535:
        raise InputError("allowed_ports must be the lowest and the highest port, such as [5800, 5999].")
    return range(ports[0], ports[1] + 1)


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
