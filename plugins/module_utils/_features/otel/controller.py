"""Keeps the collectors in step with InferenceServices, or with a list of workloads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..._base.data import (
    Manifest,
    annotations_of,
    controller_reference,
    dig,
    is_terminating,
    labels_of,
    with_labels,
    with_metadata,
)
from ..._base.errors import InputError, SteadyStateError
from ..._cluster.discovery import Resource
from ..._controller.context import Context
from ..._controller.controller import Controller, Permission
from ..._controller.sync import (
    Desired,
    Generator,
    Key,
    Mark,
    Output,
    Synced,
    key_of,
    plan_sync,
    prune_planned,
    remove_outputs,
)
from ..kserve.components import MODE_ANNOTATION, STANDARD, Component, components_of, is_stopped
from ..kserve.config import COLLECTOR_KEY
from ..kserve.reading import READ_CONFIG, READ_SERVICES, SERVICES, ConfigForbidden, KServe
from .images import Collectors
from .pitfalls import config_pitfalls, injection_pitfall, scrape_pitfalls
from .policies import (
    DISCOVERY,
    FIELD_MANAGER,
    SOURCE_LABEL,
    LabelledAsOurs,
    MadeByDiscovery,
    is_made_by_kserve,
)
from .rules import COLLECTORS, CollectorConfig, collector
from .settings import CollectorSettings, parse

if TYPE_CHECKING:
    from .entries import Workload
    from .workloads import Workloads

_DISCOVERED = Mark(
    f"{SOURCE_LABEL} in ({DISCOVERY})", lambda live: labels_of(live).get(SOURCE_LABEL) == DISCOVERY, MadeByDiscovery()
)
# The operator may have been uninstalled first. Each collector is then found missing, and the rest is still taken back.
_UNSERVED = Resource(*COLLECTORS, "opentelemetrycollectors", namespaced=True)


class _SettingsUnusable(SteadyStateError):
    """KServe's settings are malformed. That is no one service's fault, so it ends the run before any write."""


def run(context: Context, settings: CollectorSettings) -> None:
    for bad_entry in settings.bad_entries:
        context.report.failed(*bad_entry)
    if settings.bad_entries and not settings.workloads:
        return
    collectors = _Collectors(context, settings)
    if not settings.is_present:
        collectors.remove()
    elif settings.workloads is None:
        collectors.converge_discovered()
    else:
        collectors.converge_workloads(settings.workloads)


class _Collectors:
    def __init__(self, context: Context, settings: CollectorSettings) -> None:
        self._context = context
        self._settings = settings
        self._report = context.report
        self._kserve = KServe(context.cluster, settings.namespaces, settings.config_map, context.report.warn)
        self._config = settings.config
        self._names_in_use: set[Key] = set()

    def converge_discovered(self) -> None:
        outputs = self._context.cluster.resource(*COLLECTORS)
        services = self._context.cluster.resource(*SERVICES)
        generator = Generator(services, outputs, _DISCOVERED, self._render, _component_names)
        synced = plan_sync(self._context, [generator], self._settings.prune)
        Collectors(self._context, self._settings.image).apply(synced.wanted)
        prune_planned(self._context, synced, FIELD_MANAGER)
        sidecars = _sidecars_by_namespace(synced)
        for target in synced.wanted:
            if not (target.live and is_made_by_kserve(target.live)):
                self._warn_about(target.manifest, sidecars[target.namespace])

    def converge_workloads(self, workloads: Sequence[Workload]) -> None:
        resource = self._context.cluster.resource(*COLLECTORS)
        if workloads:
            self._workloads(resource).converge(workloads, self._checked_config(), self._settings.image)

    def remove(self) -> None:
        resource = self._context.cluster.discovery.find(*COLLECTORS)
        if self._settings.workloads is not None:
            self._workloads(resource or _UNSERVED).remove(self._settings.workloads)
        elif resource:
            remove_outputs(self._context, [(resource, _DISCOVERED)], FIELD_MANAGER)

    def _workloads(self, resource: Resource) -> Workloads:
        from .workloads import Workloads  # Discovery, which every default run has, needs none of that code.

        return Workloads(self._context, resource)

    def _render(self, service: Manifest) -> Desired:
        running: list[Output] = []
        stopped: list[Output] = []
        is_complete = True
        for component in [] if is_terminating(service) else components_of(service):
            try:
                metric_names = self._metric_names(component)
            except InputError as error:
                self._report.failed(service, error)
                is_complete = False
                continue
            if not metric_names:
                continue
            mode = self._mode(component)
            is_complete = is_complete and mode is not None
            if mode == STANDARD:
                output = self._output_for(component, metric_names)
                (stopped if is_stopped(annotations_of(output.manifest)) else running).append(output)
        return Desired(running, stopped, is_complete)

    def _metric_names(self, component: Component) -> Sequence[str]:
        names = component.metric_names()
        if names and (component.namespace, component.name) in self._names_in_use:
            raise InputError(f"Its collector would be named {component.name}, as another service's is. Rename one.")
        return names

    def _output_for(self, component: Component, metric_names: Sequence[str]) -> Output:
        self._names_in_use.add((component.namespace, component.name))
        with _unless_settings_are_unusable():
            annotations = self._kserve.annotations(component)
            metadata = {"name": component.name, "namespace": component.namespace, "annotations": annotations}
            manifest = with_labels(collector(metadata, metric_names, self._checked_config()), {SOURCE_LABEL: DISCOVERY})
        owned = with_metadata(manifest, ownerReferences=[controller_reference(component.service)])
        return Output(owned, LabelledAsOurs(DISCOVERY))

    def _mode(self, component: Component) -> str | None:
        """Return None if it cannot be known, and warn unless it is Standard."""
        try:
            with _unless_settings_are_unusable():
                mode = self._kserve.mode(component.service)
        except ConfigForbidden as error:
            if self._config is None:
                raise
            self._report.skipped(component.service, error.reason, f"Its deployment mode is not known. {error}")
            return None
        if mode != STANDARD:
            self._report.warn(
                f"OpenTelemetry metrics need the mode {STANDARD}; in {mode} it gets no collector. "
                f"Annotate the service with {MODE_ANNOTATION}: {STANDARD}.",
                component.service,
            )
        return mode

    def _checked_config(self) -> CollectorConfig:
        self._config = self._config or CollectorConfig.parse(self._kserve.section(COLLECTOR_KEY))
        for pitfall in config_pitfalls(self._config):
            self._report.warn(pitfall)
        return self._config

    def _warn_about(self, manifest: Manifest, sidecars: set[str]) -> None:
        annotations = annotations_of(manifest)
        injection = injection_pitfall(annotations, *key_of(manifest), sidecars)
        for pitfall in filter(None, [*scrape_pitfalls(annotations), injection]):
            self._report.warn(pitfall, manifest)


@contextmanager
def _unless_settings_are_unusable() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _SettingsUnusable(str(error), error.reason) from None


def _component_names(service: Manifest) -> list[str]:
    return [component.name for component in components_of(service)]


def _sidecars_by_namespace(synced: Synced) -> dict[str | None, set[str]]:
    """Return the names of the sidecar collectors that there are after the run."""
    collectors = [*(target.manifest for target in synced.wanted), *synced.listed]
    keys = {key_of(found) for found in collectors if dig(found, "spec", "mode") == "sidecar"}
    sidecars: dict[str | None, set[str]] = {}
    for namespace, name in keys - {key_of(target.manifest) for target in synced.pruned}:
        sidecars.setdefault(namespace, set()).add(name)
    return sidecars


CONTROLLER = Controller(
    parse,
    run,
    permissions=[
        *READ_SERVICES,
        Permission(
            "serving.kserve.io",
            ["inferenceservices/finalizers"],
            ["update"],
            note="For blockOwnerDeletion, where the cluster enforces it, as OpenShift does.",
        ),
        Permission("opentelemetry.io", ["opentelemetrycollectors"], ["get", "list", "create", "patch", "delete"]),
        Permission(
            "",
            ["pods"],
            ["create"],
            note="Not needed with image. It is for one dry run, which RBAC cannot tell from a real pod.",
        ),
        Permission("apps", ["deployments"], ["get", "list", "patch"], note="For workloads with deployment."),
        Permission(
            "keda.sh",
            ["scaledobjects"],
            ["get", "list", "create", "patch", "delete"],
            note="For workloads with autoscaling.",
        ),
        READ_CONFIG,
    ],
)
