"""Reads what the checks need, kind by kind, and runs every check on every component."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TypeVar

from ..._base.data import Manifest, annotations_of, check_namespace, controller_of, dig, is_terminating, labels_of
from ..._base.errors import InputError
from ..._base.label_selectors import matches, parse_selector
from ..._cluster.client import Cluster
from ..._cluster.discovery import NAMESPACES, PODS, Resource
from ..._cluster.errors import ApiError, KindNotServed
from ..._cluster.namespaces import missing_namespace_warning
from ..._cluster.scope import scopes_of
from ..._controller.index import Index, Query
from ..._engine import MAX_SINGLE_GETS
from ..kserve.components import SERVICE_LABEL, STANDARD, STOP_ANNOTATION, Component, components_of, is_stopped
from ..kserve.config import AGGREGATOR_KEY, COLLECTOR_KEY
from ..kserve.reading import SERVICES, ConfigForbidden, KServe
from ..otel import pitfalls as otel_pitfalls
from ..otel.autoscaling import SCALED_OBJECTS
from ..otel.injection import DEPLOYMENTS
from ..otel.policies import DEPLOYMENT_RECORD, SCALED_OBJECT_RECORD, SOURCE_LABEL, WORKLOADS
from ..otel.rules import COLLECTORS, CollectorConfig
from ..pod_metrics import pitfalls as pod_pitfalls
from ..pod_metrics.rules import MetricsConfig
from . import scaling, scraping, sidecar
from .case import Case, uses_collector
from .findings import Fault, finding, shown_by
from .workloads import WorkloadCase, asks_for, workload_faults

T = TypeVar("T")
_PASSED_OVER = Fault(
    "not-examined", "The doctor passes over LLMInferenceServices.", "Check its metrics and its autoscaler yourself."
)


def faults_of(case: Case) -> Iterator[tuple[Fault, list[str]]]:
    """Yield each fault once, in the order of the metrics' path, with the pods that show it."""
    if is_stopped(case.annotations):
        yield Fault("stopped", "It is stopped, so it has no pods and no metrics.", f"Remove {STOP_ANNOTATION}."), []
        return
    pods: list[Manifest | None] = [*case.pods] or [None]
    yield from ((fault, []) for fault in dict.fromkeys(sidecar.component_faults(case)))
    yield from shown_by(pods, partial(sidecar.pod_faults, case))
    yield from ((fault, []) for fault in scaling.component_faults(case))
    yield from ((fault, []) for fault in dict.fromkeys(scraping.component_faults(case)))
    yield from shown_by(pods, partial(scraping.pod_faults, case))


