"""Reads what the checks need, kind by kind, and runs every check on every component."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TypeVar

from ..._base.data import Manifest, annotations_of, check_namespace, dig, is_terminating, labels_of
from ..._base.errors import InputError
from ..._cluster.client import Cluster
from ..._cluster.discovery import NAMESPACES, PODS, Resource
from ..._cluster.errors import ApiError
from ..._cluster.namespaces import missing_namespace_warning
from ..._cluster.scope import scopes_of
from ..._controller.index import Index, Query
from ..kserve.components import SERVICE_LABEL, STANDARD, STOP_ANNOTATION, Component, components_of, is_stopped
from ..kserve.config import AGGREGATOR_KEY, COLLECTOR_KEY
from ..kserve.reading import SERVICES, ConfigForbidden, KServe
from ..otel import pitfalls as otel_pitfalls
from ..otel.rules import COLLECTORS, CollectorConfig
from ..pod_metrics import pitfalls as pod_pitfalls
from ..pod_metrics.rules import MetricsConfig
from . import scraping, sidecar
from .case import Case, uses_collector
from .findings import Fault, finding

T = TypeVar("T")


def faults_of(case: Case) -> Iterator[tuple[Fault, list[str]]]:
    """Yield each fault once, in the order of the metrics' path, with the pods that show it."""
    if is_stopped(case.annotations):
        yield Fault("stopped", "It is stopped, so it has no pods and no metrics.", f"Remove {STOP_ANNOTATION}."), []
        return
    pods: list[Manifest | None] = [*case.pods] or [None]
    for checks in (sidecar, scraping):
        yield from ((fault, []) for fault in dict.fromkeys(checks.component_faults(case)))
        shown_by: dict[Fault, list[str]] = {}
        for pod in pods:
            for fault in checks.pod_faults(case, pod):
                shown_by.setdefault(fault, []).extend([pod["metadata"]["name"]] if pod else [])
        yield from shown_by.items()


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
        self.services = sorted(
            (service for service in self._list_services() if not is_terminating(service)),
            key=lambda service: (service["metadata"]["namespace"], service["metadata"]["name"]),
        )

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
        )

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
            if not is_terminating(pod) and dig(pod, "status", "phase") not in ("Succeeded", "Failed"):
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
        resource = self._cluster.discovery.find(*COLLECTORS)
        try:
            return self._index.in_namespace(resource, namespace) if resource else {}
        except ApiError as error:
            if error.code != 403:
                raise
            return None

    def _list_services(self) -> list[Manifest]:
        """Raise KindNotServed where KServe is not installed, and ApiError if no namespace at all can be listed."""
        scopes = scopes_of(self._namespaces)
        listing = self._index.listing(self._cluster.resource(*SERVICES))
        if len(listing.failures) == len(scopes):
            raise listing.failures[scopes[0]]
        return listing.items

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


def _belongs(pod: Manifest, component: Component) -> bool:
    """Canaries and multi-node workers carry the component's label too, but not the name of its Deployment."""
    labels = labels_of(pod)
    app = labels.get("app", "")
    is_another = app.startswith("isvc.") and app != f"isvc.{component.name}"
    return labels.get("component", "predictor") == component.role and not is_another
