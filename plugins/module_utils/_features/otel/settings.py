"""The checked options of otel_collector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass
from ..._controller.controller import Arguments
from ..kserve.config import Section
from ..kserve.reading import config_map_named
from .rules import CollectorConfig

if TYPE_CHECKING:
    from .entries import BadEntry, Workload


@dataclass(frozen=True)
class CollectorSettings:
    namespaces: Sequence[str]
    workloads: Sequence[Workload] | None  # None means discovery
    config: CollectorConfig | None  # None means that KServe's ConfigMap is read
    config_map: tuple[str, str]
    prune: bool
    is_present: bool
    image: str | None
    bad_entries: Sequence[BadEntry]


def parse(arguments: Arguments) -> CollectorSettings:
    is_present = arguments["state"] == "present"
    if not is_present and "workloads" in arguments.given_as_null:
        raise InputError(
            "workloads is null, so nothing was deleted. List the collectors to delete, "
            "or leave workloads out to delete every discovered collector in namespaces."
        )
    namespaces = arguments.namespaces()
    config_map = config_map_named(arguments["kserve_config_map"])
    given = arguments["kserve_config"]
    config = None if given is None else CollectorConfig.parse(Section.parse(given))
    image = arguments["image"] or None
    if image and image.split() != [image]:
        raise InputError("image must be the name of an image, with no spaces.")
    workloads: list[Workload] | None = None
    bad_entries: list[BadEntry] = []
    if arguments["workloads"] is not None:
        from .entries import parse_workloads  # Discovery, which every default run has, needs none of that code.

        workloads, bad_entries = parse_workloads(arguments["workloads"], namespaces)
    return CollectorSettings(
        namespaces, workloads, config, config_map, arguments["prune"], is_present, image, bad_entries
    )