class Examination:
    """What may not be read is a finding, and the rest is still judged."""

    def __init__(
        self, cluster: Cluster, namespaces: Sequence[str], config_map: tuple[str, str], warn: Callable[[str], None]
    ) -> None:
        self._cluster = cluster
        self._namespaces = namespaces
        self._warn = warn
        self._kserve = KServe(cluster, namespaces, config_map, warn)
        self._config_map = {"kind": "ConfigMap", "metadata": {"namespace": config_map[0], "name": config_map[1]}}
        self._general: dict[Fault, Manifest] = {}
        self._index = Index(cluster, namespaces, {PODS.kind: Query(SERVICE_LABEL)}, self._note_unlisted)
        self.services = _in_order(self._list_services())
        self.workloads = _in_order(self._list_workloads())

    def findings(self) -> list[Manifest]:
        for name in self._missing_namespaces():
            self._warn(missing_namespace_warning(name))
            fault = Fault(
                "namespace-missing", f"The namespace {name} does not exist.", "Correct its name, or create it."
            )
            self._general[fault] = NAMESPACES.blank(None, name)
        if self.services:
            self._kserve.list_cluster_runtimes()
        found = [
            finding(fault, service, component.role, pods)
            for service in self.services
            for component in components_of(service)
            for fault, pods in faults_of(self._case(component))
        ]
        found += [
            finding(fault, collector, pods=pods)
            for collector in self.workloads
            for fault, pods in workload_faults(self._workload_case(collector))
        ]
        found += [finding(_PASSED_OVER, service) for service in _in_order(self._list_llm_services())]
        return [*(finding(fault, subject) for fault, subject in self._general.items()), *found]

    def _missing_namespaces(self) -> list[str]:
        """With services the namespaces are read in any case, and without them none gave anything."""
        return [name for name in self._namespaces if self._live_namespaces.get(name, {}) is None]

    def _case(self, component: Component) -> Case:
        runtime = self._reading(lambda: self._kserve.runtime(component), "ServingRuntime")
        annotations = self._reading(lambda: self._kserve.annotations(component), "ServingRuntime")
        if annotations is None:
            annotations = component.annotations(dig(runtime, "spec", "annotations", default={}), ())
        pods = self._pods.get((component.namespace, component.service["metadata"]["name"]), [])
        return Case(
            component,
            mode=self._reading(lambda: self._kserve.mode(component.service)),
            annotations=annotations,
            runtime=runtime,
            pods=[pod for pod in pods if _belongs(pod, component)],
            namespace_annotations=self._namespace_annotations.get(component.namespace),
            collectors_in=self._collectors_in,
            planned_collectors=self._planned_collectors.get(component.namespace, set()),
            has_collector_crd=self._cluster.discovery.find(*COLLECTORS) is not None,
            collector_config=self._collector_config if uses_collector(component) else None,
            metrics_config=self._metrics_config,
            scaled_objects_in=self._scaled_objects_in,
            has_keda=self._has_keda,
        )

    def _workload_case(self, collector: Manifest) -> WorkloadCase:
        namespace, records = collector["metadata"]["namespace"], annotations_of(collector)
        name = records.get(DEPLOYMENT_RECORD)
        deployments = _readable(self._workload_index, DEPLOYMENTS, namespace) if name else None
        pods = filter(_is_alive, (_readable(self._workload_index, PODS, namespace) or {}).values())
        if name and deployments and name in deployments:
            selector = parse_selector(deployments[name]["spec"]["selector"])
            own = [pod for pod in pods if matches(selector, labels_of(pod)) and _may_be_of(pod, name)]
        else:
            own = [pod for pod in pods if asks_for(collector, annotations_of(pod))]
        is_scaled = SCALED_OBJECT_RECORD in records
        scaled_objects = self._scaled_objects_in(namespace) if is_scaled else None
        return WorkloadCase(collector, deployments, scaled_objects, own, is_scaled and self._has_keda())

    @cached_property
    def _workload_index(self) -> Index:
        """A workload's pods have no label in common, so all are listed, but in as few namespaces as is cheap."""
        used = sorted({collector["metadata"]["namespace"] for collector in self.workloads})
        namespaces = used if self._namespaces or len(used) <= MAX_SINGLE_GETS else []
        return Index(self._cluster, namespaces, on_failure=self._note_unlisted)

    def _has_keda(self) -> bool:
        return self._cluster.discovery.find(*SCALED_OBJECTS) is not None

    def _scaled_objects_in(self, namespace: str) -> Mapping[str, Manifest] | None:
        return _readable(self._index, self._cluster.discovery.find(*SCALED_OBJECTS), namespace)

    @cached_property
    def _planned_collectors(self) -> dict[str, set[str]]:
        planned: dict[str, set[str]] = {}
        for component in (each for service in self.services for each in filter(uses_collector, components_of(service))):
            mode = self._reading(partial(self._kserve.mode, component.service))
            if mode == STANDARD and not is_stopped(component.annotations({}, ())):
                planned.setdefault(component.namespace, set()).add(component.name)
        return planned

    @cached_property
    def _collector_config(self) -> CollectorConfig | None:
        config = self._reading(lambda: CollectorConfig.parse(self._kserve.section(COLLECTOR_KEY)))
        for cause in otel_pitfalls.config_pitfalls(config) if config else ():
            self._general[Fault("config-incomplete", cause, f"Complete the key {COLLECTOR_KEY}.")] = self._config_map
        return config

    @cached_property
    def _metrics_config(self) -> MetricsConfig | None:
        config = self._reading(lambda: MetricsConfig.parse(self._kserve.section(AGGREGATOR_KEY)))
        for cause in pod_pitfalls.config_pitfalls(config) if config else ():
            self._general[Fault("switch-means-off", cause, f'Write "true" in the key {AGGREGATOR_KEY}.')] = (
                self._config_map
            )
        return config

    @cached_property
    def _pods(self) -> dict[tuple[str, str], list[Manifest]]:
        pods: dict[tuple[str, str], list[Manifest]] = {}
        for pod in self._index.listing(PODS).items:
            if _is_alive(pod):
                pods.setdefault((pod["metadata"]["namespace"], labels_of(pod)[SERVICE_LABEL]), []).append(pod)
        return pods

    @cached_property
    def _namespace_annotations(self) -> dict[str, Mapping[str, str]]:
        return {name: annotations_of(live) for name, live in self._live_namespaces.items() if live}

    @cached_property
    def _live_namespaces(self) -> dict[str, Manifest | None]:
        """None stands for one that does not exist. Few who hold only Roles may read one, so a refusal is no finding."""
        found: dict[str, Manifest | None] = {}
        for name in scopes_of(self._namespaces):
            try:
                if name:
                    found[name] = self._cluster.get(NAMESPACES, None, name)
                else:
                    found = {live["metadata"]["name"]: live for live in self._cluster.list(NAMESPACES).items}
            except ApiError as error:
                if error.code != 403:
                    raise
        return found

    def _collectors_in(self, namespace: str) -> Mapping[str, Manifest] | None:
        try:
            check_namespace(namespace, "")
        except InputError:
            return {}
        return _readable(self._index, self._cluster.discovery.find(*COLLECTORS), namespace)

    def _list_services(self) -> list[Manifest]:
        """Raise KindNotServed if neither they nor collectors are served, and ApiError if nothing can be listed."""
        if not (resource := self._cluster.discovery.find(*SERVICES)):
            if not self._cluster.discovery.find(*COLLECTORS):
                raise KindNotServed(*SERVICES)
            return []
        scopes = scopes_of(self._namespaces)
        listing = self._index.listing(resource)
        if len(listing.failures) == len(scopes) and not self._list_workloads():
            raise listing.failures[scopes[0]]
        return listing.items

    def _list_workloads(self) -> list[Manifest]:
        """Return the collectors that tasks with `workloads` keep."""
        resource = self._cluster.discovery.find(*COLLECTORS)
        collectors = self._index.listing(resource).items if resource else []
        return [live for live in collectors if labels_of(live).get(SOURCE_LABEL) == WORKLOADS]

    def _list_llm_services(self) -> list[Manifest]:
        """They are only named, so it is no finding if they may not be listed."""
        resource = self._cluster.discovery.preferred("serving.kserve.io", "LLMInferenceService")
        return Index(self._cluster, self._namespaces).listing(resource).items if resource else []

    def _note_unlisted(self, resource: Resource, scope: str | None, error: ApiError) -> None:
        self._note_unreadable(error, resource.kind, scope)

    def _reading(self, read: Callable[[], T], kind: str = "") -> T | None:
        try:
            return read()
        except InputError as error:
            self._general[Fault("config-invalid", str(error), "Correct it: KServe fails on it too.")] = self._config_map
        except ConfigForbidden:
            cause = "KServe's settings may not be read, so whatever rests on its defaults was not judged."
            self._general[Fault("unreadable", cause, "Grant get on this ConfigMap.")] = self._config_map
        except ApiError as error:
            self._note_unreadable(error, kind, None)
        return None

    def _note_unreadable(self, error: ApiError, kind: str, namespace: str | None) -> None:
        """Make a finding of a list that RBAC forbids, and raise any other error."""
        if error.code != 403:
            raise error
        where = f" in {namespace}" if namespace else ""
        fault = Fault(
            "unreadable", f"{kind}s{where} may not be listed, so they were not examined.", "Grant list on them."
        )
        self._general[fault] = {"kind": kind, "metadata": {"namespace": namespace, "name": "*"}}


