"""The checked options of otel_collector."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..._base.data import Manifest, check_namespace
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._controller.controller import Arguments
from ..converge.targets.manifests import normalise
from ..converge.targets.owner_references import parse_reference
from ..kserve.config import Section
from ..kserve.reading import config_map_named
from .rules import CollectorConfig, collector

BLANK_CONFIG = CollectorConfig("", "", {})


@dataclass(frozen=True)
class Workload:
    metadata: Manifest
    metric_names: list[str]
    owner: Manifest | None


@dataclass(frozen=True)
class CollectorSettings:
    namespaces: Sequence[str]
    workloads: Sequence[Workload] | None  # None means discovery
    config: CollectorConfig | None  # None means that KServe's ConfigMap is read
    config_map: tuple[str, str]
    prune: bool
    is_present: bool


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
    workloads = None if arguments["workloads"] is None else _parse_workloads(arguments["workloads"], namespaces)
    return CollectorSettings(namespaces, workloads, config, config_map, arguments["prune"], is_present)


def _parse_workloads(entries: Sequence[Mapping[str, Any]], namespaces: Sequence[str]) -> list[Workload]:
    workloads: dict[tuple[str, str], Workload] = {}
    for index, entry in enumerate(entries):
        try:
            namespace = check_namespace(entry["namespace"], "namespace")
            metadata = {"name": entry["name"], "namespace": namespace, "annotations": entry["annotations"]}
            owner = parse_reference(entry["owner_reference"]) if entry["owner_reference"] else None
            workload = Workload(metadata, entry["metric_names"] or [], owner)
            normalise(Document(collector(metadata, workload.metric_names, BLANK_CONFIG), ""))
            if namespaces and namespace not in namespaces:
                raise InputError(f"the namespace {namespace} is not one of namespaces ({', '.join(namespaces)}).")
            if workloads.setdefault((namespace, entry["name"]), workload) != workload:
                raise InputError("it is listed twice, and the entries differ.")
        except InputError as error:
            raise InputError(f"workloads[{index}] ({entry['name']}): {error}") from None
    return list(workloads.values())
