"""Keeps the collectors in step with InferenceServices, or with a list of workloads."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._cluster.client import Cluster
from ..._converge.delete.guards import Cause
from ..._converge.engine import Engine
from ..._converge.load.manifests import normalise
from ..._converge.load.owner_references import owned_by, parse_reference
from ..._converge.load.sources import Document
from ..._converge.model import ObjectPolicy, Options, SkipReason, Target
from ..._converge.plan.managed_fields import appliers_of_label
from ..._converge.report.report import Report
from ..._data import (
    Manifest,
    annotations_of,
    check_namespace,
    controller_reference,
    dig,
    is_terminating,
    labels_of,
    with_labels,
    with_metadata,
)
from ..._errors import InputError
from ..kserve.components import MODE_ANNOTATION, STANDARD, Component, components_of, is_stopped
from ..kserve.config import COLLECTOR_KEY
from ..kserve.reading import ConfigForbidden, KServe
from .pitfalls import INJECT_ANNOTATION, config_pitfalls, injection_pitfall, scrape_pitfalls
from .rules import COLLECTORS, CollectorConfig, collector

FIELD_MANAGER = "steadystate-otel-collector"
SOURCE_LABEL = "steadystate.k8s/source"
DISCOVERY, WORKLOADS = "discovery", "workloads"
_BLANK = CollectorConfig("", "", {})


class _CollectorPolicy(ObjectPolicy):
    """A workloads task may take a collector over from discovery, but not the reverse, or the two would take turns."""

    def __init__(self, source: str) -> None:
        self._may_touch = (DISCOVERY, source)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        source = labels_of(live).get(SOURCE_LABEL)
        if source in self._may_touch:
            return None
        if source == WORKLOADS:
            return SkipReason(
                "NotOurs", "A task with workloads keeps this collector, so discovery leaves it.", warn=False
            )
        return SkipReason(
            "NotOurs", f"It lacks the label {SOURCE_LABEL}, so it is someone else's, and was left as it is."
        )


class _MadeByDiscovery(_CollectorPolicy):
    """For a collector that no service names. A person's copy has the label too, but not from our field manager."""

    def __init__(self) -> None:
        super().__init__(DISCOVERY)

    def skip_reason(self, live: Manifest) -> SkipReason | None:
        if skip_reason := super().skip_reason(live):
            return skip_reason
        if FIELD_MANAGER not in appliers_of_label(live, SOURCE_LABEL):
            return SkipReason("NotOurs", f"It has the label {SOURCE_LABEL}, but someone else made it.", warn=False)
        return None


@dataclass(frozen=True)
class Workload:
    metadata: Manifest
    metric_names: list[str]
    owner: Manifest | None


def parse_workloads(entries: Sequence[Mapping[str, Any]], namespaces: Sequence[str]) -> list[Workload]:
    workloads: dict[tuple[str, str], Workload] = {}
    for index, entry in enumerate(entries):
        try:
            namespace = check_namespace(entry["namespace"], "namespace")
            metadata = {"name": entry["name"], "namespace": namespace, "annotations": entry["annotations"]}
            owner = parse_reference(entry["owner_reference"]) if entry["owner_reference"] else None
            workload = Workload(metadata, entry["metric_names"] or [], owner)
            normalise(Document(collector(metadata, workload.metric_names, _BLANK), ""))
            if namespaces and namespace not in namespaces:
                raise InputError(f"the namespace {namespace} is not one of namespaces ({', '.join(namespaces)}).")
            if workloads.setdefault((namespace, entry["name"]), workload) != workload:
                raise InputError("it is listed twice, and the entries differ.")
        except InputError as error:
            raise InputError(f"workloads[{index}] ({entry['name']}): {error}") from None
    return list(workloads.values())