def _readable(index: Index, resource: Resource | None, namespace: str) -> Mapping[str, Manifest] | None:
    """Return the objects by name, or None if RBAC forbids listing them."""
    try:
        return index.in_namespace(resource, namespace) if resource else {}
    except ApiError as error:
        if error.code != 403:
            raise
        return None


def _in_order(objects: Sequence[Manifest]) -> list[Manifest]:
    present = (live for live in objects if not is_terminating(live))
    return sorted(present, key=lambda live: (live["metadata"]["namespace"], live["metadata"]["name"]))


def _is_alive(pod: Manifest) -> bool:
    return not is_terminating(pod) and dig(pod, "status", "phase") not in ("Succeeded", "Failed")


def _may_be_of(pod: Manifest, deployment: str) -> bool:
    """The pods of a canary or of a Job often match a Deployment's selector too."""
    owner = controller_of(pod)
    return owner is None or (owner["kind"], owner["name"].rpartition("-")[0]) == ("ReplicaSet", deployment)


def _belongs(pod: Manifest, component: Component) -> bool:
    """Canaries and multi-node workers carry the component's label too, but not the name of its Deployment."""
    labels = labels_of(pod)
    app = labels.get("app", "")
    is_another = app.startswith("isvc.") and app != f"isvc.{component.name}"
    return labels.get("component", "predictor") == component.role and not is_another
