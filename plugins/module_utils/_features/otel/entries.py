"""Checks the entries of the option `workloads`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from ..._base.data import Manifest, check_namespace, check_object_name, is_dns_label
from ..._base.documents import Document
from ..._base.errors import InputError
from ..._base.quick_dataclass import dataclass
from ..converge.targets.manifests import normalise
from ..converge.targets.owner_references import parse_reference
from .autoscaling import Autoscaling, parse_autoscaling
from .rules import COLLECTORS, CollectorConfig, collector

BLANK_CONFIG = CollectorConfig("", "", {})


@dataclass(frozen=True)
class Workload:
    metadata: Manifest
    metric_names: list[str]
    owner: Manifest | None
    deployment: str | None
    autoscaling: Autoscaling | None
    title: str = field(compare=False)  # what errors call the entry

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    @property
    def namespace(self) -> str:
        return str(self.metadata["namespace"])


class BadEntry(NamedTuple):
    """An entry of `workloads` that fails, while the others go on."""

    collector: Manifest
    error: InputError


def parse_workloads(
    entries: Sequence[Mapping[str, Any]], namespaces: Sequence[str]
) -> tuple[list[Workload], list[BadEntry]]:
    workloads: dict[tuple[str, str], Workload] = {}
    errors: dict[tuple[str, str], str] = {}
    collector_of: dict[tuple[str, str], str] = {}  # by Deployment
    for index, entry in enumerate(entries):
        key = namespace, name = entry["namespace"], entry["name"]
        title = f"workloads[{index}] ({name})"
        try:
            workload = _parse_workload(entry, namespaces, title)
            if workloads.setdefault(key, workload) != workload:
                raise InputError("it is listed twice, and the entries differ.")
            if workload.deployment and collector_of.setdefault((namespace, workload.deployment), name) != name:
                raise InputError("deployment: an earlier entry names it too, and a pod gets only one sidecar.")
        except InputError as error:
            errors.setdefault(key, f"{title}: {error}")
    good = [workload for key, workload in workloads.items() if key not in errors]
    return good, [BadEntry(_collector_named(*key), InputError(message)) for key, message in errors.items()]


def _parse_workload(entry: Mapping[str, Any], namespaces: Sequence[str], title: str) -> Workload:
    namespace = check_namespace(entry["namespace"], "namespace")
    metadata = {"name": entry["name"], "namespace": namespace, "annotations": entry["annotations"]}
    owner = parse_reference(entry["owner_reference"]) if entry["owner_reference"] else None
    metric_names = list(entry["metric_names"] or [])
    normalise(Document(collector(metadata, metric_names, BLANK_CONFIG), ""))
    if namespaces and namespace not in namespaces:
        raise InputError(f"the namespace {namespace} is not one of namespaces ({', '.join(namespaces)}).")
    deployment = None if entry["deployment"] is None else check_object_name(entry["deployment"], "deployment")
    autoscaling = None if entry["autoscaling"] is None else parse_autoscaling(entry["autoscaling"], deployment)
    for metric in autoscaling.metrics if autoscaling else ():
        if metric.name not in metric_names:
            metric_names.append(metric.name)
    return Workload(metadata, metric_names, owner, deployment, autoscaling, title)


def _collector_named(namespace: str, name: str) -> Manifest:
    metadata = {"name": name, "namespace": namespace if is_dns_label(namespace) else None}
    return {"apiVersion": COLLECTORS[0], "kind": COLLECTORS[1], "metadata": metadata}