@dataclass
class Collectors:
    """One run. `config` is None until it is needed, unless the task gave it."""

    cluster: Cluster
    kserve: KServe
    namespaces: Sequence[str]
    config: CollectorConfig | None
    report: Report
    dry_run: bool
    _engine: Engine = field(init=False)

    def __post_init__(self) -> None:
        options = Options(FIELD_MANAGER, self.dry_run, replace=True, namespaces=self.namespaces)
        self._engine = Engine(self.cluster, options, self.report)

    def converge_workloads(self, workloads: Sequence[Workload]) -> None:
        resource = self.cluster.resource(*COLLECTORS)
        wanted, stopped = [], []
        for workload in workloads:
            target = Target(
                resource,
                self._build(workload.metadata, workload.metric_names, WORKLOADS),
                policy=_CollectorPolicy(WORKLOADS),
            )
            if is_stopped(annotations_of(target.manifest)):
                stopped.append(target)
                continue
            wanted += (
                owned_by(self.cluster, workload.owner, [target], None, self.report) if workload.owner else [target]
            )
            # The pods' annotations are not ours to see, so only one that is given can be wrong.
            self._warn_about(
                target.manifest, {target.name}, judge_injection=INJECT_ANNOTATION in annotations_of(target.manifest)
            )
        self._engine.apply(wanted)
        self._engine.prune(self._engine.read(stopped))

    def remove_workloads(self, workloads: Sequence[Workload]) -> None:
        if resource := self.cluster.discovery.find(*COLLECTORS):
            manifests = [collector(workload.metadata, None, _BLANK) for workload in workloads]
            self._engine.delete(
                [Target(resource, manifest, policy=_CollectorPolicy(WORKLOADS)) for manifest in manifests]
            )

    def converge_discovered(self, prune: bool) -> None:
        resource = self.cluster.resource(*COLLECTORS)
        # Collectors first: one that is listed was made before the services are, so a new service cannot look gone.
        live = {_key(found): found for found in self.cluster.list_in(resource, self.namespaces)}
        desired, unjudged = self._discover()
        running = {key: manifest for key, manifest in desired.items() if not is_stopped(annotations_of(manifest))}
        to_delete = [
            Target(resource, found, found, _CollectorPolicy(DISCOVERY) if key in desired else _MadeByDiscovery())
            for key, found in live.items()
            if key not in running
            and (key in desired or (prune and labels_of(found).get(SOURCE_LABEL) == DISCOVERY and key not in unjudged))
        ]
        going = [
            each.manifest for each in to_delete if not self._engine.gate.skip_reason(each, each.manifest, Cause.PRUNE)
        ]
        sidecars = _sidecars_by_namespace(running.values(), live.values(), going)
        for manifest in running.values():
            self._warn_about(manifest, sidecars[manifest["metadata"]["namespace"]], judge_injection=True)
        self._engine.apply(
            [
                Target(resource, manifest, live.get(key), _CollectorPolicy(DISCOVERY))
                for key, manifest in running.items()
            ]
        )
        self._engine.prune(to_delete)

    def remove_discovered(self) -> None:
        if resource := self.cluster.discovery.find(*COLLECTORS):
            labelled = self.cluster.list_in(resource, self.namespaces, f"{SOURCE_LABEL} in ({DISCOVERY})")
            self._engine.delete([Target(resource, found, found, _MadeByDiscovery()) for found in labelled])

    def _discover(self) -> tuple[dict[tuple[str, str], Manifest], set[tuple[str, str]]]:
        """Return the collectors by namespace and name, and the names about which nothing could be decided."""
        desired: dict[tuple[str, str], Manifest] = {}
        unjudged = set()
        services = [service for service in self.kserve.services() if not is_terminating(service)]
        for component in (component for service in services for component in components_of(service)):
            key = (component.namespace, component.name)
            try:
                names = component.metric_names()
                if names and key in desired:
                    raise InputError(
                        f"Its collector would be named {component.name}, as another service's is. Rename one."
                    )
            except InputError as error:
                self.report.failed(component.service, error)
                unjudged.add(key)
                continue
            if not names:
                continue
            mode = self._mode(component)
            if mode == STANDARD:
                metadata = {
                    "name": component.name,
                    "namespace": component.namespace,
                    "annotations": self.kserve.annotations(component),
                }
                desired[key] = with_metadata(
                    self._build(metadata, names, DISCOVERY), ownerReferences=[controller_reference(component.service)]
                )
            elif mode is None:
                unjudged.add(key)
        return desired, unjudged

    def _mode(self, component: Component) -> str | None:
        """Return None if it cannot be known, and warn unless it is Standard."""
        try:
            mode = self.kserve.mode(component.service)
        except ConfigForbidden as error:
            if self.config is None:
                raise
            self.report.skipped(component.service, error.reason, f"Its deployment mode is not known. {error}")
            return None
        if mode != STANDARD:
            fix = f"Annotate the service with {MODE_ANNOTATION}: {STANDARD}."
            self.report.warn(
                f"OpenTelemetry metrics need the mode {STANDARD}; in {mode} it gets no collector. {fix}",
                component.service,
            )
        return mode

    def _build(self, metadata: Manifest, metric_names: Sequence[str], source: str) -> Manifest:
        self.config = self.config or CollectorConfig.parse(self.kserve.section(COLLECTOR_KEY))
        for pitfall in config_pitfalls(self.config):
            self.report.warn(pitfall)
        return with_labels(collector(metadata, metric_names, self.config), {SOURCE_LABEL: source})

    def _warn_about(self, manifest: Manifest, sidecars: set[str], judge_injection: bool) -> None:
        annotations = annotations_of(manifest)
        injection = injection_pitfall(annotations, *_key(manifest), sidecars) if judge_injection else None
        for pitfall in filter(None, [*scrape_pitfalls(annotations), injection]):
            self.report.warn(pitfall, manifest)


def _key(manifest: Manifest) -> tuple[str, str]:
    return manifest["metadata"]["namespace"], manifest["metadata"]["name"]


def _sidecars_by_namespace(
    wanted: Iterable[Manifest], live: Iterable[Manifest], to_delete: Iterable[Manifest]
) -> dict[str, set[str]]:
    """Return the names of the sidecar collectors that there will be after the run."""
    going = {_key(found) for found in to_delete}
    sidecars: dict[str, set[str]] = {}
    for namespace, name in {
        _key(found) for found in (*wanted, *live) if dig(found, "spec", "mode") == "sidecar"
    } - going:
        sidecars.setdefault(namespace, set()).add(name)
    return sidecars
